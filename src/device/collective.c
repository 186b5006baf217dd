#include "device/collective.h"

#include <pthread.h>

static MPI_Op sum_of_halves = MPI_OP_NULL;
static int creation_status;

// NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the prototype.
static void add_halves(void *terms, void *sums, int *count, MPI_Datatype *type)
{
    (void)type;
    for (uint16_t *term = terms, *sum = sums; sum < (uint16_t *)sums + *count; term++, sum++)
        scalar_store(TYPE_HALF, scalar_sum(scalar_load(TYPE_HALF, term), scalar_load(TYPE_HALF, sum)), sum);
}

static void create_sum_of_halves(void)
{
    creation_status = MPI_Op_create(add_halves, true, &sum_of_halves);
}

static int post_sum(const collective *c, bool is_root, MPI_Comm group, MPI_Request *request)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool is_half = c->type == TYPE_HALF;
    if (is_half && pthread_once(&once, create_sum_of_halves) == 0 && creation_status != MPI_SUCCESS)
        return creation_status;
    MPI_Datatype type = is_half             ? MPI_UINT16_T
                        : c->type == TYPE_I ? MPI_INT32_T
                        : c->type == TYPE_S ? MPI_FLOAT
                                            : MPI_DOUBLE;
    return MPI_Ireduce(is_root ? MPI_IN_PLACE : c->data, is_root ? c->data : NULL,
                       (int)(c->bytes / element_size(c->type)), type, is_half ? sum_of_halves : MPI_SUM,
                       c->root, group, request);
}

int post_collective(const collective *c, MPI_Comm group, MPI_Request *request)
{
    if (c->kind == BROADCAST)
        return MPI_Ibcast(c->data, (int)c->bytes, MPI_BYTE, c->root, group, request);
    int number, result = (c->kind == REDUCE ? MPI_Comm_rank : MPI_Comm_size)(group, &number);
    if (result != MPI_SUCCESS)
        return result;
    return c->kind == REDUCE ? post_sum(c, number == c->root, group, request)
                             : MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, c->data, (int)(c->bytes / number),
                                              MPI_BYTE, group, request);
}

/* A send is synchronous, so that no leader can fill another's memory with messages that it does not expect.
 */
int post_message(const device_message *m, MPI_Comm group, MPI_Request *request)
{
    return m->is_outgoing ? MPI_Issend(m->data, (int)m->bytes, MPI_BYTE, m->peer, 0, group, request)
                          : MPI_Irecv(m->data, (int)m->bytes, MPI_BYTE, m->peer, 0, group, request);
}
