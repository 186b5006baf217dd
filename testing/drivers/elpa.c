/* ELPA's routines over random grids and layouts, through its C names, against the same ELPA's own results. */
#include "config.h"

#include "../support/matrix.h"
#include "../support/sweep.h"

#include "support/report.h"

#define HAVE_SKEWSYMMETRIC /* which newer headers ask for, and do not define */
#define elpa_hermitian_multiply_df elpa_hermitian_multiply_f /* a misprint in the header of 2021.11 */

#include <elpa/elpa.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if ELPA_API_VERSION < 20220000 /* whose generic form drops arguments */
#undef elpa_hermitian_multiply
#define elpa_hermitian_multiply(handle, uplo_a, uplo_c, ncb, a, ...) \
    _Generic((a), float *: elpa_hermitian_multiply_f, double *: elpa_hermitian_multiply_d, float complex *: elpa_hermitian_multiply_fc, double complex *: elpa_hermitian_multiply_dc)(handle, uplo_a, uplo_c, ncb, a, __VA_ARGS__)
#endif

#define HAS_PXGEMM (ELPA_API_VERSION >= 20250131)
#if !HAS_PXGEMM
#define elpa_pxgemm_multiply(...) abort()
#endif

typedef enum {
    EIGENVECTORS,
    EIGENVALUES,
    GENERALIZED_EIGENVECTORS,
    GENERALIZED_EIGENVALUES,
    SKEW_EIGENVECTORS,
    SKEW_EIGENVALUES,
    CHOLESKY,
    INVERT_TRM,
    HERMITIAN_MULTIPLY,
    PXGEMM_MULTIPLY,
    ROUTINES
} routine;
static const char *const names[ROUTINES] = {"eigenvectors",
                                            "eigenvalues",
                                            "generalized_eigenvectors",
                                            "generalized_eigenvalues",
                                            "skew_eigenvectors",
                                            "skew_eigenvalues",
                                            "cholesky",
                                            "invert_trm",
                                            "hermitian_multiply",
                                            "pxgemm_multiply"};

/* Each of these must send the call to ELPA. */
typedef enum { NO_OBSTACLE, NOT_DEFINITE, TUNES, NO_ROOM, NO_SINGLE_PRECISION } obstacle;

#define PADDING 0x1p70

typedef struct {
    routine routine;
    element_type type;
    int n, wanted, block;
    char uplo_a, uplo_c;
    bool is_decomposed, passes_communicators, omits_error;
    bool is_padded; /* A's last state is coupled to nothing, and removed by a huge energy */
    enum { NO_CHECK, BELOW_THRESHOLD, ABOVE_THRESHOLD } least_value; /* with check_pd */
    double threshold;
    bool multiplies_a_by_itself; /* where this ELPA has that option */
    obstacle obstacle;
    uint64_t seed;
    test_grid grid;
    MPI_Comm parent;
} elpa_case;

typedef struct {
    test_matrix a, b, q;
    void *values;
    int error;
} operands;

static bool is_generalized(const elpa_case *c)
{
    return c->routine == GENERALIZED_EIGENVECTORS || c->routine == GENERALIZED_EIGENVALUES;
}

static bool is_skew(const elpa_case *c)
{
    return c->routine == SKEW_EIGENVECTORS || c->routine == SKEW_EIGENVALUES;
}

static bool has_vectors(const elpa_case *c)
{
    return c->routine == EIGENVECTORS || c->routine == GENERALIZED_EIGENVECTORS ||
           c->routine == SKEW_EIGENVECTORS;
}

/* For a skew-symmetric K, A is the Hermitian -i K. */
static double complex input(const elpa_case *c, char name, int i, int j)
{
    bool is_hermitian = c->routine <= CHOLESKY,
         is_dominant = name == 'B' ? is_generalized(c) : c->routine == CHOLESKY || c->routine == INVERT_TRM;
    if (is_hermitian && i > j)
        return conj(input(c, name, j, i));
    if (c->is_padded && name == 'A' && j == c->n - 1)
        return i == j ? PADDING : 0;
    double complex value = noise(c->type, c->seed + (uint64_t)name, i, j), stored;
    if (is_skew(c) && name == 'A')
        return i == j ? 0 : -I * (float)creal(value);
    value = !is_dominant                        ? value
            : i != j                            ? value / c->n
            : c->obstacle == NOT_DEFINITE && !i ? -1
                                                : 2 + value / 2;
    element_set(c->type, &stored,
                i == j && is_hermitian              ? creal(value)
                : c->routine == INVERT_TRM && i > j ? 0
                                                    : value);
    return element_get(c->type, &stored);
}

