/* The drivers over random options and layouts. Unique results are compared with stock's; eigenvectors are
 * checked by their residuals and orthogonality. */
#include "../support/driver_check.h"
#include "../support/sweep.h"

static void run_case(dice *d, const char *routine, const char *replay)
{
    driver_case c = driver_draw(d, routine);
    driver_call x = driver_prepare(&c, whole_world_at_random(d));
    bool needs_one_device = driver_takes(&x, 'w') || (driver_takes(&x, 'p') && !driver_takes(&x, 'o'));
    if (needs_one_device)
        test_settings.device_memory = larger(test_settings.device_memory, 4 * MIB);
    call_counts counted = driver_run(OURS, &x);
    const char *error = driver_error(&x);
    EXPECT(!error && counted.device_calls == 1, "%s: p%c%s of order %d: %s", replay, letter_of(c.type),
           x.name, c.n, error ? error : "the engine did not run");
    grid_free(x.grid);
    driver_free(&x);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
