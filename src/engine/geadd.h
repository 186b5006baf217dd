#ifndef SCALIFT_GEADD_H
#define SCALIFT_GEADD_H

#include "pipeline/pipeline.h"

/* to = alpha from + beta to where `to` is stored, by way of the devices. For operands in device
 * memory; those on the host need no device. */
void engine_geadd(pipeline *p, scalar alpha, view from, scalar beta, view to);

/* c = alpha a + beta b, in any three types. A term with a zero factor is empty. All are on the host, or all
 * on the device. */
typedef struct {
    scalar alpha, beta;
    view a, b, c;
} conversion;

void engine_conversion(pipeline *p, const conversion *x);

#endif