/* ELPA wants a row and a column even on a rank that has none. A skew problem's vectors take twice as many. */
static test_matrix create(const elpa_case *c, char name)
{
    test_matrix x = matrix_in_blocks(c->type, c->grid, c->n, c->n, c->block);
    free(x.data);
    x.data = calloc(2 * (size_t)x.ld * (size_t)larger(1, x.cols.local_count), (size_t)element_size(c->type));
    for (int col = 0; col < x.cols.local_count; col++)
        for (int row = 0; row < x.rows.local_count; row++)
            element_set(c->type, matrix_element(&x, row, col),
                        input(c, name, x.rows.global[row], x.cols.global[col]) *
                            (is_skew(c) && name == 'A' ? I : 1));
    return x;
}

static void set(elpa_t handle, const char *name, int value)
{
    int error;
    elpa_set_integer(handle, name, value, &error);
    EXPECT(error == ELPA_OK, "ELPA refuses %s = %d", name, value);
}

static elpa_t make_handle(const elpa_case *c, const test_matrix *a, MPI_Comm lines[2])
{
    elpa_t handle = elpa_allocate(&(int){0});
    set(handle, "na", c->n), set(handle, "nev", c->wanted), set(handle, "nblk", c->block);
    set(handle, "local_nrows", a->ld), set(handle, "local_ncols", (int)larger(1, a->cols.local_count));
    set(handle, "mpi_comm_parent", MPI_Comm_c2f(c->parent));
    MPI_Comm_split(c->parent, c->grid.col, c->grid.row, &lines[0]);
    MPI_Comm_split(c->parent, c->grid.row, c->grid.col, &lines[1]);
    set(handle, c->passes_communicators ? "mpi_comm_rows" : "process_row",
        c->passes_communicators ? MPI_Comm_c2f(lines[0]) : c->grid.row);
    set(handle, c->passes_communicators ? "mpi_comm_cols" : "process_col",
        c->passes_communicators ? MPI_Comm_c2f(lines[1]) : c->grid.col);
    if (is_generalized(c))
        set(handle, "blacs_context", c->grid.context);
    EXPECT(elpa_setup(handle) == ELPA_OK, "ELPA refuses the setup");
    set(handle, "cannon_for_generalized", 0); /* it assumes an order of the ranks, and data on each */
    set(handle, "check_pd", c->least_value != NO_CHECK);
    if (c->least_value != NO_CHECK && real_type(c->type) == TYPE_S)
        elpa_set_float(handle, "thres_pd_single", (float)c->threshold, &(int){0});
    else if (c->least_value != NO_CHECK)
        elpa_set_double(handle, "thres_pd_double", c->threshold, &(int){0});
    if (c->multiplies_a_by_itself)
        elpa_set_integer(handle, "multiply_at_a", 1, &(int){0});
    return handle;
}

/* The headers have no generic form of it. */
#if ELPA_API_VERSION >= 20250131
#define EIGENVALUES_OF(t) elpa_generalized_eigenvalues_a_h_a_##t
#else
#define EIGENVALUES_OF(t) elpa_generalized_eigenvalues_##t
#endif
#define elpa_generalized_eigenvalues(handle, a, ...) \
    _Generic((a), double *: EIGENVALUES_OF(d), float *: EIGENVALUES_OF(f), double complex *: EIGENVALUES_OF(dc), float complex *: EIGENVALUES_OF(fc))(handle, a, __VA_ARGS__)

