/* What matmul promises besides its results, and that gemv keeps the memory budget too. Runs on 4 ranks. */
#include "../support/placement.h"
#include "../support/specimen.h"

#include "support/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 128 };

static const float one = 1, zero = 0;

typedef struct {
    dice dice;
    habitat h;
    specimen a, b, d;
    scalift_matmul_desc *desc;
    float beta;
} product;

/* On a grid of so many rows, which is 1 x 1 or 2 x 2. False outside it. */
static bool prepare(product *p, int side, element_type a, element_type b, element_type d, int k)
{
    *p = (product){{1}};
    p->h = (habitat){
        &p->dice,        "", grid_in_order("R", side, side), .common = IN_DEVICE_MEMORY, .is_plain = true,
        .is_exact = true};
    MUST_SUCCEED(scalift_grid_from_blacs(test_handle(), p->h.blacs.context, &p->h.grid));
    if (!p->h.grid)
        return false;
    p->a = specimen_draw(&p->h, a, k, N, RANDOM, false);
    p->b = specimen_draw(&p->h, b, k, N, RANDOM, false);
    p->d = specimen_draw(&p->h, d, N, N, RANDOM, false);
    MUST_SUCCEED(scalift_matmul_desc_create(&p->desc));
    return MUST_SUCCEED(scalift_matmul_desc_set(p->desc, SCALIFT_MATMUL_TRANSA, "t", 1));
}

static double complex sum_for(const product *p, int e)
{
    double complex sum = p->beta * p->d.values[e];
    for (int l = 0; l < p->a.m; l++)
        sum += value_at(&p->a, 'T', e % N, l) * value_at(&p->b, 'N', l, e / N);
    return sum;
}

static void finish(product *p, bool has_multiplied)
{
    for (int e = 0; has_multiplied && e < N * N; e++)
        p->d.values[e] = sum_for(p, e);
    specimen_check(&p->h, &p->a, "a"), specimen_check(&p->h, &p->b, "b"), specimen_check(&p->h, &p->d, "d");
    MUST_SUCCEED(scalift_matmul_desc_destroy(p->desc));
    habitat_free(&p->h);
}

#define ARGUMENTS(p)                                                                                 \
    test_handle(), (p).desc, N, N, (p).a.m, &one, PASS((p).a), PASS((p).b), &zero, NULL, 0, 0, NULL, \
        PASS((p).d)
#define SET(p, name, type, ...) \
    scalift_matmul_desc_set((p).desc, SCALIFT_MATMUL_##name, &(type){__VA_ARGS__}, sizeof(type))

static void unsupported(void)
{
    product p;
    prepare(&p, 2, TYPE_E5M2, TYPE_E5M2, TYPE_HALF, N);
    EXPECT_UNSUPPORTED("E5M2 x E5M2 to FP16 in compute type 32F", scalift_matmul(ARGUMENTS(p)));
    finish(&p, false);
    prepare(&p, 2, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_BFLOAT, N);
    MUST_SUCCEED(SET(p, COMPUTE, int, SCALIFT_COMPUTE_16F));
    EXPECT_UNSUPPORTED("BF16 x BF16 to BF16 in compute type 16F", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, COMPUTE, int, SCALIFT_COMPUTE_32F));
    MUST_SUCCEED(SET(p, A_SCALE, scalift_scale, SCALIFT_SCALE_VEC128, {p.a.local.data, 1, 1, p.a.layout}));
    EXPECT_UNSUPPORTED("block scales with BF16", scalift_matmul(ARGUMENTS(p)));
    finish(&p, false);
    prepare(&p, 2, TYPE_C, TYPE_C, TYPE_C, N);
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_RELU));
    EXPECT_UNSUPPORTED("an epilogue", scalift_matmul(test_handle(), p.desc, N, N, N, (float[2]){1}, PASS(p.a),
                                                     PASS(p.b), (float[2]){0}, NULL, 0, 0, NULL, PASS(p.d)));
    finish(&p, false);
}

