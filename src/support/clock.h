#ifndef SCALIFT_CLOCK_H
#define SCALIFT_CLOCK_H

/* Monotonic. Not MPI's, which a background thread may not call, and a program need not have started. */
double clock_seconds(void);

#endif
