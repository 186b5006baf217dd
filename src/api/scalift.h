/* Scalift's native interface: distributed linear algebra on matrices in device or host memory. The
 * manual's page native.md has a first program.
 *
 * Most functions return a status. A function that fails changes nothing, unless it returns
 * SCALIFT_OUTPUT_LOST. Only an error of MPI's ends the job. Only one thread at a time may use a handle or
 * a grid.
 *
 * A function is "collective" if every rank of a grid or communicator must call it, in the same order. A
 * function that is not said to be collective involves only the calling rank. */
#ifndef SCALIFT_H
#define SCALIFT_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this header, as 10000 major + 100 minor + patch. */
#define SCALIFT_VERSION 300

/* The version of the library that the program runs with, in the same form. */
int scalift_version(void);

typedef enum {
    SCALIFT_SUCCESS = 0,
    SCALIFT_INVALID_VALUE = 1, /* an argument is wrong, on this rank or another */
    SCALIFT_NO_DEVICE = 2,     /* there is no usable GPU */
    SCALIFT_OUT_OF_MEMORY = 3, /* on the host or on the GPU */
    SCALIFT_NOT_SUPPORTED = 4, /* the arguments are valid, but Scalift or the GPU cannot do this */
    SCALIFT_DEVICE_ERROR = 5,  /* the GPU failed, and the output is unchanged */
    SCALIFT_OUTPUT_LOST = 6,   /* the call failed after the output had begun to change */
    SCALIFT_NO_CONVERGENCE = 7 /* an eigensolver did not converge, or its eigenvalues overflow */
} scalift_status;

typedef enum {
    SCALIFT_OFFLOAD_AUTO = 0,      /* use the GPU where it should be faster */
    SCALIFT_OFFLOAD_ALWAYS = 1,    /* use the GPU wherever Scalift can */
    SCALIFT_OFFLOAD_NEVER = 2,     /* pass every call on to the program's own library */
    SCALIFT_OFFLOAD_REPEATABLE = 3 /* another name for AUTO, which is itself repeatable */
} scalift_offload;

/* Overrides the environment variable SCALIFT_OFFLOAD in this process. It applies to later calls under
 * ScaLAPACK's and ELPA's names. No such call may be under way. */
scalift_status scalift_set_offload(scalift_offload when);

/* Overrides an environment variable in this process, under the same condition. For example:
 *
 *     scalift_set_setting("SCALIFT_DEVICE_MEMORY", "8G");
 *
 * The variables that can be changed are SCALIFT_OFFLOAD, SCALIFT_DEVICE_MEMORY, SCALIFT_EIGENSOLVER,
 * SCALIFT_EIGENSOLVER_DEVICES, SCALIFT_CUSOLVERMP and SCALIFT_TRANSPORT. The last applies only to grids
 * that are made later. The prefix SCALIFT_ may be left out. An empty value restores the default. */
scalift_status scalift_set_setting(const char *name, const char *value);

/* A short constant text that describes the status, such as "invalid value". */
const char *scalift_status_string(scalift_status status);

/* The status's name in this header, such as "SCALIFT_INVALID_VALUE". */
const char *scalift_status_name(scalift_status status);

/* The cause of this thread's latest failure. The text names the argument at fault, and is valid until the
 * thread's next failure. */
const char *scalift_last_error(void);

typedef enum {
    SCALIFT_LIBRARY_CUDA_DRIVER = 0,  /* the newest CUDA that the driver supports */
    SCALIFT_LIBRARY_CUDA_RUNTIME = 1, /* the runtime that is built into Scalift */
    SCALIFT_LIBRARY_CUBLAS = 2,
    SCALIFT_LIBRARY_CUBLASLT = 3,
    SCALIFT_LIBRARY_CUSOLVER = 4,
    SCALIFT_LIBRARY_NCCL = 5
} scalift_library;

/* Gives the version of the copy of one of NVIDIA's libraries that Scalift uses in this process. The
 * function loads the library if need be. It returns SCALIFT_NO_DEVICE if there is no NVIDIA driver or
 * Scalift was built without CUDA, and SCALIFT_NOT_SUPPORTED if the library is not installed. */
scalift_status scalift_get_library_version(scalift_library library, int *major, int *minor, int *patch);

/* Collective over `comm`. Its first rank writes to `file` what the program scalift-info shows: the build,
 * the settings, the GPUs, and which GPU each rank would use under ScaLAPACK's names. */
scalift_status scalift_print_info(MPI_Comm comm, FILE *file);

/* Handles
 *
 * A handle names one rank's GPU and a CUDA stream. Many ranks may share a GPU. */

typedef struct scalift_handle scalift_handle;

enum {
    /* Scalift picks a GPU near this rank, and spreads a node's ranks evenly over its GPUs. */
    SCALIFT_DEVICE_AUTO = -1,
    /* No GPU is used. Each rank computes on its CPU, slowly, and "device" memory is host memory. */
    SCALIFT_DEVICE_CPU = -2
};

/* Makes a handle. MPI need not be running. `device` is a CUDA ordinal or one of the two values above.
 * `stream` is a cudaStream_t, or null for the default stream.
 *
 * An operation starts after the work that is already on the stream. By default, it has finished when it
 * returns. With the default stream, an operation waits for earlier work only if it uses device memory. */
scalift_status scalift_create(scalift_handle **handle, int device, void *stream);

/* Destroys a handle. A null handle is allowed. */
scalift_status scalift_destroy(scalift_handle *handle);

/* Change or read the handle's stream. */
scalift_status scalift_set_stream(scalift_handle *handle, void *stream);
scalift_status scalift_get_stream(const scalift_handle *handle, void **stream);

/* Turn the asynchronous mode on or off, and read it. A new handle has it off.
 *
 * In this mode, an operation whose arrays are all on the GPU puts its work on the stream and returns at
 * once. Some operations still wait, such as factorizations and norms. So do those that move data between
 * ranks, unless each rank has a GPU of its own and NCCL joins them.
 * The manual's page native.md lists them. */
scalift_status scalift_set_asynchronous(scalift_handle *handle, int is_asynchronous);
scalift_status scalift_get_asynchronous(const scalift_handle *handle, int *is_asynchronous);

/* Waits until the work on the handle's stream has finished. Returns SCALIFT_OUTPUT_LOST if some of it has
 * failed. */
scalift_status scalift_synchronize(scalift_handle *handle);

/* Gives the CUDA ordinal of the handle's GPU, or SCALIFT_DEVICE_CPU. */
scalift_status scalift_get_device(const scalift_handle *handle, int *device);