static void bad_arguments(void)
{
    product p;
    prepare(&p, 2, TYPE_HALF, TYPE_HALF, TYPE_HALF, N);
    scalift_handle *h = test_handle();
    size_t limit = 0;
    char letter = 0;
    EXPECT_INVALID("transb", SET(p, TRANSB, char, 'x'));
    EXPECT_INVALID("bytes is 4, and this attribute is a char, of 1", SET(p, TRANSA, int, 'N'));
    EXPECT_INVALID("scalift_compute", SET(p, COMPUTE, int, 99));
    EXPECT_INVALID("more than one", SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_RELU | SCALIFT_EPILOGUE_DGELU));
    EXPECT_INVALID("AUX without", SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_AUX));
    EXPECT_INVALID("attribute is 77",
                   scalift_matmul_desc_get(p.desc, (scalift_matmul_attribute)77, &limit, 1));
    MUST_SUCCEED(scalift_matmul_desc_get(p.desc, SCALIFT_MATMUL_WORKSPACE_LIMIT, &limit, sizeof limit));
    MUST_SUCCEED(scalift_matmul_desc_get(p.desc, SCALIFT_MATMUL_TRANSB, &letter, 1));
    EXPECT(limit == 32 * MIB && letter == 'N', "wrong defaults");
    MUST_SUCCEED(SET(p, EPILOGUE, int, my_rank == 2 ? SCALIFT_EPILOGUE_RELU : 0));
    EXPECT_INVALID("different arguments", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_BIAS));
    EXPECT_INVALID("the bias is not set", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_ALLREDUCE));
    EXPECT_INVALID("replicated", scalift_matmul(ARGUMENTS(p)));
    int source = p.d.layout.col_source;
    p.d.layout.col_source = -1;
    EXPECT_INVALID("d's leading dimension", scalift_matmul(ARGUMENTS(p)));
    p.d.layout.col_source = source;
    EXPECT_INVALID("descc is null", scalift_matmul(h, NULL, N, N, N, &one, PASS(p.a), PASS(p.b), &one, NULL,
                                                   1, 1, NULL, PASS(p.d)));
    EXPECT_INVALID("type is FP16, and must be",
                   scalift_syrk(h, 'L', 'N', N, N, &one, PASS(p.a), &zero, PASS(p.d)));

    scalift_vector row, own;
    MUST_SUCCEED(scalift_vector_row(&row, &p.d.layout, 1, 2));
    MUST_SUCCEED(scalift_vector_local(&own, SCALIFT_HALF, 1));
    EXPECT_INVALID("1, not 2147483648", scalift_vector_local(&own, SCALIFT_HALF, INT64_C(1) << 31));
    scalift_vector repeated;
    MUST_SUCCEED(scalift_vector_local(&repeated, SCALIFT_HALF, 0));
    EXPECT_INVALID("increment is 0", scalift_scal(h, 2, &zero, p.d.local.data, &repeated));
    MUST_SUCCEED(SET(p, EPILOGUE, int, 0));
    MUST_SUCCEED(SET(p, BATCH, scalift_batch, 2));
    EXPECT_INVALID("stride_d is 0", scalift_matmul(ARGUMENTS(p)));
    EXPECT_INVALID("x needs columns 2 to 129", scalift_scal(h, N, &zero, p.d.local.data, &row));
    EXPECT_INVALID("descy's grid is null", scalift_copy(h, 2, p.a.local.data, &row, p.d.local.data, &own));
    EXPECT_INVALID("result is null", scalift_nrm2(h, 2, p.a.local.data, &row, my_rank ? &limit : NULL));
    EXPECT_INVALID("descx is null", scalift_scal(h, 2, &zero, p.d.local.data, NULL));
    MUST_SUCCEED(scalift_matrix_set_order(&row.matrix, SCALIFT_ROW_MAJOR, 0));
    EXPECT_INVALID("row-major", scalift_scal(h, 2, &zero, p.d.local.data, &row));

    void *device = p.d.local.data, *list[] = {device, NULL, device};
#define BATCH(type, lda, a, count)                                                                     \
    scalift_gemm_strided(h, SCALIFT_ROW_MAJOR, type, 'N', 'N', 2, 2, 3, &one, a, lda, 0, device, 2, 0, \
                         &zero, device, 2, 4, count)
    EXPECT_INVALID("lda must be from 3", BATCH(SCALIFT_HALF, 2, device, 1));
    EXPECT_INVALID("a is not in the memory", BATCH(SCALIFT_HALF, 3, &limit, 1));
    EXPECT_INVALID("type is INT8, and must be", BATCH(SCALIFT_INT8, 3, device, 1));
    EXPECT_INVALID("count", BATCH(SCALIFT_HALF, 3, device, -1));
    EXPECT_INVALID("x[1] is null", scalift_ger_batched(h, SCALIFT_COLUMN_MAJOR, SCALIFT_HALF, 2, 2, &one,
                                                       (void *)list, 1, (void *)list, 1, list, 2, 3));
    finish(&p, false);
}

