/* p?gemr2d and p?trmr2d, with their C forms. Only m, n and the covering context are known to all ranks;
 * the layouts are learnt from the members of each grid. */
#include "shim/entry.h"

#include "mover/redistribute.h"
#include "shim/descriptor.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

/* What one rank knows of an operand. Outside the operand's grid, only `place` means anything. */
typedef struct {
    blacs_place place;
    descriptor layout;
    int i, j;
} testimony;

enum { SOURCE, TARGET };

static testimony own_testimony(operand x)
{
    /* ScaLAPACK reads every descriptor as type 1 here. */
    return (testimony){blacs_place_in(x.descriptor[DESCRIPTOR_CONTEXT]), descriptor_read(x.descriptor, false),
                       x.i, x.j};
}

/* The same verdict on every rank, apart from the leading dimension, which goes into the fault. */
static bool learn_view(call *c, testimony (*all)[2], int which, void *data, int m, int n, view *learnt)
{
    const testimony *member = NULL, *own = &all[c->grid->rank][which];
    int members = 0;
    for (int rank = c->grid->size - 1; rank >= 0; rank--)
        if (all[rank][which].place.row >= 0) {
            member = &all[rank][which];
            members++;
        }
    if (!member || members != member->place.rows * member->place.cols)
        return false;
    descriptor d = member->layout;
    blacs_place place = {member->place.rows, member->place.cols, own->place.row, own->place.col};
    if (d.rows.source < 0 || d.cols.source < 0 ||
        !descriptor_axis_is_valid(d.rows, member->i, m, place.rows) ||
        !descriptor_axis_is_valid(d.cols, member->j, n, place.cols))
        return false;
    d.ld = own->layout.ld;
    *learnt = descriptor_view(c->routine->type, d, data, member->i, member->j, m, n, place);
    if (place.row >= 0 && d.ld < local_extent(&learnt->rows, d.rows.length))
        fail(&c->fault, STATUS_DECLINED, "a leading dimension is too small");
    return true;
}

/* The trapezoid reaches the corner opposite to its right angle, unlike tradd's. */
static view trapezoid(view v, char uplo, char diag)
{
    int64_t excess = view_rows(v) - view_cols(v), skipped = diag == 'U';
    return uplo == 'U' ? view_upper(v, skipped - larger(excess, 0))
                       : view_lower(v, skipped - larger(-excess, 0));
}

/* `uplo` is NULL for a rectangle. */
static bool try_copy(routine *self, const char *uplo, const char *diag, int m, int n, operand a, operand b,
                     int context)
{
    call c;
    if (!call_start(&c, self, context) || !call_is_worth_moving(&c, m, n))
        return false;
    char triangle = 0, diagonal = 0;
    if (uplo) {
        triangle = call_option(&c, uplo, "UL");
        diagonal = call_option(&c, diag, "NU");
    }
    if (m == 0 || n == 0)
        return call_stays_local(&c) && call_served(&c);
    if (!call_join_grid(&c))
        return false;

    testimony(*all)[2] = allocate(c.grid->size, sizeof *all, &c.fault);
    seat *seats = allocate(c.grid->size, sizeof *seats, &c.fault);
    view from, to;
    bool served = call_passes(&c, grid_vote(c.grid, c.fault.status, NULL, 0));
    if (served) {
        testimony own[2] = {own_testimony(a), own_testimony(b)};
        MPI_MUST(MPI_Allgather, own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, c.grid->comm);
        for (int rank = 0; rank < c.grid->size; rank++) {
            blacs_place source = all[rank][SOURCE].place, target = all[rank][TARGET].place;
            seats[rank] = (seat){source.row, source.col, target.row, target.col};
        }
        served = learn_view(&c, all, SOURCE, a.data, m, n, &from) &&
                 learn_view(&c, all, TARGET, b.data, m, n, &to) && call_suits_mover(&c, &from, &to) &&
                 call_passes(&c, redistribute(c.grid, seats, ONE, from, ZERO,
                                              triangle ? trapezoid(to, triangle, diagonal) : to, &c.fault));
    }
    free(all);
    free(seats);
    return served && call_served(&c);
}

/* ScaLAPACK's Fortran form calls its C form, which arrives here a second time. */
static _Thread_local bool is_forwarding;

#define BY_ADDRESS const int *m, const int *n, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const int *context
#define BY_VALUE                                                                                        \
    int m, int n, void *a, int ia, int ja, const int *desca, void *b, int ib, int jb, const int *descb, \
        int context
#define COPY_ARGUMENTS m, n, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), context

#define COPY_FUNCTION(symbol, parameters, attempt, arguments)    \
    void symbol parameters;                                      \
    void symbol parameters                                       \
    {                                                            \
        typedef void signature parameters;                       \
        static any_function *_Atomic next;                       \
        bool was_forwarding = is_forwarding;                     \
        if (!was_forwarding && (attempt))                        \
            return;                                              \
        is_forwarding = true;                                    \
        ((signature *)next_function(&next, __func__)) arguments; \
        is_forwarding = was_forwarding;                          \
    }

#define TRY_BY_ADDRESS(self, uplo, diag) \
    try_copy(&(self), uplo, diag, *m, *n, OPERAND(a), OPERAND(b), *context)
#define TRY_BY_VALUE(self, uplo, diag) \
    try_copy(&(self), uplo, diag, m, n, (operand){a, ia, ja, desca}, (operand){b, ib, jb, descb}, context)

#define COPY_ENTRIES(x, X, unused)                                                                         \
    static routine x##gemr2d = {{"p" #x "gemr2d"}, TYPE_##X}, x##trmr2d = {{"p" #x "trmr2d"}, TYPE_##X};   \
    COPY_FUNCTION(FORTRAN_NAME(x, X, gemr2d, GEMR2D), (BY_ADDRESS), TRY_BY_ADDRESS(x##gemr2d, NULL, NULL), \
                  (COPY_ARGUMENTS))                                                                        \
    COPY_FUNCTION(Cp##x##gemr2d, (BY_VALUE), TRY_BY_VALUE(x##gemr2d, NULL, NULL), (COPY_ARGUMENTS))        \
    COPY_FUNCTION(FORTRAN_NAME(x, X, trmr2d, TRMR2D), (const char *uplo, const char *diag, BY_ADDRESS),    \
                  TRY_BY_ADDRESS(x##trmr2d, uplo, diag), (uplo, diag, COPY_ARGUMENTS))                     \
    COPY_FUNCTION(Cp##x##trmr2d, (const char *uplo, const char *diag, BY_VALUE),                           \
                  TRY_BY_VALUE(x##trmr2d, uplo, diag), (uplo, diag, COPY_ARGUMENTS))

FOR_ALL_TYPES(COPY_ENTRIES, )
COPY_ENTRIES(i, I, )
