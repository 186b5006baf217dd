#include "grid/grid.h"

#include "grid/teams.h"
#include "support/log.h"
#include "support/memory.h"

#include <pthread.h>
#include <stdlib.h>

void abort_job(void)
{
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

void mpi_must(int result, const char *call)
{
    if (result == MPI_SUCCESS)
        return;
    char text[MPI_MAX_ERROR_STRING];
    int length;
    log_line("error: %s failed: %s", call,
             MPI_Error_string(result, text, &length) == MPI_SUCCESS ? text : "unknown MPI error");
    abort_job();
}

int world_rank(void)
{
    int rank;
    MPI_MUST(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
    return rank;
}

verdict grid_vote(const grid *grid, status mine, int64_t *minima, int count)
{
    int64_t ballot[1 + MAX_MINIMA] = {(int64_t)(STATUS_COUNT - mine) * grid->size + grid->rank};
    for (int i = 0; i < count; i++)
        ballot[1 + i] = minima[i];
    MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, ballot, 1 + count, MPI_INT64_T, MPI_MIN, grid->comm);
    for (int i = 0; i < count; i++)
        minima[i] = ballot[1 + i];
    return (verdict){(status)(STATUS_COUNT - ballot[0] / grid->size), (int)(ballot[0] % grid->size)};
}

/* Runs when the program frees the grid. Nothing here waits for another rank. */
static int forget_grid(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)unused;
    grid *grid = value;
    teams_free(grid->teams);
    MPI_MUST(MPI_Comm_free, &grid->comm);
    free(grid);
    return MPI_SUCCESS;
}

/* Context numbers and communicator handles are reused, so only an attribute can identify a grid. */
static int grid_key, cover_key;

static void create_keys(void)
{
    MPI_MUST(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, forget_grid, &grid_key, NULL);
    MPI_MUST(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, forget_grid, &cover_key, NULL);
}

static grid *create_grid(MPI_Comm comm, int key, int cols, verdict *outcome, fault *fault)
{
    grid made = {.cols = cols};
    MPI_MUST(MPI_Comm_dup, comm, &made.comm);
    MPI_MUST(MPI_Comm_set_errhandler, made.comm, MPI_ERRORS_RETURN);
    MPI_MUST(MPI_Comm_rank, made.comm, &made.rank);
    MPI_MUST(MPI_Comm_size, made.comm, &made.size);
    grid *kept = allocate(1, sizeof *kept, fault);
    *outcome = grid_vote(&made, kept ? STATUS_OK : fault->status, NULL, 0);
    if (!kept || outcome->status != STATUS_OK) {
        MPI_MUST(MPI_Comm_free, &made.comm);
        free(kept);
        return NULL;
    }
    *kept = made;
    MPI_MUST(MPI_Comm_set_attr, comm, key, kept);
    return kept;
}

static grid *find_grid(MPI_Comm comm, const int *key, int cols, verdict *outcome, fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    grid *known;
    int found;
    MPI_MUST(MPI_Comm_get_attr, comm, *key, &known, &found);
    return found ? known : create_grid(comm, *key, cols, outcome, fault);
}

grid *grid_of(MPI_Comm comm, int cols, verdict *outcome, fault *fault)
{
    return find_grid(comm, &grid_key, cols, outcome, fault);
}

grid *cover_of(MPI_Comm comm, verdict *outcome, fault *fault)
{
    return find_grid(comm, &cover_key, 1, outcome, fault);
}
