#ifndef SCALIFT_ROUTINES_QUANTIZE_H
#define SCALIFT_ROUTINES_QUANTIZE_H

#include "call/call.h"
#include "engine/matmul/quantize.h"

/* Refuses types that do not go with scales for runs of this length. `name` is the packed matrix's. */
void require_packed_types(call *c, const char *name, element_type packed, element_type scales, int run);

bool serve_quantization(call *c, quantization x);

#endif
