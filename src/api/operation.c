#include "api/operation.h"

#include "call/journal.h"
#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/settings.h"

bool require_known_type(call *c, const char *name, scalift_type type)
{
    return call_require(c, (unsigned)type < TYPE_COUNT, "%s's type is %d, which is no scalift_type", name,
                        (int)type);
}

/* Outside the products that take any compute type, only cuBLAS's math mode can follow it. */
void follow_compute_type(call *c)
{
    compute_type asked = c->terms.compute, usual = real_type(c->type) == TYPE_D ? COMPUTE_64F : COMPUTE_32F;
    bool is_tf32 = asked == COMPUTE_32F_FAST_TF32 && real_type(c->type) == TYPE_S;
    if (asked && !is_tf32 && asked != usual && asked != usual + 1)
        fail(&c->fault, STATUS_UNSUPPORTED,
             "the compute type is %s, and this operation takes %s or %s%s for %s", compute_name(asked),
             compute_name(usual), compute_name(usual + 1),
             real_type(c->type) == TYPE_S ? " or 32F_FAST_TF32" : "", type_name(c->type));
    c->terms.math = !asked ? c->terms.math : is_tf32 ? MATH_TF32 : MATH_NATIVE;
}

static void read_layout(call *c, const char *name, const void *matrix, descriptor *found)
{
    *found = checked_layout(c, name, matrix);
}

void operation_begin_on(call *c, tally *routine, scalift_handle *handle, grid *grid, const char *first_name,
                        scalift_type type)
{
    bool is_known = (unsigned)type < TYPE_COUNT, has_handle = is_alive(handle);
    const char *fate = fate_of(handle);
    static _Thread_local scalift_handle stand_in = {.backend = BACKEND_HOST};
    handle = has_handle ? handle : &stand_in;
    *c = (call){
        .type = is_known ? (element_type)type : TYPE_S,
        .tally = routine,
        .place = {grid->size / grid->cols, grid->cols, grid->rank / grid->cols, grid->rank % grid->cols},
        .terms = {routine->name, handle->next_math == NO_MATH ? handle->math : handle->next_math,
                  .insists = true, .cannot_forward = true, .device_workspace = handle->device_workspace,
                  .host_workspace = handle->host_workspace},
        .origin = {handle->is_querying ? TO_MEASURE_WORKSPACE : TO_COMPUTE, .parent = MPI_COMM_NULL,
                   .is_native = true, .first_name = first_name, .is_collective = true,
                   .may_be_on_device = true, .stream = &handle->stream, .read_layout = read_layout},
        .choice.prospect = MUST_SERVE,
        .grid = grid,
        .reason = ""};
    c->origin.ranks_compute = handle->ranks_compute;
    c->terms.compute = (compute_type)handle->next_compute;
    c->origin.scalar_type_of_16f = handle->scalar_type;
    handle->on_stream.stream = handle->stream;
    /* Waiting for the default stream would make a context on a rank that may need none. */
    if (handle->is_asynchronous && grid->teams && !handle->is_querying) {
        c->terms.asynchronous = &handle->on_stream;
    } else if (handle->backend == BACKEND_CUDA && (handle->stream || handle->device_workspace.data)) {
        c->origin.awaited_device = &handle->device;
        device_memory_operations()->wait(handle->device, c->origin.stream, &c->fault);
    }
    handle->next_math = NO_MATH;
    handle->next_compute = COMPUTE_AUTO;
    bool is_first = grid->comm == MPI_COMM_NULL ? world_rank() == 0 : grid->rank == 0;
    journal_begin(c, is_first);
    call_require(c, has_handle, "handle %s", fate);
    call_note(c, "the first operand's type", c->type);
    call_note(c, "the compute type", c->terms.compute);
    call_note(c, "whether a workspace query is in progress", call_only_measures(c));
    require_known_type(c, first_name, type);
    require_actual_lists(c);
    call_require(c, !grid->teams || same_device(grid->teams->device, handle->device),
                 "handle has another device than the one that made the grid");
}

