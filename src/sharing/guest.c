#include "sharing/guest.h"

#include "sharing/orders.h"
#include "sharing/rendezvous.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

struct device {
    int connection;
    bool has_lost_owner;
    struct {
        char *start, *at_owner;
        int64_t bytes;
    } ring; /* the one segment that is pinned */
    int64_t finished[QUEUE_COUNT], collected[QUEUE_COUNT];
    bool is_news[QUEUE_COUNT]; /* `finished` was read since this queue was last collected */
};

static bool exchange(device *device, const order *x, reply *answer, fault *fault)
{
    int owner = device->connection;
    device->has_lost_owner =
        device->has_lost_owner || !connection_send(owner, x, sizeof *x) ||
        !connection_send(owner, x->copy.from, bytes_after_order(x)) ||
        !connection_receive(owner, answer, sizeof *answer) ||
        (!failed(&answer->fault) && !connection_receive(owner, x->copy.to, bytes_after_reply(x)));
    if (device->has_lost_owner)
        return fail(fault, STATUS_DEVICE_ERROR, "the process that held the GPU for this job has ended");
    return !failed(&answer->fault) || fail(fault, answer->fault.status, "%s", answer->fault.detail);
}

static bool command(device *device, const order *x, fault *fault)
{
    return exchange(device, x, &(reply){0}, fault);
}

/* The owner frees all that a guest leaves behind. */
static void close_device(device *device)
{
    connection_close(device->connection);
    free(device);
}

device *guest_open(int connection, device_id id, fault *fault)
{
    device *device = allocate(1, sizeof *device, fault);
    if (!device) {
        connection_close(connection);
        return NULL;
    }
    device->connection = connection;
    struct fault own = {0};
    if (command(device, &(order){ORDER_OPEN, .device = id}, &own))
        return device;
    if (!device->has_lost_owner)
        fail(fault, own.status, "%s", own.detail);
    close_device(device);
    return NULL;
}

static bool enter(device *device, fault *fault)
{
    return command(device, &(order){ORDER_ENTER}, fault);
}

/* These operations report no fault. A lost owner shows at the next one that does. */
static void leave(device *device)
{
    command(device, &(order){ORDER_LEAVE}, &(fault){0});
}

static void release(device *device, void *memory)
{
    command(device, &(order){ORDER_RELEASE, .memory = memory}, &(fault){0});
}

static void unpin(device *device, void *memory)
{
    (void)memory;
    command(device, &(order){ORDER_UNPIN}, &(fault){0});
    device->ring.bytes = 0;
}

static void quiesce(device *device)
{
    command(device, &(order){ORDER_QUIESCE}, &(fault){0});
}

/* To a guest, losing the owner is as if the device had been reset. */
static bool was_reset(const device *device)
{
    return device->has_lost_owner;
}

static bool begin_call(device *device, const char *routine, int64_t math, fault *fault)
{
    order x = {ORDER_BEGIN_CALL, .number = math};
    snprintf(x.call.routine, sizeof x.call.routine, "%s", routine);
    if (sched_getaffinity(0, sizeof x.call.processors, &x.call.processors))
        CPU_ZERO(&x.call.processors);
    return command(device, &x, fault);
}

static bool measure_memory(device *device, int64_t *free_bytes, int64_t *total_bytes, fault *fault)
{
    reply answer = {0};
    if (!exchange(device, &(order){ORDER_MEASURE_MEMORY}, &answer, fault))
        return false;
    *free_bytes = answer.bytes;
    *total_bytes = answer.total_bytes;
    return true;
}

static void *allocate_on_device(device *device, int64_t bytes, fault *fault)
{
    reply answer = {0};
    return exchange(device, &(order){ORDER_ALLOCATE, .number = bytes}, &answer, fault) ? answer.memory : NULL;
}

static bool pin(device *device, void *memory, int64_t bytes, fault *fault)
{
    int64_t offset;
    segment_name name = segment_around(memory, &offset);
    if (!name.token || offset || bytes != name.bytes || device->ring.bytes)
        return fail(fault, STATUS_NO_PINNED_MEMORY, "another process can pin only the ring");
    reply answer = {0};
    if (!exchange(device, &(order){ORDER_PIN, .segment = name}, &answer, fault))
        return false;
    device->ring.start = memory;
    device->ring.at_owner = answer.memory;
    device->ring.bytes = bytes;
    return true;
}

static bool is_pinned(device *device, const void *memory, int64_t bytes)
{
    (void)device, (void)memory, (void)bytes;
    return false;
}

static bool measure_workspace(device *device, const task *work, int64_t *bytes, fault *fault)
{
    reply answer = {0};
    if (!exchange(device, &(order){ORDER_MEASURE_WORKSPACE, .work = *work}, &answer, fault))
        return false;
    *bytes = answer.bytes;
    return true;
}

/* Any other address stays as it is. */
static void *in_owners_ring(const device *device, const void *address)
{
    uintptr_t offset = (uintptr_t)address - (uintptr_t)device->ring.start;
    return offset < (uintptr_t)device->ring.bytes ? device->ring.at_owner + offset : (void *)address;
}

static bool submit(device *device, queue_id queue, const task *work, fault *fault)
{
    assert(work->copy_count <= 1 && !work->mask && !work->matmul && !work->batch);
    order x = {ORDER_SUBMIT, queue, .work = *work};
    if (work->copy_count) {
        x.copy = *work->copies;
        x.copy.from = in_owners_ring(device, x.copy.from);
        x.copy.to = in_owners_ring(device, x.copy.to);
        assert(x.copy.width == 1 || (is_owners(x.copy.from) && is_owners(x.copy.to)));
    }
    return command(device, &x, fault);
}

/* One reply answers for all queues, so a sweep over them takes one order. */
static bool collect(device *device, queue_id queue, int64_t *finished, fault *fault)
{
    if (!device->is_news[queue]) {
        reply answer = {0};
        if (!exchange(device, &(order){ORDER_COLLECT}, &answer, fault))
            return false;
        for (int i = 0; i < QUEUE_COUNT; i++) {
            device->finished[i] = answer.finished[i];
            device->is_news[i] = true;
        }
    }
    device->is_news[queue] = false;
    *finished += device->finished[queue] - device->collected[queue];
    device->collected[queue] = device->finished[queue];
    return true;
}

const backend guest_backend = {.close = close_device,
                               .enter = enter,
                               .leave = leave,
                               .was_reset = was_reset,
                               .begin_call = begin_call,
                               .measure_memory = measure_memory,
                               .allocate = allocate_on_device,
                               .release = release,
                               .pin = pin,
                               .unpin = unpin,
                               .is_pinned = is_pinned,
                               .measure_workspace = measure_workspace,
                               .submit = submit,
                               .collect = collect,
                               .quiesce = quiesce};
