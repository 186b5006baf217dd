/* What one rank records and allocates as the job grows, with the same work for each team. Runs on 64 ranks.
 * The functions below take the library's own calls, and pass them on. */
#include "../support/driver_call.h"
#include "../support/trial.h"

#include "comm/comm.h"
#include "matrix/panels.h"
#include "staging/staging.h"
#include "support/memory.h"

#include <math.h>
#include <stdio.h>

typedef struct {
    double operations, bytes, steps, links, bus;
} effort;

static effort seen;

void *allocate(int64_t count, int64_t size, fault *fault)
{
    seen.bytes += (double)(count * size);
    return REAL(allocate)(count, size, fault);
}

void staging_record(staging *s, lane_id direction, const transfers *all)
{
    seen.operations++;
    REAL(staging_record)(s, direction, all);
}

void runtime_record(runtime *r, lane_id lane, const task *work)
{
    seen.operations++;
    REAL(runtime_record)(r, lane, work);
}

void comm_record(comm_lane *lane, const exchange *x, const footprint *touches)
{
    seen.operations++;
    seen.links = lane->teams->transport.link_count;
    EXPECT(x->is_direct && x->collective.kind != ALL_TO_ALL, "not one of NCCL's own collectives");
    REAL(comm_record)(lane, x, touches);
}

view panel_strips(panel_pool *pool, view panel)
{
    seen.steps += !is_trial(pool->pipeline);
    return REAL(panel_strips)(pool, panel);
}

/* The most on any rank, but the sum of what crossed the buses. */
static effort measure(bool is_gemm, int side, int order)
{
    test_grid grid = grid_in_order("C", side, side);
    effort most = {0};
    if (grid.context >= 0) {
        trial t = trial_plain("gemm", TYPE_S, order, order, order);
        driver_case c = driver_plain("potrf", TYPE_S, order);
        t.block = c.block = 64;
        call_counts counted;
        seen = (effort){.steps = is_gemm ? order : 1};
        if (is_gemm) {
            trial_result result = trial_run(&t, on_grid(grid));
            EXPECT(result.is_correct, "%s", result.mismatch);
            counted = result.counted;
        } else {
            driver_call x = driver_prepare(&c, grid);
            counted = driver_run(OURS, &x);
            EXPECT(!x.info, "INFO is %d", x.info);
            driver_free(&x);
        }
        EXPECT(counted.device_calls == 1, "the engine did not run");
        most = seen;
        most.bus = (double)counted.bus_bytes / sizeof(float);
    }
    MPI_Allreduce(MPI_IN_PLACE, &most, 4, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &most.bus, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (my_rank == 0)
        printf("order %d on %d teams: %.0f operations, %.0f bytes, %.0f steps, %.0f links, %.0f elements on "
               "the buses\n",
               order, side * side, most.operations, most.bytes, most.steps, most.links, most.bus);
    grid_free(grid);
    return most;
}

static void grow_job(bool is_gemm)
{
    test_settings.ranks_per_device = 1;
    test_settings.transport = TRANSPORT_NCCL;
    test_settings.device_memory = 4 * MIB;
    effort first;
    for (int side = 2; side <= 8; side *= 2) {
        int order = 64 * (int)lround((is_gemm ? 8 : 16) * cbrt(side * side / 4.0));
        effort t = measure(is_gemm, side, order);
        first = side == 2 ? t : first;
        EXPECT(t.operations / t.steps <= 1.25 * first.operations / first.steps,
               "operations outgrow the steps");
        EXPECT(t.bytes <= 1.25 * first.bytes, "planning memory grows");
        EXPECT(t.links == 3, "%.0f links, and not those of all teams, rows and columns", t.links);
        /* Tiles on the diagonal go as rectangles around their chunks. */
        double triangle = order * (order + 1.0) / 2, corners = order * (order / t.steps) / 2;
        EXPECT(is_gemm || (t.bus >= 2 * triangle && t.bus <= 2 * (triangle + corners)),
               "an element crosses a bus twice");
    }
}

static void gemm(void)
{
    grow_job(true);
}

static void potrf(void)
{
    grow_job(false);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"gemm", gemm}, {"potrf", potrf}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
