/* A serial call is one thread's own call of BLAS or LAPACK. It has a grid of one rank for as long as it
 * lasts, and asks nothing of MPI, which may be absent, of another family, or not safe on this thread. */
#include "call/call.h"

#include "call/journal.h"
#include "grid/assignment.h"
#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/crew.h"
#include "support/launcher.h"
#include "support/processor.h"
#include "support/settings.h"
#include "support/threads.h"

#include <pthread.h>

void call_start_serial(call *c, tally *routine, element_type type, grid *alone)
{
    *alone = (grid){MPI_COMM_NULL, .size = 1, .cols = 1};
    call_clear(c, routine, type, (blacs_place){1, 1, 0, 0});
    c->origin.is_serial = true;
    c->grid = alone;
    journal_begin(c, launcher_rank() <= 0);
}

void call_end_serial(call *c)
{
    teams_free(c->grid->teams);
}

/* Looking these up takes longer than a short call. */
static struct {
    bool is_known;
    device_id device;
    copiers copiers;
} seat;

/* For the engine, and for CUDA, which states no figure. A thread of 1 MiB, as Java makes them, has this much.
 */
#define LEAST_STACK_BYTES (768 * KIB)

bool call_find_own_device(call *c)
{
    if (stack_room() < LEAST_STACK_BYTES)
        return fail(&c->fault, STATUS_NO_HOST_MEMORY, "the calling thread has under %d KiB of stack left",
                    (int)(LEAST_STACK_BYTES / KIB));
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int64_t backend = settings_get()->backend;
    pthread_mutex_lock(&lock);
    if (!seat.is_known &&
        pick_device(backend, -1, larger(launcher_rank_on_node(), 0), &seat.device, &c->fault) >= 0) {
        seat.copiers = crew_in_place_of(serial_blas_threads());
        seat.is_known = true;
    }
    bool is_known = seat.is_known;
    pthread_mutex_unlock(&lock);
    return is_known && teams_form_alone(c->grid, backend, seat.device, seat.copiers, &c->fault);
}
