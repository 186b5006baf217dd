/* The two-stage eigensolver on hard matrices and on LAPACK's test types, in all precisions, against the other
 * solver on the same matrix. Usage: spectra ORDER..., each of which may end in some of the letters sdcz. */
#include "../support/driver_call.h"
#include "../support/hard_matrices.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int count;
    double *values;
    number *vectors;
    bool is_answered; /* by the engine */
} solution;

/* A huge ABSTOL leaves each matrix to the solver alone. */
static solution solve(const problem *p, test_grid grid, int64_t solver, double abstol, char jobz, int first,
                      int count)
{
    int n = p->n;
    driver_case c = driver_plain("syevx", p->type, n);
    c.jobz = jobz, c.range = 'I', c.il = first + 1, c.iu = first + count, c.uplo = "LU"[n % 2];
    driver_call x = driver_prepare(&c, grid);
    put_problem(p, &x.a);
    element_set(real_type(p->type), &x.abstol, abstol);
    static int64_t devices;
    devices = devices ? devices : test_settings.eigensolver_devices;
    test_settings.eigensolver = solver;
    test_settings.eigensolver_devices = solver == EIGENSOLVER_TWO_STAGE ? devices : 1;
    bool is_answered =
        driver_run(OURS, &x).device_calls == 1 && !x.info && x.found == count &&
        (devices == SETTING_AUTO || solver != EIGENSOLVER_TWO_STAGE || was_served("on several GPUs"));
    solution s = {count, unscaled_values(p, count, x.w), matrix_gather(&x.z, (window){0, 0, n, count}),
                  is_answered};
    driver_free(&x);
    return s;
}

static void forget(solution s)
{
    free(s.values), free(s.vectors);
}

/* For the average vector, in units of epsilon. */
typedef struct {
    double residual, orthogonality;
} errors;

static errors measure(const problem *p, const solution *s, double norm)
{
    return (errors){residual_of(p, s->count, s->vectors, s->values, s->vectors) / norm,
                    loss_of_orthogonality(p, s->count, s->vectors)};
}

static errors worst_ratio;
static char worst_names[2][80];

/* An error below one rounding of each element is luck, and counts as that. */
static double ratio(double ours, double theirs)
{
    return ours / fmax(theirs, 1);
}

/* Rounding noise in the small levels must not cost the vectors anything. */
static void check_levels(const problem *p, test_grid grid, const char *name, double norm)
{
    solution s = solve(p, grid, EIGENSOLVER_AUTO, least_normal_of(p->type), 'V', 0, p->n);
    errors e = measure(p, &s, norm);
    EXPECT(s.is_answered && e.residual <= 4 * p->n && e.orthogonality <= 4 * p->n,
           "%s, with a small ABSTOL: residual %.3g, orthogonality %.3g", name, e.residual, e.orthogonality);
    forget(s);
}

static void check_kind(const kind *k, element_type type, int n, test_grid grid)
{
    char name[80];
    snprintf(name, sizeof name, "%c, order %d, %s", letter_of(type), n, k->name);
    problem p = make_problem(k, type, n);
    int first = n / 8, count = n / 5 + 1; /* both edges cut clusters */
    solution other = solve(&p, grid, EIGENSOLVER_CUSOLVER, INFINITY, 'V', 0, n),
             all = solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, 'V', 0, n),
             some = solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, 'V', first, count),
             again = solve(&p, grid, EIGENSOLVER_TWO_STAGE, INFINITY, "VN"[(k - hard_kinds + type) % 2],
                           first, count);
    EXPECT(other.is_answered && all.is_answered && some.is_answered && again.is_answered,
           "%s: the engine did not answer", name);
    double norm = fmax(fmax(-other.values[0], other.values[n - 1]), 1e-300), bound = 4 * n;
    errors theirs = measure(&p, &other, norm), ours = measure(&p, &all, norm),
           part = measure(&p, &some, norm);
    EXPECT(theirs.residual <= bound && theirs.orthogonality <= bound,
           "%s, in the other solver: residual %.3g, orthogonality %.3g", name, theirs.residual,
           theirs.orthogonality);
    solution bare = solve(&p, grid, EIGENSOLVER_CUSOLVER, INFINITY, 'N', 0, n);
    for (int i = 0; i < n; i++)
        if (!EXPECT(fabs(bare.values[i] - all.values[i]) <= bound * epsilon_of(type) * norm,
                    "%s, in the other solver without vectors: value %d is off", name, i))
            break;
    /* On ones, equal roundings add up in a sum that goes in order, to n of them in the whole residual. The
     * other solver sums in trees, and its vectors can be exact by luck. */
    errors relative = {ratio(ours.residual, k->shape == ONES ? sqrt(n) / 4 : theirs.residual),
                       k->shape == ONES ? 0 : ratio(ours.orthogonality, theirs.orthogonality)};
    EXPECT(relative.residual <= 4 && relative.orthogonality <= 4 && ours.residual <= bound &&
               ours.orthogonality <= bound && part.residual <= bound && part.orthogonality <= bound,
           "%s: residual %.3g (subset %.3g, other solver %.3g), orthogonality %.3g (%.3g, %.3g)", name,
           ours.residual, part.residual, theirs.residual, ours.orthogonality, part.orthogonality,
           theirs.orthogonality);
    if (relative.residual > worst_ratio.residual)
        memcpy(worst_names[0], name, sizeof name);
    if (relative.orthogonality > worst_ratio.orthogonality)
        memcpy(worst_names[1], name, sizeof name);
    worst_ratio = (errors){fmax(worst_ratio.residual, relative.residual),
                           fmax(worst_ratio.orthogonality, relative.orthogonality)};
    for (int i = 1; i < n; i++)
        EXPECT(all.values[i - 1] <= all.values[i], "%s: value %d does not ascend", name, i);
    EXPECT(are_identical(some.values, all.values + first, count, sizeof(double)) &&
               are_identical(some.values, again.values, count, sizeof(double)) &&
               ((k - hard_kinds + type) % 2 ||
                are_identical(some.vectors, again.vectors, (int64_t)n * count, sizeof(number))),
           "%s does not repeat", name);
    if (k->shape == RANDOM && n > 8)
        EXPECT(!are_identical(all.vectors, other.vectors, (int64_t)n * n, sizeof(number)),
               "%s: one solver ran twice", name);
    check_levels(&p, grid, name, norm);
    forget(other), forget(bare), forget(all), forget(some), forget(again);
    free(p.a);
}

int main(int argc, char **argv)
{
    check_hard_matrices(argc, argv, check_kind);
    if (!my_rank)
        printf("at most %.2f times the other solver's residual (%s), and %.2f times its loss of "
               "orthogonality (%s)\n",
               worst_ratio.residual, worst_names[0], worst_ratio.orthogonality, worst_names[1]);
    return harness_finish();
}