static void candidates(void)
{
    for (int side = 1; side <= 2; side++) {
        product p;
        scalift_candidate found[8];
        int count = 0;
        if (!prepare(&p, side, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_BFLOAT, 512))
            continue;
        MUST_SUCCEED(SET(p, WORKSPACE_LIMIT, size_t, 4096));
        MUST_SUCCEED(scalift_matmul_candidates(ARGUMENTS(p), COUNT_OF(found), found, &count));
        EXPECT(count >= 1 && count <= COUNT_OF(found), "%d candidates", count);
        for (int i = 0; i < count; i++) {
            EXPECT(found[i].workspace_bytes <= 4096 && found[i].waves > 0, "candidate %d", i);
            MUST_SUCCEED(scalift_matmul_desc_set(p.desc, SCALIFT_MATMUL_CANDIDATE, &found[i], sizeof *found));
            MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        }
        MUST_SUCCEED(SET(p, CANDIDATE, scalift_candidate, {12345}));
        EXPECT_UNSUPPORTED("the pinned algorithm does not suit BF16", scalift_matmul(ARGUMENTS(p)));
        finish(&p, true);
    }
    size_t capacity = 0;
    MUST_SUCCEED(scalift_set_heuristics_capacity(test_handle(), 64));
    MUST_SUCCEED(scalift_get_heuristics_capacity(test_handle(), &capacity));
    EXPECT(capacity == 64, "the capacity is %zu", capacity);
}

/* Every algorithm that passes the check gives the product, and so do its first few other tiles. */
static void made_by_hand(void)
{
    enum { TILE_IDS = 6, MOST = 64 }; /* CUBLASLT_ALGO_CAP_TILE_IDS */
    for (int side = 1; side <= 2; side++) {
        product p;
        if (!prepare(&p, side, TYPE_S, TYPE_S, TYPE_S, N))
            continue;
        scalift_handle *h = test_handle();
        int ids[MOST], count = 0, used = 0;
        scalift_candidate made;
        MUST_SUCCEED(scalift_candidate_ids(h, SCALIFT_COMPUTE_AUTO, SCALIFT_FLOAT, SCALIFT_FLOAT,
                                           SCALIFT_FLOAT, MOST, ids, &count));
        for (int i = 0; i < count; i++) {
            MUST_SUCCEED(scalift_candidate_init(h, SCALIFT_COMPUTE_AUTO, SCALIFT_FLOAT, SCALIFT_FLOAT,
                                                SCALIFT_FLOAT, ids[i], &made));
            int32_t tiles[1024] = {0};
            size_t bytes = 0;
            if (test_settings.backend == BACKEND_CUDA)
                MUST_SUCCEED(scalift_candidate_capability(h, &made, TILE_IDS, tiles, sizeof tiles, &bytes));
            for (int t = 0; t < 2; t++) {
                made.tile = tiles[t];
                MUST_SUCCEED(scalift_candidate_configure(h, &made));
                scalift_status status = scalift_matmul_check(ARGUMENTS(p), &made);
                EXPECT((!status || status == SCALIFT_NOT_SUPPORTED) && made.id == ids[i] &&
                           made.tile == tiles[t],
                       "id %d: %s", ids[i], scalift_last_error());
                MUST_SUCCEED(scalift_matmul_desc_set(p.desc, SCALIFT_MATMUL_CANDIDATE, &made, sizeof made));
                EXPECT(scalift_matmul(ARGUMENTS(p)) == status, "id %d: the check gave %d", ids[i], status);
                used += !status;
            }
        }
        EXPECT(used, "none of %d suits", count);
        EXPECT_UNSUPPORTED("id is 9999", scalift_candidate_init(h, SCALIFT_COMPUTE_AUTO, SCALIFT_FLOAT,
                                                                SCALIFT_FLOAT, SCALIFT_FLOAT, 9999, &made));
        EXPECT_UNSUPPORTED("does not take the types",
                           scalift_candidate_ids(h, SCALIFT_COMPUTE_16F, SCALIFT_FLOAT, SCALIFT_FLOAT,
                                                 SCALIFT_FLOAT, MOST, ids, &count));
        EXPECT_UNSUPPORTED("does not suit",
                           scalift_matmul_check(ARGUMENTS(p), &(scalift_candidate){{12345}}));
        finish(&p, true);
    }
}

