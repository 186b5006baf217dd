#include "suites.h"

#include "engine/gemm_jobs.h"
#include "engine/gesvd.h"
#include "engine/heev.h"
#include "grid/assignment.h"
#include "matrix/tiling.h"
#include "policy/cost.h"
#include "support/arithmetic.h"
#include "support/settings.h"

#include <math.h>

#include <stdlib.h>

static product product_of(element_type type, int64_t m, int64_t n, int64_t k)
{
    return one_term(ONE, view_dense(type, IN_HOST, NULL, m, k, m), view_dense(type, IN_HOST, NULL, k, n, k),
                    ZERO, view_dense(type, IN_HOST, NULL, m, n, m));
}

static product_plan plan_on_16(int64_t m, int64_t n, int64_t k)
{
    product x = product_of(TYPE_D, m, n, k);
    return plan_product(shape_of(&x), 16, INT64_MAX);
}

/* The most that the algorithm holds at once, given so much room. */
static int64_t bytes_of(algorithm *run, void *problem, int teams, int64_t room)
{
    pipeline trial = trial_of(&(pipeline){.terms = &(call_terms){0}, .teams = teams, .chunk_bytes = MIB});
    trial.tiles = (tile_stack){NULL, room, room, room};
    run(&trial, problem);
    return room - trial.tiles.least_room;
}

static void multiply(pipeline *p, void *problem)
{
    const product *x = problem;
    product_plan plan = plan_product(shape_of(x), pipeline_teams(p), pipeline_room(p));
    new_tile(p, x->c, plan.rows, plan.cols);
    new_tile(p, x->c, plan.rows, plan.depth);
    new_tile(p, x->c, plan.depth, plan.cols);
}

static void diagonalize(pipeline *p, void *problem)
{
    void *scratch = calloc(1, (size_t)eigen_scratch_bytes(problem));
    engine_heev(p, problem, scratch);
    free(scratch);
}

START_TEST(plans_fit_their_room)
{
    static const int64_t sizes[] = {1, 9, 1000, 40000, 2000000000},
                         rooms[] = {192 * KIB, 5 * MIB, 8192 * MIB};
    for (int i = 0; i < 5 * 5 * 5 * 3; i++) {
        product x = product_of(TYPE_Z, sizes[i % 5], sizes[i / 5 % 5], sizes[i / 25 % 5]);
        int64_t room = rooms[i / 125];
        product_plan plan = plan_product(shape_of(&x), _i, room);
        ck_assert(plan.rows > 0 && plan.cols > 0 && plan.depth > 0);
        ck_assert_int_le(bytes_of(multiply, &x, _i, room), room);
    }
}
END_TEST

START_TEST(device_grid_follows_the_shape)
{
    product_plan square = plan_on_16(65536, 65536, 4096);
    ck_assert(square.rows == 16384 && square.cols == 16384 && square.layer_depth == 4096);
    product_plan deep = plan_on_16(2048, 2048, 1 << 20);
    ck_assert(deep.rows == 2048 && deep.cols == 2048 && deep.layer_depth == 1 << 16);
    product_plan tall = plan_on_16(1 << 20, 512, 512);
    ck_assert(tall.rows == 1 << 16 && tall.cols == 512 && tall.layer_depth == 512);
}
END_TEST

static double gemm_saving(double n, double double_flops, int cores)
{
    machine m = nominal_machine(16);
    m.rates.double_flops = double_flops;
    m.threads = cores;
    workload work = {n * n * n, 3 * n * n};
    return cost_forwarded(TYPE_D, work, &m) - cost_served(TYPE_D, work, &m);
}

START_TEST(the_formulas_follow_the_machine)
{
    ck_assert(gemm_saving(64, 50e12, 1) < 0 && gemm_saving(2048, 50e12, 1) > 0);
    ck_assert(gemm_saving(16384, 1.4e12, 1) > 0 && gemm_saving(16384, 1.4e12, 8) < 0);
}
END_TEST

/* Two sockets with two devices each. The launcher fills them in turn, or one after the other. */
START_TEST(ranks_get_near_devices_evenly)
{
    applicant ranks[16], alone[16];
    int load[4] = {0}, load_alone[4] = {0};
    for (int i = 0; i < 16; i++)
        ranks[i] = alone[i] = (applicant){(_i ? i % 2 : i / 8) ? 0xC : 0x3, i, -1};
    match_devices(ranks, 16, 4);
    for (int i = 0; i < 16; i++) {
        match_devices(&alone[i], 1, 4);
        ck_assert(ranks[i].near >> ranks[i].device & alone[i].near >> alone[i].device & 1);
        ck_assert(++load[ranks[i].device] <= 4 && ++load_alone[alone[i].device] <= 4);
    }
}
END_TEST

