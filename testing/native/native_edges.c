/* The native interface's own promises. Runs on 4 ranks. */
#include "../support/placement.h"
#include "../support/trial.h"

#include "interpose/blacs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { N = 100, BLOCK = 16 };

/* Three N x N matrices on a 2 x 2 grid. Element (i, j) of the first two is 1 + [i = j]. */
typedef struct {
    scalift_handle *handle;
    scalift_grid *grid;
    scalift_matrix layout;
    test_matrix x[3];
    char *on_host[3];
} setup;

static setup set_up(scalift_handle *handle, place where)
{
    setup s = {handle};
    MUST_SUCCEED(scalift_grid_create(handle, MPI_COMM_WORLD, 2, 2, SCALIFT_COLUMN_MAJOR, &s.grid));
    MUST_SUCCEED(scalift_matrix_init(&s.layout, s.grid, SCALIFT_DOUBLE, N, N, BLOCK, BLOCK, 0, 0, 0));
    test_grid grid = grid_in_order("C", 2, 2);
    for (int i = 0; i < 3; i++) {
        test_matrix *a = &s.x[i];
        *a = matrix_in_blocks(TYPE_D, grid, N, N, BLOCK);
        for (int e = 0; e < a->ld * a->cols.local_count; e++)
            ((double *)a->data)[e] = i < 2 ? 1 + (a->rows.global[e % a->ld] == a->cols.global[e / a->ld]) : 0;
        s.on_host[i] = move_to(a, where);
    }
    EXPECT(s.layout.ld == s.x[0].ld && scalift_numroc(N, BLOCK, grid.col, 0, 2) == s.x[0].cols.local_count,
           "wrong local sizes");
    return s;
}

/* Whether the third matrix is `diagonal` on its diagonal and `elsewhere` off it. Ends the setup. */
static bool result_is(setup *s, double diagonal, double elsewhere)
{
    bool is_right = true;
    for (int i = 0; i < 3; i++)
        bring_back(&s->x[i], s->on_host[i]);
    const test_matrix *c = &s->x[2];
    for (int e = 0; e < c->ld * c->cols.local_count; e++)
        is_right &= ((double *)c->data)[e] ==
                    (c->rows.global[e % c->ld] == c->cols.global[e / c->ld] ? diagonal : elsewhere);
    MUST_SUCCEED(scalift_grid_destroy(s->grid));
    return is_right;
}

static const double one = 1, zero = 0;

#define WHOLE(s, i) (s).x[i].data, 1, 1, &(s).layout
#define MULTIPLY(s) \
    scalift_gemm((s).handle, 'n', 'N', N, N, N, &one, WHOLE(s, 0), WHOLE(s, 1), &zero, WHOLE(s, 2))

