#include "call/roll_call.h"

#include "call/choice.h"
#include "support/clock.h"
#include "support/log.h"
#include "support/settings.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

/* All ranks have just left a collective, so one that stays away so long has not got the library. */
#define PATIENCE_SECONDS 10
/* A longer gap between two polls means that the job was suspended. */
#define LONGEST_POLL_SECONDS 0.5

/* A roll is the union of its ranks' answers. */
enum {
    SOME_SERVE_ALL = 1,
    SOME_CHOOSE = 2,
    SOME_TAKE_POINTERS = 4,
    SOME_REFUSE_POINTERS = 8,
    SOME_ARE_ABSENT = 16,
    ROLLS = 32
};

/* Each holds its own index, and outlasts any message or attribute that points to it. */
static int rolls[ROLLS];
static int roll_key;
static atomic_bool has_uneven_grid, job_lacks_ranks;

static void prepare(void)
{
    for (int roll = 0; roll < ROLLS; roll++)
        rolls[roll] = roll;
    MPI_MUST(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &roll_key, NULL);
}

static int own_answer(void)
{
    const settings *chosen = settings_get();
    return (chosen->offload == OFFLOAD_ALWAYS ? SOME_SERVE_ALL : SOME_CHOOSE) |
           (chosen->device_pointers ? SOME_TAKE_POINTERS : SOME_REFUSE_POINTERS);
}

static bool is_even(int roll)
{
    return roll == own_answer();
}

/* BLACS counts its own tags up to this one, and never uses it. */
static int spare_tag(void)
{
    int *greatest, found;
    MPI_MUST(MPI_Comm_get_attr, MPI_COMM_WORLD, MPI_TAG_UB, &greatest, &found);
    return *greatest;
}

/* Sends the roll so far to one rank, and adds that of another. */
static int exchange(MPI_Comm comm, int roll, int to, int from)
{
    enum { RECEIVE, SEND };
    int theirs = 0;
    MPI_Request requests[2];
    MPI_MUST(MPI_Irecv, &theirs, 1, MPI_INT, from, spare_tag(), comm, &requests[RECEIVE]);
    MPI_MUST(MPI_Isend, &rolls[roll], 1, MPI_INT, to, spare_tag(), comm, &requests[SEND]);
    for (double waited = 0, last = clock_seconds(); waited < PATIENCE_SECONDS;) {
        if (all_complete(2, requests))
            return roll | theirs;
        double now = clock_seconds();
        waited += fmin(now - last, LONGEST_POLL_SECONDS);
        last = now;
    }
    if (requests[RECEIVE] != MPI_REQUEST_NULL)
        MPI_MUST(MPI_Cancel, &requests[RECEIVE]);
    MPI_MUST(MPI_Wait, &requests[RECEIVE], MPI_STATUS_IGNORE);
    if (requests[SEND] != MPI_REQUEST_NULL)
        MPI_MUST(MPI_Request_free, &requests[SEND]);
    return SOME_ARE_ABSENT;
}

/* By dissemination, because a collective cannot be abandoned. No rank gets through unless all take part. */
static int gather_roll(MPI_Comm comm, int rank, int size)
{
    int roll = own_answer();
    for (int64_t step = 1; step < size && roll != SOME_ARE_ABSENT; step *= 2)
        roll = exchange(comm, roll, (int)((rank + step) % size), (int)((rank - step + size) % size));
    if (roll == SOME_ARE_ABSENT && !atomic_exchange(&job_lacks_ranks, true))
        log_once_per_node("warning: calls on grids of several ranks go to ScaLAPACK, because Scalift is not "
                          "preloaded on all ranks. Start every rank through scalift-run.");
    return roll;
}

/* A rank that knows of an absence waits no more. Those that miss it then learn the same. */
void roll_call_take(const void *caller, int context)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    blacs_place place = blacs_place_in(caller, context);
    if (place.row < 0 || ranks_in(place) == 1)
        return;
    MPI_Comm comm = blacs_communicator(caller, context);
    int rank, size;
    MPI_MUST(MPI_Comm_rank, comm, &rank);
    MPI_MUST(MPI_Comm_size, comm, &size);
    if (size != ranks_in(place))
        return;
    pthread_once(&once, prepare);
    int roll = job_lacks_ranks ? SOME_ARE_ABSENT : gather_roll(comm, rank, size);
    if (is_even(roll))
        return;
    MPI_MUST(MPI_Comm_set_attr, comm, roll_key, &rolls[roll]);
    has_uneven_grid = true;
}

static bool follow_roll(call *c, int roll)
{
    if (roll & SOME_SERVE_ALL) {
        c->terms.insists = true;
        choice_overrule(c, MUST_SERVE);
    }
    if (roll & SOME_TAKE_POINTERS)
        c->origin.is_collective = c->origin.may_be_on_device = true;
    if (roll & SOME_ARE_ABSENT)
        c->reason = "some ranks run without Scalift";
    return !(roll & SOME_ARE_ABSENT);
}

bool roll_call_apply(call *c)
{
    int *roll, found = false;
    if (has_uneven_grid)
        MPI_MUST(MPI_Comm_get_attr, blacs_communicator(c->origin.caller, c->origin.context), roll_key, &roll,
                 &found);
    return !found || follow_roll(c, *roll);
}

/* The ranks may come at any time, so only an earlier grid can tell of an absence. */
bool roll_call_take_and_apply(call *c)
{
    int size;
    MPI_MUST(MPI_Comm_size, c->origin.parent, &size);
    if (size == 1 || size != ranks_in(c->place))
        return true;
    if (job_lacks_ranks)
        return follow_roll(c, SOME_ARE_ABSENT);
    verdict outcome = {STATUS_OK, 0};
    const grid *all = cover_of(c->origin.parent, &outcome, &c->fault);
    if (!all)
        return call_passes(c, outcome);
    int roll = own_answer() & SOME_SERVE_ALL;
    grid_reduce(all, &roll, 1, MPI_INT, MPI_BOR);
    return follow_roll(c, roll);
}
