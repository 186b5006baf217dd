/* Matrices are block-cyclic, with square blocks and sources 0. A Hermitian one is read from its upper
 * triangle, which ELPA's one-stage solver and its Cholesky factorization rely on too. */
#include "shim/elpa/routines.h"

#include "call/journal.h"
#include "shim/elpa/options.h"
#include "staging/redistribute.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static int option(const elpa_arguments *x, const char *name)
{
    return elpa_option(x->handle, name, 0);
}

static int integer_in(const elpa_arguments *x, int position)
{
    return x->handle.is_from_c ? (int)(intptr_t)x->words[position] : *(const int *)x->words[position];
}

static char letter_in(const elpa_arguments *x, int position)
{
    return ascii_upper(
        (char)(x->handle.is_from_c ? (intptr_t)x->words[position] : *(const char *)x->words[position]));
}

/* ELPA takes any other letter for the whole matrix. */
static char triangle_at(call *c, const elpa_arguments *x, int position)
{
    char letter = letter_in(x, position);
    return call_option(c, "uplo", (char)(letter == 'U' || letter == 'L' ? letter : 'F'), "ULF");
}

bool elpa_start(call *c, tally *routine, element_type type, const elpa_arguments *x)
{
    const char *objection = x->handle.library->objection;
    MPI_Comm parent = MPI_COMM_NULL;
    blacs_place place = {-1, -1, -1, -1};
    /* ELPA's setup counts the ranks of each communicator. */
    if (!objection && option(x, "num_processes") && option(x, "num_process_rows") &&
        option(x, "num_process_cols")) {
        MPI_Comm down = MPI_Comm_f2c(option(x, "mpi_comm_rows")),
                 across = MPI_Comm_f2c(option(x, "mpi_comm_cols"));
        parent = MPI_Comm_f2c(option(x, "mpi_comm_parent"));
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
    const char *changed = elpa_unserved_option(x->handle);
    call_require(c, !changed, "ELPA's option %s is set", changed);
    call_require(c, !x->handle.library->is_untested, "this ELPA's version could not be tested");
    call_require(c, x->handle.library->has_single || real_type(c->type) == TYPE_D,
                 "this ELPA lacks single precision");
    call_require(c, !x->is_being_tuned, "ELPA is tuning itself");
    call_require(c, option(x, "na") > 0, "na is not positive");
    return true;
}

/* A rank without rows may have no leading dimension. */
static view rectangle_in(call *c, const elpa_arguments *x, const char *name, void *data, usage usage,
                         int rows, int cols, int ld)
{
    int block = option(x, "nblk");
    descriptor d = {{rows, block, block, 0}, {cols, block, block, 0}, larger(ld, 1)};
    return call_operand(c, (operand){name, data, 1, 1, NULL, &d}, usage, 'N', rows, cols);
}

/* Of na rows. */
static view matrix_in(call *c, const elpa_arguments *x, const char *name, void *data, usage usage, int cols,
                      int ld)
{
    return rectangle_in(c, x, name, data, usage, option(x, "na"), cols, ld);
}

static view square_at(call *c, const elpa_arguments *x, const char *name, int position, usage usage)
{
    return matrix_in(c, x, name, x->words[position], usage, option(x, "na"), option(x, "local_nrows"));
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

/* With check_pd, ELPA forms no vectors for a matrix whose eigenvalues all exceed a threshold. Up to 2020.05
 * that is a constant. */
static eigenproblem problem_of(const call *c, const elpa_arguments *x, eigen_form form, int wanted)
{
    eigenproblem problem = {form, .indices = {0, wanted}, .wants_all_values = true,
                            .tolerance = LIKE_THE_NORM,
                            .spares_vectors = wanted > 0 && option(x, "check_pd") == 1};
    if (problem.spares_vectors)
        problem.spared_above = real_type(c->type) == TYPE_S
                                   ? elpa_real_option(x->handle, "thres_pd_single", OPTION_FLOAT, 1e-4F)
                                   : elpa_real_option(x->handle, "thres_pd_double", OPTION_DOUBLE, 1e-11);
    return problem;
}

/* The arguments are a, b if generalized, ev, q if with vectors, is_already_decomposed if generalized, and
 * error. */
static bool try_eigenproblem(call *c, const elpa_arguments *x, bool is_generalized, bool has_vectors)
{
    int n = option(x, "na"), wanted = has_vectors ? option(x, "nev") : 0, position = 1;
    if (!may_gain(c, x, work_of_eigenproblem(n, is_generalized, wanted == n)))
        return false;
    call_require(c, wanted >= 0 && wanted <= n, "nev is not from 0 to na");
    eigenproblem problem = problem_of(c, x, is_generalized ? EIGEN_A_B : EIGEN_STANDARD, wanted);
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
        problem.z = matrix_in(c, x, "q", x->words[position], WRITTEN, wanted, option(x, "local_nrows"));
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

/* h = -i k, where k has the same layout. */
static void make_hermitian(const char *k, view h)
{
    element_type real = real_type(h.type);
    int64_t size = element_size(real), rows = view_rows(view_own_part(h));
    for (int64_t col = 0; col < view_cols(view_own_part(h)); col++)
        for (int64_t e = col * h.ld; e < col * h.ld + rows; e++)
            scalar_store(h.type, (scalar){0, -scalar_load(real, k + e * size).re}, h.data + 2 * e * size);
}

/* The imaginary parts go `offset` columns to the right of the real ones. */
static void split_vectors(view z, char *q, int64_t offset)
{
    element_type real = real_type(z.type);
    view own = view_own_part(z);
    for (int64_t col = 0; col < view_cols(own); col++)
        for (int part = 0; part < 2; part++)
            blend_elements(real, &PLAIN_COPY, view_rows(own),
                           local_element(&z, 0, col) + part * element_size(real), 2,
                           q + (col + part * offset) * z.ld * element_size(real));
}

/* For free(). It has room for any rank's share of so many columns. */
static void *complex_scratch(call *c, const elpa_arguments *x, int cols)
{
    int64_t block = larger(option(x, "nblk"), 1), blocks = divided_up(divided_up(cols, block), c->place.cols);
    return allocate(larger(option(x, "local_nrows") * smaller(blocks * block, cols), 1),
                    element_size(c->type), &c->fault);
}

/* k z = i w z for a real skew-symmetric k, so these are the eigenpairs of the Hermitian -i k. The arguments
 * are k, w, q if with vectors, and error. */
static bool try_skew_problem(call *c, const elpa_arguments *x, bool has_vectors)
{
    int n = option(x, "na"), wanted = has_vectors ? option(x, "nev") : 0;
    workload work = work_of_eigenproblem(n, false, wanted == n);
    work.multiply_adds /= 4; /* ELPA's are real */
    c->type = c->type == TYPE_S ? TYPE_C : TYPE_Z;
    if (!may_gain(c, x, work))
        return false;
    call_require(c, wanted >= 0 && wanted <= n, "nev is not from 0 to na");
    eigenproblem problem = problem_of(c, x, EIGEN_STANDARD, wanted);
    void *h = complex_scratch(c, x, n), *z = complex_scratch(c, x, wanted);
    view whole = matrix_in(c, x, "a", h, READ, n, option(x, "local_nrows"));
    problem.a = view_as_lower(whole, 'U', FORM_HERMITIAN);
    if (wanted > 0)
        problem.z = matrix_in(c, x, "q", z, WRITTEN, wanted, option(x, "local_nrows"));
    if (call_is_sound(c))
        make_hermitian(x->words[1], whole);
    bool is_served = serve_eigen(c, problem, x->words[2]);
    if (is_served && c->answer.count)
        split_vectors(problem.z, x->words[3], option(x, "local_ncols"));
    free(h), free(z);
    return is_served && answer(x, 3 + has_vectors, c->review.has_bad_data ? ELPA_ERROR : ELPA_OK);
}

bool try_elpa_skew_eigenvectors(call *c, const elpa_arguments *x)
{
    return try_skew_problem(c, x, true);
}

bool try_elpa_skew_eigenvalues(call *c, const elpa_arguments *x)
{
    return try_skew_problem(c, x, false);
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

/* The arguments of both products. */
enum { FIRST_LETTER = 1, SECOND_LETTER, NCB, A, B, NROWS_B, NCOLS_B, C, NROWS_C, NCOLS_C, ERROR };

/* c = a' a, where a has ncb rows. */
static bool try_product_with_itself(call *c, const elpa_arguments *x)
{
    char of_c = triangle_at(c, x, SECOND_LETTER);
    int n = option(x, "na"), rows = integer_in(x, NCB);
    double results = (double)n * n / (of_c == 'F' ? 1 : 2);
    if (!may_gain(c, x, (workload){results * rows, results + (double)n * rows}))
        return false;
    call_require(c, rows > 0, "ncb is not positive");
    view a = rectangle_in(c, x, "a", x->words[A], READ, rows, n, option(x, "local_nrows"));
    view result = matrix_in(c, x, "c", x->words[C], WRITTEN, n, integer_in(x, NROWS_C));
    return serve_product(c, one_term(ONE, view_adjoint(a), a, ZERO,
                                     of_c == 'F' ? result : view_triangle(result, of_c))) &&
           answer(x, ERROR, ELPA_OK);
}

/* Only the ELPA 2020.05 inside ELSI clears c beyond ncb columns. It alone has the first of these options
 * without the second. */
static void clear_further_columns(const elpa_arguments *x, view result)
{
    if (elpa_option(x->handle, "multiply_at_a", -1) < 0 || elpa_option(x->handle, "nvidia-gpu", -1) >= 0)
        return;
    int64_t rows = smaller(option(x, "local_nrows"), result.ld);
    for (int64_t col = local_extent(&result.cols, view_cols(result));
         col < smaller(option(x, "local_ncols"), integer_in(x, NCOLS_C)); col++)
        memset(local_element(&result, 0, col), 0, (size_t)(rows * element_size(result.type)));
}

/* c = a' b. Where only a triangle of c is asked for, ELPA leaves the rest undefined. */
bool try_elpa_hermitian_multiply(call *c, const elpa_arguments *x)
{
    if (option(x, "multiply_at_a"))
        return try_product_with_itself(c, x);
    char of_a = triangle_at(c, x, FIRST_LETTER), of_c = triangle_at(c, x, SECOND_LETTER);
    int n = option(x, "na"), cols = integer_in(x, NCB);
    double square = (double)n * n, area = (double)n * cols;
    if (!may_gain(c, x, (workload){area * n / (of_a == 'F' && of_c == 'F' ? 1 : 2), square + 2 * area}))
        return false;
    call_require(c, cols > 0, "ncb is not positive");
    view a = square_at(c, x, "a", A, READ),
         b = matrix_in(c, x, "b", x->words[B], READ, cols, integer_in(x, NROWS_B));
    view result = matrix_in(c, x, "c", x->words[C], WRITTEN, cols, integer_in(x, NROWS_C));
    bool is_served =
        of_a == 'F'
            ? serve_product(c, one_term(ONE, view_adjoint(a), b, ZERO,
                                        of_c != 'F' && cols == n ? view_triangle(result, of_c) : result))
            : serve_triangular_product(c, view_adjoint(view_triangle(a, of_a)), b, result);
    if (is_served)
        clear_further_columns(x, result);
    return is_served && answer(x, ERROR, ELPA_OK);
}

/* Whether T conjugates a complex factor depends, in ELPA, on the other letter. */
static view with_op(call *c, view factor, char letter)
{
    return view_with_op(factor, call_option(c, "trans", letter, is_complex(c->type) ? "NC" : "NTC"));
}

/* c = op(a) op(b). ELPA takes ncb for the columns of a too, so it multiplies only square matrices. */
bool try_elpa_pxgemm_multiply(call *c, const elpa_arguments *x)
{
    int n = option(x, "na");
    double square = (double)n * n;
    if (!may_gain(c, x, (workload){square * n, 3 * square}))
        return false;
    call_require(c, integer_in(x, NCB) == n, "ncb is not na");
    view a = with_op(c, square_at(c, x, "a", A, READ), letter_in(x, FIRST_LETTER));
    view b = with_op(c, matrix_in(c, x, "b", x->words[B], READ, n, integer_in(x, NROWS_B)),
                     letter_in(x, SECOND_LETTER));
    view result = matrix_in(c, x, "c", x->words[C], WRITTEN, n, integer_in(x, NROWS_C));
    return serve_product(c, one_term(ONE, a, b, ZERO, result)) && answer(x, ERROR, ELPA_OK);
}
