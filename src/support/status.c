#include "support/status.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(fault *fault, status status, const char *format, ...)
{
    if (failed(fault))
        return false;
    fault->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->detail, sizeof fault->detail, format, arguments);
    va_end(arguments);
    return false;
}

const char *status_text(status status)
{
    static const char *const texts[STATUS_COUNT] = {
        [STATUS_OK] = "no error",
        [STATUS_PEER_FAILED] = "another rank has failed",
        [STATUS_ROOM_TAKEN] = "other calls hold the device",
        [STATUS_MISMATCH] = "the ranks passed different arguments",
        [STATUS_INVALID] = "an argument is invalid",
        [STATUS_DECLINED] = "left to ScaLAPACK",
        [STATUS_NO_CONVERGENCE] = "no convergence",
        [STATUS_NO_DEVICE] = "no usable GPU",
        [STATUS_UNSUPPORTED] = "not supported",
        [STATUS_DEVICE_BUSY] = "the device is busy",
        [STATUS_NO_HOST_MEMORY] = "out of host memory",
        [STATUS_NO_SHARED_MEMORY] = "no shared memory",
        [STATUS_NO_PINNED_MEMORY] = "cannot pin memory",
        [STATUS_NO_DEVICE_MEMORY] = "too little device memory",
        [STATUS_DEVICE_ERROR] = "device error",
    };
    return texts[status];
}
