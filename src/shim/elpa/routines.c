/* Matrices are block-cyclic, with square blocks and sources 0. A Hermitian one is read from its upper
 * triangle, which ELPA's one-stage solver and its Cholesky factorization rely on too. */
#include "shim/elpa/routines.h"

#include "call/journal.h"
#include "shim/elpa/options.h"
#include "staging/redistribute.h"
#include "support/arithmetic.h"
#include "support/text.h"

static int option(const elpa_arguments *x, const char *name)
{
    return elpa_option(x->library, x->handle, name, 0);
}

static int integer_in(const elpa_arguments *x, int position)
{
    return x->is_by_value ? (int)(intptr_t)x->words[position] : *(const int *)x->words[position];
}

/* ELPA takes any other letter for the whole matrix. */
static char triangle_at(call *c, const elpa_arguments *x, int position)
{
    char letter = ascii_upper(
        (char)(x->is_by_value ? (intptr_t)x->words[position] : *(const char *)x->words[position]));
    return call_option(c, "uplo", (char)(letter == 'U' || letter == 'L' ? letter : 'F'), "ULF");
}

static MPI_Comm communicator(const elpa_arguments *x, const char *name)
{
    return elpa_has_set(x->library, x->handle, name) ? MPI_Comm_f2c(option(x, name)) : MPI_COMM_NULL;
}

bool elpa_start(call *c, tally *routine, element_type type, const elpa_arguments *x)
{
    const char *objection = elpa_objection(x->library);
    MPI_Comm parent = MPI_COMM_NULL, down = MPI_COMM_NULL, across = MPI_COMM_NULL;
    if (!objection) {
        parent = communicator(x, "mpi_comm_parent");
        down = communicator(x, "mpi_comm_rows");
        across = communicator(x, "mpi_comm_cols");
    }
    blacs_place place = {-1, -1, -1, -1};
    if (parent != MPI_COMM_NULL && down != MPI_COMM_NULL && across != MPI_COMM_NULL) {
        MPI_MUST(MPI_Comm_size, down, &place.rows);
        MPI_MUST(MPI_Comm_size, across, &place.cols);
        MPI_MUST(MPI_Comm_rank, down, &place.row);
        MPI_MUST(MPI_Comm_rank, across, &place.col);
    }
    bool has_grid = call_start_at(c, routine, type, place, parent);
    c->origin.is_collective = true;
    c->terms.forwards_no_bad_data = true; /* the rank that finds the fault returns alone */
    if (!has_grid) {
        journal_claim_report();
        c->reason = objection ? objection : "the handle has not been set up";
    }
    return has_grid;
}

/* False if the call is too small. An option may be set on some ranks only, so it goes to the vote. */
static bool may_gain(call *c, const elpa_arguments *x, workload work)
{
    if (!(work.kind == LIKE_GEMM ? call_may_gain : call_may_gain_or_hang)(c, work))
        return false;
    const char *changed = elpa_unserved_option(x->library, x->handle);
    call_require(c, !changed, "ELPA's option %s is set", changed);
    call_require(c, x->library->has_single || real_type(c->type) == TYPE_D,
                 "this ELPA lacks single precision");
    call_require(c, !x->is_being_tuned, "ELPA is tuning itself");
    call_require(c, option(x, "na") > 0, "na is not positive");
    return true;
}

/* na rows, and `cols` columns. A rank without rows may have no leading dimension. */
static view matrix_at(call *c, const elpa_arguments *x, const char *name, int position, usage usage, int cols,
                      int ld)
{
    int n = option(x, "na"), block = option(x, "nblk");
    descriptor d = {{n, block, block, 0}, {cols, block, block, 0}, larger(ld, 1)};
    return call_operand(c, (operand){name, x->words[position], 1, 1, NULL, &d}, usage, 'N', n, cols);
}

static view square_at(call *c, const elpa_arguments *x, const char *name, int position, usage usage)
{
    return matrix_at(c, x, name, position, usage, option(x, "na"), option(x, "local_nrows"));
}

static void clear_below_diagonal(view square)
{
    add_locally(ZERO, square, ZERO, view_lower(square, 1));
}

static bool answer(const elpa_arguments *x, int position, int error)
{
    if (x->words[position])
        *(int *)x->words[position] = error;
    return true;
}

/* The arguments are a, b if generalized, ev, q if with vectors, is_already_decomposed if generalized, and
 * error. */
