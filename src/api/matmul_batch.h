/* Where the arrays of a matmul's batch lie: at strides, or as lists say. */
#ifndef SCALIFT_MATMUL_BATCH_H
#define SCALIFT_MATMUL_BATCH_H

#include "api/operation.h"

/* A, B, C and D come first. The order is that of scalift_batch_lists. */
enum {
    SLOT_BIAS = SCALED_OPERANDS,
    SLOT_AUX,
    SLOT_SCALES,
    SLOT_AUX_SCALE = SLOT_SCALES + SCALED_OPERANDS,
    SLOT_D_OUT_SCALE,
    SLOTS
};

/* One product's arguments. The count of the descriptor's batch is of this product and those after it. */
typedef struct {
    scalift_matmul_desc desc;
    operand operands[SCALED_OPERANDS];
    int64_t done;        /* products before this one */
    void **lists[SLOTS]; /* copies on the host; NULL for an operand that has a stride */
} batch_cursor;

/* `desc` may be null. */
batch_cursor batch_of(const scalift_matmul_desc *desc, const operand operands[SCALED_OPERANDS]);

/* Reads the lists, and takes the first product's addresses from them. */
void batch_open(call *c, batch_cursor *b);
void batch_advance(batch_cursor *b);
void batch_close(batch_cursor *b);

/* Tells the engine of the later products, if it might make them all at once. */
void batch_offer(const batch_cursor *b, matmul *x);

/* Refuses arrays that are missing or too short, and results that overlap each other or an input. `x` is the
 * first product. */
void batch_check_memory(call *c, const batch_cursor *b, const matmul *x, const void *alpha, const void *beta);

/* Of amax. */
static inline element_type largest_type(const call *c)
{
    return c->type == TYPE_D ? TYPE_D : TYPE_S;
}

#endif