static void compute_for_one_call(void)
{
    product p;
    prepare(&p, 2, TYPE_S, TYPE_S, TYPE_S, N);
    scalift_handle *h = test_handle();
    EXPECT_INVALID("compute is 99", scalift_set_next_compute(h, (scalift_compute)99));
    MUST_SUCCEED(scalift_set_next_compute(h, SCALIFT_COMPUTE_32I));
    EXPECT_UNSUPPORTED("32I", scalift_syrk(h, 'L', 'N', N, N, &one, PASS(p.a), &zero, PASS(p.d)));
    MUST_SUCCEED(scalift_set_next_compute(h, SCALIFT_COMPUTE_64F));
    EXPECT_UNSUPPORTED("64F", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(scalift_set_next_compute(h, my_rank ? SCALIFT_COMPUTE_32F_FAST_TF32 : SCALIFT_COMPUTE_AUTO));
    EXPECT_INVALID("different arguments", scalift_syrk(h, 'L', 'N', N, N, &one, PASS(p.a), &zero, PASS(p.d)));
    MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
    finish(&p, true);
}

static void fp4_rules(void)
{
    product p;
    if (!prepare(&p, 1, TYPE_I8, TYPE_I8, TYPE_S, 32))
        return;
    scalift_operand a = as_fp4(&p.a), b = as_fp4(&p.b);
#define FP4_PRODUCT(k)                                                                                  \
    scalift_matmul(test_handle(), p.desc, N, N, k, &one, a.data, a.i, a.j, &a.layout, b.data, b.i, b.j, \
                   &b.layout, &zero, NULL, 0, 0, NULL, PASS(p.d))
    EXPECT_UNSUPPORTED("must both be VEC16, or both VEC32", FP4_PRODUCT(64));
    static uint8_t twos[2 * N];
    scalift_scale scale = {SCALIFT_SCALE_VEC32, {memset(twos, 128, sizeof twos), 1, 1}};
    MUST_SUCCEED(scalift_matrix_init(&scale.values.layout, NULL, SCALIFT_FP8_E8M0, N, 2, N, 2, 0, 0, 0));
    MUST_SUCCEED(scalift_matmul_desc_set(p.desc, SCALIFT_MATMUL_A_SCALE, &scale, sizeof scale));
    MUST_SUCCEED(scalift_matmul_desc_set(p.desc, SCALIFT_MATMUL_B_SCALE, &scale, sizeof scale));
    EXPECT_INVALID("even", FP4_PRODUCT(63));
    MUST_SUCCEED(scalift_matrix_init(&a.layout, p.h.grid, SCALIFT_FP4_E2M1, N, 64, 16, 16, 0, 0, 0));
    MUST_SUCCEED(SET(p, TRANSA, char, 'N'));
    EXPECT_UNSUPPORTED("not stored along k", FP4_PRODUCT(64));
    MUST_SUCCEED(scalift_matrix_set_order(&a.layout, SCALIFT_ROW_MAJOR, 0));
    MUST_SUCCEED(FP4_PRODUCT(64));
    for (int e = 0; e < N * N; e++) {
        p.d.values[e] = 0;
        for (int l = 0; l < 64; l++)
            p.d.values[e] += 4 * fp4_at(&p.a, l, e % N) * fp4_at(&p.b, l, e / N);
    }
    finish(&p, false);
}

static void bad_attributes(void)
{
    product p;
    prepare(&p, 2, TYPE_HALF, TYPE_HALF, TYPE_S, N);
    EXPECT_INVALID("transc", SET(p, TRANSC, char, 'x'));
    EXPECT_INVALID("BIT_MASK with neither",
                   SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_BIT_MASK | SCALIFT_EPILOGUE_RELU));
    EXPECT_INVALID("for AUX_SCALE must be TENSOR", SET(p, AUX_SCALE, scalift_scale, SCALIFT_SCALE_ROWS));
    EXPECT_INVALID("for D_OUT_SCALE must be", SET(p, D_OUT_SCALE, scalift_scale, SCALIFT_SCALE_BLOCK128));
    EXPECT_INVALID("SM_COUNT is -1", SET(p, SM_COUNT, int, -1));
    EXPECT_INVALID("COMMUNICATION_SM_COUNT is -1", SET(p, COMMUNICATION_SM_COUNT, int, -1));
    EXPECT_INVALID("SEARCH_REDUCTIONS", SET(p, SEARCH_REDUCTIONS, int, 8));
    EXPECT_INVALID("SEARCH_MAX_WAVES", SET(p, SEARCH_MAX_WAVES, float, NAN));
    EXPECT_INVALID("SEARCH_ID", SET(p, SEARCH_ID, int, -2));
    MUST_SUCCEED(SET(p, COMMUNICATION_SM_COUNT, int, my_rank));
    EXPECT_INVALID("COMMUNICATION_SM_COUNT is 0 at", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, COMMUNICATION_SM_COUNT, int, 0));
    MUST_SUCCEED(SET(p, AUX_AMAX, void *, &p.beta));
    EXPECT_INVALID("need an epilogue with GELU and AUX", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, AUX_AMAX, void *, NULL));
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_BIT_MASK | SCALIFT_EPILOGUE_DRELU));
    MUST_SUCCEED(SET(p, AUX, scalift_operand, p.a.local.data, 1, 1, p.a.layout));
    EXPECT_INVALID("for BIT_MASK must be INT8", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, EPILOGUE, int, 0));
    p.d.layout.type = SCALIFT_FP4_E2M1;
    EXPECT_UNSUPPORTED("needs a D_OUT_SCALE", scalift_matmul(ARGUMENTS(p)));
    MUST_SUCCEED(SET(p, D_OUT_SCALE, scalift_scale, SCALIFT_SCALE_VEC16, {p.a.local.data, 1, 1, p.a.layout}));
    MUST_SUCCEED(SET(p, BATCH, scalift_batch, 2, .stride_d = 2));
    EXPECT_INVALID("needs a list d_out_scale", scalift_matmul(ARGUMENTS(p)));
    p.d.layout.type = SCALIFT_FLOAT;
    MUST_SUCCEED(SET(p, D_OUT_SCALE, scalift_scale, SCALIFT_SCALE_TENSOR));
    void *results[] = {p.d.local.data, p.d.local.data};
    MUST_SUCCEED(SET(p, BATCH_LISTS, scalift_batch_lists, .d = results));
    EXPECT_INVALID("overlap each other", scalift_matmul(ARGUMENTS(p)));
    static float spare[N * N];
    results[1] = my_rank == 3 ? NULL : spare;
    EXPECT_INVALID("entry 1 of the list d is null", scalift_matmul(ARGUMENTS(p)));
    finish(&p, false);
}

