/* Scalift's native interface: distributed linear algebra on matrices in device or host memory.
 *
 * A function that fails changes nothing, unless it returns SCALIFT_OUTPUT_LOST. Only an MPI error ends the
 * job. A handle or a grid serves one thread at a time. */
#ifndef SCALIFT_H
#define SCALIFT_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* 10000 major + 100 minor + patch. */
#define SCALIFT_VERSION 200

/* That of the library in use. */
int scalift_version(void);

typedef enum {
    SCALIFT_SUCCESS = 0,
    SCALIFT_INVALID_VALUE = 1,
    SCALIFT_NO_DEVICE = 2,
    SCALIFT_OUT_OF_MEMORY = 3,
    SCALIFT_NOT_SUPPORTED = 4,
    SCALIFT_DEVICE_ERROR = 5,
    SCALIFT_OUTPUT_LOST = 6,   /* a device error after the output had begun to change */
    SCALIFT_NO_CONVERGENCE = 7 /* of an eigensolver, or its eigenvalues overflow */
} scalift_status;

typedef enum {
    SCALIFT_OFFLOAD_AUTO = 0,
    SCALIFT_OFFLOAD_ALWAYS = 1,
    SCALIFT_OFFLOAD_NEVER = 2,
    SCALIFT_OFFLOAD_REPEATABLE = 3 /* the same as AUTO */
} scalift_offload;

/* Takes the place of SCALIFT_OFFLOAD for this process's later calls under ScaLAPACK's and ELPA's names. No
 * such call may be under way. */
scalift_status scalift_set_offload(scalift_offload when);

/* Likewise for the setting SCALIFT_OFFLOAD, DEVICE_MEMORY, EIGENSOLVER, EIGENSOLVER_DEVICES, CUSOLVERMP or,
 * for later grids, TRANSPORT, with a value as in the environment. An empty value stands for the default. */
scalift_status scalift_set_setting(const char *name, const char *value);

/* A short constant text. */
const char *scalift_status_string(scalift_status status);

/* The cause of this thread's latest failure, naming the argument at fault. Valid until its next failure. */
const char *scalift_last_error(void);

/* Collective. The first rank of `comm` writes what scalift-info shows: the build, the settings, the devices,
 * and which of them each rank would use under ScaLAPACK's names. */
scalift_status scalift_print_info(MPI_Comm comm, FILE *file);

/* Handles */

typedef struct scalift_handle scalift_handle;

enum {
    SCALIFT_DEVICE_AUTO = -1, /* a GPU near this rank, spreading a node's ranks evenly */
    SCALIFT_DEVICE_CPU =
        -2 /* no GPU: "device" memory is host memory, and each rank computes. Correct, but slow */
};

/* Local, with or without MPI. `device` is a CUDA ordinal or one of the above. `stream` is a cudaStream_t,
 * or null for the default stream. An operation starts after the work queued on that stream, and by default
 * has finished when it returns. It follows the default stream only for what lies in device memory. */
scalift_status scalift_create(scalift_handle **handle, int device, void *stream);

/* Null is allowed, here and for grids. */
scalift_status scalift_destroy(scalift_handle *handle);

/* Change or read the stream. */
scalift_status scalift_set_stream(scalift_handle *handle, void *stream);
scalift_status scalift_get_stream(const scalift_handle *handle, void **stream);

/* While this is not 0, an operation on a grid of one rank, with its arrays on the GPU and its scalars on the
 * host, is put on the stream and returns at once; docs/native.md lists those that still wait. */
scalift_status scalift_set_asynchronous(scalift_handle *handle, int is_asynchronous);
scalift_status scalift_get_asynchronous(const scalift_handle *handle, int *is_asynchronous);

/* Local. Waits for the stream. If some of its work has failed, the result is SCALIFT_OUTPUT_LOST. */
scalift_status scalift_synchronize(scalift_handle *handle);

/* The CUDA ordinal, or SCALIFT_DEVICE_CPU. */
scalift_status scalift_get_device(const scalift_handle *handle, int *device);

/* How cuBLAS multiplies. All but the first change the rounding. */
typedef enum {
    SCALIFT_MATH_NATIVE = 0,
    SCALIFT_MATH_3M = 1,       /* complex products from three real ones */
    SCALIFT_MATH_TF32 = 2,     /* single-precision factors cut to 11 bits */
    SCALIFT_MATH_EMULATED = 3, /* with cuBLAS's default strategy */
    SCALIFT_MATH_EMULATED_PERFORMANT = 4,
    SCALIFT_MATH_EMULATED_EAGER = 5
} scalift_math;

/* The handle's mode, which starts as SCALIFT_MATH says. Use the same on all ranks. */
scalift_status scalift_set_math(scalift_handle *handle, scalift_math math);
scalift_status scalift_get_math(const scalift_handle *handle, scalift_math *math);

/* For the handle's next operation alone. */
scalift_status scalift_set_next_math(scalift_handle *handle, scalift_math math);

/* Workspace. Scalift allocates its own unless the caller supplies some, and always for vectors and batches.
 */

/* Until the query ends, the handle's operations compute nothing, and their arrays may be null. They are still
 * collective, so all ranks query together. */
scalift_status scalift_begin_workspace_query(scalift_handle *handle);

/* Sizes with which each of those operations runs at full speed. They differ between ranks, and may be 0. */
scalift_status scalift_end_workspace_query(scalift_handle *handle, size_t *device_bytes, size_t *host_bytes);

