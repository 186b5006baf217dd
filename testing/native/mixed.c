/* matmul, transform, quantize and the copies in every type, against sums in double precision. */
#include "../support/sweep.h"
#include "mixed_packed.h"

#include "grid/assignment.h"
#include "interpose/blacs.h"

#include <dlfcn.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* `error` bounds that of a sum of products, relative to the sum of their sizes. */
static const struct combination {
    scalift_compute compute;
    element_type a, b, d;
    double error;
} combinations[] = {{SCALIFT_COMPUTE_16F, TYPE_HALF, TYPE_HALF, TYPE_HALF, 0x1p-8},
                    {SCALIFT_COMPUTE_16F_PEDANTIC, TYPE_HALF, TYPE_HALF, TYPE_HALF, 0x1p-8},
                    {SCALIFT_COMPUTE_AUTO, TYPE_HALF, TYPE_HALF, TYPE_HALF, 0x1p-19},
                    {SCALIFT_COMPUTE_32F_PEDANTIC, TYPE_HALF, TYPE_HALF, TYPE_S, 0x1p-19},
                    {SCALIFT_COMPUTE_AUTO, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_BFLOAT, 0x1p-19},
                    {SCALIFT_COMPUTE_32F, TYPE_BFLOAT, TYPE_BFLOAT, TYPE_S, 0x1p-19},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E4M3, TYPE_E4M3, TYPE_BFLOAT, 0x1p-10},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E4M3, TYPE_E4M3, TYPE_E4M3, 0x1p-10},
                    {SCALIFT_COMPUTE_32F, TYPE_E4M3, TYPE_E5M2, TYPE_HALF, 0x1p-10},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E5M2, TYPE_E4M3, TYPE_E5M2, 0x1p-10},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E5M2, TYPE_E4M3, TYPE_S, 0x1p-10},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E2M1, TYPE_E2M1, TYPE_BFLOAT, 0x1p-19},
                    {SCALIFT_COMPUTE_32F, TYPE_E2M1, TYPE_E2M1, TYPE_HALF, 0x1p-19},
                    {SCALIFT_COMPUTE_AUTO, TYPE_E2M1, TYPE_E2M1, TYPE_S, 0x1p-19},
                    {SCALIFT_COMPUTE_AUTO, TYPE_I8, TYPE_I8, TYPE_I, 0},
                    {SCALIFT_COMPUTE_32I_PEDANTIC, TYPE_I8, TYPE_I8, TYPE_I, 0},
                    {SCALIFT_COMPUTE_32I, TYPE_I8, TYPE_I8, TYPE_I8, 0x1p-22},
                    {SCALIFT_COMPUTE_AUTO, TYPE_I8, TYPE_I8, TYPE_S, 0x1p-20},
                    {SCALIFT_COMPUTE_AUTO, TYPE_COMPLEX_I8, TYPE_COMPLEX_I8, TYPE_C, 0x1p-20},
                    {SCALIFT_COMPUTE_AUTO, TYPE_S, TYPE_S, TYPE_S, 0x1p-20},
                    {SCALIFT_COMPUTE_32F_PEDANTIC, TYPE_C, TYPE_C, TYPE_C, 0x1p-20},
                    {SCALIFT_COMPUTE_32F_FAST_16F, TYPE_S, TYPE_S, TYPE_S, 0x1p-9},
                    {SCALIFT_COMPUTE_32F_FAST_16BF, TYPE_S, TYPE_S, TYPE_S, 0x1p-6},
                    {SCALIFT_COMPUTE_32F_FAST_TF32, TYPE_S, TYPE_S, TYPE_S, 0x1p-9},
                    {SCALIFT_COMPUTE_32F_FAST_TF32, TYPE_C, TYPE_C, TYPE_C, 0x1p-9},
                    {SCALIFT_COMPUTE_AUTO, TYPE_D, TYPE_D, TYPE_D, 0x1p-49},
                    {SCALIFT_COMPUTE_64F_PEDANTIC, TYPE_D, TYPE_D, TYPE_D, 0x1p-49},
                    {SCALIFT_COMPUTE_64F, TYPE_Z, TYPE_Z, TYPE_Z, 0x1p-49}};

enum { A, B, C, D };

