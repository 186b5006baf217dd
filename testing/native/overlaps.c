/* Operands that overlap. Under ScaLAPACK's names the answer is stock's; the native interface reads its inputs
 * as they were. */
#include "../support/bridge.h"
#include "../support/driver_check.h"
#include "../support/placement.h"
#include "../support/sweep.h"
#include "../support/trial.h"

static void run_level_3(dice *d, const char *replay)
{
    trial t = trial_draw(d, NULL);
    t.m %= 150, t.n %= 150, t.k %= 150;
    t.one_array = t.overlaps = true;
    t.b_is_a = false;
    t.reads_copies = roll(d, 0, 1);
    t.uses_c_form &= !t.reads_copies;
    operand_places[0] = (place)roll(d, 0, PLACES - 1);
    call_another_way = t.reads_copies ? call_natively : NULL;
    trial_before_call = t.reads_copies ? move_operands : NULL;
    trial_after_call = t.reads_copies ? fetch_operands : NULL;
    test_grid grid = grid_at_random(d);
    trial_result r = trial_run(&t, on_grid(grid));
    EXPECT(r.is_correct, "%s: %c%s%s: %s", replay, letter_of(t.type), t.routine,
           t.reads_copies ? ", native" : "", r.mismatch);
    grid_free(grid);
}

/* B or Z is given A's array. */
static void run_driver(dice *d, const char *replay)
{
    static const char *const routines[] = {"potrs", "posv", "getrs", "gesv", "sygst", "syev", "trtrs"};
    driver_case c = driver_plain(routines[roll(d, 0, COUNT_OF(routines) - 1)],
                                 (element_type)roll(d, TYPE_S, TYPE_Z), roll(d, 40, 70));
    c.nrhs = c.n;
    bool is_native = roll(d, 0, 1);
    test_settings.device_memory = larger(test_settings.device_memory, 8 * MIB);
    call_another_way = NULL;
    driver_call x = driver_prepare(&c, grid_of_world()), aliased = x;
    aliased.b.data = aliased.z.data = x.a.data;
    if (!is_native) {
        EXPECT(!driver_run(OURS, &aliased).offloaded, "%s: %s was not left to stock", replay, x.name);
    } else if (driver_takes(&x, 'w')) {
        call_another_way = call_natively;
        test_matrix before = matrix_copy(&x.a);
        driver_run(OURS, &aliased);
        memcpy(x.z.data, x.a.data, x.a.bytes);
        memcpy(x.a.data, before.data, x.a.bytes);
        aliased.z = x.z, aliased.b = x.b;
        const char *error = driver_error(&aliased);
        EXPECT(!error, "%s: vectors in the place of a: %s", replay, error);
        matrix_free(&before);
    }
    grid_free(x.grid);
    driver_free(&x);
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    (roll(d, 0, 7) ? run_level_3 : run_driver)(d, replay);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
