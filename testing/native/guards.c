/* Mistakes that the native interface must refuse or name, and inputs at the edge of what it takes. Runs on 4
 * ranks. The functions here that are not static take the place of the library's. */
#include "../support/specimen.h"

#include "support/clock.h"
#include "support/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { N = 64, BLOCK = 8 };

static const double one = 1, zero = 0;
static double seconds_per_reading;
static int warnings;

double clock_seconds(void)
{
    static double now;
    return now += seconds_per_reading;
}

/* The others come only once they have heard of the warning. */
void log_once_per_node(const char *format, ...)
{
    warnings += strstr(format, "have not joined a call") != NULL;
    MPI_Barrier(MPI_COMM_WORLD);
}

static scalift_grid *make_grid(int rows, int cols)
{
    scalift_grid *grid = NULL;
    MUST_SUCCEED(rows * cols == 1 ? scalift_grid_create_local(test_handle(), &grid)
                                  : scalift_grid_create(test_handle(), MPI_COMM_WORLD, rows, cols,
                                                        SCALIFT_ROW_MAJOR, &grid));
    return grid;
}

typedef struct {
    void *data;
    scalift_matrix layout;
} matrix;

#define WHOLE(x) (x).data, 1, 1, &(x).layout

static matrix make_matrix(scalift_grid *grid, scalift_type type, int m, int n, scalift_memory kind)
{
    matrix x;
    MUST_SUCCEED(scalift_matrix_init(&x.layout, grid, type, m, n, BLOCK, BLOCK, 0, 0, 0));
    MUST_SUCCEED(scalift_matrix_malloc(test_handle(), kind, &x.layout, &x.data));
    return x;
}

static matrix make_filled(scalift_grid *grid, int m, int n, double elsewhere, double diagonal)
{
    matrix x = make_matrix(grid, SCALIFT_DOUBLE, m, n, SCALIFT_MEMORY_DEVICE);
    MUST_SUCCEED(scalift_laset(test_handle(), 'A', m, n, &elsewhere, &diagonal, WHOLE(x)));
    return x;
}

static double largest_in(matrix x)
{
    double largest = NAN;
    MUST_SUCCEED(scalift_lange(test_handle(), 'M', x.layout.rows, x.layout.cols, WHOLE(x), &largest));
    return largest;
}

static void lone_call(void)
{
    matrix a = make_filled(make_grid(2, 2), N, N, 0, 4);
    seconds_per_reading = my_rank ? 0 : 1;
    if (my_rank)
        MPI_Barrier(MPI_COMM_WORLD);
    MUST_SUCCEED(scalift_potrf(test_handle(), 'L', N, WHOLE(a), &(int64_t){0}));
    seconds_per_reading = 0;
    EXPECT(warnings == !my_rank && largest_in(a) == 2, "%d warnings", warnings);
}

static void ranks_differ(void)
{
    scalift_handle *h = test_handle();
    scalift_grid *grid = make_grid(2, 2);
    matrix a = make_filled(grid, N, N, 1, 4), b = make_filled(grid, N, N, 3, 3);
    double tau[N] = {1, 1, my_rank == 2 ? 0 : 1};
    int64_t info;
    EXPECT_INVALID("different routines", (my_rank == 1 ? scalift_trmm : scalift_trsm)(
                                             h, 'L', 'L', 'N', 'N', N, N, &one, WHOLE(a), WHOLE(b)));
    EXPECT_INVALID("different routines",
                   (my_rank == 3 ? scalift_potri : scalift_potrf)(h, 'L', N, WHOLE(a), &info));
    EXPECT_INVALID("different routines",
                   my_rank ? scalift_trace(h, N, WHOLE(a), tau) : scalift_lauum(h, 'L', N, WHOLE(a)));
    EXPECT_INVALID("tau", scalift_ormqr(h, 'L', 'N', N, N, N, WHOLE(a), tau, WHOLE(b)));
    EXPECT_INVALID("tau", scalift_orglq(h, N, N, N, WHOLE(a), tau));
    EXPECT(largest_in(a) == 4 && largest_in(b) == 3, "something has changed");
}

