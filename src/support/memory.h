#ifndef SCALIFT_MEMORY_H
#define SCALIFT_MEMORY_H

#include "support/status.h"

#include <stdint.h>

/* Zeroed memory for free(), or NULL and a fault. */
void *allocate(int64_t count, int64_t size, fault *fault);

#endif
