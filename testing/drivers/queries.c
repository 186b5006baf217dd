/* Workspace queries. Runs on 4 ranks. */
#include "../support/driver_check.h"

#include "support/report.h"

#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 1 << 16, GUARD = 0x5A };

static void *guarded(void *old, size_t bytes)
{
    free(old);
    return memset(malloc(bytes + GUARD_BYTES), GUARD, bytes + GUARD_BYTES);
}

static bool is_intact(const void *array, size_t bytes)
{
    const char *guard = (const char *)array + bytes;
    return *guard == GUARD && memcmp(guard, guard + 1, GUARD_BYTES - 1) == 0;
}

static int64_t first_of(element_type type, const void *work)
{
    return (int64_t)creal(element_get(type, work));
}

/* With work arrays exactly as long as the query says, stock gets small problems right. */
static void lengths_suffice(void)
{
    static const char *const routines[] = {"syev", "syevd", "syevx", "syevr", "sygvx"};
    test_grid grids[] = {grid_of_world(), grid_in_order("R", 1, 4), grid_in_order("R", 4, 1)};
    dice d = {11};
    for (int i = 0; i < 600; i++) {
        driver_case c =
            driver_plain(routines[i % 5], (element_type)roll(&d, TYPE_S, TYPE_Z), roll(&d, 4, 50));
        c.block = roll(&d, 1, 64), c.uplo = roll_letter(&d, "LU");
        driver_call x = driver_prepare(&c, grids[i % 3]);
        int stocks[] = {x.lwork, x.lrwork, x.liwork};
        x.lwork = x.lrwork = x.liwork = -1;
        test_settings.offload = i % 2 ? OFFLOAD_ALWAYS : OFFLOAD_AUTO;
        driver_run(OURS, &x);
        x.lwork = (int)first_of(c.type, x.work);
        x.lrwork = stocks[1] ? (int)first_of(real_type(c.type), x.rwork) : 0;
        x.liwork = stocks[2] ? *x.iwork : 0;
        EXPECT(!x.info && x.lwork >= stocks[0] && x.lrwork >= stocks[1] && x.liwork >= stocks[2],
               "case %d: less than stock asks for", i);
        size_t bytes[] = {(size_t)(x.lwork * element_size(c.type)),
                          (size_t)(x.lrwork * element_size(real_type(c.type))),
                          (size_t)x.liwork * sizeof(int)};
        x.work = guarded(x.work, bytes[0]), x.rwork = guarded(x.rwork, bytes[1]),
        x.iwork = guarded(x.iwork, bytes[2]);
        driver_run(STOCK, &x);
        MPI_Bcast(x.w, c.n, MPI_DOUBLE, 0,
                  MPI_COMM_WORLD); /* stock's syevd leaves that out for a single block */
        const char *error = eigenpairs_error(&x);
        EXPECT(!error && is_intact(x.work, bytes[0]) && is_intact(x.rwork, bytes[1]) &&
                   is_intact(x.iwork, bytes[2]),
               "case %d: p%c%s of order %d in blocks of %d: %s", i, letter_of(c.type), x.name, c.n, c.block,
               error ? error : "stock wrote past a work array");
        driver_free(&x);
    }
}

/* Of a small call's arrays, on one rank, for a matrix of another order. */
static driver_call query_for(const char *routine, element_type type, int n, test_grid alone)
{
    driver_case c = driver_plain(routine, type, 8);
    driver_call x = driver_prepare(&c, alone);
    x.is.n = n;
    for (int i = 0; i < 3; i++)
        x.a.descriptor[(int[]){2, 3, 8}[i]] = x.z.descriptor[(int[]){2, 3, 8}[i]] = n;
    x.lwork = x.lrwork = x.liwork = -1;
    driver_run(OURS, &x);
    return x;
}

static void long_lengths(void)
{
    test_grid alone = grid_in_order("R", 1, 1);
    if (alone.context < 0)
        return;
    for (int n = 2890; n < 2910; n++) {
        driver_call single = query_for("syevr", TYPE_C, n, alone),
                    exact = query_for("syevr", TYPE_Z, n, alone);
        EXPECT(first_of(TYPE_S, single.rwork) >= first_of(TYPE_D, exact.rwork), "order %d is rounded down",
               n);
        driver_free(&single), driver_free(&exact);
    }
    driver_call x = query_for("syevd", TYPE_Z, 27000, alone);
    EXPECT(!x.info && first_of(TYPE_Z, x.work) > 0 && first_of(TYPE_D, x.rwork) > 0 && *x.iwork > 0,
           "the lengths are unusable");
    driver_free(&x);
}

static void are_counted_apart(void)
{
    test_settings.report = true;
    driver_case c = driver_plain("syevd", TYPE_D, 200);
    driver_call x = driver_prepare(&c, grid_of_world());
    x.lwork = -1;
    driver_run(OURS, &x);
    const tally *t = report_tallies();
    EXPECT(t && t->calls == 1 && t->queries == 1 && !t->reasons[0].text, "a query counts as not served");
    test_settings.report = false;
    driver_free(&x);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"lengths-suffice", lengths_suffice},
                                   {"long-lengths", long_lengths},
                                   {"counted-apart", are_counted_apart}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
