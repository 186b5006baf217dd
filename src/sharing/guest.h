/* A back end whose device is open in another process. It runs the tasks of calls on host arrays, and has none
 * of the optional operations. */
#ifndef SCALIFT_GUEST_H
#define SCALIFT_GUEST_H

#include "device/device.h"

extern const backend guest_backend;

/* Takes over the connection. Returns NULL without a fault if the owner has gone. */
device *guest_open(int connection, device_id id, fault *fault);

#endif
