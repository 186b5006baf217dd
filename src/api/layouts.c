/* Grids and matrix descriptors. */
#include "api/communicator.h"

#include "grid/teams.h"
#include "interpose/next.h"
#include "interpose/program.h"
#include "support/arithmetic.h"
#include "support/copiers.h"
#include "support/memory.h"
#include "support/settings.h"

#include <inttypes.h>
#include <stdlib.h>

grid ranks_of(MPI_Comm comm)
{
    grid ranks = {comm};
    MPI_MUST(MPI_Comm_rank, comm, &ranks.rank);
    MPI_MUST(MPI_Comm_size, comm, &ranks.size);
    return ranks;
}

static void make_local_grid(const scalift_handle *handle, scalift_grid **made, fault *fault)
{
    scalift_grid *g = allocate(1, sizeof *g, fault);
    if (g)
        *g = (scalift_grid){ALIVE, MPI_COMM_NULL, grid_without_mpi(fault), {1, 1}};
    if (g && g->grid &&
        teams_form_alone(g->grid, handle->backend, handle->device, (copiers){threads_granted(1), threads_run},
                         fault))
        *made = g;
    else
        scalift_grid_destroy(g);
}

scalift_status scalift_grid_create_local(scalift_handle *handle, scalift_grid **grid)
{
    if (!REQUIRE_OBJECT(handle) || !REQUIRE_POINTER(grid))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    make_local_grid(handle, grid, &fault);
    return outcome_of(__func__, &fault);
}

/* The ranks of `parent` vote, since one's mistake would leave the others waiting. */
static scalift_status make_grid(const char *function, const scalift_handle *handle, MPI_Comm parent,
                                blacs_place place, scalift_order order, fault *fault, scalift_grid **made)
{
    if (!is_alive(handle))
        fail(fault, STATUS_INVALID, "handle %s", fate_of(handle));
    if (!made)
        fail(fault, STATUS_INVALID, "grid is null");
    scalift_grid *g = allocate(1, sizeof *g, fault);
    grid voters = ranks_of(parent);
    int64_t kind = handle ? handle->backend : 0, shape = 2 * (int64_t)place.cols + order,
            agreed[] = {shape, -shape, kind, -kind};
    verdict outcome = grid_first_vote(&voters, fault->status, agreed, COUNT_OF(agreed));
    if (outcome.status == STATUS_OK && (agreed[0] != -agreed[1] || agreed[2] != -agreed[3])) {
        outcome.status = STATUS_MISMATCH;
        fail(fault, STATUS_MISMATCH,
             "the ranks differ in rows, cols or order, or only some have a GPU in their handle");
    }
    if (outcome.status != STATUS_OK || !g || !handle || !made) {
        free(g);
        return share_failure(function, &voters, outcome, fault);
    }
    *g = (scalift_grid){ALIVE, .place = place};
    MPI_MUST(MPI_Comm_split, parent, 0, rank_at(place), &g->comm);
    g->grid = grid_of(g->comm, place.cols, &outcome, fault);
    if (g->grid)
        outcome = teams_form(g->grid, handle->backend, &handle->device,
                             handle->ranks_compute ? 1 : settings_get()->ranks_per_device, fault);
    if (outcome.status == STATUS_OK) {
        *made = g;
        return SCALIFT_SUCCESS;
    }
    voters = ranks_of(g->comm);
    scalift_status status = share_failure(function, &voters, outcome, fault);
    scalift_grid_destroy(g);
    return status;
}

scalift_status grid_over(const char *function, const scalift_handle *handle, MPI_Comm comm, const char *name,
                         blacs_place shape, scalift_order order, fault *fault, scalift_grid **made)
{
    int rank = ranks_of(comm).rank, size = ranks_of(comm).size, rows = shape.rows, cols = shape.cols;
    if (rows < 1 || (int64_t)rows * cols != size)
        fail(fault, STATUS_INVALID, "rows x cols is %d x %d, and %s has %d ranks", rows, cols, name, size);
    else if (order == SCALIFT_ROW_MAJOR)
        shape.row = rank / cols, shape.col = rank % cols;
    else if (order == SCALIFT_COLUMN_MAJOR)
        shape.row = rank % rows, shape.col = rank / rows;
    else
        fail(fault, STATUS_INVALID, "order is %d, which is no scalift_order", order);
    return make_grid(function, handle, comm, shape, order, fault, made);
}

scalift_status scalift_grid_create(scalift_handle *handle, MPI_Comm comm, int rows, int cols,
                                   scalift_order order, scalift_grid **grid)
{
    if (!adopt_communicator(__func__, "comm", &comm))
        return SCALIFT_INVALID_VALUE;
    return grid_over(__func__, handle, comm, "comm", (blacs_place){rows, cols}, order, &(fault){0}, grid);
}

scalift_status scalift_grid_create_f(scalift_handle *handle, MPI_Fint comm, int rows, int cols,
                                     scalift_order order, scalift_grid **grid)
{
    return scalift_grid_create(handle, communicator_of(comm), rows, cols, order, grid);
}

static _Atomic bool has_given_null_grid;

bool is_outside_some_grid(void)
{
    return has_given_null_grid;
}

scalift_status scalift_grid_from_blacs(scalift_handle *handle, int context, scalift_grid **grid)
{
    if (!REQUIRE(blacs_is_loaded(CALLER), "context cannot be valid, since this program has no BLACS"))
        return SCALIFT_INVALID_VALUE;
    if (known_mpi_mismatch())
        return refuse(SCALIFT_NOT_SUPPORTED, __func__, "%s", known_mpi_mismatch());
    blacs_place place = blacs_place_in(CALLER, context);
    if (place.row >= 0)
        return make_grid(__func__, handle, blacs_communicator(CALLER, context), place, SCALIFT_ROW_MAJOR,
                         &(fault){0}, grid);
    if (!REQUIRE_POINTER(grid))
        return SCALIFT_INVALID_VALUE;
    *grid = NULL;
    has_given_null_grid = true;
    return SCALIFT_SUCCESS;
}