/* Buffers for the handle's later operations; null gives that one back to Scalift. Most operations can work in
 * passes with less device memory than the query gave. */
scalift_status scalift_set_workspace(scalift_handle *handle, void *device, size_t device_bytes, void *host,
                                     size_t host_bytes);

/* Memory. Arrays may also come from malloc, cudaMalloc, cudaMallocAsync or cudaMallocManaged. */

typedef enum {
    SCALIFT_MEMORY_DEVICE = 0,
    /* Shared with the rank that feeds the GPU, which pins it and copies from it with no staging. ScaLAPACK's
     * entry points recognize it too. */
    SCALIFT_MEMORY_HOST = 1
} scalift_memory;

/* Local. The handle may be null for host memory. No bytes give a null pointer. */
scalift_status scalift_malloc(scalift_handle *handle, scalift_memory kind, size_t bytes, void **memory);

/* For either kind. Null is allowed. */
scalift_status scalift_free(void *memory);

/* Pins and unpins the caller's host buffer, so that a grid of one rank copies it with no staging. */
scalift_status scalift_register(scalift_handle *handle, void *memory, size_t bytes);
scalift_status scalift_deregister(scalift_handle *handle, void *memory);

/* Grids. Each rank's part of a grid is bound to the device of the handle that made it. */

typedef struct scalift_grid scalift_grid;

typedef enum { SCALIFT_ROW_MAJOR = 0, SCALIFT_COLUMN_MAJOR = 1 } scalift_order;

/* Collective over `comm`, which has rows x cols ranks. Any number of them may share a GPU. */
scalift_status scalift_grid_create(scalift_handle *handle, MPI_Comm comm, int rows, int cols,
                                   scalift_order order, scalift_grid **grid);

/* A 1 x 1 grid of this rank alone, which needs no MPI. */
scalift_status scalift_grid_create_local(scalift_handle *handle, scalift_grid **grid);

/* Collective over a BLACS context, which the grid may outlive. A rank outside it gets a null grid. */
scalift_status scalift_grid_from_blacs(scalift_handle *handle, int context, scalift_grid **grid);

/* Collective; before MPI_Finalize, unless it is local. */
scalift_status scalift_grid_destroy(scalift_grid *grid);

/* The shape, and this rank's place from 0. Any of the four may be null. */
scalift_status scalift_grid_info(const scalift_grid *grid, int *rows, int *cols, int *row, int *col);

/* Matrices */

typedef enum {
    SCALIFT_FLOAT = 0,
    SCALIFT_DOUBLE = 1,
    SCALIFT_COMPLEX_FLOAT = 2,
    SCALIFT_COMPLEX_DOUBLE = 3,
    /* These are for matmul, gemm, transform and the copies; the 16-bit ones also for vectors and batches. */
    SCALIFT_INT32 = 4,
    SCALIFT_HALF = 5,
    SCALIFT_BFLOAT16 = 6,
    SCALIFT_FP8_E4M3 = 7,
    SCALIFT_FP8_E5M2 = 8,
    SCALIFT_INT8 = 9,
    SCALIFT_COMPLEX_INT8 = 10,
    /* For matmul, quantize, dequantize and gemr2d. A byte holds two neighbours in the leading dimension, the
     * first in its low bits. Sizes, offsets and blocks along it count values, and are even. */
    SCALIFT_FP4_E2M1 = 11,
    SCALIFT_FP8_E8M0 = 12 /* a power of two, for scales; transform rounds a magnitude up to it */
} scalift_type;

/* A block-cyclic layout. It owns nothing, and may be copied and changed.
 * Sizes go up to 2^40, and their product to 2^56. */
typedef struct {
    scalift_grid *grid;
    scalift_type type;
    int64_t rows, cols;
    int64_t first_row_block, first_col_block, row_block, col_block;
    int row_source, col_source; /* the process with the first block; -1 if each has a whole copy */
    int64_t ld;                 /* of this rank's part */
    int is_row_major; /* each rank's part; only gemm, matmul, transform, gemv and ger take one that is */
} scalift_matrix;

/* Local. The first blocks are as large as the others, and the parts are column-major. An `ld` of 0 becomes
 * the least that is allowed. */
scalift_status scalift_matrix_init(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                   int64_t rows, int64_t cols, int64_t row_block, int64_t col_block,
                                   int row_source, int col_source, int64_t ld);

/* Local. From ScaLAPACK's 9 or 11 entries; `grid` takes the place of their context. */
scalift_status scalift_matrix_from_scalapack(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                             const int *descriptor);

/* Local. Changes the order of the parts. `ld` is as above. */
scalift_status scalift_matrix_set_order(scalift_matrix *matrix, scalift_order order, int64_t ld);

/* How many of `length` rows or columns a process holds; -1 for invalid arguments. */
int64_t scalift_numroc(int64_t length, int64_t block, int process, int source, int processes);

/* Local, as are the next three. This rank's part: its shape, and the size of its array. Any of the three may
 * be null. */
scalift_status scalift_matrix_local_size(const scalift_matrix *matrix, int64_t *rows, int64_t *cols,
                                         size_t *bytes);

/* As scalift_malloc, for that size. */
scalift_status scalift_matrix_malloc(scalift_handle *handle, scalift_memory kind,
                                     const scalift_matrix *matrix, void **memory);

