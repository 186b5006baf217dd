/* Runs one call's uploads, device tasks and downloads, overlapped.
 *
 * Every rank of the grid runs the same algorithm. Transfers and fences are collective. Tasks and collectives
 * are those of the rank's own team, and only its leader keeps them. The result is as if each team's
 * operations ran one by one: their dependencies are found from the views.
 *
 * A failure does not stop the sequence. The rank that failed keeps its counters moving, so nobody waits
 * for ever, and the next vote tells the others. */
#ifndef SCALIFT_PIPELINE_H
#define SCALIFT_PIPELINE_H

#include "grid/teams.h"
#include "pipeline/solver_session.h"
#include "runtime/schedule.h"
#include "staging/arrays.h"
#include "staging/transfer.h"
#include "support/report.h"

typedef struct pipeline pipeline;
typedef struct local_queue local_queue;

/* A device of a handle's own, whose tasks go to the handle's stream. */
typedef struct {
    const backend *backend;
    device *device;
    void *stream;
} stream_device;

/* What the caller of a routine decides, whichever routine it is. */
typedef struct {
    const char *routine;
    int64_t math;
    compute_type compute;
    int communication_sms;             /* the most multiprocessors for a collective, or 0 */
    const stream_device *asynchronous; /* if the call need not wait for its tasks */
    bool follows_stream; /* on several teams: no rank has waited for that stream, and a pipeline goes on it */
    bool has_waited;     /* for something on the device, even if its work then goes on the stream */
    bool insists;        /* on a device */
    bool cannot_forward; /* so the engine answers for singular matrices too */
    bool forwards_no_bad_data;        /* likewise, since the program's library would hang on them */
    bool may_have_subnormal_diagonal; /* in the triangle that it solves with */
    bool may_share_device;            /* with the job's other processes, unless it has device arrays */
    bool has_device_array;            /* on some rank */
    uint32_t digest;                  /* of the global arguments; the call is declined if ranks differ */
    buffer device_workspace, host_workspace;
    user_array arrays[MAX_OPERANDS];
    int array_count;
    /* The pipeline fills these in. */
    const char *method;      /* for the log, or NULL */
    int busy_teams;          /* for the log; 0 for all */
    bool is_short_of_memory; /* on this rank's device, so that the call may not go the planned way */
} call_terms;

/* Whether a singular, indefinite or non-finite matrix gets its answer from the engine. */
static inline bool answers_for_bad_data(const call_terms *terms)
{
    return terms->cannot_forward || terms->forwards_no_bad_data;
}

/* Device memory as a stack, laid out alike on every team. */
typedef struct {
    char *data; /* NULL unless this rank leads */
    int64_t capacity, room;
    int64_t least_room; /* so far */
    int last_array;
    view exchange_buffers[2]; /* with several teams */
    int64_t exchanges;
} tile_stack;

/* Only the files of this folder touch the members. */
struct pipeline {
    const grid *grid;
    call_terms *terms;
    fault *fault;
    int teams, team;
    int64_t chunk_bytes;
    tile_stack tiles;
    bool is_in_place, is_trial;
    solver_list solvers; /* that a trial has met */
    const solver_session *session;
    local_queue *queue;      /* which takes all tasks at once, or NULL */
    struct staging *staging; /* NULL in a trial, and with a queue */
    view download_factors;   /* or empty */
    int64_t repeated_bytes;  /* of this team's uploads, that other teams could have passed on */

    /* A leader's. */
    struct device_context *context;
    struct runtime *runtime;
    struct comm_lane *comm; /* with several teams */
    local_queue *stream;    /* whose device and memory it uses, if it follows a stream */
};

/* It runs first in trials, which count its memory, and then for real. So it leaves its problem as it was,
 * apart from the results. */
typedef void algorithm(pipeline *p, void *problem);

typedef enum {
    FITS_ANY_ROOM,   /* it works in passes where it lacks the room that it wants */
    NEEDS_ALL_ROOM,  /* that it wants */
    TAKES_LEAST_ROOM /* because more would serve only the steps that it seldom takes */
} appetite;

typedef struct {
    algorithm *run;
    void *problem;
    appetite appetite;
    int busy_teams;         /* If not 0, only the first so many need room */
    bool wants_connection;  /* between the devices, from the start */
    bool plans_for_teams;   /* so it is counted with all of them, and not as if one had all the work */
    bool can_work_in_place; /* on a lone rank's device arrays, where they lie */
    bool has_alternative;   /* which is better than a budget that leaves only tiny chunks */
    bool *claim; /* If set, something that each rank knows only of itself. It stays true if it holds on all */
    const solver_session *session; /* of cuSOLVERMp, or NULL */
    int64_t headroom_bytes;        /* that must stay free on each device */
} pipeline_request;

/* Collective; the grid has teams. Waits while other calls hold the room. Returns NULL on all ranks if any has
 * or meets a fault. */
pipeline *pipeline_open(const grid *grid, call_terms *terms, const pipeline_request *request,
                        verdict *outcome, fault *fault);

/* Local. The device workspace with which that call would have all that it wants; 0 unless this rank leads. */
int64_t pipeline_measure(const grid *grid, call_terms *terms, const pipeline_request *request, fault *fault);

/* Whether all that this rank holds of the arrays is on its device, and within the reach of BLAS's integers.
 * The second also demands a grid of one rank. */
bool has_parts_on_device(const teams *teams, const call_terms *terms);
bool can_work_in_place(const teams *teams, const call_terms *terms);

/* The operand as a tile, if the call works in place; else unchanged. */
view pipeline_in_place(const pipeline *p, view operand);

/* Collective. Finishes all operations, and says whether any has written the program's arrays. That and the
 * outcome are the same on every rank. Only leaders see traffic. */
