/* Threads of our own, for a process whose BLAS has threads though it has asked OpenMP for none. Starting
 * OpenMP there would hang a forked child that uses it. */
#ifndef SCALIFT_CREW_H
#define SCALIFT_CREW_H

#include "support/threads.h"

/* The calling thread runs the work, and the others help as often as they come in time. */
void crew_run(int threads, parallel_work *work, void *context);

#endif
