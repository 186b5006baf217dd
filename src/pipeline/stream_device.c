#include "pipeline/local_queue.h"

#include "pipeline/trial.h"

/* What would not be allowed during a capture is done here. */
bool stream_device_open(stream_device *s, int64_t backend, device_id id, fault *fault)
{
    s->backend = backend_load(backend, fault);
    s->device = s->backend ? s->backend->open(id, fault) : NULL;
    if (s->device && s->backend->enter(s->device, fault)) {
        s->backend->stream->follow(s->device, NULL, fault);
        s->backend->leave(s->device);
    }
    if (failed(fault))
        stream_device_close(s);
    return !failed(fault);
}

void stream_device_close(stream_device *s)
{
    if (s->device)
        s->backend->close(s->device);
    *s = (stream_device){0};
}

pipeline pipeline_on_stream(const grid *grid, call_terms *terms, const pipeline_request *request,
                            local_queue *w)
{
    int64_t bytes = count_needs(grid, terms, request, true).wanted_bytes;
    return (pipeline){grid,
                      terms,
                      w->fault,
                      .teams = 1,
                      .tiles = {local_queue_tile(w, view_plain(TYPE_I8), bytes, 1).data, bytes, bytes},
                      .is_in_place = true,
                      .queue = w};
}