static void short_arrays(void)
{
    scalift_handle *h = test_handle();
    scalift_grid *grid = make_grid(2, 2);
    matrix a = make_filled(grid, N, N, 1, N + 1);
    for (scalift_memory kind = SCALIFT_MEMORY_DEVICE; kind <= SCALIFT_MEMORY_HOST; kind++) {
        matrix b = make_matrix(grid, SCALIFT_DOUBLE, N, my_rank == 3 ? N / 2 : N, kind);
        b.layout = a.layout;
        scalift_vector row;
        MUST_SUCCEED(scalift_vector_row(&row, &a.layout, N, 1));
        EXPECT_INVALID("c needs bytes 0 to 8192 of an allocation that has 4096",
                       scalift_geadd(h, 'T', N, N, &one, WHOLE(a), &zero, WHOLE(b)));
        EXPECT_INVALID("a needs bytes", scalift_laset(h, 'A', N, N, &one, &one, WHOLE(b)));
        EXPECT_INVALID("x needs bytes", scalift_scal(h, N, &one, b.data, &row));
        EXPECT_INVALID("b needs bytes", scalift_gemr2d(h, N, N, WHOLE(a), WHOLE(b), MPI_COMM_WORLD));
        MUST_SUCCEED(scalift_geadd(h, 'N', N, N / 2, &one, WHOLE(a), &zero, WHOLE(b)));
        matrix other = make_matrix(make_grid(4, 1), SCALIFT_DOUBLE, N, N - 1, kind);
        other.layout.cols = N;
        EXPECT_INVALID("b needs bytes", scalift_gemr2d(h, N, N, WHOLE(a), WHOLE(other), MPI_COMM_WORLD));
    }
    void *list;
    MUST_SUCCEED(scalift_malloc(h, SCALIFT_MEMORY_HOST, (N - 1) * sizeof(double), &list));
    EXPECT_INVALID("ipiv needs bytes", scalift_getrf(h, N, N, WHOLE(a), list, &(int64_t){0}));
    EXPECT_INVALID("tau needs bytes", scalift_geqrf(h, N, N, WHOLE(a), list));
    EXPECT_INVALID("w needs bytes", scalift_syevd(h, 'N', 'L', N, WHOLE(a), list, NULL, 1, 1, NULL));
    EXPECT_INVALID("has fewer", scalift_set_workspace(h, a.data, MIB, NULL, 0));
    EXPECT_INVALID("has fewer", scalift_set_workspace(h, NULL, 0, list, MIB));
    EXPECT_INVALID("has fewer", scalift_register(h, list, MIB));
    EXPECT(largest_in(a) == N + 1, "something has changed");
}

static void destroyed_objects(void)
{
    scalift_handle *h = test_handle(), *gone;
    scalift_matmul_desc *desc;
    scalift_grid *grid = make_grid(2, 2);
    matrix stale = make_filled(grid, N, N, 1, 1);
    MUST_SUCCEED(scalift_create(&gone, SCALIFT_DEVICE_CPU, NULL));
    MUST_SUCCEED(scalift_matmul_desc_create(&desc));
    MUST_SUCCEED(scalift_grid_destroy(grid));
    MUST_SUCCEED(scalift_destroy(gone));
    MUST_SUCCEED(scalift_matmul_desc_destroy(desc));
    matrix a = make_filled(make_grid(4, 1), N, N, 1, 1), b = make_filled(a.layout.grid, N, N, 2, 2);
#define EXPECT_GONE(call) EXPECT_INVALID("has been destroyed", call)
    EXPECT_GONE(scalift_lauum(h, 'L', N, WHOLE(stale)));
    EXPECT_GONE(scalift_geadd(h, 'N', N, N, &one, a.data, 1, 1, my_rank ? &a.layout : &stale.layout, &zero,
                              WHOLE(b)));
    EXPECT_GONE(scalift_gemr2d(h, N, N, WHOLE(stale), WHOLE(b), MPI_COMM_WORLD));
    EXPECT_GONE(scalift_matrix_local_size(&stale.layout, &(int64_t){0}, NULL, NULL));
    EXPECT_GONE(scalift_matrix_init(&stale.layout, grid, SCALIFT_DOUBLE, N, N, 1, 1, 0, 0, 0));
    EXPECT_GONE(scalift_grid_info(grid, &(int){0}, NULL, NULL, NULL));
    EXPECT_GONE(scalift_grid_destroy(grid));
    EXPECT_GONE(scalift_lauum(my_rank ? h : gone, 'L', N, WHOLE(b)));
    EXPECT_GONE(scalift_grid_create(my_rank ? h : gone, MPI_COMM_WORLD, 2, 2, SCALIFT_ROW_MAJOR, &grid));
    MPI_Comm half, bridge;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - my_rank % 2, 0, &bridge);
    EXPECT_INVALID("intercommunicator", scalift_grid_create(h, bridge, 2, 1, SCALIFT_ROW_MAJOR, &grid));
    EXPECT_INVALID("intercommunicator", scalift_gemr2d(h, N, N, WHOLE(a), WHOLE(b), bridge));
    EXPECT_GONE(scalift_set_stream(gone, NULL));
    EXPECT_GONE(scalift_destroy(gone));
    EXPECT_GONE(
        scalift_matmul(h, desc, N, N, N, &one, WHOLE(a), WHOLE(a), &zero, NULL, 1, 1, NULL, WHOLE(b)));
    EXPECT_GONE(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_TRANSA, "T", 1));
    EXPECT_GONE(scalift_matmul_desc_destroy(desc));
    EXPECT(largest_in(b) == 2, "something has changed");
}

