/* Runs one call's uploads, device tasks and downloads, overlapped.
 *
 * Every rank of the grid records the same operations in the same order, for all teams. The result is as if
 * each team's operations ran one by one: the pipeline finds their dependencies from the views. Operations
 * of different teams are unordered, unless a fence or pipeline_follow separates them.
 *
 * A failure does not stop the sequence. The rank that failed keeps its counters moving, so nobody waits
 * for ever, and the next vote tells the others. */
#ifndef SCALIFT_PIPELINE_H
#define SCALIFT_PIPELINE_H

#include "device/task.h"
#include "grid/grid.h"
#include "support/report.h"

typedef struct pipeline pipeline;

enum { MAX_OPERANDS = 3 };

typedef struct {
    int64_t least_tile_bytes;  /* what the algorithm cannot do without */
    int64_t wanted_tile_bytes; /* more would not help it */
    /* Something each rank knows only of itself. Stays true if it holds on all of them. */
    bool claim;
    uint32_t digest;      /* of the global arguments; the call is declined if ranks differ */
    const task *solver;   /* the shape of the largest solver task, if any; solvers run on the first team */
    bool first_team_only; /* the others then need no room */
    const view *operands;
    int operand_count;
} pipeline_request;

/* Collective; the grid has teams. Returns NULL on all ranks if any has or meets a fault. */
pipeline *pipeline_open(const grid *grid, pipeline_request *request, verdict *outcome, fault *fault);

typedef enum { CALL_DONE, CALL_FAILED_UNTOUCHED, CALL_FAILED_WRITTEN } call_result;

/* Collective. Finishes all operations, and gives the same result on every rank. Only leaders see traffic. */
call_result pipeline_close(pipeline *p, verdict *outcome, traffic *moved);

const grid *pipeline_grid(const pipeline *p);
int pipeline_teams(const pipeline *p);

/* Transfers smaller than this do not fill the bus. */
int64_t pipeline_chunk_bytes(const pipeline *p);

/* Device memory is a stack, laid out alike on every team. */
int64_t pipeline_room(const pipeline *p);
int64_t tile_bytes(element_type type, int64_t rows, int64_t cols);

/* A general tile on team 0, stored in the same orientation as `like` so that moving it transposes nothing. */
view pipeline_tile(pipeline *p, view like, int64_t rows, int64_t cols);

static inline view on_team(view tile, int team)
{
    tile.team = team;
    return tile;
}

/* A column on team 0 for pivots, eigenvalues and the like. */
view pipeline_column(pipeline *p, int64_t bytes);
int64_t column_bytes(int64_t bytes);

/* A column of integers that every rank has, as a host view. */
view pipeline_replicated(pipeline *p, int *values, int64_t count);

/* A fence, after which the tiles made since pipeline_room gave `room` are gone. */
void pipeline_release(pipeline *p, int64_t room);

/* tile = host, where `host` is stored. If several teams get the same view with nothing recorded between, it
 * crosses the bus once where their devices can pass it on. */
void pipeline_upload(pipeline *p, view host, view tile);

/* host = tile + beta host, where `host` is stored. */
void pipeline_download(pipeline *p, view tile, scalar beta, view host);

/* On the team of work.c. */
void pipeline_run(pipeline *p, task work);

/* Collective, and a fence. Runs a solver task and returns its INFO, or SOLVER_FAILED if any rank has a fault.
 */
enum { SOLVER_FAILED = -1 };
int64_t pipeline_solve(pipeline *p, task work);

/* Collective, and a fence. Gives every rank a short column of the first team, in memory that is not the
 * user's. Returns false if any rank has a fault. */
bool pipeline_fetch(pipeline *p, view column, void *copy);

/* Collective, and a fence. Zeroed memory for free(), on all ranks or on none. None is no fault. */
void *pipeline_allocate(pipeline *p, int64_t count, int64_t size);

/* For all ranks alike. Leaves the call to ScaLAPACK, unless it has begun to write; says which. */
bool pipeline_decline(pipeline *p);

/* Later downloads of `team` reach memory after those recorded so far for `earlier_team`. */
void pipeline_follow(pipeline *p, int team, int earlier_team);

/* Returns when this rank has done its part of everything recorded. That orders all access to the user's
 * arrays without any message, because each element is only ever touched by the rank that owns it. */
void pipeline_fence(pipeline *p);

#endif
