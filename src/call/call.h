/* One call of a routine, through ScaLAPACK's names or the native interface: its arguments become views, and
 * the ranks agree on whether to serve it. Functions that return bool return false for "not served". */
#ifndef SCALIFT_CALL_H
#define SCALIFT_CALL_H

#include "interpose/blacs.h"
#include "pipeline/local_queue.h"
#include "policy/workload.h"

#include <fenv.h>

typedef struct call call;
struct descriptor;

/* How a call came. Only the face that starts it writes this. */
typedef struct {
    enum { TO_COMPUTE, TO_MEASURE_WORKSPACE, TO_QUERY_WORK_ARRAYS } purpose;
    const void *caller; /* an address in the program, which decides whose BLACS `context` belongs to */
    int context;
    mpi_handle parent;      /* in place of a context: the grid's ranks in any order. Else MPI_COMM_NULL */
    const char *first_name; /* of the operand whose type and grid a native call takes */
    int scalar_type_of_16f; /* as its handle has it */
    bool is_native;
    bool is_serial;         /* it is one thread's own call of BLAS or LAPACK, and must not use MPI */
    bool has_wide_integers; /* its pivots have 64 bits, though it is not native */
    bool is_proof;          /* it is the library's own, and tries a path out */
    bool ranks_compute;     /* its handle is for the CPU, where each rank plays a device */
    bool is_collective;     /* all ranks are sure to call, so even an invalid call can go to the vote */
    bool may_be_on_device;  /* its arrays */
    void *const *stream;    /* of the work that it must follow; NULL for all of the device's */
    const device_id *awaited_device; /* on which that work has already been waited for, or NULL */
    /* What the face demands of the arguments beyond the routine's own rules, or NULL. It is asked once the
     * routine has read them, before the first vote. */
    void (*further_rules)(call *c);
    /* For a native operand's scalift_matrix. */
    void (*read_layout)(call *c, const char *name, const void *matrix, struct descriptor *found);
} call_origin;

typedef enum { CANNOT_GAIN, MAY_GAIN, MUST_SERVE } call_prospect;

/* Which library takes it. Once the call has started, only what choice.h declares writes this. */
typedef struct {
    call_prospect prospect;
    bool stays_on_cpu; /* by choice, with its inner calls */
} call_choice;

/* Elements on which the program's library would hang, unless they pass the test. */
typedef struct {
    view part;
    elements_test *test;
} screen;

/* What reading the arguments has found, and the first vote. */
typedef struct {
    int note_count;
    bool is_invalid, is_empty;
    const char *objection; /* to serving the call, which counts only if it can be forwarded; or NULL */
    int sole_owner;        /* the one rank that holds all operands so far, or -1 */
    screen screens[3];
    int screen_count;
    bool has_bad_data;   /* it has failed a screen on some rank */
    bool offers_stream;  /* this rank could put its share of the work there */
    bool can_stay_apart; /* if so, whether no rank needs another's data */
    bool must_wait;      /* It was readied for the stream in vain, and has written nothing. */
} call_review;

typedef enum {
    ON_HOST,            /* in the ranks' own loops, for which device arrays get mirrors */
    ON_DEVICES,         /* in a pipeline over all teams */
    IN_QUEUE,           /* each rank on its own device, waiting for each task */
    IN_QUEUE_ON_STREAM, /* likewise without waiting, if the call allows that */
    IN_QUEUE_ON_HOST    /* likewise, for element-wise tasks on host arrays */
} venue_kind;

/* Where the work is done. Only venue.c writes this. */
typedef struct {
    venue_kind kind;
    pipeline *pipeline, on_stream;
    local_queue queue;
    bool lacks_room;                  /* for the last request, which had an alternative */
    int64_t device_bytes, host_bytes; /* that a query has measured */
} call_venue;

/* A routine's integer results, which each face stores in its own way. */
typedef struct {
    int64_t info;  /* as in LAPACK */
    int64_t count; /* of the eigenvalues */
} call_answer;

typedef enum { FACTOR_ALPHA, FACTOR_BETA, FACTOR_COUNT } factor_id;

/* A factor that stays in device memory. */
typedef struct {
    const void *address; /* NULL if the factor has been read */
    element_type type;
} unread_factor;

struct call {
    element_type type;
    tally *tally;
    blacs_place place;
    call_terms terms;
    call_origin origin;
    call_choice choice;
    workload work;
    call_review review;
    double began; /* for the report */

    enum { STAGE_ALONE, STAGE_JOINED, STAGE_OUTPUT_LOST } stage;
    bool is_enqueued; /* on the stream, for which it has not waited */
    unread_factor unread_factors[FACTOR_COUNT];
    bool holds_exceptions;
    fenv_t programs_exceptions;
    grid *grid;
    call_venue venue;
    call_answer answer;

    /* Why it was not served. */
    fault fault;        /* on this rank */
    verdict outcome;    /* of the vote that stopped it */
    const char *reason; /* where there was no such vote */
    bool misses_device; /* it would have gained from one */
};

static inline bool call_only_measures(const call *c)
{
    return c->origin.purpose == TO_MEASURE_WORKSPACE;
}

static inline bool call_is_on_devices(const call *c)
{
    return c->venue.kind != ON_HOST && c->venue.kind != IN_QUEUE_ON_HOST;
}

