/* Each way in which a call can use several GPUs, side by side. */
#include "tools/bench/bench.h"

#include "api/scalift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_first_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank == 0;
}

static void show_path(int level, const char *routine, const char *message)
{
    static char last[300];
    (void)level, (void)routine;
    if (is_first_rank() && strncmp(message, last, sizeof last - 1) != 0)
        printf("  [%s]\n", message);
    snprintf(last, sizeof last, "%s", message);
}

bool compare_multi_gpu(int order, options given)
{
    static const struct {
        const char *transport, *cusolvermp, *eigensolver_devices, *routines[5];
        bool has_little_memory;
    } ways[] = {{"mpi", "never", "1", {"dgemm", "dpotrf", "dgesv", "dgeqrf", "dsyevd"}},
                {"nccl", "always", "all", {"dgemm", "dpotrf", "dgesv", "dgeqrf", "dsyevd"}},
                {"auto", "never", "auto", {"dgesv"}, true}};
    bool all_right = !scalift_logger_set_callback(show_path) && !scalift_logger_set_level(SCALIFT_LOG_PATH);
    given.grid = grid_create(given.grid.rows, given.grid.cols);
    given.times_stock = false;
    change_setting(&given, "OFFLOAD", "always");
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        char budget[32] = "auto", text[40];
        if (ways[i].has_little_memory)
            snprintf(budget, sizeof budget, "%.0fK",
                     fmax(256, (double)order * order * sizeof(double) / 2 / 1024));
        change_setting(&given, "TRANSPORT", ways[i].transport);
        change_setting(&given, "CUSOLVERMP", ways[i].cusolvermp);
        change_setting(&given, "EIGENSOLVER_DEVICES", ways[i].eigensolver_devices);
        change_setting(&given, "DEVICE_MEMORY", budget);
        if (is_first_rank())
            printf("TRANSPORT=%s CUSOLVERMP=%s EIGENSOLVER_DEVICES=%s DEVICE_MEMORY=%s\n", ways[i].transport,
                   ways[i].cusolvermp, ways[i].eigensolver_devices, budget);
        for (int k = 0; k < 5 && ways[i].routines[k]; k++) {
            snprintf(text, sizeof text, "%s:%d", ways[i].routines[k], order);
            all_right &= follow_case(text, &given, true);
        }
    }
    static const char *const changed[] = {"SCALIFT_OFFLOAD", "SCALIFT_TRANSPORT", "SCALIFT_CUSOLVERMP",
                                          "SCALIFT_EIGENSOLVER_DEVICES", "SCALIFT_DEVICE_MEMORY"};
    for (size_t i = 0; i < sizeof changed / sizeof *changed; i++)
        if (!getenv(changed[i]) || scalift_set_setting(changed[i], getenv(changed[i])))
            change_setting(&given, changed[i], "");
    Cblacs_gridexit(given.grid.context);
    return !scalift_logger_set_level(SCALIFT_LOG_OFF) && all_right;
}
