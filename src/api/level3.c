/* Level 3 and additions. */
#include "api/operation.h"

static bool is_plain(const scalift_matrix *matrix)
{
    return !matrix || ((unsigned)matrix->type <= SCALIFT_COMPLEX_DOUBLE && !matrix->is_row_major);
}

scalift_status scalift_gemm(scalift_handle *handle, char transa, char transb, int64_t m, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    call self;
    operation_begin(&self, &counts, handle, (descriptors){{desca, descb, descc}}, "a", false);
    bool is_served = !self.terms.compute && is_plain(desca) && is_plain(descb) && is_plain(descc)
                         ? serve_gemm(&self, &(arguments){.transa = transa,
                                                          .transb = transb,
                                                          .m = m,
                                                          .n = n,
                                                          .k = k,
                                                          .alpha = alpha,
                                                          .a = OPERAND(a),
                                                          .b = OPERAND(b),
                                                          .beta = beta,
                                                          .c = OPERAND(c)})
                         : serve_mixed_gemm(&self, transa, transb, m, n, k, alpha, ARGUMENT(a), ARGUMENT(b),
                                            beta, ARGUMENT(c));
    return operation_end(&self, handle, is_served);
}

scalift_status scalift_symm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_symm,
                   &(arguments){.side = side,
                                .uplo = uplo,
                                .m = m,
                                .n = n,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_hemm(scalift_handle *handle, char side, char uplo, int64_t m, int64_t n,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_hemm,
                   &(arguments){.side = side,
                                .uplo = uplo,
                                .m = m,
                                .n = n,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_syrk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_syrk,
                   &(arguments){.uplo = uplo,
                                .trans = trans,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_herk(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                            const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                            const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_herk,
                   &(arguments){.uplo = uplo,
                                .trans = trans,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_syr2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_syrk,
                   &(arguments){.uplo = uplo,
                                .trans = trans,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_her2k(scalift_handle *handle, char uplo, char trans, int64_t n, int64_t k,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_herk,
                   &(arguments){.uplo = uplo,
                                .trans = trans,
                                .n = n,
                                .k = k,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b),
                                .beta = beta,
                                .c = OPERAND(c)});
}

scalift_status scalift_trsm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_trsm,
                   &(arguments){.side = side,
                                .uplo = uplo,
                                .trans = trans,
                                .diag = diag,
                                .m = m,
                                .n = n,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b)});
}

scalift_status scalift_trmm(scalift_handle *handle, char side, char uplo, char trans, char diag, int64_t m,
                            int64_t n, const void *alpha, const void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_trmm,
                   &(arguments){.side = side,
                                .uplo = uplo,
                                .trans = trans,
                                .diag = diag,
                                .m = m,
                                .n = n,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .b = OPERAND(b)});
}

scalift_status scalift_geadd(scalift_handle *handle, char trans, int64_t m, int64_t n, const void *alpha,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *beta, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(
        &counts, handle, serve_geadd,
        &(arguments){
            .trans = trans, .m = m, .n = n, .alpha = alpha, .a = OPERAND(a), .beta = beta, .c = OPERAND(c)});
}

scalift_status scalift_tradd(scalift_handle *handle, char uplo, char trans, int64_t m, int64_t n,
                             const void *alpha, const void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const void *beta, void *c, int64_t ic, int64_t jc,
                             const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_tradd,
                   &(arguments){.uplo = uplo,
                                .trans = trans,
                                .m = m,
                                .n = n,
                                .alpha = alpha,
                                .a = OPERAND(a),
                                .beta = beta,
                                .c = OPERAND(c)});
}
