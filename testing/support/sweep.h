/* Seeded runs over random grids, team sizes and device budgets. */
#ifndef SCALIFT_TESTING_SWEEP_H
#define SCALIFT_TESTING_SWEEP_H

#include "harness.h"

/* `routine` is NULL for any. `replay` is the command that repeats this case alone. */
typedef void sweep_case(dice *d, const char *routine, const char *replay);

/* main() for `PROGRAM FIRST_SEED CASES [ROUTINE]`. Settings that the environment fixes are not drawn. */
int run_sweep(int argc, char **argv, sweep_case *run_case);

/* With SCALIFT_CUSOLVERMP=always or SCALIFT_EIGENSOLVER_DEVICES, each rank is a team, and a sweep keeps to
 * cases that the devices can share: those of that solver's routines, from this order on. */
bool shares_eigensolver(void);
bool forces_distribution(void);
int least_distributed_order(void);

/* Whether the latest served call went where the settings asked. */
bool took_asked_path(void);

#endif
