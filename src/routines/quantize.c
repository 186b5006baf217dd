/* Making and reading FP4 and FP8 matrices that have a scale for each run of values. */
#include "routines/quantize.h"

void require_packed_types(call *c, const char *name, element_type packed, element_type scales, int run)
{
    bool is_long = run == SCALE_BLOCK;
    if (!is_fp8(packed) && (is_long || packed != TYPE_E2M1))
        fail(&c->fault, STATUS_UNSUPPORTED, "%s is %s, and with VEC%d scales must be %s", name,
             type_name(packed), run, is_long ? "FP8" : "FP4 or FP8");
    else if (scales != TYPE_E8M0 && scales != (is_long ? TYPE_S : TYPE_E4M3))
        fail(&c->fault, STATUS_UNSUPPORTED, "%s's scales are %s, and for VEC%d must be %s or E8M0", name,
             type_name(scales), run, is_long ? "FP32" : "E4M3");
}

static void quantize(pipeline *p, void *problem)
{
    quantization x = *(const quantization *)problem;
    x.plain = pipeline_in_place(p, x.plain);
    engine_quantization(p, &x);
}

bool serve_quantization(call *c, quantization x)
{
    require_packed_types(c, x.is_reversed ? "a" : "c", x.packed.type, x.scales.type, x.run);
    return call_offer_stream(c, false) && (call_enqueues(c) || call_join_grid(c)) &&
           (view_is_empty(x.plain) ||
            call_run(c, (pipeline_request){quantize, &x, .can_work_in_place = true}));
}
