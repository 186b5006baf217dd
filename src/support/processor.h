/* What the program's own library has to compute with. Nothing here is timed. */
#ifndef SCALIFT_PROCESSOR_H
#define SCALIFT_PROCESSOR_H

#include <stdbool.h>

/* The doubles in one of the CPU's vectors. */
int vector_width(void);

/* How many threads this rank's BLAS has been asked to use. Unasked, only the sole process of a job is taken
 * to use all of its processors: a share of the node would differ between nodes that hold unequal numbers of
 * ranks. */
int blas_threads(bool is_sole_process);

#endif
