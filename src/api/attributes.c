/* A matmul's descriptor. */
#include "api/objects.h"

#include "engine/matmul/matmul.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stddef.h>

_Static_assert((int)SCALIFT_COMPUTE_32I_PEDANTIC == COMPUTE_32I_PEDANTIC &&
                   (int)SCALIFT_ALGORITHM_NO_OVERLAP == SPLIT_WITHOUT_OVERLAP &&
                   (int)SCALIFT_EPILOGUE_BIT_MASK == EPILOGUE_BIT_MASK && (int)SCALIFT_SCALE_VEC32 == PER_32,
               "the attributes have the engine's numbers");

const scalift_matmul_desc default_matmul_desc = {
    ALIVE, 'N', 'N', 'N', .workspace_limit = 32 * MIB, .batch = {.count = 1}, .wishes = USUAL_WISHES};

#define FIELD(name, type)                                        \
    {                                                            \
        offsetof(scalift_matmul_desc, name), sizeof(type), #type \
    }

/* In the order of scalift_matmul_attribute. */
static const struct {
    size_t offset, bytes;
    const char *type;
} fields[] = {FIELD(transa, char),
              FIELD(transb, char),
              FIELD(compute, int),
              FIELD(algorithm, int),
              FIELD(epilogue, int),
              FIELD(bias, scalift_operand),
              FIELD(aux, scalift_operand),
              FIELD(scales[OF_A], scalift_scale),
              FIELD(scales[OF_B], scalift_scale),
              FIELD(scales[OF_C], scalift_scale),
              FIELD(scales[OF_D], scalift_scale),
              FIELD(amax, void *),
              FIELD(workspace_limit, size_t),
              FIELD(candidate, scalift_candidate),
              FIELD(batch, scalift_batch),
              FIELD(lists, scalift_batch_lists),
              FIELD(transc, char),
              FIELD(d_out_scale, scalift_scale),
              FIELD(aux_scale, scalift_scale),
              FIELD(aux_amax, void *),
              FIELD(wishes.accumulates_fast, int),
              FIELD(wishes.multiprocessors, int),
              FIELD(communication_sms, int),
              FIELD(wishes.reductions, int),
              FIELD(wishes.implementations, uint64_t),
              FIELD(wishes.most_waves, float),
              FIELD(wishes.id, int)};

scalift_status scalift_matmul_desc_create(scalift_matmul_desc **desc)
{
    if (!REQUIRE_POINTER(desc))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    scalift_matmul_desc *made = allocate(1, sizeof *made, &fault);
    if (made) {
        *made = default_matmul_desc;
        *desc = made;
    }
    return outcome_of(__func__, &fault);
}

scalift_status scalift_matmul_desc_destroy(scalift_matmul_desc *desc)
{
    if (!desc)
        return SCALIFT_SUCCESS;
    if (!REQUIRE_OBJECT(desc))
        return SCALIFT_INVALID_VALUE;
    retire(&desc->mark);
    return SCALIFT_SUCCESS;
}

static bool has_at_most_one(unsigned flags)
{
    return !(flags & (flags - 1));
}

static void check_wishes(call *c, const matmul_wishes *w)
{
    call_require(c, w->multiprocessors >= 0, "SM_COUNT is %d, and must not be negative", w->multiprocessors);
    call_require(c, w->reductions >= 0 && w->reductions <= ALL_REDUCTIONS,
                 "SEARCH_REDUCTIONS must be from 0 to %d, not %d", ALL_REDUCTIONS, w->reductions);
    call_require(c, w->most_waves >= 0, "SEARCH_MAX_WAVES is %g, and must be 0 or more",
                 (double)w->most_waves);
    call_require(c, w->id >= ANY_ID, "SEARCH_ID is %d, and must be -1 or more", w->id);
}

