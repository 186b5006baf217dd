#include "policy/cost.h"

#include "engine/heev.h"
#include "policy/rates.h"
#include "support/arithmetic.h"

#include <math.h>

/* The constants are fitted to scalift-bench's sweep on 1, 4 and 16 Xeon cores with an H100. Flop rates are
 * for double precision. */
#define CORE_BYTES_PER_SECOND 8e9
#define COPIER_BYTES_PER_SECOND 10e9
#define STAGING_EFFICIENCY 0.6 /* of the bus, in calls short enough for the choice to be open */
#define RANKS_PER_DEVICE 16

/* What the CPU does sooner stays there, so that a program with small matrices never waits for CUDA's start.
 */
#define LEAST_SERVED_SECONDS 4.5e-4

/* For each rank. ScaLAPACK copies fewer as fast. */
#define LEAST_COPIED_ELEMENTS (128.0 * 128)

enum { LEAST_SUMMED_SIDE = 128, LEAST_MOVED_BLOCK = 16 };

static const struct {
    double handicap; /* how many times slower than its gemm ScaLAPACK does this arithmetic */
    double seconds_per_surface;
    double seconds_per_column; /* for each level of its trees of messages */
} on_cpu[] = {[LIKE_GEMM] = {1, 4.5e-9, 0},
              [LIKE_TRIANGLE] = {1, 2.7e-9, 0.2e-6},
              [LIKE_SOLVES] = {1.1, 7e-9, 0.35e-6},
              [LIKE_CHOLESKY] = {1, 13e-9, 0.2e-6},
              [LIKE_LU] = {1, 19e-9, 1.6e-6},
              [LIKE_EIGENSOLVER] = {1, 53e-9, 2.6e-6},
              [LIKE_BISECTION] = {5.7, 143e-9, 4.9e-6},
              [LIKE_QR] = {1.1, 25e-9, 2e-6},
              [LIKE_PIVOTED_QR] = {5, 25e-9, 4e-6},
              [LIKE_REFLECTION] = {1, 4.5e-9, 0.3e-6},
              [LIKE_SVD] = {10, 12e-9, 10e-6},
              [LIKE_SINGULAR_VALUES] = {5.7, 143e-9, 4.9e-6}};

typedef struct {
    double least_seconds, seconds_per_column;
    double flops; /* at most, however fast its gemm is */
    bool is_on_one_device;
} device_costs;

static const device_costs in_two_stages = {0.6e-3, 15e-6, 25e12, true},
                          on_device[] = {[LIKE_GEMM] = {0.15e-3, 0, INFINITY, false},
                                         [LIKE_TRIANGLE] = {0.5e-3, 0.15e-6, INFINITY, false},
                                         [LIKE_SOLVES] = {0.1e-3, 0.75e-6, INFINITY, false},
                                         [LIKE_CHOLESKY] = {0.1e-3, 0.85e-6, 30e12, false},
                                         [LIKE_LU] = {0.15e-3, 2.6e-6, 18e12, true},
                                         [LIKE_EIGENSOLVER] = {0.65e-3, 9.3e-6, 4e12, true},
                                         [LIKE_BISECTION] = {0.65e-3, 9.3e-6, 4e12, true},
                                         [LIKE_QR] = {0.25e-3, 4.5e-6, 30e12, true},
                                         [LIKE_PIVOTED_QR] = {0.6e-3, 17e-6, 1.2e12, true},
                                         [LIKE_REFLECTION] = {0.15e-3, 0.85e-6, 30e12, true},
                                         [LIKE_SVD] = {1.5e-3, 20e-6, 30e12, true},
                                         [LIKE_SINGULAR_VALUES] = {0.65e-3, 20e-6, 5e12, true}};

machine nominal_machine(int ranks)
{
    return (machine){ranks, (ranks + RANKS_PER_DEVICE - 1) / RANKS_PER_DEVICE, 4, 1, {30e12, 20e12, 40e9}};
}

machine best_machine(int ranks, int vector_width, int threads)
{
    return (machine){ranks, ranks, vector_width, threads, {INFINITY, INFINITY, INFINITY}};
}

static bool is_eigenproblem(workload work)
{
    return work.kind == LIKE_EIGENSOLVER || work.kind == LIKE_BISECTION;
}

