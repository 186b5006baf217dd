/* Points in a call where all ranks must learn something before they go on. Small results, such as a solver's
 * status, pivots and eigenvalues, bypass the ring and do not count as writing the call's output. */
#include "pipeline/pipeline_state.h"

#include "support/memory.h"

#include <stdlib.h>

/* Between a column on the device and host memory, in the direction of LANE_UP or LANE_DOWN. */
static void copy_at_leader(pipeline *p, lane_id direction, view column, void *copy)
{
    void *on_device = operand_data(&column);
    int64_t length = view_rows(column) * element_size(column.type);
    rectangle_copy bytes = direction == LANE_UP ? contiguous_copy(on_device, copy, length)
                                                : contiguous_copy(copy, on_device, length);
    pipeline_run(p, (task){TASK_COPY, .c = column, .copies = &bytes, .copy_count = 1});
    pipeline_fence(p);
    pipeline_catch_up(p);
}

/* Collective. Whether no rank has a fault. */
static bool all_are_well(const pipeline *p)
{
    return is_trial(p) || grid_vote(p->grid, p->fault->status, NULL, 0).status == STATUS_OK;
}

static void copy_to_leader(pipeline *p, view column, void *copy)
{
    copy_at_leader(p, LANE_DOWN, column, copy);
}

int64_t pipeline_first_info(pipeline *p, view infos, int64_t stride)
{
    if (is_trial(p))
        return 0;
    int64_t first = INT64_MAX;
    int some[256];
    for (range part = {0, COUNT_OF(some)}; part.start < view_rows(infos); part.start += part.length) {
        memset(some, 0, sizeof some);
        copy_to_leader(p, view_row_panel(infos, part), some);
        for (int i = 0; i < COUNT_OF(some) && !failed(p->fault); i++)
            if (some[i] < 0)
                fail(p->fault, STATUS_UNSUPPORTED, "the solver refused its argument %d", -some[i]);
            else if (some[i])
                first = smaller(first, (part.start + i) * stride + some[i]);
    }
    if (grid_vote(p->grid, p->fault->status, &first, 1).status != STATUS_OK)
        return SOLVER_FAILED;
    return first == INT64_MAX ? 0 : first;
}

int64_t pipeline_solve(pipeline *p, task work)
{
    view info = view_dense(TYPE_I, IN_DEVICE, p->runtime ? p->runtime->workspace.info : NULL, 1, 1, 1);
    info.is_elsewhere = work.c.is_elsewhere;
    pipeline_run(p, work);
    return pipeline_first_info(p, info, 0);
}

const cusolvermp_problem *pipeline_cusolvermp(const pipeline *p)
{
    return p->session ? &p->session->problem : NULL;
}

int64_t pipeline_solve_in_cusolvermp(pipeline *p, view a, view numbers)
{
    pipeline_fence(p);
    if (!all_are_well(p))
        return SOLVER_FAILED;
    int64_t room = pipeline_room(p), bytes = p->session->workspace_bytes;
    view info = view_dense(TYPE_I, IN_DEVICE, pipeline_take(p, WORKSPACE_ALIGNMENT).data, 1, 1, 1);
    workspace space = {(int *)info.data, pipeline_take(p, bytes).data, bytes};
    if (!is_trial(p))
        solver_session_run(p->session, p->grid, p->terms->routine,
                           &(cusolvermp_operands){a.data, numbers.data, space}, p->fault);
    pipeline_note_method(p, CUSOLVERMP_METHOD);
    int64_t answer = pipeline_first_info(p, info, 0);
    pipeline_release(p, room);
    return answer;
}

static void copy_own_tiles(pipeline *p, lane_id direction, view own, dimension dealt, char *vector)
{
    int64_t count = dealt.window.length;
    for (range tile = {0, 0}; tile.start < count; tile.start += tile.length) {
        tile.length = smaller(axis_left_in_block(dealt.layout, tile.start), count - tile.start);
        range local = {axis_count(dealt.layout, tile.start, dealt.coordinate), tile.length};
        if (axis_place_of_index(dealt.layout, tile.start) == dealt.coordinate)
            copy_at_leader(p, direction, view_row_panel(own, local),
                           vector + tile.start * element_size(own.type));
    }
}

