/* The native gemm, which also takes the types and orders of matmul. */
#include "api/matmul.h"

static bool is_plain(const scalift_matrix *matrix)
{
    return !matrix || ((unsigned)matrix->type <= SCALIFT_COMPLEX_DOUBLE && !matrix->is_row_major);
}

/* What the usual gemm cannot take is a matmul with the default attributes. */
static bool serve_any_gemm(call *c, const arguments *x)
{
    if (!c->terms.compute && is_plain(x->a.matrix) && is_plain(x->b.matrix) && is_plain(x->c.matrix))
        return serve_gemm(c, x);
    return serve_gemm_as_matmul(c, x);
}

NATIVE(gemm, serve_any_gemm, .takes_any_type = true)