/* The descriptor whose grid a call takes, or NULL. A grid of several ranks goes first, so that a rank with
 * one wrong descriptor can still tell the others. */
static const scalift_matrix *leading_descriptor(descriptors given)
{
    const scalift_matrix *found = NULL;
    for (int i = 0; i < COUNT_OF(given.all); i++) {
        const scalift_matrix *x = given.all[i];
        if (x && is_alive(x->grid) && (!found || (found->grid->grid->size == 1 && x->grid->grid->size > 1)))
            found = x;
    }
    return found ? found : given.all[0];
}

void operation_begin(call *c, tally *routine, scalift_handle *handle, descriptors given,
                     const char *first_name)
{
    static _Thread_local grid no_grid = {.size = 1, .cols = 1};
    no_grid.comm = MPI_COMM_NULL;
    const scalift_matrix *leading = leading_descriptor(given);
    fault lack = {0};
    grid *grid = NULL;
    if (!is_alive(handle) && !(leading && leading->grid))
        fail(&lack, STATUS_INVALID, "handle %s", fate_of(handle));
    else if (!leading)
        fail(&lack, STATUS_INVALID, "desc%s is null", first_name);
    else if (!leading->grid && !given.cannot_be_outside && is_outside_some_grid())
        fail(&lack, STATUS_INVALID,
             "desc%s's grid is null, as on a rank outside a grid, which must skip the call; for this rank's "
             "own matrix, use a grid of one rank",
             first_name);
    else if (leading->grid && !is_alive(leading->grid))
        fail(&lack, STATUS_INVALID, "desc%s's grid has been destroyed", first_name);
    else if (leading->grid && leading->grid->comm != MPI_COMM_NULL && !mpi_is_running())
        fail(&lack, STATUS_INVALID, "MPI has been finalized");
    else
        grid = leading->grid ? leading->grid->grid : own_grid(handle, &lack);
    operation_begin_on(c, routine, handle, grid ? grid : &no_grid, first_name,
                       grid ? (given.all[0] ? given.all[0] : leading)->type : SCALIFT_FLOAT);
    if (!grid) {
        c->fault = lack;
        c->review.is_invalid = true;
    }
}

/* A routine reads its arguments differently for the stream. So a call that cannot go there after all begins
 * again. */
static bool serve_or_wait(call *c, routine *serve, const arguments *x)
{
    call begun = *c;
    bool is_served = serve(c, x);
    if (!c->review.must_wait)
        return is_served;
    call_release_exceptions(c);
    *c = begun;
    call_wait_for_program(c);
    c->terms.asynchronous = NULL;
    return serve(c, x);
}

scalift_status operate(tally *counts, scalift_handle *handle, routine *serve, const native_arguments *x)
{
    call c;
    bool has_vector = x->common.x.name;
    descriptors given = x->given;
    given.cannot_be_outside = has_vector;
    operation_begin(&c, counts, handle, given, x->first_name);
    if (!has_vector && !x->takes_any_type) {
        call_require(&c, is_standard(c.type) || (x->takes_half && is_fp16(c.type)),
                     "desca's type is %s, and must be %sFP32 or FP64, real or complex", type_name(c.type),
                     x->takes_half ? "FP16, BF16, or " : "");
        follow_compute_type(&c);
    }
    if (x->takes_count)
        require_result(&c, "count", x->count);
    if (x->takes_info)
        require_result(&c, "info", x->info);
    bool is_served = serve_or_wait(&c, serve, &x->common), has_answers = is_served && !call_only_measures(&c);
    if (has_answers && x->takes_info)
        *x->info = c.answer.info;
    if (has_answers && x->takes_count && !c.answer.info)
        *x->count = c.answer.count;
    return operation_end(&c, handle, is_served);
}

