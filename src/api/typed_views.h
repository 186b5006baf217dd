/* Views of operands that have types and orders of their own. */
#ifndef SCALIFT_TYPED_VIEWS_H
#define SCALIFT_TYPED_VIEWS_H

#include "api/operation.h"

/* FP32 for a layout that is missing or invalid. */
element_type type_of(call *c, const char *name, const scalift_matrix *layout);
void require_real(call *c, const char *name, element_type type);

/* op(X) is m x n. */
view view_of(call *c, operand x, usage usage, char op, int64_t m, int64_t n);
view view_with_layout(call *c, operand x, descriptor d, usage usage, char op, int64_t m, int64_t n);

/* Of a real operand that every rank may hold whole. */
view further_view(call *c, const char *name, const scalift_operand *x, usage usage, int64_t m, int64_t n);

/* Of the scales for the runs of `packed`, with a row for each run. */
view run_scales_view(call *c, const char *name, const scalift_scale *x, usage usage, view packed);

#endif
