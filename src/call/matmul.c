/* Which combinations a matmul takes, and whether cuBLASLt can do all of it in one call. */
#include "call/routines.h"

#include "grid/teams.h"
#include "support/arithmetic.h"
#include "support/settings.h"

#include <limits.h>
#include <stdio.h>

/* Eight times what NVIDIA advises for the H100. */
#define MOST_WORKSPACE_BYTES (256 * MIB)

static compute_type usual_compute(const matmul *x)
{
    return real_type(x->a.type) == TYPE_D                ? COMPUTE_64F
           : x->a.type == TYPE_I8 && x->d.type != TYPE_S ? COMPUTE_32I
                                                         : COMPUTE_32F;
}

/* cuBLASLt's tables. */
static bool types_go_together(compute_type compute, element_type a, element_type b, element_type d)
{
    if (is_fp8(a) && is_fp8(b))
        return compute == COMPUTE_32F && (a == TYPE_E4M3 || b == TYPE_E4M3) &&
               (d == TYPE_S || is_fp16(d) || d == a || d == b);
    if (a != b)
        return false;
    switch (compute) {
    case COMPUTE_16F:
    case COMPUTE_16F_PEDANTIC:
        return a == TYPE_HALF && d == a;
    case COMPUTE_32F:
    case COMPUTE_32F_PEDANTIC:
        return a != TYPE_I && real_type(a) != TYPE_D && (d == widened(a) || (is_fp16(a) && d == a));
    case COMPUTE_64F:
    case COMPUTE_64F_PEDANTIC:
        return real_type(a) == TYPE_D && d == a;
    case COMPUTE_32I:
    case COMPUTE_32I_PEDANTIC:
        return a == TYPE_I8 && (d == TYPE_I || d == TYPE_I8);
    default:
        return real_type(a) == TYPE_S && d == a;
    }
}

/* What is wrong with the combination, or NULL. */
static const char *objection_to(const matmul *x)
{
    if (!types_go_together(x->compute, x->a.type, x->b.type, x->d.type))
        return "the types";
    if (!view_is_empty(x->c) && (is_fp8(x->d.type) ? !is_fp16(x->c.type) : x->c.type != x->d.type))
        return is_fp8(x->d.type) ? "a C that is neither FP16 nor BF16 with"
                                 : "a C whose type is not D's with";
    if (is_complex(x->d.type) && (x->epilogue & ~(unsigned)EPILOGUE_ALLREDUCE || x->wants_largest))
        return "an epilogue or amax with";
    if (has_block_scales(x) && !is_fp8(x->a.type))
        return "block scales with";
    if (x->scales[OF_A].mode == PER_COLUMN || x->scales[OF_B].mode == PER_ROW)
        return "a scale for each index of k with";
    return x->scales[OF_C].mode >= PER_RUN || x->scales[OF_D].mode >= PER_RUN ? "block scales for C or D with"
                                                                              : NULL;
}

static void write_name(const matmul *x, char *name, size_t size)
{
    static const char *const computes[COMPUTE_COUNT] = {"",
                                                        "16F",
                                                        "16F_PEDANTIC",
                                                        "32F",
                                                        "32F_PEDANTIC",
                                                        "32F_FAST_16F",
                                                        "32F_FAST_16BF",
                                                        "32F_FAST_TF32",
                                                        "64F",
                                                        "64F_PEDANTIC",
                                                        "32I",
                                                        "32I_PEDANTIC"};
    snprintf(name, size, "%s x %s to %s in compute type %s%s", type_name(x->a.type), type_name(x->b.type),
             type_name(x->d.type), computes[x->compute], has_block_scales(x) ? ", with block scales" : "");
}

/* cuBLASLt adds only a bias of the result's type down its stored columns, and its GELU suits 16 bits. */
static bool has_fusable_epilogue(const matmul *x)
{
    unsigned epilogue = x->epilogue & ~(unsigned)EPILOGUE_ALLREDUCE;
    bool is_floating =
        is_fp16(x->d.type) || (is_standard(x->d.type) && x->a.type != TYPE_I8 && !is_fp8(x->a.type));
    bool has_plain_bias = x->bias.type == x->d.type && !x->d.transposed && !x->bias.transposed;
    return !epilogue ||
           (is_floating && scalar_is(x->d_factor, 1) &&
            !(epilogue & ~(unsigned)(ACTIVATIONS | EPILOGUE_BIAS)) &&
            (!(epilogue & EPILOGUE_GELU) || is_fp16(x->d.type)) &&
            (!(epilogue & EPILOGUE_BIAS) || (has_plain_bias && (uintptr_t)view_corner(&x->bias) % 16 == 0)));
}

static bool may_fuse(const call *c, const matmul *x, const task *product)
{
    element_type factor_type = scalar_type(x->compute, x->a.type, x->d.type);
    for (int i = 0; i < SCALED_OPERANDS; i++)
        if (x->scales[i].mode != PER_TENSOR)
            return false;
    return can_work_in_place(c->grid->teams, &c->terms) && (!x->wants_largest || is_fp8(x->d.type)) &&
           has_fusable_epilogue(x) && blas_can_express(product) && view_cols(x->a) &&
           !scalar_is(x->alpha, 0) && scalar_survives_in(factor_type, product->alpha) &&
           scalar_survives_in(factor_type, product->beta) &&
           (view_is_empty(x->c) || x->c.transposed == x->d.transposed);
}

