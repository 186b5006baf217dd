/* The routines, for a call that has started. Each says whether it has served the call. Scalars are in host
 * memory, and have the call's type unless the BLAS makes them real. */
#ifndef SCALIFT_ROUTINES_H
#define SCALIFT_ROUTINES_H

#include "call/descriptor.h"
#include "engine/geadd.h"
#include "engine/gemm.h"
#include "engine/heev.h"
#include "engine/matmul/matmul.h"

/* These check their own arguments. */

bool serve_gemm(call *c, char transa, char transb, int64_t m, int64_t n, int64_t k, const void *alpha,
                operand a, operand b, const void *beta, operand result);
bool serve_symm(call *c, matrix_form form, char side, char uplo, int64_t m, int64_t n, const void *alpha,
                operand a, operand b, const void *beta, operand result);

/* A rank-k update has no `b`. */
bool serve_rank_update(call *c, matrix_form form, char uplo, char trans, int64_t n, int64_t k,
                       const void *alpha, operand a, const operand *b, const void *beta, operand result);
bool serve_triangular(call *c, task_kind kind, char side, char uplo, char trans, char diag, int64_t m,
                      int64_t n, const void *alpha, operand a, operand b);

/* `uplo` is NULL for the whole of the result. */
bool serve_addition(call *c, const char *uplo, char trans, int64_t m, int64_t n, const void *alpha, operand a,
                    const void *beta, operand result);

/* One end of a redistribution. Outside the operand's grid, only `place` and the operand's name mean anything.
 */
typedef struct {
    operand operand;
    descriptor layout;
    blacs_place place;
} copy_end;

/* The call's grid covers both ends. `uplo` is NULL for a rectangle. */
bool serve_copy(call *c, const char *uplo, const char *diag, int64_t m, int64_t n, copy_end from,
                copy_end to);

/* Likewise, with both ends on the call's grid itself. */
bool serve_copy_on_grid(call *c, const char *uplo, const char *diag, int64_t m, int64_t n, operand from,
                        operand to);

/* These take views of the call's operands. Triangles are lower ones. */

bool serve_product(call *c, product x);

/* result = triangle b, which are laid out alike. `result` may have changed even if the call is not served. */
bool serve_triangular_product(call *c, view triangle, view b, view result);

bool serve_sum(call *c, scalar alpha, view from, scalar beta, view to);

bool serve_conversion(call *c, conversion x);

compute_type usual_compute(element_type a, element_type d);

/* Refuses what cuBLASLt does not take together. */
void require_types(call *c, algorithm_types types);

/* Checks that the types, scales and epilogue go together, and supplies the name. */
bool serve_matmul(call *c, matmul x, matmul_answers *answers);

typedef enum { FACTORS = 1, SOLVES = 2 } solver_steps;

bool serve_cholesky(call *c, solver_steps steps, view a, view b, int64_t *info);
bool serve_inverse(call *c, bool is_from_cholesky, view l, int64_t *info);
bool serve_lauum(call *c, view l);

/* For LAPACK's number of a generalized problem. */
bool require_problem_type(call *c, int ibtype);
bool serve_reduction(call *c, int problem, view a, view l);

/* Pivots count from 1 within the view, and all ranks have all. `b` is empty for none. */
bool serve_lu(call *c, view a, view b, int64_t *pivots, int64_t *info);
bool serve_lu_solve(call *c, view factors, view b, const int64_t *pivots);
bool serve_lu_inverse(call *c, view factors, const int64_t *pivots, int64_t *info);

/* Sets the problem's range, once it has `a`. `kind` is A, I or V, and only the bounds that go with it are
 * read. */
void choose_eigenvalues(call *c, eigenproblem *problem, char kind, const void *vl, const void *vu, int64_t il,
                        int64_t iu);

/* Writes the wanted eigenvalues to `values`. */
bool serve_eigen(call *c, const eigenproblem *problem, void *values, eigen_result *result);

#endif