/* Element (local_i, local_j) of this rank's part is element (i, j) of the matrix. All count from 1. */
scalift_status scalift_local_to_global(const scalift_matrix *matrix, int64_t local_i, int64_t local_j,
                                       int64_t *i, int64_t *j);

/* The reverse, on the process at (*row, *col) of the grid, counted from 0. Those two may be null. */
scalift_status scalift_global_to_local(const scalift_matrix *matrix, int64_t i, int64_t j, int64_t *local_i,
                                       int64_t *local_j, int *row, int *col);

/* Operations
 *
 * They are collective over their operands' grid, and return the same status on all of its ranks. A null
 * handle, first descriptor or grid is the exception: that rank returns at once.
 *
 * An operand is the submatrix of the array `a` that starts at row `ia` and column `ja`, counted from 1. It
 * may start anywhere, and lie in device or host memory, whatever the other operands and ranks do. All
 * operands have one element type. Scalars, pivots and eigenvalues are in host memory. All arguments but the
 * arrays and their leading dimensions must be the same on all ranks.
 *
 * Letters are the BLAS's, in either case. op(A) is A for N, its transpose for T and its adjoint for C; uplo
 * is L or U; diag is U for a unit diagonal and N otherwise. */

/* C = alpha op(A) op(B) + beta C, with C m x n and op(A) m x k. With other types than the first four, or a
 * row-major operand, this is scalift_matmul with the default attributes and D the same as C. */
scalift_status scalift_gemm(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* C = alpha A B + beta C for side L, or alpha B A + beta C for R. A is symmetric, and C m x n. */
scalift_status scalift_symm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* Likewise for a Hermitian A. */
scalift_status scalift_hemm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* A triangle of the n x n C = alpha op(A) op(A)^T + beta C, with op(A) n x k. */
scalift_status scalift_syrk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* Likewise with op(A)^H. alpha and beta are real. */
scalift_status scalift_herk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* A triangle of C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C. */
scalift_status scalift_syr2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* A triangle of C = alpha op(A) op(B)^H + conj(alpha) op(B) op(A)^H + beta C. beta is real. */
scalift_status scalift_her2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* The m x n B = alpha inv(op(A)) B for side L, or alpha B inv(op(A)) for R. A is triangular. */
scalift_status scalift_trsm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb);

/* Likewise with op(A) itself. */
scalift_status scalift_trmm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb);

/* The m x n C = alpha op(A) + beta C. With trans T or C this is a transposition. */
scalift_status scalift_geadd(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *beta, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* Likewise where i >= j for uplo L, or i <= j for U. */
scalift_status scalift_tradd(scalift_handle *handle, char uplo, char trans, int64_t m, int64_t n,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* The m x n B = A, between any two grids and kinds of memory, so also an upload or a download. It takes
 * every type. Collective over `cover`, which holds both grids. A rank outside a grid passes a
 * descriptor whose grid is null, and whose type is set. Between different grids, neither matrix may be
 * replicated. */
scalift_status scalift_gemr2d(scalift_handle *handle, int64_t m, int64_t n, const void *a, int64_t ia,
                              int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, MPI_Comm cover);

/* Likewise where j - i <= max(n - m, 0) for uplo L, or i - j <= max(m - n, 0) for U. diag U leaves out
 * the edge. */
scalift_status scalift_trmr2d(scalift_handle *handle, char uplo, char diag, int64_t m, int64_t n,
                              const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                              int64_t ib, int64_t jb, const scalift_matrix *descb, MPI_Comm cover);

/* In the m x n A, the diagonal becomes beta. What is above it (uplo U), below it (L) or both (A) becomes
 * alpha. */
scalift_status scalift_laset(scalift_handle *handle, char uplo, int64_t m, int64_t n, const void *alpha,
                             const void *beta, void *a, int64_t ia, int64_t ja, const scalift_matrix *desca);

/* The n x n A = A + alpha I. */
scalift_status scalift_shift(scalift_handle *handle, int64_t n, const void *alpha, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca);

/* The sum of the diagonal of the n x n A. Every rank gets it, here and below. */
scalift_status scalift_trace(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *result);

/* A real norm of the m x n A: the largest magnitude (M), column sum (1 or O) or row sum (I), or Frobenius's
 * (F or E). It is a NaN if A has one. */
scalift_status scalift_lange(scalift_handle *handle, char norm, int64_t m, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);

/* Likewise for the symmetric, or Hermitian, matrix of which A holds a triangle. */
scalift_status scalift_lansy(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);
scalift_status scalift_lanhe(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);

/* A triangle of the positive definite A becomes its Cholesky factor. *info is 0, or the order of the first
 * minor that is not positive definite; the factor of the minor before it is then left. A minor with a NaN
 * counts as such. */
scalift_status scalift_potrf(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info);

/* The n x nrhs B = inv(A) B, from A's Cholesky factor. */
scalift_status scalift_potrs(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                             int64_t jb, const scalift_matrix *descb);

/* Both of these. B stays as it is unless *info is 0. */
scalift_status scalift_posv(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, void *a, int64_t ia,
                            int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info);

/* A Cholesky factor becomes that triangle of the inverse. *info is 0, or the position of the first zero on
 * the diagonal; A is then unchanged. */
scalift_status scalift_potri(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info);

/* A triangle becomes its inverse. *info is as for scalift_potri. */
scalift_status scalift_trtri(scalift_handle *handle, char uplo, char diag, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, int64_t *info);

/* Solves op(A) X = B for the triangle A, and overwrites B with X. *info is 0, or the position of the first
 * zero on the diagonal; B is then unchanged. If nrhs is 0, A is not examined. */
scalift_status scalift_trtrs(scalift_handle *handle, char uplo, char trans, char diag, int64_t n,
                             int64_t nrhs, const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb, int64_t *info);

/* The triangle L becomes that of L^H L, or U that of U U^H. */
scalift_status scalift_lauum(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca);

/* The m x n A becomes its LU factors. Every rank gets all min(m, n) pivots: row i of the
 * submatrix was swapped with row ipiv[i - 1]. *info is 0, or the position of the first zero pivot. */
scalift_status scalift_getrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, int64_t *info);

/* The n x nrhs B = inv(op(A)) B, from those factors and pivots. */
scalift_status scalift_getrs(scalift_handle *handle, char trans, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, const int64_t *ipiv,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb);

/* Both of these. B stays as it is unless *info is 0. */
scalift_status scalift_gesv(scalift_handle *handle, int64_t n, int64_t nrhs, void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, int64_t *ipiv, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info);

/* The factors from scalift_getrf become the inverse. *info is as for scalift_potri. */
scalift_status scalift_getri(scalift_handle *handle, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const int64_t *ipiv, int64_t *info);

/* The m x n A becomes R, with the Householder vectors of Q below it, as in LAPACK. Every rank gets all
 * min(m, n) factors tau, in host memory. */
scalift_status scalift_geqrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau);

