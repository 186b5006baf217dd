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

/* The same without MPI. If nothing is asked, the job's processes are taken to divide one node among them. */
int serial_blas_threads(void);

/* How many of the job's processes a node has room for, with so many threads each. */
int processes_for_each_node(void);

#endif
