/* Directed cases of the kinds that have broken similar libraries. Runs on 16 ranks. */
#include "../support/trial.h"

#include <fenv.h>
#include <string.h>

#include <math.h>
#include <stdlib.h>

static const char *const device_routines[] = {"gemm", "hemm", "her2k", "trsm", "trmm"};

static void expect_on_world(trial t, const char *context)
{
    test_grid grid = grid_of_world();
    trial_expect(&t, on_grid(grid), context);
    grid_free(grid);
}

static void plant_nan(test_matrix *operands)
{
    if (operands[2].data)
        element_set(operands[2].type, operands[2].data, NAN);
}

static void beta_zero(void)
{
    /* The first call leaves Inf in the ring and in device memory for the others to stumble on. */
    test_grid grid = grid_of_world();
    trial flood = trial_plain("gemm", TYPE_Z, 150, 150, 150);
    flood.alpha = INFINITY;
    trial_run(&flood, on_grid(grid));
    static const char *const routines[] = {"gemm",  "symm",  "hemm",  "syrk",  "herk",
                                           "syr2k", "her2k", "geadd", "tradd", "tranc"};
    for (int i = 0; i < COUNT_OF(routines); i++) {
        trial t = trial_plain(routines[i], TYPE_Z, 101, 77, 90);
        t.beta = 0;
        trial_expect(&t, on_grid(grid), "beta = 0");
    }
    trial t = trial_plain("gemm", TYPE_D, 100, 100, 100);
    trial_after_call = plant_nan;
    EXPECT(!trial_run(&t, on_grid(grid)).is_correct, "the comparison accepts NaN");
}

static void transpositions(void)
{
    for (int pair = 0; pair < 9; pair++)
        for (int k = 0; k <= 45; k += 45) {
            trial t = trial_plain("gemm", pair % 2 ? TYPE_C : TYPE_Z, 70, 51, k);
            t.transa = "NTC"[pair / 3];
            t.transb = "NTC"[pair % 3];
            t.alpha = CMPLX(0.5, -0.25);
            t.beta = 2;
            expect_on_world(t, "transpositions");
        }
}

static void short_last_tile(void)
{
    test_settings.device_memory = 256 * KIB;
    for (int corner = 0; corner < 27; corner++)
        expect_on_world(trial_plain(device_routines[corner % COUNT_OF(device_routines)], TYPE_Z,
                                    127 + corner % 3, 127 + corner / 3 % 3, 127 + corner / 9),
                        "one off a multiple of the tile");
}

static void operands_in_one_array(void)
{
    for (int i = 0; i < 2 * COUNT_OF(device_routines); i++) {
        trial t = trial_plain(device_routines[i / 2], TYPE_Z, 61, 83, 47);
        t.one_array = true;
        t.seed = (uint64_t)i;
        expect_on_world(t, "one array");
    }
}

static void degenerate_layouts(void)
{
    for (int i = 0; i < trial_routine_count; i++)
        for (int block = 1; block <= 32; block += 31) {
            dice d = {1};
            trial t = trial_plain(trial_routines[i], trial_draw(&d, trial_routines[i]).type, 10, 10, 10);
            t.block = block;
            expect_on_world(t, "block 1, or one block for the whole matrix");
        }
}

static void grid_orders(void)
{
    static const int scattered[] = {13, 2, 7, 0, 9, 4};
    test_grid grids[] = {grid_in_order("R", 3, 5), grid_in_order("C", 3, 5), grid_of_ranks(scattered, 2, 3)};
    trial t = trial_plain("gemm", TYPE_D, 130, 140, 90);
    for (int i = 0; i < COUNT_OF(grids); i++)
        trial_expect(&t, on_grid(grids[i]), "grid order");
}

/* The ranks outside both grids make no call until the end, so waiting for them would hang. */
static void disjoint_grids(void)
{
    test_grid first = grid_of_ranks((const int[]){5, 1, 3, 7}, 2, 2),
              second = grid_of_ranks((const int[]){2, 4, 12}, 1, 3);
    for (int i = 0; i < COUNT_OF(device_routines); i++) {
        trial t = trial_plain(device_routines[i], TYPE_Z, 120, 110, 100);
        trial_expect(&t, on_grid(first.context >= 0 ? first : second), "disjoint grids");
    }
}

static void redistribution_shapes(void)
{
    test_grid square = grid_in_order("R", 4, 4), line = grid_in_order("R", 1, 16);
    test_grid one = grid_of_ranks((const int[]){9}, 1, 1), low = grid_in_order("C", 2, 3);
    test_grid high = grid_of_ranks((const int[]){15, 14, 13, 12}, 4, 1);
    const trial_grids moves[] = {
        {square, line, line}, {square, one, square}, {one, square, line}, {low, high, square}};
    for (int i = 0; i < 2 * COUNT_OF(moves); i++) {
        /* Large enough for several messages between two ranks. */
        trial t = trial_plain(i % 2 ? "trmr2d" : "gemr2d", TYPE_Z, 2500, 170, 0);
        t.block = 0;
        t.seed = (uint64_t)i;
        trial_expect(&t, moves[i / 2], "redistribution");
    }
}

