#include "api/operation.h"

#include "call/journal.h"
#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/settings.h"

void operation_begin_on(call *c, tally *routine, scalift_handle *handle, grid *grid, scalift_type type)
{
    bool is_known = (unsigned)type < TYPE_COUNT;
    *c = (call){
        .type = is_known ? (element_type)type : TYPE_S,
        .tally = routine,
        .place = {grid->size / grid->cols, grid->cols, grid->rank / grid->cols, grid->rank % grid->cols},
        .terms = {routine->name, handle->next_math == NO_MATH ? handle->math : handle->next_math,
                  .insists = true, .cannot_forward = true, .device_workspace = handle->device_workspace,
                  .host_workspace = handle->host_workspace},
        .is_native = true,
        .is_forced = true,
        .is_collective = true,
        .may_be_on_device = true,
        .is_worthwhile = true,
        .only_measures = handle->is_querying,
        .stream = &handle->stream,
        .grid = grid,
        .reason = ""};
    /* Waiting for the default stream would make a context on a rank that may need none. */
    if (handle->backend == BACKEND_CUDA && (handle->stream || handle->device_workspace.data))
        c->stream_device = &handle->device;
    handle->next_math = NO_MATH;
    report_call(routine, grid->rank == 0);
    if (grid->rank == 0)
        settings_warn();
    call_note(c, c->type);
    call_require(c, is_known,
                 "desca's type is no scalift_type, or its Fortran array has another type or gaps");
    call_require(c, !grid->teams || same_device(grid->teams->device, handle->device),
                 "handle has another device than the one that made the grid");
}

scalift_status operation_begin(call *c, tally *routine, scalift_handle *handle, const scalift_matrix *first)
{
    if (!handle || !first || !first->grid)
        return refuse(SCALIFT_INVALID_VALUE, routine->name, "%s is null",
                      !handle  ? "handle"
                      : !first ? "desca"
                               : "desca's grid");
    operation_begin_on(c, routine, handle, first->grid->grid, first->type);
    call_require(c, c->type != TYPE_I, "desca's type is SCALIFT_INT32, which can only be copied");
    return SCALIFT_SUCCESS;
}

scalift_status operation_end(const call *c, scalift_handle *handle, bool is_served)
{
    if (is_served)
        call_log_path(c, true);
    if (is_served || (c->only_measures && c->outcome.status == STATUS_OK)) {
        handle->device_bytes = larger(handle->device_bytes, c->device_bytes);
        handle->host_bytes = larger(handle->host_bytes, c->host_bytes);
        return SCALIFT_SUCCESS;
    }
    scalift_status status = share_failure(c->tally->name, c->grid->comm, c->outcome, &c->fault);
    return c->has_lost_output ? SCALIFT_OUTPUT_LOST : status;
}

descriptor checked_layout(call *c, const char *name, const scalift_matrix *matrix)
{
    if (!call_require(c, matrix, "desc%s is null", name) || !matrix)
        return (descriptor){0};
    call_require(c, matrix->grid && matrix->grid->grid == c->grid, "desc%s's grid is not desca's", name);
    call_require(c, (element_type)matrix->type == c->type,
                 "desc%s's type is not desca's, or its Fortran array has another type or gaps", name);
    return layout_of(matrix);
}

bool require_on_host(call *c, const char *name, const void *address)
{
    return call_require(c, address, "%s is null", name) &&
           call_require(c, !find_whereabouts(address, true).is_on_device, "%s must be in host memory", name);
}
