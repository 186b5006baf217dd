/* What a rank holds of a matrix. */
#include "api/objects.h"

#include "support/arithmetic.h"

#include <inttypes.h>

int64_t scalift_numroc(int64_t length, int64_t block, int process, int source, int processes)
{
    if (length < 0 || length > LARGEST_SIZE || block < 1 || block > LARGEST_SIZE || process < 0 ||
        process >= processes || source < -1 || source >= processes)
        return -1;
    axis dealt = axis_cyclic(block, block, source, processes);
    return axis_count(dealt, length, axis_place(dealt, process));
}

/* The rows and the columns of the whole matrix, whatever its order and type. */
static scalift_status find_dimensions(const char *function, const scalift_matrix *matrix, dimension found[2])
{
    call c = {.type = TYPE_I8};
    found[0] = found[1] = (dimension){axis_undivided()};
    if (call_require(&c, matrix, "matrix is null") && matrix &&
        call_require(&c, !matrix->grid || is_alive(matrix->grid), "matrix's grid has been destroyed")) {
        descriptor d = matrix->grid ? layout_of(matrix) : replicated(layout_of(matrix));
        view v = checked_view(&c, (operand){"matrix", NULL, 1, 1}, (descriptor){d.rows, d.cols, INT64_MAX},
                              matrix->grid ? matrix->grid->place : (blacs_place){1, 1}, d.rows.length,
                              d.cols.length);
        found[0] = v.rows, found[1] = v.cols;
    }
    return outcome_of(function, &c.fault);
}

static int64_t own_count(const dimension *d)
{
    return local_extent(d, d->window.length);
}

static scalift_status find_size(const char *function, const scalift_matrix *matrix, int64_t counts[2],
                                size_t *bytes)
{
    dimension all[2];
    scalift_status status = find_dimensions(function, matrix, all);
    if (status || !matrix)
        return status;
    if ((unsigned)matrix->type >= TYPE_COUNT)
        return refuse(SCALIFT_INVALID_VALUE, function, "matrix's type is %d, which is no scalift_type",
                      matrix->type);
    element_type type = (element_type)matrix->type;
    counts[0] = own_count(&all[0]), counts[1] = own_count(&all[1]);
    int64_t length = counts[matrix->is_row_major != 0], lines = length ? counts[!matrix->is_row_major] : 0;
    if (lines && (matrix->ld < length || (double)matrix->ld * (double)lines > LARGEST_AREA))
        return refuse(SCALIFT_INVALID_VALUE, function,
                      "matrix's ld is %" PRId64 ", and must be from %" PRId64 " to 2^56 / %" PRId64,
                      matrix->ld, length, lines);
    *bytes = (size_t)divided_up(matrix->ld * lines * element_size(type), values_per_element(type));
    return SCALIFT_SUCCESS;
}

scalift_status scalift_matrix_local_size(const scalift_matrix *matrix, int64_t *rows, int64_t *cols,
                                         size_t *bytes)
{
    int64_t counts[2] = {0};
    size_t unwanted;
    scalift_status status = find_size(__func__, matrix, counts, bytes ? bytes : &unwanted);
    if (!status && rows)
        *rows = counts[0];
    if (!status && cols)
        *cols = counts[1];
    return status;
}

scalift_status scalift_matrix_malloc(scalift_handle *handle, scalift_memory kind,
                                     const scalift_matrix *matrix, void **memory)
{
    size_t bytes = 0;
    scalift_status status = find_size(__func__, matrix, (int64_t[2]){0}, &bytes);
    return status ? status : scalift_malloc(handle, kind, bytes, memory);
}

#define REQUIRE_INDEX(index, count)                                                                       \
    REQUIRE((index) >= 1 && (index) <= (count), #index " is %" PRId64 ", and must be from 1 to %" PRId64, \
            index, count)

static int64_t global_index(const dimension *d, int64_t local)
{
    return axis_global_index(d->layout, local - 1, axis_place(d->layout, d->coordinate)) + 1;
}

scalift_status scalift_local_to_global(const scalift_matrix *matrix, int64_t local_i, int64_t local_j,
                                       int64_t *i, int64_t *j)
{
    dimension all[2];
    scalift_status status = find_dimensions(__func__, matrix, all);
    if (status)
        return status;
    if (!REQUIRE_POINTER(i) || !REQUIRE_POINTER(j) ||
        !REQUIRE(own_count(&all[0]) && own_count(&all[1]), "this rank holds no element of the matrix") ||
        !REQUIRE_INDEX(local_i, own_count(&all[0])) || !REQUIRE_INDEX(local_j, own_count(&all[1])))
        return SCALIFT_INVALID_VALUE;
    *i = global_index(&all[0], local_i);
    *j = global_index(&all[1], local_j);
    return SCALIFT_SUCCESS;
}

static void locate(const dimension *d, int64_t global, int64_t *local, int *owner)
{
    int place = axis_place_of_index(d->layout, global - 1);
    *local = axis_count(d->layout, global - 1, place) + 1;
    if (owner)
        *owner = d->layout.procs == 1 ? d->coordinate : (d->layout.source + place) % d->layout.procs;
}

scalift_status scalift_global_to_local(const scalift_matrix *matrix, int64_t i, int64_t j, int64_t *local_i,
                                       int64_t *local_j, int *row, int *col)
{
    dimension all[2];
    scalift_status status = find_dimensions(__func__, matrix, all);
    if (status)
        return status;
    if (!REQUIRE_POINTER(local_i) || !REQUIRE_POINTER(local_j) || !REQUIRE_INDEX(i, all[0].window.length) ||
        !REQUIRE_INDEX(j, all[1].window.length))
        return SCALIFT_INVALID_VALUE;
    locate(&all[0], i, local_i, row);
    locate(&all[1], j, local_j, col);
    return SCALIFT_SUCCESS;
}