/* Likewise for A = L Q, with the vectors in the rows. */
scalift_status scalift_gelqf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau);

/* As scalift_geqrf, for A P = Q R. Each step takes the column of which most is left, and the first of those
 * that tie. Every rank gets all n pivots: column j of A P was column ipiv[j - 1] of the submatrix. If m is 0,
 * they are not written. A must fit one GPU. */
scalift_status scalift_geqpf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, void *tau);

/* The m x n C = op(Q) C for side L, or C op(Q) for R. Q is the product of the first k reflectors that
 * scalift_geqrf left in A. A complex Q takes trans N or C. */
scalift_status scalift_ormqr(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* Likewise after scalift_gelqf. */
scalift_status scalift_ormlq(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* The m x n A, with k reflectors from scalift_geqrf, becomes the first columns of Q. Needs m >= n >= k. */
scalift_status scalift_orgqr(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau);

/* Likewise the first rows, after scalift_gelqf. Needs n >= m >= k. */
scalift_status scalift_orglq(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau);

/* Solves op(A) X = B for an m x n A of full rank: by least squares, or for the least X. A becomes its QR or
 * LQ factors. B has max(m, n) rows, of which the right-hand sides and then X take the first. *info is 0, or
 * the position of the first element of the triangle's diagonal that is zero, or no more than a rounding
 * error. A then lacks full rank, and X may mean nothing. A zero A gives a zero X, and *info = 1. */
scalift_status scalift_gels(scalift_handle *handle, char trans, int64_t m, int64_t n, int64_t nrhs, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                            int64_t jb, const scalift_matrix *descb, int64_t *info);

/* The m x n A = U diag(s) VT, after which A is undefined. Every rank gets all min(m, n) values in the real s,
 * descending. U has as many columns, and VT as many rows. Each is wanted for the job V; for N, it and its
 * descriptor may be null. A matrix that is not finite is an invalid value. */
scalift_status scalift_gesvd(scalift_handle *handle, char jobu, char jobvt, int64_t m, int64_t n, void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *s, void *u,
                             int64_t iu, int64_t ju, const scalift_matrix *descu, void *vt, int64_t ivt,
                             int64_t jvt, const scalift_matrix *descvt);

/* With B = L L^H given by its factor: A = inv(L) A inv(L^H) for ibtype 1, and L^H A L for 2 and 3. A is
 * symmetric, or Hermitian if complex, here and below. */
scalift_status scalift_sygst(scalift_handle *handle, int ibtype, char uplo, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb);

/* The eigenvalues of A, which is left as it is. Every rank gets all n in the real w,
 * ascending. For jobz V the vectors go to the n x n Z; for N, Z and its descriptor may be null. A matrix that
 * is not finite is an invalid value. */
scalift_status scalift_syevd(scalift_handle *handle, char jobz, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz);

/* Likewise for all eigenvalues (range A), the il-th to the iu-th (I), or those in (*vl, *vu] (V). *count is
 * their number. Z needs n columns, but for range I only one for each vector. */
scalift_status scalift_syevx(scalift_handle *handle, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *vl, const void *vu, int64_t il, int64_t iu, int64_t *count, void *w,
                             void *z, int64_t iz, int64_t jz, const scalift_matrix *descz);

/* Likewise for A z = w B z (ibtype 1), A B z = w z (2) or B A z = w z (3). B becomes its Cholesky factor.
 * *info is as for scalift_potrf; unless it is 0, nothing else is written. */
scalift_status scalift_sygvx(scalift_handle *handle, int ibtype, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                             int64_t ib, int64_t jb, const scalift_matrix *descb, const void *vl,
                             const void *vu, int64_t il, int64_t iu, int64_t *count, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz, int64_t *info);

/* Mixed precision
 *
 * From here on, scalars and results may be in host or device memory. They have the output's type if that is
 * one of the first four or INT32. Otherwise they are floats, complex for complex INT8. */

typedef struct scalift_matmul_desc scalift_matmul_desc;

/* The type in which products are formed and summed. The fast forms cut FP32 factors to the type named. */
typedef enum {
    SCALIFT_COMPUTE_AUTO = 0, /* 64F for FP64, 32I from INT8 to an integer, and else 32F */
    SCALIFT_COMPUTE_16F = 1,
    SCALIFT_COMPUTE_16F_PEDANTIC = 2,
    SCALIFT_COMPUTE_32F = 3,
    SCALIFT_COMPUTE_32F_PEDANTIC = 4,
    SCALIFT_COMPUTE_32F_FAST_16F = 5,
    SCALIFT_COMPUTE_32F_FAST_16BF = 6,
    SCALIFT_COMPUTE_32F_FAST_TF32 = 7,
    SCALIFT_COMPUTE_64F = 8,
    SCALIFT_COMPUTE_64F_PEDANTIC = 9,
    SCALIFT_COMPUTE_32I = 10,
    SCALIFT_COMPUTE_32I_PEDANTIC = 11
} scalift_compute;

/* For the handle's next operation alone. gemm, matmul and the batches take any that suits their types. The
 * others take their type's own, and 32F_FAST_TF32 in single precision. */
scalift_status scalift_set_next_compute(scalift_handle *handle, scalift_compute compute);

/* Whether alpha and beta are SCALIFT_HALF, as in cuBLASLt and cuBLASMp, or SCALIFT_FLOAT, in the handle's
 * products of compute type 16F. Until this is said, they must be floats that cannot be taken for halves, such
 * as 0, 1 and 0.5. */
scalift_status scalift_set_16f_scalar_type(scalift_handle *handle, scalift_type type);

/* How several GPUs share the work. Each takes any layout. */
typedef enum {
    SCALIFT_ALGORITHM_AUTO = 0,           /* whichever of the next two moves less */
    SCALIFT_ALGORITHM_ALL_GATHER = 1,     /* each GPU gathers the factors for its part of D */
    SCALIFT_ALGORITHM_REDUCE_SCATTER = 2, /* each multiplies its part of k, and they exchange the sums */
    SCALIFT_ALGORITHM_NO_OVERLAP = 3      /* as the first, with each step finished before the next */
} scalift_algorithm;

/* Flags. Take at most one of the first four, and one of BIAS and the gradients. X is the sum with the bias
 * added. */
enum {
    SCALIFT_EPILOGUE_NONE = 0,
    SCALIFT_EPILOGUE_RELU = 1,
    SCALIFT_EPILOGUE_GELU = 2,     /* in the form with tanh */
    SCALIFT_EPILOGUE_DRELU = 4,    /* X where aux is positive, and else 0 */
    SCALIFT_EPILOGUE_DGELU = 8,    /* X times GELU's slope at aux */
    SCALIFT_EPILOGUE_AUX = 16,     /* aux becomes X with GELU; with ReLU, 1 where X is positive and else 0 */
    SCALIFT_EPILOGUE_BIAS = 32,    /* adds the m elements of the bias to each column */
    SCALIFT_EPILOGUE_BGRAD = 64,   /* the bias becomes the m row sums of the epilogue's result */
    SCALIFT_EPILOGUE_BGRADA = 128, /* the m row sums of op(A), without its scales */
    SCALIFT_EPILOGUE_BGRADB = 256, /* the n column sums of op(B), likewise */
    /* Every rank gets all of D, and has all of a C in D's array. Give their descriptors sources of -1. */
    SCALIFT_EPILOGUE_ALLREDUCE = 512,
    /* With RELU and AUX, or with DRELU: aux has one bit for each element of D. It is an INT8 matrix of
     * ceil(m / 8) x n, in which bit i % 8 of row i / 8 stands for row i of D, counted from 0. */
    SCALIFT_EPILOGUE_BIT_MASK = 1024
};

/* A further operand, of any real type. If the layout's grid is null, every rank holds all of it. */
typedef struct {
    void *data;
    int64_t i, j;
    scalift_matrix layout;
} scalift_operand;

/* Rows and columns are those of op(A), op(B), C or D. A takes no scales per column, and B none per row. */
typedef enum {
    SCALIFT_SCALE_TENSOR = 0,  /* one number of the layout's type, on every rank; null stands for 1 */
    SCALIFT_SCALE_ROWS = 1,    /* a column with a scale for each row */
    SCALIFT_SCALE_COLUMNS = 2, /* a column with a scale for each column */
    /* For FP8 A and B. A column for each 128 of k, and a row for each row of op(A) or column of op(B). */
    SCALIFT_SCALE_VEC128 = 3,
    SCALIFT_SCALE_BLOCK128 = 4, /* likewise with a row for each 128 of those */
    /* As VEC128, for FP4 or FP8 A and B, which take the same mode. The scales are E4M3 and not negative, or
       E8M0. */
    SCALIFT_SCALE_VEC16 = 5,
    SCALIFT_SCALE_VEC32 = 6
} scalift_scale_mode;

typedef struct {
    scalift_scale_mode mode;
    scalift_operand values;
} scalift_scale;

/* One of cuBLASLt's algorithms. The integers are its CUBLASLT_ALGO_CONFIG attributes. */
typedef struct {
    uint64_t opaque[8];
    int64_t workspace_bytes;
    float waves;
    int32_t id, tile, stages, splits, reduction, swizzle, option, inner_shape, cluster_shape;
} scalift_candidate;

/* A batch of `count` products. On this rank, each product's array lies `stride` elements after the one
 * before. A stride may be negative, and for an input 0. Scales without a list serve all products, and amax is
 * the largest of all. */
typedef struct {
    int64_t count;
    int64_t stride_a, stride_b, stride_c, stride_d, stride_bias, stride_aux;
} scalift_batch;

/* For a batch whose arrays lie anywhere. Each member is null, or a list in host or device memory with this
 * rank's address for each product. A list takes the place of that operand's own address and stride. */
typedef struct {
    const void *const *a;
    const void *const *b;
    const void *const *c;
    void *const *d;
    void *const *bias;
    void *const *aux;
    const void *const *a_scale;
    const void *const *b_scale;
    const void *const *c_scale;
    const void *const *d_scale;
    const void *const *aux_scale;
    void *const *d_out_scale;
} scalift_batch_lists;

/* With the type of each. Unless a default is given, it is zero. */
typedef enum {
    SCALIFT_MATMUL_TRANSA = 0,    /* char: N */
    SCALIFT_MATMUL_TRANSB = 1,    /* char: N */
    SCALIFT_MATMUL_COMPUTE = 2,   /* scalift_compute */
    SCALIFT_MATMUL_ALGORITHM = 3, /* scalift_algorithm */
    SCALIFT_MATMUL_EPILOGUE = 4,  /* int */
    SCALIFT_MATMUL_BIAS = 5,      /* scalift_operand: a column */
    SCALIFT_MATMUL_AUX = 6,       /* scalift_operand: m x n, unless it is a bit mask */
    SCALIFT_MATMUL_A_SCALE = 7,   /* scalift_scale, as are the next three */
    SCALIFT_MATMUL_B_SCALE = 8,
    SCALIFT_MATMUL_C_SCALE = 9,
    SCALIFT_MATMUL_D_SCALE = 10,
    /* void *: where every rank gets the largest magnitude in D, before D's scales and rounding. A double for
     * FP64, and else a float. */
    SCALIFT_MATMUL_AMAX = 11,
    /* size_t: 32 MiB for cuBLASLt on each GPU. It is given no more than 256 MiB. */
    SCALIFT_MATMUL_WORKSPACE_LIMIT = 12,
    /* scalift_candidate: pins it. All zero leaves the choice to the heuristic. */
    SCALIFT_MATMUL_CANDIDATE = 13,
    SCALIFT_MATMUL_BATCH = 14,       /* scalift_batch: a count of 1 */
    SCALIFT_MATMUL_BATCH_LISTS = 15, /* scalift_batch_lists */
    SCALIFT_MATMUL_TRANSC = 16,      /* char: N */
    /* scalift_scale: scales that the call writes. With the mode VEC16, VEC32 or VEC128, an FP4 or FP8 D is
     * made as scalift_quantize makes C. D_SCALE is then one number, and takes the place of that alpha. */
    SCALIFT_MATMUL_D_OUT_SCALE = 17,
    /* scalift_scale: with GELU and AUX, one number by which aux is multiplied before it is rounded. */
    SCALIFT_MATMUL_AUX_SCALE = 18,
    /* void *: with GELU and AUX, as AMAX for aux. */
    SCALIFT_MATMUL_AUX_AMAX = 19,
    /* int: unless it is 0, cuBLASLt may add products of FP8 factors faster and with fewer bits. */
    SCALIFT_MATMUL_FAST_ACCUMULATION = 20,
    /* int: the number of a GPU's multiprocessors for which cuBLASLt chooses its algorithm. 0 means all. */
    SCALIFT_MATMUL_SM_COUNT = 21,
    /* int: the most multiprocessors that NCCL may use on each GPU. 0 leaves that to NCCL. */
    SCALIFT_MATMUL_COMMUNICATION_SM_COUNT = 22,
    /* The next four narrow cuBLASLt's search for an algorithm. They do not apply to a pinned candidate.
     * int: the ways in which it may add up parts of k, as CUBLASLT_REDUCTION_SCHEME flags. The default is 2,
     * which keeps the parts in the compute type. */
    SCALIFT_MATMUL_SEARCH_REDUCTIONS = 23,
    /* uint64_t: the CUBLASLT_NUMERICAL_IMPL_FLAGS that an algorithm may have. The default has all bits. */
    SCALIFT_MATMUL_SEARCH_IMPLEMENTATIONS = 24,
    /* float: the most `waves` that a candidate may have. 0 means any number. */
    SCALIFT_MATMUL_SEARCH_MAX_WAVES = 25,
    /* int: the one `id` that a candidate may have. The default is -1, for any. */
    SCALIFT_MATMUL_SEARCH_ID = 26
} scalift_matmul_attribute;

/* Local. Null may be destroyed. */
scalift_status scalift_matmul_desc_create(scalift_matmul_desc **desc);
scalift_status scalift_matmul_desc_destroy(scalift_matmul_desc *desc);

/* Local. `bytes` is the size of the attribute's type. The value is copied, but not the arrays that it names.
 */
scalift_status scalift_matmul_desc_set(scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       const void *value, size_t bytes);
scalift_status scalift_matmul_desc_get(const scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       void *value, size_t bytes);

/* The m x n D = epilogue(alpha op(A) op(B) + beta op(C)), where A, B and C are first multiplied by their
 * scales, and D last by its own. D is rounded once; FP8 and integers saturate. C may be D, and is not looked
 * at if beta is 0. A null `desc` has the defaults. With m or n 0, nothing is written. The types are those
 * that cuBLASLt takes together; others give SCALIFT_NOT_SUPPORTED. */
scalift_status scalift_matmul(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m, int64_t n,
                              int64_t k, const void *alpha, const void *a, int64_t ia, int64_t ja,
                              const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, const void *beta, const void *c, int64_t ic,
                              int64_t jc, const scalift_matrix *descc, void *d, int64_t id, int64_t jd,
                              const scalift_matrix *descd);

/* Computes nothing. Gives every rank up to `capacity` algorithms, from 1 to 64 and best first, for the
 * product that the first GPU would make in that call. */
scalift_status scalift_matmul_candidates(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                         int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                         int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                         int64_t jb, const scalift_matrix *descb, const void *beta,
                                         const void *c, int64_t ic, int64_t jc, const scalift_matrix *descc,
                                         void *d, int64_t id, int64_t jd, const scalift_matrix *descd,
                                         int capacity, scalift_candidate *candidates, int *count);

/* Likewise for one candidate: SCALIFT_NOT_SUPPORTED unless it suits that call. Sets its workspace and waves.
 */
scalift_status scalift_matmul_check(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                    int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                    int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                    int64_t jb, const scalift_matrix *descb, const void *beta, const void *c,
                                    int64_t ic, int64_t jc, const scalift_matrix *descc, void *d, int64_t id,
                                    int64_t jd, const scalift_matrix *descd, scalift_candidate *candidate);

/* Local, as are the next three. Up to `capacity` ids of the algorithms for these types. */
scalift_status scalift_candidate_ids(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                     scalift_type typeb, scalift_type typed, int capacity, int *ids,
                                     int *count);

/* One of them, with cuBLASLt's default configuration. */
scalift_status scalift_candidate_init(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                      scalift_type typeb, scalift_type typed, int id,
                                      scalift_candidate *candidate);

/* Applies the integers from `tile` on, after the caller has changed them. */
scalift_status scalift_candidate_configure(scalift_handle *handle, scalift_candidate *candidate);

/* One of cuBLASLt's CUBLASLT_ALGO_CAP attributes, such as the tiles that it can have. With no bytes, only the
 * size. */
scalift_status scalift_candidate_capability(scalift_handle *handle, const scalift_candidate *candidate,
                                            int attribute, void *values, size_t bytes, size_t *written_bytes);

/* Local. How many of its choices cuBLASLt remembers in this process, for the program's own calls too. It may
 * round the number up. */
scalift_status scalift_set_heuristics_capacity(scalift_handle *handle, size_t capacity);
scalift_status scalift_get_heuristics_capacity(scalift_handle *handle, size_t *capacity);

/* The m x n C = alpha op(A) + beta op(B), in any three orders and any types but FP4, and rounded once. A real
 * C takes no complex term. Scalars are floats for an INT32 C too. An operand whose scalar is 0 is not looked
 * at, but A's descriptor is needed. */
scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc);

/* Stores the m x n matrix alpha op(A) as an FP4 or FP8 C, and writes the scales that go with it. A is of any
 * real type but FP4, and alpha is a float.
 *
 * Each column of C is cut into runs of 16, 32 or 128 values, as the mode VEC16, VEC32 or VEC128 says. A run's
 * scale is its largest magnitude divided by the largest number of C's type, and C gets the values divided by
 * that scale. The scales are E4M3 or E8M0; for VEC128, which needs an FP8 C, they are FP32 or E8M0. They
 * form a matrix with a row for each column of C, and a column for each run. That is what matmul takes for B,
 * and for a transposed A. If C is row-major, read "row of C" for "column of C". */
scalift_status scalift_quantize(scalift_handle *handle, char transa, int64_t m, int64_t n, const void *alpha,
                                const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *c,
                                int64_t ic, int64_t jc, const scalift_matrix *descc,
                                const scalift_scale *scales);

/* The reverse: the m x n C = alpha times the FP4 or FP8 A times its scales. C is of any real type but FP4. */
scalift_status scalift_dequantize(scalift_handle *handle, int64_t m, int64_t n, const void *alpha,
                                  const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                                  const scalift_scale *scales, void *c, int64_t ic, int64_t jc,
                                  const scalift_matrix *descc);

/* Vectors
 *
 * Their operations take the first four types, FP16 and BF16. They are collective as the others are, and all
 * ranks get the same result. If the descriptors' grids are null, the operands are this rank's own, and the
 * call is local. */

/* Part of a row or column, from element (i, j) on. */
typedef struct {
    scalift_matrix matrix;
    int64_t i, j;
    int is_row;
} scalift_vector;

/* Local. */
scalift_status scalift_vector_column(scalift_vector *vector, const scalift_matrix *matrix, int64_t i,
                                     int64_t j);
scalift_status scalift_vector_row(scalift_vector *vector, const scalift_matrix *matrix, int64_t i, int64_t j);

/* Local. This rank's own array, with elements `increment` apart, up to 2^31 - 1. As in BLAS, with a negative
 * one the array's lowest address has the last element. 0 repeats the first, and is for inputs. */
scalift_status scalift_vector_local(scalift_vector *vector, scalift_type type, int64_t increment);

/* The sum of x(i) y(i), and of conj(x(i)) y(i). */
scalift_status scalift_dot(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                           const void *y, const scalift_vector *descy, void *result);
scalift_status scalift_dotc(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            const void *y, const scalift_vector *descy, void *result);

/* The Euclidean norm, without overflow on the way, and the sum of |re| + |im|. Both are real. */
scalift_status scalift_nrm2(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result);
scalift_status scalift_asum(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result);

/* The first position in x, from 1, with the largest |re| + |im|; 0 if n is. */
scalift_status scalift_iamax(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                             int64_t *result);

/* y = alpha x + y */
scalift_status scalift_axpy(scalift_handle *handle, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, void *y, const scalift_vector *descy);

/* x = alpha x. Zero gives zeros, whatever x holds. */
scalift_status scalift_scal(scalift_handle *handle, int64_t n, const void *alpha, void *x,
                            const scalift_vector *descx);

/* y = x, and their exchange. */
scalift_status scalift_copy(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *y, const scalift_vector *descy);
scalift_status scalift_swap(scalift_handle *handle, int64_t n, void *x, const scalift_vector *descx, void *y,
                            const scalift_vector *descy);

/* y = alpha op(A) x + beta y, with A m x n. */
scalift_status scalift_gemv(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                            const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, const void *beta, void *y,
                            const scalift_vector *descy);

/* The m x n A = alpha x y^T + A, and with y^H. */
scalift_status scalift_ger(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                           const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                           int64_t ia, int64_t ja, const scalift_matrix *desca);
scalift_status scalift_gerc(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca);

/* The m x n C = diag(x) A for side L, or A diag(x) for R. C may be A. */
scalift_status scalift_dgmm(scalift_handle *handle, char side, int64_t m, int64_t n, const void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* x = the diagonal of the n x n A, and the reverse. */
scalift_status scalift_get_diagonal(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca, void *x, const scalift_vector *descx);
scalift_status scalift_set_diagonal(scalift_handle *handle, int64_t n, const void *x,
                                    const scalift_vector *descx, void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca);

/* Batches
 *
 * Local: `count` products of one shape, in FP16, BF16, FP32 or FP64, whose sums are kept in at least FP32.
 * The matrices and vectors are on the handle's device; lists of their addresses may be there or on the host.
 * An output that overlaps another, or any input, is refused. Sizes and `count` go up to 2^31 - 1, and
 * increments are as for local vectors. */

/* As scalift_gemm. */
scalift_status scalift_gemm_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *const *a, int64_t lda,
                                    const void *const *b, int64_t ldb, const void *beta, void *const *c,
                                    int64_t ldc, int64_t count);

/* Likewise, with the matrices so many elements apart. A stride may be negative; 0 repeats an input. */
scalift_status scalift_gemm_strided(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *a, int64_t lda, int64_t stride_a,
                                    const void *b, int64_t ldb, int64_t stride_b, const void *beta, void *c,
                                    int64_t ldc, int64_t stride_c, int64_t count);

/* As scalift_gemv and scalift_ger. */
scalift_status scalift_gemv_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char trans, int64_t m, int64_t n, const void *alpha, const void *const *a,
                                    int64_t lda, const void *const *x, int64_t incx, const void *beta,
                                    void *const *y, int64_t incy, int64_t count);
