/* Level 3 and redistribution against stock ScaLAPACK, over random options and layouts. */
#include "../support/sweep.h"
#include "../support/trial.h"

static void run_case(dice *d, const char *routine, const char *replay)
{
    trial t = trial_draw(d, routine);
    trial_grids grids = on_grid(grid_at_random(d));
    if (is_redistribution(&t)) {
        grids.source = grid_at_random(d);
        grids.cover = roll(d, 0, 1) ? grid_of_world() : grid_in_order("C", 1, world_size);
    }
    trial_expect(&t, grids, replay);
    grid_free(grids.target);
    if (is_redistribution(&t)) {
        grid_free(grids.source);
        grid_free(grids.cover);
    }
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
