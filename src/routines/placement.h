/* Where the matrix of LU, QR or an eigenproblem goes: to the first device, to all of them under the
 * distributed solver, or through them in passes. */
#ifndef SCALIFT_PLACEMENT_H
#define SCALIFT_PLACEMENT_H

#include "call/call.h"

typedef struct {
    pipeline_request on_first_device;
    /* For passes. Under cuSOLVERMp it is the least, besides the matrices. */
    pipeline_request otherwise;
    task_kind kind; /* of cuSOLVERMp. The eigenproblem has no passes */
    view a;
    bool is_generalized;
} driver_needs;

typedef enum { NOT_OPENED, ON_FIRST_DEVICE, DISTRIBUTED, IN_PASSES } driver_placement;

/* As call_open, with the best placement for which there is room. */
driver_placement call_open_driver(call *c, driver_needs *needs);

#endif