static scalift_matmul_desc *desc_with(scalift_matmul_attribute attribute, const void *value, size_t bytes)
{
    scalift_matmul_desc *desc = NULL;
    MUST_SUCCEED(scalift_matmul_desc_create(&desc));
    MUST_SUCCEED(scalift_matmul_desc_set(desc, attribute, value, bytes));
    return desc;
}

static void all_reduce(void)
{
    scalift_grid *grid = make_grid(1, 4);
    matrix a = make_filled(grid, N, N, 1, 1), d = {calloc((size_t)N * N, sizeof(double)), a.layout};
    scalift_matmul_desc *desc =
        desc_with(SCALIFT_MATMUL_EPILOGUE, &(int){SCALIFT_EPILOGUE_ALLREDUCE}, sizeof(int));
#define REDUCE \
    scalift_matmul(test_handle(), desc, N, N, N, &one, WHOLE(a), WHOLE(a), &zero, NULL, 1, 1, NULL, WHOLE(d))
    EXPECT_INVALID("descd must describe it as replicated", REDUCE);
    EXPECT(((double *)d.data)[N * N - 1] == 0, "d has changed");
    MUST_SUCCEED(scalift_matrix_init(&d.layout, grid, SCALIFT_DOUBLE, N, N, BLOCK, BLOCK, -1, -1, 0));
    MUST_SUCCEED(REDUCE);
    EXPECT(((double *)d.data)[N * N - 1] == N, "d is wrong");
    free(d.data);
}

