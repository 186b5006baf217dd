/* Stands in for NCCL. The host's device memory is ordinary memory, so MPI can carry it. MPI cannot abandon a
 * collective, so none is posted until the whole group has started it. */
#include "device/host/host.h"

#include "device/leaders.h"
#include "support/memory.h"

#include <stdlib.h>

struct device_comm {
    MPI_Comm group;
    collective started;
    int request_count;
    MPI_Request requests[MAX_MESSAGES];
};

static device_comm *connect(device *device, MPI_Comm group, bool is_optional, fault *fault)
{
    (void)device, (void)is_optional;
    device_comm *f = allocate(1, sizeof *f, fault);
    if (f)
        f->group = group;
    return f;
}

static void disconnect(device_comm *f)
{
    free(f);
}

static bool start(device_comm *f, const collective *c, fault *fault)
{
    (void)fault;
    f->started = *c;
    f->request_count = 0;
    return true;
}

static bool has_finished(device_comm *f, fault *fault)
{
    const collective *c = &f->started;
    for (; f->request_count < (c->kind == ALL_TO_ALL ? c->message_count : 1); f->request_count++) {
        MPI_Request *request = &f->requests[f->request_count];
        if (!(c->kind == ALL_TO_ALL ? MPI_OK(post_message, &c->messages[f->request_count], f->group, request)
                                    : MPI_OK(post_collective, c, f->group, request)))
            return false;
    }
    int complete = true;
    for (int i = 0; complete && i < f->request_count; i++)
        if (!MPI_OK(MPI_Test, &f->requests[i], &complete, MPI_STATUS_IGNORE))
            return false;
    return complete;
}

static void drain(device_comm *f)
{
    (void)f;
}

const device_comm_operations host_device_comm = {connect, disconnect, start, has_finished, drain};
