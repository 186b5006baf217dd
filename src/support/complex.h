/* glibc defines CMPLX only for gcc. */
#ifndef SCALIFT_COMPLEX_H
#define SCALIFT_COMPLEX_H

#include <complex.h>

#ifndef CMPLX
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#define CMPLXL(re, im) __builtin_complex((long double)(re), (long double)(im))
#endif

#endif
