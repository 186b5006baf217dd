#include "sharing/owner.h"

#include "sharing/orders.h"
#include "support/memory.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* An owner that is ending waits this long for a guest that is silent in the middle of a call. */
enum { PATIENCE_MILLISECONDS = 20000 };

static atomic_int guests, guests_on_device;
static atomic_bool is_resigning;
static _Atomic pid_t process; /* a forked child has the counts, and none of the threads */

typedef struct allocation {
    void *memory;
    struct allocation *next;
} allocation;

/* One guest's state. */
typedef struct {
    int connection;
    const backend *backend;
    device *device;
    bool is_counted, has_entered;
    cpu_set_t processors;
    char *ring;
    allocation *allocations;
    int64_t submitted[QUEUE_COUNT], finished[QUEUE_COUNT];
    rectangle_copy copies[QUEUE_COUNT][QUEUE_DEPTH]; /* of the tasks in the queues */
    char *parcel;                                    /* the bytes that come with an order or its reply */
} visit;

static void count_out(visit *v)
{
    guests_on_device -= v->is_counted;
    v->is_counted = false;
}

/* CUDA may be touched only while the guest is counted, because the process may end at any other time. */
static bool count_in(visit *v)
{
    guests_on_device++;
    v->is_counted = true;
    if (is_resigning)
        count_out(v);
    return v->is_counted;
}

static void open_device(visit *v, int64_t backend, device_id id, fault *fault)
{
    v->backend = backend_load(backend, fault);
    if (v->backend && v->backend->adopt_thread(fault))
        v->device = v->backend->open(id, fault);
    guests += v->device != NULL;
}

/* The guest sleeps while this thread works, so its processors are the free ones. */
static void move_to(visit *v, const cpu_set_t *processors)
{
    if (!CPU_EQUAL(processors, &v->processors))
        (void)sched_setaffinity(0, sizeof *processors, processors); /* a failure only costs time */
    v->processors = *processors;
}

static void *allocate_for(visit *v, int64_t bytes, fault *fault)
{
    allocation *made = allocate(1, sizeof *made, fault);
    void *memory = made ? v->backend->allocate(v->device, bytes, fault) : NULL;
    if (memory) {
        *made = (allocation){memory, v->allocations};
        v->allocations = made;
    } else {
        free(made);
    }
    return memory;
}

/* If the device cannot be entered, its memory is gone or cannot be reached, and is only forgotten. */
static void release_for(visit *v, const void *memory)
{
    for (allocation **link = &v->allocations, *found; (found = *link); link = &found->next)
        if (found->memory == memory) {
            if (v->has_entered)
                v->backend->release(v->device, found->memory);
            *link = found->next;
            free(found);
            return;
        }
}

static void *pin_ring(visit *v, segment_name name, fault *fault)
{
    char *start = segment_map(name);
    if (!start)
        fail(fault, STATUS_NO_SHARED_MEMORY, "the GPU's owner cannot map this rank's ring");
    else if (v->backend->pin(v->device, start, name.bytes, fault))
        v->ring = start;
    else
        segment_unmap(start);
    return v->ring;
}

static void unpin_ring(visit *v)
{
    if (v->ring && v->has_entered)
        v->backend->unpin(v->device, v->ring);
    if (v->ring)
        segment_unmap(v->ring);
    v->ring = NULL;
}

static bool has_finished(visit *v, queue_id queue, fault *fault)
{
    return v->finished[queue] == v->submitted[queue] ||
           !v->backend->collect(v->device, queue, &v->finished[queue], fault) ||
           v->finished[queue] == v->submitted[queue];
}

static task as_owners_task(task work)
{
    view *views[] = {&work.a, &work.b, &work.c, &work.d, &work.scratch, &work.info, NULL};
    for (view **v = views; *v; v++)
        (*v)->data = as_owner_sees((*v)->data);
    return work;
}

/* A copy from or to a parcel finishes at once, as CUDA's copies of pageable memory do. */
static void submit(visit *v, const order *x, fault *fault)
{
    task work = as_owners_task(x->work);
    rectangle_copy *copy = &v->copies[x->queue][v->submitted[x->queue] % QUEUE_DEPTH];
    *copy = x->copy;
    copy->from = bytes_after_order(x) ? v->parcel : as_owner_sees(copy->from);
    copy->to = bytes_after_reply(x) ? v->parcel : as_owner_sees(copy->to);
    work.copies = copy;
    if (!v->backend->submit(v->device, x->queue, &work, fault))
        return;
    v->submitted[x->queue]++;
    while (v->parcel && !has_finished(v, x->queue, fault))
        sched_yield();
    if (v->parcel && failed(fault))
        v->backend->quiesce(v->device);
}