#define CALL(T, R)                                                                                        \
    do {                                                                                                  \
        T *a = (T *)x->a.data, *b = (T *)x->b.data,                                                       \
          *q = (T *)x->q.data; /* NOLINT(bugprone-macro-parentheses) */                                   \
        int ld = x->a.ld, cols = (int)larger(1, x->a.cols.local_count);                                   \
        if (c->routine == EIGENVECTORS)                                                                   \
            elpa_eigenvectors(handle, a, (R *)x->values, q, error);                                       \
        else if (c->routine == EIGENVALUES)                                                               \
            elpa_eigenvalues(handle, a, (R *)x->values, error);                                           \
        else if (c->routine == GENERALIZED_EIGENVECTORS)                                                  \
            elpa_generalized_eigenvectors(handle, a, b, (R *)x->values, q, is_decomposed, error);         \
        else if (c->routine == GENERALIZED_EIGENVALUES)                                                   \
            elpa_generalized_eigenvalues(handle, a, b, (R *)x->values, is_decomposed, error);             \
        else if (c->routine == CHOLESKY)                                                                  \
            elpa_cholesky(handle, a, error);                                                              \
        else if (c->routine == INVERT_TRM)                                                                \
            elpa_invert_triangular(handle, a, error);                                                     \
        else if (c->routine == PXGEMM_MULTIPLY)                                                           \
            elpa_pxgemm_multiply(handle, c->uplo_a, c->uplo_c, c->n, a, b, ld, cols, q, ld, cols, error); \
        else                                                                                              \
            elpa_hermitian_multiply(handle, c->uplo_a, c->uplo_c, c->wanted, a, b, ld, cols, q, ld, cols, \
                                    error);                                                               \
    } while (0)

/* A generic form of these is misprinted in 2022.11. */
#if ELPA_API_VERSION >= 20220000
#define SKEW(what, t) elpa_skew_##what##_a_h_a_##t
#elif ELPA_API_VERSION >= 20211125
#define SKEW(what, t) elpa_skew_##what##_all_host_arrays_##t
#else
#define SKEW(what, t) elpa_skew_##what##_##t
#endif
#define CALL_SKEW(R, t)                                                                               \
    (has_vectors(c) ? SKEW(eigenvectors, t)(handle, (R *)x->a.data, x->values, (R *)x->q.data, error) \
                    : SKEW(eigenvalues, t)(handle, (R *)x->a.data, x->values, error))

static int64_t device_calls(routine which)
{
    for (const tally *t = report_tallies(); t; t = t->next)
        if (strncmp(t->name, "elpa_", 5) == 0 && strcmp(t->name + 5, names[which]) == 0)
            return t->device_calls;
    return 0;
}

/* Says whether the engine ran. */
static bool run(library which, const elpa_case *c, operands *x, bool is_decomposed)
{
    MPI_Comm lines[2];
    elpa_t handle = make_handle(c, &x->a, lines);
    int code;
    elpa_autotune_t tuning = c->obstacle == TUNES
                                 ? elpa_autotune_setup(handle, ELPA_AUTOTUNE_FAST,
                                                       is_complex(c->type) ? ELPA_AUTOTUNE_DOMAIN_COMPLEX
                                                                           : ELPA_AUTOTUNE_DOMAIN_REAL,
                                                       &code)
                                 : NULL;
    EXPECT(!tuning || elpa_autotune_step(handle, tuning, &code), "ELPA has nothing to tune");
    if (tuning)
        set(handle, "solver", ELPA_SOLVER_1STAGE);
    test_settings.offload = which == STOCK ? OFFLOAD_NEVER : OFFLOAD_ALWAYS;
    int64_t before = device_calls(c->routine);
    int *error = c->omits_error && which == OURS ? NULL : &code;
    code = error ? -99 : ELPA_OK;
    if (is_skew(c))
        c->type == TYPE_D ? CALL_SKEW(double, d) : CALL_SKEW(float, f);
    else if (c->type == TYPE_D)
        CALL(double, double);
    else if (c->type == TYPE_Z)
        CALL(double complex, double);
    else if (c->type == TYPE_S)
        CALL(float, float);
    else
        CALL(float complex, float);
    x->error = code;
    if (tuning)
        elpa_autotune_deallocate(tuning, &(int){0});
    elpa_deallocate(handle, &(int){0});
    MPI_Comm_free(&lines[0]), MPI_Comm_free(&lines[1]);
    return device_calls(c->routine) > before;
}

