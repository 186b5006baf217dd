/* Short trial runs on a leased station, outside any call. */
#ifndef SCALIFT_CALIBRATION_H
#define SCALIFT_CALIBRATION_H

#include "mover/startup.h"
#include "mover/station.h"

/* Of the bus, and of this precision. Takes a few milliseconds, besides loading the kernels. */
device_rates measure_rates(station *s, element_type type, fault *fault);

/* Loads the solvers' library; and with it the kernels of small problems, if asked. */
void warm_solvers(station *s, element_type type, bool loads_kernels, fault *fault);

#endif
