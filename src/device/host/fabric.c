/* Stands in for NCCL. The host's device memory is ordinary memory, so MPI can carry it. */
#include "device/host/host.h"

#include "support/memory.h"

#include <stdlib.h>

#define MPI_OK(call, ...) \
    (call(__VA_ARGS__) == MPI_SUCCESS || fail(fault, STATUS_DEVICE_ERROR, #call " failed"))

struct fabric {
    MPI_Comm comm;
    int count;
    MPI_Request requests[MAX_PARCELS];
    bool is_outgoing[MAX_PARCELS];
};

/* Open MPI cannot cancel a send. One that is never received reads its buffer no more. */
static void disconnect(fabric *f)
{
    fault *fault = &(struct fault){0};
    for (int i = 0; i < f->count; i++)
        if (f->requests[i] != MPI_REQUEST_NULL)
            (void)(f->is_outgoing[i] ? MPI_OK(MPI_Request_free, &f->requests[i])
                                     : MPI_OK(MPI_Cancel, &f->requests[i]) &&
                                           MPI_OK(MPI_Wait, &f->requests[i], MPI_STATUS_IGNORE));
    (void)MPI_OK(MPI_Comm_free, &f->comm);
    free(f);
}

static fabric *connect(device *device, MPI_Comm leaders, fault *fault)
{
    (void)device;
    MPI_Comm comm;
    if (!MPI_OK(MPI_Comm_dup, leaders, &comm))
        return NULL;
    fabric *f = allocate(1, sizeof *f, fault);
    if (f)
        f->comm = comm;
    else
        (void)MPI_OK(MPI_Comm_free, &comm);
    return f;
}

static bool start(fabric *f, const parcel *parcels, int count, fault *fault)
{
    for (f->count = 0; f->count < count; f->count++) {
        const parcel *x = &parcels[f->count];
        MPI_Request *request = &f->requests[f->count];
        f->is_outgoing[f->count] = x->is_outgoing;
        if (!(x->is_outgoing
                  ? MPI_OK(MPI_Issend, x->data, (int)x->bytes, MPI_BYTE, x->peer, 0, f->comm, request)
                  : MPI_OK(MPI_Irecv, x->data, (int)x->bytes, MPI_BYTE, x->peer, 0, f->comm, request)))
            return false;
    }
    return true;
}

static bool has_finished(fabric *f, fault *fault)
{
    int complete;
    return MPI_OK(MPI_Testall, f->count, f->requests, &complete, MPI_STATUSES_IGNORE) && complete;
}

const fabric_operations host_fabric = {connect, disconnect, start, has_finished};
