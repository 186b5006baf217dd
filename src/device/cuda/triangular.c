/* trsm. cuBLAS's own stays a quarter below its gemm, and overflows on a subnormal diagonal. So the triangle
 * is halved until nearly all the work is gemm's. Only substitution touches the diagonal blocks: inverting
 * them would lose backward stability. */
#include "device/cuda/cuda_device.h"

#include "kernels.h"
#include "support/arithmetic.h"

/* An upper triangle is a lower one when it is read from its last corner. */
static strided reversed(strided s, int64_t rows, int64_t cols)
{
    s.data += ((rows - 1) * s.row_step + (cols - 1) * s.col_step) * element_size(s.type);
    s.row_step = -s.row_step;
    s.col_step = -s.col_step;
    return s;
}

static bool substitute(device *device, scalar alpha, view a, view b, fault *fault)
{
    kernel_substitute_arguments x = {(int)view_rows(b),
                                     view_cols(b),
                                     a.form == FORM_UNIT_DIAGONAL,
                                     b.conjugated ? scalar_conjugate(alpha) : alpha,
                                     strided_of(&a),
                                     strided_of(&b)};
    x.triangle.is_conjugated = a.conjugated != b.conjugated;
    if (!view_is_lower(a)) {
        x.triangle = reversed(x.triangle, x.order, x.order);
        x.sides = reversed(x.sides, x.order, x.count);
    }
    return CUDA(kernel_substitute, &x, compute_stream(device));
}

static bool solve(device *device, scalar alpha, view a, view b, fault *fault)
{
    int64_t order = view_rows(b), leaf = SUBSTITUTED_REALS / (is_complex(b.type) ? 2 : 1);
    if (order <= leaf)
        return substitute(device, alpha, a, b, fault);
    range top = {0, rounded_up(order / 2, leaf)}, bottom = {top.length, order - top.length};
    range first = view_is_lower(a) ? top : bottom, second = view_is_lower(a) ? bottom : top;
    view solved = view_row_panel(b, first), rest = view_row_panel(b, second);
    return solve(device, alpha, view_block(a, first, first), solved, fault) &&
           cuda_blas(device, &(task){TASK_GEMM, MINUS_ONE, alpha, view_block(a, second, first), solved, rest},
                     fault) &&
           solve(device, ONE, view_block(a, second, second), rest, fault);
}

bool cuda_trsm(device *device, const task *work, fault *fault)
{
    return view_cols(work->c) < MANY_SIDES && !work->may_be_subnormal
               ? cuda_blas(device, work, fault)
               : solve(device, work->alpha, work->a, work->c, fault);
}
