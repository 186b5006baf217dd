/* An operation on the device memory of a group of leaders. Each works in place.
 *
 * There is no all-reduce. NCCL may let an NVSwitch add its terms, in an order that changes from call to call.
 * Its reduce always goes around a ring, so use that and then a broadcast. */
#ifndef SCALIFT_COLLECTIVE_H
#define SCALIFT_COLLECTIVE_H

#include "support/element.h"

#include <mpi.h>

#define NCCL_LIBRARY "libnccl.so.2"

typedef enum {
    BROADCAST,  /* from the root */
    REDUCE,     /* The root gets the sum. The others keep their terms. */
    ALL_GATHER, /* Each leader has an equal piece of the data, in the order of the group. */
    ALL_TO_ALL  /* Each leader lists its messages. Those between two leaders match in order. */
} collective_kind;

/* Memory that goes to, or comes from, another leader of the group. */
typedef struct {
    char *data;
    int64_t bytes;
    int peer;
    bool is_outgoing;
} device_message;

enum { MAX_MESSAGES = 128 };

typedef struct {
    collective_kind kind;
    char *data;
    int64_t bytes;
    int root;
    element_type type;              /* of a sum's terms: TYPE_S, TYPE_D, TYPE_I or TYPE_HALF */
    const device_message *messages; /* They must last until the collective has finished. */
    int message_count;
    int most_multiprocessors; /* that NCCL may use, or 0. The same on all leaders */
    void *const *stream;      /* of the program's, in whose order it runs; or NULL */
} collective;

/* Whether a leader's data change, in any kind but ALL_TO_ALL. */
static inline bool collective_writes(collective_kind kind, bool is_root)
{
    return kind == ALL_GATHER || (kind == REDUCE ? is_root : !is_root);
}

/* These start MPI's own form, on host memory, and return MPI's status. The first takes no ALL_TO_ALL. */
int post_collective(const collective *c, MPI_Comm group, MPI_Request *request);
int post_message(const device_message *m, MPI_Comm group, MPI_Request *request);

#endif
