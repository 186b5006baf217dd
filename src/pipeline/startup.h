/* Starts this process's device in the background, while the program goes on, and measures it. */
#ifndef SCALIFT_STARTUP_H
#define SCALIFT_STARTUP_H

#include "device/device.h"

typedef enum { READY_FOR_NOTHING, READY_FOR_BLAS, READY_FOR_SOLVERS } readiness;

/* Without a device, the goal is to list those that there are. A lone one is then started too. */
typedef struct {
    readiness readiness;
    element_type type; /* whose kernels are loaded first */
    int64_t backend;
    bool has_device;
    device_id device;
} startup_goal;

/* An estimate; 0 once the goal has been reached, or has failed. The call that needs the device then meets the
 * same fault, and reports it. */
double startup_remaining_seconds(startup_goal goal);

/* Returns at once. Does nothing while an earlier start is under way. */
void startup_begin(startup_goal goal);

/* Returns when the goal has been reached, or has failed. */
void startup_complete(startup_goal goal);

/* Returns when nothing runs in the background any more. Steps that have not begun are left out. */
void startup_stop(void);

/* How long that would take. */
double startup_stopping_seconds(void);

void startup_measure_again(startup_goal goal);
device_rates startup_rates(void);

#endif
