/* Level 3 of the PBLAS. */
#include "shim/entry.h"

#define TRY_SYMM(form) \
    serve_symm(&self, form, *side, *uplo, *m, *n, alpha, OPERAND(a), OPERAND(b), beta, OPERAND(c))
#define TRY_UPDATE(form, b) \
    serve_rank_update(&self, form, *uplo, *trans, *n, *k, alpha, OPERAND(a), b, beta, OPERAND(c))
#define TRY_TRIANGULAR(kind) \
    serve_triangular(&self, kind, *side, *uplo, *trans, *diag, *m, *n, alpha, OPERAND(a), OPERAND(b))
#define TRY_SUM(uplo, trans) serve_addition(&self, uplo, trans, *m, *n, alpha, OPERAND(a), beta, OPERAND(c))

ROUTINE(gemm, TRY_GEMM)
ROUTINE(symm, TRY_SYMM(FORM_SYMMETRIC))
ROUTINE(hemm, TRY_SYMM(FORM_HERMITIAN))
ROUTINE(syrk, TRY_UPDATE(FORM_SYMMETRIC, NULL))
ROUTINE(herk, TRY_UPDATE(FORM_HERMITIAN, NULL))
ROUTINE(syr2k, TRY_UPDATE(FORM_SYMMETRIC, &OPERAND(b)))
ROUTINE(her2k, TRY_UPDATE(FORM_HERMITIAN, &OPERAND(b)))
ROUTINE(trsm, TRY_TRIANGULAR(TASK_TRSM))
ROUTINE(trmm, TRY_TRIANGULAR(TASK_TRMM))
ROUTINE(geadd, TRY_SUM(NULL, *trans))
ROUTINE(tradd, TRY_SUM(uplo, *trans))
ROUTINE(tran, TRY_SUM(NULL, 'T'))
ROUTINE(tranu, TRY_SUM(NULL, 'T'))
ROUTINE(tranc, TRY_SUM(NULL, 'C'))
