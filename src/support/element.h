/* Element types as data, and the loops over host elements. */
#ifndef SCALIFT_ELEMENT_H
#define SCALIFT_ELEMENT_H

#include <stdbool.h>
#include <stdint.h>

/* Named by their BLAS letters. Integers are only ever copied. */
typedef enum { TYPE_S, TYPE_D, TYPE_C, TYPE_Z, TYPE_I, TYPE_COUNT } element_type;

/* Holds a value of any floating type exactly. */
typedef struct {
    double re, im;
} scalar;

#define ZERO ((scalar){0, 0})
#define ONE ((scalar){1, 0})
#define MINUS_ONE ((scalar){-1, 0})

static inline int64_t element_size(element_type type)
{
    return type == TYPE_Z ? 16 : type == TYPE_D || type == TYPE_C ? 8 : 4;
}

static inline bool is_complex(element_type type)
{
    return type == TYPE_C || type == TYPE_Z;
}

static inline element_type real_type(element_type type)
{
    return type == TYPE_C ? TYPE_S : type == TYPE_Z ? TYPE_D : type;
}

static inline bool scalar_is(scalar value, double real)
{
    return value.re == real && value.im == 0;
}

static inline scalar scalar_conjugate(scalar value)
{
    return (scalar){value.re, -value.im};
}

scalar scalar_load(element_type type, const void *element);
void scalar_store(element_type type, scalar value, void *element);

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

/* `to` is contiguous; `from` advances by `stride` elements. */
void blend_elements(element_type type, const blend *how, int64_t count, const void *from, int64_t stride,
                    void *to);

void drop_imaginary_part(element_type type, void *element);

typedef bool elements_test(element_type type, const void *elements, int64_t count);
elements_test elements_are_finite, elements_are_nonzero;

#endif
