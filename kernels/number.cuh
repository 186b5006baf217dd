// Real and complex elements, for kernels that are written once for both.
#ifndef SCALIFT_NUMBER_CUH
#define SCALIFT_NUMBER_CUH

#include "support/element.h"

template <typename Real, int Parts> struct alignas(sizeof(Real) * Parts) element {
    Real part[Parts];
};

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