/* Blocks of 4 x 4, anywhere in one array of 24 x 24. They meet exactly if they share an element. */
static void batch_overlaps(void)
{
    enum { SIDE = 4, LD = 24, COUNT = 3, LAST = (LD - SIDE) * LD };
    scalift_handle *h = test_handle();
    scalift_grid *alone = make_grid(1, 1);
    matrix all = make_filled(alone, LD, LD + 1, 0, 0), block = all;
    block.layout.rows = block.layout.cols = SIDE;
    dice d = {(uint64_t)my_rank};
    int refusals = 0, cases = 600;
    for (int trial = 0; trial < cases; trial++) {
        enum { LISTED, STRIDED, BY_MATMUL } way = trial % 3;
        int strides[2], writes[LD * (LD + 1)] = {0};
        double *at[2][COUNT];
        bool do_meet = false;
        for (int is_input = 0; is_input < 2; is_input++) {
            strides[is_input] = is_input && roll(&d, 0, 1) ? strides[0] : roll(&d, -LAST / 4, LAST / 4);
            int start = (int)larger(0, -2 * (int64_t)strides[is_input]) +
                        roll(&d, 0, LAST - 2 * abs(strides[is_input]));
            for (int i = 0; i < COUNT; i++) {
                int offset = way == LISTED ? roll(&d, 0, LAST) : start + i * strides[is_input];
                at[is_input][i] = (double *)all.data + offset;
                for (int e = 0; e < SIDE * SIDE; e++) {
                    int *writer = &writes[offset + e % SIDE + e / SIDE * LD];
                    /* matmul copies a product's input that its own result overwrites. */
                    do_meet |= *writer && !(is_input && way == BY_MATMUL && strides[0] == strides[1] &&
                                            *writer == i + 1);
                    *writer = is_input ? *writer : i + 1;
                }
            }
        }
        scalift_matmul_desc *desc =
            desc_with(SCALIFT_MATMUL_BATCH, &(scalift_batch){COUNT, strides[1], strides[1], 0, strides[0]},
                      sizeof(scalift_batch));
        const void *const *inputs = (const void *const *)at[1];
        scalift_status status =
            way == LISTED
                ? scalift_gemm_batched(h, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', SIDE, SIDE, SIDE,
                                       &one, inputs, LD, inputs, LD, &zero, (void *const *)at[0], LD, COUNT)
            : way == STRIDED
                ? scalift_gemm_strided(h, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', SIDE, SIDE, SIDE,
                                       &one, at[1][0], LD, strides[1], at[1][0], LD, strides[1], &zero,
                                       at[0][0], LD, strides[0], COUNT)
                : scalift_matmul(h, desc, SIDE, SIDE, SIDE, &one, at[1][0], 1, 1, &block.layout, at[1][0], 1,
                                 1, &block.layout, &zero, NULL, 1, 1, NULL, at[0][0], 1, 1, &block.layout);
        EXPECT(do_meet ? status == SCALIFT_INVALID_VALUE && strstr(scalift_last_error(), "overlap") : !status,
               "case %d gives %d: %s", trial, status, scalift_last_error());
        refusals += do_meet;
        MUST_SUCCEED(scalift_matmul_desc_destroy(desc));
    }
    EXPECT(refusals > cases / 10 && refusals < cases * 9 / 10, "%d were refused", refusals);
    matrix input = make_filled(alone, LD, SIDE, 0, 0);
    EXPECT_INVALID("c needs bytes",
                   scalift_gemm_strided(h, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', SIDE, SIDE, SIDE,
                                        &one, input.data, LD, 0, input.data, LD, 0, &zero, all.data, LD,
                                        (int64_t)LD * SIDE, 7));
    scalift_handle *on_cpu;
    MUST_SUCCEED(scalift_create(&on_cpu, SCALIFT_DEVICE_CPU, NULL));
    input = make_matrix(alone, SCALIFT_DOUBLE, LD, SIDE, SCALIFT_MEMORY_HOST);
    all = make_matrix(alone, SCALIFT_DOUBLE, LD, LD, SCALIFT_MEMORY_HOST);
    EXPECT_INVALID("c needs bytes -",
                   scalift_gemm_strided(on_cpu, SCALIFT_COLUMN_MAJOR, SCALIFT_DOUBLE, 'N', 'N', SIDE, SIDE,
                                        SIDE, &one, input.data, LD, 0, input.data, LD, 0, &zero, all.data, LD,
                                        -(int64_t)LD * SIDE, 2));
    double results[2][SIDE * LD] = {{1}}, *inside = results[0];
    scalift_matmul_desc *descs[] = {desc_with(SCALIFT_MATMUL_BATCH,
                                              &(scalift_batch){2, .stride_d = (int64_t)SIDE * LD},
                                              sizeof(scalift_batch)),
                                    desc_with(SCALIFT_MATMUL_AMAX, (const void *)&inside, sizeof inside)};
    for (int i = 0; i < 2; i++)
        EXPECT_INVALID(i ? "amax and d overlap" : "alpha and d overlap",
                       scalift_matmul(h, descs[i], SIDE, SIDE, SIDE, inside, input.data, 1, 1, &block.layout,
                                      input.data, 1, 1, &block.layout, &zero, NULL, 1, 1, NULL, results, 1, 1,
                                      &block.layout));
}

