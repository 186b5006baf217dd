/* The differential tests again, with operands in shared, device and managed memory: through the native
 * interface, and through ScaLAPACK's names with SCALIFT_DEVICE_POINTERS. */
#include "../support/bridge.h"
#include "../support/driver_check.h"
#include "../support/late_owner.h"
#include "../support/placement.h"
#include "../support/sweep.h"
#include "../support/trial.h"

/* One place for all, one for each operand, or one for each operand and rank. */
static void draw_places(dice *d)
{
    int variety = roll(d, 0, 5);
    place common = roll(d, 0, 1) ? IN_DEVICE_MEMORY : (place)roll(d, 0, PLACES - 1);
    dice own = {(uint64_t)roll(d, 0, 1 << 30) + (variety == 5 ? (uint64_t)my_rank : 0)};
    for (int i = 0; i < 3; i++)
        operand_places[i] = variety < 3 ? common : (place)roll(&own, 0, PLACES - 1);
}

static void run_level_3(dice *d, const char *replay)
{
    trial t = trial_draw(d, NULL);
    t.uses_c_form &= !call_another_way;
    trial_grids grids = on_grid(grid_at_random(d));
    bool has_two_grids = is_redistribution(&t) && roll(d, 0, 1);
    if (has_two_grids) {
        grids.source = grid_at_random(d);
        grids.cover = grid_of_world();
    }
    trial_result r = trial_run(&t, grids);
    EXPECT(r.is_correct && (call_another_way || r.counted.offloaded == r.took_part), "%s: %c%s: %s", replay,
           letter_of(t.type), t.routine, r.is_correct ? "the engine did not run" : r.mismatch);
    grid_free(grids.target);
    if (has_two_grids)
        grid_free(grids.source), grid_free(grids.cover);
}

static void run_driver(dice *d, const char *replay)
{
    driver_case c = driver_draw(d, NULL);
    call_another_way = has_native_form(c.routine) ? call_another_way : NULL;
    driver_call x = driver_prepare(&c, grid_of_world());
    if (driver_takes(&x, 'w'))
        test_settings.device_memory = larger(test_settings.device_memory, 8 * MIB);
    test_matrix operands[] = {x.a, x.b, x.z};
    move_operands(operands);
    driver_call moved = x;
    moved.a = operands[0], moved.b = operands[1], moved.z = operands[2];
    call_counts counted = driver_run(OURS, &moved);
    fetch_operands(operands);
    moved.a = x.a, moved.b = x.b, moved.z = x.z;
    const char *error = driver_error(&moved);
    EXPECT(!error && (call_another_way || counted.device_calls == 1), "%s: %c%s: %s", replay,
           letter_of(c.type), x.name, error ? error : "the engine did not run");
    grid_free(x.grid);
    driver_free(&x);
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    static bool has_begun;
    /* A GPU test that has used CUDA itself has no owner. */
    if (!has_begun && test_settings.backend == BACKEND_HOST)
        make_last_rank_the_owner();
    has_begun = true;
    draw_places(d);
    MUST_SUCCEED(scalift_set_asynchronous(test_handle(), roll(d, 0, 1)));
    /* Arrays are used where they lie only if the grid has one team. */
    test_settings.ranks_per_device = roll(d, 0, 1) ? SETTING_AUTO : test_settings.ranks_per_device;
    call_another_way = roll(d, 0, 2) ? call_natively : NULL;
    trial_before_call = move_operands;
    trial_after_call = fetch_operands;
    (roll(d, 0, 2) ? run_level_3 : run_driver)(d, replay);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
