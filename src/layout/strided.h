/* An undivided matrix as an address and two steps, which may be zero or negative. Shared with the CUDA
 * kernels. */
#ifndef SCALIFT_STRIDED_H
#define SCALIFT_STRIDED_H

#include "layout/view.h"

typedef struct {
    element_type type;
    bool is_conjugated;
    char *data;
    int64_t row_step, col_step; /* in elements */
} strided;

/* As the view is read. */
static inline strided strided_of(const view *v)
{
    strided s = {v->type, v->conjugated, (char *)view_corner(v), v->transposed ? v->ld : 1,
                 v->transposed ? 1 : v->ld};
    return s;
}

SHARED_FUNCTION char *strided_element(const strided *s, int64_t i, int64_t j)
{
    return s->data + (i * s->row_step + j * s->col_step) * element_size(s->type);
}

/* The part that begins at that element. */
SHARED_FUNCTION strided strided_from(strided s, int64_t i, int64_t j)
{
    s.data = strided_element(&s, i, j);
    return s;
}

#endif
