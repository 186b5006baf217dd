/* Quantizing, norms and copies of elements at the ends of each type's range. Runs on 4 ranks. */
#include "../support/placement.h"
#include "../support/specimen.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The expected bytes are worked out by hand. The columns have ties, a NaN, an infinity and only zeros. */
static void quantized_by_hand(void)
{
    enum { M = 18, COLUMNS = 4 };
    const float one = 1;
    float given[COLUMNS][M] = {
        {12, 0.5F, 1.5F, 2.5F, 3.5F, 5, 7, 10, -12, -0.25F, -1, [16] = -7, 1}, {1, NAN}, {INFINITY, 448}};
    const uint8_t codes[COLUMNS][M / 2] = {{0x07, 0x22, 0x44, 0x66, 0x8F, 0x09, [8] = 0x2F}, {0}, {0x27}},
                                     scale_codes[2][COLUMNS] = {{0x40, 0x7F, 0x7E}, {0x39}};
    uint8_t packed[COLUMNS][M / 2], written[2][COLUMNS];
    scalift_handle *h = test_handle();
    scalift_grid *grid = NULL;
    scalift_matrix floats, fp4;
    scalift_scale scales = {SCALIFT_SCALE_VEC16, {written, 1, 1}};
    MUST_SUCCEED(scalift_grid_create_local(h, &grid));
    MUST_SUCCEED(scalift_matrix_init(&floats, grid, SCALIFT_FLOAT, M, COLUMNS, M, M, 0, 0, 0));
    MUST_SUCCEED(scalift_matrix_init(&fp4, grid, SCALIFT_FP4_E2M1, M, COLUMNS, M, M, 0, 0, 0));
    MUST_SUCCEED(
        scalift_matrix_init(&scales.values.layout, NULL, SCALIFT_FP8_E4M3, COLUMNS, 2, M, M, 0, 0, 0));
#define QUANTIZE(m, desca, descc, scales) \
    scalift_quantize(h, 'N', m, COLUMNS, &one, given, 1, 1, desca, packed, 1, 1, descc, scales)
    MUST_SUCCEED(QUANTIZE(M, &floats, &fp4, &scales));
    EXPECT_INVALID("scales is null", QUANTIZE(M, &floats, &fp4, NULL));
    EXPECT_INVALID("must be even", QUANTIZE(M - 1, &floats, &fp4, &scales));
    EXPECT_INVALID("a must be real and not FP4", QUANTIZE(M, &fp4, &fp4, &scales));
    EXPECT_UNSUPPORTED("c is FP32, and with VEC16 scales must be FP4 or FP8",
                       QUANTIZE(2, &floats, &floats, &scales));
    scales.mode = SCALIFT_SCALE_VEC128;
    EXPECT_UNSUPPORTED("must be FP8", QUANTIZE(M, &floats, &fp4, &scales));
    scales.mode = SCALIFT_SCALE_ROWS;
    EXPECT_INVALID("must be VEC16, VEC32 or VEC128", QUANTIZE(M, &floats, &fp4, &scales));
    scales.mode = SCALIFT_SCALE_VEC16, scales.values.layout.cols = 1;
    EXPECT_INVALID("scales needs columns 1 to 2", QUANTIZE(M, &floats, &fp4, &scales));
    scales.values.layout.type = SCALIFT_INT8;
    EXPECT_UNSUPPORTED("must be E4M3 or E8M0", QUANTIZE(16, &floats, &fp4, &scales));
    EXPECT(memcmp(packed, codes, sizeof codes) == 0, "the values differ");
    EXPECT(memcmp(written, scale_codes, sizeof written) == 0, "the scales differ");
    MUST_SUCCEED(scalift_grid_destroy(grid));
}

static void norms_do_not_overflow(void)
{
    test_grid blacs = grid_of_world();
    scalift_grid *grid = NULL;
    MUST_SUCCEED(scalift_grid_from_blacs(test_handle(), blacs.context, &grid));
    static const struct {
        element_type type;
        double size;
    } cases[] = {{TYPE_S, 0x1p120}, {TYPE_S, 0x1p-120}, {TYPE_D, 0x1p1000},  {TYPE_D, 0x1p-1000},
                 {TYPE_C, 0x1p120}, {TYPE_Z, 0x1p1000}, {TYPE_HALF, 0x1p15}, {TYPE_BFLOAT, 0x1p120}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        element_type type = cases[i].type, real = real_type(widened(type));
        double complex elements[64], norm = 0;
        for (int e = 0; e < COUNT_OF(elements); e++)
            encode(type, cases[i].size, (char *)elements + e * element_size(type));
        scalift_matrix layout;
        scalift_vector x;
        MUST_SUCCEED(scalift_matrix_init(&layout, grid, (scalift_type)type, 64, 1, 8, 1, 0, 0, 0));
        MUST_SUCCEED(scalift_vector_column(&x, &layout, 1, 1));
        MUST_SUCCEED(scalift_nrm2(test_handle(), 64, elements, &x, &norm));
        EXPECT(fabs(creal(decode(real, &norm)) / cases[i].size - 8) <= 16 * epsilon_of(real), "case %d", i);
    }
    MUST_SUCCEED(scalift_grid_destroy(grid));
}

/* Decoding and encoding would lose FP4 values, FP8's infinities and the payloads of NaNs. */
static void copies_keep_every_bit(void)
{
    enum { N = 128 };
    test_settings.transport = TRANSPORT_MPI;
    for (int members = 1; members <= world_size; members *= 2) {
        test_settings.ranks_per_device = members;
        scalift_grid *grid = NULL;
        MUST_SUCCEED(scalift_grid_create(test_handle(), MPI_COMM_WORLD, 2, 2, SCALIFT_ROW_MAJOR, &grid));
        for (element_type type = 0; type < TYPE_COUNT; type++) {
            scalift_matrix layout;
            size_t bytes = 0;
            MUST_SUCCEED(scalift_matrix_init(&layout, grid, (scalift_type)type, N, N, 32, 32, 0, 0, 0));
            MUST_SUCCEED(scalift_matrix_local_size(&layout, NULL, NULL, &bytes));
            test_matrix from = {.data = malloc(bytes), .bytes = bytes},
                        to = {.data = calloc(1, bytes), .bytes = bytes};
            for (size_t i = 0; i < bytes; i++)
                from.data[i] = (char)(i * 37 + i / 256 + (size_t)my_rank);
            char *old_from = move_to(&from, IN_DEVICE_MEMORY), *old_to = move_to(&to, IN_DEVICE_MEMORY);
            MUST_SUCCEED(scalift_gemr2d(test_handle(), N, N, from.data, 1, 1, &layout, to.data, 1, 1, &layout,
                                        MPI_COMM_WORLD));
            bring_back(&from, old_from), bring_back(&to, old_to);
            EXPECT(memcmp(from.data, to.data, bytes) == 0, "%s changes in teams of %d", type_name(type),
                   members);
            free(from.data), free(to.data);
        }
        MUST_SUCCEED(scalift_grid_destroy(grid));
    }
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"quantized-by-hand", quantized_by_hand},
                                   {"norms-do-not-overflow", norms_do_not_overflow},
                                   {"copies-keep-every-bit", copies_keep_every_bit}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