static void half_scalars(void)
{
    scalift_handle *h = test_handle();
    scalift_grid *alone = make_grid(1, 1);
    matrix ones = make_filled(alone, N, N, 1, 1),
           a = make_matrix(alone, SCALIFT_HALF, N, N, SCALIFT_MEMORY_DEVICE),
           d = make_matrix(alone, SCALIFT_HALF, N, N, SCALIFT_MEMORY_DEVICE);
    MUST_SUCCEED(scalift_transform(h, 'N', 'N', N, N, &(float){1}, WHOLE(ones), &(float){0}, NULL, 1, 1, NULL,
                                   WHOLE(a)));
    const uint16_t halves[] = {0x4000, 0, 0}; /* 2 and 0 */
    const float floats[] = {2, 0};
    for (int i = 0; i < 12; i++) {
        enum { UNSTATED_HALF, UNSTATED_FLOAT, STATED_HALF, STATED_FLOAT } kind = i / 3;
        bool is_half = kind == UNSTATED_HALF || kind == STATED_HALF;
        const void *alpha = is_half ? (const void *)halves : floats,
                   *beta = is_half ? (const void *)&halves[1] : &floats[1];
        if (kind >= STATED_HALF)
            MUST_SUCCEED(scalift_set_16f_scalar_type(h, is_half ? SCALIFT_HALF : SCALIFT_FLOAT));
        MUST_SUCCEED(scalift_gemr2d(h, N, N, WHOLE(a), WHOLE(d), MPI_COMM_SELF));
        MUST_SUCCEED(scalift_set_next_compute(h, SCALIFT_COMPUTE_16F));
        scalift_status status =
            i % 3 == 0 ? scalift_matmul(h, NULL, N, N, N, alpha, WHOLE(a), WHOLE(a), beta, WHOLE(d), WHOLE(d))
            : i % 3 == 1 ? scalift_gemm(h, 'N', 'N', N, N, N, alpha, WHOLE(a), WHOLE(a), beta, WHOLE(d))
                         : scalift_gemm_strided(h, SCALIFT_COLUMN_MAJOR, SCALIFT_HALF, 'N', 'N', N, N, N,
                                                alpha, a.data, N, 0, a.data, N, 0, beta, d.data, N, 0, 1);
        EXPECT(kind == UNSTATED_HALF ? status == SCALIFT_INVALID_VALUE &&
                                           strstr(scalift_last_error(), "scalift_set_16f_scalar_type")
                                     : !status,
               "case %d gives %d", i, status);
        MUST_SUCCEED(
            scalift_transform(h, 'N', 'N', N, N, &one, WHOLE(d), &zero, NULL, 1, 1, NULL, WHOLE(ones)));
        EXPECT(largest_in(ones) == (kind == UNSTATED_HALF ? 1 : 2 * N), "case %d gives %g", i,
               largest_in(ones));
    }
    MUST_SUCCEED(scalift_set_16f_scalar_type(h, SCALIFT_HALF));
    EXPECT_INVALID("compute type",
                   scalift_gemm(h, 'N', 'N', N, N, N, halves, WHOLE(a), WHOLE(a), &halves[1], WHOLE(d)));
    EXPECT_INVALID("SCALIFT_FLOAT or SCALIFT_HALF", scalift_set_16f_scalar_type(h, SCALIFT_DOUBLE));
}

static void negative_scale(void)
{
    enum { E4M3_ONE = 0x38, SIGN = 0x80, RUNS = N / 16 };
    scalift_grid *grid = make_grid(2, 2);
    matrix a = make_matrix(grid, SCALIFT_FP8_E4M3, N, N, SCALIFT_MEMORY_HOST),
           d = make_matrix(grid, SCALIFT_FLOAT, N, N, SCALIFT_MEMORY_HOST);
    memset(a.data, E4M3_ONE, N * N / 4);
    uint8_t values[2][N * RUNS];
    scalift_matmul_desc *desc = desc_with(SCALIFT_MATMUL_TRANSA, "T", 1);
    for (int i = 0; i < 2; i++) {
        scalift_scale scale = {SCALIFT_SCALE_VEC16, {values[i], 1, 1}};
        MUST_SUCCEED(
            scalift_matrix_init(&scale.values.layout, NULL, SCALIFT_FP8_E4M3, N, RUNS, N, RUNS, 0, 0, 0));
        MUST_SUCCEED(scalift_matmul_desc_set(desc, i ? SCALIFT_MATMUL_B_SCALE : SCALIFT_MATMUL_A_SCALE,
                                             &scale, sizeof scale));
    }
    for (int negative = 0; negative <= 2; negative++) {
        memset(values, E4M3_ONE, sizeof values);
        if (negative < 2)
            values[negative][N * RUNS - 1] |= SIGN;
        scalift_status status = scalift_matmul(test_handle(), desc, N, N, N, &(float){1}, WHOLE(a), WHOLE(a),
                                               &(float){0}, NULL, 1, 1, NULL, WHOLE(d));
        EXPECT(negative < 2 ? status == SCALIFT_INVALID_VALUE &&
                                  strstr(scalift_last_error(), "negative scale") && *(float *)d.data == 0
                            : !status && *(float *)d.data == N,
               "case %d gives %d: %s", negative, status, scalift_last_error());
    }
}

