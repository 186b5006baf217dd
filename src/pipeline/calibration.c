#include "pipeline/calibration.h"

#include "support/clock.h"
#include "support/settings.h"

#include <math.h>

enum { LEAST_ORDER = 128, LARGEST_ORDER = 2048, SOLVED_ORDER = 256 };

/* Beside this, the time to launch a task and to see it end is small. */
#define LONG_ENOUGH_SECONDS 2e-3

static double timed(device_context *s, queue_id queue, task work, fault *fault)
{
    double began = clock_seconds();
    int64_t finished = 0;
    if (!failed(fault) && s->backend->submit(s->device, queue, &work, fault))
        while (s->backend->collect(s->device, queue, &finished, fault) && !finished)
            continue; /* to yield would be to wait for a spinning rank's whole time slice */
    return clock_seconds() - began;
}

/* The first run loads the kernel. */
static double best_time(device_context *s, queue_id queue, task work, fault *fault)
{
    double best = INFINITY;
    for (int i = 0; i < 3; i++)
        best = fmin(best, timed(s, queue, work, fault));
    return fmax(best, 1e-6);
}

/* Of all ones. */
static view square_at(device_context *s, element_type type, char *data, int64_t order, fault *fault)
{
    view square = view_dense(type, IN_DEVICE, data, order, order, order);
    timed(s, QUEUE_COMPUTE, scaled_copy(ONE, NO_VIEW, square), fault);
    return square;
}

static double gemm_rate(device_context *s, element_type type, buffer arena, fault *fault)
{
    double rate = 0, seconds = 0;
    for (int64_t n = LEAST_ORDER;
         n <= LARGEST_ORDER && 2 * n * n * element_size(type) <= arena.bytes && seconds < LONG_ENOUGH_SECONDS;
         n *= 4) {
        view a = square_at(s, type, arena.data, n, fault), c = a;
        c.data += n * n * element_size(type);
        seconds = best_time(s, QUEUE_COMPUTE, (task){TASK_GEMM, ONE, ZERO, a, a, c}, fault);
        rate = fmax(rate, 2 * pow((double)n, 3) / seconds);
    }
    return rate;
}

device_rates measure_rates(device_context *s, element_type type, fault *fault)
{
    const int64_t size = sizeof(double);
    memory_request request = {2 * size * LEAST_ORDER * LEAST_ORDER, 2 * size * LARGEST_ORDER * LARGEST_ORDER};
    if (!s->backend->begin_call(s->device, "calibration", MATH_NATIVE, fault))
        return (device_rates){0};
    buffer arena = device_context_reserve(s, request, fault).arena;
    if (failed(fault))
        return (device_rates){0};
    rectangle_copy upload =
        contiguous_copy(arena.data, s->ring->up, smaller(arena.bytes, 4 * RING_SLOT_BYTES));
    double flops = gemm_rate(s, real_type(type), arena, fault);
    device_rates rates = {
        real_type(type) == TYPE_S ? flops : 0, real_type(type) == TYPE_D ? flops : 0,
        (double)upload.height /
            best_time(s, QUEUE_COPY_IN, (task){TASK_COPY_IN, .copies = &upload, .copy_count = 1}, fault)};
    return failed(fault) ? (device_rates){0} : rates;
}

void warm_solvers(device_context *s, element_type type, bool loads_kernels, fault *fault)
{
    int64_t n = SOLVED_ORDER, bytes = n * n * element_size(type);
    task work = {TASK_EIGENVECTORS, .c = view_dense(type, IN_DEVICE, NULL, n, n, n)};
    memory_grant memory = device_context_reserve(s, (memory_request){2 * bytes, 2 * bytes, {&work}}, fault);
    work.workspace = memory.workspace;
    static const task_kind kinds[] = {TASK_POTRF, TASK_GETRF, TASK_EIGENVECTORS};
    for (int i = 0; loads_kernels && i < COUNT_OF(kinds) && !failed(fault); i++) {
        work.kind = kinds[i];
        work.b = view_dense(TYPE_I, IN_DEVICE, memory.arena.data + bytes, 2 * n, 1, 2 * n);
        work.c = square_at(s, type, memory.arena.data, n, fault);
        timed(s, QUEUE_COMPUTE, work, fault);
    }
}
