/* Stands in for cuSOLVERMp, with its layouts and its flaws. Each leader gathers the matrix, solves all of it
 * with LAPACK, and keeps its own part. */
#include "device/host/host.h"

#include "device/leaders.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

struct cusolvermp_solver {
    cusolvermp_problem problem;
    MPI_Comm comm;
    int row, col;
    task whole;
    int info;
};

static bool load(fault *fault)
{
    (void)fault;
    return true;
}

static void prepare(cusolvermp_solver *s, fault *fault)
{
    const cusolvermp_problem *x = &s->problem;
    const device_layout *l = &x->layout;
    task *whole = &s->whole;
    if (x->rows < LEAST_TILES_PER_DEVICE * l->side * l->rows ||
        x->cols < LEAST_TILES_PER_DEVICE * l->side * l->cols)
        fail(fault, STATUS_DEVICE_ERROR, "cuSOLVERMp might hang on so few tiles");
    whole->kind = x->kind;
    whole->c = view_dense(x->type, IN_DEVICE, allocate(x->rows * x->cols, element_size(x->type), fault),
                          x->rows, x->cols, x->rows);
    whole->b = view_dense(TYPE_Z, IN_DEVICE, allocate(x->cols, sizeof(scalar), fault), x->cols, 1, x->cols);
    workspace space = {&s->info};
    if (host_measure_workspace(whole, &space.bytes, fault))
        space.data = allocate(space.bytes, 1, fault);
    give_workspace(whole, space);
}

static cusolvermp_solver *open_solver(device *device, MPI_Comm leaders, const cusolvermp_problem *problem,
                                      int64_t *workspace_bytes, fault *fault)
{
    (void)device;
    int rank = 0;
    cusolvermp_solver *s = allocate(1, sizeof *s, fault);
    if (s && MPI_OK(MPI_Comm_rank, leaders, &rank)) {
        *s = (cusolvermp_solver){*problem, MPI_COMM_NULL, rank % problem->layout.rows,
                                 rank / problem->layout.rows};
        prepare(s, fault);
    }
    if (all_are_well(leaders, fault) && s)
        (void)MPI_OK(MPI_Comm_dup, leaders, &s->comm);
    *workspace_bytes = problem->ld * problem->layout.side * element_size(problem->type) + rank;
    return s;
}

typedef enum { TO_WHOLE, FROM_WHOLE } direction;

/* The own indices among the first `count`, of which each has `size` bytes in either array. */
static void copy_own(direction direction, int64_t count, int64_t side, int place, int places, int64_t size,
                     char *own, char *whole)
{
    for (int64_t start = place * side; start < count; start += places * side, own += side * size)
        memcpy(direction == TO_WHOLE ? whole + start * size : own,
               direction == TO_WHOLE ? own : whole + start * size,
               (size_t)(smaller(side, count - start) * size));
}

static void copy_matrix(direction direction, const cusolvermp_solver *s, char *own)
{
    const cusolvermp_problem *x = &s->problem;
    int64_t size = element_size(x->type);
    for (int64_t col = 0; col < x->cols; col++)
        if (col / x->layout.side % x->layout.cols == s->col) {
            copy_own(direction, x->rows, x->layout.side, s->row, x->layout.rows, size, own,
                     local_element(&s->whole.c, 0, col));
            own += x->ld * size;
        }
}

static void return_taus(const cusolvermp_solver *s, char *own)
{
    const cusolvermp_problem *x = &s->problem;
    int64_t side = x->layout.side, size = element_size(x->type), count = smaller(x->rows, x->cols);
    for (int64_t i = 0; i < count; i++) {
        int64_t tile = i / side,
                next_own = tile + (s->row + x->layout.rows - tile % x->layout.rows) % x->layout.rows;
        if (next_own * side >= x->rows)
            memset(s->whole.b.data + i * size, 0, (size_t)size);
    }
    copy_own(FROM_WHOLE, count, side, s->col, x->layout.cols, size, own, s->whole.b.data);
}

static bool run(cusolvermp_solver *s, const cusolvermp_operands *operands, fault *fault)
{
    const cusolvermp_problem *x = &s->problem;
    int64_t size = element_size(x->type), bytes = x->rows * x->cols * size;
    copy_matrix(TO_WHOLE, s, operands->a);
    if (!MPI_OK(MPI_Allreduce, MPI_IN_PLACE, s->whole.c.data, (int)bytes, MPI_BYTE, MPI_BOR, s->comm))
        return false;
    memset(operands->workspace.data, 0xFF, (size_t)operands->workspace.bytes);
    host_solve(&s->whole);
    bool is_singular = x->kind == TASK_GETRF && s->info > 0;
    if (is_singular && s->info < smaller(x->rows, x->cols))
        memset(local_element(&s->whole.c, x->rows - 1, x->cols - 1), 0xFF, (size_t)size);
    *operands->workspace.info = is_singular ? 0 : s->info;
    copy_matrix(FROM_WHOLE, s, operands->a);
    if (x->kind == TASK_GEQRF)
        return_taus(s, operands->numbers);
    else if (s->row == 0)
        copy_own(FROM_WHOLE, smaller(x->rows, x->cols), x->layout.side, s->col, x->layout.cols,
                 sizeof(int64_t), operands->numbers, s->whole.b.data);
    return true;
}

static void close_solver(cusolvermp_solver *s)
{
    fault *fault = &(struct fault){0};
    if (s->comm != MPI_COMM_NULL)
        (void)MPI_OK(MPI_Comm_free, &s->comm);
    free(s->whole.c.data);
    free(s->whole.b.data);
    free(s->whole.scratch.data);
    free(s);
}

const cusolvermp_operations host_cusolvermp = {load, open_solver, run, close_solver};
