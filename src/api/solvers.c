/* Factorizations, solves and eigenproblems. Unlike ScaLAPACK's, they take any layout. */
#include "api/operation.h"

#include "support/arithmetic.h"

static view lower_of(call *c, operand x, usage usage, char uplo, int64_t n, matrix_form form)
{
    view square = call_matrix(c, x, usage, n, n);
    return view_as_lower(square, call_option(c, "uplo", uplo, "UL"), form);
}

/* `b` is NULL for none. */
static bool cholesky(call *c, solver_steps steps, char uplo, int64_t n, int64_t nrhs, operand a,
                     const operand *b, int64_t *info)
{
    view lower = lower_of(c, a, steps & FACTORS ? WRITTEN : READ, uplo, n, FORM_HERMITIAN);
    view right = b ? call_matrix(c, *b, WRITTEN, n, nrhs) : (view){0};
    require_result(c, "info", info);
    c->work = steps & FACTORS ? work_of_cholesky(n, nrhs) : work_of_solves(n, nrhs, false);
    int64_t result = 0;
    bool is_served;
    if (!operation_is_trivial(c, steps == SOLVES ? right : lower, &is_served))
        is_served = serve_cholesky(c, nrhs ? steps : FACTORS, lower, right, &result);
    return store_info(c, is_served, result, info);
}

scalift_status scalift_potrf(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info)
{
    OPERATION(cholesky(&self, FACTORS, uplo, n, 0, OPERAND(a), NULL, info), desca);
}

scalift_status scalift_potrs(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                             int64_t jb, const scalift_matrix *descb)
{
    OPERATION(cholesky(&self, SOLVES, uplo, n, nrhs, OPERAND(a), &OPERAND(b), &(int64_t){0}), desca, descb);
}

scalift_status scalift_posv(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, void *a, int64_t ia,
                            int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info)
{
    OPERATION(cholesky(&self, FACTORS | SOLVES, uplo, n, nrhs, OPERAND(a), &OPERAND(b), info), desca, descb);
}

/* `diag` is NULL for potri. */
static bool invert(call *c, char uplo, const char *diag, int64_t n, operand a, int64_t *info)
{
    bool is_served, is_unit = diag && call_option(c, "diag", *diag, "NU") == 'U';
    view lower = lower_of(c, a, WRITTEN, uplo, n, is_unit ? FORM_UNIT_DIAGONAL : FORM_PLAIN);
    require_result(c, "info", info);
    c->work = work_of_inverse(n, !diag);
    int64_t result = 0;
    if (!operation_is_trivial(c, lower, &is_served))
        is_served = serve_inverse(c, !diag, lower, &result);
    return store_info(c, is_served, result, info);
}

scalift_status scalift_potri(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info)
{
    OPERATION(invert(&self, uplo, NULL, n, OPERAND(a), info), desca);
}

scalift_status scalift_trtri(scalift_handle *handle, char uplo, char diag, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, int64_t *info)
{
    OPERATION(invert(&self, uplo, &diag, n, OPERAND(a), info), desca);
}

static bool square_triangle(call *c, char uplo, int64_t n, operand a)
{
    view lower = lower_of(c, a, WRITTEN, uplo, n, FORM_PLAIN);
    c->work = work_of_inverse(n, false);
    bool is_served;
    return operation_is_trivial(c, lower, &is_served) ? is_served : serve_lauum(c, lower);
}

scalift_status scalift_lauum(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca)
{
    OPERATION(square_triangle(&self, uplo, n, OPERAND(a)), desca);
}

static bool factor_lu(call *c, int64_t m, int64_t n, int64_t nrhs, operand a, int64_t *ipiv, const operand *b,
                      int64_t *info)
{
    view matrix = call_matrix(c, a, WRITTEN, m, n),
         right = b ? call_matrix(c, *b, WRITTEN, n, nrhs) : (view){0};
    require_list(c, "ipiv", ipiv, smaller(m, n), sizeof *ipiv);
    require_result(c, "info", info);
    c->work = work_of_lu(m, n, nrhs);
    int64_t result = 0;
    bool is_served;
    if (!operation_is_trivial(c, matrix, &is_served))
        is_served = serve_lu(c, matrix, right, ipiv, &result);
    return store_info(c, is_served, result, info);
}

static bool solve_lu(call *c, char trans, int64_t n, int64_t nrhs, operand a, const int64_t *ipiv, operand b)
{
    view factors = call_matrix(c, a, READ, n, n), right = call_matrix(c, b, WRITTEN, n, nrhs);
    char op = call_option(c, "trans", trans, "NTC");
    require_list(c, "ipiv", ipiv, n, sizeof *ipiv);
    c->work = work_of_solves(n, nrhs, true);
    bool is_served;
    return operation_is_trivial(c, right, &is_served)
               ? is_served
               : serve_lu_solve(c, view_with_op(factors, op), right, ipiv);
}

scalift_status scalift_getrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, int64_t *info)
{
    OPERATION(factor_lu(&self, m, n, 0, OPERAND(a), ipiv, NULL, info), desca);
}

scalift_status scalift_getrs(scalift_handle *handle, char trans, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, const int64_t *ipiv,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb)
{
    OPERATION(solve_lu(&self, trans, n, nrhs, OPERAND(a), ipiv, OPERAND(b)), desca, descb);
}

