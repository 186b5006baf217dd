#include "shim/cost.h"

#include <stdatomic.h>

/* Flop rates are for double precision. */
#define CORE_FLOPS 40e9
#define DEVICE_FLOPS 15e12
#define RANK_BYTES_PER_SECOND 4e9
#define BUS_BYTES_PER_SECOND 25e9
#define CALL_SECONDS 3e-4
#define START_SECONDS 0.5
#define RANKS_PER_DEVICE 16
#define LEAST_MOVED_BYTES 1e6

double cost_saving(element_type type, workload work, int ranks, int devices)
{
    double flops = work.multiply_adds * (is_complex(type) ? 8 : 2) * (real_type(type) == TYPE_S ? 0.5 : 1);
    double bytes = work.elements_moved * (double)element_size(type);
    double packing = ranks * RANK_BYTES_PER_SECOND, bus = devices * BUS_BYTES_PER_SECOND;
    double on_cpu = flops * (work.cpu_handicap > 0 ? work.cpu_handicap : 1) / (ranks * CORE_FLOPS);
    return on_cpu -
           (CALL_SECONDS + bytes / (packing < bus ? packing : bus) + flops / (devices * DEVICE_FLOPS));
}

int likely_devices(int ranks)
{
    return (ranks + RANKS_PER_DEVICE - 1) / RANKS_PER_DEVICE;
}

bool cost_justifies_start(double saving)
{
    static _Atomic int64_t forgone_microseconds;
    forgone_microseconds += (int64_t)(saving * 1e6);
    return (double)atomic_load(&forgone_microseconds) >= START_SECONDS * 1e6;
}

bool cost_favours_mover(element_type type, int m, int n)
{
    return (double)m * n * (double)element_size(type) >= LEAST_MOVED_BYTES;
}