static void dependent_columns(void)
{
    enum { M = 40, COLS = 6 };
    scalift_grid *alone = make_grid(1, 1);
    matrix a = make_matrix(alone, SCALIFT_DOUBLE, M, COLS, SCALIFT_MEMORY_HOST),
           b = make_filled(alone, M, 1, 1, 1);
    for (int kind = 0; kind < 4; kind++) {
        double(*cols)[M] = a.data;
        dice d = {(uint64_t)my_rank};
        for (int e = 0; e < M * COLS; e++)
            cols[e / M][e % M] = kind == 3 ? 0 : roll(&d, -9, 9);
        for (int i = 0; kind && i < M; i++)
            cols[3][i] = kind == 1 ? cols[1][i] : cols[0][i] - cols[2][i];
        int64_t info = -1;
        MUST_SUCCEED(scalift_gels(test_handle(), 'N', M, COLS, 1, WHOLE(a), WHOLE(b), &info));
        EXPECT(info == (kind == 3 ? 1 : kind ? 4 : 0), "case %d gives info = %d", kind, (int)info);
    }
}

/* A is t times a triangle of ones, and B is t times all ones, so X is one row or column of ones. */
static void subnormal_diagonal(void)
{
    scalift_grid *grids[] = {make_grid(2, 2), make_grid(1, 1)};
    for (int i = 0; i < 16; i++) {
        scalift_grid *grid = grids[i % 3 > 0];
        MUST_SUCCEED(scalift_set_asynchronous(test_handle(), i % 3 == 2));
        element_type type = (element_type)(i % 4);
        char side = "LR"[i / 4 % 2], uplo = "LU"[i / 8];
        int m = side == 'L' ? 100 : 5, n = 105 - m;
        scalar tiny, unit, norm;
        scalar_store(type, (scalar){0, 0}, &norm);
        scalar_store(type, (scalar){least_normal_of(type) / 1024, 0}, &tiny);
        scalar_store(type, ONE, &unit);
        matrix a = make_matrix(grid, (scalift_type)type, 100, 100, SCALIFT_MEMORY_DEVICE),
               b = make_matrix(grid, (scalift_type)type, m, n, SCALIFT_MEMORY_DEVICE);
        MUST_SUCCEED(scalift_laset(test_handle(), 'A', 100, 100, &tiny, &tiny, WHOLE(a)));
        MUST_SUCCEED(scalift_laset(test_handle(), 'A', m, n, &tiny, &tiny, WHOLE(b)));
        MUST_SUCCEED(scalift_trsm(test_handle(), side, uplo, 'N', 'N', m, n, &unit, WHOLE(a), WHOLE(b)));
        MUST_SUCCEED(scalift_lange(test_handle(), side == 'L' ? '1' : 'I', m, n, WHOLE(b), &norm));
        EXPECT(scalar_load(real_type(type), &norm).re == 1, "case %d has the norm %g", i,
               scalar_load(real_type(type), &norm).re);
    }
}

/* Where "device" memory is the host's, a page of the upper triangle is made read-only, so that even writing
 * back what it holds would end the test. */
