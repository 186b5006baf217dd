/* Stands in for NCCL where there is no GPU. Its communicator is one of MPI's, and answers an all-gather late,
 * as one that is set not to block does. The real NCCL would call these too, so they need a program of their
 * own. */
#include "../support/harness.h"

int ncclCommCount(MPI_Comm *comm, int *count);
int ncclCommUserRank(MPI_Comm *comm, int *rank);
int ncclCommCuDevice(MPI_Comm *comm, int *ordinal);
int ncclCommGetAsyncError(MPI_Comm *comm, int *state);
int ncclAllGather(const void *own, void *all, size_t count, int type, MPI_Comm *comm, void *stream);
const char *ncclGetErrorString(int result);

enum { NCCL_INT32 = 2, NCCL_INVALID_ARGUMENT = 4, NCCL_IN_PROGRESS = 7 };
static MPI_Request gathering;

int ncclCommCount(MPI_Comm *comm, int *count)
{
    return *comm == MPI_COMM_NULL ? NCCL_INVALID_ARGUMENT : MPI_Comm_size(*comm, count);
}

int ncclCommUserRank(MPI_Comm *comm, int *rank)
{
    return MPI_Comm_rank(*comm, rank);
}

int ncclCommCuDevice(MPI_Comm *comm, int *ordinal)
{
    (void)comm;
    return *ordinal = 0;
}

int ncclCommGetAsyncError(MPI_Comm *comm, int *state)
{
    (void)comm;
    int is_complete = 0, result = MPI_Test(&gathering, &is_complete, MPI_STATUS_IGNORE);
    *state = is_complete ? 0 : NCCL_IN_PROGRESS;
    return result;
}

int ncclAllGather(const void *own, void *all, size_t count, int type, MPI_Comm *comm, void *stream)
{
    (void)own, (void)stream;
    EXPECT(count == 1 && type == NCCL_INT32, "the stand-in gathers one integer");
    MPI_Iallgather(MPI_IN_PLACE, 1, MPI_INT, all, 1, MPI_INT, *comm, &gathering);
    return NCCL_IN_PROGRESS;
}

const char *ncclGetErrorString(int result)
{
    return result == NCCL_INVALID_ARGUMENT ? "invalid argument" : "another error";
}