static void unequal_teams_and_budgets(void)
{
    test_settings.ranks_per_device = 3;
    test_grid grid = grid_in_order("R", 2, 2);
    for (int i = 0; i < 2 * COUNT_OF(device_routines); i++) {
        test_settings.device_memory = (my_rank == 3) == i % 2 ? 256 * KIB : 64 * MIB;
        trial t = trial_plain(device_routines[i / 2], TYPE_Z, 210, 190, 170);
        trial_expect(&t, on_grid(grid), "teams of 3 + 1");
    }
}

/* ScaLAPACK finishes such a call without the other ranks, so a program may leave them out. */
static void lone_caller(void)
{
    test_settings.offload = OFFLOAD_AUTO;
    test_grid grid = grid_in_order("R", 1, 2);
    trial t = trial_plain("gemm", TYPE_D, 700, 700, 700);
    t.block = 700;
    if (my_rank == 0) {
        trial_result result = trial_run(&t, on_grid(grid));
        EXPECT(result.is_correct && result.counted.calls == 1 && !result.counted.offloaded,
               "the call was not forwarded");
    }
    trial sum = trial_plain("geadd", TYPE_D, 600, 600, 0);
    if (my_rank == 1)
        trial_expect(&sum, on_grid(grid), "an aligned addition on one rank");
}

static int complaints;

/* Like Netlib's testers, this program replaces the routines that end the job on a bad argument. */
void PB_Cabort(int context, char *routine, int info);
void PB_Cabort(int context, char *routine, int info)
{
    (void)context, (void)routine;
    complaints += info == -1011;
}

static void bad_leading_dimension(void)
{
    test_grid grid = grid_in_order("R", 2, 1);
    if (grid.context < 0)
        return;
    /* Rank 0 holds all the rows, so only it finds the dimension too small. */
    int n = 8, one = 1;
    double alpha = 1, beta = 0;
    test_matrix a = matrix_in_blocks(TYPE_D, grid, n, n, n), c = matrix_copy(&a);
    a.descriptor[8] = 1;
    call_routine(OURS, TYPE_D, "gemm",
                 (void *[MAX_ARGUMENTS]){"N", "N", &n, &n, &n, &alpha, a.data, &one, &one, a.descriptor,
                                         a.data, &one, &one, c.descriptor, &beta, c.data, &one, &one,
                                         c.descriptor});
    EXPECT(complaints == (my_rank == 0) && !counts_of(TYPE_D, "gemm").offloaded,
           "the error was not ScaLAPACK's own");
    matrix_free(&a), matrix_free(&c);
}

/* A copy is no arithmetic, so it must not stop a program that traps. */
static void signalling_nans(void)
{
    test_grid grid = grid_of_world();
    for (int i = 0; i < 8; i++) {
        element_type type = (element_type)(i % 4);
        test_matrix a = matrix_in_blocks(type, grid, 70, 70, 16), c = matrix_copy(&a);
        for (size_t word = 0; word < a.bytes / 8; word++)
            memcpy(a.data + 8 * word,
                   &(uint64_t){real_type(type) == TYPE_S ? 0x7F8000017F800001 : 0x7FF0000000000001}, 8);
        double complex alpha, beta = 0;
        element_set(type, &alpha, 1);
        int n = 70, one = 1;
        feclearexcept(FE_INVALID);
        call_routine(OURS, type, "geadd",
                     (void *[MAX_ARGUMENTS]){i < 4 ? "C" : "N", &n, &n, &alpha, a.data, &one, &one,
                                             a.descriptor, &beta, c.data, &one, &one, c.descriptor});
        EXPECT(!fetestexcept(FE_INVALID) && counts_of(type, "geadd").offloaded == 1 + i / 4, "case %d", i);
        matrix_free(&a), matrix_free(&c);
    }
}

/* Only the first columns exist. A visit to each of the others would not end in time. */
static void wide_trapezoid(void)
{
    test_grid grid = grid_of_world();
    test_matrix a = matrix_in_blocks(TYPE_D, grid, 64, 64, 4), c = matrix_copy(&a);
    int m = 64, n = INT32_MAX - 64, one = 1;
    a.descriptor[3] = c.descriptor[3] = n;
    memset(a.data, 0, a.bytes);
    for (int i = 0; i < 1000; i++)
        call_routine(OURS, TYPE_D, "tradd",
                     (void *[MAX_ARGUMENTS]){"L", "N", &m, &n, &(double){2}, a.data, &one, &one, a.descriptor,
                                             &(double){0}, c.data, &one, &one, c.descriptor});
    EXPECT(counts_of(TYPE_D, "tradd").offloaded == 1000 && *(double *)matrix_element(&c, c.ld - 1, 0) == 0,
           "wrong result");
    matrix_free(&a), matrix_free(&c);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"beta-zero", beta_zero},
                                   {"transpositions", transpositions},
                                   {"short-last-tile", short_last_tile},
                                   {"one-array", operands_in_one_array},
                                   {"degenerate-layouts", degenerate_layouts},
                                   {"grid-orders", grid_orders},
                                   {"disjoint-grids", disjoint_grids},
                                   {"redistribution-shapes", redistribution_shapes},
                                   {"unequal-teams", unequal_teams_and_budgets},
                                   {"lone-caller", lone_caller},
                                   {"signalling-nans", signalling_nans},
                                   {"wide-trapezoid", wide_trapezoid},
                                   {"bad-leading-dimension", bad_leading_dimension}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
