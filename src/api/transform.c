/* Sums of matrices in any types and orders. */
#include "api/typed_views.h"

scalift_status scalift_transform(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n,
                                 const void *alpha, const void *a, int64_t ia, int64_t ja,
                                 const scalift_matrix *desca, const void *beta, const void *b, int64_t ib,
                                 int64_t jb, const scalift_matrix *descb, void *c, int64_t ic, int64_t jc,
                                 const scalift_matrix *descc)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descc}}, "a", false);
    conversion x = {.c = view_of(&self, OPERAND(c), REPLACED, 'N', m, n)};
    x.alpha = fetch_scalar(&self, "alpha", widened(x.c.type), alpha);
    x.beta = fetch_scalar(&self, "beta", widened(x.c.type), beta);
    if (!scalar_is(x.alpha, 0))
        x.a = view_of(&self, OPERAND(a), READ, call_option(&self, "transa", transa, "NTC"), m, n);
    if (!scalar_is(x.beta, 0))
        x.b = view_of(&self, OPERAND(b), READ, call_option(&self, "transb", transb, "NTC"), m, n);
    call_require(&self, is_complex(x.c.type) || !(is_complex(x.a.type) || is_complex(x.b.type)),
                 "c is real, and a or b is complex");
    if (x.a.type == TYPE_E2M1 || x.b.type == TYPE_E2M1 || x.c.type == TYPE_E2M1)
        fail(&self.fault, STATUS_UNSUPPORTED,
             "an operand is FP4, which scalift_quantize makes and scalift_dequantize reads");
    return operation_end(&self, handle, serve_conversion(&self, x));
}
