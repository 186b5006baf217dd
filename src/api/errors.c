/* Statuses, messages and the log. */
#include "api/objects.h"

#include "support/arithmetic.h"
#include "support/logger.h"

#include <errno.h>
#include <stdarg.h>
#include <string.h>

static _Thread_local char last_error[400];

#define STATUS(name, text) [name] = {#name, text}

static const struct {
    const char *name, *text;
} status_words[] = {STATUS(SCALIFT_SUCCESS, "success"),
                    STATUS(SCALIFT_INVALID_VALUE, "invalid value"),
                    STATUS(SCALIFT_NO_DEVICE, "no usable GPU"),
                    STATUS(SCALIFT_OUT_OF_MEMORY, "out of memory"),
                    STATUS(SCALIFT_NOT_SUPPORTED, "not supported"),
                    STATUS(SCALIFT_DEVICE_ERROR, "device error"),
                    STATUS(SCALIFT_OUTPUT_LOST, "device error after the output had begun to change"),
                    STATUS(SCALIFT_NO_CONVERGENCE, "no convergence")};

const char *scalift_status_name(scalift_status status)
{
    return (unsigned)status < COUNT_OF(status_words) ? status_words[status].name : "unknown status";
}

const char *scalift_status_string(scalift_status status)
{
    return (unsigned)status < COUNT_OF(status_words) ? status_words[status].text : "unknown status";
}

const char *scalift_last_error(void)
{
    return last_error;
}

scalift_status refuse(scalift_status status, const char *function, const char *format, ...)
{
    int length = snprintf(last_error, sizeof last_error, "%s: ", function);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(last_error + length, sizeof last_error - (size_t)length, format, arguments);
    va_end(arguments);
    logger_write(LOG_ERROR, function, "failed: %s", last_error + length);
    return status;
}

static scalift_status status_for(status cause)
{
    static const scalift_status statuses[STATUS_COUNT] = {
        [STATUS_PEER_FAILED] = SCALIFT_INVALID_VALUE,      [STATUS_MISMATCH] = SCALIFT_INVALID_VALUE,
        [STATUS_INVALID] = SCALIFT_INVALID_VALUE,          [STATUS_DECLINED] = SCALIFT_INVALID_VALUE,
        [STATUS_NO_CONVERGENCE] = SCALIFT_NO_CONVERGENCE,  [STATUS_NO_DEVICE] = SCALIFT_NO_DEVICE,
        [STATUS_UNSUPPORTED] = SCALIFT_NOT_SUPPORTED,      [STATUS_DEVICE_BUSY] = SCALIFT_NOT_SUPPORTED,
        [STATUS_NO_HOST_MEMORY] = SCALIFT_OUT_OF_MEMORY,   [STATUS_NO_SHARED_MEMORY] = SCALIFT_OUT_OF_MEMORY,
        [STATUS_NO_PINNED_MEMORY] = SCALIFT_OUT_OF_MEMORY, [STATUS_NO_DEVICE_MEMORY] = SCALIFT_OUT_OF_MEMORY,
        [STATUS_ROOM_TAKEN] = SCALIFT_OUT_OF_MEMORY,       [STATUS_DEVICE_ERROR] = SCALIFT_DEVICE_ERROR};
    return statuses[cause];
}

scalift_status outcome_of(const char *function, const fault *fault)
{
    return failed(fault) ? refuse(status_for(fault->status), function, "%s", fault->detail) : SCALIFT_SUCCESS;
}

scalift_status share_failure(const char *function, const grid *ranks, verdict outcome, const fault *own)
{
    fault cause = *own;
    grid_broadcast(ranks, &cause, sizeof cause, outcome.rank);
    if (failed(own) && strcmp(own->detail, cause.detail) == 0)
        return refuse(status_for(outcome.status), function, "%s", cause.detail);
    return refuse(status_for(outcome.status), function, "%s (on rank %d of the grid)", cause.detail,
                  outcome.rank);
}

scalift_status scalift_logger_set_level(int level)
{
    if (!REQUIRE(level >= 0 && level <= LOG_LEVELS, "level must be from 0 to %d, not %d", LOG_LEVELS, level))
        return SCALIFT_INVALID_VALUE;
    logger_set_mask((1 << level) - 1);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_logger_set_mask(int mask)
{
    if (!REQUIRE(mask >= 0 && mask < 1 << LOG_LEVELS, "mask must be from 0 to %d, not %d",
                 (1 << LOG_LEVELS) - 1, mask))
        return SCALIFT_INVALID_VALUE;
    logger_set_mask(mask);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_logger_set_file(FILE *file)
{
    logger_set_file(file, false);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_logger_open_file(const char *path)
{
    if (!REQUIRE_POINTER(path))
        return SCALIFT_INVALID_VALUE;
    FILE *file = fopen(path, "ae");
    if (!REQUIRE(file, "path '%s' cannot be opened: %s", path, strerror(errno)))
        return SCALIFT_INVALID_VALUE;
    logger_set_file(file, true);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_logger_set_callback(scalift_logger_callback *callback)
{
    logger_set_callback(callback);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_logger_force_disable(void)
{
    logger_disable_for_good();
    return SCALIFT_SUCCESS;
}