/* A math mode says how cuBLAS multiplies. Every mode but the first changes the rounding. */
typedef enum {
    SCALIFT_MATH_NATIVE = 0,              /* IEEE arithmetic */
    SCALIFT_MATH_3M = 1,                  /* a complex product is made from three real ones */
    SCALIFT_MATH_TF32 = 2,                /* single-precision factors are cut to 11 bits */
    SCALIFT_MATH_EMULATED = 3,            /* cuBLAS may emulate a precision, by its default strategy */
    SCALIFT_MATH_EMULATED_PERFORMANT = 4, /* cuBLAS emulates where it expects a gain */
    SCALIFT_MATH_EMULATED_EAGER = 5       /* cuBLAS emulates wherever it can */
} scalift_math;

/* Change or read the handle's math mode. A new handle takes it from the environment variable SCALIFT_MATH.
 * Use the same mode on all ranks. */
scalift_status scalift_set_math(scalift_handle *handle, scalift_math math);
scalift_status scalift_get_math(const scalift_handle *handle, scalift_math *math);

/* Sets the math mode for the handle's next operation alone. */
scalift_status scalift_set_next_math(scalift_handle *handle, scalift_math math);

/* Workspace
 *
 * Scalift allocates the memory that its operations need. A program may supply that memory instead, except
 * for the operations on vectors and batches. To learn the sizes, begin a query, make the calls, and end
 * the query. */

/* Begins a query. Until it ends, the handle's operations compute nothing, and their arrays may be null.
 * The operations are still collective, so all ranks of a grid must query together. */
scalift_status scalift_begin_workspace_query(scalift_handle *handle);

/* Ends the query. Gives the sizes with which every operation in it would run at full speed. The sizes
 * differ between ranks, and may be 0. */
scalift_status scalift_end_workspace_query(scalift_handle *handle, size_t *device_bytes, size_t *host_bytes);

/* Supplies buffers for the handle's later operations. For a null buffer, Scalift allocates its own memory
 * again. Most operations can do with less device memory than the query gave: they then work on one piece
 * of the problem at a time. */
scalift_status scalift_set_workspace(scalift_handle *handle, void *device, size_t device_bytes, void *host,
                                     size_t host_bytes);

/* Memory
 *
 * These functions are optional. Arrays may also come from malloc, cudaMalloc, cudaMallocAsync or
 * cudaMallocManaged. */

typedef enum {
    SCALIFT_MEMORY_DEVICE = 0, /* memory of the handle's GPU */
    /* Host memory that the GPU can copy from and to directly, whichever of its ranks drives it. Calls under
     * ScaLAPACK's names gain from it too. */
    SCALIFT_MEMORY_HOST = 1
} scalift_memory;

/* Allocates memory. For host memory, the handle may be null. A size of 0 gives a null pointer. */
scalift_status scalift_malloc(scalift_handle *handle, scalift_memory kind, size_t bytes, void **memory);

/* Frees either kind of memory. A null pointer is allowed. */
scalift_status scalift_free(void *memory);

/* Pin and unpin host memory that the program has allocated itself. On a grid of one rank, the GPU then
 * copies from and to that memory directly. */
scalift_status scalift_register(scalift_handle *handle, void *memory, size_t bytes);
scalift_status scalift_deregister(scalift_handle *handle, void *memory);

/* Grids
 *
 * A grid arranges ranks in rows and columns. Any number of its ranks may share a GPU. Each rank makes the
 * grid with a handle, and must later use it only with handles for the same GPU. */

typedef struct scalift_grid scalift_grid;

/* The order in which ranks fill a grid, or in which elements lie in memory. In a row-major grid, rank 1 is
 * beside rank 0. cuBLASMp numbers the two orders the other way round. */
typedef enum { SCALIFT_ROW_MAJOR = 0, SCALIFT_COLUMN_MAJOR = 1 } scalift_order;

/* Collective over `comm`, which must have rows x cols ranks. Makes a grid of them. */
scalift_status scalift_grid_create(scalift_handle *handle, MPI_Comm comm, int rows, int cols,
                                   scalift_order order, scalift_grid **grid);

/* Makes a 1 x 1 grid of this rank alone. MPI need not be running. */
scalift_status scalift_grid_create_local(scalift_handle *handle, scalift_grid **grid);

/* Collective over a BLACS context. Makes a grid with the same ranks in the same places. The grid may
 * outlive the context. A rank outside the context gets a null grid. */
scalift_status scalift_grid_from_blacs(scalift_handle *handle, int context, scalift_grid **grid);

/* Collective over `nccl`, which is an ncclComm_t with rows x cols ranks. Makes a grid of them, which may
 * outlive the communicator. MPI must be running, and each of the ranks must be a different process of
 * MPI_COMM_WORLD. The handle must be for the communicator's GPU. */
scalift_status scalift_grid_from_nccl(scalift_handle *handle, void *nccl, int rows, int cols,
                                      scalift_order order, scalift_grid **grid);

/* Collective over the grid. Destroys it. A null grid is allowed. Call this before MPI_Finalize, unless the
 * grid came from scalift_grid_create_local. After asynchronous operations it may wait for the other ranks, so
 * all must destroy their grids in the same order. */
scalift_status scalift_grid_destroy(scalift_grid *grid);

/* Gives the grid's shape, and this rank's row and column, counted from 0. Any of the four may be null. */
scalift_status scalift_grid_info(const scalift_grid *grid, int *rows, int *cols, int *row, int *col);

/* Matrices
 *
 * A matrix is cut into blocks, which are dealt out over a grid's rows and columns in turn, as in
 * ScaLAPACK. What one rank gets is its "part". Each rank stores its part in one array. */

typedef enum {
    /* The four "standard" types. Every operation takes them, except that the batches are real. */
    SCALIFT_FLOAT = 0,
    SCALIFT_DOUBLE = 1,
    SCALIFT_COMPLEX_FLOAT = 2,
    SCALIFT_COMPLEX_DOUBLE = 3,
    /* The next seven are for matmul, gemm, transform, gemr2d and trmr2d. HALF and BFLOAT16 are also for the
     * vectors, the batches, laset, shift, trace and the norms. */
    SCALIFT_INT32 = 4,
    SCALIFT_HALF = 5,
    SCALIFT_BFLOAT16 = 6,
    SCALIFT_FP8_E4M3 = 7,
    SCALIFT_FP8_E5M2 = 8,
    SCALIFT_INT8 = 9,
    SCALIFT_COMPLEX_INT8 = 10,
    /* FP4 is for matmul, quantize, dequantize and gemr2d. One byte holds two values that are neighbours in a
     * column, or in a row if the part is row-major. The first value is in the low bits. Sizes, blocks and the
     * leading dimension count values, not bytes, and along that direction they must be even. A submatrix must
     * start at the first value of a byte. */
    SCALIFT_FP4_E2M1 = 11,
    /* A power of two, for use as a scale. transform rounds a magnitude up to the next one. */
    SCALIFT_FP8_E8M0 = 12
} scalift_type;

