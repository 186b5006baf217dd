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

#define BEGIN_LOCAL BEGIN_WIDE("", true, &(scalift_matrix){0})
#define ON_DEVICE(attempt)                                                                                \
    operation_end(&self, handle,                                                                          \
                  call_open_queue(&self, QUEUE_WAITS) &&                                                  \
                      ((void)(local_queue_enter(&self.queue) && self.queue.backend->algorithms->attempt), \
                       call_close_queue(&self, false)))

scalift_status scalift_candidate_ids(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                     scalift_type typeb, scalift_type typed, int capacity, int *ids,
                                     int *count)
{
    BEGIN_LOCAL;
    algorithm_types types = types_of(&self, compute, typea, typeb, typed);
    call_require(&self, capacity >= 1, "capacity must be at least 1, not %d", capacity);
    require_on_host(&self, "ids", ids);
    require_on_host(&self, "count", count);
    return ON_DEVICE(list_ids(self.queue.device, types, capacity, ids, count, &self.fault));
}

scalift_status scalift_candidate_init(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                      scalift_type typeb, scalift_type typed, int id,
                                      scalift_candidate *candidate)
{
    BEGIN_LOCAL;
    algorithm_types types = types_of(&self, compute, typea, typeb, typed);
    require_on_host(&self, "candidate", candidate);
    return ON_DEVICE(make(self.queue.device, types, id, (matmul_choice *)candidate, &self.fault));
}

static scalift_status find_operations(const char *function, const scalift_handle *handle,
                                      const algorithm_operations **found)
{
    fault fault = {0};
    const backend *backend = handle ? backend_load(handle->backend, &fault) : NULL;
    *found = backend ? backend->algorithms : NULL;
    return handle ? outcome_of(function, &fault) : refuse(SCALIFT_INVALID_VALUE, function, "handle is null");
}

#define WITH_OPERATIONS(attempt)                                            \
    const algorithm_operations *operations;                                 \
    fault fault = {0};                                                      \
    scalift_status status = find_operations(__func__, handle, &operations); \
    if (operations)                                                         \
        operations->attempt;                                                \
    return status ? status : outcome_of(__func__, &fault)

scalift_status scalift_candidate_configure(scalift_handle *handle, scalift_candidate *candidate)
{
    REQUIRE_POINTER(candidate);
    WITH_OPERATIONS(configure((matmul_choice *)candidate, &fault));
}

scalift_status scalift_candidate_capability(scalift_handle *handle, const scalift_candidate *candidate,
                                            int attribute, void *values, size_t bytes, size_t *written_bytes)
{
    REQUIRE_POINTER(candidate);
    REQUIRE_POINTER(written_bytes);
    REQUIRE(values || !bytes, "values is null");
    WITH_OPERATIONS(
        capability((const matmul_choice *)candidate, attribute, values, bytes, written_bytes, &fault));
}

scalift_status scalift_set_heuristics_capacity(scalift_handle *handle, size_t capacity)
{
    REQUIRE(capacity <= INT32_MAX, "capacity is %zu, and may be at most 2^31 - 1", capacity);
    WITH_OPERATIONS(cache_capacity((int64_t)capacity, &capacity, &fault));
}

scalift_status scalift_get_heuristics_capacity(scalift_handle *handle, size_t *capacity)
{
    REQUIRE_POINTER(capacity);
    WITH_OPERATIONS(cache_capacity(-1, capacity, &fault));
}
