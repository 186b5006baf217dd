/* Level 3 of the PBLAS. */
#include "shim/entry.h"

#define GEMM_ENTRY(x, X, name, NAME) \
    ENTRY_POINT(x, X, name, NAME, (GEMM_PARAMETERS), TRY_GEMM, (GEMM_ARGUMENTS))

#define SYMM_ENTRY(x, X, name, NAME, form)                                                              \
    ENTRY_POINT(                                                                                        \
        x, X, name, NAME,                                                                               \
        (const char *side, const char *uplo, const int *m, const int *n, const void *alpha,             \
         MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const void *beta, MATRIX_PARAMETERS(c)),           \
        serve_symm(&self, form, *side, *uplo, *m, *n, alpha, OPERAND(a), OPERAND(b), beta, OPERAND(c)), \
        (side, uplo, m, n, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), beta, MATRIX_ARGUMENTS(c)))

#define SYRK_ENTRY(x, X, name, NAME, form)                                                                \
    ENTRY_POINT(                                                                                          \
        x, X, name, NAME,                                                                                 \
        (const char *uplo, const char *trans, const int *n, const int *k, const void *alpha,              \
         MATRIX_PARAMETERS(a), const void *beta, MATRIX_PARAMETERS(c)),                                   \
        serve_rank_update(&self, form, *uplo, *trans, *n, *k, alpha, OPERAND(a), NULL, beta, OPERAND(c)), \
        (uplo, trans, n, k, alpha, MATRIX_ARGUMENTS(a), beta, MATRIX_ARGUMENTS(c)))

#define SYR2K_ENTRY(x, X, name, NAME, form)                                                         \
    ENTRY_POINT(                                                                                    \
        x, X, name, NAME,                                                                           \
        (const char *uplo, const char *trans, const int *n, const int *k, const void *alpha,        \
         MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const void *beta, MATRIX_PARAMETERS(c)),       \
        serve_rank_update(&self, form, *uplo, *trans, *n, *k, alpha, OPERAND(a), &OPERAND(b), beta, \
                          OPERAND(c)),                                                              \
        (uplo, trans, n, k, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), beta, MATRIX_ARGUMENTS(c)))

#define TRIANGULAR_ENTRY(x, X, name, NAME)                                                                   \
    ENTRY_POINT(x, X, name, NAME,                                                                            \
                (const char *side, const char *uplo, const char *trans, const char *diag, const int *m,      \
                 const int *n, const void *alpha, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b)),               \
                serve_triangular(&self, TASK_##NAME, *side, *uplo, *trans, *diag, *m, *n, alpha, OPERAND(a), \
                                 OPERAND(b)),                                                                \
                (side, uplo, trans, diag, m, n, alpha, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b)))

#define SUM_PARAMETERS                                                                     \
    const int *m, const int *n, const void *alpha, MATRIX_PARAMETERS(a), const void *beta, \
        MATRIX_PARAMETERS(c)
#define SUM_ARGUMENTS m, n, alpha, MATRIX_ARGUMENTS(a), beta, MATRIX_ARGUMENTS(c)
#define TRY_SUM(uplo, trans) serve_addition(&self, uplo, trans, *m, *n, alpha, OPERAND(a), beta, OPERAND(c))

#define GEADD_ENTRY(x, X, name, NAME)                                                         \
    ENTRY_POINT(x, X, name, NAME, (const char *trans, SUM_PARAMETERS), TRY_SUM(NULL, *trans), \
                (trans, SUM_ARGUMENTS))

#define TRADD_ENTRY(x, X, name, NAME)                                                    \
    ENTRY_POINT(x, X, name, NAME, (const char *uplo, const char *trans, SUM_PARAMETERS), \
                TRY_SUM(uplo, *trans), (uplo, trans, SUM_ARGUMENTS))

#define TRAN_ENTRY(x, X, name, NAME, trans) \
    ENTRY_POINT(x, X, name, NAME, (SUM_PARAMETERS), TRY_SUM(NULL, trans), (SUM_ARGUMENTS))

FOR_ALL_TYPES(GEMM_ENTRY, gemm, GEMM)
FOR_ALL_TYPES(SYMM_ENTRY, symm, SYMM, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYMM_ENTRY, hemm, HEMM, FORM_HERMITIAN)
FOR_ALL_TYPES(SYRK_ENTRY, syrk, SYRK, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYRK_ENTRY, herk, HERK, FORM_HERMITIAN)
FOR_ALL_TYPES(SYR2K_ENTRY, syr2k, SYR2K, FORM_SYMMETRIC)
FOR_COMPLEX_TYPES(SYR2K_ENTRY, her2k, HER2K, FORM_HERMITIAN)
FOR_ALL_TYPES(TRIANGULAR_ENTRY, trsm, TRSM)
FOR_ALL_TYPES(TRIANGULAR_ENTRY, trmm, TRMM)
FOR_ALL_TYPES(GEADD_ENTRY, geadd, GEADD)
FOR_ALL_TYPES(TRADD_ENTRY, tradd, TRADD)
FOR_REAL_TYPES(TRAN_ENTRY, tran, TRAN, 'T')
FOR_COMPLEX_TYPES(TRAN_ENTRY, tranu, TRANU, 'T')
FOR_COMPLEX_TYPES(TRAN_ENTRY, tranc, TRANC, 'C')
