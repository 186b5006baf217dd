#include "support/element.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define REAL float
#define NAMED(name) name##_float
#include "support/element_loops.h"

#define REAL double
#define NAMED(name) name##_double
#include "support/element_loops.h"

/* Inlined with a constant size, the copy of one element is a single move. */
static inline void gather(size_t size, int64_t count, const char *from, int64_t stride, char *to)
{
    for (int64_t i = 0; i < count; i++)
        memmove(to + i * size, from + i * stride * size, size);
}

static void copy_elements(int64_t size, int64_t count, const void *from, int64_t stride, void *to)
{
    if (stride == 1 && count > 4)
        memmove(to, from, (size_t)(count * size));
    else if (size == 1)
        gather(1, count, from, stride, to);
    else if (size == 2)
        gather(2, count, from, stride, to);
    else if (size == 4)
        gather(4, count, from, stride, to);
    else if (size == 8)
        gather(8, count, from, stride, to);
    else
        gather(16, count, from, stride, to);
}

void blend_elements(element_type type, const blend *how, int64_t count, const void *from, int64_t stride,
                    void *to)
{
    if (is_plain_copy(how))
        copy_elements(element_size(type), count, from, stride, to);
    else if (real_type(type) == TYPE_S)
        blend_float(*how, is_complex(type), count, from, stride, to);
    else
        blend_double(*how, is_complex(type), count, from, stride, to);
}

void drop_imaginary_part(element_type type, void *element)
{
    if (is_complex(type))
        memset((char *)element + element_size(type) / 2, 0, (size_t)element_size(type) / 2);
}

bool elements_are_finite(element_type type, const void *elements, int64_t count)
{
    int all = true;
    count *= is_complex(type) ? 2 : 1;
    if (real_type(type) == TYPE_S)
        for (int64_t i = 0; i < count; i++)
            all &= isfinite(((const float *)elements)[i]) != 0;
    else
        for (int64_t i = 0; i < count; i++)
            all &= isfinite(((const double *)elements)[i]) != 0;
    return all;
}

bool elements_are_real(element_type type, const void *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (scalar_load(type, (const char *)elements + i * element_size(type)).im != 0)
            return false;
    return true;
}

/* A product may have millions of E4M3 scales, so they are not decoded. 0x80 is -0, and 0xFF a NaN. */
static bool e4m3_are_not_negative(const uint8_t *codes, int64_t count)
{
    uint8_t has_negative = false;
    for (int64_t i = 0; i < count; i++)
        has_negative |= codes[i] > 0x80 && codes[i] < 0xFF;
    return !has_negative;
}

bool elements_are_not_negative(element_type type, const void *elements, int64_t count)
{
    if (type == TYPE_E4M3)
        return e4m3_are_not_negative(elements, count);
    for (int64_t i = 0; i < count; i++)
        if (scalar_load(type, (const char *)elements + i * element_size(type)).re < 0)
            return false;
    return true;
}

bool elements_are_positive(element_type type, const void *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!(scalar_load(type, (const char *)elements + i * element_size(type)).re > 0))
            return false;
    return true;
}

bool elements_are_not_subnormal(element_type type, const void *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        scalar x = scalar_load(type, (const char *)elements + i * element_size(type));
        double size = fmax(fabs(x.re), fabs(x.im));
        if (size > 0 && size < (real_type(type) == TYPE_S ? FLT_MIN : DBL_MIN))
            return false;
    }
    return true;
}

bool elements_are_zero(element_type type, const void *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!scalar_is(scalar_load(type, (const char *)elements + i * element_size(type)), 0))
            return false;
    return true;
}

bool elements_are_nonzero(element_type type, const void *elements, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (scalar_is(scalar_load(type, (const char *)elements + i * element_size(type)), 0))
            return false;
    return true;
}
