/* The symmetric and Hermitian eigensolvers. They differ in their arguments; one core serves them all. */
#include "shim/entry.h"

#include "shim/driver.h"
#include "shim/work_arrays.h"
#include "support/arithmetic.h"

#include <string.h>

/* What a driver does not take is NULL. */
typedef struct {
    eigen_driver driver;
    const char *jobz, *range, *uplo;
    const int *ibtype, *n, *il, *iu, *lwork, *lrwork, *liwork;
    const void *vl, *vu, *abstol;
    const void *orfac; /* unused: all vectors are orthogonal */
    matrix_argument a, b, z;
    void *w, *work, *rwork, *gap;
    int *m, *nz, *iwork, *ifail, *iclustr, *info;
} arguments;

static bool is_query(const arguments *x)
{
    return *x->lwork == -1 || (x->lrwork && *x->lrwork == -1) || (x->liwork && *x->liwork == -1);
}

static workload workload_of(const arguments *x)
{
    bool has_vectors = *x->jobz == 'V' || *x->jobz == 'v', is_subset = x->range && !strchr("Aa", *x->range);
    return work_of_eigenproblem(*x->n, x->ibtype, has_vectors && !is_subset);
}

/* Real syevd alone lets Z have another number of columns than A. */
static view same_size_partner(call *c, const arguments *x, matrix_argument other)
{
    bool frees_columns = x->driver == DRIVER_EVD && !is_complex(c->type);
    call_require(c,
                 other.descriptor[DESCRIPTOR_M] == x->a.descriptor[DESCRIPTOR_M] &&
                     (frees_columns || other.descriptor[DESCRIPTOR_N] == x->a.descriptor[DESCRIPTOR_N]),
                 "the matrices differ in size");
    return driver_partner(c, operand_of(other), WRITTEN, *x->n, operand_of(x->a));
}

/* Divide and conquer, and bisection without a positive ABSTOL, err in proportion to the norm. */
static double tolerance_of(element_type type, const arguments *x)
{
    if (!x->abstol)
        return x->driver == DRIVER_EVD ? LIKE_THE_NORM : 0;
    double abstol = scalar_load(real_type(type), x->abstol).re;
    return abstol > 0 ? abstol : LIKE_THE_NORM;
}

static eigenproblem read_problem(call *c, const arguments *x)
{
    bool has_vectors = call_option(c, "jobz", *x->jobz, x->driver == DRIVER_EVD ? "V" : "VN") == 'V';
    char uplo = call_option(c, "uplo", *x->uplo, "UL");
    eigenproblem problem = {
        .a = view_as_lower(driver_matrix(c, operand_of(x->a), READ, *x->n, *x->n), uplo, FORM_HERMITIAN),
        .tolerance = tolerance_of(c->type, x)};
    call_require(c, *x->a.i == 1 && *x->a.j == 1,
                 "a has an offset"); /* ScaLAPACK ignores offsets in places */
    char kind = (char)(x->range ? call_option(c, "range", *x->range, "AIV") : 'A');
    choose_eigenvalues(c, &problem, kind, x->vl, x->vu, kind == 'I' ? *x->il : 0, kind == 'I' ? *x->iu : 0);
    view z = has_vectors || x->ibtype ? same_size_partner(c, x, x->z) : (view){0};
    problem.z = has_vectors ? z : (view){0};
    if (x->ibtype) {
        require_problem_type(c, *x->ibtype);
        problem.form = (eigen_form)*x->ibtype;
        problem.b = view_as_lower(same_size_partner(c, x, x->b), uplo, FORM_HERMITIAN);
    }
    return problem;
}

static int place_from(int coordinate, int source, int procs)
{
    return (coordinate - source + procs) % procs;
}

/* For valid arguments. */
static eigen_shape shape_of(const call *c, const arguments *x)
{
    char range = ascii_upper(*(x->range ? x->range : "A"));
    const int *d = x->a.descriptor;
    return (eigen_shape){.driver = x->driver,
                         .is_complex = is_complex(c->type),
                         .has_vectors = ascii_upper(*x->jobz) == 'V',
                         .is_by_value = range == 'V',
                         .is_upper = ascii_upper(*x->uplo) == 'U',
                         .place = c->place,
                         .n = *x->n,
                         .block = d[DESCRIPTOR_NB],
                         .wanted = range == 'I' ? *x->iu - *x->il + 1 : *x->n,
                         .row_place = place_from(c->place.row, d[DESCRIPTOR_RSRC], c->place.rows),
                         .col_place = place_from(c->place.col, d[DESCRIPTOR_CSRC], c->place.cols)};
}

/* Whether ScaLAPACK cannot solve it, because the fullest rank's work array would be too long. */
static bool is_beyond_scalapack(eigen_shape shape)
{
    shape.row_place = shape.col_place = 0;
    eigen_lengths fullest = eigen_work_lengths(&shape);
    return larger(fullest.work.least, fullest.real_work.least) > LONGEST_WORK;
}

