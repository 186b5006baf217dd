/* A call's scalars. Those of a native call may lie in host or device memory. */
#ifndef SCALIFT_SCALARS_H
#define SCALIFT_SCALARS_H

#include "call/call.h"
#include "engine/device_factors.h"

/* For a native call, between any kinds of memory. It waits for the stream if either side is on a device. */
void copy_bytes(call *c, void *to, const void *from, int64_t bytes);

/* For any face. Under ScaLAPACK's names, it finds no fault. */
scalar call_scalar(call *c, const char *name, element_type type, const void *address);

/* As call_scalar, for a level-3 routine's alpha or beta. If the call may return at once, a factor on its
 * device is not read, and 1 stands for it. */
scalar call_factor(call *c, factor_id which, element_type type, const void *address);

/* Local, once the operands are known. A lone rank reads the factors that call_factor left, unless the call
 * does return at once. Several ranks learn that in their first vote. `beta` is NULL if the routine has none.
 */
void call_settle_factors(call *c, scalar *alpha, scalar *beta);

/* Those that are still unread. */
device_factors call_device_factors(const call *c);

#endif
