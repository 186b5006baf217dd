#ifndef SCALIFT_ELPA_ENTRIES_H
#define SCALIFT_ELPA_ENTRIES_H

#include "shim/elpa/library.h"

/* Sends those of its calls here that do not pass the dynamic linker. It must have no objection. Says whether
 * that has worked for all. */
bool elpa_take_calls(const elpa_library *elpa);

/* Whether this thread is inside a call that it has passed on to ELPA. */
bool elpa_is_forwarding(void);

#endif
