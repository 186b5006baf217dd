/* Which combinations a matmul takes, and whether cuBLASLt can do all of it in one call. */
#include "routines/routines.h"

#include "engine/matmul/local.h"
#include "grid/teams.h"
#include "routines/proof.h"
#include "routines/quantize.h"
#include "support/arithmetic.h"

#include <stdio.h>

/* Eight times what NVIDIA advises for the H100. */
#define MOST_WORKSPACE_BYTES (256 * MIB)

compute_type usual_compute(element_type a, element_type d)
{
    return real_type(a) == TYPE_D ? COMPUTE_64F : a == TYPE_I8 && d != TYPE_S ? COMPUTE_32I : COMPUTE_32F;
}

/* cuBLASLt's tables. */
static bool types_go_together(compute_type compute, element_type a, element_type b, element_type d)
{
    if (is_fp8(a) && is_fp8(b))
        return compute == COMPUTE_32F && (a == TYPE_E4M3 || b == TYPE_E4M3) &&
               (d == TYPE_S || is_fp16(d) || d == a || d == b);
    if (a != b || a == TYPE_E8M0)
        return false;
    if (a == TYPE_E2M1)
        return compute == COMPUTE_32F && (d == TYPE_S || is_fp16(d));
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

#define TYPES_FORMAT "%s x %s to %s in compute type %s"
#define TYPES_NAMES(x) type_name((x).a), type_name((x).b), type_name((x).d), compute_name((x).compute)

void require_types(call *c, algorithm_types x)
{
    if (!types_go_together(x.compute, x.a, x.b, x.d))
        fail(&c->fault, STATUS_UNSUPPORTED, "cuBLASLt does not take the types " TYPES_FORMAT, TYPES_NAMES(x));
}

static bool is_micro_scale(element_type type)
{
    return type == TYPE_E4M3 || type == TYPE_E8M0;
}

static void require_micro_scales(call *c, const matmul *x)
{
    if (x->scales[OF_A].mode != x->scales[OF_B].mode || !has_micro_scales(x))
        fail(&c->fault, STATUS_UNSUPPORTED,
             "A_SCALE and B_SCALE must both be VEC16, or both VEC32, for FP4 or if one of them is");
    for (int i = OF_A; i <= OF_B; i++)
        if (!is_micro_scale(x->scales[i].values.type))
            fail(&c->fault, STATUS_UNSUPPORTED,
                 "%c's scales are %s, and for VEC16 or VEC32 must be E4M3 or E8M0", "AB"[i],
                 type_name(x->scales[i].values.type));
}

/* What is wrong with the combination, or NULL. */
static const char *objection_to(const matmul *x)
{
    if (x->a.type == TYPE_E2M1 && x->epilogue & (EPILOGUE_BGRADA | EPILOGUE_BGRADB))
        return "BGRADA or BGRADB with";
    bool is_narrow = is_fp8(x->d.type) || x->d.type == TYPE_E2M1;
    if (!view_is_empty(x->c) && (is_narrow ? !is_fp16(x->c.type) : x->c.type != x->d.type))
        return is_narrow ? "a C that is neither FP16 nor BF16 with" : "a C whose type is not D's with";
    if (is_complex(x->d.type) && (x->epilogue & ~(unsigned)EPILOGUE_ALLREDUCE || x->wants_largest))
        return "an epilogue or amax with";
    if (has_block_scales(x) && !is_fp8(x->a.type) && x->a.type != TYPE_E2M1)
        return "block scales with";
    if (x->scales[OF_A].mode == PER_COLUMN || x->scales[OF_B].mode == PER_ROW)
        return "a scale for each index of k with";
    return x->scales[OF_C].mode >= PER_RUN || x->scales[OF_D].mode >= PER_RUN ? "block scales for C or D with"
                                                                              : NULL;
}

/* Says whether the call is over, and if so whether it was served. */
static bool try_locally(call *c, const matmul *x, matmul_answers *answers, bool *is_served)
{
    if (call_only_measures(c) || !can_multiply_locally(x) || !can_work_in_place(c->grid->teams, &c->terms) ||
        !call_open(c, c->is_enqueued ? IN_QUEUE_ON_STREAM : IN_QUEUE, NULL))
        return false;
    if (!engine_matmul_locally(&c->venue.queue, x, answers) && call_is_sound(c)) {
        local_queue_close(&c->venue.queue);
        c->terms.method = NULL;
        return false;
    }
    *is_served = call_close(c);
    return true;
}

/* Blackwell ignores their signs, and other GPUs would not. */
static void require_unsigned_scales(call *c, const matmul *x)
{
    for (int i = OF_A; i <= OF_B; i++)
        if (x->scales[i].values.type == TYPE_E4M3 &&
            call_failing_column(c, x->scales[i].values, elements_are_not_negative) != INT64_MAX)
            fail(&c->fault, STATUS_INVALID, "%c has a negative scale, which VEC16 and VEC32 do not allow",
                 "AB"[i]);
}

/* Collective. Blackwell has FP4 with E4M3 scales for 16, and FP8 with E8M0 scales for 32. */
static bool takes_micro_scales(call *c, const matmul *x)
{
    bool is_fp4 = x->a.type == TYPE_E2M1;
    int64_t takes = c->grid->teams->position || call_device_traits(c).has_micro_scales;
    for (int i = OF_A; i <= OF_B; i++)
        takes &= x->scales[i].mode == (is_fp4 ? PER_16 : PER_32) &&
                 x->scales[i].values.type == (is_fp4 ? TYPE_E4M3 : TYPE_E8M0);
    grid_vote(c->grid, STATUS_OK, &takes, 1);
    return takes && call_trusts(c, is_fp4 ? FP4_SCALES : FP8_SCALES);
}

typedef struct {
    const matmul *x;
    matmul_answers *answers;
} matmul_problem;

static void multiply_in_steps(pipeline *p, void *problem)
{
    const matmul *x = ((matmul_problem *)problem)->x;
    matmul_answers *answers = ((matmul_problem *)problem)->answers;
    if (answers->algorithms)
        answers->count = engine_matmul_algorithms(p, x, answers->algorithms, answers->capacity);
    else
        engine_matmul(p, x, answers);
}

static bool serve_in_steps(call *c, const matmul *x, matmul_answers *answers)
{
    if (!call_run(
            c, (pipeline_request){multiply_in_steps, &(matmul_problem){x, answers}, .plans_for_teams = true}))
        return false;
    if (answers->algorithms) {
        int root = first_leader(c->grid->teams);
        grid_broadcast(c->grid, &answers->count, sizeof answers->count, root);
        grid_broadcast(c->grid, answers->algorithms, (size_t)answers->count * sizeof(matmul_choice), root);
    }
    return true;
}

/* A quantized result is made from the sums in FP32, so any factors will do that can give those. */
static element_type checked_result_type(call *c, const matmul *x)
{
    if (is_quantized(x))
        require_packed_types(c, "d", x->d.type, x->d_out.values.type, scale_run(x->d_out.mode));
    else if (x->d.type == TYPE_E2M1)
        fail(&c->fault, STATUS_UNSUPPORTED, "d is E2M1, which needs a D_OUT_SCALE of mode VEC16 or VEC32");
    return is_quantized(x) ? TYPE_S : x->d.type;
}

static bool narrows_search(const matmul *x)
{
    const matmul_wishes *w = x->wishes;
    return w && !x->is_pinned &&
           (!(w->reductions & REDUCTION_IN_COMPUTE_TYPE) || w->implementations != UINT64_MAX ||
            w->most_waves > 0 || w->id != ANY_ID);
}

bool serve_matmul(call *c, matmul x, matmul_answers *answers)
{
    element_type result = checked_result_type(c, &x);
    x.compute = x.compute ? x.compute : usual_compute(x.a.type, result);
    x.workspace_limit = smaller(x.workspace_limit, MOST_WORKSPACE_BYTES);
    algorithm_types types = {x.compute, x.a.type, x.b.type, result};
    require_types(c, types);
    if (has_micro_scales(&x) || x.a.type == TYPE_E2M1)
        require_micro_scales(c, &x);
    const char *objection = objection_to(&x), *scaling = has_block_scales(&x) ? ", with block scales" : "";
    if (objection)
        fail(&c->fault, STATUS_UNSUPPORTED, "cuBLASLt does not take %s " TYPES_FORMAT "%s", objection,
             TYPES_NAMES(types), scaling);
    c->work.multiply_adds =
        answers->algorithms ? 0 : (double)value_rows(x.d) * (double)value_cols(x.d) * (double)value_cols(x.a);
    call_allow_in_place(c, x.c, x.d);
    bool must_wait = answers->algorithms || x.wants_aux_largest || x.batch.are_listed ||
                     has_micro_scales(&x) || (x.wants_largest && !x.largest_on_device.data);
    if (!must_wait && !call_offer_stream(c, false))
        return false;
    bool is_served = (!must_wait && call_enqueues(c)) || call_join_grid(c);
    if (!is_served || view_is_empty(x.d) || try_locally(c, &x, answers, &is_served))
        return is_served;
    char name[140];
    snprintf(name, sizeof name, TYPES_FORMAT "%s%s", TYPES_NAMES(types), scaling,
             narrows_search(&x) ? ", within the SEARCH attributes" : "");
    x.name = name;
    if (has_micro_scales(&x) && !answers->algorithms)
        require_unsigned_scales(c, &x);
    x.converts_factors = has_micro_scales(&x) && !takes_micro_scales(c, &x);
    return serve_in_steps(c, &x, answers);
}
