/* Redistribution. Only the sizes and the covering grid are known to all ranks; the layouts are learnt from
 * the members of each end's grid. */
#include "routines/routines.h"

#include "staging/redistribute.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* What one rank knows of an end. */
typedef struct {
    blacs_place place;
    descriptor layout;
    int64_t i, j;
} testimony;

enum { SOURCE, TARGET };

static bool axes_agree(descriptor_axis a, descriptor_axis b)
{
    return a.first_block == b.first_block && a.block == b.block && a.source == b.source;
}

static bool testimonies_agree(const testimony *a, const testimony *b)
{
    return a->place.rows == b->place.rows && a->place.cols == b->place.cols && a->i == b->i && a->j == b->j &&
           axes_agree(a->layout.rows, b->layout.rows) && axes_agree(a->layout.cols, b->layout.cols);
}

static view learn_view(call *c, testimony (*all)[2], int which, copy_end own, int64_t m, int64_t n)
{
    const testimony *member = NULL;
    int members = 0;
    for (int rank = c->grid->size - 1; rank >= 0; rank--)
        if (all[rank][which].place.row >= 0) {
            call_require(c, !member || testimonies_agree(member, &all[rank][which]),
                         "the ranks differ in %s's offsets or layout", own.operand.name);
            member = &all[rank][which];
            members++;
        }
    const char *name = own.operand.name;
    if (!call_require(c, member && members == ranks_in(member->place),
                      "the covering communicator or context must hold all of one grid for %s, and no other",
                      name) ||
        !member)
        return (view){0};
    descriptor d = member->layout;
    d.ld = own.layout.ld;
    call_require(c, d.rows.source >= 0 && d.cols.source >= 0, "%s is replicated", name);
    view v = checked_view(c, (operand){name, own.operand.data, member->i, member->j}, d,
                          (blacs_place){member->place.rows, member->place.cols, own.place.row, own.place.col},
                          m, n);
    /* ScaLAPACK demands this even of a rank without columns. */
    call_require(c, c->origin.is_native || own.place.row < 0 || d.ld >= local_extent(&v.rows, d.rows.length),
                 "%s's leading dimension is too small", name);
    return call_attach(c, &c->terms.arrays[which], v);
}

/* Letters that have been checked. `uplo` is 0 for a rectangle. */
typedef struct {
    char uplo, diag;
} outline;

static outline outline_of(call *c, const char *uplo, const char *diag)
{
    call_require(c, !uplo || c->type != TYPE_E2M1,
                 "a's type is E2M1, of which only rectangles can be copied");
    return uplo ? (outline){call_option(c, "uplo", *uplo, "UL"), call_option(c, "diag", *diag, "NU")}
                : (outline){0};
}

/* The trapezoid reaches the corner opposite to its right angle, unlike tradd's. */
static view outlined(view v, outline shape)
{
    int64_t excess = view_rows(v) - view_cols(v), skipped = shape.diag == 'U';
    return !shape.uplo         ? v
           : shape.uplo == 'U' ? view_upper(v, skipped - larger(excess, 0))
                               : view_lower(v, skipped - larger(-excess, 0));
}

static bool exchange(call *c, outline shape, int64_t m, int64_t n, const copy_end ends[2],
                     testimony (*all)[2], seat *seats)
{
    testimony own[2] = {0};
    for (int i = SOURCE; i <= TARGET; i++)
        own[i] = (testimony){ends[i].place, ends[i].layout, ends[i].operand.i, ends[i].operand.j};
    MPI_MUST(MPI_Allgather, own, sizeof own, MPI_BYTE, all, sizeof own, MPI_BYTE, c->grid->comm);
    for (int rank = 0; rank < c->grid->size; rank++) {
        blacs_place source = all[rank][SOURCE].place, target = all[rank][TARGET].place;
        seats[rank] = (seat){source.row, source.col, target.row, target.col};
    }
    view from = learn_view(c, all, SOURCE, ends[SOURCE], m, n),
         to = learn_view(c, all, TARGET, ends[TARGET], m, n);
    call_limit_result(c, outlined(to, shape));
    call_check_lengths(c);
    if (!call_suits_redistribution(c, &from, &to) || !call_open(c, ON_HOST, NULL))
        return false;
    c->outcome = redistribute(c->grid, seats, ONE, call_view_on_host(c, from), ZERO,
                              outlined(call_view_on_host(c, to), shape), &c->fault);
    return call_close(c);
}

bool serve_copy(call *c, const char *uplo, const char *diag, int64_t m, int64_t n, copy_end from, copy_end to)
{
    if (!call_may_gain(c, work_of_copy((double)m * (double)n)))
        return false;
    outline shape = outline_of(c, uplo, diag);
    call_array(c, from.operand.name, from.place.row < 0 ? NULL : from.operand.data, READ);
    call_array(c, to.operand.name, to.place.row < 0 ? NULL : to.operand.data, WRITTEN);
    c->review.sole_owner = -1;
    call_note(c, "m", m);
    call_note(c, "n", n);
    call_require(c, m >= 0 && n >= 0, "m is %" PRId64 " and n %" PRId64 ", and neither may be negative", m,
                 n);
    if (c->origin.is_collective && !call_join_grid(c))
        return false;
    if (m == 0 || n == 0)
        return call_open(c, ON_HOST, NULL) && call_close(c);
    if (!call_join_grid(c))
        return false;
    testimony(*all)[2] = allocate(c->grid->size, sizeof *all, &c->fault);
    seat *seats = allocate(c->grid->size, sizeof *seats, &c->fault);
    bool is_served = call_vote(c) && exchange(c, shape, m, n, (copy_end[]){from, to}, all, seats);
    free(all);
    free(seats);
    return is_served;
}

bool serve_copy_on_grid(call *c, const char *uplo, const char *diag, int64_t m, int64_t n, operand from,
                        operand to)
{
    outline shape = outline_of(c, uplo, diag);
    view source = call_operand(c, from, READ, 'N', m, n),
         target = call_operand(c, to, uplo ? WRITTEN : REPLACED, 'N', m, n);
    return call_may_gain(c, work_of_copy((double)m * (double)n)) &&
           serve_sum(c, ONE, source, ZERO, outlined(target, shape));
}
