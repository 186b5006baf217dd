/* The threads end when they have been idle for a while, so that they keep no process alive. */
#include "support/crew.h"

#include "support/address_space.h"
#include "support/affinity.h"
#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

/* The chunks of a transfer follow each other much sooner than this, and waking a thread takes as long as
 * copying one. */
#define AWAKE_SECONDS 2e-3
enum { IDLE_SECONDS = 2 };

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER; /* of the one caller that has the crew */
static atomic_int size;
static cpu_set_t processors;

static parallel_work *_Atomic current; /* NULL once the caller has finished its own part */
static void *current_context;
static atomic_uint rounds;
static atomic_int at_work, sleepers;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t new_round = PTHREAD_COND_INITIALIZER;

static bool await_round_after(unsigned seen)
{
    for (double deadline = clock_seconds() + AWAKE_SECONDS; rounds == seen && clock_seconds() < deadline;)
        sched_yield();
    if (rounds != seen)
        return true;
    struct timespec deadline = {time(NULL) + IDLE_SECONDS};
    pthread_mutex_lock(&lock);
    sleepers++;
    while (rounds == seen && pthread_cond_timedwait(&new_round, &lock, &deadline) == 0)
        continue;
    sleepers--;
    pthread_mutex_unlock(&lock);
    return rounds != seen;
}

static void *take_rounds(void *unused)
{
    /* It would otherwise share its creator's core. A failure only costs time. */
    (void)sched_setaffinity(0, sizeof processors, &processors);
    unsigned seen;
    do {
        seen = rounds;
        at_work++;
        parallel_work *work = current;
        if (work)
            work(current_context, false);
        at_work--;
    } while (await_round_after(seen));
    size--;
    return unused;
}

static void run(int threads, parallel_work *work, void *context)
{
    if (pthread_mutex_trylock(&turn)) {
        work(context, true);
        return;
    }
    while (size < threads - 1 && thread_start(take_rounds, NULL, NULL))
        size++;
    current_context = context;
    current = work;
    rounds++;
    if (sleepers) {
        pthread_mutex_lock(&lock);
        pthread_cond_broadcast(&new_round);
        pthread_mutex_unlock(&lock);
    }
    work(context, true);
    current = (parallel_work *)NULL;
    while (at_work)
        sched_yield();
    pthread_mutex_unlock(&turn);
}

copiers crew_in_place_of(int blas_threads)
{
    processors = rank_processors();
    return (copiers){address_space_is_limited() ? 1 : (int)clamped(CPU_COUNT(&processors), 1, blas_threads),
                     run};
}
