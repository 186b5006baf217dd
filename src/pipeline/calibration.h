/* Short trial runs on a leased device context, outside any call. */
#ifndef SCALIFT_CALIBRATION_H
#define SCALIFT_CALIBRATION_H

#include "pipeline/startup.h"
#include "staging/device_context.h"

/* Of the bus, and of this precision. Takes a few milliseconds, besides loading the kernels. */
device_rates measure_rates(device_context *s, element_type type, fault *fault);

/* Loads the solvers' library; and with it the kernels of small problems, if asked. */
void warm_solvers(device_context *s, element_type type, bool loads_kernels, fault *fault);

#endif
