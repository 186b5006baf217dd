#include "call/cost.h"

#include "support/arithmetic.h"
#include "support/report.h"

#include <stdatomic.h>

/* Flop rates are for double precision. */
#define CORE_FLOPS 40e9
#define RANK_BYTES_PER_SECOND 4e9
#define BUS_BYTES_PER_SECOND 25e9
#define CALL_SECONDS 3e-4
#define RANKS_PER_DEVICE 16

/* Below these, the mover's messages and runs are too short to beat ScaLAPACK's. */
#define LEAST_MOVED_BYTES_PER_RANK 4e5
enum { LEAST_MOVED_SIDE = 128, LEAST_MOVED_BLOCK = 16 };

static const struct {
    double cpu_handicap; /* how many times slower than its gemm ScaLAPACK does this arithmetic */
    double device_flops, device_seconds_per_column;
    bool is_on_one_device;
} kinds[] = {[LIKE_GEMM] = {1, 15e12, 0, false},
             [LIKE_CHOLESKY] = {1.3, 10e12, 1e-6, false},
             [LIKE_LU] = {1.5, 8e12, 4e-6, true},
             [LIKE_EIGENSOLVER] = {4, 2.5e12, 15e-6, true}};

workload work_of_solves(int64_t n, int64_t sides, bool has_two_triangles)
{
    double square = (double)n * (double)n, elements = (double)n * (double)sides;
    return (workload){elements * (double)n, (has_two_triangles ? square : square / 2) + 2 * elements};
}

workload work_of_cholesky(int64_t n, int64_t sides)
{
    double order = (double)n, triangle = order * order / 2;
    workload solves = work_of_solves(n, sides, false);
    return (workload){solves.multiply_adds + triangle * order / 3, solves.elements_moved + triangle,
                      LIKE_CHOLESKY, order};
}

workload work_of_lu(int64_t m, int64_t n, int64_t sides)
{
    double steps = (double)smaller(m, n), elements = (double)n * (double)sides;
    return (workload){steps * steps * ((double)larger(m, n) / 2 - steps / 6) + elements * (double)n,
                      2 * (double)m * (double)n + 2 * elements, LIKE_LU, steps};
}

workload work_of_inverse(int64_t n, bool is_from_cholesky)
{
    double order = (double)n, square = order * order;
    return (workload){square * order / (is_from_cholesky ? 3 : 6), square, LIKE_CHOLESKY, order};
}

workload work_of_reduction(int64_t n)
{
    double order = (double)n, square = order * order;
    return (workload){square * order / 2, 1.5 * square, LIKE_CHOLESKY, order};
}

/* In units of n^3 multiply-adds: 2/3 to reach tridiagonal form, 5/3 more for vectors. */
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors)
{
    double order = (double)n, square = order * order, thirds = wants_all_vectors ? 7 : 2;
    return (workload){thirds / 3 * square * order, (is_generalized ? 2.5 : 1.5) * square, LIKE_EIGENSOLVER,
                      order};
}

double cost_flops(element_type type, workload work)
{
    return work.multiply_adds * (is_complex(type) ? 8 : 2);
}

static double in_double_precision(element_type type, workload work)
{
    return cost_flops(type, work) * (real_type(type) == TYPE_S ? 0.5 : 1);
}

double cost_on_devices(element_type type, workload work, int ranks, int devices)
{
    devices = kinds[work.kind].is_on_one_device ? 1 : devices;
    double bytes = work.elements_moved * (double)element_size(type);
    double packing = ranks * RANK_BYTES_PER_SECOND, bus = devices * BUS_BYTES_PER_SECOND;
    return CALL_SECONDS + bytes / (packing < bus ? packing : bus) +
           in_double_precision(type, work) / (devices * kinds[work.kind].device_flops) +
           work.columns * kinds[work.kind].device_seconds_per_column;
}

double cost_saving(element_type type, workload work, int ranks, int devices)
{
    return in_double_precision(type, work) * kinds[work.kind].cpu_handicap / (ranks * CORE_FLOPS) -
           cost_on_devices(type, work, ranks, devices);
}

int likely_devices(int ranks)
{
    return (ranks + RANKS_PER_DEVICE - 1) / RANKS_PER_DEVICE;
}

static _Atomic int64_t forgone_microseconds, estimated_microseconds;

bool cost_justifies_start(double saving)
{
    double forgone = 1e-6 * (double)atomic_load(&forgone_microseconds);
    double estimated = 1e-6 * (double)atomic_load(&estimated_microseconds);
    /* How far the estimates have fallen short on this CPU; the constant keeps a few short calls from
     * counting. */
    double correction = (forgone + START_SECONDS / 10) / (estimated + START_SECONDS / 10);
    return forgone + saving * correction >= START_SECONDS;
}

void cost_add_forgone(double measured, double estimated)
{
    forgone_microseconds += (int64_t)(1e6 * measured);
    estimated_microseconds += (int64_t)(1e6 * estimated);
}

bool cost_favours_mover(element_type type, int64_t m, int64_t n, int ranks)
{
    double bytes = (double)m * (double)n * (double)element_size(type);
    return m >= LEAST_MOVED_SIDE && n >= LEAST_MOVED_SIDE &&
           bytes >= LEAST_MOVED_BYTES_PER_RANK * (ranks + 2);
}

bool cost_favours_blocks(const view *from, const view *to)
{
    const axis all[] = {from->rows.layout, from->cols.layout, to->rows.layout, to->cols.layout};
    for (int i = 0; i < COUNT_OF(all); i++)
        if (all[i].block < LEAST_MOVED_BLOCK)
            return false;
    /* On one process row ScaLAPACK transposes whole columns, about as fast. */
    return !from->transposed || from->rows.layout.procs > 1;
}
