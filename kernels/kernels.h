/* The CUDA kernels, as C functions. Each launches on a stream and returns the launch's status. */
#ifndef SCALIFT_KERNELS_H
#define SCALIFT_KERNELS_H

#include "device/copy_call.h"
#include "device/eigen_call.h"
#include "device/map_call.h"
#include "device/pack_call.h"
#include "device/pivoting_call.h"
#include "device/transform_call.h"
#include "layout/strided.h"

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Column-major, or, where ld is 0, in the order of layout/packed.h for these two axes. */
typedef struct {
    void *data;
    int64_t ld;
    axis rows, cols;
} kernel_matrix;

typedef struct {
    element_type type;
    int64_t rows, cols; /* of `from` */
    kernel_matrix from, to;
    transform_call how;
} kernel_transform_arguments;

cudaError_t kernel_transform(const kernel_transform_arguments *arguments, cudaStream_t stream);

/* Row i of `to` = row source_rows[i] of `from`. Both are column-major. */
typedef struct {
    element_type type;
    int64_t rows, cols;
    kernel_matrix from, to;
    const int *source_rows;
} kernel_permute_arguments;

cudaError_t kernel_permute(const kernel_permute_arguments *arguments, cudaStream_t stream);

cudaError_t kernel_copy_band(const rectangle_copy *copy, cudaStream_t stream);

/* Lowers a positive INFO, or sets one of 0, to the place of the first bad element on a factor's diagonal. */
cudaError_t kernel_find_bad_pivot(const strided *factor, int count, bool must_be_positive, int *info,
                                  cudaStream_t stream);

/* Fails if the kernels were not built for the current device. Launches nothing. */
cudaError_t kernel_check_architecture(void);

cudaError_t kernel_map(const map_call *call, cudaStream_t stream);

/* `count` sums like the first, whose operands lie so many elements apart. */
typedef struct {
    map_call first;
    int64_t count, a_stride, b_stride, c_stride;
} kernel_sum_batch_arguments;

cudaError_t kernel_sum_batch(const kernel_sum_batch_arguments *x, cudaStream_t stream);

cudaError_t kernel_finish(const map_call *call, cudaStream_t stream);
cudaError_t kernel_pack(const pack_call *call, cudaStream_t stream);

/* The greatest order of a real triangle; half of it for a complex one. */
enum { SUBSTITUTED_REALS = 64 };

/* sides = alpha inv(triangle) sides, for a lower triangle. `sides` does not count as conjugated. */
typedef struct {
    int order;
    int64_t count;
    bool is_unit;
    scalar alpha;
    strided triangle, sides;
} kernel_substitute_arguments;

cudaError_t kernel_substitute(const kernel_substitute_arguments *arguments, cudaStream_t stream);

/* Of the current device. */
typedef struct {
    int multiprocessors;
    int shared_bytes; /* the most that a thread block can ask for */
} kernel_limits;

cudaError_t kernel_pivoted_panel(const pivoting_call *call, const kernel_limits *limits, cudaStream_t stream);

/* Whether the device has the shared memory for that kernel. */
bool kernel_has_symmetric_product(const kernel_limits *limits);

/* The tasks of the same names. */
cudaError_t kernel_panel_qr(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream);
cudaError_t kernel_reflector(const eigen_call *call, cudaStream_t stream);
cudaError_t kernel_bidiagonal_panel(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream);
cudaError_t kernel_symmetric_product(const eigen_call *call, const kernel_limits *limits,
                                     cudaStream_t stream);
cudaError_t kernel_chase(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream);
cudaError_t kernel_apply_bulges(const eigen_call *call, const kernel_limits *limits, cudaStream_t stream);
cudaError_t kernel_bisect(const eigen_call *call, cudaStream_t stream);
cudaError_t kernel_merge(const eigen_call *call, cudaStream_t stream);
cudaError_t kernel_merge_vectors(const eigen_call *call, cudaStream_t stream);
cudaError_t kernel_merge_product(const eigen_call *call, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
