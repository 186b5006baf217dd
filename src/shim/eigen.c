/* The symmetric and Hermitian eigensolvers. The variants are those of eigen_driver. */
#include "shim/driver.h"

#include "support/arithmetic.h"

static int place_from(int coordinate, int64_t source, int procs)
{
    return (int)((coordinate - source + procs) % procs);
}

static eigen_shape shape_of(const call *c, const scalapack_arguments *given)
{
    const arguments *x = &given->common;
    char range = ascii_upper(x->range);
    return (eigen_shape){
        .driver = (eigen_driver)given->variant,
        .is_complex = is_complex(c->type),
        .has_vectors = ascii_upper(x->jobz) == 'V',
        .is_by_value = range == 'V',
        .is_upper = ascii_upper(x->uplo) == 'U',
        .place = c->place,
        .n = x->n,
        .block = entry_of(x->a, DESCRIPTOR_NB),
        .wanted = range == 'I' ? x->iu - x->il + 1 : x->n,
        .row_place = place_from(c->place.row, entry_of(x->a, DESCRIPTOR_RSRC), c->place.rows),
        .col_place = place_from(c->place.col, entry_of(x->a, DESCRIPTOR_CSRC), c->place.cols)};
}

/* Whether ScaLAPACK cannot solve it, because the fullest rank's work array would be too long. */
static bool is_beyond_scalapack(const call *c, eigen_shape shape)
{
    shape.row_place = shape.col_place = 0;
    work_lengths fullest = eigen_work_lengths(&shape);
    return !c->origin.has_wide_integers && larger(fullest.work.least, fullest.real_work.least) > LONGEST_WORK;
}

/* A problem beyond ScaLAPACK is served or ends the job, so it needs no room. */
static work_lengths lengths_for(const call *c, eigen_shape shape)
{
    work_lengths lengths = eigen_work_lengths(&shape);
    if (is_beyond_scalapack(c, shape))
        lengths.work = lengths.real_work = (work_length){1, shape.n};
    return lengths;
}

/* Real syevd alone lets Z have another number of columns than A. */
static void check_partner(call *c, const scalapack_arguments *x, operand other)
{
    bool frees_columns = x->variant == DRIVER_EVD && !is_complex(c->type);
    call_require(c,
                 entry_of(other, DESCRIPTOR_M) == entry_of(x->common.a, DESCRIPTOR_M) &&
                     (frees_columns || entry_of(other, DESCRIPTOR_N) == entry_of(x->common.a, DESCRIPTOR_N)),
                 "the matrices differ in size");
    driver_check_partner(c, other, x->common.a);
}

static work_lengths check(call *c, const scalapack_arguments *given)
{
    const arguments *x = &given->common;
    bool has_vectors = call_option(c, "jobz", x->jobz, given->variant == DRIVER_EVD ? "V" : "VN") == 'V';
    /* ScaLAPACK ignores offsets in places. */
    if (driver_check_matrix(c, x->a))
        call_require(c, x->a.i == 1 && x->a.j == 1, "a has an offset");
    if (x->b.name && !has_vectors) /* it checks Z all the same */
        call_operand(c, x->z, WRITTEN, 'N', x->n, x->n);
    if (has_vectors || x->b.name)
        check_partner(c, given, x->z);
    if (x->b.name)
        check_partner(c, given, x->b);
    if (!call_is_sound(c))
        return (work_lengths){0};
    c->terms.cannot_forward = is_beyond_scalapack(c, shape_of(c, given));
    return lengths_for(c, shape_of(c, given));
}

static void amend_query(const call *c, const scalapack_arguments *x)
{
    if (x->common.n <= 0 || larger(x->common.n, entry_of(x->common.a, DESCRIPTOR_NB)) > INT_MAX)
        return;
    eigen_shape shape = shape_of(c, x);
    work_lengths lengths = lengths_for(c, shape);
    if (!is_beyond_scalapack(c, shape)) {
        int64_t padding = eigen_work_padding(&shape);
        lengths.work.best = larger(lengths.work.least, load_work_length(c->type, x->work)) + padding;
        if (x->rwork)
            lengths.real_work.best =
                larger(lengths.real_work.least, load_work_length(real_type(c->type), x->rwork)) + padding;
    }
    if (x->iwork)
        lengths.integer_work = larger(lengths.integer_work, integer_at(x->is_wide, x->iwork));
    report_work_lengths(c->type, x, lengths);
}

/* Every vector has converged, and is orthogonal to the others. */
static void report_vectors(const call *c, const scalapack_arguments *x, int64_t count)
{
    element_type real = real_type(c->type);
    int64_t ranks = c->grid->size;
    set_integer(x->is_wide, x->nz, 0, count);
    if (!x->ifail)
        return;
    for (int64_t i = 0; i < count; i++)
        set_integer(x->is_wide, x->ifail, i, 0);
    for (int64_t i = 0; i < 2 * ranks; i++)
        set_integer(x->is_wide, x->iclustr, i, 0);
    for (int64_t i = 0; i < ranks; i++)
        scalar_store(real, MINUS_ONE, (char *)x->gap + i * element_size(real));
}

static void finish(const call *c, const scalapack_arguments *x)
{
    enum { NO_EIGENVALUES = 8, B_NOT_POSITIVE_DEFINITE = 16 };
    if (c->answer.info) {
        set_integer(x->is_wide, x->info, 0, B_NOT_POSITIVE_DEFINITE);
        set_integer(x->is_wide, x->ifail, 0, c->answer.info);
        return;
    }
    if (c->review.has_bad_data) {
        set_integer(x->is_wide, x->info, 0, x->ifail ? NO_EIGENVALUES : 1);
        driver_store_nans(c, x->common.n, x->common.w);
    }
    if (x->found)
        set_integer(x->is_wide, x->found, 0, c->answer.count);
    if (x->nz && ascii_upper(x->common.jobz) == 'V')
        report_vectors(c, x, c->answer.count);
}

static const scalapack_rules rules = {check, finish, amend_query};

ROUTINE(syev, serve_syevx, &rules, .variant = DRIVER_EV, .common.range = 'A')
ROUTINE(heev, serve_syevx, &rules, .variant = DRIVER_EV, .common.range = 'A')
ROUTINE(syevd, serve_syevx, &rules, .variant = DRIVER_EVD, .common.range = 'A',
        .common.errs_like_the_norm = true)
ROUTINE(heevd, serve_syevx, &rules, .variant = DRIVER_EVD, .common.range = 'A',
        .common.errs_like_the_norm = true)
ROUTINE(syevx, serve_syevx, &rules, .variant = DRIVER_EVX)
ROUTINE(heevx, serve_syevx, &rules, .variant = DRIVER_EVX)
ROUTINE(syevr, serve_syevx, &rules, .variant = DRIVER_EVR)
ROUTINE(heevr, serve_syevx, &rules, .variant = DRIVER_EVR)
ROUTINE(sygvx, serve_syevx, &rules, .variant = DRIVER_GVX)
ROUTINE(hegvx, serve_syevx, &rules, .variant = DRIVER_GVX)
