/* The routines. Each stands once for all faces, with its rules, its workload and the algorithm that it runs.
 */
#ifndef SCALIFT_ROUTINES_H
#define SCALIFT_ROUTINES_H

#include "call/arguments.h"
#include "engine/geadd.h"
#include "engine/gemm.h"
#include "engine/heev.h"
#include "engine/matmul/matmul.h"

/* A complex routine goes by the name of the real one, where it has no other meaning. Where a second matrix
 * `b` makes another routine, as syr2k of syrk, or gesv of getrf, that is the same function. */
routine serve_gemm, serve_symm, serve_hemm, serve_syrk, serve_herk, serve_trsm, serve_trmm;
routine serve_geadd, serve_tradd;
routine serve_potrf, serve_potrs;
routine serve_trtri, serve_trtrs, serve_potri, serve_lauum;
routine serve_getrf, serve_getrs, serve_getri;
routine serve_sygst, serve_syevx;
routine serve_geqrf, serve_gelqf, serve_ormqr, serve_ormlq, serve_orgqr, serve_orglq, serve_gels, serve_gesvd;
routine serve_geqpf;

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

/* A redistribution with both ends on the call's own grid. */
bool serve_copy_on_grid(call *c, const char *uplo, const char *diag, int64_t m, int64_t n, operand from,
                        operand to);

/* The rest is for calls that have no LAPACK form, such as ELPA's. These take views of the call's operands,
 * and triangles are lower ones. */

workload work_of_cholesky(int64_t n, int64_t sides);
workload work_of_inverse(int64_t n, bool is_from_cholesky);
workload work_of_square(int64_t side, int64_t other, work_kind kind); /* times a side x other matrix */
workload work_of_lu(int64_t m, int64_t n, int64_t sides);
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors);

bool serve_product(call *c, product x);

/* b = alpha inv(a) b for TASK_TRSM, and alpha a b for TASK_TRMM. */
bool serve_with_triangle(call *c, task_kind kind, scalar alpha, view a, view b);

/* result = triangle b, which are laid out alike. `result` may have changed even if the call is not served. */
bool serve_triangular_product(call *c, view triangle, view b, view result);

bool serve_sum(call *c, scalar alpha, view from, scalar beta, view to);

/* Makes the first sum of a strided batch, or all of them if it can. Says whether none is left. */
bool serve_conversion(call *c, conversion x, const batch_options *batch, bool *is_last);

/* Solves for `b` too, unless that is empty. */
bool serve_cholesky(call *c, view a, view b);
bool serve_inverse(call *c, bool is_from_cholesky, view l);

/* Writes the wanted eigenvalues to `values`. INFO is the order of a minor of b that is not positive definite.
 */
bool serve_eigen(call *c, eigenproblem problem, void *values);

compute_type usual_compute(element_type a, element_type d);

/* Refuses what cuBLASLt does not take together. */
void require_types(call *c, algorithm_types types);

/* Checks that the types, scales and epilogue go together, and supplies the name. */
bool serve_matmul(call *c, matmul x, matmul_answers *answers);

#endif