/* Three products whose arrays are not evenly spaced each add to their own D. */
static void listed_in_place(void)
{
    for (int side = 1; side <= 2; side++) {
        product p[3];
        if (!prepare(&p[0], side, TYPE_HALF, TYPE_HALF, TYPE_S, 32))
            continue;
        const void *factors[3];
        void *results[3];
        for (int i = 0; i < 3; i++) {
            if (i) {
                p[i] = p[0];
                p[i].a = specimen_draw(&p[0].h, TYPE_HALF, 32, N, RANDOM, false);
                p[i].d = specimen_draw(&p[0].h, TYPE_S, N, N, RANDOM, false);
            }
            p[i].beta = 1;
            factors[(i + 1) % 3] = p[i].a.local.data, results[(i + 1) % 3] = p[i].d.local.data;
        }
        MUST_SUCCEED(SET(p[0], BATCH, scalift_batch, 3));
        MUST_SUCCEED(SET(p[0], BATCH_LISTS, scalift_batch_lists, .a = factors,
                         .c = (const void *const *)results, .d = results));
        MUST_SUCCEED(scalift_matmul(test_handle(), p[0].desc, N, N, 32, &one, PASS(p[0].a), PASS(p[0].b),
                                    &one, PASS(p[0].d), PASS(p[0].d)));
        EXPECT(side == 2 || test_settings.backend != BACKEND_HOST || report_tallies()->calls == 1,
               "a lone rank has made the products one by one");
        for (int i = 1; i < 3; i++) {
            for (int e = 0; e < N * N; e++)
                p[i].d.values[e] = sum_for(&p[i], e);
            specimen_check(&p[0].h, &p[i].a, "a"), specimen_check(&p[0].h, &p[i].d, "a listed d");
        }
        finish(&p[0], true);
    }
}

