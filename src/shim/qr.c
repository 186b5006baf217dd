/* p?geqrf and p?gelqf, the routines that apply and form their Q, and p?gels. TAU has an entry for each local
 * column of the whole matrix, on every process row; after LQ it is the other way round. */
#include "shim/entry.h"

#include "routines/orthogonal.h"
#include "shim/driver.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* What a routine does not take is NULL. */
typedef struct {
    reflector_storage storage;
    const char *side, *trans;
    const int *m, *n, *k, *nrhs, *lwork;
    matrix_argument a, b, c;
    void *tau, *work;
    int *info;
} arguments;

static bool start(call *c, const arguments *x, workload work)
{
    c->origin.purpose = *x->lwork == -1 ? TO_QUERY_WORK_ARRAYS : TO_COMPUTE;
    if (!driver_start(c, work))
        return false;
    driver_check_descriptor(c, operand_of(x->a));
    return true;
}

static bool is_left_unread(const call *c, view written)
{
    return c->origin.purpose == TO_QUERY_WORK_ARRAYS || (!c->is_invalid && view_is_empty(written));
}

static bool answer(const call *c, const arguments *x, bool is_served, int64_t least)
{
    if (is_served)
        store_work_length(c->type, least, x->work);
    return driver_answer(is_served, &(int64_t){0}, x->info);
}

/* Of a view that has the operand's rows and columns, or its adjoint's. */
static span rows_in(const call *c, operand x, view v)
{
    return (v.transposed ? column_span : row_span)(c, x, view_rows(v));
}

static span columns_in(const call *c, operand x, view v)
{
    return rows_in(c, x, view_transposed(v));
}

static int64_t require_work(call *c, const arguments *x, int64_t least)
{
    call_require(c, *x->lwork >= least, "lwork is too small");
    return least;
}

static int64_t check_factors(call *c, const arguments *x, view a)
{
    return call_is_sound(c) ? require_work(c, x,
                                           qr_work_length(rows_in(c, operand_of(x->a), a),
                                                          columns_in(c, operand_of(x->a), a)))
                            : 0;
}

static char *allocate_taus(call *c, const qr_problem *problem)
{
    return call_is_sound(c) ? allocate(larger(problem->count, 1), element_size(c->type), &c->fault) : NULL;
}

typedef enum { TO_TAU, FROM_TAU } direction;

static bool holds(const dimension *d, int64_t index)
{
    dimension one = *d;
    one.window = (range){d->window.start + index, 1};
    return local_range(&one, d->coordinate).length;
}

/* Each is read where its reflector begins, as ScaLAPACK does. */
static void copy_own_taus(direction direction, const qr_problem *problem, char *all, char *tau)
{
    assert(all);
    dimension across = *cols_of(&problem->a);
    across.window.length = problem->count;
    range own = local_range(&across, across.coordinate);
    int place = axis_place(across.layout, across.coordinate);
    int64_t size = element_size(problem->a.type);
    for (int64_t local = own.start; local < range_end(own); local++) {
        int64_t index = axis_global_index(across.layout, local, place) - across.window.start;
        if (direction == TO_TAU)
            memcpy(tau + local * size, all + index * size, (size_t)size);
        else if (holds(rows_of(&problem->a), index))
            memcpy(all + index * size, tau + local * size, (size_t)size);
    }
}

/* Collective. Gives every rank all taus, and serves the call with them. */
static bool serve_with_taus(call *c, const qr_problem *problem, void *tau,
                            bool (*serve)(call *c, const qr_problem *x, const void *taus))
{
    char *all = allocate_taus(c, problem);
    bool is_served = call_find_devices(c) && call_vote(c);
    if (is_served) {
        copy_own_taus(FROM_TAU, problem, all, tau);
        MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, all, (int)(problem->count * element_size(c->type)), MPI_BYTE,
                 MPI_BOR, c->grid->comm);
        is_served = serve(c, problem, all);
    }
    free(all);
    return is_served;
}

static bool try_factors(call *c, const arguments *x)
{
    if (!start(c, x, work_of_qr(*x->m, *x->n, 0)))
        return false;
    qr_problem problem = read_qr(c, x->storage, *x->m, *x->n, operand_of(x->a));
    if (is_left_unread(c, problem.a))
        return driver_leave_unread(c);
    int64_t least = check_factors(c, x, problem.a);
    char *all = allocate_taus(c, &problem);
    bool is_served = answer(c, x, serve_qr(c, &problem, all), least);
    if (is_served)
        copy_own_taus(TO_TAU, &problem, all, x->tau);
    free(all);
    return is_served;
}

