// Real and complex elements, for kernels that are written once for both.
#ifndef SCALIFT_NUMBER_CUH
#define SCALIFT_NUMBER_CUH

#include "layout/strided.h"

template <typename Real, int Parts> struct alignas(sizeof(Real) * Parts) element {
    Real part[Parts];
};

// The instance of a template <typename Real, int Parts> for a standard type.
#define FOR_TYPE(type, name)              \
    ((type) == TYPE_Z   ? name<double, 2> \
     : (type) == TYPE_D ? name<double, 1> \
     : (type) == TYPE_C ? name<float, 2>  \
                        : name<float, 1>)

template <typename T> __device__ T &at(const strided &s, int64_t i, int64_t j)
{
    return reinterpret_cast<T *>(s.data)[i * s.row_step + j * s.col_step];
}

template <typename Real, int Parts>
__device__ void operator+=(element<Real, Parts> &a, element<Real, Parts> b)
{
    for (int i = 0; i < Parts; i++)
        a.part[i] += b.part[i];
}

template <typename Real, int Parts>
__device__ void operator-=(element<Real, Parts> &a, element<Real, Parts> b)
{
    for (int i = 0; i < Parts; i++)
        a.part[i] -= b.part[i];
}

template <typename Real, int Parts>
__device__ element<Real, Parts> operator+(element<Real, Parts> a, element<Real, Parts> b)
{
    a += b;
    return a;
}

template <typename Real, int Parts> __device__ element<Real, Parts> operator*(element<Real, Parts> a, Real b)
{
    for (Real &part : a.part)
        part *= b;
    return a;
}

template <typename Real, int Parts>
__device__ element<Real, Parts> operator*(element<Real, Parts> a, element<Real, Parts> b)
{
    if constexpr (Parts == 2)
        return {
            {a.part[0] * b.part[0] - a.part[1] * b.part[1], a.part[0] * b.part[1] + a.part[1] * b.part[0]}};
    else
        return a * b.part[0];
}

template <typename Real, int Parts> __device__ element<Real, Parts> conjugate(element<Real, Parts> x)
{
    if constexpr (Parts == 2)
        x.part[1] = -x.part[1];
    return x;
}

template <typename To, typename Real, int Parts>
__device__ element<To, Parts> converted(element<Real, Parts> x)
{
    element<To, Parts> result;
    for (int i = 0; i < Parts; i++)
        result.part[i] = To(x.part[i]);
    return result;
}

template <typename Real, int Parts> __device__ scalar as_scalar(element<Real, Parts> x)
{
    return {x.part[0], Parts == 2 ? x.part[Parts - 1] : 0};
}

template <typename T> __device__ T from_scalar(scalar x)
{
    T result;
    result.part[sizeof result / sizeof *result.part - 1] = x.im;
    result.part[0] = x.re;
    return result;
}

// A zero factor gives zero, whatever x is.
template <typename Real, int Parts>
__device__ element<Real, Parts> times(scalar factor, element<Real, Parts> x)
{
    if constexpr (Parts == 2)
        if (factor.im != 0) {
            Real re = factor.re, im = factor.im;
            return {{re * x.part[0] - im * x.part[1], re * x.part[1] + im * x.part[0]}};
        }
    if (factor.re != 1)
        for (Real &part : x.part)
            part = factor.re == 0 ? 0 : part * Real(factor.re);
    return x;
}

#endif
