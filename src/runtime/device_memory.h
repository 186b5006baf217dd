/* A call's device memory. How much it plans with follows from the device's size and the settings, and never
 * from what happens to be free, because the plan decides the order of sums. */
#ifndef SCALIFT_DEVICE_MEMORY_H
#define SCALIFT_DEVICE_MEMORY_H

#include "runtime/device_context.h"

/* The buffer of that number, with at least so many bytes, or NULL. */
char *device_memory_scratch(device_context *context, int number, int64_t bytes, fault *fault);

bool budget_allows(int64_t bytes, fault *fault);

typedef struct {
    int64_t least, wanted;
    solver_list solvers; /* they share one workspace */
    buffer supplied;     /* if it has data, it takes the place of the device context's memory */
    int64_t headroom;    /* stays free, beyond what always does */
    int64_t key;         /* of the call's teams */
    bool cannot_wait;    /* for other calls, so their memory counts as the program's */
} memory_request;

typedef struct {
    buffer arena; /* at least `least`, and as near to `wanted` as the budget allows */
    workspace workspace;
    bool falls_short; /* of the plan, for memory that no call of ours will give back */
} memory_grant;

/* Fails with STATUS_ROOM_TAKEN if the memory may be there once other calls have ended. */
memory_grant device_memory_reserve(device_context *context, memory_request request, fault *fault);

/* The size of the arena that the plan has, for a call without solvers that allocates it elsewhere. */
int64_t device_memory_planned(device_context *context, memory_request request, fault *fault);

/* What a supplied buffer must hold for the whole request. */
int64_t device_memory_measure(device_context *context, memory_request request, fault *fault);

/* After a call. Frees what is too large to keep for the next, or all. */
void device_memory_trim(device_context *context, bool frees_all);

/* A call that has met STATUS_ROOM_TAKEN, and tries again. It holds nothing meanwhile. Starts as zero. */
typedef struct {
    double deadline;
    int64_t tries;
    bool has_run_out; /* as when the other call's process has been stopped */
} patience;

void wait_for_room(patience *p, int64_t key);

/* Once for each process. */
void warn_of_short_memory(const char *routine);

#endif