static bool try_eigenproblem(call *c, const elpa_arguments *x, bool is_generalized, bool has_vectors)
{
    int n = option(x, "na"), wanted = has_vectors ? option(x, "nev") : 0, position = 1;
    if (!may_gain(c, x, work_of_eigenproblem(n, is_generalized, wanted == n)))
        return false;
    call_require(c, wanted >= 0 && wanted <= n, "nev is not from 0 to na");
    eigenproblem problem = {is_generalized ? EIGEN_A_B : EIGEN_STANDARD, .indices = {0, wanted},
                            .wants_all_values = true, .tolerance = LIKE_THE_NORM};
    problem.a = view_as_lower(square_at(c, x, "a", position++, READ), 'U', FORM_HERMITIAN);
    view b = NO_VIEW;
    if (is_generalized) {
        bool is_decomposed = integer_in(x, has_vectors ? 5 : 4);
        b = square_at(c, x, "b", position++, is_decomposed ? READ : WRITTEN);
        problem.b = view_as_lower(b, 'U', is_decomposed ? FORM_PLAIN : FORM_HERMITIAN);
        if (!is_decomposed)
            call_screen(c, diagonal_band(b), elements_are_positive);
        problem.treatment = is_decomposed ? B_IS_INVERSE_FACTOR : B_TO_INVERSE_FACTOR;
    }
    void *values = x->words[position++];
    if (wanted > 0)
        problem.z = matrix_at(c, x, "q", position, WRITTEN, wanted, option(x, "local_nrows"));
    if (!serve_eigen(c, problem, values))
        return false;
    bool has_failed = c->answer.info || c->review.has_bad_data;
    if (problem.treatment == B_TO_INVERSE_FACTOR && !has_failed)
        clear_below_diagonal(b);
    return answer(x, position + has_vectors + is_generalized, has_failed ? ELPA_ERROR : ELPA_OK);
}

bool try_elpa_eigenvectors(call *c, const elpa_arguments *x)
{
    return try_eigenproblem(c, x, false, true);
}

bool try_elpa_eigenvalues(call *c, const elpa_arguments *x)
{
    return try_eigenproblem(c, x, false, false);
}

bool try_elpa_generalized_eigenvectors(call *c, const elpa_arguments *x)
{
    return try_eigenproblem(c, x, true, true);
}

bool try_elpa_generalized_eigenvalues(call *c, const elpa_arguments *x)
{
    return try_eigenproblem(c, x, true, false);
}

bool try_elpa_cholesky(call *c, const elpa_arguments *x)
{
    if (!may_gain(c, x, work_of_cholesky(option(x, "na"), 0)))
        return false;
    view a = square_at(c, x, "a", 1, WRITTEN);
    call_screen(c, diagonal_band(a), elements_are_positive);
    if (!call_join_grid(c))
        return false;
    if (c->review.has_bad_data)
        return call_close(c) && answer(x, 2, ELPA_ERROR);
    if (!serve_cholesky(c, view_as_lower(a, 'U', FORM_HERMITIAN), NO_VIEW))
        return false;
    if (!c->answer.info)
        clear_below_diagonal(a);
    return answer(x, 2, c->answer.info ? ELPA_ERROR : ELPA_OK);
}

bool try_elpa_invert_trm(call *c, const elpa_arguments *x)
{
    if (!may_gain(c, x, work_of_inverse(option(x, "na"), false)))
        return false;
    view a = square_at(c, x, "a", 1, WRITTEN);
    call_screen(c, diagonal_band(a), elements_are_nonzero);
    return serve_inverse(c, false, view_as_lower(a, 'U', FORM_PLAIN)) &&
           answer(x, 2, c->answer.info ? ELPA_ERROR : ELPA_OK);
}

/* c = a' b. Where only a triangle of c is asked for, ELPA leaves the rest undefined. */
bool try_elpa_hermitian_multiply(call *c, const elpa_arguments *x)
{
    enum { UPLO_A = 1, UPLO_C, NCB, A, B, NROWS_B, NCOLS_B, C, NROWS_C, NCOLS_C, ERROR };
    char of_a = triangle_at(c, x, UPLO_A), of_c = triangle_at(c, x, UPLO_C);
    int n = option(x, "na"), cols = integer_in(x, NCB);
    double square = (double)n * n, area = (double)n * cols;
    if (!may_gain(c, x, (workload){area * n / (of_a == 'F' && of_c == 'F' ? 1 : 2), square + 2 * area}))
        return false;
    call_require(c, cols > 0, "ncb is not positive");
    view a = square_at(c, x, "a", A, READ), b = matrix_at(c, x, "b", B, READ, cols, integer_in(x, NROWS_B));
    view result = matrix_at(c, x, "c", C, WRITTEN, cols, integer_in(x, NROWS_C));
    bool is_served =
        of_a == 'F'
            ? serve_product(c, one_term(ONE, view_adjoint(a), b, ZERO,
                                        of_c != 'F' && cols == n ? view_triangle(result, of_c) : result))
            : serve_triangular_product(c, view_adjoint(view_triangle(a, of_a)), b, result);
    return is_served && answer(x, ERROR, ELPA_OK);
}