bool pipeline_close(pipeline *p, verdict *outcome, traffic *moved);

static inline const grid *pipeline_grid(const pipeline *p)
{
    return p->grid;
}

static inline int pipeline_teams(const pipeline *p)
{
    return p->teams;
}

static inline int pipeline_team(const pipeline *p)
{
    return p->team;
}

/* Transfers smaller than this do not fill the bus. */
static inline int64_t pipeline_chunk_bytes(const pipeline *p)
{
    return p->chunk_bytes;
}

bool pipeline_fears_subnormals(const pipeline *p);

/* Device memory is a stack, laid out alike on every team. What is taken is a column of bytes, and a new
 * array. */
int64_t pipeline_room(const pipeline *p);
view pipeline_take(pipeline *p, int64_t bytes);

/* A fence, after which what was taken since pipeline_room gave `room` is gone. */
void pipeline_release(pipeline *p, int64_t room);

/* With several teams: one of two such columns in turn, apart from the stack. */
view pipeline_exchange_buffer(pipeline *p);

/* All parts are of one array. */
void pipeline_upload(pipeline *p, transfers all);
void pipeline_download(pipeline *p, transfers all);

/* For several teams whose arrays are all on their devices. Later downloads make alpha tile + beta host, with
 * the two factors of this column, as TASK_TRANSFORM takes them. They read `host` unless their own beta is
 * zero. An empty view ends that. */
static inline void pipeline_scale_downloads(pipeline *p, view factors)
{
    p->download_factors = factors;
}

/* In LANE_COMPUTE or LANE_PRIORITY. Does nothing if work->c is empty or elsewhere. */
void pipeline_run_in(pipeline *p, lane_id lane, const task *work);

static inline void pipeline_run(pipeline *p, task work)
{
    pipeline_run_in(p, LANE_COMPUTE, &work);
}

/* Collective. Readies the groups for pipeline_communicate. It is a fence if they lack their link. */
void pipeline_link(pipeline *p, team_group group);

/* All teams of this team's group call it, for tiles of one shape. The collective takes the memory from the
 * tile's first element to its last, so nothing else may lie between its columns. `root` is a position. A
 * group for which the tile is elsewhere does nothing. */
void pipeline_communicate(pipeline *p, collective_kind kind, team_group group, int root, view tile);

/* Collective. Whether passing parts of this array within the groups beats uploading them again. If so, the
 * groups are readied. If not, `bytes` counts towards the traffic after which NCCL is started. */
bool pipeline_can_share(pipeline *p, const view *host, team_group group, int64_t bytes);

/* Whether to plan for fast messages between the devices. A plan decides the order of sums, so this ignores a
 * connection that only earlier calls have brought about. */
bool pipeline_expects_connection(const pipeline *p);

/* Collective, and a fence. Runs a solver task and returns its INFO, or SOLVER_FAILED if any rank has a fault.
 */
enum { SOLVER_FAILED = -1 };
int64_t pipeline_solve(pipeline *p, task work);

/* The problem for which cuSOLVERMp is open, or NULL. */
const cusolvermp_problem *pipeline_cusolvermp(const pipeline *p);

#define CUSOLVERMP_METHOD "with cuSOLVERMp"

/* As pipeline_solve, for that solver, whose workspace comes from the stack. See cusolvermp_operands. */
int64_t pipeline_solve_in_cusolvermp(pipeline *p, view a, view numbers);

/* As pipeline_solve, for earlier tasks, which left their INFO in a column on each team. Element i counts from
 * i * stride, and the least that is not 0 is returned. */
int64_t pipeline_first_info(pipeline *p, view infos, int64_t stride);

/* Collective, and a fence. Each leader finds its device's algorithms for a matmul task, and has their number
 * returned; other ranks get 0. If one finds none, the call fails as unsupported, with `name` in the message.
 */
int pipeline_list_algorithms(pipeline *p, const task *work, matmul_choice *found, int capacity,
                             const char *name);

/* Collective, and a fence. For each element of a short FP64 column, which is a NaN or not negative, the
 * largest of the teams' copies. */
void pipeline_largest(pipeline *p, view column, double *largest);

/* Collective, and a fence. Gives every rank a short column of the first team, in memory that is not the
 * user's. Returns false if any rank has a fault. */
bool pipeline_fetch(pipeline *p, view column, void *copy);

/* As pipeline_fetch, for a vector whose indices are dealt out as in `dealt`. Each team has its part in `own`,
 * unless that is elsewhere. Of an element's copies, only one may differ from zero. */
bool pipeline_gather(pipeline *p, view own, dimension dealt, void *copy);

/* As pipeline_gather, for FP64 elements whose copies are added up. */
bool pipeline_add_up(pipeline *p, view own, dimension dealt, double *sums);

/* The other way, and a fence: each team's column gets its own elements of a vector that every rank has. */
void pipeline_deal(pipeline *p, const void *vector, dimension dealt, view own);

/* Collective, and a fence. Zeroed memory for free(), on all ranks or on none. None is no fault. */
void *pipeline_allocate(pipeline *p, int64_t count, int64_t size);

/* For all ranks alike. Leaves the call to ScaLAPACK, unless it has begun to write or cannot be forwarded;
 * says which. */
bool pipeline_decline(pipeline *p, const char *reason);

/* For all ranks alike, before anything is written. The call fails where it cannot be forwarded. */
void pipeline_refuse(pipeline *p, status cause, const char *reason);

void pipeline_note_method(pipeline *p, const char *method);

/* Whether this rank has a fault. After a collective step that failed, all have. */
bool pipeline_has_failed(const pipeline *p);

/* Returns when this rank has done its part of everything recorded. That orders all access to the user's
 * arrays without any message, because each element is only ever touched by the rank that owns it. */
void pipeline_fence(pipeline *p);

#endif