static bool try_q(call *c, const arguments *x)
{
    if (!start(c, x, work_of_q(larger(*x->m, *x->n), smaller(*x->m, *x->n), *x->k)))
        return false;
    qr_problem problem = read_q(c, x->storage, *x->m, *x->n, *x->k, operand_of(x->a));
    if (is_left_unread(c, problem.a))
        return driver_leave_unread(c);
    int64_t least = check_factors(c, x, problem.a);
    return answer(c, x, serve_with_taus(c, &problem, x->tau, serve_q), least);
}

static int64_t check_reflection(call *c, const arguments *x, const qr_problem *problem)
{
    operand a = operand_of(x->a), target = operand_of(x->c);
    span along = rows_in(c, a, problem->a), reflected = rows_in(c, target, problem->b);
    bool are_parallel = problem->a.transposed == problem->b.transposed;
    driver_require_aligned(c, along, reflected, are_parallel);
    return require_work(c, x,
                        reflection_work_length(along, columns_in(c, a, problem->a).block, reflected,
                                               columns_in(c, target, problem->b), are_parallel));
}

static bool try_reflection(call *c, const arguments *x)
{
    bool is_left = ascii_upper(*x->side) == 'L';
    if (!start(c, x, work_of_reflection(is_left ? *x->m : *x->n, is_left ? *x->n : *x->m, *x->k)))
        return false;
    driver_check_descriptor(c, operand_of(x->c));
    qr_problem problem = read_reflection(c, x->storage, *x->side, *x->trans, *x->m, *x->n, *x->k,
                                         operand_of(x->a), operand_of(x->c));
    if (is_left_unread(c, problem.count ? problem.b : NO_VIEW))
        return driver_leave_unread(c);
    int64_t least = call_is_sound(c) ? check_reflection(c, x, &problem) : 0;
    return answer(c, x, serve_with_taus(c, &problem, x->tau, serve_reflection), least);
}

/* p?gels finds the first process column of each matrix from the number of its first row. */
static span columns_as_counted(const call *c, operand x, int64_t length)
{
    span columns = column_span(c, x, length);
    x.j = x.i;
    columns.place = column_span(c, x, length).place;
    return columns;
}

static int64_t check_least_squares(call *c, const arguments *x, const qr_problem *problem)
{
    operand a = operand_of(x->a), b = operand_of(x->b), whole = a;
    whole.i = whole.j = 1;
    bool is_wide = problem->a.transposed;
    span rows = row_span(c, a, *x->m), cols = columns_as_counted(c, a, *x->n), along = is_wide ? cols : rows,
         across = is_wide ? rows : cols, reflected = row_span(c, b, along.length);
    span taus = is_wide ? row_span(c, whole, a.i - 1 + *x->m) : column_span(c, whole, a.j - 1 + *x->n);
    driver_require_aligned(c, along, reflected, !is_wide);
    int64_t solving =
        reflection_work_length(along, across.block, reflected, columns_as_counted(c, b, *x->nrhs), !is_wide);
    return require_work(c, x, span_share(taus) + larger(qr_work_length(along, across), solving));
}

/* Unlike LAPACK's, it says nothing of a zero on the triangle's diagonal. */
static bool try_least_squares(call *c, const arguments *x)
{
    if (!start(c, x, work_of_qr(*x->m, *x->n, *x->nrhs)))
        return false;
    driver_check_descriptor(c, operand_of(x->b));
    qr_problem problem =
        read_least_squares(c, *x->trans, *x->m, *x->n, *x->nrhs, operand_of(x->a), operand_of(x->b));
    if (is_left_unread(c, problem.b))
        return driver_leave_unread(c);
    int64_t least = call_is_sound(c) ? check_least_squares(c, x, &problem) : 0;
    return answer(c, x,
                  problem.count ? serve_least_squares(c, &problem, &(int64_t){0})
                                : call_join_grid(c) && serve_sum(c, ZERO, problem.b, ZERO, problem.b),
                  least);
}

#define QR_ROUTINE(name, attempt, storage)                                         \
    AMENDED_ROUTINE(name, attempt(&self, &(arguments){storage, FIELDS_OF_##name}), \
                    driver_amend_query(&self, work, *info))

QR_ROUTINE(geqrf, try_factors, IN_COLUMNS)
QR_ROUTINE(gelqf, try_factors, IN_ROWS)
QR_ROUTINE(ormqr, try_reflection, IN_COLUMNS)
QR_ROUTINE(unmqr, try_reflection, IN_COLUMNS)
QR_ROUTINE(ormlq, try_reflection, IN_ROWS)
QR_ROUTINE(unmlq, try_reflection, IN_ROWS)
QR_ROUTINE(orgqr, try_q, IN_COLUMNS)
QR_ROUTINE(ungqr, try_q, IN_COLUMNS)
QR_ROUTINE(orglq, try_q, IN_ROWS)
QR_ROUTINE(unglq, try_q, IN_ROWS)
QR_ROUTINE(gels, try_least_squares, IN_COLUMNS)
