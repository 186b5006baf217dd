#include "api/typed_views.h"

#include <inttypes.h>

element_type type_of(call *c, const char *name, const scalift_matrix *layout)
{
    bool is_known = layout && require_known_type(c, name, layout->type);
    return is_known ? (element_type)layout->type : TYPE_S;
}

void require_real(call *c, const char *name, element_type type)
{
    call_require(c, !is_complex(type) && type != TYPE_E2M1, "%s must be real and not FP4, and is %s", name,
                 type_name(type));
}

/* Refuses what could fit no device, before the sizes are multiplied. */
view view_with_layout(call *c, operand x, descriptor d, usage usage, char op, int64_t m, int64_t n)
{
    element_type type = type_of(c, x.name, x.matrix);
    bool fits = call_require(
        c, m <= INT32_MAX && n <= INT32_MAX,
        "%s is %" PRId64 " x %" PRId64 ", and may have at most 2^31 - 1 rows and columns", x.name, m, n);
    return call_operand(c, (operand){x.name, x.data, x.i, x.j, NULL, &d, &type}, usage, op, fits ? m : 0,
                        fits ? n : 0);
}

view view_of(call *c, operand x, usage usage, char op, int64_t m, int64_t n)
{
    return view_with_layout(c, x, layout_on_grid(c, x.name, x.matrix), usage, op, m, n);
}

view further_view(call *c, const char *name, const scalift_operand *x, usage usage, int64_t m, int64_t n)
{
    call_require(c, x->layout.rows || !m || !n, "%s is not set in the descriptor, or its layout has no rows",
                 name);
    descriptor d = x->layout.grid ? layout_on_grid(c, name, &x->layout) : replicated(layout_of(&x->layout));
    view v =
        view_with_layout(c, (operand){name, x->data, x->i, x->j, .matrix = &x->layout}, d, usage, 'N', m, n);
    require_real(c, name, v.type);
    return v;
}

view run_scales_view(call *c, const char *name, const scalift_scale *x, usage usage, view packed)
{
    int64_t length = packed.rows.window.length * values_per_element(packed.type);
    call_note_part(c, name, " mode", x->mode);
    return view_transposed(further_view(c, name, &x->values, usage, packed.cols.window.length,
                                        divided_up(length, scale_run((scale_mode)x->mode))));
}
