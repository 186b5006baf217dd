/* QR and LQ, least squares and singular values. Unlike ScaLAPACK's, they take any layout. */
#include "api/operation.h"

scalift_status scalift_geqrf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_geqrf, &(arguments){.m = m, .n = n, .a = OPERAND(a), .tau = tau});
}

scalift_status scalift_gelqf(scalift_handle *handle, int64_t m, int64_t n, void *a, int64_t ia, int64_t ja,
                             const scalift_matrix *desca, void *tau)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_gelqf, &(arguments){.m = m, .n = n, .a = OPERAND(a), .tau = tau});
}

scalift_status scalift_ormqr(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_ormqr,
                   &(arguments){.side = side,
                                .trans = trans,
                                .m = m,
                                .n = n,
                                .k = k,
                                .a = OPERAND(a),
                                .tau = (void *)tau,
                                .c = OPERAND(c)});
}

scalift_status scalift_ormlq(scalift_handle *handle, char side, char trans, int64_t m, int64_t n, int64_t k,
                             const void *a, int64_t ia, int64_t ja, const scalift_matrix *desca,
                             const void *tau, void *c, int64_t ic, int64_t jc, const scalift_matrix *descc)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_ormlq,
                   &(arguments){.side = side,
                                .trans = trans,
                                .m = m,
                                .n = n,
                                .k = k,
                                .a = OPERAND(a),
                                .tau = (void *)tau,
                                .c = OPERAND(c)});
}

scalift_status scalift_orgqr(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_orgqr,
                   &(arguments){.m = m, .n = n, .k = k, .a = OPERAND(a), .tau = (void *)tau});
}

scalift_status scalift_orglq(scalift_handle *handle, int64_t m, int64_t n, int64_t k, void *a, int64_t ia,
                             int64_t ja, const scalift_matrix *desca, const void *tau)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_orglq,
                   &(arguments){.m = m, .n = n, .k = k, .a = OPERAND(a), .tau = (void *)tau});
}

scalift_status scalift_gels(scalift_handle *handle, char trans, int64_t m, int64_t n, int64_t nrhs, void *a,
                            int64_t ia, int64_t ja, const scalift_matrix *desca, void *b, int64_t ib,
                            int64_t jb, const scalift_matrix *descb, int64_t *info)
{
    static tally counts = {__func__};
    return operate_with_info(
        &counts, handle, serve_gels,
        &(arguments){.trans = trans, .m = m, .n = n, .nrhs = nrhs, .a = OPERAND(a), .b = OPERAND(b)}, info);
}

scalift_status scalift_gesvd(scalift_handle *handle, char jobu, char jobvt, int64_t m, int64_t n, void *a,
                             int64_t ia, int64_t ja, const scalift_matrix *desca, void *s, void *u,
                             int64_t iu, int64_t ju, const scalift_matrix *descu, void *vt, int64_t ivt,
                             int64_t jvt, const scalift_matrix *descvt)
{
    static tally counts = {__func__};
    return operate(&counts, handle, serve_gesvd,
                   &(arguments){.jobu = jobu,
                                .jobvt = jobvt,
                                .m = m,
                                .n = n,
                                .a = OPERAND(a),
                                .s = s,
                                .u = OPERAND(u),
                                .vt = OPERAND(vt)});
}
