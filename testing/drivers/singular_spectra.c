/* The SVD on the eigensolver's hard matrices, in all precisions. Usage: singular_spectra ORDER..., as for
 * spectra. A small residual with orthogonal vectors shows that the values are right too. */
#include "../support/hard_matrices.h"
#include "../support/qr_call.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    double *values;
    number *left, *right;
    bool is_answered; /* by the engine */
} triplets;

static number *adjoint_of(number *square, size_t n)
{
    number *adjoint = calloc(n * n, sizeof *adjoint);
    for (size_t i = 0; i < n * n; i++)
        adjoint[i] = conj(square[i % n * n + i / n]);
    free(square);
    return adjoint;
}

static triplets decompose(const problem *p, test_grid grid, const char jobs[2])
{
    qr_case c = qr_plain("gesvd", p->type, p->n, p->n, 0);
    c.jobu = jobs[0], c.jobvt = jobs[1];
    qr_call x = qr_prepare(&c, grid);
    put_problem(p, &x.operands[QR_A]);
    bool is_answered = qr_run(OURS, &x).device_calls == 1 && !x.info;
    window all = {0, 0, p->n, p->n};
    triplets found = {
        unscaled_values(p, p->n, x.s), c.jobu == 'V' ? matrix_gather(&x.operands[QR_B], all) : NULL,
        c.jobvt == 'V' ? adjoint_of(matrix_gather(&x.operands[QR_VT], all), (size_t)p->n) : NULL,
        is_answered};
    qr_free(&x);
    return found;
}

static void forget(triplets x)
{
    free(x.values), free(x.left), free(x.right);
}

static double worst;

static void check_problem(const problem *p, test_grid grid, const char *name, int turn, double bound)
{
    static const char *const fewer_jobs[] = {"NN", "VN", "NV"};
    int n = p->n;
    triplets all = decompose(p, grid, "VV"), some = decompose(p, grid, fewer_jobs[turn % 3]);
    EXPECT(all.is_answered && some.is_answered, "%s: the engine did not answer", name);
    double residual = residual_of(p, n, all.left, all.values, all.right) / fmax(all.values[0], 1e-300),
           left = loss_of_orthogonality(p, n, all.left), right = loss_of_orthogonality(p, n, all.right);
    EXPECT(residual <= bound && left <= bound && right <= bound,
           "%s: residual %.3g, orthogonality %.3g and %.3g", name, residual, left, right);
    worst = fmax(worst, fmax(residual, fmax(left, right)) / sqrt(n));
    for (int i = 0; i < n; i++)
        EXPECT(all.values[i] >= (i + 1 < n ? all.values[i + 1] : 0), "%s: value %d does not descend", name,
               i);
    EXPECT(are_identical(some.values, all.values, n, sizeof(double)) &&
               (!some.left || are_identical(some.left, all.left, (int64_t)n * n, sizeof(number))) &&
               (!some.right || are_identical(some.right, all.right, (int64_t)n * n, sizeof(number))),
           "%s does not repeat", name);
    forget(all), forget(some);
}

/* That keeps the singular values, and hides that a matrix is Hermitian or tridiagonal. */
static void reverse_columns(problem *p)
{
    size_t n = (size_t)p->n;
    number *reversed = calloc(n * n, sizeof *reversed);
    for (size_t i = 0; i < n * n; i++)
        reversed[i] =
            p->a[(n - 1 - i / n) * n + i % n] * (is_complex(p->type) ? I : 1) * (i / n % 3 ? 1 : -1);
    free(p->a);
    p->a = reversed;
}

static void check_kind(const kind *k, element_type type, int n, test_grid grid)
{
    problem p = make_problem(k, type, n);
    /* Random roundings grow as the root of their number. On ones they are all equal, and add up, as in stock.
     */
    double bound = fmax(4 * sqrt(n), k->shape == ONES ? n / 2.0 : 0);
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        char name[80];
        snprintf(name, sizeof name, "%c, order %d, %s%s", letter_of(type), n, k->name,
                 is_reversed ? ", reversed" : "");
        check_problem(&p, grid, name, (int)(k - hard_kinds) + (int)type + is_reversed, bound);
        if (n > 30 &&
            (k->shape == RANDOM || k->shape == ONES || k->shape == TOEPLITZ || k->shape == STEEPLY_GRADED)) {
            bool takes_one_stage = k->shape == STEEPLY_GRADED || (k->shape == TOEPLITZ && !is_reversed);
            EXPECT(my_rank || was_served(takes_one_stage ? "in one stage" : "in two stages"),
                   "%s went the wrong way", name);
        }
        reverse_columns(&p);
    }
    free(p.a);
}

int main(int argc, char **argv)
{
    check_hard_matrices(argc, argv, check_kind);
    if (!my_rank)
        printf("errors of at most %.2f epsilon times the root of the order\n", worst);
    return harness_finish();
}
