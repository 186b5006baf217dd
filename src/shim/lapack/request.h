/* What libscalift-blas, which has the names of BLAS and LAPACK, hands to the main library. */
#ifndef SCALIFT_LAPACK_REQUEST_H
#define SCALIFT_LAPACK_REQUEST_H

#include "interpose/next.h"
#include "support/element.h"

/* The arguments, by LAPACK's names. FOUND is the eigensolvers' M. */
typedef enum {
    SIDE,
    UPLO,
    TRANS,
    TRANSA,
    TRANSB,
    DIAG,
    JOBZ,
    JOBU,
    JOBVT,
    RANGE, /* these are letters */
    M,
    N,
    K,
    NRHS,
    IL,
    IU,
    ITYPE,
    LWORK,
    LRWORK,
    LIWORK,
    LDA,
    LDB,
    LDC,
    LDZ,
    LDU,
    LDVT,
    ALPHA,
    BETA,
    VL,
    VU,
    ABSTOL,
    A,
    B,
    C,
    Z,
    U,
    VT,
    IPIV,
    TAU,
    W,
    S,
    WORK,
    RWORK,
    IWORK,
    FOUND,
    ISUPPZ,
    IFAIL,
    INFO,
    PARAMETER_KINDS
} parameter;

/* How three of a routine's sizes x, y and z bound its multiply-adds, and those of its inner calls. */
typedef enum {
    PRODUCT,  /* x y z */
    BY_SIDE,  /* x y times x or y, as the letter z says */
    FACTORED, /* x y max(min(x, y), z) */
    LESSER,   /* x y min(x, y) */
    GREATER   /* x y max(x, y) */
} volume_rule;

/* Each row has the precisions, the name twice, the volume's rule and sizes, the routine that serves it,
 * LAPACK's further rules, and the arguments. */
/* clang-format off */
#define EACH_BLAS_ROUTINE(row) \
    row(SDCZ, gemm, GEMM, PRODUCT, M, N, K, serve_gemm, none, TRANSA, TRANSB, M, N, K, ALPHA, A, LDA, B, LDB, BETA, C, LDC) \
    row(SDCZ, symm, SYMM, BY_SIDE, M, N, SIDE, serve_symm, none, SIDE, UPLO, M, N, ALPHA, A, LDA, B, LDB, BETA, C, LDC) \
    row(CZ, hemm, HEMM, BY_SIDE, M, N, SIDE, serve_hemm, none, SIDE, UPLO, M, N, ALPHA, A, LDA, B, LDB, BETA, C, LDC) \
    row(SDCZ, syrk, SYRK, PRODUCT, N, N, K, serve_syrk, none, UPLO, TRANS, N, K, ALPHA, A, LDA, BETA, C, LDC) \
    row(CZ, herk, HERK, PRODUCT, N, N, K, serve_herk, none, UPLO, TRANS, N, K, ALPHA, A, LDA, BETA, C, LDC) \
    row(SDCZ, syr2k, SYR2K, PRODUCT, N, N, K, serve_syrk, none, UPLO, TRANS, N, K, ALPHA, A, LDA, B, LDB, BETA, C, LDC) \
    row(CZ, her2k, HER2K, PRODUCT, N, N, K, serve_herk, none, UPLO, TRANS, N, K, ALPHA, A, LDA, B, LDB, BETA, C, LDC) \
    row(SDCZ, trsm, TRSM, BY_SIDE, M, N, SIDE, serve_trsm, none, SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, LDA, B, LDB) \
    row(SDCZ, trmm, TRMM, BY_SIDE, M, N, SIDE, serve_trmm, none, SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, LDA, B, LDB)