/* Without data unless the caller has supplied it. */
static buffer offered_workspace(const call *c, int64_t limit)
{
    buffer given = c->terms.device_workspace;
    int64_t skipped = smaller((int64_t)(-(uintptr_t)given.data % WORKSPACE_ALIGNMENT), given.bytes);
    return given.data ? (buffer){given.data + skipped, smaller(limit, given.bytes - skipped)}
                      : (buffer){NULL, smaller(limit, settings_get()->device_memory / 2)};
}

/* Says whether the call is over, and if so whether it was served. */
static bool try_fused(call *c, const matmul *x, matmul_answers *answers, bool *is_served)
{
    matmul_options options = {x->compute,
                              view_is_empty(x->c) ? NULL : &x->c,
                              x->epilogue & EPILOGUE_BIAS ? view_corner(&x->bias) : NULL,
                              x->epilogue & EPILOGUE_RELU   ? MAP_RELU
                              : x->epilogue & EPILOGUE_GELU ? MAP_GELU
                                                            : MAP_SUM,
                              .is_pinned = x->is_pinned,
                              .choice = x->pinned};
    scalar folded_in = x->wants_largest ? ONE : x->d_factor;
    task product = {TASK_MATMUL,
                    scalar_product(folded_in, x->alpha),
                    scalar_product(folded_in, x->beta),
                    x->a,
                    x->b,
                    x->d,
                    .matmul = &options};
    if (call_only_measures(c) || !may_fuse(c, x, &product) || !call_open_bench(c))
        return false;
    options.workspace = offered_workspace(c, x->workspace_limit);
    enum { D_SCALE, LARGEST = 4 }; /* both aligned */
    float numbers[LARGEST + 1] = {[D_SCALE] = (float)x->d_factor.re};
    view on_host =
        view_dense(TYPE_S, IN_HOST, numbers, x->wants_largest ? COUNT_OF(numbers) : 0, 1, COUNT_OF(numbers));
    view on_device = local_queue_take(&c->bench, on_host, WRITTEN);
    options.d_scale = (float *)on_device.data;
    options.largest = on_device.data ? (float *)on_device.data + LARGEST : NULL;
    answers->count =
        answers->algorithms
            ? local_queue_list_algorithms(&c->bench, &product, answers->algorithms, answers->capacity)
            : local_queue_list_algorithms(&c->bench, &product, &options.choice, 1);
    if (!answers->count && call_is_sound(c)) {
        local_queue_close(&c->bench);
        return false;
    }
    if (!options.workspace.data && !answers->algorithms) {
        int64_t bytes = options.choice.workspace_bytes;
        options.workspace = (buffer){local_queue_tile(&c->bench, view_plain(TYPE_I8), bytes, 1).data, bytes};
    }
    bool writes = call_is_sound(c) && !answers->algorithms;
    if (writes)
        local_queue_run(&c->bench, product);
    local_queue_copy(&c->bench, on_device, on_host);
    answers->largest = numbers[LARGEST];
    *is_served = call_close_bench(c, writes);
    return true;
}

static bool serve_in_steps(call *c, const matmul *x, matmul_answers *answers)
{
    pipeline_request request = matmul_request(x, c->grid->teams->count);
    if (!call_open(c, &request))
        return false;
    if (!answers->algorithms) {
        answers->largest = engine_matmul(c->pipeline, x);
        return call_close(c);
    }
    answers->count = engine_matmul_algorithms(c->pipeline, x, answers->algorithms, answers->capacity);
    MPI_MUST(MPI_Bcast, &answers->count, 1, MPI_INT, 0, c->grid->comm);
    MPI_MUST(MPI_Bcast, answers->algorithms, answers->count * (int)sizeof(matmul_choice), MPI_BYTE, 0,
             c->grid->comm);
    return call_close(c);
}

bool serve_matmul(call *c, matmul x, matmul_answers *answers)
{
    char name[100];
    x.compute = x.compute ? x.compute : usual_compute(&x);
    x.workspace_limit = smaller(x.workspace_limit, MOST_WORKSPACE_BYTES);
    write_name(&x, name, sizeof name);
    const char *objection = objection_to(&x);
    if (objection)
        fail(&c->fault, STATUS_UNSUPPORTED, "cuBLASLt does not take %s %s", objection, name);
    c->work.multiply_adds =
        answers->algorithms ? 0 : (double)view_rows(x.d) * (double)view_cols(x.d) * (double)view_cols(x.a);
    call_allow_in_place(c, x.c, x.d);
    bool is_served = call_join_grid(c);
    if (!is_served || view_is_empty(x.d))
        return is_served;
    x.name = name;
    return try_fused(c, &x, answers, &is_served) ? is_served : serve_in_steps(c, &x, answers);
}
