// Loading and storing elements whose type a kernel learns as it runs.
#ifndef SCALIFT_ELEMENTS_CUH
#define SCALIFT_ELEMENTS_CUH

#include "layout/strided.h"

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

template <typename T> __device__ T &at(const strided &s, int64_t offset)
{
    return reinterpret_cast<T *>(s.data)[offset];
}

template <typename Pair> __device__ scalar from_pair(Pair pair, bool is_conjugated)
{
    return {double(pair.x), is_conjugated ? -double(pair.y) : double(pair.y)};
}

__device__ __forceinline__ scalar load(const strided &s, int64_t i, int64_t j)
{
    const int64_t n = i * s.row_step + j * s.col_step;
    if (!s.data)
        return {1, 0};
    switch (s.type) {
    case TYPE_S:
        return {at<float>(s, n), 0};
    case TYPE_D:
        return {at<double>(s, n), 0};
    case TYPE_C:
        return from_pair(at<float2>(s, n), s.is_conjugated);
    case TYPE_Z:
        return from_pair(at<double2>(s, n), s.is_conjugated);
    case TYPE_I:
        return {double(at<int>(s, n)), 0};
    case TYPE_HALF:
        return {float(at<__half>(s, n)), 0};
    case TYPE_BFLOAT:
        return {float(at<__nv_bfloat16>(s, n)), 0};
    case TYPE_E4M3:
        return {float(at<__nv_fp8_e4m3>(s, n)), 0};
    case TYPE_E5M2:
        return {float(at<__nv_fp8_e5m2>(s, n)), 0};
    case TYPE_E2M1:
        return {fp4_value(at<unsigned char>(s, i / 2 * s.row_step + j * s.col_step), i % 2), 0};
    case TYPE_E8M0:
        return {e8m0_value(at<unsigned char>(s, n)), 0};
    case TYPE_I8:
        return {double(at<signed char>(s, n)), 0};
    default:
        return from_pair(at<char2>(s, n), s.is_conjugated);
    }
}

__device__ inline int saturated(double value, int largest)
{
    return isnan(value) ? 0 : max(-largest - 1, min(largest, __double2int_rn(value)));
}

// The hardware converts only floats to FP8. Rounding this again gives what one rounding would.
__device__ inline float rounded_to_odd(double value)
{
    const float truncated = __double2float_rz(value);
    return __int_as_float(__float_as_int(truncated) | (double(truncated) != value));
}

__device__ __forceinline__ void store(const strided &s, int64_t i, int64_t j, scalar value)
{
    const int64_t n = i * s.row_step + j * s.col_step;
    const double re = value.re, im = s.is_conjugated ? -value.im : value.im;
    switch (s.type) {
    case TYPE_S:
        at<float>(s, n) = float(re);
        break;
    case TYPE_D:
        at<double>(s, n) = re;
        break;
    case TYPE_C:
        at<float2>(s, n) = {float(re), float(im)};
        break;
    case TYPE_Z:
        at<double2>(s, n) = {re, im};
        break;
    case TYPE_I:
        at<int>(s, n) = saturated(re, INT32_MAX);
        break;
    case TYPE_HALF:
        at<__half>(s, n) = __double2half(re);
        break;
    case TYPE_BFLOAT:
        at<__nv_bfloat16>(s, n) = __double2bfloat16(re);
        break;
    case TYPE_E4M3:
    case TYPE_E5M2:
        at<__nv_fp8_storage_t>(s, n) = __nv_cvt_float_to_fp8(rounded_to_odd(re), __NV_SATFINITE,
                                                             s.type == TYPE_E4M3 ? __NV_E4M3 : __NV_E5M2);
        break;
    case TYPE_E2M1:
    case TYPE_E8M0:
        at<unsigned char>(s, n) = s.type == TYPE_E8M0 ? e8m0_code(re) : 0;
        break;
    case TYPE_I8:
        at<signed char>(s, n) = saturated(re, INT8_MAX);
        break;
    default:
        at<char2>(s, n) = make_char2(saturated(re, INT8_MAX), saturated(im, INT8_MAX));
    }
}

// Magnitudes and NaNs are in the order of their bits.
__device__ inline long long magnitude_bits(double value)
{
    return __double_as_longlong(fabs(value));
}

#endif
