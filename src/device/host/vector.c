/* Tasks on vectors. */
#include "device/host/host.h"

void host_vector(const task *work)
{
    if (work->kind == TASK_AXPY) {
        task sum = map_task(MAP_SUM, work->alpha, work->a, ONE, work->c, work->c);
        host_map(&sum);
        return;
    }
    strided x = strided_of(&work->a), y = work->kind == TASK_DOT ? strided_of(&work->b) : x;
    scalar result = ZERO;
    int64_t position = 1;
    for (int64_t i = 0; i < view_rows(work->a); i++) {
        scalar value = host_load(&x, i, 0);
        double size = fabs(value.re) + fabs(value.im);
        if (work->kind == TASK_DOT)
            result = scalar_sum(result, scalar_product(value, host_load(&y, i, 0)));
        else if (work->kind == TASK_NRM2)
            result.re = hypot(result.re, hypot(value.re, value.im));
        else if (work->kind == TASK_ASUM)
            result.re += size;
        else if (size > result.re)
            result.re = size, position = i + 1;
    }
    if (work->kind == TASK_IAMAX)
        memcpy(view_corner(&work->c), &position, sizeof position);
    else
        scalar_store(work->c.type, result, view_corner(&work->c));
}
