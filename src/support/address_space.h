/* What a limit such as `ulimit -v` or `ulimit -d` leaves of the process's address space. BLAS maps its buffer
 * at its first use, and OpenBLAS retries for ever if that fails, so Scalift must never hold that room. */
#ifndef SCALIFT_ADDRESS_SPACE_H
#define SCALIFT_ADDRESS_SPACE_H

#include "support/status.h"

bool address_space_is_limited(void);

/* Whether so little is left that the program may miss what Scalift keeps between calls. */
bool address_space_is_scarce(void);

/* Around steps that take address space, so that they fail before they take BLAS's room. The first gives NULL
 * without a limit, and with a fault if the room is already gone. */
void *set_room_aside(fault *fault);
void release_room(void *room);

#endif
