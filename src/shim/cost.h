/* Estimates whether a call gains from Scalift. The constants flatter the CPU, so that errors forward. */
#ifndef SCALIFT_COST_H
#define SCALIFT_COST_H

#include "support/element.h"

typedef struct {
    double multiply_adds;
    double elements_moved; /* up and down */
    double cpu_handicap;   /* how many times slower than its gemm ScaLAPACK does this arithmetic; 0 for 1 */
} workload;

/* Seconds that a device would save; negative for a loss. Depends on its arguments alone. */
double cost_saving(element_type type, workload work, int ranks, int devices);

/* A guess for before the devices have been counted. */
int likely_devices(int ranks);

/* Adds up what this process has forgone, and says whether that has reached the cost of starting CUDA.
 * Waiting until then loses at most one start-up, however long or short the program is. */
bool cost_justifies_start(double saving);

/* For an m x n move between host layouts. */
bool cost_favours_mover(element_type type, int m, int n);

#endif