double cost_forwarded(element_type type, workload work, const machine *m)
{
    double levels = log2(m->ranks), cores = m->ranks * m->threads, surface = surface_of(type, work);
    return levels * (20e-6 + work.columns * on_cpu[work.kind].seconds_per_column) +
           bytes_of(type, work) / (cores * CORE_BYTES_PER_SECOND) +
           surface * on_cpu[work.kind].seconds_per_surface * (1 + levels / 2) / sqrt(cores) +
           flops_of(type, work) * on_cpu[work.kind].handicap / (core_flops(type, m->vector_width) * cores);
}

static double staging_rate(const machine *m, int devices)
{
    return fmin(m->ranks * m->threads * COPIER_BYTES_PER_SECOND,
                devices * STAGING_EFFICIENCY * m->rates.bytes_per_second);
}

static device_costs costs_of(workload work)
{
    return is_eigenproblem(work) && work.columns >= LEAST_TWO_STAGE_ORDER ? in_two_stages
                                                                          : on_device[work.kind];
}

device_time time_on_device(element_type type, workload work, device_rates rates)
{
    device_costs x = costs_of(work);
    double rate =
        is_single(type) ? fmin(rates.single_flops, 1.5 * x.flops) : fmin(rates.double_flops, x.flops);
    return (device_time){x.least_seconds + work.columns * x.seconds_per_column, flops_of(type, work) / rate};
}

double cost_served(element_type type, workload work, const machine *m)
{
    int devices = costs_of(work).is_on_one_device ? 1 : m->devices;
    device_time alone = time_on_device(type, work, m->rates);
    return alone.waiting + bytes_of(type, work) / staging_rate(m, devices) + alone.arithmetic / devices;
}

/* Its rate is known only on one H100, where LU reaches 16 TFLOP/s. The efficiency on several, the start and
 * the waits for each column are cautious guesses. */
double cost_cusolvermp(element_type type, workload work, const machine *m)
{
    const double efficiency = 0.6, start_seconds = 3;
    double rate = 16e12 * (is_single(type) ? 1.5 : 1);
    return start_seconds + bytes_of(type, work) / staging_rate(m, m->devices) +
           flops_of(type, work) / (efficiency * m->devices * rate) + work.columns * 30e-6;
}

/* All figures are cautious guesses. Each device receives the matrix about three and a half times, at the rate
 * of its bus if NCCL connects them, and takes part in two collectives for each panel. The start is a share of
 * NCCL's. */
double cost_shared_stages(element_type type, workload work, const machine *m, bool is_connected)
{
    const double efficiency = 0.8, start_seconds = 0.3, collective_seconds = 60e-6 + 10e-6 * m->devices;
    double received = 3.5 * work.columns * work.columns * (double)element_size(type);
    device_time alone = time_on_device(type, work, m->rates);
    return start_seconds + alone.waiting + bytes_of(type, work) / staging_rate(m, m->devices) +
           alone.arithmetic / (efficiency * m->devices) +
           (2 * work.columns / BAND * collective_seconds + received / m->rates.bytes_per_second) *
               (is_connected ? 1 : 8);
}

bool cost_favours_serving(element_type type, workload work, const machine *m)
{
    return work.kind == LIKE_COPY || fmax(LEAST_GAIN * cost_served(type, work, m), LEAST_SERVED_SECONDS) <
                                         cost_forwarded(type, work, m);
}

bool cost_is_negligible(element_type type, workload work, int ranks)
{
    machine m = nominal_machine(ranks);
    if (work.kind == LIKE_COPY)
        return work.elements_moved < LEAST_COPIED_ELEMENTS * ranks;
    return work.multiply_adds <= 0 || cost_forwarded(type, work, &m) < LEAST_SERVED_SECONDS;
}

bool cost_favours_local_sum(view to)
{
    return view_stored_rows(to).length >= LEAST_SUMMED_SIDE;
}

bool cost_favours_blocks(const view *from, const view *to)
{
    const axis all[] = {from->rows.layout, from->cols.layout, to->rows.layout, to->cols.layout};
    for (int i = 0; i < COUNT_OF(all); i++)
        if (all[i].block < LEAST_MOVED_BLOCK)
            return false;
    return true;
}