/* Each preference narrows the candidates, down to none. */
static void search_preferences(void)
{
    for (int side = 1; side <= 2; side++) {
        product p;
        scalift_candidate found[16];
        int count = 0;
        if (!prepare(&p, side, TYPE_S, TYPE_S, TYPE_S, 512))
            continue;
#define SEARCH scalift_matmul_candidates(ARGUMENTS(p), COUNT_OF(found), found, &count)
        MUST_SUCCEED(SET(p, SEARCH_REDUCTIONS, int, 0));
        MUST_SUCCEED(SEARCH);
        for (int i = 0; i < count; i++)
            EXPECT(found[i].reduction == 0, "candidate %d has the reduction %d", i, found[i].reduction);
        scalift_candidate last = found[count - 1];
        MUST_SUCCEED(SET(p, SEARCH_ID, int, last.id));
        MUST_SUCCEED(SET(p, SEARCH_MAX_WAVES, float, last.waves));
        MUST_SUCCEED(SEARCH);
        for (int i = 0; i < count; i++)
            EXPECT(found[i].id == last.id && found[i].waves <= last.waves,
                   "candidate %d has id %d and %g waves", i, found[i].id, found[i].waves);
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(SET(p, SEARCH_MAX_WAVES, float, 1e-6F));
        EXPECT_UNSUPPORTED("within the SEARCH attributes", scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(SET(p, SEARCH_MAX_WAVES, float, 0));
        MUST_SUCCEED(SET(p, SEARCH_ID, int, 9999));
        EXPECT_UNSUPPORTED("within the SEARCH attributes", scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(SET(p, SEARCH_ID, int, -1));
        MUST_SUCCEED(SET(p, SEARCH_IMPLEMENTATIONS, uint64_t, 0));
        EXPECT_UNSUPPORTED("within the SEARCH attributes", scalift_matmul(ARGUMENTS(p)));
        finish(&p, true);
    }
}

/* Two cases in which cuBLASLt does more than multiply. */
static void in_one_call(void)
{
    product p;
    if (prepare(&p, 1, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_BFLOAT, 2048)) {
        p.beta = 1;
        MUST_SUCCEED(scalift_gemm(test_handle(), 'T', 'N', N, N, p.a.m, &one, PASS(p.a), PASS(p.b), &p.beta,
                                  PASS(p.d)));
        finish(&p, true);
    }
    if (!prepare(&p, 1, TYPE_E4M3, TYPE_E4M3, TYPE_E4M3, N))
        return;
    float largest = -1, scale = 64;
    double wanted = 0;
    MUST_SUCCEED(SET(p, AMAX, void *, &largest));
    MUST_SUCCEED(SET(p, D_SCALE, scalift_scale, SCALIFT_SCALE_TENSOR, {&scale}));
    MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
    for (int e = 0; e < N * N; e++) {
        wanted = fmax(wanted, cabs(sum_for(&p, e)));
        p.d.values[e] = scale * sum_for(&p, e);
    }
    EXPECT(largest == wanted && scale * wanted > 448, "amax is %g, not %g, or nothing saturates", largest,
           wanted);
    finish(&p, false);
}

/* The bias cancels all but the last bits of each sum, which a BF16 sum would have lost. */
static void bias_before_rounding(void)
{
    enum { MOST = 288, DEPTH = 128 };
    static const int shapes[][2] = {{283, 4}, {283, 1}, {288, 1}, {288, 4},
                                    {1, 32},  {8, 2},   {64, 64}, {70, 70}};
    static uint16_t values[4][MOST * MOST];
    for (int e = 0; e < MOST * DEPTH; e++) {
        encode(TYPE_BFLOAT, e % DEPTH == 0 ? 1 : e % DEPTH == 1 ? 0x1p-12 : 0, &values[0][e]);
        encode(TYPE_BFLOAT, 1, &values[1][e]), encode(TYPE_BFLOAT, -1, &values[2][e]);
    }
    scalift_handle *h = test_handle();
    product p = {0};
    scalift_grid *grid = NULL;
    MUST_SUCCEED(scalift_grid_create_local(h, &grid));
    MUST_SUCCEED(scalift_matmul_desc_create(&p.desc));
    MUST_SUCCEED(SET(p, TRANSA, char, 'T'));
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_BIAS));
    for (int s = my_rank; s < COUNT_OF(shapes); s += world_size) {
        int m = shapes[s][0], n = shapes[s][1];
        scalift_matrix factors, result;
        test_matrix all = {.data = memcpy(malloc(sizeof values), values, sizeof values),
                           .bytes = sizeof values};
        char *on_host = move_to(&all, IN_DEVICE_MEMORY);
#define ARRAY(i) (all.data + (i) * sizeof *values)
        MUST_SUCCEED(scalift_matrix_init(&factors, grid, SCALIFT_BFLOAT16, DEPTH, MOST, MOST, MOST, 0, 0, 0));
        MUST_SUCCEED(scalift_matrix_init(&result, grid, SCALIFT_BFLOAT16, m, n, m, n, 0, 0, 0));
        MUST_SUCCEED(SET(p, BIAS, scalift_operand, ARRAY(2), 1, 1, result));
        MUST_SUCCEED(scalift_matmul(h, p.desc, m, n, DEPTH, &one, ARRAY(0), 1, 1, &factors, ARRAY(1), 1, 1,
                                    &factors, &zero, NULL, 0, 0, NULL, ARRAY(3), 1, 1, &result));
        bring_back(&all, on_host);
        int wrong = 0;
        for (int e = 0; e < m * n; e++)
            wrong += decode(TYPE_BFLOAT, (uint16_t *)ARRAY(3) + e) != 0x1p-12;
        EXPECT(!wrong, "%d elements of %d x %d are wrong", wrong, m, n);
        free(all.data);
    }
    MUST_SUCCEED(scalift_matmul_desc_destroy(p.desc));
    MUST_SUCCEED(scalift_grid_destroy(grid));
}

