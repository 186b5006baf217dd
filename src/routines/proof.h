/* Some paths have run only in simulation, and never on the hardware that they are for. Before a grid first
 * takes one, it must solve a small problem whose answer is known. */
#ifndef SCALIFT_PROOF_H
#define SCALIFT_PROOF_H

#include "call/call.h"

typedef enum {
    SEVERAL_GPUS,
    CUSOLVERMP_LU,
    CUSOLVERMP_QR,
    SHARED_STAGES,
    FP4_SCALES,
    FP8_SCALES
} untried_path;

/* Collective, once the grid has teams. Warns if the path fails its proof. */
bool call_trusts(call *c, untried_path path);

#endif
