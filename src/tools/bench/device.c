/* Operands in device memory, and cuBLAS on the same operands for comparison. */
#include "config.h"

#include "tools/bench/bench.h"

#if HAVE_CUDA
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <string.h>

static size_t bytes_of(const matrix *a)
{
    return (size_t)a->local_rows * (size_t)a->local_cols * type_size(a->type);
}

void copy_to_device(matrix *a)
{
    if (bytes_of(a) &&
        ((!a->on_device && cudaMalloc(&a->on_device, bytes_of(a))) ||
         cudaMemcpy(a->on_device, a->data, bytes_of(a), cudaMemcpyDefault) || cudaDeviceSynchronize()))
        quit("cannot put a matrix on the GPU: %s", cudaGetErrorString(cudaGetLastError()));
}

void copy_from_device(matrix *a)
{
    if (a->on_device && cudaMemcpy(a->data, a->on_device, bytes_of(a), cudaMemcpyDefault))
        quit("cannot fetch a matrix from the GPU: %s", cudaGetErrorString(cudaGetLastError()));
}

void free_on_device(matrix *a)
{
    if (a->on_device && cudaFree(a->on_device))
        quit("cudaFree failed");
}

static cublasOperation_t operation(char letter)
{
    return letter == 'N' ? CUBLAS_OP_N : CUBLAS_OP_T;
}

static cublasFillMode_t triangle(char letter)
{
    return letter == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

static cublasStatus_t call_cublas(cublasHandle_t handle, const problem *p)
{
    const double one = 1, *a = p->a.on_device, *b = p->b.on_device;
    double *c = p->c.on_device;
    const char *letters = p->letters;
    int lda = p->a.local_rows, ldc = p->c.local_rows;
    if (strcmp(p->routine, "gemm") == 0)
        return cublasDgemm(handle, operation(letters[0]), operation(letters[1]), p->m, p->n, p->k, &one, a,
                           lda, b, p->b.local_rows, &p->kept, c, ldc);
    if (strcmp(p->routine, "syrk") == 0)
        return cublasDsyrk(handle, triangle(letters[0]), operation(letters[1]), p->n, p->k, &one, a, lda,
                           &p->kept, c, ldc);
    return cublasDtrsm(handle, letters[0] == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, triangle(letters[1]),
                       operation(letters[2]), CUBLAS_DIAG_NON_UNIT, p->m, p->n, &one, a, lda, c, ldc);
}

double time_cublas(problem *p)
{
    static cublasHandle_t handle;
    if (!p->c.on_device || p->type != 'd' || p->c.corner > 1 || !strstr("gemm syrk trsm", p->routine))
        return 0;
    problem_reset(p);
    double start = MPI_Wtime();
    if ((!handle && cublasCreate(&handle)) || call_cublas(handle, p) || cudaDeviceSynchronize())
        quit("cuBLAS failed");
    return MPI_Wtime() - start;
}

#else

void copy_to_device(matrix *a)
{
    (void)a;
    quit("--memory device needs a build with CUDA");
}

void copy_from_device(matrix *a)
{
    (void)a;
}

void free_on_device(matrix *a)
{
    (void)a;
}

double time_cublas(problem *p)
{
    (void)p;
    return 0;
}

#endif
