/* The algorithms on a matrix that is dealt out over the devices. Runs on 4, 5 or 6 ranks. */
#include "../support/driver_check.h"
#include "../support/trial.h"

#include "matrix/matrix.h"

static int distributed_moves;

/* Takes the library's own calls. */
view move_in(pipeline *p, device_layout layout, view host)
{
    distributed_moves += layout.rows * layout.cols == world_size;
    return REAL(move_in)(p, layout, host);
}

/* The matrices fit the devices together, and no one alone. */
static int order_for(element_type type)
{
    return type == TYPE_S ? 603 : type == TYPE_Z ? 301 : 427;
}

static test_grid prepare(void)
{
    test_settings.ranks_per_device = 1;
    test_settings.device_memory = 1800 * KIB;
    return grid_of_world();
}

static void drivers(void)
{
    static const char *const routines[] = {"potrf", "posv", "potrs", "trtri", "potri", "lauum", "sygst"};
    test_grid grid = prepare();
    for (int i = 0; i < 3 * COUNT_OF(routines); i++) {
        int round = i / COUNT_OF(routines), routine = i % COUNT_OF(routines);
        element_type type = (element_type)((routine + 3 * round) % 4);
        driver_case c = driver_plain(routines[routine], type, order_for(type));
        c.uplo = "LUL"[round];
        c.diag = round == 1 && routine == 3 ? 'U' : 'N';
        c.ibtype = 1 + round;
        c.nrhs = c.n / 2;
        c.block = 24;
        driver_call x = driver_prepare(&c, grid);
        distributed_moves = 0;
        EXPECT(driver_run(OURS, &x).device_calls == 1 && distributed_moves, "case %d: %s was not distributed",
               i, x.name);
        const char *error = driver_error(&x);
        EXPECT(!error, "case %d: %s: %s", i, x.name, error);
        driver_free(&x);
    }
}

static void triangles(void)
{
    test_grid grid = prepare();
    for (int i = 0; i < 16; i++) {
        element_type type = (element_type)(i / 2 % 4);
        int order = order_for(type);
        trial t = trial_plain(i % 2 ? "trmm" : "trsm", type, i / 8 ? order / 2 : order,
                              i / 8 ? order : order / 2, 0);
        t.side = "LR"[i / 8], t.uplo = "LU"[i / 2 % 2], t.transa = "NTC"[i % 3], t.diag = "NU"[i / 3 % 2];
        distributed_moves = 0;
        trial_expect(&t, on_grid(grid), "distributed");
        EXPECT(distributed_moves, "case %d was not distributed", i);
    }
}

/* A bad minor in the left half is found before anything is written. */
static void bad_minor(void)
{
    test_grid grid = prepare();
    for (int bad = 100; bad < order_for(TYPE_D); bad += 300) {
        driver_case c = driver_plain("potrf", TYPE_D, order_for(TYPE_D));
        driver_call x = driver_prepare(&c, grid);
        driver_set(&x, 'A', bad, bad, -1);
        distributed_moves = 0;
        call_counts counted = driver_run(OURS, &x);
        EXPECT(distributed_moves && x.info == bad + 1, "INFO is %d for a bad minor of order %d", x.info,
               bad + 1);
        EXPECT(counted.offloaded == (bad > c.n / 2), "minor %d took the wrong path", bad + 1);
        driver_free(&x);
    }
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"drivers", drivers}, {"triangles", triangles}, {"bad-minor", bad_minor}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