scalift_status scalift_ger_batched(scalift_handle *handle, scalift_order order, scalift_type type, int64_t m,
                                   int64_t n, const void *alpha, const void *const *x, int64_t incx,
                                   const void *const *y, int64_t incy, void *const *a, int64_t lda,
                                   int64_t count);

/* The log. These calls override SCALIFT_LOG_LEVEL and SCALIFT_LOG_FILE, and cover ScaLAPACK's entry points
 * too. */

enum {
    SCALIFT_LOG_OFF = 0,
    SCALIFT_LOG_ERROR = 1,    /* failures, and faults that forward a call */
    SCALIFT_LOG_PATH = 2,     /* who served each call, and why */
    SCALIFT_LOG_ARGUMENTS = 3 /* of each call of a ScaLAPACK entry point */
};

/* This level and those below it. */
scalift_status scalift_logger_set_level(int level);

/* The levels n for which bit n - 1 is set. */
scalift_status scalift_logger_set_mask(int mask);

/* The caller keeps the file open. Null means stderr. */
scalift_status scalift_logger_set_file(FILE *file);

/* Appends to the file, which all ranks may share. */
scalift_status scalift_logger_open_file(const char *path);

/* Gets the messages in place of the file, on the calling thread. Null ends that. */
typedef void scalift_logger_callback(int level, const char *routine, const char *message);
scalift_status scalift_logger_set_callback(scalift_logger_callback *callback);

/* Nothing is logged from now on, whatever is set. */
scalift_status scalift_logger_force_disable(void);

/* For bindings from Fortran: the same, with a communicator's Fortran handle. */
scalift_status scalift_grid_create_f(scalift_handle *handle, MPI_Fint comm, int rows, int cols,
                                     scalift_order order, scalift_grid **grid);
scalift_status scalift_gemr2d_f(scalift_handle *handle, int64_t m, int64_t n, const void *a, int64_t ia,
                                int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                                const scalift_matrix *descb, MPI_Fint cover);
scalift_status scalift_trmr2d_f(scalift_handle *handle, char uplo, char diag, int64_t m, int64_t n,
                                const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                                int64_t ib, int64_t jb, const scalift_matrix *descb, MPI_Fint cover);

#ifdef __cplusplus
}
#endif

#endif
