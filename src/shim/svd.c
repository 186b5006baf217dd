/* p?gesvd. */
#include "shim/entry.h"

#include "routines/orthogonal.h"
#include "shim/driver.h"
#include "support/arithmetic.h"

typedef struct {
    const char *jobu, *jobvt;
    const int *m, *n, *lwork;
    matrix_argument a, u, vt;
    void *s, *work, *rwork; /* the last is NULL for a real matrix */
    int *info;
} arguments;

static bool wants(const char *job)
{
    return ascii_upper(*job) == 'V';
}

/* For valid arguments. ScaLAPACK counts as if there were no offsets. */
static int64_t least_work(const call *c, const arguments *x)
{
    operand a = {NULL, NULL, 1, 1, x->a.descriptor}, u = a, vt = a;
    u.descriptor = x->u.descriptor;
    vt.descriptor = x->vt.descriptor;
    int64_t order = smaller(*x->m, *x->n);
    return svd_work_length(&(svd_shape){c->place, is_complex(c->type), row_span(c, a, *x->m),
                                        column_span(c, a, *x->n),
                                        wants(x->jobu) ? column_span(c, u, order) : (span){0},
                                        wants(x->jobvt) ? row_span(c, vt, order) : (span){0}});
}

/* ScaLAPACK takes one matrix's offsets for another's in places. */
static operand checked(call *c, matrix_argument x)
{
    driver_check_descriptor(c, operand_of(x));
    call_require(c, *x.i == 1 && *x.j == 1, "%s has an offset", x.name);
    return operand_of(x);
}

/* A problem whose work array would be too long for ScaLAPACK is served or ends the job, so it needs none. */
static int64_t check_layouts(call *c, const arguments *x)
{
    span rows = row_span(c, operand_of(x->a), *x->m), cols = column_span(c, operand_of(x->a), *x->n);
    call_require(c, rows.block == cols.block, "a's blocks are not square");
    if (wants(x->jobu))
        driver_require_aligned(c, rows, row_span(c, operand_of(x->u), *x->m), true);
    if (wants(x->jobvt))
        driver_require_aligned(c, cols, column_span(c, operand_of(x->vt), *x->n), true);
    int64_t least = least_work(c, x);
    c->terms.cannot_forward = least > LONGEST_WORK;
    least = c->terms.cannot_forward ? 1 : least;
    call_require(c, *x->lwork >= least, "lwork is too small");
    return least;
}

static bool try_svd(call *c, const arguments *x)
{
    c->origin.purpose = *x->lwork == -1 ? TO_QUERY_WORK_ARRAYS : TO_COMPUTE;
    if (!driver_start_screened(c, work_of_svd(*x->m, *x->n, wants(x->jobu) || wants(x->jobvt))))
        return false;
    operand a = checked(c, x->a), u = wants(x->jobu) ? checked(c, x->u) : a,
            vt = wants(x->jobvt) ? checked(c, x->vt) : a;
    svd_problem problem = read_svd(c, *x->jobu, *x->jobvt, *x->m, *x->n, a, wants(x->jobu) ? &u : NULL,
                                   wants(x->jobvt) ? &vt : NULL);
    if (!*x->m || !*x->n || c->origin.purpose == TO_QUERY_WORK_ARRAYS)
        return driver_leave_unread(c);
    int64_t least = call_is_sound(c) ? check_layouts(c, x) : 0;
    call_screen(c, problem.a, elements_are_finite); /* or ScaLAPACK's iteration would never end */
    if (!call_join_grid(c) ||
        !(c->has_bad_data ? call_close_on_host(c, c->outcome) : serve_svd(c, problem, x->s)))
        return false;
    if (c->has_bad_data)
        driver_store_nans(c, smaller(*x->m, *x->n), x->s);
    store_work_length(c->type, least, x->work);
    if (x->rwork)
        store_work_length(real_type(c->type), 1 + 4 * larger(*x->m, *x->n), x->rwork);
    *x->info = c->has_bad_data ? (int)smaller(*x->m, *x->n) : 0;
    return true;
}

static void amend_query(const call *c, const arguments *x)
{
    if (c->origin.purpose != TO_QUERY_WORK_ARRAYS || *x->info)
        return;
    bool needs_none = c->choice.prospect != CANNOT_GAIN && least_work(c, x) > LONGEST_WORK;
    store_work_length(c->type, needs_none ? 1 : load_work_length(c->type, x->work), x->work);
}

#define SVD_ROUTINE(name)                                                 \
    AMENDED_ROUTINE(name, try_svd(&self, &(arguments){FIELDS_OF_##name}), \
                    amend_query(&self, &(arguments){FIELDS_OF_##name}))

SVD_ROUTINE(gesvd)
SVD_ROUTINE(complex_gesvd)