static bool combine_teams(pipeline *p, view own, dimension dealt, void *copy, bool adds)
{
    int64_t count = dealt.window.length, bytes = count * element_size(own.type);
    memset(copy, 0, (size_t)bytes);
    if (is_trial(p))
        return true;
    copy_own_tiles(p, LANE_DOWN, own, dealt, copy);
    if (!all_are_well(p))
        return false;
    if (!adds) {
        grid_reduce(p->grid, copy, bytes / (int64_t)sizeof(uint32_t), MPI_UINT32_T, MPI_BOR);
        return true;
    }
    /* MPI need not round a sum alike on all ranks. */
    if (pipeline_teams(p) > 1)
        grid_reduce(p->grid, copy, count, MPI_DOUBLE, MPI_SUM);
    grid_broadcast(p->grid, copy, (size_t)bytes, first_leader(p->grid->teams));
    return true;
}

bool pipeline_gather(pipeline *p, view own, dimension dealt, void *copy)
{
    return combine_teams(p, own, dealt, copy, false);
}

bool pipeline_add_up(pipeline *p, view own, dimension dealt, double *sums)
{
    return combine_teams(p, own, dealt, sums, true);
}

void pipeline_deal(pipeline *p, const void *vector, dimension dealt, view own)
{
    copy_own_tiles(p, LANE_UP, own, dealt, (char *)vector);
}

bool pipeline_fetch(pipeline *p, view column, void *copy)
{
    size_t bytes = (size_t)(view_rows(column) * element_size(column.type));
    if (is_trial(p)) {
        memset(copy, 0, bytes);
        return true;
    }
    copy_to_leader(p, column, copy);
    if (!all_are_well(p))
        return false;
    grid_broadcast(p->grid, copy, bytes, first_leader(p->grid->teams));
    return true;
}

int pipeline_list_algorithms(pipeline *p, const task *work, matmul_choice *found, int capacity,
                             const char *name)
{
    pipeline_fence(p);
    const device_context *s = p->context;
    int count =
        s && !failed(p->fault) ? s->backend->algorithms->list(s->device, work, found, capacity, p->fault) : 0;
    if (s && !count)
        fail(p->fault, STATUS_UNSUPPORTED, "%s %s",
             work->matmul->is_pinned ? "the pinned algorithm does not suit"
                                     : "cuBLASLt has no algorithm on this GPU for",
             name);
    if (!all_are_well(p))
        fail(p->fault, STATUS_PEER_FAILED, "another rank has failed");
    return count;
}

void pipeline_largest(pipeline *p, view column, double *largest)
{
    for (int64_t i = 0; i < view_rows(column); i++)
        largest[i] = is_trial(p);
    if (is_trial(p))
        return;
    copy_to_leader(p, column, largest);
    grid_largest(p->grid, largest, view_rows(column));
}

bool pipeline_has_failed(const pipeline *p)
{
    return !is_trial(p) && failed(p->fault);
}

void *pipeline_allocate(pipeline *p, int64_t count, int64_t size)
{
    if (is_trial(p))
        return NULL;
    pipeline_fence(p);
    fault own = {0};
    void *memory = allocate(count, size, &own);
    if (grid_vote(p->grid, own.status, NULL, 0).status == STATUS_OK)
        return memory;
    free(memory);
    return NULL;
}

void pipeline_refuse(pipeline *p, status cause, const char *reason)
{
    pipeline_fence(p);
    if (!is_trial(p))
        fail(p->fault, cause, "%s", reason);
}

bool pipeline_decline(pipeline *p, const char *reason)
{
    pipeline_fence(p);
    if (is_trial(p) || p->staging->vote.state == VOTE_PASSED || answers_for_bad_data(p->terms))
        return false;
    pipeline_refuse(p, STATUS_DECLINED, reason);
    return true;
}