typedef struct {
    struct combination types;
    char op[3];
    int m, n, k, epilogue;
    double complex alpha, beta;
    specimen x[4], bias, aux, scales[4];
    scalift_scale_mode modes[4];
    double tensor_scales[4];
    double largest, largest_slack, aux_scale, aux_largest;
    packed_specimen packed; /* D, if that has a run length. x[D] then has only the values */
} problem;

static bool has_blackwell;

/* Takes the place of the library's own. The host back end can read scales as Blackwell does. */
device_traits traits_of_device(int64_t backend, device_id id)
{
    device_traits (*own)(int64_t, device_id);
    *(void **)&own = dlsym(RTLD_NEXT, __func__);
    device_traits traits = own(backend, id);
    traits.has_micro_scales |= has_blackwell && backend == BACKEND_HOST;
    return traits;
}

static int draw_size(const habitat *h, int longest)
{
    if (h->is_plain)
        return 16 * roll(h->dice, 1, longest / 16);
    return roll(h->dice, 0, 9) ? roll(h->dice, 1, longest) : 1;
}

/* For A and B, i counts along m or n, and j along k. */
static double scale_at(const problem *p, int which, int i, int j)
{
    const specimen *s = &p->scales[which];
    switch (p->modes[which]) {
    case SCALIFT_SCALE_TENSOR:
        return p->tensor_scales[which];
    case SCALIFT_SCALE_ROWS:
        return creal(s->values[i]);
    case SCALIFT_SCALE_COLUMNS:
        return creal(s->values[which == B ? i : j]);
    default:
        return creal(value_at(s, 'N', p->modes[which] == SCALIFT_SCALE_BLOCK128 ? i / 128 : i,
                              j / run_length(p->modes[which])));
    }
}

static double gelu_of(double x)
{
    return x / (1 + exp(-2 * sqrt(2 / M_PI) * (x + 0.044715 * pow(x, 3))));
}

static double slope_of_gelu(double x)
{
    return cimag(
               0.5 * CMPLX(x, 1e-30) *
               (1 + ctanh(sqrt(2 / M_PI) * (CMPLX(x, 1e-30) + 0.044715 * CMPLX(x * x * x, 3e-30 * x * x))))) *
           1e30;
}

static void add_to_bias(problem *p, int index, double value, double slack)
{
    p->bias.values[index] += value;
    p->bias.slack[index] += slack + 0x1p-48 * fabs(value);
}

static double complex activated(problem *p, int i, int j, double complex x, double *slack)
{
    int e = i + j * p->m;
    double rounding = p->types.d == TYPE_D ? 0x1p-48 : 0x1p-22;
    bool has_bits = p->epilogue & SCALIFT_EPILOGUE_BIT_MASK;
    int byte = i / 8 + j * p->aux.m;
    if (has_bits && p->epilogue & SCALIFT_EPILOGUE_DRELU)
        return (uint8_t)(int8_t)creal(p->aux.values[byte]) & 1 << i % 8 ? x : 0;
    if (has_bits) {
        p->aux.values[byte] += creal(x) < 0 ? 0 : i % 8 == 7 ? -128 : 1 << i % 8;
    } else if (p->epilogue & SCALIFT_EPILOGUE_AUX) {
        bool is_mask = p->epilogue & SCALIFT_EPILOGUE_RELU;
        p->aux.values[e] = is_mask ? creal(x) > 0 : x * p->aux_scale;
        p->aux.slack[e] = is_mask ? fabs(creal(x)) <= *slack && *slack > 0 : *slack * p->aux_scale;
        p->aux_largest = fmax(p->aux_largest, cabs(x));
    }
    if (p->epilogue & SCALIFT_EPILOGUE_RELU)
        return fmax(creal(x), 0);
    if (p->epilogue & SCALIFT_EPILOGUE_DRELU)
        return creal(p->aux.values[e]) > 0 ? x : 0;
    /* cuBLASLt's own GELU uses the hardware's tanh, which has 11 bits. */
    if (p->epilogue & (SCALIFT_EPILOGUE_GELU | SCALIFT_EPILOGUE_DGELU))
        *slack = 1.2 * *slack +
                 cabs(x) * (is_fp16(p->types.d) && p->epilogue & SCALIFT_EPILOGUE_GELU ? 0x1p-10 : rounding);
    return p->epilogue & SCALIFT_EPILOGUE_GELU    ? gelu_of(creal(x))
           : p->epilogue & SCALIFT_EPILOGUE_DGELU ? x * slope_of_gelu(creal(p->aux.values[e]))
                                                  : x;
}

