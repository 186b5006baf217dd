#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool shares_eigensolver(void)
{
    return test_settings.eigensolver_devices != SETTING_AUTO;
}

bool forces_distribution(void)
{
    return test_settings.cusolvermp == CUSOLVERMP_ALWAYS || shares_eigensolver();
}

int least_distributed_order(void)
{
    int shape[2] = {0, 0};
    MPI_Dims_create(world_size, 2, shape);
    return shares_eigensolver() ? 32 * ((int)test_settings.eigensolver_devices - 1) + 1 : 32 * shape[0];
}

bool took_asked_path(void)
{
    return !forces_distribution() || was_served(shares_eigensolver() ? "on several GPUs" : "with cuSOLVERMp");
}

static void draw_settings(dice *d, const settings *given)
{
    if (forces_distribution()) {
        test_settings.ranks_per_device =
            given->ranks_per_device == SETTING_AUTO ? 1 : given->ranks_per_device;
        return;
    }
    int team_size = roll(d, 1, world_size + 2);
    if (given->ranks_per_device == SETTING_AUTO)
        test_settings.ranks_per_device = team_size > world_size ? SETTING_AUTO : team_size;
    /* The host back end has a stand-in for NCCL. The real one takes seconds to start, so it runs only on
     * request. */
    if (roll(d, 0, 1) && given->transport == TRANSPORT_AUTO && given->backend == BACKEND_HOST)
        test_settings.transport = TRANSPORT_NCCL;
    else
        test_settings.transport = given->transport;
    static const int64_t budgets[] = {256 * KIB, 256 * KIB,    400 * KIB,   MIB,
                                      3 * MIB,   SETTING_AUTO, SETTING_AUTO};
    dice own = {(uint64_t)roll(d, 0, 1 << 30)};
    own.state += roll(d, 0, 3) ? 0 : (uint64_t)my_rank; /* sometimes every rank has another budget */
    if (given->device_memory == SETTING_AUTO)
        test_settings.device_memory = budgets[roll(&own, 0, COUNT_OF(budgets) - 1)];
}

int run_sweep(int argc, char **argv, sweep_case *run_case)
{
    if (argc < 3 || argc > 4) {
        fprintf(stderr, "usage: %s FIRST_SEED CASES [ROUTINE]\n", argv[0]);
        return EXIT_FAILURE;
    }
    harness_start(MPI_THREAD_SINGLE);
    settings given = test_settings;
    char fixed[180] = "";
    int used = 0;
    if (given.ranks_per_device != SETTING_AUTO)
        used = snprintf(fixed, sizeof fixed, "SCALIFT_RANKS_PER_DEVICE=%ld ", (long)given.ranks_per_device);
    if (given.device_memory != SETTING_AUTO)
        snprintf(fixed + used, sizeof fixed - (size_t)used, "SCALIFT_DEVICE_MEMORY=%ld ",
                 (long)given.device_memory);
    if (given.transport != TRANSPORT_AUTO)
        snprintf(fixed + strlen(fixed), sizeof fixed - strlen(fixed), "SCALIFT_TRANSPORT=%s ",
                 given.transport == TRANSPORT_MPI ? "mpi" : "nccl");
    if (given.eigensolver == EIGENSOLVER_TWO_STAGE)
        snprintf(fixed + strlen(fixed), sizeof fixed - strlen(fixed), "SCALIFT_EIGENSOLVER=two-stage ");
    if (shares_eigensolver())
        snprintf(fixed + strlen(fixed), sizeof fixed - strlen(fixed), "SCALIFT_EIGENSOLVER_DEVICES=%ld ",
                 (long)given.eigensolver_devices);
    if (given.cusolvermp == CUSOLVERMP_ALWAYS)
        snprintf(fixed + strlen(fixed), sizeof fixed - strlen(fixed), "SCALIFT_CUSOLVERMP=always ");
    if (getenv("SPREAD_OUT"))
        snprintf(fixed + strlen(fixed), sizeof fixed - strlen(fixed), "SPREAD_OUT=1 ");
    watch_paths();
    long first = strtol(argv[1], NULL, 10), cases = strtol(argv[2], NULL, 10);
    for (long seed = first; seed < first + cases; seed++) {
        char replay[400];
        snprintf(replay, sizeof replay, "replay with `SCALIFT_BACKEND=%s %smpirun -np %d %s %ld 1 %s`",
                 backend_name(given.backend), fixed, world_size, argv[0], seed, argc > 3 ? argv[3] : "");
        dice d = {(uint64_t)seed};
        draw_settings(&d, &given);
        run_case(&d, argv[3], replay);
    }
    return harness_finish();
}
