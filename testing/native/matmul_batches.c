/* A batch of matmuls, by strides or lists, leaves the values that its products leave one by one. The sums are
 * exact. */
#include "../support/specimen.h"
#include "../support/sweep.h"

#include <math.h>
#include <stdlib.h>

enum { A, B, C, D, BIAS, AUX, A_SCALE, D_OUT_SCALE, OPERANDS };
enum { MOST = 4 };

/* Two copies of the members' arrays: for the batch, and for the single products. */
typedef struct {
    scalift_matrix layout;
    int64_t first, stride; /* in elements */
    int order[MOST];       /* the array of each product. Any but the natural order needs a list */
    bool is_listed;
    test_matrix copies[2];
    char *on_host[2];
} stack;

static stack draw_stack(const habitat *h, element_type type, int m, int n, int count, bool may_repeat)
{
    stack x = {.order = {0, 1, 2, 3}};
    size_t bytes = 0;
    MUST_SUCCEED(scalift_matrix_init(&x.layout, h->grid, (scalift_type)type, m, n, 16, 16, 0, 0, 0));
    MUST_SUCCEED(scalift_matrix_local_size(&x.layout, NULL, NULL, &bytes));
    int64_t size = element_size(type),
            apart = (int64_t)bytes / size + (h->is_plain ? 16 : roll(h->dice, 1, 3));
    x.stride = apart * (roll(h->dice, 0, 5) ? 1 : roll(h->dice, -1, may_repeat ? 0 : -1));
    x.first = x.stride < 0 && count ? (count - 1) * apart : 0;
    place where = h->common == PLACES ? (place)roll(h->dice, 0, PLACES - 1) : h->common;
    uint64_t seed = (uint64_t)roll(h->dice, 0, 1 << 30);
    for (int i = 0; i < 2; i++) {
        dice values = {seed};
        x.copies[i] = (test_matrix){.bytes = (size_t)((count + 1) * apart * size)};
        x.copies[i].data = malloc(x.copies[i].bytes);
        for (int64_t e = 0; e < (count + 1) * apart; e++)
            encode(type, roll(&values, -2, 2), x.copies[i].data + e * size);
        x.on_host[i] = move_to(&x.copies[i], where);
    }
    return x;
}

static char *member_of(const stack *x, int copy, int member)
{
    return x->copies[copy].data +
           (x->first + x->order[member] * x->stride) * element_size((element_type)x->layout.type);
}

static void shuffle(dice *d, stack *x, int count)
{
    x->is_listed = true;
    for (int i = 1; i < count; i++) {
        int other = roll(d, 0, i);
        x->order[i] = x->order[other];
        x->order[other] = i;
    }
}

