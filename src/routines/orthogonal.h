/* QR and LQ, their factors Q, least squares and singular values. The read_ functions check the arguments, and
 * bring each problem to one form: reflectors in columns, applied from the left. */
#ifndef SCALIFT_ORTHOGONAL_H
#define SCALIFT_ORTHOGONAL_H

#include "call/descriptor.h"
#include "engine/gesvd.h"

typedef enum { IN_COLUMNS, IN_ROWS } reflector_storage; /* as after QR, and after LQ */

typedef struct {
    view a, b;
    bool is_adjoint;
    int64_t count; /* of the reflectors */
} qr_problem;

qr_problem read_qr(call *c, reflector_storage storage, int64_t m, int64_t n, operand a);
qr_problem read_q(call *c, reflector_storage storage, int64_t m, int64_t n, int64_t k, operand a);
qr_problem read_reflection(call *c, reflector_storage storage, char side, char trans, int64_t m, int64_t n,
                           int64_t k, operand a, operand target);
qr_problem read_least_squares(call *c, char trans, int64_t m, int64_t n, int64_t sides, operand a, operand b);

/* All ranks have, or get, all taus. */
bool serve_qr(call *c, const qr_problem *x, void *taus);
bool serve_q(call *c, const qr_problem *x, const void *taus);
bool serve_reflection(call *c, const qr_problem *x, const void *taus);
bool serve_least_squares(call *c, const qr_problem *x, int64_t *info);

/* `u` and `vt` are NULL where their jobs do not want them. */
svd_problem read_svd(call *c, char jobu, char jobvt, int64_t m, int64_t n, operand a, const operand *u,
                     const operand *vt);
bool serve_svd(call *c, svd_problem x, void *values);

#endif
