/* p?geadd, p?tradd and the transpositions. They move more than they compute, so they stay on the host. */
#include "shim/entry.h"

#include "mover/redistribute.h"
#include "shim/additions.h"
#include "shim/descriptor.h"

bool serve_scaling(call *c, scalar beta, view target)
{
    if (!call_stays_local(c))
        return false;
    if (!scalar_is(beta, 1))
        add_locally(ZERO, target, beta, target);
    return call_served(c);
}

/* `uplo` is NULL for the whole of the target. */
static bool try_add(routine *self, const char *uplo, const char *trans, int m, int n, const void *alpha_in,
                    operand a, const void *beta_in, operand result)
{
    call c;
    if (!call_start(&c, self, a.descriptor[DESCRIPTOR_CONTEXT]) || !call_is_worth_moving(&c, m, n))
        return false;
    scalar alpha = scalar_load(self->type, alpha_in), beta = scalar_load(self->type, beta_in);
    view source = call_operand(&c, a, call_option(&c, trans, "NTC"), m, n);
    view target = call_operand(&c, result, 'N', m, n);
    if (uplo)
        target = view_triangle(target, call_option(&c, uplo, "UL"));
    if (scalar_is(alpha, 0) || view_is_empty(target))
        return serve_scaling(&c, beta, target);
    if (views_are_aligned(source, target)) {
        if (!call_stays_local(&c))
            return false;
        add_locally(alpha, source, beta, target);
        return call_served(&c);
    }
    return call_suits_mover(&c, &source, &target) && call_join_grid(&c) &&
           call_passes(&c, redistribute(c.grid, NULL, alpha, source, beta, target, &c.fault)) &&
           call_served(&c);
}

#define SUM_PARAMETERS                                                                     \
    const int *m, const int *n, const void *alpha, MATRIX_PARAMETERS(a), const void *beta, \
        MATRIX_PARAMETERS(c)
#define SUM_ARGUMENTS m, n, alpha, MATRIX_ARGUMENTS(a), beta, MATRIX_ARGUMENTS(c)
#define TRY_SUM(uplo, trans) try_add(&self, uplo, trans, *m, *n, alpha, OPERAND(a), beta, OPERAND(c))

#define GEADD_ENTRY(x, X, name, NAME)                                                        \
    ENTRY_POINT(x, X, name, NAME, (const char *trans, SUM_PARAMETERS), TRY_SUM(NULL, trans), \
                (trans, SUM_ARGUMENTS))

#define TRADD_ENTRY(x, X, name, NAME)                                                    \
    ENTRY_POINT(x, X, name, NAME, (const char *uplo, const char *trans, SUM_PARAMETERS), \
                TRY_SUM(uplo, trans), (uplo, trans, SUM_ARGUMENTS))

#define TRAN_ENTRY(x, X, name, NAME, trans) \
    ENTRY_POINT(x, X, name, NAME, (SUM_PARAMETERS), TRY_SUM(NULL, trans), (SUM_ARGUMENTS))

FOR_ALL_TYPES(GEADD_ENTRY, geadd, GEADD)
FOR_ALL_TYPES(TRADD_ENTRY, tradd, TRADD)
FOR_REAL_TYPES(TRAN_ENTRY, tran, TRAN, "T")
FOR_COMPLEX_TYPES(TRAN_ENTRY, tranu, TRANU, "T")
FOR_COMPLEX_TYPES(TRAN_ENTRY, tranc, TRANC, "C")