scalift_status scalift_gesv(scalift_handle *handle, int64_t n, int64_t nrhs, void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, int64_t *ipiv, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info)
{
    OPERATION(factor_lu(&self, n, n, nrhs, OPERAND(a), ipiv, &OPERAND(b), info), desca, descb);
}

static bool invert_lu(call *c, int64_t n, operand a, const int64_t *ipiv, int64_t *info)
{
    view factors = call_matrix(c, a, WRITTEN, n, n);
    require_list(c, "ipiv", ipiv, n, sizeof *ipiv);
    require_result(c, "info", info);
    c->work = work_of_lu_inverse(n);
    int64_t result = 0;
    bool is_served;
    if (!operation_is_trivial(c, factors, &is_served))
        is_served = serve_lu_inverse(c, factors, ipiv, &result);
    return store_info(c, is_served, result, info);
}

scalift_status scalift_getri(scalift_handle *handle, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const int64_t *ipiv, int64_t *info)
{
    OPERATION(invert_lu(&self, n, OPERAND(a), ipiv, info), desca);
}

static bool reduce(call *c, int ibtype, char uplo, int64_t n, operand a, operand b)
{
    view matrix = lower_of(c, a, WRITTEN, uplo, n, FORM_HERMITIAN),
         factor = lower_of(c, b, READ, uplo, n, FORM_PLAIN);
    bool is_served;
    require_problem_type(c, ibtype);
    c->work = work_of_reduction(n);
    return operation_is_trivial(c, matrix, &is_served) ? is_served
                                                       : serve_reduction(c, ibtype, matrix, factor);
}

scalift_status scalift_sygst(scalift_handle *handle, int ibtype, char uplo, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb)
{
    OPERATION(reduce(&self, ibtype, uplo, n, OPERAND(a), OPERAND(b)), desca, descb);
}

typedef struct {
    char jobz, range, uplo;
    int64_t n;
    const void *vl, *vu;
    int64_t il, iu, *count;
    void *w;
    int64_t *info;
    int ibtype;
} eigen_arguments;

/* `b` is NULL for a standard problem, and `z` where no vectors are wanted. */
static bool diagonalize(call *c, eigen_arguments x, operand a, const operand *b, const operand *z)
{
    call_option(c, "jobz", x.jobz, "VN");
    eigenproblem problem = {(eigen_form)x.ibtype, lower_of(c, a, READ, x.uplo, x.n, FORM_HERMITIAN)};
    if (b && require_problem_type(c, x.ibtype))
        problem.b = lower_of(c, *b, WRITTEN, x.uplo, x.n, FORM_HERMITIAN);
    char range = call_option(c, "range", x.range, "AIV");
    if (range != 'V' || (require_on_host(c, "vl", x.vl) && require_on_host(c, "vu", x.vu)))
        choose_eigenvalues(c, &problem, range, x.vl, x.vu, x.il, x.iu);
    if (z)
        problem.z = call_matrix(c, *z, WRITTEN, x.n, problem.indices.length);
    require_list(c, "w", x.w, problem.indices.length, element_size(real_type(c->type)));
    require_result(c, "count", x.count);
    require_result(c, "info", x.info);
    c->work = work_of_eigenproblem(x.n, b, z && range == 'A');
    eigen_result result = {0};
    bool is_served;
    if (!operation_is_trivial(c, problem.a, &is_served))
        is_served = serve_eigen(c, &problem, x.w, &result);
    store_info(c, is_served && !result.bad_minor, result.wanted.length, x.count);
    return store_info(c, is_served, result.bad_minor, x.info);
}

#define WITH_VECTORS(pointer) (jobz == 'V' || jobz == 'v' ? (pointer) : NULL)
#define VECTORS WITH_VECTORS(&OPERAND(z))
#define UNWANTED (&(int64_t){0})

scalift_status scalift_syevd(scalift_handle *handle, char jobz, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz)
{
    OPERATION(diagonalize(&self,
                          (eigen_arguments){jobz, 'A', uplo, n, NULL, NULL, 0, 0, UNWANTED, w, UNWANTED},
                          OPERAND(a), NULL, VECTORS),
              desca, WITH_VECTORS(descz));
}

scalift_status scalift_syevx(scalift_handle *handle, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *vl, const void *vu, int64_t il, int64_t iu, int64_t *count, void *w,
                             void *z, int64_t iz, int64_t jz, const scalift_matrix *descz)
{
    OPERATION(diagonalize(&self, (eigen_arguments){jobz, range, uplo, n, vl, vu, il, iu, count, w, UNWANTED},
                          OPERAND(a), NULL, VECTORS),
              desca, WITH_VECTORS(descz));
}

scalift_status scalift_sygvx(scalift_handle *handle, int ibtype, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                             int64_t ib, int64_t jb, const scalift_matrix *descb, const void *vl,
                             const void *vu, int64_t il, int64_t iu, int64_t *count, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz, int64_t *info)
{
    OPERATION(diagonalize(&self,
                          (eigen_arguments){jobz, range, uplo, n, vl, vu, il, iu, count, w, info, ibtype},
                          OPERAND(a), &OPERAND(b), VECTORS),
              desca, descb, WITH_VECTORS(descz));
}
