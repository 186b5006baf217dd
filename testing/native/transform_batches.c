/* Strided batches of transforms. The members of a batch are column panels of one wide specimen. */
#include "../support/specimen.h"
#include "../support/sweep.h"

enum { BLOCK = 16, MOST_MEMBERS = 5 };

/* Each member takes one block of columns on each rank. */
typedef struct {
    specimen all;
    int first, step, width; /* the first member's panel, and the panels from one to the next */
    char op;
} panels;

static panels draw_panels(const habitat *h, element_type type, char op, int m, int n, int count,
                          bool is_input)
{
    int step = roll(h->dice, 0, 3)               ? 1
               : is_input && roll(h->dice, 0, 1) ? 0
                                                 : -1,
        width = BLOCK * h->blacs.cols;
    return (panels){specimen_draw(h, type, op == 'N' ? m : n, width * MOST_MEMBERS, RANDOM, false),
                    step < 0 ? (int)larger(count - 1, 0) : 0, step, width, op};
}

static double complex *element_of(const panels *x, int member, int i, int j)
{
    int row = x->op == 'N' ? i : j, col = (x->first + member * x->step) * x->width + (x->op == 'N' ? j : i);
    return &x->all.values[row + col * x->all.m];
}

static double complex value_of(const panels *x, int member, int i, int j)
{
    return x->op == 'C' ? conj(*element_of(x, member, i, j)) : *element_of(x, member, i, j);
}

static int64_t stride_of(const panels *x, int step)
{
    return x->all.layout.ld * BLOCK * step;
}

#define PASS_ALL(x)                                                                                      \
    (x).all.local.data + stride_of(&(x), (x).first) * element_size((x).all.type), 1, 1, &(x).all.layout, \
        stride_of(&(x), (x).step)

static element_type draw_type(dice *d, bool may_be_complex)
{
    static const element_type types[] = {TYPE_S, TYPE_D, TYPE_HALF, TYPE_BFLOAT, TYPE_E4M3, TYPE_C, TYPE_Z};
    return types[roll(d, 0, COUNT_OF(types) - (may_be_complex ? 1 : 3))];
}

static void expect_refusals(const panels *c, const void *alpha)
{
    const specimen *s = &c->all;
#define REFUSED(words, stride, count)                                                                     \
    EXPECT_INVALID(words, scalift_transform_strided(test_handle(), 'N', 'N', s->m, 2, alpha, PASS(*s), 0, \
                                                    alpha, PASS(*s), 0, PASS(*s), stride, count))
    REFUSED("stride_c is 0", 0, 2);
    REFUSED("count must be", 1, -1);
    REFUSED("overlap", s->layout.ld, 2);
}

static void run_batch(const habitat *h)
{
    dice *d = h->dice;
    int m = roll(d, 1, BLOCK), n = roll(d, 0, BLOCK), count = roll(d, 0, MOST_MEMBERS);
    element_type type = draw_type(d, true), wide = is_standard(type) ? type : TYPE_S;
    bool is_in_place = !roll(d, 0, 3);
    panels c = draw_panels(h, type, 'N', m, n, count, false),
           a = draw_panels(h, draw_type(d, is_complex(type)), roll_letter(d, "NNTC"), m, n, count, true),
           b = is_in_place ? c
                           : draw_panels(h, draw_type(d, is_complex(type)), roll_letter(d, "NNTC"), m, n,
                                         count, true);
    double complex alpha = draw_factor(d, wide), beta = draw_factor(d, wide), stored[2];
    encode(wide, alpha, &stored[0]), encode(wide, beta, &stored[1]);
    int is_asynchronous = 0;
    MUST_SUCCEED(scalift_get_asynchronous(test_handle(), &is_asynchronous));
    expect_refusals(&c, &stored[0]);
    watch_paths();
    EXPECT(!scalift_transform_strided(test_handle(), a.op, b.op, m, n, &stored[0], PASS_ALL(a), &stored[1],
                                      PASS_ALL(b), PASS_ALL(c), count),
           "%s: %s", h->replay, scalift_last_error());
    if (is_asynchronous && h->common == IN_DEVICE_MEMORY && h->blacs.rows * h->blacs.cols == 1 && n && count)
        EXPECT(was_served("without waiting"), "%s: it waited", h->replay);
    for (int member = 0; member < count; member++)
        for (int e = 0; e < m * n; e++)
            *element_of(&c, member, e % m, e / m) =
                alpha * value_of(&a, member, e % m, e / m) + beta * value_of(&b, member, e % m, e / m);
    specimen_check(h, &a.all, "a");
    if (!is_in_place)
        specimen_check(h, &b.all, "b");
    specimen_check(h, &c.all, "c");
}

static void run_case(dice *d, const char *routine, const char *replay)
{
    (void)routine;
    habitat h;
    if (habitat_draw(&h, d, replay)) {
        h.is_plain = h.is_exact = true;
        run_batch(&h);
    }
    habitat_free(&h);
}

int main(int argc, char **argv)
{
    return run_sweep(argc, argv, run_case);
}