static void check_attributes(call *c, const scalift_matmul_desc *d)
{
    unsigned epilogue = (unsigned)d->epilogue;
    call_option(c, "transa", d->transa, "NTC");
    call_option(c, "transb", d->transb, "NTC");
    call_option(c, "transc", d->transc, "NTC");
    call_require(c, (unsigned)d->compute < COMPUTE_COUNT, "value is %d, which is no scalift_compute",
                 d->compute);
    call_require(c, (unsigned)d->algorithm < SPLIT_COUNT, "value is %d, which is no scalift_algorithm",
                 d->algorithm);
    call_require(c, epilogue < 2 * EPILOGUE_BIT_MASK, "the epilogue %d has an unknown flag", d->epilogue);
    call_require(c, has_at_most_one(epilogue & (ACTIVATIONS | DERIVATIVES)),
                 "the epilogue %d has more than one of RELU, GELU, DRELU and DGELU", d->epilogue);
    call_require(c, has_at_most_one(epilogue & (EPILOGUE_BIAS | BIAS_GRADIENTS)),
                 "the epilogue %d has more than one of BIAS, BGRAD, BGRADA and BGRADB", d->epilogue);
    call_require(c, !(epilogue & EPILOGUE_AUX) || epilogue & ACTIVATIONS,
                 "the epilogue %d has AUX without RELU or GELU", d->epilogue);
    call_require(c,
                 !(epilogue & EPILOGUE_BIT_MASK) || epilogue & EPILOGUE_DRELU ||
                     (epilogue & EPILOGUE_RELU && epilogue & EPILOGUE_AUX),
                 "the epilogue %d has BIT_MASK with neither DRELU, nor RELU and AUX", d->epilogue);
    call_require(c, d->aux_scale.mode == SCALIFT_SCALE_TENSOR, "mode is %d, and for AUX_SCALE must be TENSOR",
                 d->aux_scale.mode);
    call_require(
        c, d->d_out_scale.mode == SCALIFT_SCALE_TENSOR || is_for_runs((scale_mode)d->d_out_scale.mode),
        "mode is %d, and for D_OUT_SCALE must be VEC16, VEC32 or VEC128, or 0 for none", d->d_out_scale.mode);
    call_require(c, d->communication_sms >= 0, "COMMUNICATION_SM_COUNT is %d, and must not be negative",
                 d->communication_sms);
    check_wishes(c, &d->wishes);
    for (int i = 0; i < SCALED_OPERANDS; i++)
        call_require(c, (unsigned)d->scales[i].mode < SCALE_MODES,
                     "mode is %d, which is no scalift_scale_mode", d->scales[i].mode);
    call_require(c, d->workspace_limit <= LARGEST_SIZE, "the workspace limit is %zu, and may be at most 2^40",
                 d->workspace_limit);
    const int64_t strides[] = {d->batch.stride_a, d->batch.stride_b,    d->batch.stride_c,
                               d->batch.stride_d, d->batch.stride_bias, d->batch.stride_aux};
    call_require(c, d->batch.count >= 0 && d->batch.count <= INT32_MAX,
                 "the batch's count must be from 0 to 2^31 - 1, not %" PRId64, d->batch.count);
    for (int i = 0; i < COUNT_OF(strides); i++)
        call_require(c, strides[i] >= -LARGEST_SIZE && strides[i] <= LARGEST_SIZE,
                     "a stride is %" PRId64 ", and must be from -2^40 to 2^40", strides[i]);
}

static scalift_status check_access(const char *function, const scalift_matmul_desc *desc,
                                   scalift_matmul_attribute attribute, const void *value, size_t bytes)
{
    fault f = {0};
    if (!is_alive(desc))
        fail(&f, STATUS_INVALID, "desc %s", fate_of(desc));
    else if (!value)
        fail(&f, STATUS_INVALID, "value is null");
    else if ((unsigned)attribute >= COUNT_OF(fields))
        fail(&f, STATUS_INVALID, "attribute is %d, which is no scalift_matmul_attribute", attribute);
    else if (bytes != fields[attribute].bytes)
        fail(&f, STATUS_INVALID, "bytes is %zu, and this attribute is a %s, of %zu", bytes,
             fields[attribute].type, fields[attribute].bytes);
    return outcome_of(function, &f);
}

scalift_status scalift_matmul_desc_set(scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       const void *value, size_t bytes)
{
    if (check_access(__func__, desc, attribute, value, bytes))
        return SCALIFT_INVALID_VALUE;
    scalift_matmul_desc changed = *desc;
    memcpy((char *)&changed + fields[attribute].offset, value, bytes);
    call c = {0};
    check_attributes(&c, &changed);
    if (call_is_sound(&c))
        *desc = changed;
    return outcome_of(__func__, &c.fault);
}

scalift_status scalift_matmul_desc_get(const scalift_matmul_desc *desc, scalift_matmul_attribute attribute,
                                       void *value, size_t bytes)
{
    if (check_access(__func__, desc, attribute, value, bytes))
        return SCALIFT_INVALID_VALUE;
    memcpy(value, (const char *)desc + fields[attribute].offset, bytes);
    return SCALIFT_SUCCESS;
}
