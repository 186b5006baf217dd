/* The inside of the native interface's objects, and how its functions fail. */
#ifndef SCALIFT_OBJECTS_H
#define SCALIFT_OBJECTS_H

#include "api/scalift.h"
#include "call/descriptor.h"

enum { NO_MATH = -1, UNSTATED = -1 };

/* Each object starts with one. */
typedef uint64_t object_mark;
#define ALIVE UINT64_C(0x5CA11F7A11FE0B1E)

static inline bool is_alive(const void *object)
{
    return object && *(const object_mark *)object == ALIVE;
}

/* For an object that is not alive. */
static inline const char *fate_of(const void *object)
{
    return object ? "has been destroyed" : "is null";
}

/* In place of free. */
void retire(object_mark *object);

struct scalift_handle {
    object_mark mark;
    int64_t backend;
    int ordinal;
    device_id device;
    bool ranks_compute; /* each for itself, on the CPU */
    void *stream;
    int math, next_math, next_compute;
    int scalar_type; /* under compute type 16F, or UNSTATED */
    bool is_asynchronous;
    stream_device on_stream; /* once it has been */
    buffer device_workspace, host_workspace;
    scalift_grid *alone; /* this rank by itself, once a local operation has needed it */
    bool is_querying;
    int64_t device_bytes, host_bytes; /* the most so far in the query */
};

struct scalift_grid {
    object_mark mark;
    mpi_handle comm; /* row-major; `grid` is its attribute. Null for a local grid */
    grid *grid;
    blacs_place place;
};

/* Whether this rank has been given a null grid in place of a BLACS context's. Its arrays for that grid are
 * dummies, which must not be taken for whole matrices. */
bool is_outside_some_grid(void);

struct scalift_matmul_desc {
    object_mark mark;
    char transa, transb, transc;
    int compute, algorithm, epilogue;
    scalift_operand bias, aux;
    scalift_scale scales[4], aux_scale, d_out_scale;
    void *amax, *aux_amax;
    size_t workspace_limit;
    scalift_candidate candidate;
    scalift_batch batch;
    scalift_batch_lists lists;
    int communication_sms;
    matmul_wishes wishes;
};

extern const scalift_matmul_desc default_matmul_desc;

/* Keeps and logs the message, and returns the status. */
scalift_status refuse(scalift_status status, const char *function, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* SCALIFT_SUCCESS if there was no fault. */
scalift_status outcome_of(const char *function, const fault *fault);

/* Collective. The cause that a vote found, on every rank. */
scalift_status share_failure(const char *function, const grid *ranks, verdict outcome, const fault *own);

/* Whether the condition holds. If not, the message is kept for the SCALIFT_INVALID_VALUE that the caller
 * returns. */
#define REQUIRE(condition, ...) ((condition) || (refuse(SCALIFT_INVALID_VALUE, __func__, __VA_ARGS__), false))
#define REQUIRE_POINTER(name) REQUIRE(name, #name " is null")
#define REQUIRE_OBJECT(name) REQUIRE(is_alive(name), #name " %s", fate_of(name))

/* For votes. */
grid ranks_of(MPI_Comm comm);

static inline MPI_Comm communicator_of(MPI_Fint handle)
{
    return mpi_is_running() ? MPI_Comm_f2c(handle) : MPI_COMM_NULL;
}

descriptor layout_of(const scalift_matrix *matrix);

/* The layout with a whole copy on every rank. */
descriptor replicated(descriptor d);

/* That of this rank by itself; NULL after a fault. */
grid *own_grid(scalift_handle *handle, fault *fault);

#endif