static double complex *gather(const elpa_case *c, const test_matrix *x)
{
    double complex *whole = calloc((size_t)c->n * (size_t)c->n, sizeof *whole);
    for (int col = 0; col < x->cols.local_count; col++)
        for (int row = 0; row < x->rows.local_count; row++)
            whole[x->cols.global[col] * c->n + x->rows.global[row]] =
                element_get(c->type, matrix_element(x, row, col)) +
                I * element_get(c->type, matrix_element(x, row, col + x->cols.local_count));
    MPI_Allreduce(MPI_IN_PLACE, whole, 2 * c->n * c->n, MPI_DOUBLE, MPI_SUM, c->parent);
    return whole;
}

static double tolerance(const elpa_case *c)
{
    return 30 * (c->n + 4) * epsilon_of(c->type);
}

static bool are_close(const elpa_case *c, const test_matrix *ours, const test_matrix *stock, char uplo)
{
    bool all = true;
    for (int col = 0; col < ours->cols.local_count; col++)
        for (int row = 0; row < ours->rows.local_count; row++) {
            int below = ours->rows.global[row] - ours->cols.global[col];
            all &= (uplo == 'u' && below > 0) || (uplo == 'L' && below < 0) ||
                   cabs(element_get(c->type, matrix_element(ours, row, col)) -
                        element_get(c->type, matrix_element(stock, row, col))) <= tolerance(c);
        }
    return all;
}

static double value_at(const elpa_case *c, const operands *x, int i)
{
    return creal(element_get(real_type(c->type), (char *)x->values + i * element_size(real_type(c->type))));
}

/* A q = w B q and q' B q = I for the wanted vectors, and Scalift leaves the other columns as they were. */
static bool vectors_are_right(const elpa_case *c, const operands *x, library which)
{
    int n = c->n, wanted = c->least_value == ABOVE_THRESHOLD ? 0 : c->wanted;
    double complex *q = gather(c, &x->q), *bq = calloc((size_t)n, sizeof *bq);
    bool all = true;
    for (int k = 0; k < n; k++) {
        for (int i = 0; i < n; i++) {
            double complex aq = bq[i] = 0;
            for (int j = 0; j < n && k < wanted; j++) {
                aq += input(c, 'A', i, j) * q[k * n + j];
                bq[i] += (is_generalized(c) ? input(c, 'B', i, j) : i == j) * q[k * n + j];
            }
            all &= k < wanted ? cabs(aq - value_at(c, x, k) * bq[i]) <= tolerance(c)
                              : which == STOCK || q[k * n + i] == input(c, 'Q', i, k);
        }
        for (int other = 0; other <= k && k < wanted; other++) {
            double complex product = 0;
            for (int i = 0; i < n; i++)
                product += conj(q[other * n + i]) * bq[i];
            all &= cabs(product - (other == k)) <= tolerance(c);
        }
    }
    free(q), free(bq);
    return all;
}

void FC_FUNC(zhegv, ZHEGV)(const int *, const char *, const char *, const int *, double complex *,
                           const int *, double complex *, const int *, double *, double complex *,
                           const int *, double *, int *, size_t, size_t);

/* For free(). */
static double *lapacks_values(const elpa_case *c)
{
    int n = c->n, length = 2 * n, info = 0;
    size_t area = (size_t)n * (size_t)n;
    double complex *a = calloc(2 * area + (size_t)length, sizeof *a), *b = a + area;
    double *values = calloc(4 * (size_t)n, sizeof *values);
    for (int e = 0; e < n * n; e++) {
        a[e] = input(c, 'A', e % n, e / n);
        b[e] = is_generalized(c) ? input(c, 'B', e % n, e / n) : e % n == e / n;
    }
    FC_FUNC(zhegv, ZHEGV)
    (&(int){1}, "N", "L", &n, a, &n, b, &n, values, b + area, &length, values + n, &info, 1, 1);
    EXPECT(!info, "LAPACK fails");
    free(a);
    return values;
}