START_TEST(evenness_comes_before_nearness)
{
    applicant ranks[9];
    int load[4] = {0};
    for (int i = 0; i < 9; i++)
        ranks[i] = (applicant){_i ? 0x1 : 0, i, i == 5 ? 3 : -1};
    match_devices(ranks, 9, 4);
    for (int i = 0; i < 9; i++)
        load[ranks[i].device]++;
    for (int device = 0; device < 4; device++)
        ck_assert(load[device] == 2 || load[device] == 3);
    ck_assert_int_eq(ranks[5].device, 3);
}
END_TEST

START_TEST(a_conjugated_result_keeps_a_plain_zero_beta)
{
    view tile = view_adjoint(view_dense(TYPE_Z, IN_DEVICE, (double[2]){0}, 1, 1, 1));
    blas_call call = task_as_blas(&(task){TASK_GEMM, ONE, ZERO, tile, tile, tile});
    ck_assert_mem_eq(call.beta, (char[16]){0}, 16);
}
END_TEST

START_TEST(two_stages_are_for_large_orders_on_fast_or_full_devices)
{
    const device_traits fast = {INT64_C(80) << 30, true}, slow = {INT64_C(8) << 30, false};
    const struct {
        element_type type;
        int64_t n;
        device_traits device;
        int64_t math;
        bool pays;
    } cases[] = {{TYPE_D, 1000, fast, MATH_NATIVE, false}, {TYPE_D, 8000, fast, MATH_NATIVE, true},
                 {TYPE_D, 8000, fast, MATH_TF32, true},    {TYPE_C, 8000, fast, MATH_TF32, false},
                 {TYPE_D, 8000, slow, MATH_NATIVE, false}, {TYPE_D, 16000, slow, MATH_NATIVE, true}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        eigenproblem x = {.a = view_dense(cases[i].type, IN_HOST, NULL, cases[i].n, cases[i].n, cases[i].n)};
        ck_assert_msg(two_stages_pay(&x, cases[i].device, cases[i].math) == cases[i].pays, "case %d", i);
    }
}
END_TEST

START_TEST(two_stages_take_less_than_three_matrices)
{
    for (int64_t n = LEAST_TWO_STAGE_ORDER; n < 100000; n += n / 7) {
        view a = view_dense((element_type)_i, IN_HOST, NULL, n, n, n);
        eigenproblem x = {.a = a, .z = a, .indices = {0, n}, .takes_two_stages = true};
        x.a = view_with_form(view_lower(a, 0), FORM_HERMITIAN);
        int64_t bytes = bytes_of(diagonalize, &x, 1, INT64_C(1) << 60), matrix = n * n * element_size(a.type);
        ck_assert(bytes > 2 * matrix && bytes <= 3 * matrix);
    }
}
END_TEST

static void decompose(pipeline *p, void *problem)
{
    double *values = calloc((size_t)view_cols(((svd_problem *)problem)->a), sizeof *values);
    engine_gesvd(p, problem, values);
    free(values);
}

START_TEST(the_svd_takes_at_most_five_matrices)
{
    for (int64_t n = 2048; n < 100000; n += n / 7) {
        view a = view_dense((element_type)_i, IN_HOST, NULL, n, n, n);
        int64_t matrix = n * n * element_size(a.type),
                with_vectors = bytes_of(decompose, &(svd_problem){a, a, a}, 1, INT64_C(1) << 60),
                without = bytes_of(decompose, &(svd_problem){a}, 1, INT64_C(1) << 60);
        ck_assert(with_vectors > 3 * matrix && with_vectors <= 4 * matrix + matrix / 2);
        ck_assert(without > matrix && without <= matrix + matrix / 4);
    }
}
END_TEST

void add_planning_tests(TCase *tests)
{
    tcase_add_loop_test(tests, plans_fit_their_room, 1, 4);
    tcase_add_test(tests, device_grid_follows_the_shape);
    tcase_add_loop_test(tests, ranks_get_near_devices_evenly, 0, 2);
    tcase_add_loop_test(tests, evenness_comes_before_nearness, 0, 2);
    tcase_add_test(tests, a_conjugated_result_keeps_a_plain_zero_beta);
    tcase_add_test(tests, two_stages_are_for_large_orders_on_fast_or_full_devices);
    tcase_add_loop_test(tests, two_stages_take_less_than_three_matrices, TYPE_S, TYPE_Z + 1);
    tcase_add_loop_test(tests, the_svd_takes_at_most_five_matrices, TYPE_S, TYPE_Z + 1);
    tcase_add_test(tests, the_formulas_follow_the_machine);
}