/* A descriptor says how a matrix is dealt out. It owns nothing, so the program may copy it and change it.
 * A matrix has at most 2^40 rows or columns, and at most 2^56 elements.
 *
 * A source is the grid row or column that holds the first block. A source of -1 means that the matrix is
 * not dealt out in that direction. With both sources -1, every rank holds a whole copy, and the matrix is
 * "replicated".
 *
 * A null grid makes the matrix this rank's own, as a grid of one rank does. Its blocks and sources then do
 * not matter. A rank that has got a null grid from scalift_grid_from_blacs must use a grid from
 * scalift_grid_create_local for that instead. */
typedef struct {
    scalift_grid *grid;
    scalift_type type;
    int64_t rows, cols;                       /* of the whole matrix */
    int64_t first_row_block, first_col_block; /* the first block's rows and columns */
    int64_t row_block, col_block;             /* every other block's */
    int row_source, col_source;
    int64_t ld; /* the leading dimension of this rank's part */
    /* If this is not 0, each part is stored by rows. Only gemm, matmul, transform, quantize, dequantize,
     * gemv, ger and gerc take such a matrix. */
    int is_row_major;
} scalift_matrix;

/* Fills in a descriptor. The first block is as large as the others, and each part is stored by columns. An
 * `ld` of 0 stands for the least leading dimension that this rank's part allows. */
scalift_status scalift_matrix_init(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                   int64_t rows, int64_t cols, int64_t row_block, int64_t col_block,
                                   int row_source, int col_source, int64_t ld);

/* Fills in a descriptor from ScaLAPACK's array of 9 or 11 integers. `grid` takes the place of that array's
 * context. */
scalift_status scalift_matrix_from_scalapack(scalift_matrix *matrix, scalift_grid *grid, scalift_type type,
                                             const int *descriptor);

/* Changes a descriptor to say that each part is stored by rows, or by columns. It moves no data. `ld` is
 * the new leading dimension, or 0 for the least. */
scalift_status scalift_matrix_set_order(scalift_matrix *matrix, scalift_order order, int64_t ld);

/* Of `length` rows or columns that are dealt out in blocks to `processes` processes, returns how many one
 * process holds. `source` has the first block. Processes count from 0. Invalid arguments give -1. */
int64_t scalift_numroc(int64_t length, int64_t block, int process, int source, int processes);

/* Gives the rows and columns of this rank's part, and the size of the array that holds it. Any of the
 * three may be null. */
scalift_status scalift_matrix_local_size(const scalift_matrix *matrix, int64_t *rows, int64_t *cols,
                                         size_t *bytes);

/* Allocates an array for this rank's part, as scalift_malloc does. */
scalift_status scalift_matrix_malloc(scalift_handle *handle, scalift_memory kind,
                                     const scalift_matrix *matrix, void **memory);

/* Finds where element (local_i, local_j) of this rank's part lies in the whole matrix: it is element
 * (*i, *j). All four count from 1. */
scalift_status scalift_local_to_global(const scalift_matrix *matrix, int64_t local_i, int64_t local_j,
                                       int64_t *i, int64_t *j);

/* Finds who holds element (i, j) of the whole matrix. It is element (*local_i, *local_j) of the part of
 * the rank at (*row, *col) of the grid. Elements count from 1, and places in the grid from 0. `row` and
 * `col` may be null. */
scalift_status scalift_global_to_local(const scalift_matrix *matrix, int64_t i, int64_t j, int64_t *local_i,
                                       int64_t *local_j, int *row, int *col);

/* Operations
 *
 * Every operation is collective over its operands' grid, and returns the same status on all of the grid's
 * ranks. A rank that passes no valid grid at all cannot reach the others. It returns alone, and they wait.
 *
 * An operand A takes four arguments. `a` is this rank's array, and `desca` describes the whole matrix. A
 * is the submatrix that starts at row `ia` and column `ja` of that matrix, counted from 1. So the
 * operand (a, 1, 1, &desc) starts at the corner.
 *
 * - A submatrix may start anywhere, and each operand may have its own blocks and sources.
 * - Each array may lie in device or host memory, whatever the other operands and ranks do.
 * - All operands must lie on the same grid. If they are all one rank's own, they may have any grid of one
 *   rank, or a null grid.
 * - All operands must have the same standard type, unless a function says otherwise. Scalars have that
 *   type too.
 * - Scalars, such as alpha, and the argument `result` may lie in host or device memory. Pivots, tau,
 *   eigenvalues, singular values, `info` and `count` must be in host memory.
 * - All ranks must pass the same values, apart from their arrays and leading dimensions.
 *
 * Options are the letters of BLAS, in upper or lower case.
 *
 *     trans   op(A) is A for N, its transpose for T, and its conjugate transpose for C
 *     side    the special matrix stands on the left for L, and on the right for R
 *     uplo    the lower triangle is used for L, and the upper one for U
 *     diag    the diagonal is taken as ones for U, and is read for N */

/* C = alpha op(A) op(B) + beta C. C is m x n, op(A) is m x k, and op(B) is k x n.
 *
 * gemm also takes the types of scalift_matmul, and row-major operands. It then works as scalift_matmul
 * does with the default attributes, and writes the result to C. */
scalift_status scalift_gemm(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* C = alpha A B + beta C for side L, or C = alpha B A + beta C for side R. B and C are m x n. A is
 * symmetric, and only its triangle `uplo` is read. */
scalift_status scalift_symm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* As scalift_symm, for a Hermitian A. */
scalift_status scalift_hemm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* C = alpha op(A) op(A)^T + beta C. C is n x n, and only its triangle `uplo` is read and written. op(A) is
 * n x k. */
scalift_status scalift_syrk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* As scalift_syrk, for C = alpha op(A) op(A)^H + beta C. alpha and beta are real. */
scalift_status scalift_herk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* As scalift_syrk, for C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C. op(B) is n x k too. */
scalift_status scalift_syr2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* As scalift_syr2k, for C = alpha op(A) op(B)^H + conj(alpha) op(B) op(A)^H + beta C. beta is real. */
scalift_status scalift_her2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* B = alpha inv(op(A)) B for side L, or B = alpha B inv(op(A)) for side R. A is triangular, and B is m x
 * n. */
scalift_status scalift_trsm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb);

/* B = alpha op(A) B for side L, or B = alpha B op(A) for side R. A is triangular, and B is m x n. */
scalift_status scalift_trmm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb);