/* For an intercepted name. Counts the call; false if this rank is not in the grid. */
bool call_start(call *c, tally *routine, element_type type, const void *caller, int context);
bool call_start_at(call *c, tally *routine, element_type type, blacs_place place, MPI_Comm parent);

/* For call_start_serial. Makes it a call that can be forwarded, and does not count it. */
void call_clear(call *c, tally *routine, element_type type, blacs_place place);

/* For a name of BLAS or LAPACK. Counts the call. The grid is filled in here, and must last until the end. */
void call_start_serial(call *c, tally *routine, element_type type, grid *alone);
void call_end_serial(call *c);

/* For call_form_teams. Gives a serial call's grid its team. */
bool call_find_own_device(call *c);

/* In the whole job, for messages. */
int call_rank(const call *c);

/* Whether to go on. Uses global arguments alone, so that all ranks agree without communicating. */
bool call_may_gain(call *c, workload work);

/* In place of call_may_gain for a driver with screens, which votes however small the call is. */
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

/* Refuses bytes, counted from an array's address, that lie beyond its allocation. */
bool call_require_within(call *c, const char *name, const whereabouts *where, range bytes);

/* Marks the inputs that an output overwrites on this rank, and says whether there are any. Outputs that
 * overlap are a fault. */
bool call_find_overlaps(call *c);

/* Leaves such a call to ScaLAPACK, where that is possible. Local. */
void call_decline_overlaps(call *c);

/* Collective. Compares the ranks' arguments, and chooses the library. Afterwards the program's earlier work
 * on its device arrays has finished. */
bool call_join_grid(call *c);

/* The engine's own arithmetic meets NaNs and infinities, which must neither trap nor leave flags for the
 * program. So joining turns floating-point exceptions off, and this ends that, before any forwarding. */
void call_release_exceptions(call *c);

/* Local, once the call has joined. The first column of an operand's part in which this rank's elements fail
 * the test, or INT64_MAX. */
int64_t call_failing_column(call *c, view part, elements_test *test);

view diagonal_band(view square);

/* Before it. A call that fails a screen joins the grid whoever would have served it, and must then give an
 * error. The second is for call_join_grid. */
void call_screen(call *c, view part, elements_test *test);
bool call_passes_screens(call *c);

/* Collective. Tells the triangular solves whether to expect subnormal elements. False if the call is not
 * served. */
bool call_examine_diagonal(call *c, view triangle, int64_t sides);

/* Collective. Makes INFO the position of the first zero on the diagonal, or 0. False if the call is not
 * served. */
bool call_find_zero_pivot(call *c, view square);

/* Collective, after joining. Whether the stored elements beyond the three middle diagonals are all zero. */
bool call_is_tridiagonal(call *c, view a);

/* Local. Takes the place of call_join_grid, and says so, if the call is asynchronous and all its arrays lie
 * on the device. It waits after all if it is then opened for work that cannot go to the stream. */
bool call_enqueues(call *c);

/* For a call on several ranks that need not look at any element. An asynchronous rank joins the grid here,
 * and any other joins it later as usual, so nothing may be noted afterwards. If all ranks are asynchronous
 * and have their arrays on their devices, none waits for its stream. `can_stay_apart` says that no rank needs
 * another's data. Any other call follows the stream only if NCCL already joins the ranks' devices. Returns
 * false if the call is not served. */
bool call_offer_stream(call *c, bool can_stay_apart);

/* Whether all ranks have made that offer, and stay apart. Each then works on its own parts, as a lone rank
 * would. */
static inline bool call_works_on_own_parts(const call *c)
{
    return c->is_enqueued && c->grid->size > 1;
}

/* Local. Until the program's earlier work on the call's device arrays has finished. */
void call_wait_for_program(call *c);

/* Takes the outcome of a vote. Warns if the call is forwarded for a cause on this rank. */
bool call_passes(call *c, verdict outcome);

/* As call_passes, where a rank may have lacked a device. The grid then remembers that. */
bool call_passes_with_device(call *c, verdict outcome);

/* Collective. The rank named in c->outcome gives the message, which follows the routine's name. */
_Noreturn void call_end_job(const call *c, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Collective. Whether no rank has a fault. */
bool call_vote(call *c);

/* Collective. Afterwards the grid has teams. The second joins the grid first. */
bool call_form_teams(call *c);
bool call_find_devices(call *c);

/* Of this rank's device once the grid has teams, with the memory that the settings allow. */
device_traits call_device_traits(const call *c);

/* Collective, once the grid has teams. Whether its GPUs have passed their test, if it has several. That test
 * is a call of its own, so routines/proof.c has this. */
bool call_prove_devices(call *c);

/* Opens the venue. Only ON_DEVICES takes a request. Collective, except ON_HOST for a call that has not joined
 * its grid. A workspace query opens nothing, but notes what it would need. */
bool call_open(call *c, venue_kind kind, const pipeline_request *request);

/* Collective where call_open is. Finishes the work, and says whether the call has been served. Work on the
 * host must leave the verdict of any vote in c->outcome. */
bool call_close(call *c);

/* Opens a pipeline, runs the request's algorithm, and closes it. */
bool call_run(call *c, pipeline_request request);

/* Collective. Ends a call that has nothing to compute. */
bool call_end_empty(call *c);

/* After call_open with ON_HOST. */
view call_view_on_host(const call *c, view part);

#endif
