/* Data on which ELPA itself would hang, and options that change what a call means. Runs on 4 ranks.
 * Usage: elpa_edges [OPTION], where only ELPA may serve a handle that has that option set. */
#include "../support/matrix.h"

#include "support/report.h"

#include <elpa/elpa.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 64, BLOCK = 16, SIDE = N / 2 };

static test_grid grid;

static elpa_t make_handle(void)
{
    const struct {
        const char *name;
        int value;
    } options[] = {{"na", N},
                   {"nev", N},
                   {"nblk", BLOCK},
                   {"local_nrows", SIDE},
                   {"local_ncols", SIDE},
                   {"mpi_comm_parent", MPI_Comm_c2f(MPI_COMM_WORLD)},
                   {"process_row", grid.row},
                   {"process_col", grid.col},
                   {"blacs_context", grid.context}};
    int error = ELPA_OK;
    elpa_t handle = elpa_allocate(&error);
    for (int i = 0; i < COUNT_OF(options) && error == ELPA_OK; i++)
        elpa_set_integer(handle, options[i].name, options[i].value, &error);
    EXPECT(error == ELPA_OK && elpa_setup(handle) == ELPA_OK, "ELPA refuses the setup");
    return handle;
}

/* The identity, but for one element late on the diagonal. */
static double *identity_with(double odd)
{
    test_matrix x = matrix_in_blocks(TYPE_D, grid, N, N, BLOCK);
    for (int e = 0; e < SIDE * SIDE; e++) {
        int i = x.rows.global[e % SIDE], j = x.cols.global[e / SIDE];
        ((double *)x.data)[e] = i != j ? 0 : i == 40 ? odd : 1;
    }
    double *data = (double *)x.data;
    x.data = NULL;
    matrix_free(&x);
    return data;
}

static int64_t served_calls(void)
{
    int64_t count = 0;
    for (const tally *t = report_tallies(); t; t = t->next)
        count += strncmp(t->name, "elpa_", 5) == 0 ? t->offloaded : 0;
    return count;
}

static void gets_error_codes(elpa_t handle, int64_t offload)
{
    enum { CHOLESKY, INVERSE, GENERALIZED, STANDARD };
    static const struct {
        int routine;
        double in_a, in_b;
    } cases[] = {{CHOLESKY, -1},       {CHOLESKY, NAN},       {INVERSE, 0},
                 {GENERALIZED, 1, -1}, {GENERALIZED, 1, NAN}, {GENERALIZED, INFINITY, 1},
                 {STANDARD, NAN},      {STANDARD, INFINITY}};
    test_settings.offload = offload;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        int64_t before = served_calls();
        double *a = identity_with(cases[i].in_a), *b = identity_with(cases[i].in_b), *q = identity_with(1),
               values[N];
        int error = ELPA_OK;
        if (cases[i].routine == CHOLESKY)
            elpa_cholesky(handle, a, &error);
        else if (cases[i].routine == INVERSE)
            elpa_invert_triangular(handle, a, &error);
        else if (cases[i].routine == GENERALIZED)
            elpa_generalized_eigenvectors(handle, a, b, values, q, 0, &error);
        else
            elpa_eigenvectors(handle, a, values, q, &error);
        EXPECT(error == ELPA_ERROR && served_calls() == before + 1, "case %d gives %d", i, error);
        free(a), free(b), free(q);
    }
}

/* The diagonal is positive, so only the factorization can tell. */
static void finds_a_late_minor(elpa_t handle)
{
    for (int is_generalized = 0; is_generalized < 2; is_generalized++) {
        double *b = identity_with(1), *a = identity_with(1), values[N];
        int error = ELPA_OK;
        if (grid.row == 1 && grid.col == 1)
            b[SIDE * SIDE - 2] = b[SIDE * SIDE - 1 - SIDE] = 2;
        if (is_generalized)
            elpa_generalized_eigenvectors(handle, a, b, values, (double[SIDE * SIDE]){0}, 0, &error);
        else
            elpa_cholesky(handle, b, &error);
        EXPECT(error == ELPA_ERROR, "an indefinite matrix gives %d", error);
        free(a), free(b);
    }
}

static void option_forwards(elpa_t handle, const char *name)
{
    for (int is_set = 0; is_set < 2; is_set++) {
        double *a = identity_with(4);
        int error = ELPA_OK;
        if (is_set)
            elpa_set_integer(handle, name, 128, &error);
        EXPECT(error == ELPA_OK, "ELPA refuses %s", name);
        elpa_cholesky(handle, a, &error);
        EXPECT(error == ELPA_OK && served_calls() == 1, "%s at %d: the wrong library ran", name,
               128 * is_set);
        free(a);
    }
}

int main(int argc, char **argv)
{
    harness_start(MPI_THREAD_SINGLE);
    EXPECT(elpa_init(ELPA_API_VERSION) == ELPA_OK, "ELPA does not start");
    grid = grid_in_order("C", 2, 2);
    if (argc > 1) {
        option_forwards(make_handle(), argv[1]);
    } else {
        gets_error_codes(make_handle(), OFFLOAD_AUTO);
        gets_error_codes(make_handle(), OFFLOAD_ALWAYS);
        finds_a_late_minor(make_handle());
    }
    return harness_finish();
}
