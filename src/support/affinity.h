/* The processors that a rank may use. An OpenMP runtime that binds threads leaves each of them only one of
 * its places, so a thread's own affinity does not tell. */
#ifndef SCALIFT_AFFINITY_H
#define SCALIFT_AFFINITY_H

#include <sched.h>

/* Both are the same in all threads, and empty if the system does not say. */
cpu_set_t rank_processors(void);

/* As the launcher gave them, whatever the program has done since. */
cpu_set_t launched_processors(void);

#endif
