#include "api/matmul_batch.h"

#include "api/series.h"
#include "support/memory.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const slot_names[SLOTS] = {"a",       "b",       "c",         "d",
                                              "bias",    "aux",     "a_scale",   "b_scale",
                                              "c_scale", "d_scale", "aux_scale", "d_out_scale"};

/* Of a slot from SLOT_BIAS on. */
static const scalift_operand *further_operand(const scalift_matmul_desc *d, int slot)
{
    return slot == SLOT_BIAS          ? &d->bias
           : slot == SLOT_AUX         ? &d->aux
           : slot == SLOT_AUX_SCALE   ? &d->aux_scale.values
           : slot == SLOT_D_OUT_SCALE ? &d->d_out_scale.values
                                      : &d->scales[slot - SLOT_SCALES].values;
}

static void **address_in(batch_cursor *b, int slot)
{
    return slot < SLOT_BIAS ? &b->operands[slot].data : (void **)&further_operand(&b->desc, slot)->data;
}

static element_type type_in(const batch_cursor *b, int slot)
{
    const scalift_matrix *layout =
        slot < SLOT_BIAS ? b->operands[slot].matrix : &further_operand(&b->desc, slot)->layout;
    return layout && (unsigned)layout->type < TYPE_COUNT ? (element_type)layout->type : TYPE_S;
}

static int64_t stride_in(const batch_cursor *b, int slot)
{
    const scalift_batch *s = &b->desc.batch;
    return (const int64_t[SLOTS]){s->stride_a, s->stride_b,    s->stride_c,
                                  s->stride_d, s->stride_bias, s->stride_aux}[slot];
}

static int64_t byte_stride(const batch_cursor *b, int slot)
{
    return stride_in(b, slot) * element_size(type_in(b, slot)) / values_per_element(type_in(b, slot));
}

static bool is_written(const scalift_matmul_desc *d, int slot)
{
    return slot == OF_D || (slot == SLOT_BIAS && d->epilogue & BIAS_GRADIENTS) ||
           (slot == SLOT_AUX && d->epilogue & EPILOGUE_AUX) ||
           (slot == SLOT_D_OUT_SCALE && d->d_out_scale.mode);
}

batch_cursor batch_of(const scalift_matmul_desc *desc, const operand operands[SCALED_OPERANDS])
{
    batch_cursor b = {desc ? *desc : default_matmul_desc};
    memcpy(b.operands, operands, sizeof b.operands);
    return b;
}

static void check_stride(call *c, const batch_cursor *b, int slot)
{
    int64_t stride = stride_in(b, slot);
    bool is_apart = stride || !is_written(&b->desc, slot) || b->desc.batch.count <= 1;
    if (slot == SLOT_D_OUT_SCALE)
        call_require(
            c, is_apart,
            "each product of a batch writes its own D_OUT_SCALE, so BATCH_LISTS needs a list d_out_scale");
    else
        call_require(c, is_apart, "stride_%s is 0, so the results would overlap", slot_names[slot]);
    call_require(c, type_in(b, slot) != TYPE_E2M1 || stride % 2 == 0,
                 "stride_%s is %" PRId64 ", and must be even for FP4", slot_names[slot], stride);
}

static void read_list(call *c, batch_cursor *b, int slot, const void *given)
{
    int64_t count = b->desc.batch.count, bytes = count * (int64_t)sizeof(void *);
    char name[32];
    snprintf(name, sizeof name, "the list %s", slot_names[slot]);
    whereabouts where = find_whereabouts(given, true);
    if (!count || !call_is_sound(c) || !call_require_within(c, name, &where, (range){0, bytes}))
        return;
    b->lists[slot] = (void **)allocate(count, sizeof(void *), &c->fault);
    if (!b->lists[slot])
        return;
    copy_bytes(c, (void *)b->lists[slot], given, bytes);
    *address_in(b, slot) = b->lists[slot][0];
}

void batch_open(call *c, batch_cursor *b)
{
    const scalift_batch_lists *l = &b->desc.lists;
    const void *const given[SLOTS] = {l->a,       l->b,       l->c,         l->d,
                                      l->bias,    l->aux,     l->a_scale,   l->b_scale,
                                      l->c_scale, l->d_scale, l->aux_scale, l->d_out_scale};
    scalift_batch *s = &b->desc.batch;
    int64_t *const strides[SLOTS] = {&s->stride_a, &s->stride_b,    &s->stride_c,
                                     &s->stride_d, &s->stride_bias, &s->stride_aux};
    if (!call_require(c, is_alive(&b->desc), "desc has been destroyed"))
        return;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (given[slot] && strides[slot])
            *strides[slot] = 0;
        if (given[slot])
            read_list(c, b, slot, given[slot]);
        else
            check_stride(c, b, slot);
    }
}

void batch_advance(batch_cursor *b)
{
    b->done++, b->desc.batch.count--;
    for (int slot = 0; slot < SLOTS; slot++) {
        void **address = address_in(b, slot);
        *address = b->lists[slot] ? b->lists[slot][b->done]
                   : *address     ? (char *)*address + byte_stride(b, slot)
                                  : NULL;
    }
}

