/* A rank's own arrays for a call's operands. An array in device memory that no leader can reach, and an input
 * that the call overwrites, is served from a *mirror* on the host. */
#ifndef SCALIFT_ARRAYS_H
#define SCALIFT_ARRAYS_H

#include "device/device.h"
#include "staging/footprint.h"
#include "support/segment.h"

enum { MIRROR_ALIGNMENT = 64 };

typedef struct {
    bool is_on_device;
    device_id device;
    segment_name segment; /* if it lies in one */
    int64_t offset;       /* in that */
    range allocation;     /* in bytes from the address; empty if it is unknown */
} whereabouts;

/* Looks for device memory only if asked, and never starts CUDA. */
whereabouts find_whereabouts(const void *address, bool may_be_on_device);

bool is_on_this_device(const whereabouts *where, int64_t backend, device_id device);

/* For CUDA's memory. */
const memory_operations *device_memory_operations(void);

/* A replaced operand has every element of its window overwritten. */
typedef enum { READ, WRITTEN, REPLACED } usage;

typedef struct {
    view window; /* empty until the operand has been found valid */
    view result; /* the part of that which is written, if it is less */
    usage usage;
    whereabouts where;
    const char *name;
    bool may_overlap;    /* an output, since each element is read before it can be written */
    bool is_overwritten; /* though it is an input, by an output on this rank; so it is read from a copy */
    char *mirror;
    bool owns_mirror, stays_on_device;
} user_array;

/* Copies the window to the front of `space`, which shrinks; or to new memory if `space` has no data. */
bool mirror_open(user_array *array, buffer *space, fault *fault);

/* Where the host finds `part`: in the mirror of its operand's array, if there is one. */
view through_mirrors(const user_array arrays[MAX_OPERANDS], view part);

void mirrors_write_back(const user_array *arrays, int count, fault *fault);
void mirrors_close(user_array *arrays, int count);

/* The first column of `part` in which what this rank stores fails the test; INT64_MAX if there is none. */
int64_t first_failing_column(const user_array *array, view part, elements_test *test, fault *fault);

#endif