/* C = alpha op(A) + beta C, where C is m x n. With trans T, alpha 1 and beta 0, this transposes a matrix. */
scalift_status scalift_geadd(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *beta, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* As scalift_geadd, but it writes only the elements C(i, j) with i >= j for uplo L, or with i <= j for
 * uplo U. */
scalift_status scalift_tradd(scalift_handle *handle, char uplo, char trans, int64_t m, int64_t n,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc);

/* Copies the m x n A to B. The two have the same type, which may be any. They may lie on different grids,
 * and in different kinds of memory. So this function also uploads and downloads.
 *
 * It is collective over the communicator `cover`, which must hold all ranks of both grids. A rank that is
 * outside a matrix's grid passes a descriptor with a null grid and the right type. If `cover` has only one
 * rank, a null grid means that rank's own matrix. If the grids differ, neither matrix may be replicated. */
scalift_status scalift_gemr2d(scalift_handle *handle, int64_t m, int64_t n, const void *a, int64_t ia,
                              int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, MPI_Comm cover);

/* As scalift_gemr2d, but it copies only a trapezoid. For uplo L, that is the elements (i, j) with j - i <=
 * max(n - m, 0). For uplo U, it is those with i - j <= max(m - n, 0). diag U leaves out the trapezoid's
 * slanted edge. For a square, these are the usual triangles and their diagonal. */
scalift_status scalift_trmr2d(scalift_handle *handle, char uplo, char diag, int64_t m, int64_t n,
                              const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                              int64_t ib, int64_t jb, const scalift_matrix *descb, MPI_Comm cover);

/* Fills the m x n A. Its diagonal becomes beta. The elements above the diagonal become alpha for uplo U,
 * those below it for uplo L, and both for uplo A.
 *
 * This function and the next five also take HALF and BFLOAT16. Their scalars and results are then floats. */
scalift_status scalift_laset(scalift_handle *handle, char uplo, int64_t m, int64_t n, const void *alpha,
                             const void *beta, void *a, int64_t ia, int64_t ja, const scalift_matrix *desca);

/* Adds alpha to the diagonal of the n x n A. */
scalift_status scalift_shift(scalift_handle *handle, int64_t n, const void *alpha, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca);

/* Gives every rank the sum of the diagonal of the n x n A. */
scalift_status scalift_trace(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *result);

/* Gives every rank a norm of the m x n A. The result is real, and is a NaN if A has one. `norm` is one of:
 *
 *     M        the largest magnitude of an element
 *     1 or O   the largest sum of a column's magnitudes
 *     I        the largest sum of a row's magnitudes
 *     F or E   the Frobenius norm */
scalift_status scalift_lange(scalift_handle *handle, char norm, int64_t m, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);

/* As scalift_lange, for a symmetric or a Hermitian n x n matrix. Only the triangle `uplo` of A is read. */
scalift_status scalift_lansy(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);
scalift_status scalift_lanhe(scalift_handle *handle, char norm, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *result);

/* Replaces the triangle `uplo` of the positive definite n x n A by its Cholesky factor.
 *
 * *info is 0 on success. If it is k > 0, the leading k x k submatrix is not positive definite, or has a
 * NaN. The leading k - 1 rows and columns of A then hold their own factor. */
scalift_status scalift_potrf(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info);

/* Solves A X = B, and replaces the n x nrhs B by X. `a` holds the factor from scalift_potrf. */
scalift_status scalift_potrs(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                             int64_t jb, const scalift_matrix *descb);

/* Does scalift_potrf and then scalift_potrs. B stays as it was unless *info is 0. */
scalift_status scalift_posv(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, void *a, int64_t ia,
                            int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info);

/* Replaces the factor from scalift_potrf by the same triangle of the original matrix's inverse. *info is
 * 0, or the position of the first zero on the factor's diagonal. In that case A stays as it was. */
scalift_status scalift_potri(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info);

/* Replaces the triangular n x n A by its inverse. *info is 0, or the position of the first zero on the
 * diagonal. In that case A stays as it was. */
scalift_status scalift_trtri(scalift_handle *handle, char uplo, char diag, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, int64_t *info);

/* Solves op(A) X = B for a triangular A, and replaces the n x nrhs B by X. *info is 0, or the position of
 * the first zero on the diagonal. In that case B stays as it was. If nrhs is 0, A is not examined. */
scalift_status scalift_trtrs(scalift_handle *handle, char uplo, char trans, char diag, int64_t n,
                             int64_t nrhs, const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb, int64_t *info);

/* Replaces a lower triangle L by the lower triangle of L^H L, or an upper triangle U by the upper triangle
 * of U U^H. */
scalift_status scalift_lauum(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca);

/* Replaces the m x n A by its LU factors. Every rank gets all min(m, n) pivots: row i of A was swapped
 * with row ipiv[i - 1]. Those rows count from 1, within the submatrix. *info is 0, or the position of the
 * first zero on the diagonal of U. */
scalift_status scalift_getrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, int64_t *info);

/* Solves op(A) X = B, and replaces the n x nrhs B by X. `a` and `ipiv` come from scalift_getrf. */
scalift_status scalift_getrs(scalift_handle *handle, char trans, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, const int64_t *ipiv,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb);

/* Does scalift_getrf and then scalift_getrs. B stays as it was unless *info is 0. */
scalift_status scalift_gesv(scalift_handle *handle, int64_t n, int64_t nrhs, void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, int64_t *ipiv, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info);

/* Replaces the factors from scalift_getrf by the original matrix's inverse. *info is 0, or the position of
 * the first zero on the diagonal of U. In that case A stays as it was. */
scalift_status scalift_getri(scalift_handle *handle, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const int64_t *ipiv, int64_t *info);

/* Factors the m x n A = Q R, as LAPACK does. R replaces the upper triangle of A. Q is a product of
 * Householder reflectors, whose vectors go below the diagonal. Every rank gets all of their min(m, n)
 * factors in `tau`. */
scalift_status scalift_geqrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau);

/* As scalift_geqrf, for A = L Q. L replaces the lower triangle, and the vectors go into the rows above the
 * diagonal. */
scalift_status scalift_gelqf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau);

/* As scalift_geqrf, with column pivoting: A P = Q R. Each step takes the remaining column with the largest
 * norm, or the first of them if several tie. A must fit one GPU.
 *
 * Every rank gets all n pivots: column j of A P was column ipiv[j - 1] of A. Those columns count from 1,
 * within the submatrix. If m is 0, `ipiv` is not written. */
scalift_status scalift_geqpf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, void *tau);

