/* A grid over the processes of an NCCL communicator. Ranks agree through MPI, so NCCL serves only to find out
 * which ranks of MPI_COMM_WORLD they are. */
#include "api/communicator.h"

#include "device/collective.h"
#include "grid/assignment.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/settings.h"

#include <dlfcn.h>
#include <stdlib.h>

/* From nccl.h, which a build need not have. */
enum { NCCL_SUCCESS = 0, NCCL_IN_PROGRESS = 7, NCCL_INT32 = 2 };

typedef struct {
    int (*CommCount)(void *comm, int *count);
    int (*CommUserRank)(void *comm, int *rank);
    int (*CommCuDevice)(void *comm, int *ordinal);
    int (*CommGetAsyncError)(void *comm, int *state);
    int (*AllGather)(const void *own, void *all, size_t count, int type, void *comm, void *stream);
    const char *(*GetErrorString)(int result);
    void *comm;
    int size, rank, ordinal;
} nccl_group;

/* The communicator means something only to the copy of NCCL that made it, so none is loaded here. That copy
 * may also lie within the program or another library. */
static bool find_functions(nccl_group *g, fault *fault)
{
    void *loaded = dlopen(NCCL_LIBRARY, RTLD_LAZY | RTLD_NOLOAD), *library = loaded ? loaded : RTLD_DEFAULT;
#define FIND(name) (*(void **)&g->name = dlsym(library, "nccl" #name))
    bool has_all = FIND(CommCount) && FIND(CommUserRank) && FIND(CommCuDevice) && FIND(CommGetAsyncError) &&
                   FIND(AllGather) && FIND(GetErrorString);
    if (loaded)
        dlclose(loaded);
    return has_all || fail(fault, STATUS_UNSUPPORTED, "the program has not loaded NCCL as a shared library");
}

/* A communicator that is set not to block answers later. */
static bool nccl_ok(const nccl_group *g, int result, const char *call, fault *fault)
{
    for (int state = result; result == NCCL_IN_PROGRESS; sched_yield()) {
        result = g->CommGetAsyncError(g->comm, &state);
        result = result == NCCL_SUCCESS ? state : result;
    }
    return result == NCCL_SUCCESS ||
           fail(fault, STATUS_DEVICE_ERROR, "nccl%s: %s", call, g->GetErrorString(result));
}

#define NCCL(call, ...) nccl_ok(g, g->call(__VA_ARGS__), #call, fault)

/* Collective. `ranks` has this rank's entry, and gets all others. It uses the default stream. */
static bool gather(const nccl_group *g, int *ranks, fault *fault)
{
    const memory_operations *gpu = device_memory_operations();
    if (!gpu) /* Without a driver there is only a stand-in for NCCL, whose memory is the host's. */
        return NCCL(AllGather, ranks + g->rank, ranks, 1, NCCL_INT32, g->comm, NULL);
    device_id id;
    int64_t bytes = g->size * (int64_t)sizeof *ranks;
    pick_device(BACKEND_CUDA, g->ordinal, 0, &id, fault);
    int *there = failed(fault) ? NULL : gpu->allocate(id, bytes, fault);
    if (!there)
        return false;
    if (gpu->copy(id, (rectangle_copy[]){contiguous_copy(there, ranks, bytes)}, fault) &&
        NCCL(AllGather, there + g->rank, there, 1, NCCL_INT32, g->comm, NULL) &&
        gpu->wait(id, &(void *){NULL}, fault))
        gpu->copy(id, (rectangle_copy[]){contiguous_copy(ranks, there, bytes)}, fault);
    return gpu->release(id, there, fault) && !failed(fault);
}

static bool are_distinct(const int *ranks, int count, int world_size, fault *fault)
{
    bool *is_taken = allocate(world_size, sizeof *is_taken, fault);
    for (int i = 0; is_taken && i < count && !failed(fault); i++)
        if (ranks[i] < 0 || ranks[i] >= world_size || is_taken[ranks[i]])
            fail(fault, STATUS_INVALID, "the ranks of nccl must be different processes of MPI_COMM_WORLD");
        else
            is_taken[ranks[i]] = true;
    free(is_taken);
    return !failed(fault);
}

/* Collective over those ranks alone. */
static MPI_Comm communicator_over(const int *ranks, int count)
{
    enum { UNUSUAL_TAG = 0x5CA1 };
    MPI_Group world, members;
    MPI_Comm made;
    MPI_MUST(MPI_Comm_group, MPI_COMM_WORLD, &world);
    MPI_MUST(MPI_Group_incl, world, count, ranks, &members);
    MPI_MUST(MPI_Comm_create_group, MPI_COMM_WORLD, members, UNUSUAL_TAG, &made);
    MPI_MUST(MPI_Group_free, &members);
    MPI_MUST(MPI_Group_free, &world);
    return made;
}

/* Collective. The same processes in the same order, or null after a fault. */
static MPI_Comm twin_of(nccl_group *g, fault *fault)
{
    int world_size = ranks_of(MPI_COMM_WORLD).size;
    if (!find_functions(g, fault) || !NCCL(CommCount, g->comm, &g->size) ||
        !NCCL(CommUserRank, g->comm, &g->rank) || !NCCL(CommCuDevice, g->comm, &g->ordinal))
        return MPI_COMM_NULL;
    if (g->size > world_size) {
        fail(fault, STATUS_INVALID, "nccl has %d ranks, and MPI_COMM_WORLD only %d", g->size, world_size);
        return MPI_COMM_NULL;
    }
    int *ranks = allocate(g->size, sizeof *ranks, fault);
    if (!ranks)
        return MPI_COMM_NULL;
    ranks[g->rank] = world_rank();
    MPI_Comm twin = gather(g, ranks, fault) && are_distinct(ranks, g->size, world_size, fault)
                        ? communicator_over(ranks, g->size)
                        : MPI_COMM_NULL;
    free(ranks);
    return twin;
}

scalift_status scalift_grid_from_nccl(scalift_handle *handle, void *nccl, int rows, int cols,
                                      scalift_order order, scalift_grid **grid)
{
    if (!REQUIRE_POINTER(nccl) ||
        !REQUIRE(mpi_is_running(), "MPI is not running, and a grid of several ranks needs it beside NCCL"))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    nccl_group group = {.comm = nccl};
    MPI_Comm comm = twin_of(&group, &fault);
    if (comm == MPI_COMM_NULL)
        return outcome_of(__func__, &fault);
    if (is_alive(handle) && handle->backend == BACKEND_CUDA && handle->ordinal != group.ordinal)
        fail(&fault, STATUS_INVALID, "handle is for GPU %d, and nccl for GPU %d", handle->ordinal,
             group.ordinal);
    scalift_status status =
        grid_over(__func__, handle, comm, "nccl", (blacs_place){rows, cols}, order, &fault, grid);
    MPI_MUST(MPI_Comm_free, &comm);
    return status;
}
