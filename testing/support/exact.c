#include "exact.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { MOST_SWEEPS = 100 };

void exact_adjoint(const exact_matrix *a, exact_matrix *adjoint)
{
    adjoint->rows = a->cols, adjoint->cols = a->rows;
    for (int i = 0; i < a->rows; i++)
        for (int j = 0; j < a->cols; j++)
            adjoint->at[j][i] = conjl(a->at[i][j]);
}

static long double square(wide x)
{
    return creall(x) * creall(x) + cimagl(x) * cimagl(x);
}

static wide column_product(const exact_matrix *a, int p, const exact_matrix *b, int q, int first_row)
{
    wide sum = 0;
    for (int i = first_row; i < a->rows; i++)
        sum += conjl(a->at[i][p]) * b->at[i][q];
    return sum;
}

typedef struct {
    long double cosine, shift;
    wide sine;
} rotation;

/* Jacobi's, for [first, coupling; conj(coupling), second]. False if the coupling is negligible. */
static bool find_rotation(long double first, long double second, wide coupling, rotation *r)
{
    long double size = cabsl(coupling);
    if (size <= 4 * LDBL_EPSILON * sqrtl(fabsl(first * second)))
        return false;
    long double ratio = (second - first) / (2 * size),
                tangent = copysignl(1, ratio) / (fabsl(ratio) + hypotl(1, ratio)),
                cosine = 1 / hypotl(1, tangent);
    *r = (rotation){cosine, tangent * size, tangent * cosine * coupling / size};
    return true;
}

static void rotate_columns(exact_matrix *a, int p, int q, rotation r)
{
    for (int i = 0; i < a->rows; i++) {
        wide x = a->at[i][p], y = a->at[i][q];
        a->at[i][p] = r.cosine * x - conjl(r.sine) * y;
        a->at[i][q] = r.sine * x + r.cosine * y;
    }
}

static void diagonalize(exact_matrix *a)
{
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
        has_turned = false;
        for (int p = 0; p < a->rows; p++)
            for (int q = p + 1; q < a->rows; q++) {
                long double first = creall(a->at[p][p]), second = creall(a->at[q][q]);
                rotation r;
                if (!find_rotation(first, second, a->at[p][q], &r))
                    continue;
                has_turned = true;
                rotate_columns(a, p, q, r);
                for (int i = 0; i < a->rows; i++)
                    a->at[p][i] = conjl(a->at[i][p]), a->at[q][i] = conjl(a->at[i][q]);
                a->at[p][p] = first - r.shift, a->at[q][q] = second + r.shift;
                a->at[p][q] = a->at[q][p] = 0;
            }
    }
}

static void substitute_back(const exact_matrix *upper, exact_matrix *b)
{
    for (int j = 0; j < b->cols; j++)
        for (int i = upper->cols - 1; i >= 0; i--) {
            for (int k = i + 1; k < upper->cols; k++)
                b->at[i][j] -= upper->at[i][k] * b->at[k][j];
            b->at[i][j] /= upper->at[i][i];
        }
}

/* b = u' u, in its upper triangle. */
static void factor_cholesky(exact_matrix *b)
{
    for (int j = 0; j < b->cols; j++)
        for (int i = 0; i <= j; i++) {
            for (int k = 0; k < i; k++)
                b->at[i][j] -= conjl(b->at[k][i]) * b->at[k][j];
            b->at[i][j] = i == j ? sqrtl(creall(b->at[i][j])) : b->at[i][j] / b->at[i][i];
        }
}

/* result = (inv(u') a)' */
static void divide_and_flip(const exact_matrix *u, exact_matrix *a, exact_matrix *result)
{
    for (int j = 0; j < a->cols; j++)
        for (int i = 0; i < a->rows; i++) {
            for (int k = 0; k < i; k++)
                a->at[i][j] -= conjl(u->at[k][i]) * a->at[k][j];
            a->at[i][j] /= u->at[i][i];
        }
    exact_adjoint(a, result);
}

static int ascending(const void *a, const void *b)
{
    long double x = *(const long double *)a, y = *(const long double *)b;
    return (x > y) - (x < y);
}

static int descending(const void *a, const void *b)
{
    return ascending(b, a);
}

void exact_eigenvalues(const exact_matrix *a, const exact_matrix *b, long double *values)
{
    static exact_matrix standard, half, u;
    int n = a->rows;
    standard = *a;
    if (b) {
        u = *b;
        factor_cholesky(&u);
        divide_and_flip(&u, &standard, &half);
        divide_and_flip(&u, &half, &standard);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                standard.at[i][j] = (standard.at[i][j] + half.at[i][j]) / 2;
    }
    diagonalize(&standard);
    for (int k = 0; k < n; k++)
        values[k] = creall(standard.at[k][k]);
    qsort(values, (size_t)n, sizeof *values, ascending);
}

void exact_singular_values(const exact_matrix *a, long double *values)
{
    static exact_matrix left;
    left = *a;
    if (a->rows < a->cols)
        exact_adjoint(a, &left);
    bool has_turned = true;
    for (int sweep = 0; has_turned && sweep < MOST_SWEEPS; sweep++) {
        has_turned = false;
        for (int p = 0; p < left.cols; p++)
            for (int q = p + 1; q < left.cols; q++) {
                rotation r;
                if (find_rotation(creall(column_product(&left, p, &left, p, 0)),
                                  creall(column_product(&left, q, &left, q, 0)),
                                  column_product(&left, p, &left, q, 0), &r)) {
                    has_turned = true;
                    rotate_columns(&left, p, q, r);
                }
            }
    }
    for (int k = 0; k < left.cols; k++)
        values[k] = sqrtl(creall(column_product(&left, k, &left, k, 0)));
    qsort(values, (size_t)left.cols, sizeof *values, descending);
}

static void swap_in_largest_row(exact_matrix *a, exact_matrix *b, int k)
{
    int largest = k;
    for (int i = k; i < a->rows; i++)
        largest = square(a->at[i][k]) > square(a->at[largest][k]) ? i : largest;
    for (exact_matrix *x = a; x; x = x == a ? b : NULL)
        for (int j = 0; j < x->cols; j++) {
            wide kept = x->at[k][j];
            x->at[k][j] = x->at[largest][j], x->at[largest][j] = kept;
        }
}

/* Householder's, with the row swaps that keep small rows accurate. They do not change R. */
void exact_qr(exact_matrix *a, exact_matrix *b)
{
    for (int k = 0; k < a->cols && k < a->rows; k++) {
        swap_in_largest_row(a, b, k);
        long double norm = sqrtl(creall(column_product(a, k, a, k, k)));
        if (norm == 0)
            continue;
        wide beta = -norm * a->at[k][k] / cabsl(a->at[k][k]);
        a->at[k][k] -= beta;
        long double tau = 2 / creall(column_product(a, k, a, k, k));
        for (exact_matrix *x = a; x; x = x == a ? b : NULL)
            for (int j = x == a ? k + 1 : 0; j < x->cols; j++) {
                wide along = tau * column_product(a, k, x, j, k);
                for (int i = k; i < a->rows; i++)
                    x->at[i][j] -= along * a->at[i][k];
            }
        for (int i = k; i < a->rows; i++)
            a->at[i][k] = i == k ? beta : 0;
    }
}

void exact_solve(const exact_matrix *a, exact_matrix *b)
{
    static exact_matrix r;
    r = *a;
    exact_qr(&r, b);
    substitute_back(&r, b);
}
