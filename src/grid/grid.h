/* A process grid, and how its ranks agree. */
#ifndef SCALIFT_GRID_H
#define SCALIFT_GRID_H

#include "device/device.h"
#include "mpi/handle.h"

#include <mpi.h>
#include <stdint.h>

/* After an MPI error the ranks can no longer agree on anything, so the job ends with a message. */
#define MPI_MUST(call, ...) mpi_must(call(__VA_ARGS__), #call)
void mpi_must(int result, const char *call);
_Noreturn void abort_job(void);
bool mpi_is_running(void);
bool is_intercommunicator(MPI_Comm comm);
int world_rank(void);

typedef struct teams teams;

typedef struct grid {
    mpi_handle comm; /* private; rank = row * cols + col. Null for a lone rank that does without MPI */
    int rank, size, cols;
    teams *teams;             /* NULL until a call first needs a device */
    bool lacks_device;        /* some rank has none, and all know it */
    struct grid *next_layout; /* of the same ranks */
} grid;

/* The outcome of a vote, the same on all ranks: the gravest status, and the first rank that reported it. */
typedef struct {
    status status;
    int rank;
} verdict;

/* The grid over `comm`, which keeps it until `comm` is freed. The first use is collective; it returns
 * NULL on every rank if one has no memory. */
grid *grid_of(MPI_Comm comm, int cols, verdict *outcome, fault *fault);

/* As grid_of, but one column, which is kept apart from any other grid that `comm` has. */
grid *cover_of(MPI_Comm comm, verdict *outcome, fault *fault);

/* Collective. The ranks of `comm` as a grid with `cols` columns, in which this one has the given rank. */
grid *layout_over(MPI_Comm comm, int cols, int rank, verdict *outcome, fault *fault);

/* This rank by itself, and the end of it. */
grid *grid_without_mpi(fault *fault);
void grid_free_without_mpi(grid *lone);

static inline bool all_complete(int count, MPI_Request *requests)
{
    int complete = true;
    for (int i = 0; complete && i < count; i++)
        MPI_MUST(MPI_Test, &requests[i], &complete, MPI_STATUS_IGNORE);
    return complete;
}

/* Collective. Like grid_vote, they call no MPI for a grid of one rank. */
void grid_broadcast(const grid *grid, void *data, size_t bytes, int root);
void grid_reduce(const grid *grid, void *data, int64_t count, MPI_Datatype type, MPI_Op operation);

/* Collective. Each value becomes the largest of the ranks' magnitudes, or a NaN among them. */
void grid_largest(const grid *grid, double *values, int64_t count);

enum { MAX_MINIMA = 15 };

/* Collective. Also replaces each of `minima` by its least value on any rank. */
verdict grid_vote(const grid *grid, status mine, int64_t *minima, int count);

/* The same for a vote to which some rank may never come. It warns after a long wait, and is a little slower.
 */
verdict grid_first_vote(const grid *grid, status mine, int64_t *minima, int count);

#endif