scalift_status scalift_grid_destroy(scalift_grid *grid)
{
    if (!grid)
        return SCALIFT_SUCCESS;
    if (!REQUIRE_OBJECT(grid))
        return SCALIFT_INVALID_VALUE;
    if (grid->comm == MPI_COMM_NULL) {
        grid_free_without_mpi(grid->grid);
    } else {
        if (!REQUIRE(mpi_is_running(), "MPI has been finalized"))
            return SCALIFT_INVALID_VALUE;
        MPI_MUST(MPI_Comm_free, &grid->comm);
    }
    retire(&grid->mark);
    return SCALIFT_SUCCESS;
}

scalift_status scalift_grid_info(const scalift_grid *grid, int *rows, int *cols, int *row, int *col)
{
    if (!REQUIRE_OBJECT(grid))
        return SCALIFT_INVALID_VALUE;
    int *const wanted[] = {rows, cols, row, col};
    const int values[] = {grid->place.rows, grid->place.cols, grid->place.row, grid->place.col};
    for (int i = 0; i < COUNT_OF(wanted); i++)
        if (wanted[i])
            *wanted[i] = values[i];
    return SCALIFT_SUCCESS;
}

descriptor layout_of(const scalift_matrix *x)
{
    return (descriptor){{x->rows, x->first_row_block, x->row_block, x->row_source},
                        {x->cols, x->first_col_block, x->col_block, x->col_source},
                        x->ld,
                        x->is_row_major};
}

descriptor replicated(descriptor d)
{
    return (descriptor){{d.rows.length, 1, 1, -1}, {d.cols.length, 1, 1, -1}, d.ld, d.is_row_major};
}

_Static_assert((int)SCALIFT_COMPLEX_DOUBLE == TYPE_Z && (int)SCALIFT_FP8_E8M0 == TYPE_E8M0,
               "the types have the engine's numbers");

/* A layout without a grid is checked when it is used. */
static scalift_status describe(const char *function, scalift_matrix *matrix, scalift_grid *grid,
                               scalift_type type, descriptor d)
{
    call c = {.type = (unsigned)type < TYPE_COUNT ? (element_type)type : TYPE_S};
    call_require(&c, matrix, "matrix is null");
    call_require(&c, (unsigned)type < TYPE_COUNT, "type is %d, which is no scalift_type", type);
    if (grid && call_require(&c, is_alive(grid), "the grid has been destroyed")) {
        operand whole = {"matrix", NULL, 1, 1};
        view v = checked_view(&c, whole, (descriptor){d.rows, d.cols, INT64_MAX, d.is_row_major}, grid->place,
                              d.rows.length, d.cols.length);
        d.ld =
            d.ld ? d.ld : values_per_element(c.type) * larger(1, local_extent(&v.rows, v.rows.window.length));
        checked_view(&c, whole, d, grid->place, d.rows.length, d.cols.length);
    }
    d.ld = d.ld ? d.ld : larger(1, d.is_row_major ? d.cols.length : d.rows.length);
    if (matrix && call_is_sound(&c))
        *matrix = (scalift_matrix){grid,
                                   type,
                                   d.rows.length,
                                   d.cols.length,
                                   d.rows.first_block,
                                   d.cols.first_block,
                                   d.rows.block,
                                   d.cols.block,
                                   d.rows.source,
                                   d.cols.source,
                                   d.ld,
                                   d.is_row_major};
    return outcome_of(function, &c.fault);
}

scalift_status scalift_matrix_init(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                   int64_t rows, int64_t cols, int64_t row_block, int64_t col_block,
                                   int row_source, int col_source, int64_t ld)
{
    return describe(
        __func__, matrix, grid, type,
        (descriptor){{rows, row_block, row_block, row_source}, {cols, col_block, col_block, col_source}, ld});
}

scalift_status scalift_matrix_from_scalapack(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                             const int *descriptor)
{
    if (!REQUIRE_POINTER(descriptor))
        return SCALIFT_INVALID_VALUE;
    if (known_mpi_mismatch())
        return refuse(SCALIFT_NOT_SUPPORTED, __func__, "%s", known_mpi_mismatch());
    int form = descriptor[DESCRIPTOR_TYPE];
    if (!REQUIRE(!grid || form == 1 || form == 2, "descriptor has type %d, not 1 or 2", form))
        return SCALIFT_INVALID_VALUE;
    return describe(__func__, matrix, grid, type, descriptor_read(descriptor, grid && form == 2));
}

scalift_status scalift_matrix_set_order(scalift_matrix *matrix, scalift_order order, int64_t ld)
{
    if (!REQUIRE_POINTER(matrix) ||
        !REQUIRE((unsigned)order <= SCALIFT_COLUMN_MAJOR, "order is %d, which is no scalift_order", order))
        return SCALIFT_INVALID_VALUE;
    descriptor d = layout_of(matrix);
    return describe(__func__, matrix, matrix->grid, matrix->type,
                    (descriptor){d.rows, d.cols, ld, order == SCALIFT_ROW_MAJOR});
}

grid *own_grid(scalift_handle *handle, fault *fault)
{
    if (!handle->alone)
        make_local_grid(handle, &handle->alone, fault);
    return handle->alone ? handle->alone->grid : NULL;
}
