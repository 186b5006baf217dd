/* One call of a routine, through ScaLAPACK's names or the native interface: its arguments become views, and
 * the ranks agree on whether to serve it. Functions that return bool return false for "not served". */
#ifndef SCALIFT_CALL_H
#define SCALIFT_CALL_H

#include "interpose/blacs.h"
#include "pipeline/local_queue.h"
#include "policy/workload.h"

/* How a call came. Only the face that starts it writes this. */
typedef struct {
    enum { TO_COMPUTE, TO_MEASURE_WORKSPACE, TO_QUERY_WORK_ARRAYS } purpose;
    const void *caller; /* an address in the program, which decides whose BLACS `context` belongs to */
    int context;
    MPI_Comm parent;        /* in place of a context: the grid's ranks in any order. Else MPI_COMM_NULL */
    const char *first_name; /* of the operand whose type and grid a native call takes */
    int scalar_type_of_16f; /* as its handle has it */
    bool is_native;
    bool is_proof;         /* it is the library's own, and tries a path out */
    bool ranks_compute;    /* its handle is for the CPU, where each rank plays a device */
    bool is_local;         /* its operands are this rank's own, and have no grid */
    bool is_collective;    /* all ranks are sure to call, so even an invalid call can go to the vote */
    bool may_be_on_device; /* its arrays */
    void *const *stream;   /* of the work that it must follow; NULL for all of the device's */
    const device_id *awaited_device; /* on which that work has already been waited for, or NULL */
} call_origin;

typedef enum { CANNOT_GAIN, MAY_GAIN, MUST_SERVE } call_prospect;

/* Which library takes it. Once the call has started, only choice.c writes this. */
typedef struct {
    call_prospect prospect;
    bool stays_on_cpu; /* by choice, with its inner calls */
} call_choice;

/* Elements on which the program's library would hang, unless they pass the test. */
typedef struct {
    view part;
    elements_test *test;
} screen;

typedef struct {
    element_type type;
    tally *tally;
    blacs_place place;
    call_terms terms;
    call_origin origin;
    call_choice choice;
    double began; /* the journal's, and only if something needs the call's time */

    /* What is known of it so far. */
    enum { STAGE_ALONE, STAGE_JOINED, STAGE_OUTPUT_LOST } stage;
    workload work;
    int note_count;
    bool is_invalid;
    screen screens[3];
    int screen_count;
    bool has_bad_data; /* it has failed a screen on some rank */
    bool is_enqueued;  /* on the stream, for which it has not waited */
    int sole_owner;    /* the one rank that holds all operands so far, or -1 */
    grid *grid;
    pipeline *pipeline;
    solver_session solver;
    local_queue queue;
    int64_t device_bytes, host_bytes; /* measured */

    /* Why it was not served. */
    fault fault;        /* on this rank */
    verdict outcome;    /* of the vote that stopped it */
    const char *reason; /* where there was no such vote */
    bool misses_device; /* it would have gained from one */
} call;

static inline bool call_only_measures(const call *c)
{
    return c->origin.purpose == TO_MEASURE_WORKSPACE;
}

/* For an intercepted name. Counts the call; false if this rank is not in the grid. */
bool call_start(call *c, tally *routine, element_type type, const void *caller, int context);
bool call_start_at(call *c, tally *routine, element_type type, blacs_place place, MPI_Comm parent);

/* Whether to go on. Uses global arguments alone, so that all ranks agree without communicating. */
bool call_may_gain(call *c, workload work);

/* Likewise for a driver with screens, which goes on to its vote however small it is. */
bool call_may_gain_or_hang(call *c, workload work);
bool call_suits_redistribution(call *c, const view *from, const view *to);

/* Marks the call invalid unless the condition holds, and says whether it does. The first reason is kept. */
bool call_require(call *c, bool condition, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Whether the arguments have passed so far, so that this rank may look at its arrays. */
bool call_is_sound(const call *c);

/* The option letter in upper case. Anything but one of `allowed` makes the call invalid. */
char call_option(call *c, const char *name, char letter, const char *allowed);

/* Registers an operand's array. */
user_array *call_array(call *c, const char *name, void *data, usage usage);

/* For an element-wise operation. Lets `from` be the very elements of `to`, unless ScaLAPACK could be asked.
 */
void call_allow_in_place(call *c, view from, view to);

/* Refuses an operand that reaches beyond its allocation, where that is known. Says whether the call is sound.
 */
bool call_check_lengths(call *c);

/* Likewise for these bytes, counted from that array's address. */
bool call_require_within(call *c, const char *name, const whereabouts *where, range bytes);

/* Marks the inputs that an output overwrites on this rank, and says whether there are any. Outputs that
 * overlap are a fault. */
bool call_find_overlaps(call *c);

/* Leaves such a call to ScaLAPACK, where that is possible. Local. */
void call_decline_overlaps(call *c);

/* Collective. Compares the ranks' arguments, and chooses the library. Afterwards the program's earlier work
 * on its device arrays has finished. */
bool call_join_grid(call *c);

/* Local, after that. The first column of an operand's part in which this rank's elements fail the test, or
 * INT64_MAX. */
int64_t call_failing_column(call *c, view part, elements_test *test);

view diagonal_band(view square);

/* Before it. A call that fails a screen joins the grid whoever would have served it, and must then give an
 * error. The second is for call_join_grid. */
void call_screen(call *c, view part, elements_test *test);
bool call_passes_screens(call *c);

/* Collective. Tells the triangular solves whether to expect subnormal elements. False if the call is not
 * served. */
bool call_examine_diagonal(call *c, view triangle, int64_t sides);

/* Collective, after joining. Whether the stored elements beyond the three middle diagonals are all zero. */
bool call_is_tridiagonal(call *c, view a);

/* Local. Takes the place of call_join_grid, and says so, if the call is asynchronous and all its arrays lie
 * on the device. It waits after all if it is then opened for work that cannot go to the stream. */
bool call_enqueues(call *c);

/* Takes the outcome of a vote. Warns if the call is forwarded for a cause on this rank. */
bool call_passes(call *c, verdict outcome);

/* Collective. The rank named in c->outcome gives the message, which follows the routine's name. */
_Noreturn void call_end_job(const call *c, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Collective. Whether no rank has a fault. */
bool call_vote(call *c);

/* Collective. Afterwards the grid has teams. The second joins the grid first. */
bool call_form_teams(call *c);
bool call_find_devices(call *c);

/* Of this rank's device once the grid has teams, with the memory that the settings allow. */
device_traits call_device_traits(const call *c);

/* Collective. On success c->pipeline is open, until call_close. */
bool call_open(call *c, pipeline_request *request);
bool call_close(call *c);

/* Likewise, but a request that is too large leaves no trace. */
typedef enum { OPENED, TRY_ANOTHER, GAVE_UP } opening;
opening call_try_to_open(call *c, pipeline_request *request);

/* Collective. Around work that each rank does on its own device, with c->queue. The ranks vote before they
 * write. Unless the call can have the mode that it wants, its queue waits. */
bool call_open_queue(call *c, queue_mode wanted);
bool call_close_queue(call *c, bool has_written);

/* Around work on the host, for which device arrays get mirrors. Collective if the call has joined its grid.
 */
bool call_open_on_host(call *c);
view call_view_on_host(const call *c, view part);
bool call_close_on_host(call *c, verdict outcome);

#endif