static void other_triangle(void)
{
    enum { ORDER = 296, ROUTINES = 6 };
    const scalar unit = ONE, large = {ORDER, 0};
    scalift_handle *h = test_handle();
    size_t page = (size_t)getpagesize();
    for (int i = 0; i < 2 * ROUTINES; i++) {
        test_settings.ranks_per_device = 1;
        scalift_grid *grid = make_grid(1, i < ROUTINES ? 1 : 4);
        matrix x[2];
        for (int k = 0; k < 2; k++) {
            MUST_SUCCEED(scalift_matrix_init(&x[k].layout, grid, SCALIFT_COMPLEX_DOUBLE, ORDER, ORDER, BLOCK,
                                             BLOCK, 0, 0, 512));
            MUST_SUCCEED(scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, &x[k].layout, &x[k].data));
            MUST_SUCCEED(scalift_laset(h, 'A', ORDER, ORDER, &unit, &large, WHOLE(x[k])));
        }
        int64_t cols, info = 0;
        MUST_SUCCEED(scalift_matrix_local_size(&x[0].layout, NULL, &cols, NULL));
        char *last = (char *)x[0].data + (cols - 1) * 512 * (int64_t)sizeof(scalar);
        bool protects = test_settings.backend == BACKEND_HOST && page == 256 * sizeof(scalar);
        EXPECT(!protects || mprotect(last, page, PROT_READ) == 0, "mprotect has failed");
        switch (i % ROUTINES) {
        case 0:
            MUST_SUCCEED(scalift_potrf(h, 'L', ORDER, WHOLE(x[0]), &info));
            break;
        case 1:
            MUST_SUCCEED(scalift_trtri(h, 'L', 'N', ORDER, WHOLE(x[0]), &info));
            break;
        case 2:
            MUST_SUCCEED(scalift_herk(h, 'L', 'N', ORDER, 3, &one, WHOLE(x[1]), &one, WHOLE(x[0])));
            break;
        case 3:
            MUST_SUCCEED(scalift_tradd(h, 'L', 'N', ORDER, ORDER, &unit, WHOLE(x[1]), &unit, WHOLE(x[0])));
            break;
        case 4:
            MUST_SUCCEED(scalift_sygst(h, 1, 'L', ORDER, WHOLE(x[0]), WHOLE(x[1])));
            break;
        default:
            x[1].layout.grid = make_grid(1, i < ROUTINES ? 1 : 4);
            MUST_SUCCEED(scalift_trmr2d(h, 'L', 'N', ORDER, ORDER, WHOLE(x[1]), WHOLE(x[0]),
                                        i < ROUTINES ? MPI_COMM_SELF : MPI_COMM_WORLD));
        }
        double largest = 0;
        MUST_SUCCEED(scalift_lange(h, 'M', 256, ORDER - 256, x[0].data, 1, 257, &x[0].layout, &largest));
        EXPECT(!info && largest == 1, "case %d changed the other triangle", i);
        MUST_SUCCEED(scalift_free(x[0].data));
        MUST_SUCCEED(scalift_free(x[1].data));
    }
}

/* Its null grid must not make a dummy array count as the whole matrix. */
static void rank_outside(void)
{
    test_grid blacs = grid_in_order("R", 1, 1);
    scalift_grid *grid = NULL;
    scalift_matrix layout;
    double a[4] = {0}, one = 1;
    MUST_SUCCEED(scalift_grid_from_blacs(test_handle(), blacs.context, &grid));
    MUST_SUCCEED(scalift_matrix_init(&layout, grid, SCALIFT_DOUBLE, 2, 2, 2, 2, 0, 0, 0));
    if (!grid) {
        EXPECT_INVALID("outside a grid",
                       scalift_laset(test_handle(), 'A', 2, 2, &one, &one, a, 1, 1, &layout));
        EXPECT(a[3] == 0, "the refused call has written");
        MUST_SUCCEED(scalift_matrix_init(&layout, make_grid(1, 1), SCALIFT_DOUBLE, 2, 2, 2, 2, 0, 0, 0));
    }
    MUST_SUCCEED(scalift_laset(test_handle(), 'A', 2, 2, &one, &one, a, 1, 1, &layout));
    EXPECT(a[3] == 1, "the matrix is not set");
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"lone-call", lone_call},
                                   {"ranks-differ", ranks_differ},
                                   {"short-arrays", short_arrays},
                                   {"destroyed-objects", destroyed_objects},
                                   {"all-reduce", all_reduce},
                                   {"batch-overlaps", batch_overlaps},
                                   {"half-scalars", half_scalars},
                                   {"negative-scale", negative_scale},
                                   {"dependent-columns", dependent_columns},
                                   {"subnormal-diagonal", subnormal_diagonal},
                                   {"rank-outside", rank_outside},
                                   {"other-triangle", other_triangle}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
