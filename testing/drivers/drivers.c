/* The drivers over random options and layouts. Unique results are compared with stock's; eigenvectors are
 * checked by their residuals and orthogonality. */
#include "../support/driver_check.h"
#include "../support/sweep.h"

static driver_case draw_distributed(dice *d, const char *routine)
{
    static const char *const of_lu[] = {"getrf", "gesv"}, *const of_eigensolver[] = {"syev",  "syevd",
                                                                                     "syevx", "syevr",
                                                                                     "sygvx", "sygvx"};
    const char *drawn = shares_eigensolver() ? of_eigensolver[roll(d, 0, COUNT_OF(of_eigensolver) - 1)]
                                             : of_lu[roll(d, 0, 1)];
    driver_case c = driver_draw(d, routine ? routine : drawn);
    bool is_square = c.m == c.n;
    c.n = least_distributed_order() + (shares_eigensolver() ? c.n - 2 : c.n % 20);
    c.m = is_square ? c.n : least_distributed_order() + c.m;
    c.il = roll(d, 1, c.n), c.iu = roll(d, c.il, c.n);
    return c;
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    driver_case c = (forces_distribution() ? draw_distributed : driver_draw)(d, routine);
    driver_call x = driver_prepare(&c, whole_world_at_random(d));
    if (driver_takes(&x, 'w'))
        test_settings.device_memory = larger(test_settings.device_memory, 4 * MIB);
    call_counts counted = driver_run(OURS, &x);
    bool has_run = counted.device_calls == 1 && took_asked_path();
    const char *error = driver_error(&x);
    EXPECT(!error && has_run, "%s: p%c%s of order %d: %s", replay, letter_of(c.type), x.name, c.n,
           error ? error : "the engine did not run");
    grid_free(x.grid);
    driver_free(&x);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
