/* Conversions to and from FP4 and FP8 with a scale for each run of values. */
#include "api/typed_views.h"

#include "routines/quantize.h"

/* `plain` and `packed` have the same shape, and the runs lie as the elements of `packed` do. */
static bool convert(call *c, bool is_reversed, const void *alpha, view plain, view packed,
                    const scalift_scale *scales)
{
    quantization x = {is_reversed, call_scalar(c, "alpha", TYPE_S, alpha),
                      .plain = packed.transposed ? view_transposed(plain) : plain,
                      .packed = packed.transposed ? view_transposed(packed) : packed};
    x.plain.conjugated = false;
    require_real(c, is_reversed ? "c" : "a", plain.type);
    if (call_require(c, scales, "scales is null") && scales &&
        call_require(c, is_for_runs((scale_mode)scales->mode),
                     "the scales' mode is %d, and must be VEC16, VEC32 or VEC128", scales->mode)) {
        x.run = scale_run((scale_mode)scales->mode);
        x.scales = run_scales_view(c, "scales", scales, is_reversed ? READ : REPLACED, packed);
    }
    return serve_quantization(c, x);
}

scalift_status scalift_quantize(scalift_handle *handle, char transa, int64_t m, int64_t n, const void *alpha,
                                const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *c,
                                int64_t ic, int64_t jc, const scalift_matrix *descc,
                                const scalift_scale *scales)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descc}}, "a");
    view plain = view_of(&self, OPERAND(a), READ, call_option(&self, "transa", transa, "NTC"), m, n);
    view packed = view_of(&self, OPERAND(c), REPLACED, 'N', m, n);
    return operation_end(&self, handle, convert(&self, false, alpha, plain, packed, scales));
}

scalift_status scalift_dequantize(scalift_handle *handle, int64_t m, int64_t n, const void *alpha,
                                  const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                                  const scalift_scale *scales, void *c, int64_t ic, int64_t jc,
                                  const scalift_matrix *descc)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descc}}, "a");
    view packed = view_of(&self, OPERAND(a), READ, 'N', m, n);
    view plain = view_of(&self, OPERAND(c), REPLACED, 'N', m, n);
    return operation_end(&self, handle, convert(&self, true, alpha, plain, packed, scales));
}
