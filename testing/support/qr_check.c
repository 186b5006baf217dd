/* Unique results are compared with stock's; the others are checked by their residuals and orthogonality. */
#include "qr_call.h"

#include <math.h>
#include <stdlib.h>

/* A whole matrix on every rank, or its adjoint. */
typedef struct {
    double complex *data;
    int m, n, ld;
    bool is_adjoint;
} dense;

static double complex at(dense a, int i, int j)
{
    return a.is_adjoint ? conj(a.data[j + i * a.ld]) : a.data[i + j * a.ld];
}

static dense adjoint(dense a)
{
    return (dense){a.data, a.n, a.m, a.ld, !a.is_adjoint};
}

static dense leading(dense a, int m, int n)
{
    return (dense){a.data, m, n, a.ld, a.is_adjoint};
}

/* Everything that one check allocates. */
static void *kept[32];
static int kept_count;

static dense keep(double complex *data, int m, int n)
{
    kept[kept_count++] = data;
    return (dense){data, m, n, m};
}

static dense zeros(int m, int n)
{
    return keep(calloc((size_t)m * (size_t)n + 1, sizeof(double complex)), m, n);
}

static dense gathered(const qr_call *x, int number, double scale)
{
    window part = x->parts[number];
    dense a = keep(matrix_gather(&x->operands[number], part), part.m, part.n);
    for (int i = 0; i < a.m * a.n; i++)
        a.data[i] /= scale;
    return a;
}

static dense product(dense a, dense b)
{
    dense c = zeros(a.m, b.n);
    for (int j = 0; j < c.n; j++)
        for (int i = 0; i < c.m; i++)
            for (int l = 0; l < a.n; l++)
                c.data[i + j * c.ld] += at(a, i, l) * at(b, l, j);
    return c;
}

static dense difference(dense a, dense b)
{
    dense c = zeros(a.m, a.n);
    for (int j = 0; j < c.n; j++)
        for (int i = 0; i < c.m; i++)
            c.data[i + j * c.ld] = at(a, i, j) - at(b, i, j);
    return c;
}

static double norm(dense a)
{
    double sum = 0;
    for (int j = 0; j < a.n; j++)
        for (int i = 0; i < a.m; i++)
            sum += creal(at(a, i, j) * conj(at(a, i, j)));
    return sqrt(sum);
}

/* False for a NaN. */
static bool is_small(const qr_case *c, dense error, double size)
{
    return norm(error) <= 8 * sqrt(8.0 + (double)larger(c->m, c->n)) * epsilon_of(c->type) * size;
}

static bool are_close(const qr_case *c, dense a, dense b)
{
    return is_small(c, difference(a, b), norm(b));
}

static bool is_orthonormal(const qr_case *c, dense q)
{
    dense gram = product(adjoint(q), q);
    for (int i = 0; i < q.n; i++)
        gram.data[i + i * gram.ld] -= 1;
    return is_small(c, gram, sqrt(q.n));
}

static bool keeps_the_rest(const qr_call *ours, const qr_call *before, int number, bool is_written)
{
    const test_matrix *a = &ours->operands[number];
    window part = ours->parts[number];
    bool is_same = true;
    for (int col = 0; col < a->cols.local_count; col++)
        for (int row = 0; row < a->rows.local_count; row++) {
            int i = a->rows.global[row] - part.i, j = a->cols.global[col] - part.j;
            is_same &=
                (is_written && i >= 0 && i < part.m && j >= 0 && j < part.n) ||
                !memcmp(matrix_element(a, row, col), matrix_element(&before->operands[number], row, col),
                        (size_t)element_size(a->type));
        }
    return on_all_ranks(is_same);
}

static dense triangle_of(const qr_call *x)
{
    dense a = gathered(x, QR_A, x->is.scale);
    a = qr_stores_rows(&x->is) ? adjoint(a) : a;
    dense r = zeros((int)smaller(a.m, a.n), a.n);
    for (int j = 0; j < r.n; j++)
        for (int i = 0; i <= j && i < r.m; i++)
            r.data[i + j * r.ld] = at(a, i, j);
    return r;
}

