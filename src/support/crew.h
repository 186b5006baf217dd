/* The threads that copy for serial calls. They are not OpenMP's, for two reasons. A BLAS's own threads go on
 * spinning after its calls, and OpenMP's barriers would wait for whole time slices behind them. And starting
 * OpenMP in a program that has not would hang a forked child that uses it. */
#ifndef SCALIFT_CREW_H
#define SCALIFT_CREW_H

#include "support/copiers.h"

/* As many as the BLAS would have used, within the rank's processors. The calling thread runs the work, and
 * the others help if they come in time. So the work must share out its own parts. */
copiers crew_in_place_of(int blas_threads);

#endif
