/* Grids of one rank that share a small device. Runs on 4 ranks. The device's memory is counted across the
 * processes, by functions that take the place of the library's. */
#include "../support/driver_call.h"

#include "runtime/device_memory.h"
#include "support/hash.h"
#include "support/log.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEVICE_BYTES (1024 * MIB)

static struct {
    _Atomic int64_t used, refusals;
} after_mpi, *shared;

/* The device's owner allocates for all ranks, each on a thread. */
static _Thread_local struct {
    void *memory;
    int64_t bytes;
} allocations[16];

static backend real, rigged;
static int warnings;

void log_line(const char *format, ...)
{
    warnings += strstr(format, "less device memory") != NULL;
}

/* Its own identity keeps other tests' calls out of the ledger. */
ledger ledger_open(device_id id, ledger_subject subject)
{
    snprintf((char *)id.bytes, sizeof id.bytes, "job %d", getppid());
    return REAL(ledger_open)(id, subject);
}

static bool measure_memory(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault)
{
    (void)device, (void)fault;
    *total_bytes = DEVICE_BYTES;
    *free_bytes = DEVICE_BYTES - shared->used;
    return true;
}

static void *allocate_counted(device *device, int64_t bytes, fault *fault)
{
    int slot = 0;
    while (allocations[slot].memory)
        slot++;
    allocations[slot].bytes = bytes;
    shared->used += bytes;
    EXPECT(shared->used <= DEVICE_BYTES, "the device is overdrawn");
    return allocations[slot].memory = real.allocate(device, bytes, fault);
}

static void release_counted(device *device, void *memory)
{
    real.release(device, memory);
    for (int slot = 0; slot < COUNT_OF(allocations); slot++)
        if (allocations[slot].memory == memory) {
            shared->used -= allocations[slot].bytes;
            allocations[slot].memory = NULL;
        }
}

const backend *backend_load(int64_t which, fault *fault)
{
    const backend *loaded = REAL(backend_load)(which, fault);
    if (loaded && !rigged.open) {
        rigged = real = *loaded;
        rigged.measure_memory = measure_memory;
        rigged.allocate = allocate_counted;
        rigged.release = release_counted;
    }
    return loaded ? &rigged : NULL;
}

void wait_for_room(patience *waited, int64_t key)
{
    shared->refusals++;
    REAL(wait_for_room)(waited, key);
}

static test_grid set_up(void)
{
    MPI_Win window;
    MPI_Win_allocate_shared(my_rank ? 0 : sizeof *shared, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
    MPI_Win_shared_query(window, 0, &(MPI_Aint){0}, &(int){0}, &shared);
    if (!my_rank)
        shared->used = shared->refusals = 0;
    test_grid own = {0};
    for (int rank = 0; rank < world_size; rank++) {
        test_grid made = grid_of_ranks(&rank, 1, 1);
        own = rank == my_rank ? made : own;
    }
    watch_paths();
    MPI_Barrier(MPI_COMM_WORLD);
    return own;
}

/* It plans with some 100 MiB. The ranks that `gather` start together. */
static uint64_t solve(test_grid grid, bool gathers)
{
    driver_case c = driver_plain("gesv", TYPE_Z, 200);
    c.nrhs = 12000;
    driver_call x = driver_prepare(&c, grid);
    if (gathers)
        MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(driver_run(OURS, &x).device_calls == 1 && !x.info, "the engine did not answer");
    uint64_t hash = hash_bytes(EMPTY_HASH, x.b.data, x.b.bytes);
    driver_free(&x);
    return hash;
}

/* What the program holds leaves room for one call's plan. */
static void calls_take_turns(void)
{
    test_grid grid = set_up();
    uint64_t alone = my_rank ? 0 : solve(grid, false);
    MPI_Bcast(&alone, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (!my_rank)
        shared->used += DEVICE_BYTES - 480 * MIB;
    for (int round = 0; round < 3; round++)
        EXPECT(solve(grid, true) == alone && !was_served("in passes"), "the call went another way");
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(shared->refusals > 0 && !warnings, "%d warnings after %ld waits", warnings,
           (long)shared->refusals);
    shared = &after_mpi; /* The owner frees the others' memory as they exit. */
}

static void program_holds_memory(void)
{
    test_grid grid = set_up();
    if (my_rank)
        return;
    shared->used +=
        DEVICE_BYTES - (290 + 24 * (test_settings.backend == BACKEND_CUDA)) * MIB; /* cuSOLVER's workspace */
    solve(grid, false);
    solve(grid, false);
    EXPECT(was_served("in passes") && warnings == 1 && !shared->refusals, "%d warnings after %ld waits",
           warnings, (long)shared->refusals);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"calls-take-turns", calls_take_turns},
                                   {"program-holds-memory", program_holds_memory}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
