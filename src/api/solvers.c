/* Factorizations, solves and eigenproblems. Unlike ScaLAPACK's, they take any layout. */
#include "api/operation.h"

scalift_status scalift_potrf(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_potrf,
                             &(arguments){.uplo = uplo, .n = n, .a = OPERAND(a)}, info);
}

scalift_status scalift_potrs(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                             int64_t jb, const scalift_matrix *descb)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_potrs,
                   &(arguments){.uplo = uplo, .n = n, .nrhs = nrhs, .a = OPERAND(a), .b = OPERAND(b)});
}

scalift_status scalift_posv(scalift_handle *handle, char uplo, int64_t n, int64_t nrhs, void *a, int64_t ia,
                            int64_t ja, const scalift_matrix *desca, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(
        &counts, handle, serve_potrf,
        &(arguments){.uplo = uplo, .n = n, .nrhs = nrhs, .a = OPERAND(a), .b = OPERAND(b)}, info);
}

scalift_status scalift_potri(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_potri,
                             &(arguments){.uplo = uplo, .n = n, .a = OPERAND(a)}, info);
}

scalift_status scalift_trtri(scalift_handle *handle, char uplo, char diag, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_trtri,
                             &(arguments){.uplo = uplo, .diag = diag, .n = n, .a = OPERAND(a)}, info);
}

scalift_status scalift_trtrs(scalift_handle *handle, char uplo, char trans, char diag, int64_t n,
                             int64_t nrhs, const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_trtrs,
                             &(arguments){.uplo = uplo,
                                          .trans = trans,
                                          .diag = diag,
                                          .n = n,
                                          .nrhs = nrhs,
                                          .a = OPERAND(a),
                                          .b = OPERAND(b)},
                             info);
}

scalift_status scalift_lauum(scalift_handle *handle, char uplo, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_lauum, &(arguments){.uplo = uplo, .n = n, .a = OPERAND(a)});
}

scalift_status scalift_getrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, int64_t *ipiv, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_getrf,
                             &(arguments){.m = m, .n = n, .a = OPERAND(a), .ipiv = ipiv}, info);
}

scalift_status scalift_getrs(scalift_handle *handle, char trans, int64_t n, int64_t nrhs, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, const int64_t *ipiv,
                             void *b, int64_t ib, int64_t jb, const scalift_matrix *descb)
{
    static tally counts = {__func__};
    return operate(
        &counts, handle, serve_getrs,
        &(arguments){
            .trans = trans, .n = n, .nrhs = nrhs, .a = OPERAND(a), .ipiv = (void *)ipiv, .b = OPERAND(b)});
}

scalift_status scalift_gesv(scalift_handle *handle, int64_t n, int64_t nrhs, void *a, int64_t ia, int64_t ja,
                            const scalift_matrix *desca, int64_t *ipiv, void *b, int64_t ib, int64_t jb,
                            const scalift_matrix *descb, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(
        &counts, handle, serve_getrf,
        &(arguments){.n = n, .nrhs = nrhs, .a = OPERAND(a), .ipiv = ipiv, .b = OPERAND(b)}, info);
}

scalift_status scalift_getri(scalift_handle *handle, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, const int64_t *ipiv, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(&counts, handle, serve_getri,
                             &(arguments){.n = n, .a = OPERAND(a), .ipiv = (void *)ipiv}, info);
}

scalift_status scalift_sygst(scalift_handle *handle, int ibtype, char uplo, int64_t n, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *b, int64_t ib, int64_t jb,
                             const scalift_matrix *descb)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_sygst,
                   &(arguments){.ibtype = ibtype, .uplo = uplo, .n = n, .a = OPERAND(a), .b = OPERAND(b)});
}

scalift_status scalift_syevd(scalift_handle *handle, char jobz, char uplo, int64_t n, const void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz)
{
    static tally counts = {__func__};
    return operate(
        &counts, handle, serve_syevx,
        &(arguments){
            .jobz = jobz, .range = 'A', .uplo = uplo, .n = n, .a = OPERAND(a), .w = w, .z = OPERAND(z)});
}

static scalift_status diagonalize(tally *counts, scalift_handle *handle, const arguments *x, int64_t *count,
                                  int64_t *info)
{
    call c;
    operation_begin_standard(&c, counts, handle, x);
    require_result(&c, "count", count);
    require_result(&c, "info", info);
    bool is_served = serve_syevx(&c, x);
    if (is_served && !call_only_measures(&c)) {
        *info = c.answer.info;
        if (!c.answer.info)
            *count = c.answer.count;
    }
    return operation_end(&c, handle, is_served);
}

scalift_status scalift_syevx(scalift_handle *handle, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *vl, const void *vu, int64_t il, int64_t iu, int64_t *count, void *w,
                             void *z, int64_t iz, int64_t jz, const scalift_matrix *descz)
{
    static tally counts = {__func__};
    return diagonalize(&counts, handle,
                       &(arguments){.jobz = jobz,
                                    .range = range,
                                    .uplo = uplo,
                                    .n = n,
                                    .a = OPERAND(a),
                                    .vl = vl,
                                    .vu = vu,
                                    .il = il,
                                    .iu = iu,
                                    .w = w,
                                    .z = OPERAND(z)},
                       count, &(int64_t){0});
}

scalift_status scalift_sygvx(scalift_handle *handle, int ibtype, char jobz, char range, char uplo, int64_t n,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca, void *b,
                             int64_t ib, int64_t jb, const scalift_matrix *descb, const void *vl,
                             const void *vu, int64_t il, int64_t iu, int64_t *count, void *w, void *z,
                             int64_t iz, int64_t jz, const scalift_matrix *descz, int64_t *info)
{
    static tally counts = {__func__};
    return diagonalize(&counts, handle,
                       &(arguments){.ibtype = ibtype,
                                    .jobz = jobz,
                                    .range = range,
                                    .uplo = uplo,
                                    .n = n,
                                    .a = OPERAND(a),
                                    .b = OPERAND(b),
                                    .vl = vl,
                                    .vu = vu,
                                    .il = il,
                                    .iu = iu,
                                    .w = w,
                                    .z = OPERAND(z)},
                       count, info);
}