static void generous_limit(void)
{
    for (int side = 1; side <= 2; side++) {
        product p;
        size_t device_bytes = 0, host_bytes = 0;
        if (!prepare(&p, side, TYPE_HALF, TYPE_HALF, TYPE_S, N))
            continue;
        MUST_SUCCEED(SET(p, WORKSPACE_LIMIT, size_t, (size_t)1 << 40));
        MUST_SUCCEED(scalift_begin_workspace_query(test_handle()));
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(scalift_end_workspace_query(test_handle(), &device_bytes, &host_bytes));
        EXPECT(device_bytes < 2048 * MIB, "%zu bytes", device_bytes);
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        finish(&p, true);
    }
}

/* The product of the scales is too small for a float, and the result is not. */
static void tiny_scales(void)
{
    for (int side = 1; side <= 2; side++) {
        product p;
        float large = 0x1p50F, scale = 0x1p-80F;
        if (!prepare(&p, side, TYPE_S, TYPE_S, TYPE_S, N))
            continue;
        specimen *factors[] = {&p.a, &p.b};
        for (int i = 0; i < 2; i++) {
            MUST_SUCCEED(
                scalift_geadd(test_handle(), 'N', N, N, &zero, PASS(p.d), &large, PASS(*factors[i])));
            for (int e = 0; e < N * N; e++)
                factors[i]->values[e] *= large;
        }
        MUST_SUCCEED(SET(p, A_SCALE, scalift_scale, SCALIFT_SCALE_TENSOR, {&scale}));
        MUST_SUCCEED(SET(p, B_SCALE, scalift_scale, SCALIFT_SCALE_TENSOR, {&scale}));
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        for (int e = 0; e < N * N; e++)
            p.d.values[e] = sum_for(&p, e) * scale * scale;
        finish(&p, false);
    }
}

/* D's descriptor says that it is distributed, and serves for C too. */
static void all_reduce_in_place(void)
{
    product p;
    prepare(&p, 2, TYPE_S, TYPE_S, TYPE_S, N);
    specimen_check(&p.h, &p.d, "d");
    p.d = specimen_draw(&p.h, TYPE_S, N, N, RANDOM, true);
    p.beta = 1;
    scalift_matrix dealt;
    MUST_SUCCEED(scalift_matrix_init(&dealt, p.h.grid, SCALIFT_FLOAT, N, N, 4, 4, 0, -1, p.d.layout.ld));
    MUST_SUCCEED(SET(p, EPILOGUE, int, SCALIFT_EPILOGUE_ALLREDUCE));
    MUST_SUCCEED(scalift_matmul(test_handle(), p.desc, N, N, N, &one, PASS(p.a), PASS(p.b), &p.beta,
                                p.d.local.data, 1, 1, &dealt, p.d.local.data, 1, 1, &dealt));
    finish(&p, true);
}

