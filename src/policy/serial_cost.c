/* Formulas for the time of one process's own call, while the job's other processes make the same call. */
#include "policy/cost.h"

#include "policy/rates.h"

#include <math.h>

/* The constants are fitted to testing/lapack/sweep on 16 Xeon cores with OpenBLAS and an H200. The CPU is
 * taken to be about twice as fast as it was there, so that a better BLAS loses nothing. */
#define COPIER_BYTES_PER_SECOND 5e9
#define COPIER_SCALING 0.6
#define SURFACE_SCALING 0.2
#define BUS_EFFICIENCY 0.5

/* Of the time for which a call waits on its device, this part holds up the other processes' calls too. */
#define EXCLUSIVE_WAITING 0.4

/* What the CPU does sooner stays there, so that a program with small matrices never waits for CUDA's start.
 */
#define LEAST_SERVED_SECONDS 2e-3

/* A scaling is the power of the threads by which they speed a part up.  */
static const struct {
    double handicap; /* how many times slower than its gemm one core does this arithmetic */
    double scaling;
    double seconds_per_surface;
} on_cpu[] = {[LIKE_GEMM] = {1, 0.9, 0},
              [LIKE_TRIANGLE] = {1.2, 0.9, 5e-9},
              [LIKE_SOLVES] = {1.2, 0.9, 5e-9},
              [LIKE_CHOLESKY] = {1.3, 0.7, 12e-9},
              [LIKE_LU] = {1.3, 0.7, 18e-9},
              [LIKE_EIGENSOLVER] = {1.8, 0.5, 35e-9},
              [LIKE_BISECTION] = {3, 0.5, 30e-9},
              [LIKE_QR] = {1.5, 0.5, 12e-9},
              [LIKE_PIVOTED_QR] = {2.5, 0.5, 12e-9},
              [LIKE_REFLECTION] = {1.3, 0.5, 8e-9},
              [LIKE_SVD] = {1.3, 0.5, 20e-9},
              [LIKE_SINGULAR_VALUES] = {3, 0.5, 35e-9}};

double serial_cost_forwarded(element_type type, workload work, const serial_machine *m)
{
    double flops = core_flops(type, m->vector_width) * pow(m->threads, on_cpu[work.kind].scaling) /
                   on_cpu[work.kind].handicap;
    return flops_of(type, work) / flops +
           surface_of(type, work) * on_cpu[work.kind].seconds_per_surface / pow(m->threads, SURFACE_SCALING);
}

/* Adding to a result costs the host three times as much as storing it. */
double serial_cost_served(element_type type, workload work, const serial_machine *m)
{
    double moved = bytes_of(type, work),
           copied = moved + 2 * work.elements_updated * (double)element_size(type);
    device_time device = time_on_device(type, work, m->rates);
    return (1 + EXCLUSIVE_WAITING * (m->sharers - 1)) * device.waiting + m->sharers * device.arithmetic +
           fmax(copied / (pow(m->threads, COPIER_SCALING) * COPIER_BYTES_PER_SECOND),
                m->sharers * moved / (BUS_EFFICIENCY * m->rates.bytes_per_second));
}

bool serial_cost_favours_serving(element_type type, workload work, const serial_machine *m)
{
    double forwarded = serial_cost_forwarded(type, work, m);
    return forwarded > LEAST_SERVED_SECONDS && LEAST_GAIN * serial_cost_served(type, work, m) < forwarded;
}
