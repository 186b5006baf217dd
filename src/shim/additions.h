#ifndef SCALIFT_ADDITIONS_H
#define SCALIFT_ADDITIONS_H

#include "shim/call.h"

/* target = beta target, for a call with nothing to add. Local, as it is in ScaLAPACK. */
bool serve_scaling(call *c, scalar beta, view target);

#endif
