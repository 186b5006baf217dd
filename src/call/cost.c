#include "call/cost.h"

#include "support/arithmetic.h"

#include <math.h>

/* Flop rates are for double precision. */
#define LANE_FLOPS 6e9
#define COPIER_BYTES_PER_SECOND 4e9
#define MESSAGE_BYTES_PER_SECOND 1e9 /* for each rank, with ScaLAPACK's packing */
#define RANKS_PER_DEVICE 16

/* The shortest call on a device, and the shortest redistribution, are about this long. */
#define DEVICE_CALL_SECONDS 1.5e-4
#define REDISTRIBUTION_CALL_SECONDS 2e-5

/* What the CPU does sooner stays there, so that a program with small matrices never waits for CUDA's start.
 */
#define LEAST_SERVED_SECONDS 5e-4

/* A call that touches fewer elements is negligible, whatever it does with them. */
#define LEAST_ELEMENTS 4096

enum { LEAST_SUMMED_SIDE = 128, LEAST_MOVED_BLOCK = 16 };

static const struct {
    double cpu_handicap;           /* how many times slower than its gemm ScaLAPACK does this arithmetic */
    double cpu_seconds_per_column; /* for each level of its trees of messages */
    double device_flops;           /* at most, however fast its gemm is */
    double device_seconds_per_column;
    bool is_on_one_device;
} kinds[] = {[LIKE_GEMM] = {1, 0, INFINITY, 0, false},
             [LIKE_CHOLESKY] = {1.3, 0.5e-6, 30e12, 0.7e-6, false},
             [LIKE_LU] = {1.5, 6e-6, 18e12, 3e-6, true},
             [LIKE_EIGENSOLVER] = {4, 14e-6, 4e12, 10e-6, true},
             [LIKE_TWO_STAGES] = {4, 14e-6, 25e12, 15e-6, true},
             [LIKE_QR] = {2, 5e-6, 30e12, 9e-6, true},
             [LIKE_REFLECTION] = {1.5, 1e-6, 30e12, 0.5e-6, true},
             [LIKE_SVD] = {15, 40e-6, 10e12, 30e-6, true},
             [LIKE_COPY] = {0}};

machine nominal_machine(int ranks)
{
    return (machine){ranks, (ranks + RANKS_PER_DEVICE - 1) / RANKS_PER_DEVICE, 4, 1, {30e12, 20e12, 25e9}};
}

machine best_machine(int ranks, int vector_width, int threads)
{
    return (machine){ranks, ranks, vector_width, threads, {INFINITY, INFINITY, INFINITY}};
}

static double bytes_of(element_type type, workload work)
{
    return work.elements_moved * (double)element_size(type);
}

static bool is_single(element_type type)
{
    return real_type(type) == TYPE_S;
}

double cost_forwarded(element_type type, workload work, const machine *m)
{
    double levels = log2(m->ranks);
    double traffic = bytes_of(type, work) /
                     (m->ranks > 1 ? m->ranks * MESSAGE_BYTES_PER_SECOND : 2 * COPIER_BYTES_PER_SECOND);
    return 4e-6 + levels * (work.kind == LIKE_COPY ? 4e-6 : 20e-6) + traffic +
           levels * work.columns * kinds[work.kind].cpu_seconds_per_column +
           flops_of(type, work) * kinds[work.kind].cpu_handicap /
               ((is_single(type) ? 2 : 1) * LANE_FLOPS * m->vector_width * m->ranks * m->threads);
}

static double staging_rate(const machine *m, int devices)
{
    return fmin(m->ranks * m->threads * COPIER_BYTES_PER_SECOND, devices * m->rates.bytes_per_second);
}

double cost_served(element_type type, workload work, const machine *m)
{
    if (work.kind == LIKE_COPY)
        return (m->ranks > 1 ? REDISTRIBUTION_CALL_SECONDS : 0) + m->ranks * 3e-6 +
               bytes_of(type, work) /
                   (m->ranks * (m->ranks > 1 ? 2 * MESSAGE_BYTES_PER_SECOND : 1.5 * COPIER_BYTES_PER_SECOND));
    int devices = kinds[work.kind].is_on_one_device ? 1 : m->devices;
    double rate = fmin(is_single(type) ? m->rates.single_flops : m->rates.double_flops,
                       kinds[work.kind].device_flops * (is_single(type) ? 1.5 : 1));
    return DEVICE_CALL_SECONDS + bytes_of(type, work) / staging_rate(m, devices) +
           flops_of(type, work) / (devices * rate) +
           work.columns * kinds[work.kind].device_seconds_per_column;
}

/* Its rate is known only on one H100, where LU reaches 16 TFLOP/s and the eigensolver 6; that always forms
 * all vectors. The efficiency on several, the start and the waits for each column are cautious guesses. */
double cost_distributed(element_type type, workload work, const machine *m)
{
    const double efficiency = 0.6, start_seconds = 3;
    bool is_eigen = work.kind == LIKE_EIGENSOLVER || work.kind == LIKE_TWO_STAGES;
    if (is_eigen)
        work = work_of_eigenproblem((int64_t)work.columns, false, true);
    double rate = (is_eigen ? 6e12 : 16e12) * (is_single(type) ? 1.5 : 1);
    return start_seconds + bytes_of(type, work) / staging_rate(m, m->devices) +
           flops_of(type, work) / (efficiency * m->devices * rate) +
           work.columns * (is_eigen ? 100e-6 : 30e-6);
}

bool cost_favours_serving(element_type type, workload work, const machine *m)
{
    return fmax(cost_served(type, work, m), work.kind == LIKE_COPY ? 0 : LEAST_SERVED_SECONDS) <
           cost_forwarded(type, work, m);
}

bool cost_is_negligible(element_type type, workload work, int ranks)
{
    machine m = nominal_machine(ranks);
    bool is_copy = work.kind == LIKE_COPY;
    return work.elements_moved < LEAST_ELEMENTS || (!is_copy && work.multiply_adds <= 0) ||
           cost_forwarded(type, work, &m) < (!is_copy    ? LEAST_SERVED_SECONDS
                                             : ranks > 1 ? 1.5 * REDISTRIBUTION_CALL_SECONDS
                                                         : REDISTRIBUTION_CALL_SECONDS / 2);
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