/* Against LAPACK's where there are none of ELPA's. */
static bool values_are_right(const elpa_case *c, const operands *ours, const operands *stock)
{
    int n = c->n;
    double *values = stock ? NULL : lapacks_values(c);
    bool all = true;
    for (int i = 0; i < n; i++)
        all &= fabs(value_at(c, ours, i) - (stock ? value_at(c, stock, i) : values[i])) <=
               tolerance(c) * (c->is_padded && i == n - 1 ? PADDING : 1);
    free(values);
    return all;
}

static const char *error_in(const elpa_case *c, const operands *ours, const operands *stock)
{
    bool are_vectors_right = !has_vectors(c) || c->obstacle || vectors_are_right(c, ours, OURS);
    int has_failed = stock->error != ELPA_OK;
    MPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_MAX, c->parent);
    if (c->obstacle ? ours->error != stock->error || (c->obstacle == NOT_DEFINITE && !has_failed)
                    : ours->error != ELPA_OK)
        return "the error code";
    /* ELPA's solver fails where a process column is empty, and its generalized one does not even say so. */
    bool lacks_reference = c->routine < CHOLESKY && c->n <= c->block * (c->grid.cols - 1);
    /* This shows that the two mean the same by a skew problem's vectors, and by the threshold. */
    if (has_vectors(c) && (is_skew(c) || c->least_value) && !has_failed && !lacks_reference &&
        !vectors_are_right(c, stock, STOCK))
        return "a vector of ELPA's";
    if (c->obstacle ? has_failed || lacks_reference : has_failed && !lacks_reference)
        return c->obstacle ? NULL : "ELPA's error code";
    if (c->routine < CHOLESKY && !values_are_right(c, ours, lacks_reference || c->is_padded ? NULL : stock))
        return "an eigenvalue";
    if (!are_close(c, &ours->b, &stock->b, 'F'))
        return "b";
    if (c->routine >= CHOLESKY && !are_close(c, &ours->a, &stock->a, 'F'))
        return "a";
    if (c->routine >= HERMITIAN_MULTIPLY && !are_close(c, &ours->q, &stock->q, c->uplo_c))
        return "c";
    return are_vectors_right ? NULL : "a vector";
}

/* A decomposed B comes from the other library. */
static operands prepare(const elpa_case *c, library other)
{
    operands x = {create(c, 'A'), create(c, 'B'), create(c, 'Q'), calloc((size_t)c->n, sizeof(double))};
    if (c->is_decomposed) {
        run(other, c, &x, false);
        matrix_free(&x.a), matrix_free(&x.q);
        x.a = create(c, 'A'), x.q = create(c, 'Q');
    }
    return x;
}

static bool has_single_precision(void)
{
    static int error = 1;
    if (error == 1) {
        elpa_case c = {CHOLESKY, TYPE_S, 2, 2, 2, .grid = {-1, 1, 1, 0, 0}, .parent = MPI_COMM_SELF};
        operands x = prepare(&c, STOCK);
        run(STOCK, &c, &x, false);
        error = x.error;
        matrix_free(&x.a), matrix_free(&x.b), matrix_free(&x.q), free(x.values);
    }
    return error == ELPA_OK;
}

