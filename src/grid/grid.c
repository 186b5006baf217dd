#include "grid/grid.h"

#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/launcher.h"
#include "support/log.h"
#include "support/memory.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* How long a grid's ranks wait for each other before they say so. */
#define PATIENCE_SECONDS 20

enum { MOST_LAYOUTS = 8 };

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
             MPI_Error_string(result, text, &length) == MPI_SUCCESS ? text : "unknown error, or no MPI runs");
    abort_job();
}

bool mpi_is_running(void)
{
    int has_started, has_ended;
    MPI_MUST(MPI_Initialized, &has_started);
    MPI_MUST(MPI_Finalized, &has_ended);
    return has_started && !has_ended;
}

bool is_intercommunicator(MPI_Comm comm)
{
    int is_inter;
    MPI_MUST(MPI_Comm_test_inter, comm, &is_inter);
    return is_inter;
}

int world_rank(void)
{
    static atomic_int known = -1;
    if (known >= 0 || !mpi_is_running())
        return known >= 0 ? known : (int)larger(launcher_rank(), 0);
    int rank;
    MPI_MUST(MPI_Comm_rank, MPI_COMM_WORLD, &rank);
    known = rank;
    return rank;
}

void grid_broadcast(const grid *grid, void *data, size_t bytes, int root)
{
    if (grid->size > 1)
        MPI_MUST(MPI_Bcast, data, (int)bytes, MPI_BYTE, root, grid->comm);
}

void grid_reduce(const grid *grid, void *data, int64_t count, MPI_Datatype type, MPI_Op operation)
{
    if (grid->size > 1)
        MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, data, (int)count, type, operation, grid->comm);
}

/* Such numbers are in the order of their bits. */
void grid_largest(const grid *grid, double *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]);
    grid_reduce(grid, values, count, MPI_INT64_T, MPI_MAX);
}

/* A rank that runs without this library never comes. One that is merely late is still waited for. */
static void await_aloud(MPI_Request *request)
{
    double deadline = clock_seconds() + PATIENCE_SECONDS;
    int has_met = false;
    while (!has_met && clock_seconds() < deadline)
        MPI_MUST(MPI_Test, request, &has_met, MPI_STATUS_IGNORE);
    if (!has_met)
        log_once_per_node("warning: some ranks have not joined a call in %d s. If the job hangs, not all "
                          "ranks of the grid have made the call, or Scalift is not preloaded on all of them; "
                          "start every rank through scalift-run.",
                          PATIENCE_SECONDS);
    MPI_MUST(MPI_Wait, request, MPI_STATUS_IGNORE);
}

static verdict vote(const grid *grid, status mine, int64_t *minima, int count, bool names_a_long_wait)
{
    int64_t ballot[1 + MAX_MINIMA] = {(int64_t)(STATUS_COUNT - mine) * grid->size + grid->rank};
    for (int i = 0; i < count; i++)
        ballot[1 + i] = minima[i];
    if (names_a_long_wait && grid->size > 1) {
        MPI_Request request;
        MPI_MUST(MPI_Iallreduce, MPI_IN_PLACE, ballot, 1 + count, MPI_INT64_T, MPI_MIN, grid->comm, &request);
        await_aloud(&request);
    } else {
        grid_reduce(grid, ballot, 1 + count, MPI_INT64_T, MPI_MIN);
    }
    for (int i = 0; i < count; i++)
        minima[i] = ballot[1 + i];
    return (verdict){(status)(STATUS_COUNT - ballot[0] / grid->size), (int)(ballot[0] % grid->size)};
}

verdict grid_vote(const grid *grid, status mine, int64_t *minima, int count)
{
    return vote(grid, mine, minima, count, false);
}

verdict grid_first_vote(const grid *grid, status mine, int64_t *minima, int count)
{
    return vote(grid, mine, minima, count, true);
}

grid *grid_without_mpi(fault *fault)
{
    grid *lone = allocate(1, sizeof *lone, fault);
    if (lone)
        *lone = (grid){MPI_COMM_NULL, .size = 1, .cols = 1};
    return lone;
}

void grid_free_without_mpi(grid *lone)
{
    if (lone)
        teams_free(lone->teams);
    free(lone);
}

static void free_layouts(grid *first)
{
    for (grid *next; first; first = next) {
        next = first->next_layout;
        teams_free(first->teams);
        MPI_MUST(MPI_Comm_free, &first->comm);
        free(first);
    }
}

/* Runs when the program frees the grid. Nothing here waits for another rank, unless asynchronous calls have
 * left messages under way. */
static int forget_grid(MPI_Comm comm, int key, void *value, void *unused)
{
    (void)comm, (void)key, (void)unused;
    free_layouts(value);
    return MPI_SUCCESS;
}

/* Context numbers and communicator handles are reused, so only an attribute can identify a grid. */
static int grid_key, cover_key;

static void create_keys(void)
{
    MPI_MUST(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, forget_grid, &grid_key, NULL);
    MPI_MUST(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, forget_grid, &cover_key, NULL);
}

/* Takes over the communicator. */
static grid *create_grid(MPI_Comm own, int cols, verdict *outcome, fault *fault)
{
    grid made = {own, .cols = cols};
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
    return kept;
}

static grid *find_grid(MPI_Comm comm, const int *key, int cols, verdict *outcome, fault *fault)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_keys);
    grid *known;
    int found;
    MPI_MUST(MPI_Comm_get_attr, comm, *key, &known, &found);
    if (found)
        return known;
    MPI_Comm own;
    MPI_Request all_have_come;
    MPI_MUST(MPI_Ibarrier, comm, &all_have_come);
    await_aloud(&all_have_come);
    MPI_MUST(MPI_Comm_dup, comm, &own);
    known = create_grid(own, cols, outcome, fault);
    if (known)
        MPI_MUST(MPI_Comm_set_attr, comm, *key, known);
    return known;
}

grid *grid_of(MPI_Comm comm, int cols, verdict *outcome, fault *fault)
{
    return find_grid(comm, &grid_key, cols, outcome, fault);
}

grid *cover_of(MPI_Comm comm, verdict *outcome, fault *fault)
{
    return find_grid(comm, &cover_key, 1, outcome, fault);
}

/* A rank can have the same place in two layouts, so all must recognize one. The newest comes first. */
grid *layout_over(MPI_Comm comm, int cols, int rank, verdict *outcome, fault *fault)
{
    grid *cover = cover_of(comm, outcome, fault), *known[MOST_LAYOUTS] = {0};
    if (!cover)
        return NULL;
    int64_t fits[MOST_LAYOUTS] = {0};
    int count = 0;
    for (grid *layout = cover->next_layout; layout; layout = layout->next_layout) {
        fits[count] = layout->cols == cols && layout->rank == rank;
        known[count++] = layout;
    }
    grid_vote(cover, STATUS_OK, fits, count);
    for (int i = 0; i < count; i++)
        if (fits[i])
            return known[i];
    if (count == MOST_LAYOUTS) {
        free_layouts(known[count - 1]);
        known[count - 2]->next_layout = NULL;
    }
    MPI_Comm own;
    MPI_MUST(MPI_Comm_split, cover->comm, 0, rank, &own);
    grid *made = create_grid(own, cols, outcome, fault);
    if (made) {
        made->next_layout = cover->next_layout;
        cover->next_layout = made;
    }
    return made;
}