void batch_close(batch_cursor *b)
{
    for (int slot = 0; slot < SLOTS; slot++)
        free((void *)b->lists[slot]);
}

/* cuBLASLt takes lists only for A, B, C and D. Lists that it has refused once are not offered again. */
void batch_offer(const batch_cursor *b, matmul *x)
{
    const scalift_batch *s = &b->desc.batch;
    x->batch = ONE_PRODUCT;
    bool is_listed = false;
    for (int slot = 0; slot < SLOTS; slot++) {
        if (b->lists[slot] && (slot >= SCALED_OPERANDS || b->done || s->count == 1))
            return;
        is_listed |= b->lists[slot] != NULL;
    }
    x->batch = (batch_options){s->count,    is_listed,   s->stride_a,   s->stride_b,
                               s->stride_d, s->stride_c, s->stride_bias};
    for (int slot = 0; slot < SCALED_OPERANDS; slot++)
        x->lists[slot] = b->lists[slot];
}

/* A number that the call reads or writes, or a list of them. */
static void require_beside_results(call *c, const array_series *results, int64_t count, const char *name,
                                   const void *address, element_type type, void *const *list)
{
    array_series pair[] = {*results,
                           {name, view_dense(type, IN_HOST, (void *)address, 1, 1, 1), .list = list}};
    require_apart(c, pair, COUNT_OF(pair), count, false);
}

/* Each product of a batch reads the scalars again. */
static void require_scalars_beside(call *c, const batch_cursor *b, const array_series *results,
                                   const void *alpha, const void *beta)
{
    int64_t count = b->desc.batch.count;
    require_beside_results(c, results, count, "alpha", alpha, TYPE_I8, NULL);
    require_beside_results(c, results, count, "beta", beta, TYPE_I8, NULL);
    for (int slot = SLOT_SCALES; slot <= SLOT_AUX_SCALE; slot++)
        if (slot == SLOT_AUX_SCALE || b->desc.scales[slot - SLOT_SCALES].mode == SCALIFT_SCALE_TENSOR)
            require_beside_results(c, results, count, "a scale", further_operand(&b->desc, slot)->data,
                                   TYPE_I8, b->lists[slot]);
}

/* A rank that holds no part of an operand may list any addresses. */
static void follow_slot(call *c, const batch_cursor *b, int slot, array_series *s)
{
    s->stride = byte_stride(b, slot);
    s->list = local_bytes(&s->first) ? b->lists[slot] : NULL;
    for (int64_t i = 0; s->list && i < b->desc.batch.count && call_is_sound(c); i++)
        if (!s->list[i])
            fail(&c->fault, STATUS_INVALID,
                 "entry %" PRId64 " of the list %s is null on a rank that holds part of it", i,
                 slot_names[slot]);
}

/* Whether each product's C is its D, whose checks then cover both. */
static bool is_listed_in_place(call *c, const batch_cursor *b, const matmul *x)
{
    call_allow_in_place(c, x->c, x->d);
    return x->c.operand && c->terms.arrays[x->c.operand - 1].may_overlap && b->lists[OF_C] &&
           b->lists[OF_D] &&
           memcmp((void *)b->lists[OF_C], (void *)b->lists[OF_D],
                  (size_t)b->desc.batch.count * sizeof(void *)) == 0;
}

void batch_check_memory(call *c, const batch_cursor *b, const matmul *x, const void *alpha, const void *beta)
{
    int64_t count = b->desc.batch.count;
    const view *const views[SLOTS] = {&x->a,
                                      &x->b,
                                      &x->c,
                                      &x->d,
                                      &x->bias,
                                      &x->aux,
                                      &x->scales[OF_A].values,
                                      &x->scales[OF_B].values,
                                      &x->scales[OF_C].values,
                                      &x->scales[OF_D].values,
                                      NULL,
                                      &x->d_out.values};
    array_series all[MAX_OPERANDS];
    for (int i = 0; i < c->terms.array_count; i++)
        all[i] = (array_series){c->terms.arrays[i].name, c->terms.arrays[i].window,
                                .is_written = c->terms.arrays[i].usage != READ};
    for (int slot = 0; slot < SLOTS; slot++)
        if (views[slot] && views[slot]->operand)
            follow_slot(c, b, slot, &all[views[slot]->operand - 1]);
    if (is_listed_in_place(c, b, x))
        all[x->c.operand - 1].first = view_col_panel(x->c, (range){0, 0});
    require_apart(c, all, c->terms.array_count, count, true);
    for (const array_series *s = all; s < all + c->terms.array_count; s++) {
        require_series_within(c, s, count);
        if (!s->is_written)
            continue;
        require_beside_results(c, s, count, "amax", b->desc.amax, largest_type(c), NULL);
        require_beside_results(c, s, count, "aux's amax", b->desc.aux_amax, largest_type(c), NULL);
        if (count > 1)
            require_scalars_beside(c, b, s, alpha, beta);
    }
}