static elpa_case draw(dice *d, const char *name)
{
    elpa_case c = {
        (routine)roll(d, 0, forces_distribution() ? SKEW_EIGENVALUES : HERMITIAN_MULTIPLY + HAS_PXGEMM)};
    for (int i = 0; name && i < ROUTINES; i++)
        c.routine = strcmp(name, names[i]) == 0 ? (routine)i : c.routine;
    c.type = (element_type)roll(d, TYPE_S, is_skew(&c) ? TYPE_D : TYPE_Z);
    c.n = roll(d, 2, roll(d, 0, 2) ? 70 : 12);
    c.n = forces_distribution() ? least_distributed_order() + c.n % 20 : c.n;
    c.wanted = roll(d, 0, 1) ? c.n : roll(d, 1, c.n);
    c.block = 1 << roll(d, 0, forces_distribution() ? 4 : 5);
    const char *letters = c.routine != PXGEMM_MULTIPLY ? "FuL" : is_complex(c.type) ? "NcC" : "NtC";
    c.uplo_a = roll_letter(d, letters);
    c.uplo_c = roll_letter(d, letters);
    c.multiplies_a_by_itself = c.routine == HERMITIAN_MULTIPLY && c.uplo_a == 'F' && roll(d, 0, 1);
    c.passes_communicators = roll(d, 0, 1);
    c.obstacle = roll(d, 0, 3) ? NO_OBSTACLE : (obstacle)roll(d, 1, NO_ROOM);
    c.seed = (uint64_t)roll(d, 0, 1 << 30);
    c.grid = (forces_distribution() ? whole_world_at_random : grid_at_random)(d);
    /* ELPA waits for ever unless the rank with the bad minor is alone. */
    if ((c.obstacle == NOT_DEFINITE && (c.routine != CHOLESKY || c.grid.rows * c.grid.cols > 1)) ||
        (c.obstacle == TUNES && c.routine != EIGENVECTORS))
        c.obstacle = NO_OBSTACLE;
    if (real_type(c.type) == TYPE_S && !has_single_precision()) {
        c.obstacle = roll(d, 0, 7) ? c.obstacle : NO_SINGLE_PRECISION;
        c.type = c.obstacle == NO_SINGLE_PRECISION ? c.type : is_complex(c.type) ? TYPE_Z : TYPE_D;
    }
    c.omits_error = roll(d, 0, 3) == 0 && !c.obstacle;
    c.is_decomposed = roll(d, 0, 1) && is_generalized(&c) && !c.obstacle;
    c.is_padded = roll(d, 0, 2) == 0 && c.routine <= EIGENVALUES && !c.obstacle && !forces_distribution();
    c.wanted -= c.is_padded && c.wanted == c.n;
    if (c.routine < CHOLESKY && !is_generalized(&c) && !c.obstacle && !c.is_padded && roll(d, 0, 1)) {
        double *values = lapacks_values(&c);
        c.least_value = roll(d, 0, 1) ? BELOW_THRESHOLD : ABOVE_THRESHOLD;
        c.threshold = values[0] + (c.least_value == BELOW_THRESHOLD ? 0.01 : -0.01);
        free(values);
    }
    return c;
}

static void run_case(dice *d, const char *name, const char *replay)
{
    static bool has_started;
    has_started = has_started || EXPECT(elpa_init(ELPA_API_VERSION) == ELPA_OK, "ELPA does not start");
    elpa_case c = draw(d, name);
    test_settings.device_memory = c.obstacle == NO_ROOM ? KIB : larger(test_settings.device_memory, 4 * MIB);
    /* The world has many layouts in turn. */
    c.parent = MPI_COMM_WORLD;
    bool is_by_columns = c.routine == PXGEMM_MULTIPLY; /* as ELPA's assumes */
    if (c.grid.rows * c.grid.cols < world_size || is_by_columns)
        MPI_Comm_split(MPI_COMM_WORLD, c.grid.context < 0 ? MPI_UNDEFINED : 0,
                       is_by_columns ? c.grid.col * c.grid.rows + c.grid.row : 0, &c.parent);
    if (c.parent == MPI_COMM_NULL)
        return;
    operands both[] = {[OURS] = prepare(&c, STOCK), [STOCK] = prepare(&c, OURS)};
    bool has_served = run(OURS, &c, &both[OURS], c.is_decomposed) && took_asked_path();
    EXPECT(!run(STOCK, &c, &both[STOCK], c.is_decomposed), "%s: the reference ran on the engine", replay);
    const char *error = error_in(&c, &both[OURS], &both[STOCK]);
    EXPECT(!error && has_served == !c.obstacle,
           "%s: %c %s of order %d in blocks of %d on %dx%d, obstacle %d: %s is wrong", replay,
           letter_of(c.type), names[c.routine], c.n, c.block, c.grid.rows, c.grid.cols, c.obstacle,
           error ? error : "the path");
    for (operands *x = both; x < both + 2; x++)
        matrix_free(&x->a), matrix_free(&x->b), matrix_free(&x->q), free(x->values);
    if (c.parent != MPI_COMM_WORLD)
        MPI_Comm_free(&c.parent);
    grid_free(c.grid);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
