#include "mixed_packed.h"

#include <math.h>

static scalift_operand fp4_operand(const specimen *bytes)
{
    if (!bytes->layout.is_row_major)
        return as_fp4(bytes);
    scalift_operand x = {bytes->local.data, bytes->i, 2 * bytes->j - 1, bytes->layout};
    x.layout.type = SCALIFT_FP4_E2M1;
    x.layout.cols *= 2, x.layout.first_col_block *= 2, x.layout.col_block *= 2, x.layout.ld *= 2;
    return x;
}

packed_specimen packed_draw(const habitat *h, int m, int n, bool is_replicated)
{
    static const element_type types[] = {TYPE_E2M1, TYPE_E2M1, TYPE_E4M3, TYPE_E5M2};
    static const scalift_scale_mode modes[] = {SCALIFT_SCALE_VEC16, SCALIFT_SCALE_VEC32,
                                               SCALIFT_SCALE_VEC128};
    packed_specimen p = {types[roll(h->dice, 0, 3)], m, n};
    bool is_fp4 = p.type == TYPE_E2M1;
    p.scale.mode = modes[roll(h->dice, 0, is_fp4 ? 1 : 2)];
    p.run = run_length(p.scale.mode);
    specimen *s = &p.elements;
    *s = specimen_draw(h, is_fp4 ? TYPE_I8 : p.type, m, n, POISON, is_replicated);
    p.operand = is_fp4 ? fp4_operand(s) : (scalift_operand){s->local.data, s->i, s->j, s->layout};
    int *length = s->layout.is_row_major ? &p.n : &p.m, lines = s->layout.is_row_major ? m : n;
    *length *= is_fp4 ? 2 : 1;
    habitat own = *h;
    own.grid = roll(h->dice, 0, 2) ? h->grid : NULL;
    element_type type = roll(h->dice, 0, 1) ? TYPE_E8M0 : p.run == 128 ? TYPE_S : TYPE_E4M3;
    p.scales = specimen_draw(&own, type, lines, (*length + p.run - 1) / p.run, POISON, false);
    p.scale.values = (scalift_operand){p.scales.local.data, p.scales.i, p.scales.j, p.scales.layout};
    return p;
}

static const double fp4_sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};

/* Ties go to the even code. */
static int nearest_fp4(double size)
{
    int best = 0;
    size = fmin(size, 6);
    for (int code = 1; code < 8; code++) {
        double gain = fabs(size - fp4_sizes[best]) - fabs(size - fp4_sizes[code]);
        best = gain > 0 || (gain == 0 && code % 2 == 0) ? code : best;
    }
    return best;
}

/* Returns the value that is stored. */
static double expect_value(packed_specimen *p, int line, int index, double value)
{
    specimen *s = &p->elements;
    int along = p->type == TYPE_E2M1 ? index / 2 : index;
    double complex *element = &s->values[s->layout.is_row_major ? line + along * s->m : along + line * s->m];
    if (p->type != TYPE_E2M1)
        return creal(*element = rounded_to(p->type, value));
    int size = nearest_fp4(fabs(value)), code = size + (value < 0 ? 8 : 0);
    *element += index % 2 ? 16 * code - (code < 8 ? 0 : 256) : code;
    return copysign(fp4_sizes[size], value);
}

void packed_expect(packed_specimen *p, double complex *values)
{
    bool is_row_major = p->elements.layout.is_row_major;
    int length = is_row_major ? p->n : p->m, step = is_row_major ? p->m : 1;
    double top = p->type == TYPE_E2M1 ? 6 : creal(rounded_to(p->type, 1e30));
    for (int e = 0; e < p->scales.m * p->scales.n; e++) {
        int line = e % p->scales.m, first = e / p->scales.m * p->run,
            end = first + p->run < length ? first + p->run : length;
        double complex *own = values + (ptrdiff_t)line * (is_row_major ? 1 : p->m);
        double largest = 0;
        for (ptrdiff_t i = first; i < end; i++)
            largest = fmax(largest, cabs(own[i * step]));
        double scale = creal(p->scales.values[e] = rounded_to(p->scales.type, largest / top));
        for (ptrdiff_t i = first; i < end; i++)
            own[i * step] =
                scale * expect_value(p, line, (int)i, scale > 0 ? creal(own[i * step]) / scale : 0);
    }
}

void packed_check(const habitat *h, packed_specimen *p, const char *name)
{
    specimen_check(h, &p->elements, name);
    specimen_check(h, &p->scales, "the written scales");
}