#define EACH_LAPACK_ROUTINE(row) \
    row(SDCZ, potrf, POTRF, PRODUCT, N, N, N, serve_potrf, none, UPLO, N, A, LDA, INFO) \
    row(SDCZ, potrs, POTRS, PRODUCT, N, N, NRHS, serve_potrs, none, UPLO, N, NRHS, A, LDA, B, LDB, INFO) \
    row(SDCZ, posv, POSV, FACTORED, N, N, NRHS, serve_potrf, none, UPLO, N, NRHS, A, LDA, B, LDB, INFO) \
    row(SDCZ, potri, POTRI, PRODUCT, N, N, N, serve_potri, none, UPLO, N, A, LDA, INFO) \
    row(SDCZ, trtri, TRTRI, PRODUCT, N, N, N, serve_trtri, none, UPLO, DIAG, N, A, LDA, INFO) \
    row(SDCZ, getrf, GETRF, LESSER, M, N, N, serve_getrf, none, M, N, A, LDA, IPIV, INFO) \
    row(SDCZ, getrs, GETRS, PRODUCT, N, N, NRHS, serve_getrs, none, TRANS, N, NRHS, A, LDA, IPIV, B, LDB, INFO) \
    row(SDCZ, gesv, GESV, FACTORED, N, N, NRHS, serve_getrf, none, N, NRHS, A, LDA, IPIV, B, LDB, INFO) \
    row(SDCZ, getri, GETRI, PRODUCT, N, N, N, serve_getri, columns, N, A, LDA, IPIV, WORK, LWORK, INFO) \
    row(SDCZ, geqrf, GEQRF, LESSER, M, N, N, serve_geqrf, columns, M, N, A, LDA, TAU, WORK, LWORK, INFO) \
    row(SD, geqp3, GEQP3, LESSER, M, N, N, serve_geqpf, geqp3, M, N, A, LDA, IPIV, TAU, WORK, LWORK, INFO) \
    row(CZ, geqp3, GEQP3, LESSER, M, N, N, serve_geqpf, geqp3, M, N, A, LDA, IPIV, TAU, WORK, LWORK, RWORK, INFO) \
    row(SD, orgqr, ORGQR, LESSER, M, N, N, serve_orgqr, columns, M, N, K, A, LDA, TAU, WORK, LWORK, INFO) \
    row(CZ, ungqr, UNGQR, LESSER, M, N, N, serve_orgqr, columns, M, N, K, A, LDA, TAU, WORK, LWORK, INFO) \
    row(SD, ormqr, ORMQR, PRODUCT, M, N, K, serve_ormqr, ormqr, SIDE, TRANS, M, N, K, A, LDA, TAU, C, LDC, WORK, LWORK, INFO) \
    row(CZ, unmqr, UNMQR, PRODUCT, M, N, K, serve_ormqr, ormqr, SIDE, TRANS, M, N, K, A, LDA, TAU, C, LDC, WORK, LWORK, INFO) \
    row(SDCZ, gels, GELS, FACTORED, M, N, NRHS, serve_gels, gels, TRANS, M, N, NRHS, A, LDA, B, LDB, WORK, LWORK, INFO) \
    row(SD, gesvd, GESVD, GREATER, M, N, N, serve_gesvd, gesvd, JOBU, JOBVT, M, N, A, LDA, S, U, LDU, VT, LDVT, WORK, LWORK, INFO) \
    row(CZ, gesvd, GESVD, GREATER, M, N, N, serve_gesvd, gesvd, JOBU, JOBVT, M, N, A, LDA, S, U, LDU, VT, LDVT, WORK, LWORK, RWORK, INFO) \
    row(SD, gesdd, GESDD, GREATER, M, N, N, serve_gesvd, gesdd, JOBZ, M, N, A, LDA, S, U, LDU, VT, LDVT, WORK, LWORK, IWORK, INFO) \
    row(CZ, gesdd, GESDD, GREATER, M, N, N, serve_gesvd, gesdd, JOBZ, M, N, A, LDA, S, U, LDU, VT, LDVT, WORK, LWORK, RWORK, IWORK, INFO) \
    row(SD, sygst, SYGST, PRODUCT, N, N, N, serve_sygst, none, ITYPE, UPLO, N, A, LDA, B, LDB, INFO) \
    row(CZ, hegst, HEGST, PRODUCT, N, N, N, serve_sygst, none, ITYPE, UPLO, N, A, LDA, B, LDB, INFO) \
    row(SD, syev, SYEV, PRODUCT, N, N, N, serve_syevx, syev, JOBZ, UPLO, N, A, LDA, W, WORK, LWORK, INFO) \
    row(CZ, heev, HEEV, PRODUCT, N, N, N, serve_syevx, syev, JOBZ, UPLO, N, A, LDA, W, WORK, LWORK, RWORK, INFO) \
    row(SD, sygv, SYGV, PRODUCT, N, N, N, serve_syevx, syev, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, W, WORK, LWORK, INFO) \
    row(CZ, hegv, HEGV, PRODUCT, N, N, N, serve_syevx, syev, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, W, WORK, LWORK, RWORK, INFO) \
    row(SD, syevd, SYEVD, PRODUCT, N, N, N, serve_syevx, syevd, JOBZ, UPLO, N, A, LDA, W, WORK, LWORK, IWORK, LIWORK, INFO) \
    row(CZ, heevd, HEEVD, PRODUCT, N, N, N, serve_syevx, syevd, JOBZ, UPLO, N, A, LDA, W, WORK, LWORK, RWORK, LRWORK, IWORK, LIWORK, INFO) \
    row(SD, sygvd, SYGVD, PRODUCT, N, N, N, serve_syevx, syevd, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, W, WORK, LWORK, IWORK, LIWORK, INFO) \
    row(CZ, hegvd, HEGVD, PRODUCT, N, N, N, serve_syevx, syevd, ITYPE, JOBZ, UPLO, N, A, LDA, B, LDB, W, WORK, LWORK, RWORK, LRWORK, IWORK, \
        LIWORK, INFO) \
    row(SD, syevx, SYEVX, PRODUCT, N, N, N, serve_syevx, syevx, JOBZ, RANGE, UPLO, N, A, LDA, VL, VU, IL, IU, ABSTOL, FOUND, W, Z, LDZ, \
        WORK, LWORK, IWORK, IFAIL, INFO) \
    row(CZ, heevx, HEEVX, PRODUCT, N, N, N, serve_syevx, syevx, JOBZ, RANGE, UPLO, N, A, LDA, VL, VU, IL, IU, ABSTOL, FOUND, W, Z, LDZ, \
        WORK, LWORK, RWORK, IWORK, IFAIL, INFO) \
    row(SD, sygvx, SYGVX, PRODUCT, N, N, N, serve_syevx, syevx, ITYPE, JOBZ, RANGE, UPLO, N, A, LDA, B, LDB, VL, VU, IL, IU, ABSTOL, FOUND, \
        W, Z, LDZ, WORK, LWORK, IWORK, IFAIL, INFO) \
    row(CZ, hegvx, HEGVX, PRODUCT, N, N, N, serve_syevx, syevx, ITYPE, JOBZ, RANGE, UPLO, N, A, LDA, B, LDB, VL, VU, IL, IU, ABSTOL, FOUND, \
        W, Z, LDZ, WORK, LWORK, RWORK, IWORK, IFAIL, INFO) \
    row(SD, syevr, SYEVR, PRODUCT, N, N, N, serve_syevx, syevr, JOBZ, RANGE, UPLO, N, A, LDA, VL, VU, IL, IU, ABSTOL, FOUND, W, Z, LDZ, \
        ISUPPZ, WORK, LWORK, IWORK, LIWORK, INFO) \
    row(CZ, heevr, HEEVR, PRODUCT, N, N, N, serve_syevx, syevr, JOBZ, RANGE, UPLO, N, A, LDA, VL, VU, IL, IU, ABSTOL, FOUND, W, Z, LDZ, \
        ISUPPZ, WORK, LWORK, RWORK, LRWORK, IWORK, LIWORK, INFO)
/* clang-format on */

#define ROW_NUMBER(types, name, ...) ROW_##types##_##name,
typedef enum { EACH_BLAS_ROUTINE(ROW_NUMBER) EACH_LAPACK_ROUTINE(ROW_NUMBER) ROW_COUNT } lapack_row;

typedef struct {
    lapack_row row;
    element_type type;
    bool is_cblas;          /* with its order first, and its letters, integers and real scalars by value */
    bool has_wide_integers; /* of 64 bits */
    any_function *next;     /* which the caller would have been bound to */
    const void *caller;
    const struct stub_frame *frame;
    double process_start; /* by clock_seconds */
} lapack_request;

/* Serves the call or forwards it. Returns false if that is left to the stub, as for a bad argument: a
 * program's XERBLA may never return. */
bool scalift_take_lapack_call(const lapack_request *request);

#endif
