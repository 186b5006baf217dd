/* Formulas for the time of one process's own call, while the job's other processes make the same call. */
#include "policy/cost.h"

#include "engine/heev.h"

#include <math.h>

/* The constants are fitted to testing/lapack/sweep on 16 Xeon cores with OpenBLAS and an H100. */
#define LANE_FLOPS 7e9
#define COPIER_BYTES_PER_SECOND 5e9
#define BUS_EFFICIENCY 0.5

/* What the CPU does sooner stays there, so that a program with small matrices never waits for CUDA's start.
 */
#define LEAST_SERVED_SECONDS 2e-3
#define LEAST_GAIN 1.15

static const struct {
    double handicap; /* how many times slower than its gemm one core does this arithmetic */
    double scaling;  /* the power of its threads with which it gets faster */
} on_cpu[] = {[LIKE_GEMM] = {1, 0.9},       [LIKE_TRIANGLE] = {1.2, 0.9}, [LIKE_SOLVES] = {1.2, 0.9},
              [LIKE_CHOLESKY] = {1.3, 0.7}, [LIKE_LU] = {1.3, 0.7},       [LIKE_EIGENSOLVER] = {1.8, 0.5},
              [LIKE_BISECTION] = {3, 0.5},  [LIKE_QR] = {1.5, 0.5},       [LIKE_REFLECTION] = {1.3, 0.5},
              [LIKE_SVD] = {1.3, 0.5}};

double serial_cost_forwarded(element_type type, workload work, const serial_machine *m)
{
    return flops_of(type, work) * on_cpu[work.kind].handicap /
           ((real_type(type) == TYPE_S ? 2 : 1) * LANE_FLOPS * m->vector_width *
            pow(m->threads, on_cpu[work.kind].scaling));
}

double serial_cost_served(element_type type, workload work, const serial_machine *m)
{
    double bytes = work.elements_moved * (double)element_size(type);
    device_time device = time_on_device(type, work, m->rates);
    return m->sharers * (device.waiting + device.arithmetic) +
           fmax(bytes / (m->threads * COPIER_BYTES_PER_SECOND),
                m->sharers * bytes / (BUS_EFFICIENCY * m->rates.bytes_per_second));
}

bool serial_cost_favours_serving(element_type type, workload work, const serial_machine *m)
{
    double forwarded = serial_cost_forwarded(type, work, m);
    return forwarded > LEAST_SERVED_SECONDS && LEAST_GAIN * serial_cost_served(type, work, m) < forwarded;
}
