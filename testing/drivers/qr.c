/* QR, LQ, least squares and singular values over random shapes, layouts, scales and conditioning: through
 * ScaLAPACK's names and the native interface, with operands in each kind of memory. */
#include "../support/bridge.h"
#include "../support/placement.h"
#include "../support/qr_call.h"
#include "../support/sweep.h"

static qr_case draw_distributed(dice *d, const char *routine)
{
    static const char *const routines[] = {"geqrf", "gelqf", "gels"};
    qr_case c = qr_draw(d, routine ? routine : routines[roll(d, 0, COUNT_OF(routines) - 1)]);
    c.m += least_distributed_order(), c.n += least_distributed_order();
    if (roll(d, 0, 1)) /* the last panel is then one tile, in the last row of devices */
        c.m = c.n = least_distributed_order() * roll(d, 2, 3);
    return c;
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    qr_case c = (forces_distribution() ? draw_distributed : qr_draw)(d, routine);
    qr_call x = qr_prepare(&c, whole_world_at_random(d));
    int64_t order = smaller(c.m, c.n) + 8;
    if (qr_is(&c, "gels") || qr_is(&c, "gesvd"))
        test_settings.device_memory = larger(
            test_settings.device_memory,
            300 * KIB + qr_is(&c, "gesvd") * (order * (5 * order + 1000) + 20000) * element_size(c.type));
    if (qr_is(&c, "geqpf")) /* it must fit whole */
        test_settings.device_memory = larger(test_settings.device_memory, 2 * MIB);
    bool is_native = !roll(d, 0, 2), is_moved = !roll(d, 0, 2);
    for (int i = 0; i < QR_OPERANDS; i++)
        operand_places[i] = is_moved ? (place)roll(d, 0, PLACES - 1) : IN_MALLOC;
    call_another_way = is_native ? call_natively : NULL;
    move_operands(x.operands);
    call_counts counted = qr_run(OURS, &x);
    bool has_run = (is_native || counted.device_calls == 1) &&
                   (took_asked_path() || (qr_is(&c, "gels") && c.input == ALL_ZERO));
    fetch_operands(x.operands);
    bool has_length = is_native || element_get(c.type, x.work) == x.lwork;
    const char *error = qr_error(&x);
    EXPECT(!error && has_length && has_run, "%s: p%c%s of %d x %d: %s", replay, letter_of(c.type), c.routine,
           c.m, c.n,
           error        ? error
           : has_length ? "the engine did not run"
                        : "WORK(1) is not stock's");
    grid_free(x.grid);
    qr_free(&x);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
