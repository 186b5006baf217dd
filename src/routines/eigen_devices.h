/* How many of a grid's devices take an eigenproblem. */
#ifndef SCALIFT_EIGEN_DEVICES_H
#define SCALIFT_EIGEN_DEVICES_H

#include "call/call.h"
#include "engine/heev.h"

/* As call_run, for an algorithm that solves `problem`. It takes as many teams as pay, and more if the problem
 * needs their memory. */
bool run_on_enough_devices(call *c, algorithm *solve, void *job, eigenproblem *problem);

#endif
