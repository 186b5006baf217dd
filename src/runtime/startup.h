/* Starts this process's device in the background, before the calls that would have to wait for it. */
#ifndef SCALIFT_STARTUP_H
#define SCALIFT_STARTUP_H

#include "support/element.h"

/* Whether startup_begin would do nothing. */
bool startup_has_begun(void);

/* Returns at once. Lists the devices, and opens a lone one with the kernels of this type and a ring for so
 * many copying threads. A fault is left to the call that needs the device, which meets it too. */
void startup_begin(int64_t backend, element_type type, int threads);

/* Returns when nothing runs in the background any more. Steps that have not begun are left out, for good. */
void startup_stop(void);

#endif
