/* Element types as data, and the loops over host elements. */
#ifndef SCALIFT_ELEMENT_H
#define SCALIFT_ELEMENT_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* For the functions that the CUDA kernels use too. */
#ifdef __CUDACC__
#define SHARED_FUNCTION __host__ __device__ static inline
#else
#define SHARED_FUNCTION static inline
#endif

/* The first four have their BLAS letters, and are the standard ones. */
typedef enum {
    TYPE_S,
    TYPE_D,
    TYPE_C,
    TYPE_Z,
    TYPE_I,
    TYPE_HALF,
    TYPE_BFLOAT,
    TYPE_E4M3,
    TYPE_E5M2,
    TYPE_I8,
    TYPE_COMPLEX_I8,
    TYPE_E2M1, /* an element is a byte with two values, of which the first is in its low bits */
    TYPE_E8M0,
    TYPE_COUNT
} element_type;

/* Holds a value of any type exactly. */
typedef struct {
    double re, im;
} scalar;

#define ZERO ((scalar){0, 0})
#define ONE ((scalar){1, 0})
#define MINUS_ONE ((scalar){-1, 0})

SHARED_FUNCTION int64_t element_size(element_type type)
{
    const unsigned char sizes[TYPE_COUNT] = {4, 8, 8, 16, 4, 2, 2, 1, 1, 1, 2, 1, 1};
    return sizes[type];
}

SHARED_FUNCTION int values_per_element(element_type type)
{
    return type == TYPE_E2M1 ? 2 : 1;
}

/* Value 0 or 1 of the element. */
SHARED_FUNCTION double fp4_value(unsigned element, int64_t which)
{
    unsigned code = element >> (4 * which), exponent = code >> 1 & 3, fraction = code & 1;
    double size = exponent ? (2 + fraction) << exponent : 2 * fraction;
    return code & 8 ? -size / 4 : size / 4;
}

/* Rounds to nearest even, and saturates. FP4 has no NaN, so that becomes 0. */
SHARED_FUNCTION unsigned fp4_code(double value)
{
    double size = fabs(value);
    int code = (size > 0.25) + (size >= 0.75) + (size > 1.25) + (size >= 1.75) + (size > 2.5) +
               (size >= 3.5) + (size > 5);
    return (unsigned)code | (value < 0 ? 8 : 0);
}

SHARED_FUNCTION double e8m0_value(unsigned code)
{
    return code == 255 ? NAN : ldexp(1.0, (int)code - 127);
}

/* Rounds the magnitude up, as a scale must be, and saturates. */
SHARED_FUNCTION unsigned char e8m0_code(double value)
{
    int exponent;
    double fraction = frexp(fmin(fmax(fabs(value), 0x1p-127), 0x1p127), &exponent);
    return (unsigned char)(isnan(value) ? 255 : 127 + exponent - (fraction == 0.5));
}

static inline bool is_standard(element_type type)
{
    return type <= TYPE_Z;
}

static inline bool is_complex(element_type type)
{
    return type == TYPE_C || type == TYPE_Z || type == TYPE_COMPLEX_I8;
}

static inline bool is_fp8(element_type type)
{
    return type == TYPE_E4M3 || type == TYPE_E5M2;
}

static inline bool is_fp16(element_type type)
{
    return type == TYPE_HALF || type == TYPE_BFLOAT;
}

/* The standard type of its scalars and sums. */
static inline element_type widened(element_type type)
{
    return is_standard(type) ? type : is_complex(type) ? TYPE_C : TYPE_S;
}

const char *type_name(element_type type);

/* Of a standard type. */
static inline element_type real_type(element_type type)
{
    return type == TYPE_C ? TYPE_S : type == TYPE_Z ? TYPE_D : type;
}

SHARED_FUNCTION bool scalar_is(scalar value, double real)
{
    return value.re == real && value.im == 0;
}

SHARED_FUNCTION scalar scalar_conjugate(scalar value)
{
    value.im = -value.im;
    return value;
}

/* A real `a` scales each part of `b` alone. */
SHARED_FUNCTION scalar scalar_product(scalar a, scalar b)
{
    scalar product = {a.re * b.re, a.re * b.im};
    if (a.im != 0) {
        product.re -= a.im * b.im;
        product.im += a.im * b.re;
    }
    return product;
}

SHARED_FUNCTION scalar scalar_sum(scalar a, scalar b)
{
    scalar sum = {a.re + b.re, a.im + b.im};
    return sum;
}

scalar scalar_load(element_type type, const void *element);

/* Rounds to nearest even. FP8 and integers saturate, and a NaN becomes the integer 0. Of FP4 only the
 * first value is loaded, and only zeros are stored. */
void scalar_store(element_type type, scalar value, void *element);

/* Whether storing keeps it: to the last bit or so in a standard type, and exactly in the others. */
bool scalar_survives_in(element_type type, scalar value);

/* to = alpha from + beta to. A term with a zero factor is not read, so its NaNs do not spread. */
typedef struct {
    scalar alpha, beta;
    bool conjugate; /* applies to `from` */
} blend;

#define PLAIN_COPY ((blend){.alpha = ONE})

static inline bool is_plain_copy(const blend *how)
{
    return scalar_is(how->alpha, 1) && scalar_is(how->beta, 0) && !how->conjugate;
}

/* `to` is contiguous; `from` advances by `stride` elements. Only standard types take more than a plain copy.
 */
void blend_elements(element_type type, const blend *how, int64_t count, const void *from, int64_t stride,
                    void *to);

void drop_imaginary_part(element_type type, void *element);

/* The distance from 1 to the next number, for a standard type. */
static inline double epsilon_of_type(element_type type)
{
    return real_type(type) == TYPE_S ? 0x1p-23 : 0x1p-52;
}

typedef bool elements_test(element_type type, const void *elements, int64_t count);
elements_test elements_are_finite, elements_are_zero, elements_are_nonzero, elements_are_real,
    elements_are_not_negative, elements_are_positive, elements_are_not_subnormal;

#endif
