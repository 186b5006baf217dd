/* cuBLASLt's algorithms, made by hand, and the cache of its own choices. */
#include "api/operation.h"

_Static_assert(sizeof(scalift_candidate) == sizeof(matmul_choice), "a candidate is copied as bytes");

static algorithm_types types_of(call *c, scalift_compute compute, scalift_type a, scalift_type b,
                                scalift_type d)
{
    const scalift_type all[] = {a, b, d};
    for (int i = 0; i < 3; i++)
        call_require(c, (unsigned)all[i] < TYPE_COUNT, "type%c is %d, which is no scalift_type", "abd"[i],
                     all[i]);
    if (!call_require(c, (unsigned)compute < COMPUTE_COUNT, "compute is %d, which is no scalift_compute",
                      compute) ||
        !call_is_sound(c))
        return (algorithm_types){0};
    algorithm_types x = {(compute_type)compute, (element_type)a, (element_type)b, (element_type)d};
    x.compute = x.compute ? x.compute : usual_compute(x.a, x.d);
    require_types(c, x);
    return x;
}

static void begin_on_own_device(call *c, tally *counts, scalift_handle *handle)
{
    operation_begin(c, counts, handle, (descriptors){{&(scalift_matrix){0}}, true}, "");
}

scalift_status scalift_candidate_ids(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                     scalift_type typeb, scalift_type typed, int capacity, int *ids,
                                     int *count)
{
    static tally counts = {__func__};
    call self;
    begin_on_own_device(&self, &counts, handle);
    algorithm_types types = types_of(&self, compute, typea, typeb, typed);
    call_require(&self, capacity >= 1, "capacity must be at least 1, not %d", capacity);
    call_require_on_host(&self, "ids", ids);
    call_require_on_host(&self, "count", count);
    if (!call_open(&self, IN_QUEUE, NULL))
        return operation_end(&self, handle, false);
    local_queue *w = &self.venue.queue;
    if (local_queue_enter(w))
        w->backend->algorithms->list_ids(w->device, types, capacity, ids, count, &self.fault);
    return operation_end(&self, handle, call_close(&self));
}

scalift_status scalift_candidate_init(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                      scalift_type typeb, scalift_type typed, int id,
                                      scalift_candidate *candidate)
{
    static tally counts = {__func__};
    call self;
    begin_on_own_device(&self, &counts, handle);
    algorithm_types types = types_of(&self, compute, typea, typeb, typed);
    call_require_on_host(&self, "candidate", candidate);
    if (!call_open(&self, IN_QUEUE, NULL))
        return operation_end(&self, handle, false);
    local_queue *w = &self.venue.queue;
    if (local_queue_enter(w))
        w->backend->algorithms->make(w->device, types, id, (matmul_choice *)candidate, &self.fault);
    return operation_end(&self, handle, call_close(&self));
}

static const algorithm_operations *find_operations(const scalift_handle *handle, fault *fault)
{
    if (!is_alive(handle))
        fail(fault, STATUS_INVALID, "handle %s", fate_of(handle));
    const backend *backend = failed(fault) ? NULL : backend_load(handle->backend, fault);
    return backend ? backend->algorithms : NULL;
}

scalift_status scalift_candidate_configure(scalift_handle *handle, scalift_candidate *candidate)
{
    if (!REQUIRE_POINTER(candidate))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    const algorithm_operations *operations = find_operations(handle, &fault);
    if (operations)
        operations->configure((matmul_choice *)candidate, &fault);
    return outcome_of(__func__, &fault);
}

scalift_status scalift_candidate_capability(scalift_handle *handle, const scalift_candidate *candidate,
                                            int attribute, void *values, size_t bytes, size_t *written_bytes)
{
    if (!REQUIRE_POINTER(candidate) || !REQUIRE_POINTER(written_bytes) ||
        !REQUIRE(values || !bytes, "values is null"))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    const algorithm_operations *operations = find_operations(handle, &fault);
    if (operations)
        operations->capability((const matmul_choice *)candidate, attribute, values, bytes, written_bytes,
                               &fault);
    return outcome_of(__func__, &fault);
}

scalift_status scalift_set_heuristics_capacity(scalift_handle *handle, size_t capacity)
{
    if (!REQUIRE(capacity <= INT32_MAX, "capacity is %zu, and may be at most 2^31 - 1", capacity))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    const algorithm_operations *operations = find_operations(handle, &fault);
    if (operations)
        operations->cache_capacity((int64_t)capacity, &capacity, &fault);
    return outcome_of(__func__, &fault);
}

scalift_status scalift_get_heuristics_capacity(scalift_handle *handle, size_t *capacity)
{
    if (!REQUIRE_POINTER(capacity))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    const algorithm_operations *operations = find_operations(handle, &fault);
    if (operations)
        operations->cache_capacity(-1, capacity, &fault);
    return outcome_of(__func__, &fault);
}
