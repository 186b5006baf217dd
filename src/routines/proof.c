#include "routines/proof.h"

#include "matrix/cusolvermp.h"
#include "routines/routines.h"
#include "support/arithmetic.h"
#include "support/log.h"
#include "support/memory.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_ARRAYS = 5 };

/* A call of our own on the same grid. Every rank has the whole of each matrix. */
typedef struct {
    call call;
    void *arrays[MOST_ARRAYS];
    int array_count;
} proof;

typedef double formula_of_element(int64_t i, int64_t j);

/* Sums of their products are exact, also in FP4. */
static double small_integer(int64_t i, int64_t j)
{
    return (const double[]){1, 2, -1}[(i * i + 5 * j + i * j / 7) % 3];
}

static double power_of_two(int64_t i, int64_t j)
{
    return 1 << (i / 3 + j) % 3;
}

static double second_difference(int64_t i, int64_t j)
{
    return i == j ? 2 : llabs(i - j) == 1 ? -1 : 0;
}

/* The second difference of a column of ones. */
static double boundary_of(int64_t i, int64_t n)
{
    return (i == 0) + (i == n - 1);
}

static void *new_array(proof *x, int64_t count, int64_t size)
{
    return x->arrays[x->array_count++] = allocate(count, size, &x->call.fault);
}

/* FP4 has two rows in a byte. */
static void store(element_type type, char *data, int64_t index, double value)
{
    if (type == TYPE_E2M1)
        data[index / 2] = (char)(data[index / 2] | (value == 1 ? 2 : value == 2 ? 4 : 10) << index % 2 * 4);
    else
        scalar_store(type, (scalar){value, 0}, data + index * element_size(type));
}

static view new_operand(proof *x, element_type type, usage usage, int64_t m, int64_t n,
                        formula_of_element *element)
{
    char *data = new_array(x, m * n, element_size(type));
    for (int64_t index = 0; data && element && index < m * n; index++)
        store(type, data, index, element(index % m, index / m));
    descriptor whole = {{m, 1, 1, -1}, {n, 1, 1, -1}, m};
    return call_operand(&x->call, (operand){"the proof's matrix", data, 1, 1, NULL, &whole, &type}, usage,
                        'N', m, n);
}

static double element_of(view v, int64_t i, int64_t j)
{
    return scalar_load(v.type, v.data + (i + j * v.ld) * element_size(v.type)).re;
}

/* Each team gets some rows of the result. */
static bool multiplies(proof *x)
{
    enum { SIDE = 32 };
    int64_t m = (int64_t)x->call.grid->teams->count * 4 * SIDE;
    view a = new_operand(x, TYPE_D, READ, m, SIDE, small_integer),
         b = new_operand(x, TYPE_D, READ, SIDE, SIDE, power_of_two),
         c = new_operand(x, TYPE_D, WRITTEN, m, SIDE, NULL);
    bool is_right = serve_product(&x->call, one_term(ONE, a, b, ZERO, c));
    for (int64_t e = 0; is_right && e < m * SIDE; e++) {
        double sum = 0;
        for (int64_t k = 0; k < SIDE; k++)
            sum += small_integer(e % m, k) * power_of_two(k, e / m);
        is_right = element_of(c, e % m, e / m) == sum;
    }
    return is_right;
}

static bool multiplies_with_scales(proof *x, element_type type, element_type scale_type, scale_mode mode)
{
    enum { M = 160, N = 144, K = 160 };
    int run = scale_run(mode);
    matmul product = {.alpha = ONE, .d_factor = ONE, .batch = {1}, .workspace_limit = 32 * MIB};
    product.a = view_transposed(new_operand(x, type, READ, K, M, small_integer));
    product.b = new_operand(x, type, READ, K, N, small_integer);
    product.d = new_operand(x, TYPE_S, REPLACED, M, N, NULL);
    product.scales[OF_A] = (scales){mode, new_operand(x, scale_type, READ, M, K / run, power_of_two)};
    product.scales[OF_B] = (scales){mode, new_operand(x, scale_type, READ, N, K / run, power_of_two)};
    bool is_right = serve_matmul(&x->call, product, &(matmul_answers){0});
    for (int64_t e = 0; is_right && e < (int64_t)M * N; e++) {
        double sum = 0;
        for (int64_t k = 0; k < K; k++)
            sum += small_integer(k, e % M) * power_of_two(e % M, k / run) * small_integer(k, e / M) *
                   power_of_two(e / M, k / run);
        is_right = element_of(product.d, e % M, e / M) == sum;
    }
    return is_right;
}

static int64_t least_distributed_order(const proof *x)
{
    int64_t n = CUT;
    while (!plan_cusolvermp(TASK_GETRF, view_dense(TYPE_D, IN_HOST, NULL, n, n, n),
                            x->call.grid->teams->count, &(cusolvermp_problem){0}))
        n += CUT;
    return n;
}

#define TOLERANCE 1e-7

