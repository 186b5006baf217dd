#include "gate/gate.h"

#include "support/clock.h"
#include "support/log.h"
#include "support/module.h"
#include "support/settings.h"
#include "support/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* No call below this many multiply-adds can gain, and none above it notices the closer look. */
#define LEAST_VOLUME (128.0 * 128 * 128)

/* The lookups in interpose/next.c know this library by it. */
__attribute__((visibility("default"))) const char scalift_blas_face = 0;

static _Atomic double least_volume; /* set before any name has a known function */
static pid_t loader;
static double process_start;

/* Whether this thread is in a call that has passed the gate. The calls inside it are the next library's. */
static _Thread_local bool is_inside;

__attribute__((constructor)) static void note_start(void)
{
    loader = getpid();
    process_start = clock_seconds();
}

static const void *pointer_in(const stub_frame *frame, int number)
{
    return (const void *)frame_word(frame, number); /* NOLINT(performance-no-int-to-ptr) */
}

/* Only the low half of a 64-bit size is read. If that makes a call look small, it is forwarded. */
static double size_in(const gate_name *name, const stub_frame *frame, int which)
{
    return name->naming->is_cblas ? (int)frame_word(frame, name->sizes[which])
                                  : *(const int *)pointer_in(frame, name->sizes[which]);
}

static bool is_on_left(const gate_name *name, const stub_frame *frame)
{
    enum { CBLAS_LEFT = 141 };
    return name->naming->is_cblas ? (int)frame_word(frame, name->sizes[2]) == CBLAS_LEFT
                                  : ascii_upper(*(const char *)pointer_in(frame, name->sizes[2])) == 'L';
}

static double volume_of(const gate_name *name, const stub_frame *frame)
{
    double x = size_in(name, frame, 0), y = size_in(name, frame, 1), lesser = x < y ? x : y;
    if (name->rule == BY_SIDE)
        return x * y * (is_on_left(name, frame) ? x : y);
    double z = size_in(name, frame, 2);
    return x * y *
           (name->rule == PRODUCT    ? z
            : name->rule == FACTORED ? (z > lesser ? z : lesser)
            : name->rule == LESSER   ? lesser
                                     : x + y - lesser);
}

any_function *gate_find_next(gate_name *name, const void *caller, bool *is_blas)
{
    any_function *next = next_if_any(&name->next, caller);
    if (!next) {
        log_line(
            "error: no library provides %s in this program. Link your BLAS and LAPACK after scalift-blas, "
            "with -Wl,--no-as-needed; they must be shared libraries",
            name->next.name);
        abort();
    }
    *is_blas = kind_of_library(next, name->naming) != NOT_A_BLAS;
    if (*is_blas && !least_volume)
        least_volume = settings_get()->offload == OFFLOAD_ALWAYS ? 1 : LEAST_VOLUME;
    if (*is_blas && next == name->next.global)
        name->known = next;
    return next;
}

bool gate_is_in_forked_child(void)
{
    return loader != getpid();
}

typedef bool call_taker(const lapack_request *request);

/* NULL, after a warning, if the main library cannot be loaded. */
static call_taker *find_taker(void)
{
    static call_taker *_Atomic taker;
    static atomic_bool has_failed;
    if (taker || has_failed)
        return taker;
    taker = (call_taker *)function_at(main_library_symbol("scalift_take_lapack_call"));
    if (!taker && !atomic_exchange(&has_failed, true))
        log_once_per_node("warning: BLAS and LAPACK calls stay on the CPU: %s", dlerror());
    return taker;
}

static void return_at_once(void)
{
}

static any_function *consider(gate_name *name, any_function *next, const void *caller,
                              const stub_frame *frame)
{
    if (is_inside || gate_is_in_forked_child())
        return next;
    int programs_errno = errno, programs_cancellation;
    /* A call that was cancelled while it waits would keep its ring for ever. */
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &programs_cancellation);
    is_inside = true;
    call_taker *take = find_taker();
    bool is_done = take && take(&(lapack_request){name->row, name->type, name->naming->is_cblas,
                                                  kind_of_library(next, name->naming) == WIDE_INTEGERS, next,
                                                  caller, frame, process_start});
    is_inside = false;
    pthread_setcancelstate(programs_cancellation, &programs_cancellation);
    errno = programs_errno;
    return is_done ? return_at_once : next;
}

any_function *guide_through_gate(void *data, const void *caller, const stub_frame *frame)
{
    gate_name *name = data;
    bool is_blas = true;
    any_function *next = name->known;
    if (!next)
        next = gate_find_next(name, caller, &is_blas);
    return !is_blas || volume_of(name, frame) < least_volume ? next : consider(name, next, caller, frame);
}
