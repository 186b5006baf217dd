/* What LAPACK's drivers demand and return beyond the routines. Scalift needs none of the work arrays, but any
 * call may be forwarded, so one with too little is left to LAPACK everywhere. */
#include "shim/lapack/lapack_call.h"

#include "support/arithmetic.h"
#include "support/text.h"

/* The lengths are doubles, since the square of an order may overflow. */
static bool has_work(const lapack_call *l, parameter which, double least)
{
    return !l->given[which] || (double)integer_given(l, which) >= least;
}

static void require_work(lapack_call *l, parameter which, double least)
{
    call_require(&l->call, has_work(l, which, least), "a work array is too short");
}

static double by_field(const lapack_call *l, double if_real, double if_complex)
{
    return is_complex(l->call.type) ? if_complex : if_real;
}

const lapack_rules lapack_none = {0};

static void prepare_columns(lapack_call *l)
{
    require_work(l, LWORK, (double)l->x.n);
}

const lapack_rules lapack_columns = {prepare_columns};

static void prepare_pivoted(lapack_call *l)
{
    require_work(l, LWORK, by_field(l, 3, 1) * (double)l->x.n + 1);
}

const lapack_rules lapack_geqp3 = {prepare_pivoted};

static void prepare_reflection(lapack_call *l)
{
    require_work(l, LWORK, (double)(ascii_upper(l->x.side) == 'L' ? l->x.n : l->x.m));
}

const lapack_rules lapack_ormqr = {prepare_reflection};

static void prepare_least_squares(lapack_call *l)
{
    double order = (double)smaller(l->x.m, l->x.n);
    require_work(l, LWORK, order + fmax(order, (double)l->x.nrhs));
}

/* LAPACK reports only an exact zero on the triangle's diagonal, and solves a zero matrix with zeros. */
static void report_exact_rank(lapack_call *l)
{
    call *c = &l->call;
    view a = c->terms.arrays[0].window;
    int64_t first =
        c->answer.info ? call_failing_column(c, diagonal_band(a), elements_are_nonzero) : INT64_MAX;
    bool is_regular = first == INT64_MAX || call_failing_column(c, a, elements_are_zero) == INT64_MAX;
    c->answer.info = is_regular ? 0 : first + 1;
}

const lapack_rules lapack_gels = {prepare_least_squares, report_exact_rank};

/* The SVD's least lengths depend on the way that LAPACK takes, so one that looks short need be no error. */
static void want_work(lapack_call *l, double enough)
{
    if (!has_work(l, LWORK, enough))
        l->call.review.objection = "its work array may be too short for LAPACK";
}

/* Only a square is then left to decompose. */
static bool starts_with_qr(const arguments *x)
{
    return larger(x->m, x->n) / 2 >= smaller(x->m, x->n);
}

static void prepare_svd(lapack_call *l)
{
    double order = (double)smaller(l->x.m, l->x.n), length = (double)larger(l->x.m, l->x.n);
    char long_job = ascii_upper((char)(l->x.m >= l->x.n ? l->x.jobu : l->x.jobvt));
    length = long_job == 'N' && starts_with_qr(&l->x) ? order : length;
    call_require(&l->call, ascii_upper(l->x.jobu) != 'O' || ascii_upper(l->x.jobvt) != 'O',
                 "both kinds of vectors are to overwrite a");
    want_work(l, by_field(l, fmax(3 * order + length, 5 * order), 2 * order + length));
}

const lapack_rules lapack_gesvd = {prepare_svd};

/* With O, the longer vectors overwrite A. */
static void prepare_divided_svd(lapack_call *l)
{
    arguments *x = &l->x;
    char job = ascii_upper(x->jobz);
    x->jobu = (char)(job == 'O' && x->m < x->n ? 'A' : job);
    x->jobvt = (char)(job == 'O' && x->m >= x->n ? 'A' : job);
    double order = (double)smaller(x->m, x->n), square = order * order;
    double length = starts_with_qr(x) && job != 'A' ? order : (double)larger(x->m, x->n);
    double for_bidiagonal = job == 'N' ? 5 * order : 3 * square + 4 * order;
    double for_copies = job == 'N' ? 0 : square * (starts_with_qr(x) + (job == 'O'));
    want_work(l, for_copies + by_field(l, 3 * order + fmax(length, for_bidiagonal), 2 * order + length));
}

const lapack_rules lapack_gesdd = {prepare_divided_svd};

static bool has_vectors(const lapack_call *l)
{
    return ascii_upper(l->x.jobz) == 'V';
}

/* These drivers find the whole spectrum, and their vectors take the place of A. */
static void overwrite_with_vectors(lapack_call *l)
{
    l->x.range = 'A';
    l->x.z = l->x.a;
    l->x.z.name = "z";
}

static void prepare_simple(lapack_call *l)
{
    overwrite_with_vectors(l);
    require_work(l, LWORK, by_field(l, 3, 2) * (double)l->x.n - 1);
}

const lapack_rules lapack_syev = {prepare_simple};

/* Without vectors it iterates as the simple driver does, and so keeps more digits. */
static void prepare_divided(lapack_call *l)
{
    double n = (double)l->x.n;
    overwrite_with_vectors(l);
    l->x.errs_like_the_norm = has_vectors(l);
    require_work(l, LWORK,
                 has_vectors(l) ? by_field(l, 1 + 6 * n + 2 * n * n, 2 * n + n * n)
                                : by_field(l, 2 * n, n) + 1);
    require_work(l, LRWORK, has_vectors(l) ? 1 + 5 * n + 2 * n * n : n);
    require_work(l, LIWORK, has_vectors(l) ? 3 + 5 * n : 1);
}

const lapack_rules lapack_syevd = {prepare_divided};

/* Returns whether the whole spectrum is wanted. The indices are read only where they mean something. */
static bool read_range(lapack_call *l)
{
    arguments *x = &l->x;
    if (ascii_upper(x->range) == 'I') {
        x->il = integer_given(l, IL);
        x->iu = integer_given(l, IU);
    }
    return ascii_upper(x->range) == 'A' || (x->il == 1 && x->iu == x->n);
}

/* For the whole spectrum LAPACK does without bisection, and keeps the digits that it can. */
static void prepare_expert(lapack_call *l)
{
    if (read_range(l) && !(scalar_load(real_type(l->call.type), l->x.abstol).re > 0))
        l->x.abstol = NULL;
    require_work(l, LWORK, by_field(l, 8, 2) * (double)l->x.n);
}

/* For the whole spectrum it keeps the digits that it can, whatever ABSTOL allows. */
static void prepare_robust(lapack_call *l)
{
    double n = (double)l->x.n;
    if (read_range(l))
        l->x.abstol = NULL;
    require_work(l, LWORK, by_field(l, 26, 2) * n);
    require_work(l, LRWORK, 24 * n);
    require_work(l, LIWORK, 10 * n);
}

/* Every vector has converged, and may be nonzero anywhere. LAPACK sets ISUPPZ only for the whole spectrum. */
static void report_vectors(lapack_call *l)
{
    int64_t count = l->call.answer.count;
    store_integer(l, FOUND, 0, count);
    for (int64_t i = 0; has_vectors(l) && i < count; i++)
        store_integer(l, IFAIL, i, 0);
    for (int64_t i = 0; has_vectors(l) && read_range(l) && i < 2 * count; i++)
        store_integer(l, ISUPPZ, i, i % 2 ? l->x.n : 1);
}

const lapack_rules lapack_syevx = {prepare_expert, report_vectors},
                   lapack_syevr = {prepare_robust, report_vectors};
