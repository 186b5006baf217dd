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
    operand a = x->a, u = x->u, vt = x->vt;
    a.i = a.j = u.j = vt.i = 1;
    int64_t order = smaller(x->m, x->n);
    return svd_work_length(&(svd_shape){c->place, is_complex(c->type), row_span(c, a, x->m),
                                        column_span(c, a, x->n),
                                        wants(x->jobu) ? column_span(c, u, order) : (span){0},
                                        wants(x->jobvt) ? row_span(c, vt, order) : (span){0}});
}

static bool is_beyond_scalapack(const call *c, const arguments *x)
{
    return !c->origin.has_wide_integers && least_work(c, x) > LONGEST_WORK;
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
    c->terms.cannot_forward = is_beyond_scalapack(c, x);
    work_lengths lengths = just_work(c->terms.cannot_forward ? 1 : least_work(c, x));
    lengths.real_work.best = 1 + 4 * larger(x->m, x->n);
    return lengths;
}

static void report_bad_data(const call *c, const scalapack_arguments *x)
{
    if (!c->review.has_bad_data)
        return;
    int64_t count = smaller(x->common.m, x->common.n);
    set_integer(x->is_wide, x->info, 0, count);
    driver_store_nans(c, count, x->common.s);
}

static void amend_query(const call *c, const scalapack_arguments *x)
{
    bool needs_none = c->choice.prospect != CANNOT_GAIN && is_beyond_scalapack(c, &x->common);
    store_work_length(c->type, x->is_wide, needs_none ? 1 : load_work_length(c->type, x->work), x->work);
}

static const scalapack_rules rules = {check, report_bad_data, amend_query};

ROUTINE(gesvd, serve_gesvd, &rules)
ROUTINE(complex_gesvd, serve_gesvd, &rules)
