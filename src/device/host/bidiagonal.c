/* Plain versions of the kernels that only the SVD's single stage needs. */
#include "device/host/host.h"

#include "device/bidiagonal_panel.h"

scalar host_householder(const strided *from, const strided *to, const strided *v, int length)
{
    square_sums tail = {0};
    for (int i = 1; i < length; i++)
        tail = plus_square(tail, host_load(from, i, 0));
    householder h = householder_for(host_load(from, 0, 0), tail);
    for (int i = 0; i < length; i++) {
        scalar element = i ? reflector_element(&h, host_load(from, i, 0)) : ONE;
        host_store(v, i, 0, element);
        host_store(to, i, 0, i ? element : h.beta);
    }
    return h.tau;
}

void host_reflector(const eigen_call *x)
{
    strided v = strided_from(x->b, 0, 1);
    scalar tau = host_householder(&x->c, &x->c, &v, x->rows);
    for (int i = 0; i < x->rows; i++)
        host_store(&x->b, i, 0, scalar_product(host_load(&v, i, 0), tau));
    scalar_store(x->c.type, tau, x->d);
}

/* from - the row of a factor times the weights, one side after the other. */
static scalar after_changes(const eigen_call *x, int turn, scalar from, const strided *factor, int row,
                            const scalar *weights)
{
    for (int side = 0; side < 2; side++) {
        scalar sum = ZERO;
        for (int k = side * x->depth; k < side * x->depth + made_before(turn, side); k++)
            sum = scalar_sum(sum, scalar_product(host_load(factor, row, k), weights[k]));
        from = (scalar){from.re - sum.re, from.im - sum.im};
    }
    return from;
}

static scalar times_reflector(const panel_turn *t, const strided *matrix, int col)
{
    scalar sum = ZERO;
    for (int i = t->head; i < t->length; i++)
        sum = scalar_sum(sum, scalar_product(scalar_conjugate(host_load(matrix, i, col)),
                                             host_load(&t->own, i, t->column)));
    return sum;
}

static void take_turn(const eigen_call *x, int turn)
{
    panel_turn t = turn_number(x, turn);
    scalar weights[2 * MOST_BIDIAGONAL_STEPS] = {0};
    if (t.head == t.length)
        return;
    for (int side = 0; side < 2; side++)
        for (int k = side * x->depth; k < side * x->depth + made_before(turn, side); k++)
            weights[k] = scalar_conjugate(host_load(&t.other, t.step, k));
    for (int i = t.head; i < t.length; i++)
        host_store(&t.own, i, t.column,
                   after_changes(x, turn, host_load(&t.matrix, i, t.step), &t.own, i, weights));
    strided v = strided_from(t.own, t.head, t.column), home = strided_from(t.matrix, t.head, t.step);
    scalar tau = host_householder(&v, &home, &v, t.length - t.head);
    scalar_store(x->c.type, tau, (char *)x->d + turn * element_size(x->c.type));
    for (int side = 0; side < 2; side++)
        for (int k = side * x->depth; k < side * x->depth + made_before(turn, side); k++)
            weights[k] = times_reflector(&t, &t.own, k);
    for (int j = t.step + 1; j < (t.side ? x->rows : x->cols); j++)
        host_store(&t.other, j, t.column,
                   scalar_product(
                       tau, after_changes(x, turn, times_reflector(&t, &t.matrix, j), &t.other, j, weights)));
}

void host_bidiagonal_panel(const eigen_call *x)
{
    for (int turn = 0; turn < 2 * x->depth; turn++)
        take_turn(x, turn);
}