/* Stock makes Q of our reflectors, with the taus where each rank got them. */
static dense formed_q(const qr_call *ours)
{
    const qr_case *c = &ours->is;
    bool in_rows = qr_stores_rows(c);
    qr_call formed = *ours;
    formed.operands[QR_A] = matrix_copy(&ours->operands[QR_A]);
    formed.operands[QR_A].data =
        formed.operands[QR_A].bytes ? formed.operands[QR_A].data : realloc(formed.operands[QR_A].data, 16);
    formed.is.routine = in_rows ? "orglq" : "orgqr";
    *(in_rows ? &formed.is.m : &formed.is.n) = formed.is.k = (int)smaller(c->m, c->n);
    formed.work = calloc(1, (size_t)element_size(c->type));
    qr_query_work(&formed);
    qr_run(STOCK, &formed);
    free(formed.work);
    dense q = leading(gathered(&formed, QR_A, 1), formed.is.m, formed.is.n);
    matrix_free(&formed.operands[QR_A]);
    return in_rows ? adjoint(q) : q;
}

static const char *factors_error(const qr_call *ours, dense a)
{
    const qr_case *c = &ours->is;
    bool in_rows = qr_stores_rows(c);
    dense q = formed_q(ours);
    return !is_orthonormal(c, q) ? "Q is not orthonormal"
           : !are_close(c, product(q, triangle_of(ours)), in_rows ? adjoint(a) : a)
               ? "the factors' residual is large"
               : NULL;
}

/* From that row down. No square underflows in it. */
static double column_norm(dense a, int row, int col)
{
    double size = 0;
    for (; row < a.m; row++)
        size = hypot(size, cabs(at(a, row, col)));
    return size;
}

/* Downdated norms keep half of their digits, so columns that close count as tied. */
static double tie_margin(const qr_case *c)
{
    return 8 * sqrt(epsilon_of(c->type));
}

static bool takes_largest_columns(const qr_case *c, dense r)
{
    bool is_well = true;
    for (int j = 0; j < r.n; j++) {
        double left = 0;
        for (int i = (int)smaller(j, r.m - 1); i >= 0; i--) {
            left = hypot(left, cabs(at(r, i, j)));
            is_well &= left <= cabs(at(r, i, i)) * (1 + tie_margin(c)) + least_normal_of(c->type) / c->scale;
        }
    }
    return is_well;
}

/* The pivots may part only where two columns tie, or where rounding errors decide. */
static bool parts_only_at_a_tie(const qr_case *c, dense r, const int *ours, const int *stocks)
{
    int step = 0, other = 0;
    while (step < r.n && ours[step] == stocks[step])
        step++;
    if (step >= r.m)
        return step == r.n;
    while (ours[other] != stocks[step])
        other++;
    double errors =
        8 * sqrt(c->m) * epsilon_of(c->type) * (column_norm(r, 0, step) + column_norm(r, 0, other));
    return column_norm(r, step, step) <= column_norm(r, step, other) * (1 + tie_margin(c)) + errors;
}

/* Each column's residual is measured against that column. */
static bool reproduces_columns(const qr_case *c, dense factors, dense a, const int *pivots)
{
    bool is_well = true;
    for (int j = 0; j < a.n; j++) {
        double size = column_norm(a, 0, pivots[j]);
        for (int i = 0; i < a.m; i++)
            factors.data[i] = (at(factors, i, j) - at(a, i, pivots[j])) / (size ? size : 1);
        is_well &= is_small(c, leading(factors, a.m, 1), size != 0);
    }
    return is_well;
}

static const char *pivoted_error(const qr_call *ours, const qr_call *stock, dense a)
{
    const qr_case *c = &ours->is;
    int *pivots = kept[kept_count++] = qr_pivots(ours), *stocks = kept[kept_count++] = qr_pivots(stock);
    if (!pivots || !stocks)
        return pivots ? "stock's pivots are no permutation" : "the pivots are no permutation";
    dense q = formed_q(ours), r = triangle_of(ours);
    return !is_orthonormal(c, q)                              ? "Q is not orthonormal"
           : !reproduces_columns(c, product(q, r), a, pivots) ? "a column's residual is large"
           : !takes_largest_columns(c, r)                     ? "a pivot is not the largest column"
           : !parts_only_at_a_tie(c, r, pivots, stocks)       ? "the pivots are not stock's"
                                                              : NULL;
}

/* The residual is orthogonal to the columns, and negligible unless there are more equations than unknowns. */
static const char *solution_error(const qr_call *ours, dense a, dense b)
{
    const qr_case *c = &ours->is;
    a = c->trans == 'N' ? a : adjoint(a);
    dense whole = gathered(ours, QR_B, 1), x = leading(whole, a.n, c->k);
    b = leading(b, a.m, c->k);
    if (c->input == ALL_ZERO)
        return norm(whole) == 0 ? NULL : "the solution is not zero";
    dense residual = difference(b, product(a, x));
    double size = norm(a) * norm(x) + norm(b);
    return (a.m > a.n ? is_small(c, product(adjoint(a), residual), norm(a) * size)
                      : is_small(c, residual, size))
               ? NULL
               : "the residual is large";
}