static void bad_arguments(void)
{
    setup s = set_up(test_handle(), IN_DEVICE_MEMORY);
    scalift_handle *h = s.handle;
    scalift_matrix other = s.layout;
    int64_t info = -7;
    EXPECT_INVALID("transb",
                   scalift_gemm(h, 'N', '?', N, N, N, &one, WHOLE(s, 0), WHOLE(s, 1), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("a needs columns 1 to 101", scalift_gemm(h, 'N', 'N', N, N, N + 1, &one, WHOLE(s, 0),
                                                            WHOLE(s, 1), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("-1 rows", scalift_geadd(h, 'N', -1, N, &one, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("alpha is null",
                   scalift_geadd(h, 'N', N, N, my_rank == 2 ? NULL : &one, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("different arguments",
                   scalift_syrk(h, 'L', 'N', N - (my_rank == 1), N, &one, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("descc is null",
                   scalift_syrk(h, 'L', 'N', N, N, &one, WHOLE(s, 0), &zero, s.x[2].data, 1, 1, NULL));
    EXPECT_INVALID("b is null", scalift_gemr2d(h, N, N, WHOLE(s, 0), my_rank ? s.x[2].data : NULL, 1, 1,
                                               &other, MPI_COMM_WORLD));
    EXPECT_INVALID("descc is null", scalift_gemm(h, 'N', 'N', N, N, N, &one, WHOLE(s, 0), WHOLE(s, 1), &zero,
                                                 s.x[2].data, 1, 1, my_rank == 1 ? NULL : &other));
    EXPECT_INVALID("b's first row is 0", scalift_trsm(h, 'L', 'L', 'N', 'N', N, N, &one, WHOLE(s, 0),
                                                      s.x[2].data, my_rank != 1, 1, &other));
    EXPECT_INVALID("different arguments",
                   scalift_geadd(h, 'T', my_rank ? N : 0, N, &one, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT_INVALID("different arguments",
                   scalift_syrk(h, 'L', 'N', N, N, my_rank ? &one : &zero, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT_INVALID(
        "beta is 0 at (0, 0) of the grid, and 0.25 at (0, 1)",
        scalift_syrk(h, 'L', 'N', N, N, &one, WHOLE(s, 0), &(double){my_rank == 2 ? 0.25 : 0}, WHOLE(s, 2)));
    EXPECT_INVALID("alpha is 1 at (0, 0) of the grid, and 3 at (0, 1)",
                   scalift_shift(h, N, &(double){1 + my_rank}, WHOLE(s, 2)));
    EXPECT_INVALID("uplo is 'L' at (0, 0) of the grid, and 'U' at (1, 1)",
                   scalift_potrf(h, my_rank == 3 ? 'u' : 'L', N, WHOLE(s, 2), &info));
    if (my_rank == 1)
        MUST_SUCCEED(scalift_begin_workspace_query(h));
    EXPECT_INVALID("different arguments", MULTIPLY(s));
    if (my_rank == 1)
        MUST_SUCCEED(scalift_end_workspace_query(h, &(size_t){0}, &(size_t){0}));
    EXPECT_INVALID("order", scalift_grid_create(h, MPI_COMM_WORLD, 2, 2, (scalift_order)(my_rank % 2),
                                                &(scalift_grid *){0}));
    EXPECT_INVALID("2^56", scalift_matrix_init(&other, s.grid, SCALIFT_DOUBLE, INT64_C(1) << 32,
                                               INT64_C(1) << 32, 1, 1, 0, 0, 0));
    other.ld -= my_rank == 3;
    EXPECT_INVALID("a's leading dimension", scalift_potrf(h, 'L', N, s.x[2].data, 1, 1, &other, &info));
    other = s.layout, other.type = SCALIFT_FLOAT;
    EXPECT_INVALID("descb's type",
                   scalift_trsm(h, 'L', 'L', 'N', 'N', N, N, &one, WHOLE(s, 0), s.x[2].data, 1, 1, &other));
    EXPECT_INVALID("info is null", scalift_potrf(h, 'L', N, WHOLE(s, 2), NULL));
    EXPECT_INVALID("ipiv(2) is 3, and must be from 1 to 2",
                   scalift_getrs(h, 'N', 2, 2, WHOLE(s, 0), (int64_t[]){1, 3}, WHOLE(s, 2)));
    EXPECT_INVALID("handle is null", scalift_potrf(NULL, 'L', N, WHOLE(s, 2), &info));
    EXPECT_INVALID("block size", scalift_matrix_init(&other, s.grid, SCALIFT_DOUBLE, N, N, 0, 1, 0, 0, 0));
    EXPECT_INVALID("rows x cols", scalift_grid_create(h, MPI_COMM_WORLD, my_rank ? 2 : 3, 2,
                                                      SCALIFT_ROW_MAJOR, &(scalift_grid *){0}));
    EXPECT_INVALID("device is 99", scalift_create(&h, 99, NULL));
    EXPECT_INVALID("did not come from", scalift_free(&info));
    EXPECT_INVALID("math", scalift_set_math(h, (scalift_math)9));
    EXPECT(info == -7 && h == s.handle && other.type == SCALIFT_FLOAT && result_is(&s, 0, 0),
           "something has changed");
}

/* Each mistake is one rank's alone, and the others must hear of it. */
static void bad_descriptors(void)
{
    setup s = set_up(test_handle(), IN_MALLOC), elsewhere = set_up(test_handle(), IN_MALLOC);
    scalift_matrix no_grid = s.layout, other_type = s.layout;
    no_grid.grid = NULL;
    other_type.type = SCALIFT_FLOAT;
    const scalift_matrix *const mistakes[] = {NULL, &no_grid, &other_type};
    for (int i = 0; i < COUNT_OF(mistakes); i++) {
#define SPOILT(k) s.x[k].data, 1, 1, my_rank == i + 1 ? mistakes[i] : &s.layout
        EXPECT_INVALID("", scalift_gemr2d(s.handle, N, N, WHOLE(s, 0), SPOILT(2), MPI_COMM_WORLD));
        EXPECT_INVALID(
            "", scalift_trmr2d(s.handle, 'L', 'N', N, N, SPOILT(0), WHOLE(elsewhere, 2), MPI_COMM_WORLD));
        EXPECT_INVALID(
            "", scalift_gemm(s.handle, 'N', 'N', N, N, N, &one, SPOILT(0), WHOLE(s, 1), &zero, WHOLE(s, 2)));
        EXPECT_INVALID("", scalift_trsm(s.handle, 'L', 'L', 'N', 'N', N, N, &one, SPOILT(0), WHOLE(s, 2)));
        EXPECT_INVALID("", scalift_posv(s.handle, 'L', N, N, SPOILT(0), WHOLE(s, 2), &(int64_t){0}));
    }
    scalift_vector column;
    MUST_SUCCEED(scalift_vector_column(&column, &s.layout, 1, 1));
    EXPECT_INVALID("descx is null", scalift_axpy(s.handle, N, &one, s.x[0].data, my_rank ? &column : NULL,
                                                 s.x[2].data, &column));
    EXPECT_INVALID("handle is null",
                   scalift_potrf(my_rank ? s.handle : NULL, 'L', N, WHOLE(s, 0), &(int64_t){0}));
    EXPECT_INVALID("outputs a and b overlap",
                   scalift_posv(s.handle, 'L', N, 1, WHOLE(s, 2), WHOLE(s, 2), &(int64_t){0}));
    EXPECT(result_is(&s, 0, 0) && result_is(&elsewhere, 0, 0), "something has changed");
}

/* The largest eigenvalue overflows. */
static void no_convergence(void)
{
    setup s = set_up(test_handle(), IN_MALLOC);
    double values[N];
    MUST_SUCCEED(scalift_geadd(s.handle, 'N', N, N, &(double){5e307}, WHOLE(s, 0), &zero, WHOLE(s, 1)));
    EXPECT_FAILURE(SCALIFT_NO_CONVERGENCE, "converge",
                   scalift_syevd(s.handle, 'V', 'L', N, WHOLE(s, 1), values, WHOLE(s, 2)));
    EXPECT(result_is(&s, 0, 0), "z has changed");
}

static void without_a_gpu(void)
{
    scalift_handle *handle;
    int device;
    MUST_SUCCEED(scalift_create(&handle, SCALIFT_DEVICE_CPU, NULL));
    MUST_SUCCEED(scalift_get_device(handle, &device));
    setup s = set_up(handle, IN_MALLOC);
    MUST_SUCCEED(MULTIPLY(s));
    EXPECT(device == SCALIFT_DEVICE_CPU && result_is(&s, N + 3, N + 2), "wrong product");
    MUST_SUCCEED(scalift_destroy(handle));
}

static void own_workspace(void)
{
    test_settings.ranks_per_device = 2;
    setup s = set_up(test_handle(), my_rank ? IN_DEVICE_MEMORY : IN_MALLOC); /* a mixture needs mirrors */
    size_t device_bytes, host_bytes;
    double values[N];
    MUST_SUCCEED(scalift_begin_workspace_query(s.handle));
    MUST_SUCCEED(MULTIPLY(s));
    MUST_SUCCEED(scalift_syevd(s.handle, 'N', 'L', N, NULL, 1, 1, &s.layout, NULL, NULL, 0, 0, NULL));
    MUST_SUCCEED(scalift_end_workspace_query(s.handle, &device_bytes, &host_bytes));
    void *device = NULL, *host = malloc(host_bytes);
    MUST_SUCCEED(scalift_malloc(s.handle, SCALIFT_MEMORY_DEVICE, device_bytes, &device));
    MUST_SUCCEED(scalift_set_workspace(s.handle, device, 1000, host, host_bytes));
    EXPECT_FAILURE(SCALIFT_OUT_OF_MEMORY, "device workspace", MULTIPLY(s));
    MUST_SUCCEED(scalift_set_workspace(s.handle, device, device_bytes, host, host_bytes - 1));
    EXPECT_FAILURE(SCALIFT_OUT_OF_MEMORY, "host workspace", MULTIPLY(s));
    MUST_SUCCEED(scalift_set_workspace(s.handle, device, device_bytes, host, host_bytes));
    MUST_SUCCEED(MULTIPLY(s));
    MUST_SUCCEED(scalift_syevd(s.handle, 'N', 'L', N, WHOLE(s, 0), values, NULL, 0, 0, NULL));
    EXPECT(fabs(values[N - 1] - (N + 1)) < 1e-11 && result_is(&s, N + 3, N + 2), "wrong results");
    MUST_SUCCEED(scalift_free(device));
    free(host);
}

/* There is no ScaLAPACK to ask, so the engine answers. */
static void singular(void)
{
    setup s = set_up(test_handle(), IN_DEVICE_MEMORY);
    int64_t info = 0, count = -1, pivots[N];
    double values[N];
    MUST_SUCCEED(scalift_geadd(s.handle, 'N', 40, 40, &one, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    EXPECT(!scalift_trtri(s.handle, 'U', 'N', N, WHOLE(s, 2), &info) && info == 41, "trtri: %ld", (long)info);
    for (const char *trans = "NTC"; *trans; trans++)
        EXPECT(!scalift_trtrs(s.handle, 'U', *trans, 'N', N, N, WHOLE(s, 2), WHOLE(s, 1), &info) &&
                   info == 41,
               "trtrs: %ld", (long)info);
    EXPECT(!scalift_trtrs(s.handle, 'U', 'N', 'N', N, 0, WHOLE(s, 2), WHOLE(s, 1), &info) && info == 0,
           "trtrs without sides: %ld", (long)info);
    EXPECT(!scalift_sygvx(s.handle, 1, 'N', 'A', 'L', N, WHOLE(s, 0), WHOLE(s, 2), NULL, NULL, 0, 0, &count,
                          values, NULL, 0, 0, NULL, &info) &&
               info == 41 && count == -1,
           "sygvx: %ld", (long)info);
    EXPECT(!scalift_posv(s.handle, 'L', N, N, WHOLE(s, 2), WHOLE(s, 1), &info) && info == 41, "posv: %ld",
           (long)info);
    EXPECT(!scalift_gesv(s.handle, N, N, WHOLE(s, 2), pivots, WHOLE(s, 1), &info) && info == 41, "gesv: %ld",
           (long)info);
    MUST_SUCCEED(scalift_geadd(s.handle, 'N', N, N, &(double){NAN}, WHOLE(s, 0), &zero, WHOLE(s, 2)));
    for (int i = 0; i < 4; i++) {
        MUST_SUCCEED(scalift_laset(s.handle, 'A', N, N, &zero, &one, WHOLE(s, 2)));
        MUST_SUCCEED(scalift_shift(s.handle, 1, &(double){NAN}, s.x[2].data, 70 + i % 2, 70, &s.layout));
        EXPECT(!scalift_potrf(s.handle, 'L', i < 2 ? N : 71, WHOLE(s, 2), &info) && info == 70 + i % 2,
               "a NaN gave %ld", (long)info);
    }
    MUST_SUCCEED(scalift_shift(s.handle, N, &(double){NAN}, WHOLE(s, 2)));
    EXPECT_INVALID("a is not finite",
                   scalift_syevd(s.handle, 'N', 'L', N, WHOLE(s, 2), values, NULL, 0, 0, NULL));
    MUST_SUCCEED(scalift_gemr2d(s.handle, N, N, WHOLE(s, 1), WHOLE(s, 2), MPI_COMM_WORLD));
    EXPECT(result_is(&s, 2, 1), "B has changed");
}

static void cover_of_a_blacs_grid(void)
{
    setup from = set_up(test_handle(), IN_DEVICE_MEMORY), to = set_up(test_handle(), IN_MALLOC);
    test_grid grid = grid_of_world();
    MPI_Comm cover = blacs_communicator(NULL, grid.context);
    EXPECT_INVALID("differ in a's offsets", scalift_gemr2d(to.handle, 5, 5, from.x[0].data, 1 + my_rank, 1,
                                                           &from.layout, WHOLE(to, 2), cover));
    MUST_SUCCEED(scalift_gemr2d(to.handle, N, N, WHOLE(from, 0), WHOLE(to, 2), cover));
    EXPECT(result_is(&to, 2, 1), "wrong copy");
    trial t = trial_plain("gemm", TYPE_D, 50, 50, 50);
    trial_expect(&t, on_grid(grid), "after its communicator was a cover");
}

static trial_result run_in(place where, trial t, test_grid grid)
{
    operand_places[0] = operand_places[1] = operand_places[2] = where;
    trial_before_call = move_operands;
    trial_after_call = fetch_operands;
    return trial_run(&t, on_grid(grid));
}

static void device_arrays_skip_the_bus(void)
{
    test_grid grids[] = {grid_of_world(), grid_in_order("R", 1, 1)};
    const trial all[] = {trial_plain("gemm", TYPE_D, 300, 200, 250),
                         trial_plain("her2k", TYPE_C, 0, 1100, 50), trial_plain("trsm", TYPE_D, 1100, 600, 0),
                         trial_plain("trmm", TYPE_S, 1100, 600, 0), trial_plain("tran", TYPE_D, 300, 200, 0)};
    for (int i = 0; i < 4 * COUNT_OF(all); i++) {
        trial t = all[i / 4];
        t.uplo = "LU"[i % 2];
        trial_result r = run_in(IN_DEVICE_MEMORY, t, grids[i / 2 % 2]);
        EXPECT(r.is_correct && r.counted.device_calls == r.took_part && !r.counted.bus_bytes,
               "%s, case %d: %s", t.routine, i % 4, r.mismatch);
    }
}

static void device_arrays_go_directly(void)
{
    test_settings.transport = TRANSPORT_NCCL;
    test_settings.device_memory = MIB;
    const trial all[] = {trial_plain("gemm", TYPE_D, 300, 200, 250),
                         trial_plain("gemm", TYPE_S, 30, 20, 5000), trial_plain("her2k", TYPE_C, 0, 400, 50),
                         trial_plain("trsm", TYPE_D, 300, 600, 0), trial_plain("tran", TYPE_D, 300, 200, 0)};
    for (test_settings.ranks_per_device = 1; test_settings.ranks_per_device <= 3;
         test_settings.ranks_per_device += 2) {
        test_grid grid = grid_of_world();
        for (int i = 0; i < COUNT_OF(all); i++) {
            trial_result r = run_in(IN_DEVICE_MEMORY, all[i], grid);
            EXPECT(r.is_correct && r.counted.device_calls == 1 && !r.counted.bus_bytes, "%s: %s",
                   all[i].routine, r.mismatch);
            EXPECT(!on_all_ranks(!r.counted.peer_bytes), "%s used one device", all[i].routine);
        }
        grid_free(grid);
    }
}

/* With several teams each rank scales its own part of C, whatever A's layout, and reads no NaN for beta = 0.
 */
static void zero_alpha_on_several_teams(void)
{
    test_settings.ranks_per_device = 1;
    test_grid grid = grid_of_world();
    for (int i = 0; i < 12; i++) {
        trial t = trial_plain(i % 3 ? "geadd" : "gemm", TYPE_D, 50, 40, 30);
        t.alpha = 0, t.beta = i % 2 * 2, t.transa = "NNT"[i % 3], t.block = 0, t.seed = (uint64_t)i;
        trial_result r = run_in(IN_DEVICE_MEMORY, t, grid);
        EXPECT(r.is_correct && r.counted.offloaded == 1, "case %d: %s", i, r.mismatch);
    }
}

static void small_device_arrays_are_served(void)
{
    test_settings.offload = OFFLOAD_AUTO;
    test_grid grid = grid_of_world();
    trial t = trial_plain("gemm", TYPE_D, 3, 3, 3);
    trial_result on_host = run_in(IN_MALLOC, t, grid), on_device = run_in(IN_DEVICE_MEMORY, t, grid);
    EXPECT(on_host.is_correct && !on_host.counted.offloaded && on_device.is_correct &&
               on_device.counted.device_calls == 1,
           "wrong path");
}

/* The caller checks that this ends the job, and with which message. */
static void unservable(void)
{
    test_settings.device_memory = my_rank == 1 ? KIB : SETTING_AUTO;
    run_in(IN_DEVICE_MEMORY, trial_plain("gemm", TYPE_D, 50, 50, 50), grid_of_world());
    puts("the call returned");
}

static char messages[4000];

static void remember(int level, const char *routine, const char *message)
{
    size_t used = strlen(messages);
    snprintf(messages + used, sizeof messages - used, "%d %s %s\n", level, routine, message);
}

static bool logs(const char *text)
{
    test_settings.offload = OFFLOAD_AUTO;
    trial t = trial_plain("gemm", TYPE_Z, 5, 6, 7);
    *messages = '\0';
    trial_run(&t, on_grid(grid_of_world()));
    return strstr(messages, text);
}

static void logger(void)
{
    MUST_SUCCEED(scalift_logger_set_callback(remember));
    EXPECT(!logs("gemm"), "the log is on by default");
    MUST_SUCCEED(scalift_logger_set_level(SCALIFT_LOG_ARGUMENTS));
    EXPECT(logs("3 pzgemm transa=N transb=N m=5 n=6 k=7 alpha=0.75 a=") &&
               logs("2 pzgemm forwarded: it is too small"),
           "%s", messages);
    MUST_SUCCEED(scalift_logger_set_mask(2));
    EXPECT(!logs("transa") && logs("forwarded"), "%s", messages);
    MUST_SUCCEED(scalift_logger_force_disable());
    MUST_SUCCEED(scalift_logger_set_level(SCALIFT_LOG_ARGUMENTS));
    EXPECT(!logs("gemm"), "the log is not disabled");
}

/* Small integers are exact in every mode. */
static void math_modes(void)
{
    for (int math = SCALIFT_MATH_NATIVE; math <= SCALIFT_MATH_EMULATED_EAGER; math++) {
        setup s = set_up(test_handle(), IN_DEVICE_MEMORY);
        scalift_math kept;
        MUST_SUCCEED(scalift_set_next_math(s.handle, (scalift_math)math));
        MUST_SUCCEED(MULTIPLY(s));
        EXPECT(!scalift_get_math(s.handle, &kept) && kept == SCALIFT_MATH_NATIVE &&
                   result_is(&s, N + 3, N + 2),
               "mode %d", math);
    }
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"bad-arguments", bad_arguments},
                                   {"without-a-gpu", without_a_gpu},
                                   {"own-workspace", own_workspace},
                                   {"singular", singular},
                                   {"bad-descriptors", bad_descriptors},
                                   {"no-convergence", no_convergence},
                                   {"cover-of-a-blacs-grid", cover_of_a_blacs_grid},
                                   {"device-arrays-skip-the-bus", device_arrays_skip_the_bus},
                                   {"small-device-arrays-are-served", small_device_arrays_are_served},
                                   {"zero-alpha-on-several-teams", zero_alpha_on_several_teams},
                                   {"connected", device_arrays_go_directly},
                                   {"unservable", unservable},
                                   {"logger", logger},
                                   {"math-modes", math_modes}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