#define SET(name, value) \
    MUST_SUCCEED(scalift_matmul_desc_set(desc, SCALIFT_MATMUL_##name, &(value), sizeof(value)))
#define WHOLE(i) at[i].data, 1, 1, &at[i].layout

/* The batch is given no address for what it has a list of. */
static float multiply(const habitat *h, scalift_matmul_desc *desc, const stack *all, int copy, int member,
                      float beta, bool wants_largest)
{
    scalift_operand at[OPERANDS];
    for (int i = 0; i < OPERANDS; i++)
        at[i] = (scalift_operand){all[i].is_listed && !copy ? NULL : member_of(&all[i], copy, member), 1, 1,
                                  all[i].layout};
    if (at[D_OUT_SCALE].layout.type == SCALIFT_FP8_E8M0)
        SET(D_OUT_SCALE, ((scalift_scale){SCALIFT_SCALE_VEC32, at[D_OUT_SCALE]}));
    if (all[A_SCALE].is_listed)
        SET(A_SCALE, ((scalift_scale){SCALIFT_SCALE_ROWS, at[A_SCALE]}));
    float largest = 0, *address = wants_largest ? &largest : NULL;
    SET(BIAS, at[BIAS]), SET(AUX, at[AUX]), SET(AMAX, address);
    EXPECT(!scalift_matmul(test_handle(), desc, at[D].layout.rows, at[D].layout.cols, at[B].layout.rows,
                           &(float){0.5F}, WHOLE(A), WHOLE(B), &beta, WHOLE(C), WHOLE(D)),
           "%s: %s", h->replay, scalift_last_error());
    return largest;
}

/* Returns the memory that holds them. */
static test_matrix set_lists(const habitat *h, scalift_matmul_desc *desc, const stack *all, int count,
                             char **on_host)
{
    void *(*addresses)[MOST] = calloc(OPERANDS, sizeof *addresses);
    for (int i = 0; i < OPERANDS; i++)
        for (int member = 0; member < count; member++)
            addresses[i][member] = member_of(&all[i], 0, member);
    test_matrix memory = {.data = (char *)addresses, .bytes = OPERANDS * sizeof *addresses};
    *on_host = move_to(&memory, roll(h->dice, 0, 1) ? IN_MALLOC : IN_DEVICE_MEMORY);
#define LIST(i) (all[i].is_listed ? (void *)(memory.data + (i) * sizeof *addresses) : NULL)
    scalift_batch_lists lists = {LIST(A),    LIST(B),   LIST(C),       LIST(D),
                                 LIST(BIAS), LIST(AUX), LIST(A_SCALE), .d_out_scale = LIST(D_OUT_SCALE)};
    SET(BATCH_LISTS, lists);
    return memory;
}

static void run_batch(const habitat *h)
{
    static const element_type types[][2] = {
        {TYPE_S, TYPE_S}, {TYPE_BFLOAT, TYPE_BFLOAT}, {TYPE_HALF, TYPE_S}, {TYPE_E4M3, TYPE_HALF}};
    static const int epilogues[] = {0,
                                    SCALIFT_EPILOGUE_BIAS,
                                    SCALIFT_EPILOGUE_RELU,
                                    SCALIFT_EPILOGUE_RELU | SCALIFT_EPILOGUE_BIAS,
                                    SCALIFT_EPILOGUE_RELU | SCALIFT_EPILOGUE_AUX,
                                    SCALIFT_EPILOGUE_DRELU | SCALIFT_EPILOGUE_BGRAD};
    dice *d = h->dice;
    const element_type *type = types[roll(d, 0, COUNT_OF(types) - 1)];
    int grain = h->is_plain ? 16 : 1, m = grain * roll(d, 1, 48 / grain), n = grain * roll(d, 1, 48 / grain),
        k = grain * roll(d, 1, 32 / grain), count = roll(d, 0, MOST),
        epilogue = epilogues[roll(d, 0, COUNT_OF(epilogues) - 1)];
    bool wants_largest = !roll(d, 0, 3);
    int listed = roll(d, 0, 1) ? 0 : roll(d, 0, 1) ? D + 1 : OPERANDS;
    bool is_quantized = listed == OPERANDS && type[1] == TYPE_HALF;
    epilogue = listed == D + 1 && roll(d, 0, 1) ? 0 : epilogue;
    float beta = (float)roll(d, 0, 1);
    stack all[OPERANDS];
    all[A] = draw_stack(h, type[0], k, m, count, true);
    all[B] = draw_stack(h, type[0], k, n, count, true);
    all[C] = draw_stack(h, type[1], m, n, count, true);
    all[D] = draw_stack(h, is_quantized ? TYPE_E4M3 : type[1], m, n, count, false);
    all[BIAS] = draw_stack(h, type[1], m, 1, count, !(epilogue & SCALIFT_EPILOGUE_BGRAD));
    all[AUX] = draw_stack(h, TYPE_I8, m, n, count, !(epilogue & SCALIFT_EPILOGUE_AUX));
    all[A_SCALE] = draw_stack(h, TYPE_S, m, 1, count, true);
    all[D_OUT_SCALE] = draw_stack(h, is_quantized ? TYPE_E8M0 : TYPE_S, n, (m + 31) / 32, count, false);
    for (int i = 0; i < listed; i++)
        if (i == D_OUT_SCALE || roll(d, 0, 2))
            shuffle(d, &all[i], count);
    scalift_matmul_desc *desc = NULL;
    MUST_SUCCEED(scalift_matmul_desc_create(&desc));
    SET(TRANSA, (char){'T'}), SET(EPILOGUE, epilogue);
    float largest = 0;
    for (int member = 0; member < count; member++)
        largest = fmaxf(largest, multiply(h, desc, all, 1, member, beta, wants_largest));
    scalift_batch batch = {count,         all[A].stride,    all[B].stride,  all[C].stride,
                           all[D].stride, all[BIAS].stride, all[AUX].stride};
    SET(BATCH, batch);
    char *lists_on_host = NULL;
    test_matrix lists = set_lists(h, desc, all, count, &lists_on_host);
    EXPECT(multiply(h, desc, all, 0, 0, beta, wants_largest) == largest, "%s: amax", h->replay);
    bring_back(&lists, lists_on_host);
    free(lists.data);
    for (stack *x = all; x < all + OPERANDS; x++) {
        element_type own = (element_type)x->layout.type;
        bring_back(&x->copies[0], x->on_host[0]), bring_back(&x->copies[1], x->on_host[1]);
        bool is_same = true;
        for (size_t at = 0; at < x->copies[0].bytes; at += (size_t)element_size(own))
            is_same &= decode(own, x->on_host[0] + at) == decode(own, x->on_host[1] + at);
        EXPECT(is_same, "%s: operand %d differs", h->replay, (int)(x - all));
        free(x->on_host[0]), free(x->on_host[1]);
    }
    MUST_SUCCEED(scalift_matmul_desc_destroy(desc));
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    habitat h;
    if (habitat_draw(&h, d, replay))
        run_batch(&h);
    habitat_free(&h);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
