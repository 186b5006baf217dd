/* A process grid, and how its ranks agree. */
#ifndef SCALIFT_GRID_H
#define SCALIFT_GRID_H

#include "support/status.h"

#include <mpi.h>
#include <stdint.h>

/* After an MPI error the ranks can no longer agree on anything, so the job ends with a message. */
#define MPI_MUST(call, ...) mpi_must(call(__VA_ARGS__), #call)
void mpi_must(int result, const char *call);
_Noreturn void abort_job(void);
int world_rank(void);

typedef struct teams teams;

typedef struct {
    MPI_Comm comm; /* private; rank = row * cols + col */
    int rank, size, cols;
    teams *teams;      /* NULL until a call first needs a device */
    bool lacks_device; /* some rank has none, and all know it */
} grid;

/* The outcome of a vote, the same on all ranks: the gravest status, and the first rank that reported it. */
typedef struct {
    status status;
    int rank;
} verdict;

/* The grid over `comm`, which keeps it until `comm` is freed. The first use is collective; it returns
 * NULL on every rank if one has no memory. */
grid *grid_of(MPI_Comm comm, int cols, verdict *outcome, fault *fault);

/* Likewise as one column, apart from any grid of another shape that `comm` has. */
grid *cover_of(MPI_Comm comm, verdict *outcome, fault *fault);

enum { MAX_MINIMA = 5 };

/* Collective. Also replaces each of `minima` by its least value on any rank. */
verdict grid_vote(const grid *grid, status mine, int64_t *minima, int count);

#endif
