/* Redistribution, upload and download. */
#include "api/operation.h"

#include "api/communicator.h"

static copy_end end_of(operand x)
{
    const scalift_matrix *matrix = x.matrix;
    descriptor d = layout_of(matrix);
    return (copy_end){
        x, {d.rows, d.cols, d.ld}, matrix->grid ? matrix->grid->place : (blacs_place){-1, -1, -1, -1}};
}

static bool is_alone(const scalift_matrix *matrix)
{
    return !matrix->grid || matrix->grid->grid->size == 1;
}

static bool needs_mpi(const scalift_matrix *matrix)
{
    return matrix->grid && matrix->grid->comm != MPI_COMM_NULL;
}

/* Between two matrices of this rank's own. */
static scalift_status copy_alone(tally *routine, scalift_handle *handle, const char *uplo, const char *diag,
                                 int64_t m, int64_t n, operand a, operand b)
{
    call self;
    scalift_matrix on_first = *(const scalift_matrix *)b.matrix;
    const scalift_matrix *desca = a.matrix;
    if (desca->grid && on_first.grid) /* The two grids may be for different devices. */
        on_first.grid = desca->grid, b.matrix = &on_first;
    operation_begin(&self, routine, handle, (descriptors){{a.matrix, b.matrix}, true}, "a");
    return operation_end(&self, handle, serve_copy_on_grid(&self, uplo, diag, m, n, a, b));
}

static scalift_status copy(tally *routine, scalift_handle *handle, const char *uplo, const char *diag,
                           int64_t m, int64_t n, operand a, operand b, MPI_Comm cover)
{
    call self;
    const scalift_matrix *desca = a.matrix, *descb = b.matrix;
    bool has_dead_grid = (desca && desca->grid && !is_alive(desca->grid)) ||
                         (descb && descb->grid && !is_alive(descb->grid)),
         is_complete = is_alive(handle) && desca && descb && !has_dead_grid;
    /* Without MPI there are only local grids, and any cover will do. */
    if (!mpi_is_running())
        return !is_complete ? refuse(SCALIFT_INVALID_VALUE, routine->name,
                                     "handle or a descriptor is null, or it or a grid has been destroyed")
               : needs_mpi(desca) || needs_mpi(descb)
                   ? refuse(SCALIFT_INVALID_VALUE, routine->name, "MPI has been finalized")
                   : copy_alone(routine, handle, uplo, diag, m, n, a, b);
    if (!adopt_communicator(routine->name, "cover", &cover))
        return SCALIFT_INVALID_VALUE;
    /* The cover holds both grids, so a lone rank is outside neither, and a null grid means its own matrix. */
    if (is_complete && is_alone(desca) && is_alone(descb) && !(desca->grid && descb->grid) &&
        ranks_of(cover).size == 1)
        return copy_alone(routine, handle, uplo, diag, m, n, a, b);
    verdict outcome;
    fault fault = {0};
    grid *all = cover_of(cover, &outcome, &fault);
    if (!all)
        return share_failure(routine->name, (grid[]){ranks_of(cover)}, outcome, &fault);
    /* The ranks must take the same way, whatever one of them was given. */
    if (!is_alive(handle))
        fail(&fault, STATUS_INVALID, "handle %s", fate_of(handle));
    if (!desca || !descb)
        fail(&fault, STATUS_INVALID, "%s is null", desca ? "descb" : "desca");
    if (has_dead_grid)
        fail(&fault, STATUS_INVALID, "desca's or descb's grid has been destroyed");
    int64_t is_on_one_grid =
        is_complete && desca->grid && desca->grid == descb->grid && desca->grid->grid->size == all->size;
    outcome = grid_first_vote(all, fault.status, &is_on_one_grid, 1);
    if (outcome.status != STATUS_OK || !is_complete)
        return share_failure(routine->name, all, outcome, &fault);
    if (is_on_one_grid && desca->grid) {
        operation_begin_on(&self, routine, handle, desca->grid->grid, "a", desca->type);
        return operation_end(&self, handle, serve_copy_on_grid(&self, uplo, diag, m, n, a, b));
    }
    operation_begin_on(&self, routine, handle, all, "a", desca->type);
    require_same_type(&self, "b", descb->type);
    call_require(&self, !desca->is_row_major && !descb->is_row_major,
                 "desc%s is row-major, and must be column-major here", desca->is_row_major ? "a" : "b");
    return operation_end(&self, handle, serve_copy(&self, uplo, diag, m, n, end_of(a), end_of(b)));
}

scalift_status scalift_gemr2d(scalift_handle *handle, int64_t m, int64_t n, const void *a, int64_t ia,
                              int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, MPI_Comm cover)
{
    static tally counts = {__func__};
    return copy(&counts, handle, NULL, NULL, m, n, OPERAND(a), OPERAND(b), cover);
}

scalift_status scalift_trmr2d(scalift_handle *handle, char uplo, char diag, int64_t m, int64_t n,
                              const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                              int64_t ib, int64_t jb, const scalift_matrix *descb, MPI_Comm cover)
{
    static tally counts = {__func__};
    return copy(&counts, handle, &uplo, &diag, m, n, OPERAND(a), OPERAND(b), cover);
}

scalift_status scalift_gemr2d_f(scalift_handle *handle, int64_t m, int64_t n, const void *a, int64_t ia,
                                int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                                const scalift_matrix *descb, MPI_Fint cover)
{
    return scalift_gemr2d(handle, m, n, a, ia, ja, desca, b, ib, jb, descb, communicator_of(cover));
}

scalift_status scalift_trmr2d_f(scalift_handle *handle, char uplo, char diag, int64_t m, int64_t n,
                                const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                                int64_t ib, int64_t jb, const scalift_matrix *descb, MPI_Fint cover)
{
    return scalift_trmr2d(handle, uplo, diag, m, n, a, ia, ja, desca, b, ib, jb, descb,
                          communicator_of(cover));
}
