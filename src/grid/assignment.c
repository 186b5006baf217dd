#include "grid/assignment.h"

#include "support/arithmetic.h"
#include "support/settings.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* FNV-1a. */
static uint64_t hashed(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    return hash;
}

MPI_Comm split_by_key(MPI_Comm comm, const void *key, size_t bytes)
{
    MPI_Comm part;
    MPI_MUST(MPI_Comm_split, comm, (int)(hashed(0xCBF29CE484222325U, key, bytes) % INT_MAX), 0, &part);
    return part;
}

/* A digest of all that decides which devices this process sees. Batch systems hide them by cgroup. */
static uint64_t outlook(void)
{
    uint64_t hash = 1 + (uint64_t)settings_get()->backend;
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        hash = value ? hashed(hash, value, strlen(value) + 1) : hashed(hash, "unset", 5);
    }
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (file) {
        char text[4096];
        hash = hashed(hash, text, fread(text, 1, sizeof text, file));
        fclose(file);
    }
    return hash;
}

typedef struct {
    device_list devices;
    fault fault;
} survey;

/* Kept for the life of the process, as CUDA keeps its own answer. */
static survey own_survey(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static survey surveys[BACKEND_COUNT];
    int64_t which = settings_get()->backend;
    pthread_mutex_lock(&lock);
    survey *known = &surveys[which];
    if (!known->devices.count && !failed(&known->fault)) {
        const backend *backend = backend_load(which, &known->fault);
        if (backend)
            backend->list(&known->devices, &known->fault);
    }
    survey copy = *known;
    pthread_mutex_unlock(&lock);
    return copy;
}

/* Among the whole job's ranks on this node, so that small concurrent grids spread over the devices too. */
static int64_t rank_on_node(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"};
    for (int i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return larger(0, strtol(value, NULL, 10));
    }
    return world_rank();
}

bool assign_device(MPI_Comm node, device_id *chosen, fault *fault)
{
    /* Starting CUDA is slow, so one rank looks for all that would see the same. */
    uint64_t mine = outlook();
    MPI_Comm alike = split_by_key(node, &mine, sizeof mine);
    int rank;
    MPI_MUST(MPI_Comm_rank, alike, &rank);
    survey found = rank == 0 ? own_survey() : (survey){0};
    MPI_MUST(MPI_Bcast, &found, sizeof found, MPI_BYTE, 0, alike);
    MPI_MUST(MPI_Comm_free, &alike);
    if (failed(&found.fault) || !found.devices.count)
        return fail(fault, found.fault.status, "%s", found.fault.detail);
    *chosen = found.devices.ids[rank_on_node() % found.devices.count];
    return true;
}
