/* Seeded runs over random grids, team sizes and device budgets. */
#ifndef SCALIFT_TESTING_SWEEP_H
#define SCALIFT_TESTING_SWEEP_H

#include "harness.h"

/* `routine` is NULL for any. `replay` is the command that repeats this case alone. */
typedef void sweep_case(dice *d, const char *routine, const char *replay);

/* main() for `PROGRAM FIRST_SEED CASES [ROUTINE]`. Settings that the environment fixes are not drawn. */
int run_sweep(int argc, char **argv, sweep_case *run_case);

#endif