static dense values_of(const qr_call *x)
{
    element_type real = real_type(x->is.type);
    int count = (int)smaller(x->is.m, x->is.n);
    dense s = zeros(count, count);
    for (int i = 0; i < count; i++)
        s.data[i + i * s.ld] = element_get(real, x->s + i * element_size(real)) / x->is.scale;
    return s;
}

static const char *svd_error(const qr_call *ours, const qr_call *stock, dense a)
{
    const qr_case *c = &ours->is;
    dense s = values_of(ours), u = gathered(ours, QR_B, 1), v = adjoint(gathered(ours, QR_VT, 1));
    bool has_u = c->jobu == 'V', has_v = c->jobvt == 'V', descend = true;
    for (int i = 0; i < s.n; i++)
        descend &= creal(at(s, i, i)) >= (i + 1 < s.n ? creal(at(s, i + 1, i + 1)) : 0);
    if (!on_all_ranks(descend && are_close(c, s, values_of(stock))))
        return "the values are not stock's, or do not descend";
    if ((has_u && !is_orthonormal(c, u)) || (has_v && !is_orthonormal(c, v)))
        return "the vectors are not orthonormal";
    if (has_u && has_v)
        return are_close(c, product(product(u, s), adjoint(v)), a) ? NULL : "the residual is large";
    if (!has_u && !has_v)
        return NULL;
    dense scaled = has_u ? product(adjoint(a), u) : product(a, v);
    return are_close(c, product(adjoint(scaled), scaled), product(s, s)) ? NULL : "the vectors are wrong";
}

static const char *results_error(const qr_call *ours, qr_call *stock)
{
    const qr_case *c = &ours->is;
    bool is_svd = qr_is(c, "gesvd"), is_gels = qr_is(c, "gels"), is_unique = c->input == WELL_CONDITIONED;
    if (!keeps_the_rest(ours, stock, QR_A, !qr_is(c, "orm")) ||
        !keeps_the_rest(ours, stock, QR_B, !is_svd || c->jobu == 'V') ||
        !keeps_the_rest(ours, stock, QR_VT, c->jobvt == 'V'))
        return "an element has changed that is no result";
    dense a = gathered(stock, QR_A, c->scale), b = gathered(stock, QR_B, c->scale);
    if (is_svd) /* only its values are needed */
        stock->is.jobu = stock->is.jobvt = 'N';
    if (is_gels && c->scale != 1) { /* stock leaves the factors of extreme matrices scaled */
        qr_case unscaled = *c;
        unscaled.scale = 1;
        qr_free(stock);
        *stock = qr_prepare(&unscaled, ours->grid);
    }
    qr_run(STOCK, stock);
    if (is_svd)
        return svd_error(ours, stock, a);
    if (qr_is(c, "geqpf"))
        return pivoted_error(ours, stock, a);
    int result = qr_is(c, "orm") || is_gels ? QR_B : QR_A;
    dense x = gathered(ours, result, 1), expected = gathered(stock, result, 1);
    if (qr_is(c, "or"))
        return are_close(c, x, expected) ? NULL : "the result is not stock's";
    if (is_unique && !are_close(c, triangle_of(ours), triangle_of(stock)))
        return "the triangle is not stock's";
    if (!is_gels)
        return factors_error(ours, a);
    /* Below a least-squares solution is the residual in Q's basis, which has the scale of B. */
    int unknowns = c->trans == 'N' ? c->n : c->m;
    for (int i = 0; i < x.m * x.n; i++)
        if (i % x.m >= unknowns)
            x.data[i] /= c->scale;
    return is_unique && !are_close(c, x, expected) ? "the solution is not stock's"
                                                   : solution_error(ours, a, b);
}

const char *qr_error(const qr_call *ours)
{
    qr_call stock = qr_prepare(&ours->is, ours->grid);
    bool may_report_rank =
        call_another_way && qr_is(&ours->is, "gels") &&
        (ours->is.input == GRADED || ours->is.input == RANK_DEFICIENT || ours->is.input == ALL_ZERO);
    const char *error = on_all_ranks(ours->info == 0 || (ours->info > 0 && may_report_rank))
                            ? results_error(ours, &stock)
                            : "INFO is not 0";
    qr_free(&stock);
    while (kept_count)
        free(kept[--kept_count]);
    return error;
}
