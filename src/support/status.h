/* Why a call could not be served. */
#ifndef SCALIFT_STATUS_H
#define SCALIFT_STATUS_H

#include <stdbool.h>

/* When ranks report different causes, the later one in this list is the one named. */
typedef enum {
    STATUS_OK,
    STATUS_PEER_FAILED, /* first, so that a vote names the cause */
    STATUS_ROOM_TAKEN,  /* by our other calls, so this one waits. Any other cause ends the wait */
    STATUS_MISMATCH,    /* the ranks passed different arguments */
    STATUS_INVALID,
    STATUS_DECLINED, /* the call is ScaLAPACK's to answer. Those after it are failures, and get a warning */
    STATUS_NO_CONVERGENCE,
    STATUS_NO_DEVICE,
    STATUS_UNSUPPORTED,
    STATUS_DEVICE_BUSY,
    STATUS_NO_HOST_MEMORY,
    STATUS_NO_SHARED_MEMORY,
    STATUS_NO_PINNED_MEMORY,
    STATUS_NO_DEVICE_MEMORY,
    STATUS_DEVICE_ERROR,
    STATUS_COUNT
} status;

/* The first thing that went wrong on this rank. Zero means nothing did. */
typedef struct fault {
    status status;
    char detail[200];
} fault;

/* Keeps an earlier fault, since later ones follow from it. Returns false, for `return fail(...)`. */
bool fail(fault *fault, status status, const char *format, ...) __attribute__((format(printf, 3, 4)));

static inline bool failed(const fault *fault)
{
    return fault->status != STATUS_OK;
}

const char *status_text(status status);

#endif