static void vectors_keep_the_budget(void)
{
    product p;
    prepare(&p, 2, TYPE_S, TYPE_S, TYPE_S, N);
    static float on_host[N * N];
    scalift_vector column;
    MUST_SUCCEED(scalift_vector_column(&column, &p.d.layout, 1, 1));
    test_settings.device_memory = 4 * KIB;
    EXPECT_FAILURE(SCALIFT_OUT_OF_MEMORY, "SCALIFT_DEVICE_MEMORY",
                   scalift_gemv(test_handle(), 'N', N, N, &one, on_host, 1, 1, &p.a.layout, p.b.local.data,
                                &column, &zero, p.d.local.data, &column));
    finish(&p, false);
}

static void own_workspace(void)
{
    for (int side = 1; side <= 2; side++) {
        product p;
        size_t device_bytes = 0, host_bytes = 0;
        void *device = NULL;
        if (!prepare(&p, side, TYPE_E4M3, TYPE_E4M3, TYPE_S, N))
            continue;
        MUST_SUCCEED(scalift_begin_workspace_query(test_handle()));
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(scalift_end_workspace_query(test_handle(), &device_bytes, &host_bytes));
        EXPECT((device_bytes > 0) == (my_rank == 0), "%zu bytes", device_bytes);
        MUST_SUCCEED(scalift_malloc(test_handle(), SCALIFT_MEMORY_DEVICE, device_bytes, &device));
        MUST_SUCCEED(scalift_set_workspace(test_handle(), device, device_bytes, NULL, 0));
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        MUST_SUCCEED(scalift_set_workspace(test_handle(), NULL, 0, NULL, 0));
        MUST_SUCCEED(scalift_free(device));
        finish(&p, true);
    }
}

/* Each way of sharing the work, with a GPU for each rank, uses all of them and no bus. */
static void connected_devices(void)
{
    test_settings.transport = TRANSPORT_NCCL;
    test_settings.ranks_per_device = 1;
    product p;
    prepare(&p, 2, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_BFLOAT, 1024);
    int64_t received[4] = {0}, so_far = 0;
    for (int algorithm = SCALIFT_ALGORITHM_AUTO; algorithm <= SCALIFT_ALGORITHM_NO_OVERLAP; algorithm++) {
        MUST_SUCCEED(SET(p, ALGORITHM, int, algorithm));
        MUST_SUCCEED(SET(p, COMMUNICATION_SM_COUNT, int, algorithm == SCALIFT_ALGORITHM_AUTO ? 0 : 2));
        MUST_SUCCEED(scalift_matmul(ARGUMENTS(p)));
        const tally *counts = report_tallies();
        received[algorithm] = counts->peer_bytes - so_far;
        so_far = counts->peer_bytes;
        EXPECT(received[algorithm] > 0 && !counts->bus_bytes, "algorithm %d", algorithm);
    }
    EXPECT(received[SCALIFT_ALGORITHM_AUTO] == received[SCALIFT_ALGORITHM_REDUCE_SCATTER] &&
               received[SCALIFT_ALGORITHM_AUTO] < received[SCALIFT_ALGORITHM_ALL_GATHER],
           "a deep product should split k");
    finish(&p, true);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"unsupported", unsupported},
                                   {"bad-arguments", bad_arguments},
                                   {"candidates", candidates},
                                   {"made-by-hand", made_by_hand},
                                   {"compute-for-one-call", compute_for_one_call},
                                   {"fp4-rules", fp4_rules},
                                   {"bad-attributes", bad_attributes},
                                   {"listed-in-place", listed_in_place},
                                   {"search-preferences", search_preferences},
                                   {"in-one-call", in_one_call},
                                   {"bias-before-rounding", bias_before_rounding},
                                   {"generous-limit", generous_limit},
                                   {"tiny-scales", tiny_scales},
                                   {"all-reduce-in-place", all_reduce_in_place},
                                   {"vectors-keep-the-budget", vectors_keep_the_budget},
                                   {"own-workspace", own_workspace},
                                   {"connected", connected_devices}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
