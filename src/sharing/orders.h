/* What a guest and a device's owner say to each other. Each order is one of the back end's operations, and
 * gets one reply. The matrices do not travel here, but in the guest's ring, which the owner maps and pins. */
#ifndef SCALIFT_ORDERS_H
#define SCALIFT_ORDERS_H

#include "device/device.h"
#include "support/segment.h"

typedef enum {
    ORDER_OPEN,
    ORDER_ENTER,
    ORDER_LEAVE,
    ORDER_BEGIN_CALL,
    ORDER_MEASURE_MEMORY,
    ORDER_ALLOCATE,
    ORDER_RELEASE,
    ORDER_PIN,
    ORDER_UNPIN,
    ORDER_MEASURE_WORKSPACE,
    ORDER_SUBMIT,
    ORDER_COLLECT,
    ORDER_QUIESCE
} order_kind;

typedef struct {
    order_kind kind;
    queue_id queue;
    int64_t number; /* the bytes to allocate, or the math mode */
    void *memory;   /* to release or unpin */
    union {
        device_id device;
        segment_name segment;
        struct {
            char routine[40];
            cpu_set_t processors; /* of the guest's thread */
        } call;
        struct {
            task work;
            /* If the task has one. Where an end lies in the guest's own memory, its bytes follow the order
             * or the reply. */
            rectangle_copy copy;
        };
    };
} order;

typedef struct {
    fault fault;
    void *memory;
    int64_t bytes, total_bytes;
    int64_t finished[QUEUE_COUNT]; /* since the device was opened */
} reply;

/* The guest sees the owner's addresses with this bit set, which none of its own has. */
#define OWNERS_BIT (UINT64_C(1) << 62)

static inline bool is_owners(const void *address)
{
    return (uintptr_t)address & OWNERS_BIT;
}

static inline void *as_guest_sees(const void *address)
{
    return address ? (void *)((uintptr_t)address | OWNERS_BIT) : NULL; /* NOLINT(performance-no-int-to-ptr) */
}

static inline void *as_owner_sees(const void *address)
{
    return (void *)((uintptr_t)address & ~OWNERS_BIT); /* NOLINT(performance-no-int-to-ptr) */
}

/* The bytes that follow an order to submit, and those that follow its reply unless that has a fault. */
static inline size_t bytes_after_order(const order *x)
{
    return x->kind == ORDER_SUBMIT && x->work.copy_count && !is_owners(x->copy.from) ? (size_t)x->copy.height
                                                                                     : 0;
}

static inline size_t bytes_after_reply(const order *x)
{
    return x->kind == ORDER_SUBMIT && x->work.copy_count && !is_owners(x->copy.to) ? (size_t)x->copy.height
                                                                                   : 0;
}

#endif