static bool sums_in_half(const problem *p)
{
    return p->types.compute == SCALIFT_COMPUTE_16F || p->types.compute == SCALIFT_COMPUTE_16F_PEDANTIC;
}

static void expect_element(problem *p, bool is_exact, int i, int j)
{
    double complex sum = 0;
    double size = 0;
    for (int l = 0; l < p->k; l++) {
        bool is_fp4 = p->types.a == TYPE_E2M1;
        double complex a = is_fp4 ? fp4_at(&p->x[A], l, i) : value_at(&p->x[A], p->op[A], i, l),
                       b = is_fp4 ? fp4_at(&p->x[B], l, j) : value_at(&p->x[B], p->op[B], l, j);
        double complex term = p->alpha * scale_at(p, A, i, l) * scale_at(p, B, j, l) * a * b;
        sum += term, size += fabs(creal(term)) + fabs(cimag(term));
        if (p->epilogue & SCALIFT_EPILOGUE_BGRADA && j == 0)
            add_to_bias(p, i, creal(a), 0x1p-44);
        if (p->epilogue & SCALIFT_EPILOGUE_BGRADB && i == 0)
            add_to_bias(p, j, creal(b), 0x1p-44);
    }
    double complex kept =
                       p->beta == 0 ? 0 : p->beta * scale_at(p, C, i, j) * value_at(&p->x[C], p->op[C], i, j),
                   bias = p->epilogue & SCALIFT_EPILOGUE_BIAS ? p->bias.values[i] : 0;
    /* Exact sums leave one rounding, so any other shows. */
    double slack = is_exact && !sums_in_half(p) ? 0 : p->types.error * (size + cabs(kept) + cabs(bias));
    double complex value = activated(p, i, j, sum + kept + bias, &slack);
    if (p->epilogue & SCALIFT_EPILOGUE_BGRAD)
        add_to_bias(p, i, creal(value), slack);
    p->largest = fmax(p->largest, cabs(value));
    p->largest_slack = fmax(p->largest_slack, slack);
    p->x[D].values[i + j * p->m] = value * scale_at(p, D, i, j);
    p->x[D].slack[i + j * p->m] = slack * scale_at(p, D, i, j);
}

