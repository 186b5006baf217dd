/* The bytes that each device moves. Runs on 16 ranks, or on 4 for `connection`. */
#include "../support/trial.h"

#include <math.h>
#include <stdio.h>

/* For the busiest device, in elements. */
typedef struct {
    double bus, peer;
} load;

static load load_of(trial t, int grid_rows, int devices)
{
    test_settings.ranks_per_device = world_size / devices;
    test_grid grid = grid_in_order("R", grid_rows, world_size / grid_rows);
    trial_result result = trial_run(&t, on_grid(grid));
    EXPECT(result.is_correct && result.counted.device_calls == 1, "%s on %d devices: %s", t.routine, devices,
           result.mismatch);
    grid_free(grid);
    double size = (double)element_size(t.type);
    load most = {(double)result.counted.bus_bytes / size, (double)result.counted.peer_bytes / size};
    MPI_Allreduce(MPI_IN_PLACE, &most, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (my_rank == 0)
        printf("%s %d x %d x %d on %d devices: bus %.0f, peers %.0f\n", t.routine, t.m, t.n, t.k, devices,
               most.bus, most.peer);
    return most;
}

/* With p devices, each needs 2 n^2 / sqrt(p) elements of the factors and returns n^2 / p of the result. */
static void two_dimensional_bound(void)
{
    const double n = 1024;
    test_settings.transport = TRANSPORT_MPI;
    for (int p = 1; p <= 16; p *= 4) {
        load most = load_of(trial_plain("gemm", TYPE_S, (int)n, (int)n, (int)n), 4, p);
        double bound = 2 * n * n / sqrt(p) + n * n / p;
        EXPECT(most.bus <= bound && most.bus > 0.8 * bound && most.peer <= most.bus * (p - 1) / p,
               "%d devices", p);
    }
}

/* A connection carries the copies, so each element crosses one bus. */
static void connected_devices(void)
{
    const double n = 1024;
    test_settings.transport = TRANSPORT_NCCL;
    test_settings.device_memory = 8 * MIB; /* for many small chunks */
    trial t = trial_plain("gemm", TYPE_S, (int)n, (int)n, (int)n);
    EXPECT(load_of(t, 2, 4).bus < 1.15 * 3 * n * n / 4, "gemm uploads copies");
    t = trial_plain("trsm", TYPE_S, 256, 960, 0);
    EXPECT(load_of(t, 2, 4).bus < 2 * 256 * 240 + 0.4 * 256 * 256, "trsm uploads copies");
}

static void long_operands_stay(void)
{
    enum { LONG = 20000, SHORT = 24 };
    trial tall = trial_plain("gemm", TYPE_D, LONG, SHORT, SHORT),
          deep = trial_plain("gemm", TYPE_D, SHORT, SHORT, LONG),
          gram = trial_plain("syrk", TYPE_D, 0, SHORT, LONG),
          solve = trial_plain("trsm", TYPE_D, LONG, SHORT, 0);
    deep.transa = gram.transa = 'T';
    solve.side = 'R';
    const trial all[] = {tall, deep, gram, solve};
    for (int i = 0; i < COUNT_OF(all); i++)
        for (int devices = 4; devices <= 16; devices *= 4) {
            load most = load_of(all[i], devices, devices);
            EXPECT(most.peer <= SHORT * SHORT && most.bus < 1.1 * 2 * LONG * SHORT / devices,
                   "case %d on %d devices", i, devices);
        }
}

static void one_upload_for_both_sides(void)
{
    const double n = 600;
    for (int i = 0; i < 4; i++) {
        trial t = trial_plain("gemm", TYPE_Z, (int)n, (int)n, (int)n);
        t.b_is_a = true, t.transa = "NNTC"[i], t.transb = "NCNT"[i];
        EXPECT(load_of(t, 4, 1).bus == 2 * n * n, "%c%c", t.transa, t.transb);
    }
}

/* The first team's part of B has the same indices as A, but other columns. */
static void long_operand_holds_the_short_one(void)
{
    int m = 8, n = 128, one = 1;
    double alpha = 1, beta = 0;
    test_settings.ranks_per_device = 1;
    test_grid grid = grid_in_order("R", 1, 16);
    test_matrix x = matrix_in_blocks(TYPE_D, grid, m, n, 2), c = matrix_copy(&x);
    for (int col = 0; col < x.cols.local_count; col++)
        for (int row = 0; row < m; row++)
            *(double *)matrix_element(&x, row, col) = x.cols.global[col];
    call_routine(OURS, TYPE_D, "gemm",
                 (void *[MAX_ARGUMENTS]){"T", "N", &m, &n, &m, &alpha, x.data, &one, &one, x.descriptor,
                                         x.data, &one, &one, x.descriptor, &beta, c.data, &one, &one,
                                         c.descriptor});
    bool is_right = counts_of(TYPE_D, "gemm").device_calls == 1;
    for (int col = 0; col < c.cols.local_count; col++)
        for (int row = 0; row < m; row++)
            is_right &= *(double *)matrix_element(&c, row, col) == m * row * c.cols.global[col];
    EXPECT(is_right, "wrong, or not on the engine");
    matrix_free(&x), matrix_free(&c);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"two-dimensional-bound", two_dimensional_bound},
                                   {"connected", connected_devices},
                                   {"long-operands-stay", long_operands_stay},
                                   {"long-operand-holds-the-short-one", long_operand_holds_the_short_one},
                                   {"one-upload-for-both-sides", one_upload_for_both_sides}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