/* C = op(Q) C for side L, or C = C op(Q) for side R. C is m x n. Q is the product of the first k
 * reflectors that scalift_geqrf left in A and `tau`. For a complex Q, trans must be N or C. */
scalift_status scalift_ormqr(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* As scalift_ormqr, for the reflectors from scalift_gelqf. */
scalift_status scalift_ormlq(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc);

/* Replaces the m x n A by the first n columns of Q. On entry, A and `tau` hold k reflectors from
 * scalift_geqrf. The sizes must satisfy m >= n >= k. */
scalift_status scalift_orgqr(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau);

/* Replaces the m x n A by the first m rows of Q. On entry, A and `tau` hold k reflectors from
 * scalift_gelqf. The sizes must satisfy n >= m >= k. */
scalift_status scalift_orglq(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau);

/* Solves op(A) X = B for an m x n A of full rank. With more equations than unknowns, X is the
 * least-squares solution. With fewer, X is the solution of least norm. A is replaced by its QR or LQ
 * factors.
 *
 * B has max(m, n) rows and nrhs columns. On entry its first rows hold the right-hand sides, and on return
 * they hold X.
 *
 * *info is 0 on success. If it is k > 0, element k of the triangular factor's diagonal is zero, or no more
 * than a rounding error. A then lacks full rank, and X may mean nothing. An A of zeros gives an X of
 * zeros, and *info = 1. */
scalift_status scalift_gels(scalift_handle *handle, char trans, int64_t m, int64_t n, int64_t nrhs, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                            int64_t jb, const scalift_matrix *descb, int64_t *info);

/* Computes the singular value decomposition A = U diag(s) VT of the m x n A, and destroys A. With k =
 * min(m, n), U is m x k and VT is k x n. Every rank gets all k singular values in the real array `s`, in
 * descending order.
 *
 * jobu is V to compute U, or N to skip it. `u` and `descu` may then be null. jobvt does the same for VT.
 * An A with a NaN or an infinity gives SCALIFT_INVALID_VALUE. */
scalift_status scalift_gesvd(scalift_handle *handle, char jobu, char jobvt, int64_t m, int64_t n, void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *s, void *u,
                             int64_t iu, int64_t ju, const scalift_matrix *descu, void *vt, int64_t ivt,
                             int64_t jvt, const scalift_matrix *descvt);

/* Reduces a generalized eigenproblem to a standard one. `b` holds the Cholesky factor from scalift_potrf,
 * where B = L L^H. A is replaced by inv(L) A inv(L^H) for ibtype 1, and by L^H A L for ibtype 2 or 3.
 *
 * In this function and the next three, A is n x n and symmetric, or Hermitian if it is complex. Only its
 * triangle `uplo` is used. */
scalift_status scalift_sygst(scalift_handle *handle, int ibtype, char uplo, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb);

/* Finds all eigenvalues of A, and leaves A as it was. Every rank gets all n in the real array `w`, in
 * ascending order.
 *
 * jobz is V to write the eigenvectors to the columns of the n x n Z, or N to skip them. `z` and `descz`
 * may then be null. An A with a NaN or an infinity gives SCALIFT_INVALID_VALUE. */
scalift_status scalift_syevd(scalift_handle *handle, char jobz, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz);

/* As scalift_syevd, for the eigenvalues that `range` selects. *count gets their number.
 *
 *     A   all of them
 *     I   the il-th to the iu-th in ascending order, counted from 1
 *     V   those above *vl, up to and including *vu; both bounds are real
 *
 * Z must have n columns. For range I, it needs only one for each selected eigenvalue. */
scalift_status scalift_syevx(scalift_handle *handle, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *vl, const void *vu, int64_t il, int64_t iu, int64_t *count, void *w,
                             void *z, int64_t iz, int64_t jz, const scalift_matrix *descz);

/* As scalift_syevx, for a generalized problem with a positive definite B. It solves A z = w B z for ibtype
 * 1, A B z = w z for ibtype 2, and B A z = w z for ibtype 3.
 *
 * B is replaced by its Cholesky factor, and *info is as for scalift_potrf. If *info is not 0, nothing else
 * is written. */
scalift_status scalift_sygvx(scalift_handle *handle, int ibtype, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                             int64_t ib, int64_t jb, const scalift_matrix *descb, const void *vl,
                             const void *vu, int64_t il, int64_t iu, int64_t *count, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz, int64_t *info);

/* Mixed precision
 *
 * In this section and the later ones, the operands of a call may have different types. Unless a function says
 * otherwise, the type of the scalars and of `result` follows from the output's type:
 *
 *     the output's type           the scalars' type
 *     a standard type, or INT32   the same
 *     COMPLEX_INT8                complex float
 *     any other                   float
 *
 * The manual's page matmul.md has examples, and lists the types that go together. */

/* The options of scalift_matmul. They are called its attributes. */
typedef struct scalift_matmul_desc scalift_matmul_desc;

/* The compute type is the type in which products are formed and summed. The values mean what cuBLAS's
 * CUBLAS_COMPUTE values mean. A FAST value cuts FP32 factors to the type that it names. */
typedef enum {
    SCALIFT_COMPUTE_AUTO = 0, /* 64F for FP64; 32I for INT8 factors and an integer result; else 32F */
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

/* Sets the compute type for the handle's next operation alone. gemm, matmul and the batches take any
 * compute type that suits their operands. Other operations take only that of their own precision, or
 * 32F_FAST_TF32 in single precision. */
scalift_status scalift_set_next_compute(scalift_handle *handle, scalift_compute compute);

/* Says which type alpha and beta have in this handle's products of compute type 16F. `type` is
 * SCALIFT_HALF, as in cuBLASLt and cuBLASMp, or SCALIFT_FLOAT. Until the program says so, Scalift takes
 * only floats that cannot be mistaken for halves, such as 0, 1 and 0.5. */
scalift_status scalift_set_16f_scalar_type(scalift_handle *handle, scalift_type type);

/* How several GPUs share the work of a matmul. Every algorithm takes operands in any layout. */
typedef enum {
    SCALIFT_ALGORITHM_AUTO = 0,           /* whichever of the next two moves less data */
    SCALIFT_ALGORITHM_ALL_GATHER = 1,     /* each GPU gathers the factors for its part of D */
    SCALIFT_ALGORITHM_REDUCE_SCATTER = 2, /* each GPU takes a part of k, and the GPUs add up their sums */
    SCALIFT_ALGORITHM_NO_OVERLAP = 3      /* as ALL_GATHER, but no data moves while the GPUs compute */
} scalift_algorithm;

/* The epilogue is what a matmul does after the product. Combine these flags with |. Take at most one of
 * RELU, GELU, DRELU and DGELU, and at most one of BIAS, BGRAD, BGRADA and BGRADB.
 *
 * Below, X is alpha op(A) op(B) + beta op(C), plus any bias. "The bias" and "aux" are the attributes
 * SCALIFT_MATMUL_BIAS and SCALIFT_MATMUL_AUX. */
enum {
    SCALIFT_EPILOGUE_NONE = 0,
    SCALIFT_EPILOGUE_RELU = 1,  /* D = max(X, 0) */
    SCALIFT_EPILOGUE_GELU = 2,  /* D = GELU(X), in the form with tanh */
    SCALIFT_EPILOGUE_DRELU = 4, /* D = X where aux is positive, and 0 elsewhere */
    SCALIFT_EPILOGUE_DGELU = 8, /* D = X times GELU's slope at aux */
    /* Also writes aux. With GELU, aux = X. With RELU, aux = 1 where X is positive, and 0 elsewhere. */
    SCALIFT_EPILOGUE_AUX = 16,
    SCALIFT_EPILOGUE_BIAS = 32,    /* adds the bias, which has m elements, to each column */
    SCALIFT_EPILOGUE_BGRAD = 64,   /* writes the m row sums of the epilogue's result to the bias */
    SCALIFT_EPILOGUE_BGRADA = 128, /* writes the m row sums of op(A), without its scales, to the bias */
    SCALIFT_EPILOGUE_BGRADB = 256, /* writes the n column sums of op(B), without its scales, to the bias */
    /* Every rank gets a whole copy of D. So describe D as replicated, with both sources -1. If C is in the
     * same array as D, then C is replicated too, and its descriptor must say so. */
    SCALIFT_EPILOGUE_ALLREDUCE = 512,
    /* With RELU and AUX, or with DRELU: aux has one bit for each element of D. It is an INT8 matrix of
     * ceil(m / 8) x n, in which bit i % 8 of row i / 8 stands for row i of D, counted from 0. The bit is 1
     * where ReLU's argument is 0 or more, as in cuBLASLt. */
    SCALIFT_EPILOGUE_BIT_MASK = 1024
};

/* An operand that is an attribute: a bias, aux or scales. It is the submatrix of `layout` that starts at
 * (i, j), counted from 1, and it may have any real type but FP4. If the layout's grid is null, every rank
 * holds a whole copy. */
typedef struct {
    void *data;
    int64_t i, j;
    scalift_matrix layout;
} scalift_operand;

/* Which elements of a matrix share a scale. Rows and columns are those of op(A), op(B), op(C) or D. A
 * cannot have a scale for each column, and B cannot have one for each row.
 *
 * The last four modes are for A and B. They cut the dimension k into runs, and give each run a scale. The
 * scales form a matrix with one column for each run. It has one row for each row of op(A), or for each
 * column of op(B). For example, if op(A) is 100 x 256, its scales for VEC32 are 100 x 8. */
typedef enum {
    SCALIFT_SCALE_TENSOR = 0, /* one number of the layout's type, which every rank has. Null `data` means 1 */
    SCALIFT_SCALE_ROWS = 1,   /* one scale for each row, stored as a column */
    SCALIFT_SCALE_COLUMNS = 2,  /* one scale for each column, also stored as a column */
    SCALIFT_SCALE_VEC128 = 3,   /* runs of 128, for FP8 */
    SCALIFT_SCALE_BLOCK128 = 4, /* as VEC128, but one row of scales serves 128 rows or columns */
    /* Runs of 16 or 32, for FP4 or FP8. A and B must have the same mode. The scales are E4M3 or E8M0, and
     * must not be negative. */
    SCALIFT_SCALE_VEC16 = 5,
    SCALIFT_SCALE_VEC32 = 6
} scalift_scale_mode;

typedef struct {
    scalift_scale_mode mode;
    scalift_operand values;
} scalift_scale;

/* A candidate is one of cuBLASLt's algorithms. The members from `id` on are its CUBLASLT_ALGO_CONFIG
 * attributes. `waves` says how many times its work fills the GPU. */
typedef struct {
    uint64_t opaque[8];
    int64_t workspace_bytes;
    float waves;
    int32_t id, tile, stages, splits, reduction, swizzle, option, inner_shape, cluster_shape;
} scalift_candidate;

/* A batch of `count` products. On each rank, one product's array lies its stride after the array of the
 * product before. Strides count elements, and may be negative. A stride of 0 uses one input for all
 * products. All products share the scales, unless those have a list. amax is the largest over all
 * products. */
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

/* The attributes of a matmul. Each comment starts with the type of the attribute's value. The default is
 * zero, unless the comment gives another. */
typedef enum {
    SCALIFT_MATMUL_TRANSA = 0,    /* char: 'N' (the default), 'T' or 'C' */
    SCALIFT_MATMUL_TRANSB = 1,    /* char: 'N' (the default), 'T' or 'C' */
    SCALIFT_MATMUL_COMPUTE = 2,   /* scalift_compute */
    SCALIFT_MATMUL_ALGORITHM = 3, /* scalift_algorithm */
    SCALIFT_MATMUL_EPILOGUE = 4,  /* int: SCALIFT_EPILOGUE flags */
    SCALIFT_MATMUL_BIAS = 5,      /* scalift_operand: a column */
    SCALIFT_MATMUL_AUX = 6,       /* scalift_operand: m x n, unless it is a bit mask */
    SCALIFT_MATMUL_A_SCALE = 7,   /* scalift_scale */
    SCALIFT_MATMUL_B_SCALE = 8,   /* scalift_scale */
    SCALIFT_MATMUL_C_SCALE = 9,   /* scalift_scale */
    SCALIFT_MATMUL_D_SCALE = 10,  /* scalift_scale */
    /* void *: the address at which every rank gets "amax". That is the largest magnitude in D, before D is
     * scaled and rounded. It is a double for FP64, and otherwise a float. */
    SCALIFT_MATMUL_AMAX = 11,
    /* size_t: the most bytes of workspace for cuBLASLt on each GPU. The default is 32 MiB. Scalift gives
     * cuBLASLt no more than 256 MiB, whatever the limit. */
    SCALIFT_MATMUL_WORKSPACE_LIMIT = 12,
    /* scalift_candidate: the algorithm that cuBLASLt must use. With all bytes zero, cuBLASLt chooses. */
    SCALIFT_MATMUL_CANDIDATE = 13,
    SCALIFT_MATMUL_BATCH = 14,       /* scalift_batch: the default has a count of 1 */
    SCALIFT_MATMUL_BATCH_LISTS = 15, /* scalift_batch_lists */
    SCALIFT_MATMUL_TRANSC = 16,      /* char: 'N' (the default), 'T' or 'C' */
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

/* Make a set of attributes with their defaults, and destroy it. Destroying null is allowed. */
scalift_status scalift_matmul_desc_create(scalift_matmul_desc **desc);
scalift_status scalift_matmul_desc_destroy(scalift_matmul_desc *desc);

/* Change or read one attribute. `bytes` is the size of the attribute's type. Setting copies the value, but
 * not the arrays that the value points to. */
scalift_status scalift_matmul_desc_set(scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       const void *value, size_t bytes);
scalift_status scalift_matmul_desc_get(const scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       void *value, size_t bytes);

/* D = epilogue(alpha op(A) op(B) + beta op(C)), where D is m x n and op(A) is m x k. A, B and C are first
 * multiplied by their scales, and the result is last multiplied by D's scale. D is rounded only once. A
 * value beyond the range of an FP8 or integer D becomes the nearest one in range.
 *
 * A null `desc` stands for the default attributes. C may be the same matrix as D. If beta is 0, C is not
 * read. If m or n is 0, nothing is written. Types that cuBLASLt does not take together give
 * SCALIFT_NOT_SUPPORTED. */
scalift_status scalift_matmul(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m, int64_t n,
                              int64_t k, const void *alpha, const void *a, int64_t ia, int64_t ja,
                              const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                              const scalift_matrix *descb, const void *beta, const void *c, int64_t ic,
                              int64_t jc, const scalift_matrix *descc, void *d, int64_t id, int64_t jd,
                              const scalift_matrix *descd);

/* Takes the arguments of a call of scalift_matmul, and is collective like that, but computes nothing. It
 * lists cuBLASLt's algorithms for the product that the first GPU would make in that call, best first.
 * Every rank gets the same *count candidates. `capacity` is the length of the list, from 1 to 64. */
scalift_status scalift_matmul_candidates(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                         int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                         int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                         int64_t jb, const scalift_matrix *descb, const void *beta,
                                         const void *c, int64_t ic, int64_t jc, const scalift_matrix *descc,
                                         void *d, int64_t id, int64_t jd, const scalift_matrix *descd,
                                         int capacity, scalift_candidate *candidates, int *count);

/* As scalift_matmul_candidates, but it checks one candidate. If the candidate suits the call, this fills
 * in its `workspace_bytes` and `waves`. Otherwise it returns SCALIFT_NOT_SUPPORTED. */
scalift_status scalift_matmul_check(scalift_handle *handle, const scalift_matmul_desc *desc, int64_t m,
                                    int64_t n, int64_t k, const void *alpha, const void *a, int64_t ia,
                                    int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib,
                                    int64_t jb, const scalift_matrix *descb, const void *beta, const void *c,
                                    int64_t ic, int64_t jc, const scalift_matrix *descc, void *d, int64_t id,
                                    int64_t jd, const scalift_matrix *descd, scalift_candidate *candidate);

/* Lists the ids of cuBLASLt's algorithms for these types, up to `capacity` of them. *count gets their
 * number. */
scalift_status scalift_candidate_ids(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                     scalift_type typeb, scalift_type typed, int capacity, int *ids,
                                     int *count);

/* Makes a candidate from one of those ids, with cuBLASLt's default configuration. */
scalift_status scalift_candidate_init(scalift_handle *handle, scalift_compute compute, scalift_type typea,
                                      scalift_type typeb, scalift_type typed, int id,
                                      scalift_candidate *candidate);

/* Call this after changing a candidate's members from `tile` on. It passes their values to cuBLASLt. */
scalift_status scalift_candidate_configure(scalift_handle *handle, scalift_candidate *candidate);

/* Reads one of cuBLASLt's CUBLASLT_ALGO_CAP attributes of a candidate, such as the list of tiles that it
 * can have. If `bytes` is 0, only the attribute's size is written, to *written_bytes. */
scalift_status scalift_candidate_capability(scalift_handle *handle, const scalift_candidate *candidate,
                                            int attribute, void *values, size_t bytes, size_t *written_bytes);

/* Change or read how many of its choices of algorithm cuBLASLt remembers. The number applies to the whole
 * process, including the program's own calls of cuBLASLt. cuBLASLt may round it up. */
scalift_status scalift_set_heuristics_capacity(scalift_handle *handle, size_t capacity);
scalift_status scalift_get_heuristics_capacity(scalift_handle *handle, size_t *capacity);

/* C = alpha op(A) + beta op(B), where C is m x n. Each of the three matrices may have any type but FP4,
 * and be stored by rows or by columns. The result is rounded once. If C is real, A and B must be real too.
 * For an INT32 C, alpha and beta are floats.
 *
 * A matrix whose scalar is 0 is not read, so its array may be null. `descb` may then be null too, but
 * `desca` is always needed. */
scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc);

/* Does scalift_transform for `count` triples of matrices, with the same scalars and descriptors. On each
 * rank, the array of one A lies `stride_a` elements after that of the A before it. The same goes for B and
 * C. A stride may be negative. A stride of 0 uses one input for all triples.
 *
 * A result may overlap only the inputs of its own triple, and only if they have the same stride in bytes.
 * `count` goes up to 2^31 - 1. */
scalift_status scalift_transform_strided(scalift_handle *handle, char transa, char transb, int64_t m,
                                         int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                                         const scalift_matrix *desca, int64_t stride_a, const void *beta,
                                         const void *b, int64_t ib, int64_t jb, const scalift_matrix *descb,
                                         int64_t stride_b, void *c, int64_t ic, int64_t jc,
                                         const scalift_matrix *descc, int64_t stride_c, int64_t count);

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
 * The operations on vectors take the standard types, HALF and BFLOAT16. Each vector has n elements, unless
 * a matrix's sizes decide that.
 *
 * Like the other operations, they are collective over their operands' grid, and every rank gets the same
 * result. A vector from scalift_vector_local is one rank's own. So it goes only with other such vectors,
 * and with matrices whose grid is null or has one rank. */

/* A vector is part of a row or column of a matrix. It starts at element (i, j), counted from 1. */
typedef struct {
    scalift_matrix matrix;
    int64_t i, j;
    int is_row;
} scalift_vector;

/* Describe the vector that starts at element (i, j) of a matrix, and runs down its column or along its
 * row. */
scalift_status scalift_vector_column(scalift_vector *vector, const scalift_matrix *matrix, int64_t i,
                                     int64_t j);
scalift_status scalift_vector_row(scalift_vector *vector, const scalift_matrix *matrix, int64_t i, int64_t j);

/* Describes a plain array of this rank's own, whose elements lie `increment` apart. The increment's
 * magnitude goes up to 2^31 - 1. As in BLAS, a negative increment puts the vector's last element at the
 * array's lowest address. An increment of 0 repeats the first element, and is allowed only for an input. */
scalift_status scalift_vector_local(scalift_vector *vector, scalift_type type, int64_t increment);

/* dot gives the sum of x(i) y(i), and dotc the sum of conj(x(i)) y(i). */
scalift_status scalift_dot(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                           const void *y, const scalift_vector *descy, void *result);
scalift_status scalift_dotc(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            const void *y, const scalift_vector *descy, void *result);

/* nrm2 gives the Euclidean norm of x, without overflow on the way. asum gives the sum of |re| + |im| over
 * the elements. Both results are real. */
scalift_status scalift_nrm2(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result);
scalift_status scalift_asum(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *result);

/* Gives the position of the first element of x with the largest |re| + |im|, counted from 1. Gives 0 if n
 * is 0. */
scalift_status scalift_iamax(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                             int64_t *result);

/* y = alpha x + y. */
scalift_status scalift_axpy(scalift_handle *handle, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, void *y, const scalift_vector *descy);

/* x = alpha x. An alpha of 0 gives zeros, even where x holds a NaN. */
scalift_status scalift_scal(scalift_handle *handle, int64_t n, const void *alpha, void *x,
                            const scalift_vector *descx);

/* copy sets y = x, and swap exchanges x and y. */
scalift_status scalift_copy(scalift_handle *handle, int64_t n, const void *x, const scalift_vector *descx,
                            void *y, const scalift_vector *descy);
scalift_status scalift_swap(scalift_handle *handle, int64_t n, void *x, const scalift_vector *descx, void *y,
                            const scalift_vector *descy);

/* y = alpha op(A) x + beta y. A is m x n, before op is applied. */
scalift_status scalift_gemv(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                            const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, const void *beta, void *y,
                            const scalift_vector *descy);

/* ger computes A = alpha x y^T + A, and gerc computes A = alpha x y^H + A. A is m x n. */
scalift_status scalift_ger(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                           const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                           int64_t ia, int64_t ja, const scalift_matrix *desca);
scalift_status scalift_gerc(scalift_handle *handle, int64_t m, int64_t n, const void *alpha, const void *x,
                            const scalift_vector *descx, const void *y, const scalift_vector *descy, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca);

/* C = diag(x) A for side L, or C = A diag(x) for side R. A and C are m x n, and may be the same matrix. */
scalift_status scalift_dgmm(scalift_handle *handle, char side, int64_t m, int64_t n, const void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, const void *x,
                            const scalift_vector *descx, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc);

/* Copy the diagonal of the n x n A to x, and x to that diagonal. */
scalift_status scalift_get_diagonal(scalift_handle *handle, int64_t n, const void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca, void *x, const scalift_vector *descx);
scalift_status scalift_set_diagonal(scalift_handle *handle, int64_t n, const void *x,
                                    const scalift_vector *descx, void *a, int64_t ia, int64_t ja,
                                    const scalift_matrix *desca);

/* Batches
 *
 * A batch is `count` products of one shape, on one rank. Its type is HALF, BFLOAT16, FLOAT or DOUBLE, and
 * its sums are kept in at least FP32. `order` says whether the matrices are stored by rows or by columns.
 *
 * The matrices and vectors must be on the handle's GPU. Lists of their addresses may be there or on the
 * host. A result must not overlap another result, or any input. Sizes and `count` go up to 2^31 - 1.
 * Increments are as in scalift_vector_local. */

/* C[i] = alpha op(A[i]) op(B[i]) + beta C[i] for each i below `count`. `a`, `b` and `c` are lists of the
 * matrices' addresses. The sizes are as in scalift_gemm. */
scalift_status scalift_gemm_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *const *a, int64_t lda,
                                    const void *const *b, int64_t ldb, const void *beta, void *const *c,
                                    int64_t ldc, int64_t count);

/* As scalift_gemm_batched, without lists. A[i] starts i * stride_a elements after `a`, and the same goes
 * for B and C. A stride may be negative. A stride of 0 uses one input for all products. */
scalift_status scalift_gemm_strided(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char transa, char transb, int64_t m, int64_t n, int64_t k,
                                    const void *alpha, const void *a, int64_t lda, int64_t stride_a,
                                    const void *b, int64_t ldb, int64_t stride_b, const void *beta, void *c,
                                    int64_t ldc, int64_t stride_c, int64_t count);

/* Do scalift_gemv, or scalift_ger, for each entry of the lists. */
scalift_status scalift_gemv_batched(scalift_handle *handle, scalift_order order, scalift_type type,
                                    char trans, int64_t m, int64_t n, const void *alpha, const void *const *a,
                                    int64_t lda, const void *const *x, int64_t incx, const void *beta,
                                    void *const *y, int64_t incy, int64_t count);
scalift_status scalift_ger_batched(scalift_handle *handle, scalift_order order, scalift_type type, int64_t m,
                                   int64_t n, const void *alpha, const void *const *x, int64_t incx,
                                   const void *const *y, int64_t incy, void *const *a, int64_t lda,
                                   int64_t count);

/* The log
 *
 * These functions override the environment variables SCALIFT_LOG_LEVEL and SCALIFT_LOG_FILE. They apply to
 * calls under ScaLAPACK's names too. */

enum {
    SCALIFT_LOG_OFF = 0,
    SCALIFT_LOG_ERROR = 1,    /* failures, also those that send a call to the program's own library */
    SCALIFT_LOG_PATH = 2,     /* which library computed each call, and why */
    SCALIFT_LOG_ARGUMENTS = 3 /* the arguments of each call under ScaLAPACK's names */
};

/* Logs this level and all lower ones. */
scalift_status scalift_logger_set_level(int level);

/* Logs each level n for which bit n - 1 of the mask is set. So a mask of 2 logs only SCALIFT_LOG_PATH. */
scalift_status scalift_logger_set_mask(int mask);

/* Writes the log to a file, which the program must keep open. Null stands for stderr. */
scalift_status scalift_logger_set_file(FILE *file);

/* Appends the log to the file with this path. All ranks may name the same file. */
scalift_status scalift_logger_open_file(const char *path);

/* Sends each message to a function, in place of the file. The function runs on the thread that made the
 * logged call. A null function restores the file. */
typedef void scalift_logger_callback(int level, const char *routine, const char *message);
scalift_status scalift_logger_set_callback(scalift_logger_callback *callback);

/* Turns the log off for good. No later call or setting can turn it on again. */
scalift_status scalift_logger_force_disable(void);

/* These three are for bindings from Fortran. Each works as the function without _f, but takes a
 * communicator's Fortran handle. */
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