#define SET(name, value)                                                                                    \
    MUST_SUCCEED(scalift_matmul_desc_set(desc, (scalift_matmul_attribute)(SCALIFT_MATMUL_##name), &(value), \
                                         sizeof(value)))

static scalift_operand draw_further(const habitat *h, specimen *s, element_type type, int m, int n,
                                    filling fill)
{
    habitat own = *h;
    own.grid = roll(h->dice, 0, 2) ? h->grid : NULL;
    *s = specimen_draw(&own, type, m, n, fill, false);
    return (scalift_operand){s->local.data, s->i, s->j, s->layout};
}

static void draw_epilogue(const habitat *h, problem *p, scalift_matmul_desc *desc)
{
    dice *d = h->dice;
    static const int activations[] = {0,
                                      SCALIFT_EPILOGUE_RELU,
                                      SCALIFT_EPILOGUE_GELU,
                                      SCALIFT_EPILOGUE_RELU | SCALIFT_EPILOGUE_AUX,
                                      SCALIFT_EPILOGUE_GELU | SCALIFT_EPILOGUE_AUX,
                                      SCALIFT_EPILOGUE_DRELU,
                                      SCALIFT_EPILOGUE_DGELU},
                     biases[] = {0, SCALIFT_EPILOGUE_BIAS, SCALIFT_EPILOGUE_BGRAD, SCALIFT_EPILOGUE_BGRADA,
                                 SCALIFT_EPILOGUE_BGRADB};
    bool is_simple = roll(d, 0, 1);
    int activation = roll(d, 0, is_simple ? 2 : 6), bias = roll(d, 0,
                                                                is_simple                 ? 1
                                                                : p->types.a == TYPE_E2M1 ? 2
                                                                                          : 4);
    /* Bits have no slack, so they are tested where nothing is rounded before them. */
    activation -= p->packed.run && activation && activation % 2 == 0;
    bool has_bits = activation >= 3 && activation % 2 && h->is_exact && !sums_in_half(p) && roll(d, 0, 2);
    p->epilogue |= activations[activation] | biases[bias] | (has_bits ? SCALIFT_EPILOGUE_BIT_MASK : 0);
    element_type type = is_simple || p->types.d == TYPE_D ? p->types.d : roll(d, 0, 1) ? TYPE_S : TYPE_BFLOAT;
    if (bias) {
        scalift_operand x =
            draw_further(h, &p->bias, type, bias == 4 ? p->n : p->m, 1, bias == 1 ? RANDOM : POISON);
        SET(BIAS, x);
    }
    if (activation >= 3) {
        scalift_operand x =
            draw_further(h, &p->aux, activation % 2 ? TYPE_I8 : type, has_bits ? (p->m + 7) / 8 : p->m, p->n,
                         activation >= 5 ? RANDOM : POISON);
        SET(AUX, x);
    }
}

static number draw_scale(const habitat *h, problem *p, int which, bool may_vary, scalift_matmul_desc *desc)
{
    dice *d = h->dice;
    int length = which == B ? p->n : p->m,
        choice =
            may_vary ? roll(d, 0, is_fp8(p->types.a) && which <= B && backend_has_block_scales() ? 3 : 1) : 0;
    scalift_scale scale = {choice == 0                                  ? SCALIFT_SCALE_TENSOR
                           : choice > 1                                 ? (scalift_scale_mode)(choice + 1)
                           : which == A || (which > B && roll(d, 0, 1)) ? SCALIFT_SCALE_ROWS
                                                                        : SCALIFT_SCALE_COLUMNS};
    p->modes[which] = scale.mode;
    p->tensor_scales[which] = ldexp(1, roll(d, -1, 1));
    number whole = number_draw(h, TYPE_S, p->tensor_scales[which]);
    scale.values.data = whole.cell.data;
    if (choice)
        scale.values = draw_further(h, &p->scales[which], TYPE_S,
                                    scale.mode == SCALIFT_SCALE_COLUMNS ? p->n
                                    : choice == 3                       ? (length + 127) / 128
                                                                        : length,
                                    choice > 1 ? (p->k + 127) / 128 : 1, SCALES);
    SET(A_SCALE + which, scale);
    return whole;
}

static void draw_micro_scales(const habitat *h, problem *p, scalift_matmul_desc *desc)
{
    scalift_scale scale = {roll(h->dice, 0, 1) ? SCALIFT_SCALE_VEC16 : SCALIFT_SCALE_VEC32};
    int run = run_length(scale.mode);
    for (int which = A; which <= B; which++) {
        element_type type = (run == 16) == (roll(h->dice, 0, 7) > 0) ? TYPE_E4M3 : TYPE_E8M0;
        p->modes[which] = scale.mode;
        scale.values = draw_further(h, &p->scales[which], type, which == A ? p->m : p->n,
                                    (p->k + run - 1) / run, SCALES);
        SET(A_SCALE + which, scale);
    }
}

static scalift_operand draw_matrix_factor(const habitat *h, problem *p, int which, int m, int n)
{
    specimen *s = &p->x[which];
    bool is_plain = p->op[which] == 'N';
    if (p->types.a == TYPE_E2M1) {
        habitat bytes = *h;
        bytes.is_exact = bytes.may_be_row_major = false;
        *s = specimen_draw(&bytes, TYPE_I8, p->k / 2, which == A ? m : n, RANDOM, false);
        return as_fp4(s);
    }
    *s = specimen_draw(h, which == A ? p->types.a : p->types.b, is_plain ? m : n, is_plain ? n : m, RANDOM,
                       false);
    return (scalift_operand){s->local.data, s->i, s->j, s->layout};
}

#define OPERAND(x) (x).data, (x).i, (x).j, &(x).layout

static void draw_packed_result(habitat *h, problem *p, scalift_matmul_desc *desc)
{
    h->is_exact = true;
    p->packed = packed_draw(h, p->m, p->n, p->epilogue);
    p->m = p->packed.m, p->n = p->packed.n;
    size_t count = (size_t)p->m * (size_t)p->n;
    p->x[D] =
        (specimen){.values = calloc(count, sizeof(double complex)), .slack = calloc(count, sizeof(double))};
    SET(D_OUT_SCALE, p->packed.scale);
}

static void check_result(const habitat *h, problem *p, const char *name)
{
    if (!p->packed.run) {
        specimen_check(h, &p->x[D], name);
        return;
    }
    packed_expect(&p->packed, p->x[D].values);
    packed_check(h, &p->packed, name);
    free(p->x[D].values), free(p->x[D].slack);
}

/* None of these may change a result by more than the slack. */
static void draw_wishes(const habitat *h, scalift_matmul_desc *desc)
{
    int is_fast = h->is_exact && roll(h->dice, 0, 1),
        multiprocessors = roll(h->dice, 0, 2) ? 0 : roll(h->dice, 1, 200);
    SET(FAST_ACCUMULATION, is_fast), SET(SM_COUNT, multiprocessors);
}

static void run_matmul(habitat *h)
{
    dice *d = h->dice;
    problem p = {combinations[roll(d, 0, COUNT_OF(combinations) - 1)], .tensor_scales = {1, 1, 1, 1},
                 .aux_scale = 1};
    scalift_matmul_desc *desc = NULL;
    MUST_SUCCEED(scalift_matmul_desc_create(&desc));
    int shape = roll(d, 0, 5), has_scales = roll(d, 0, 2), algorithm = roll(d, 0, 3);
    p.m = draw_size(h, shape == 0 ? 290 : 50), p.n = draw_size(h, shape == 1 ? 290 : 50);
    p.k = roll(d, 0, 30) ? draw_size(h, shape < 4 ? 150 : 300) : 0;
    p.op[A] = roll_letter(d, "NTTC"), p.op[B] = roll_letter(d, "NNTC");
    if (p.types.a == TYPE_E2M1)
        p.op[A] = 'T', p.op[B] = 'N', p.k += p.k % 2;
    bool has_micro_scales = p.types.a == TYPE_E2M1 || (is_fp8(p.types.a) && !roll(d, 0, 2));
    has_blackwell = roll(d, 0, 1);
    p.epilogue = roll(d, 0, 4) ? 0 : SCALIFT_EPILOGUE_ALLREDUCE;
    element_type factor_type = p.types.d == TYPE_I ? TYPE_I : widened(p.types.d);
    if (p.types.d == TYPE_S && roll(d, 0, 1))
        draw_packed_result(h, &p, desc);
    bool is_packed = p.packed.run;
    element_type c_type = !is_fp8(p.types.d) && !is_packed ? p.types.d
                          : roll(d, 0, 1)                  ? TYPE_HALF
                                                           : TYPE_BFLOAT;
    p.alpha = draw_factor(d, factor_type), p.beta = roll(d, 0, 1) ? 0 : draw_factor(d, factor_type);
    bool c_is_d = p.beta != 0 && c_type == p.types.d && roll(d, 0, 1);
    scalift_operand a = draw_matrix_factor(h, &p, A, p.m, p.k), b = draw_matrix_factor(h, &p, B, p.k, p.n);
    p.op[C] = roll_letter(d, c_is_d ? "N" : "NNTC");
    if (!is_packed)
        p.x[D] = specimen_draw(h, p.types.d, p.m, p.n, c_is_d ? RANDOM : POISON, p.epilogue);
    if (p.beta != 0)
        p.x[C] = c_is_d ? p.x[D]
                        : specimen_draw(h, c_type, p.op[C] == 'N' ? p.m : p.n, p.op[C] == 'N' ? p.n : p.m,
                                        RANDOM, false);
    if (p.epilogue) /* along the leading dimension, which vouches for the room */
        *(p.x[D].layout.is_row_major ? &p.x[D].layout.col_source : &p.x[D].layout.row_source) = 0;
    scalift_operand result = is_packed
                                 ? p.packed.operand
                                 : (scalift_operand){p.x[D].local.data, p.x[D].i, p.x[D].j, p.x[D].layout};

    number numbers[7] = {[4] = number_draw(h, factor_type, p.alpha)};
    numbers[5] = number_draw(h, factor_type, p.beta);
    numbers[6] = number_draw(h, p.types.d == TYPE_D ? TYPE_D : TYPE_S, -1);
    for (int i = A; has_scales && i <= D; i++)
        numbers[i] = draw_scale(h, &p, i,
                                has_scales == 2 && (i == D ? !is_packed : i == C || !has_micro_scales), desc);
    if (has_micro_scales)
        draw_micro_scales(h, &p, desc);
    if (has_micro_scales || p.packed.run == 128 || (has_scales == 2 && is_fp8(p.types.a)))
        test_settings.device_memory =
            larger(test_settings.device_memory, 2 * MIB); /* for a few blocks of 128 */
    bool is_real = !is_complex(p.types.d), wants_largest = is_real && !roll(d, 0, 3);
    if (is_real && roll(d, 0, 2))
        draw_epilogue(h, &p, desc);
    SET(TRANSA, p.op[A]), SET(TRANSB, p.op[B]), SET(COMPUTE, p.types.compute), SET(ALGORITHM, algorithm),
        SET(EPILOGUE, p.epilogue);
    if (wants_largest)
        SET(AMAX, numbers[6].cell.data);
    SET(TRANSC, p.op[C]);
    draw_wishes(h, desc);
    number aux_largest = number_draw(h, numbers[6].type, -1);
    bool keeps_gelus_input = p.epilogue & SCALIFT_EPILOGUE_GELU && p.epilogue & SCALIFT_EPILOGUE_AUX;
    if (keeps_gelus_input) {
        p.aux_scale = ldexp(1, roll(d, -2, 2));
        scalift_scale scale = {SCALIFT_SCALE_TENSOR, {&p.aux_scale, .layout.type = SCALIFT_DOUBLE}};
        SET(AUX_SCALE, scale), SET(AUX_AMAX, aux_largest.cell.data);
    }

    const void *alpha = numbers[4].cell.data, *beta = numbers[5].cell.data;
    bool is_gemm = !is_packed && !has_micro_scales && !has_scales && !p.epilogue && !wants_largest &&
                   (c_is_d || p.beta == 0) && (p.types.compute || !is_standard(p.types.a));
    if (is_gemm)
        MUST_SUCCEED(scalift_set_next_compute(test_handle(), p.types.compute));
    scalift_status status = is_gemm ? scalift_gemm(test_handle(), p.op[A], p.op[B], p.m, p.n, p.k, alpha,
                                                   PASS(p.x[A]), PASS(p.x[B]), beta, PASS(p.x[D]))
                                    : scalift_matmul(test_handle(), desc, p.m, p.n, p.k, alpha, OPERAND(a),
                                                     OPERAND(b), beta, p.x[C].local.data, p.x[C].i, p.x[C].j,
                                                     p.beta == 0 ? NULL : &p.x[C].layout, OPERAND(result));
    char name[100];
    snprintf(name, sizeof name, "case %d, %.3s, k %d, epilogue %d, scales %d%d%d%d: D", (int)p.types.compute,
             p.op, p.k, p.epilogue, p.modes[A], p.modes[B], p.modes[C], p.modes[D]);
    EXPECT(!status, "%s: %s: %s", h->replay, name, scalift_last_error());
    for (int e = 0; e < p.m * p.n; e++)
        expect_element(&p, h->is_exact, e % p.m, e / p.m);
    double largest = creal(number_free(&numbers[6]));
    EXPECT(!wants_largest || is_rounding_of(numbers[6].type, largest, p.largest, p.largest_slack),
           "%s: amax is %g, not %g", h->replay, largest, p.largest);
    largest = creal(number_free(&aux_largest));
    EXPECT(!keeps_gelus_input || is_rounding_of(aux_largest.type, largest, p.aux_largest,
                                                h->is_exact && !sums_in_half(&p) ? 0 : p.largest_slack),
           "%s: aux's amax is %g, not %g", h->replay, largest, p.aux_largest);
    check_result(h, &p, name);
    for (int i = A; i <= D; i++) {
        if (i < C || (i == C && !c_is_d))
            specimen_check(h, &p.x[i], "an input");
        specimen_check(h, &p.scales[i], "a scale");
    }
    specimen_check(h, &p.bias, "the bias");
    specimen_check(h, &p.aux, "aux");
    for (int i = has_scales ? 0 : 4; i < 6; i++)
        number_free(&numbers[i]);
    MUST_SUCCEED(scalift_matmul_desc_destroy(desc));
}

static element_type draw_type(dice *d, bool may_be_complex)
{
    element_type type = (element_type)roll(d, 0, TYPE_COUNT - 1);
    return type != TYPE_E2M1 && (may_be_complex || !is_complex(type)) ? type : draw_type(d, may_be_complex);
}

static void run_transform(habitat *h)
{
    dice *d = h->dice;
    int m = draw_size(h, 120), n = draw_size(h, 120);
    specimen c = specimen_draw(h, draw_type(d, true), m, n, POISON, false), terms[2];
    char op[2];
    double complex factors[2];
    number numbers[2];
    for (int t = 0; t < 2; t++) {
        op[t] = roll_letter(d, "NTC");
        factors[t] = draw_factor(d, widened(c.type)) * (roll(d, 0, 3) ? 1 : 1024); /* enough to saturate */
        numbers[t] = number_draw(h, widened(c.type), factors[t]);
        terms[t] = specimen_draw(h, draw_type(d, is_complex(c.type)), op[t] == 'N' ? m : n,
                                 op[t] == 'N' ? n : m, RANDOM, false);
    }
    EXPECT(!scalift_transform(test_handle(), op[0], op[1], m, n, numbers[0].cell.data, PASS(terms[0]),
                              numbers[1].cell.data, PASS(terms[1]), PASS(c)),
           "%s: %s", h->replay, scalift_last_error());
    for (int t = 0; t < 2; t++) {
        for (int e = 0; e < m * n; e++) {
            double complex term = factors[t] * value_at(&terms[t], op[t], e % m, e / m);
            c.values[e] += term;
            c.slack[e] += h->is_exact ? 0 : 0x1p-50 * cabs(term);
        }
        specimen_check(h, &terms[t], "a term");
        number_free(&numbers[t]);
    }
    specimen_check(h, &c, "the transform");
}

/* There and back. The larger factors saturate the scales, and the smaller take some to 0. */
static void run_quantize(habitat *h)
{
    dice *d = h->dice;
    int m = draw_size(h, 200), n = draw_size(h, 200);
    packed_specimen c = packed_draw(h, m, n, false);
    m = c.m, n = c.n;
    char op = roll_letter(d, "NTC");
    specimen a = specimen_draw(h, draw_type(d, false), op == 'N' ? m : n, op == 'N' ? n : m, RANDOM, false),
             back = specimen_draw(h, roll(d, 0, 1) ? TYPE_D : TYPE_BFLOAT, m, n, POISON, false);
    float alpha = ldexpf((float)roll(d, -3, 3), roll(d, 0, 2) ? 0 : roll(d, -12, 12)), half = 0.5F;
    EXPECT(!scalift_quantize(test_handle(), op, m, n, &alpha, PASS(a), OPERAND(c.operand), &c.scale) &&
               !scalift_dequantize(test_handle(), m, n, &half, OPERAND(c.operand), &c.scale, PASS(back)),
           "%s: %s", h->replay, scalift_last_error());
    for (int e = 0; e < m * n; e++)
        back.values[e] = alpha * value_at(&a, op, e % m, e / m);
    packed_expect(&c, back.values);
    for (int e = 0; e < m * n; e++)
        back.values[e] *= half;
    specimen_check(h, &a, "the source");
    packed_check(h, &c, "the quantized matrix");
    specimen_check(h, &back, "the dequantized matrix");
}

static void run_copy(habitat *h)
{
    h->may_be_row_major = false;
    int m = draw_size(h, 200), n = draw_size(h, 200);
    element_type type = draw_type(h->dice, true);
    specimen from = specimen_draw(h, type, m, n, RANDOM, false),
             to = specimen_draw(h, type, m, n, POISON, false);
    MPI_Comm cover = blacs_communicator(NULL, h->blacs.context);
    scalift_operand a = as_fp4(&from), b = as_fp4(&to);
    EXPECT(!(type == TYPE_I8 && roll(h->dice, 0, 1)
                 ? scalift_gemr2d(test_handle(), 2 * (int64_t)m, n, OPERAND(a), OPERAND(b), cover)
                 : scalift_gemr2d(test_handle(), m, n, PASS(from), PASS(to), cover)),
           "%s: %s", h->replay, scalift_last_error());
    memcpy(to.values, from.values, (size_t)m * (size_t)n * sizeof *to.values);
    specimen_check(h, &from, "the source");
    specimen_check(h, &to, "the copy");
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    habitat h;
    if (habitat_draw(&h, d, replay)) {
        int which = roll(d, 0, 10);
        h.may_be_row_major = !roll(d, 0, 2);
        (which == 0 ? run_transform : which == 1 ? run_copy : which == 2 ? run_quantize : run_matmul)(&h);
    }
    habitat_free(&h);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