/* A problem beyond ScaLAPACK is served or ends the job, so it needs no room. */
static eigen_lengths lengths_for(eigen_shape shape)
{
    eigen_lengths lengths = eigen_work_lengths(&shape);
    if (is_beyond_scalapack(shape))
        lengths.work = lengths.real_work = (work_length){1, shape.n};
    return lengths;
}

static eigen_lengths check_work_arrays(call *c, const arguments *x)
{
    eigen_lengths lengths = lengths_for(shape_of(c, x));
    c->terms.cannot_forward = is_beyond_scalapack(shape_of(c, x));
    call_require(c,
                 *x->lwork >= lengths.work.least && (!x->lrwork || *x->lrwork >= lengths.real_work.least) &&
                     (!x->liwork || *x->liwork >= lengths.integer_work),
                 "a work array is too short");
    return lengths;
}

static void report_lengths(element_type type, const arguments *x, eigen_lengths lengths)
{
    store_work_length(type, lengths.work.best, x->work);
    if (x->rwork)
        store_work_length(real_type(type), lengths.real_work.best, x->rwork);
    if (x->iwork)
        *x->iwork = (int)lengths.integer_work;
}

/* After the next library has answered a query. The answer then suits both, since either may get the call. */
static void amend_query(const call *c, const arguments *x)
{
    if (c->origin.purpose != TO_QUERY_WORK_ARRAYS || *x->n <= 0 || *x->info)
        return;
    eigen_shape shape = shape_of(c, x);
    eigen_lengths lengths = lengths_for(shape);
    if (!is_beyond_scalapack(shape)) {
        int64_t padding = eigen_work_padding(&shape);
        lengths.work.best = larger(lengths.work.least, load_work_length(c->type, x->work)) + padding;
        if (x->rwork)
            lengths.real_work.best =
                larger(lengths.real_work.least, load_work_length(real_type(c->type), x->rwork)) + padding;
    }
    if (x->iwork)
        lengths.integer_work = larger(lengths.integer_work, *x->iwork);
    report_lengths(c->type, x, lengths);
}

/* Every vector has converged, and is orthogonal to the others. */
static void report_vectors(const call *c, const arguments *x, int count)
{
    element_type real = real_type(c->type);
    int64_t ranks = c->grid->size;
    *x->nz = count;
    if (!x->ifail)
        return;
    memset(x->ifail, 0, (size_t)count * sizeof *x->ifail);
    memset(x->iclustr, 0, 2 * (size_t)ranks * sizeof *x->iclustr);
    for (int64_t i = 0; i < ranks; i++)
        scalar_store(real, MINUS_ONE, (char *)x->gap + i * element_size(real));
}

static bool try_eigen(call *c, const arguments *x)
{
    enum { NO_EIGENVALUES = 8, B_NOT_POSITIVE_DEFINITE = 16 };
    c->origin.purpose = is_query(x) ? TO_QUERY_WORK_ARRAYS : TO_COMPUTE;
    if (!driver_start_screened(c, workload_of(x)))
        return false;
    eigenproblem problem = read_problem(c, x);
    if (!*x->n || is_query(x))
        return driver_leave_unread(c);
    eigen_lengths lengths = call_is_sound(c) ? check_work_arrays(c, x) : (eigen_lengths){0};
    eigen_result result;
    if (!serve_eigen(c, &problem, x->w, &result))
        return false;
    report_lengths(c->type, x, lengths);
    *x->info = result.bad_minor   ? B_NOT_POSITIVE_DEFINITE
               : !c->has_bad_data ? 0
               : x->ifail         ? NO_EIGENVALUES
                                  : 1;
    if (c->has_bad_data)
        driver_store_nans(c, *x->n, x->w);
    if (result.bad_minor && x->ifail)
        *x->ifail = (int)result.bad_minor;
    else if (x->m)
        *x->m = (int)result.wanted.length;
    if (x->nz && !result.bad_minor && !view_is_empty(problem.z))
        report_vectors(c, x, (int)result.wanted.length);
    return true;
}

#define EIGENSOLVER(name, driver)                                                   \
    AMENDED_ROUTINE(name, try_eigen(&self, &(arguments){driver, FIELDS_OF_##name}), \
                    amend_query(&self, &(arguments){driver, FIELDS_OF_##name}))

EIGENSOLVER(syev, DRIVER_EV)
EIGENSOLVER(heev, DRIVER_EV)
EIGENSOLVER(syevd, DRIVER_EVD)
EIGENSOLVER(heevd, DRIVER_EVD)
EIGENSOLVER(syevx, DRIVER_EVX)
EIGENSOLVER(heevx, DRIVER_EVX)
EIGENSOLVER(syevr, DRIVER_EVR)
EIGENSOLVER(heevr, DRIVER_EVR)
EIGENSOLVER(sygvx, DRIVER_GVX)
EIGENSOLVER(hegvx, DRIVER_GVX)