scalift_status operation_end(call *c, scalift_handle *handle, bool is_served)
{
    call_release_exceptions(c);
    if (is_served)
        journal_served(c);
    if (is_served || (call_only_measures(c) && c->outcome.status == STATUS_OK)) {
        handle->device_bytes = larger(handle->device_bytes, c->venue.device_bytes);
        handle->host_bytes = larger(handle->host_bytes, c->venue.host_bytes);
        return SCALIFT_SUCCESS;
    }
    journal_refused(c);
    scalift_status status = share_failure(c->tally->name, c->grid, c->outcome, &c->fault);
    return c->stage == STAGE_OUTPUT_LOST ? SCALIFT_OUTPUT_LOST : status;
}

bool store_result(call *c, void *result, const void *value, int64_t bytes)
{
    if (call_only_measures(c))
        return true;
    copy_bytes(c, result, value, bytes);
    if (!call_vote(c))
        c->stage = STAGE_OUTPUT_LOST;
    return c->stage != STAGE_OUTPUT_LOST;
}

descriptor layout_on_grid(call *c, const char *name, const scalift_matrix *matrix)
{
    if (!call_require(c, matrix, "desc%s is null", name) || !matrix)
        return (descriptor){0};
    if (!call_require(c, !matrix->grid || is_alive(matrix->grid), "desc%s's grid has been destroyed", name))
        return (descriptor){0};
    const grid *own = matrix->grid ? matrix->grid->grid : NULL;
    if (!own)
        call_require(
            c, c->grid->size == 1,
            "desc%s's grid is null, as for a rank's own array, and another operand lies on %d ranks; "
            "for a copy on each of them, use their grid and sources of -1",
            name, c->grid->size);
    else if (own != c->grid)
        call_require(c,
                     own->size == 1 && c->grid->size == 1 && c->grid->teams &&
                         same_device(own->teams->device, c->grid->teams->device),
                     "desc%s's grid is not that of the other operands", name);
    return own ? layout_of(matrix) : replicated(layout_of(matrix));
}

void require_same_type(call *c, const char *name, scalift_type type)
{
    if ((element_type)type != c->type && require_known_type(c, name, type))
        call_require(
            c, false,
            "desc%s's type is %s and desc%s's is %s, and they must be the same; scalift_transform converts",
            name, type_name((element_type)type), c->origin.first_name, type_name(c->type));
}

descriptor layout_in_any_order(call *c, const char *name, const scalift_matrix *matrix)
{
    descriptor d = layout_on_grid(c, name, matrix);
    if (matrix)
        require_same_type(c, name, matrix->type);
    return d;
}

descriptor checked_layout(call *c, const char *name, const scalift_matrix *matrix)
{
    descriptor d = layout_in_any_order(c, name, matrix);
    call_require(c, !d.is_row_major, "desc%s is row-major, and must be column-major here", name);
    d.is_row_major = false;
    return d;
}

/* A float whose low bits are not zero might be a half with anything after it. */
scalar fetch_factor(call *c, const char *name, element_type type, compute_type compute, const void *address)
{
    bool is_16f = compute == COMPUTE_16F || compute == COMPUTE_16F_PEDANTIC;
    int stated = c->origin.scalar_type_of_16f;
    bool lacks_compute_type = stated == SCALIFT_HALF && !compute && c->type == TYPE_HALF;
    uint16_t low_bits = 0;
    if (((is_16f && stated == UNSTATED) || lacks_compute_type) && address)
        copy_bytes(c, &low_bits, address, sizeof low_bits);
    if (!call_require(c, !low_bits, "%s may be a half or a float; say which with %s", name,
                      is_16f ? "scalift_set_16f_scalar_type" : "this call's compute type"))
        return ONE;
    return call_scalar(c, name, is_16f && stated == SCALIFT_HALF ? TYPE_HALF : type, address);
}

void require_result(call *c, const char *name, const void *address)
{
    if (!call_only_measures(c))
        call_require_on_host(c, name, address);
}

void require_number(call *c, element_type type, const void *result)
{
    call_require(c, result || call_only_measures(c), "result is null");
    require_actual_scalar(c, "result", type, result);
}