/* Reversed, so that LU must swap rows. */
static bool solves(proof *x, bool by_lu)
{
    int64_t n = least_distributed_order(x);
    double *a = new_array(x, n * n, sizeof *a), *b = new_array(x, n, sizeof *b);
    for (int64_t e = 0; a && e < n * n; e++)
        a[e] = second_difference(n - 1 - e % n, e / n);
    for (int64_t i = 0; b && i < n; i++)
        b[i] = boundary_of(i, n);
    descriptor whole = {{n, 1, 1, -1}, {n, 1, 1, -1}, n};
    arguments system = {.trans = 'N',
                        .m = n,
                        .n = n,
                        .nrhs = 1,
                        .a = {"a", a, 1, 1, NULL, &whole},
                        .b = {"b", b, 1, 1, NULL, &whole},
                        .ipiv = new_array(x, n, sizeof(int64_t))};
    bool is_right = (by_lu ? serve_getrf : serve_gels)(&x->call, &system) && b;
    for (int64_t i = 0; is_right && i < n; i++)
        is_right = fabs(b[i] - 1) < TOLERANCE;
    return is_right;
}

static double dense_element(int64_t i, int64_t j)
{
    return small_integer(larger(i, j), smaller(i, j)) + sin((double)((i + 1) * (j + 1)));
}

/* Each team gets two tiles. A mixture x of all vectors must keep its length, and have A x = Z values. */
static bool diagonalizes(proof *x)
{
    int64_t n = INT64_C(2) * BAND * x->call.grid->teams->count + 3;
    double *values = new_array(x, 3 * n, sizeof *values), squares = 0;
    eigenproblem problem = {
        .a = view_as_lower(new_operand(x, TYPE_D, READ, n, n, dense_element), 'L', FORM_HERMITIAN),
        .indices = {0, n},
        .tolerance = INFINITY};
    problem.z = new_operand(x, TYPE_D, WRITTEN, n, n, NULL);
    if (!serve_eigen(&x->call, problem, values))
        return false;
    double *mixture = values + n, *residual = mixture + n;
    for (int64_t e = 0; e < n * n; e++) {
        double term = element_of(problem.z, e % n, e / n);
        mixture[e % n] += term;
        residual[e % n] -= term * values[e / n];
    }
    for (int64_t e = 0; e < n * n; e++)
        residual[e % n] += element_of(problem.a, e % n, e / n) * mixture[e / n];
    for (int64_t i = 0; i < n; i++)
        squares += fabs(residual[i]) < TOLERANCE ? mixture[i] * mixture[i] : NAN;
    return fabs(squares / (double)n - 1) < TOLERANCE;
}

static bool went(const proof *x, const char *method)
{
    return x->call.terms.method && strcmp(x->call.terms.method, method) == 0;
}

static bool is_right_on(proof *x, untried_path path)
{
    switch (path) {
    case SEVERAL_GPUS:
        return multiplies(x);
    case FP4_SCALES:
        return multiplies_with_scales(x, TYPE_E2M1, TYPE_E4M3, PER_16);
    case FP8_SCALES:
        return multiplies_with_scales(x, TYPE_E4M3, TYPE_E8M0, PER_32);
    case SHARED_STAGES:
        return diagonalizes(x) && went(x, SHARED_STAGES_METHOD);
    default:
        return solves(x, path == CUSOLVERMP_LU) && went(x, CUSOLVERMP_METHOD);
    }
}

/* A proof that cannot run says nothing of the path, so it is tried again next time. */
static void prove(call *c, untried_path path)
{
    static const char *const names[] = {
        "a product on these GPUs together",       "LU in cuSOLVERMp",          "QR in cuSOLVERMp",
        "the eigensolver on these GPUs together", "cuBLASLt's scales for FP4", "cuBLASLt's scales for FP8"};
    teams *teams = c->grid->teams;
    if ((teams->proven | teams->refuted) >> path & 1)
        return;
    /* A library takes seconds to start, and needs no new proof for each of a program's many grids. */
    static atomic_uint proven_here;
    int64_t is_right = path != SEVERAL_GPUS && proven_here >> path & 1;
    grid_vote(c->grid, STATUS_OK, &is_right, 1);
    teams->proven |= (unsigned)is_right << path;
    if (is_right)
        return;
    tally uncounted = {c->tally->name};
    proof x = {{TYPE_D,
                &uncounted,
                c->place,
                {c->tally->name, .insists = true, .cannot_forward = true},
                {.parent = MPI_COMM_NULL, .is_native = true, .is_proof = true, .is_collective = true},
                {MUST_SERVE},
                .grid = c->grid}};
    is_right = is_right_on(&x, path);
    grid_vote(c->grid, STATUS_OK, &is_right, 1);
    while (x.array_count)
        free(x.arrays[--x.array_count]);
    if (x.call.outcome.status != STATUS_OK && x.call.outcome.status != STATUS_NO_CONVERGENCE)
        return;
    proven_here |= (unsigned)is_right << path;
    *(is_right ? &teams->proven : &teams->refuted) |= 1U << path;
    if (!is_right && !c->grid->rank)
        log_line("warning: a test of %s gave a wrong result, so this grid does without. Please send us the "
                 "output of scalift-info --check.",
                 names[path]);
}

bool call_trusts(call *c, untried_path path)
{
    if (c->origin.is_proof)
        return true;
    prove(c, path);
    return c->grid->teams->proven >> path & 1;
}

bool call_prove_devices(call *c)
{
    const teams *teams = c->grid->teams;
    if (teams->spans_devices && !c->origin.is_proof)
        prove(c, SEVERAL_GPUS);
    if (!(teams->refuted >> SEVERAL_GPUS & 1))
        return true;
    fail(&c->fault, STATUS_DEVICE_ERROR, "these GPUs together have failed their test");
    return call_vote(c);
}
