/* p?gesvd. */
#include "shim/driver.h"

#include "support/arithmetic.h"

static bool wants(char job)
{
    return ascii_upper(job) == 'V';
}

/* ScaLAPACK counts as if there were no offsets. */
static int64_t least_work(const call *c, const arguments *x)
{
    operand a = {NULL, NULL, 1, 1, x->a.descriptor}, u = a, vt = a;
    u.descriptor = x->u.descriptor;
    vt.descriptor = x->vt.descriptor;
    int64_t order = smaller(x->m, x->n);
    return svd_work_length(&(svd_shape){c->place, is_complex(c->type), row_span(c, a, x->m),
                                        column_span(c, a, x->n),
                                        wants(x->jobu) ? column_span(c, u, order) : (span){0},
                                        wants(x->jobvt) ? row_span(c, vt, order) : (span){0}});
}

/* ScaLAPACK takes one matrix's offsets for another's in places. */
static bool check_matrix(call *c, operand x)
{
    return driver_check_descriptor(c, x) && call_require(c, x.i == 1 && x.j == 1, "%s has an offset", x.name);
}

/* A problem whose work array would be too long for ScaLAPACK is served or ends the job, so it needs none. */
static work_lengths check(call *c, const scalapack_arguments *given)
{
    const arguments *x = &given->common;
    if (!check_matrix(c, x->a) || (wants(x->jobu) && !check_matrix(c, x->u)) ||
        (wants(x->jobvt) && !check_matrix(c, x->vt)))
        return (work_lengths){0};
    span rows = row_span(c, x->a, x->m), cols = column_span(c, x->a, x->n);
    call_require(c, rows.block == cols.block, "a's blocks are not square");
    if (wants(x->jobu))
        driver_require_aligned(c, rows, row_span(c, x->u, x->m), true);
    if (wants(x->jobvt))
        driver_require_aligned(c, cols, column_span(c, x->vt, x->n), true);
    int64_t least = least_work(c, x);
    c->terms.cannot_forward = least > LONGEST_WORK;
    work_lengths lengths = just_work(c->terms.cannot_forward ? 1 : least);
    lengths.real_work.best = 1 + 4 * larger(x->m, x->n);
    return lengths;
}

static void report_bad_data(const call *c, const scalapack_arguments *x)
{
    if (!c->review.has_bad_data)
        return;
    *x->info = (int)smaller(x->common.m, x->common.n);
    driver_store_nans(c, *x->info, x->common.s);
}

static void amend_query(const call *c, const scalapack_arguments *x)
{
    bool needs_none = c->choice.prospect != CANNOT_GAIN && least_work(c, &x->common) > LONGEST_WORK;
    store_work_length(c->type, needs_none ? 1 : load_work_length(c->type, x->work), x->work);
}

static const scalapack_rules rules = {check, report_bad_data, amend_query};

ROUTINE(gesvd, serve_gesvd, &rules)
ROUTINE(complex_gesvd, serve_gesvd, &rules)