static void leave(visit *v)
{
    if (v->has_entered)
        v->backend->leave(v->device);
    v->has_entered = false;
}

/* Returns false to send the guest away, which then looks for an owner anew. */
static bool carry_out(visit *v, int64_t backend, const order *x, reply *answer)
{
    fault *fault = &answer->fault;
    if (x->kind != ORDER_OPEN && !v->device)
        return false;
    if (x->kind == ORDER_OPEN || x->kind == ORDER_ENTER ? !count_in(v) : !v->has_entered)
        return false;
    switch (x->kind) {
    case ORDER_OPEN:
        open_device(v, backend, x->device, fault);
        break;
    case ORDER_ENTER:
        v->has_entered = v->backend->enter(v->device, fault);
        if (!v->has_entered && v->backend->was_reset(v->device))
            return false;
        break;
    case ORDER_LEAVE:
        leave(v);
        break;
    case ORDER_BEGIN_CALL:
        move_to(v, &x->call.processors);
        v->backend->begin_call(v->device, x->call.routine, x->number, fault);
        break;
    case ORDER_MEASURE_MEMORY:
        v->backend->measure_memory(v->device, &answer->bytes, &answer->total_bytes, fault);
        break;
    case ORDER_ALLOCATE:
        answer->memory = as_guest_sees(allocate_for(v, x->number, fault));
        break;
    case ORDER_RELEASE:
        release_for(v, as_owner_sees(x->memory));
        break;
    case ORDER_PIN:
        answer->memory = as_guest_sees(pin_ring(v, x->segment, fault));
        break;
    case ORDER_UNPIN:
        unpin_ring(v);
        break;
    case ORDER_MEASURE_WORKSPACE:
        v->backend->measure_workspace(v->device, (task[]){as_owners_task(x->work)}, &answer->bytes, fault);
        break;
    case ORDER_SUBMIT:
        submit(v, x, fault);
        break;
    case ORDER_COLLECT:
        for (queue_id queue = 0; queue < QUEUE_COUNT && !failed(fault); queue++)
            has_finished(v, queue, fault);
        memcpy(answer->finished, v->finished, sizeof v->finished);
        break;
    case ORDER_QUIESCE:
        v->backend->quiesce(v->device);
        break;
    }
    if (!v->has_entered)
        count_out(v);
    return true;
}

static bool await_order(const visit *v, order *x)
{
    while (v->has_entered && poll(&(struct pollfd){v->connection, POLLIN}, 1, PATIENCE_MILLISECONDS) == 0)
        if (is_resigning)
            return false;
    return connection_receive(v->connection, x, sizeof *x);
}

static bool take_order(visit *v, int64_t backend)
{
    order x;
    reply answer = {0};
    if (!await_order(v, &x))
        return false;
    size_t incoming = bytes_after_order(&x), outgoing = bytes_after_reply(&x);
    v->parcel = incoming + outgoing ? malloc(incoming + outgoing) : NULL;
    bool goes_on =
        (v->parcel || !(incoming + outgoing)) && connection_receive(v->connection, v->parcel, incoming) &&
        carry_out(v, backend, &x, &answer) && connection_send(v->connection, &answer, sizeof answer) &&
        connection_send(v->connection, v->parcel, failed(&answer.fault) ? 0 : outgoing);
    free(v->parcel);
    return goes_on;
}

/* The guest may have been killed with tasks in the queues. */
static void clean_up(visit *v)
{
    if (!v->device || !(v->is_counted || count_in(v)))
        return;
    v->has_entered = v->has_entered || v->backend->enter(v->device, &(fault){0});
    if (v->has_entered)
        v->backend->quiesce(v->device);
    unpin_ring(v);
    while (v->allocations)
        release_for(v, v->allocations->memory);
    leave(v);
    v->backend->close(v->device);
    guests--;
}

void owner_serve(int connection, int64_t variant)
{
    visit *v = calloc(1, sizeof *v);
    if (!v)
        return;
    process = getpid();
    v->connection = connection;
    while (take_order(v, variant))
        continue;
    clean_up(v);
    count_out(v);
    free(v);
}

bool owner_has_guests(void)
{
    return guests;
}

void owner_resign(void)
{
    is_resigning = true;
    rendezvous_withdraw();
    while (process == getpid() && guests_on_device)
        usleep(1000);
}
