#include "specimen.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int fraction_bits(element_type type)
{
    return type == TYPE_HALF ? 10 : type == TYPE_BFLOAT ? 7 : type == TYPE_E4M3 ? 3 : 2;
}

static int sign_bit(element_type type)
{
    return is_fp8(type) ? 0x80 : 0x8000;
}

/* The first code that is not a finite number. */
static int end_of_codes(element_type type)
{
    return sign_bit(type) - (type == TYPE_E4M3 ? 1 : 1 << fraction_bits(type));
}

static double size_of_code(element_type type, int code)
{
    int unit = 1 << fraction_bits(type), exponent = code / unit, bias = sign_bit(type) / unit / 2 - 1;
    double fraction = (double)(code % unit) / unit;
    return exponent ? (1 + fraction) * pow(2, exponent - bias) : fraction * pow(2, 1 - bias);
}

/* By bisection. Ties go to the even code. */
static int nearest_code(element_type type, double size)
{
    int low = 0, high = end_of_codes(type) - is_fp8(type);
    while (high - low > 1)
        *(size_of_code(type, (low + high) / 2) <= size ? &low : &high) = (low + high) / 2;
    double middle = (size_of_code(type, low) + size_of_code(type, high)) / 2;
    return size < middle || (size == middle && low % 2 == 0) ? low : high;
}

double complex decode(element_type type, const void *element)
{
    const int8_t *bytes = element;
    if (type <= TYPE_I)
        return element_get(type, element);
    if (type == TYPE_E8M0)
        return bytes[0] == -1 ? NAN : pow(2, (uint8_t)bytes[0] - 127);
    if (type == TYPE_I8 || type == TYPE_COMPLEX_I8)
        return CMPLX(bytes[0], type == TYPE_I8 ? 0 : bytes[1]);
    int bits = is_fp8(type) ? *(const uint8_t *)element : *(const uint16_t *)element,
        code = bits & ~sign_bit(type);
    double size = code < end_of_codes(type)                         ? size_of_code(type, code)
                  : code == end_of_codes(type) && type != TYPE_E4M3 ? INFINITY
                                                                    : NAN;
    return bits == code ? size : -size;
}

static double whole_number(double value, double largest)
{
    return value > largest ? largest : value < -largest - 1 ? -largest - 1 : rint(value);
}

void encode(element_type type, double complex value, void *element)
{
    if (is_standard(type)) {
        element_set(type, element, value);
    } else if (type == TYPE_E8M0) {
        uint8_t *code = element;
        for (*code = 0; *code < 254 && pow(2, *code - 127) < fabs(creal(value));)
            ++*code;
    } else if (type == TYPE_I) {
        *(int *)element = (int)whole_number(creal(value), INT32_MAX);
    } else if (type == TYPE_I8 || type == TYPE_COMPLEX_I8) {
        const int8_t parts[] = {(int8_t)whole_number(creal(value), 127),
                                (int8_t)whole_number(cimag(value), 127)};
        memcpy(element, parts, (size_t)element_size(type));
    } else {
        int bits = nearest_code(type, fabs(creal(value))) | (creal(value) < 0 ? sign_bit(type) : 0);
        memcpy(element, is_fp8(type) ? (void *)&(uint8_t){(uint8_t)bits} : &(uint16_t){(uint16_t)bits},
               (size_t)element_size(type));
    }
}

double complex rounded_to(element_type type, double complex value)
{
    double complex element;
    encode(type, value, &element);
    return decode(type, &element);
}

bool is_rounding_of(element_type type, double complex got, double complex wanted, double slack)
{
    /* E8M0 stores a value's magnitude. */
    bool is_unsigned = type == TYPE_E8M0;
    double complex low = rounded_to(type, is_unsigned ? fmax(fabs(creal(wanted)) - slack, 0)
                                                      : wanted - CMPLX(slack, slack)),
                   high = rounded_to(type, is_unsigned ? fabs(creal(wanted)) + slack
                                                       : wanted + CMPLX(slack, slack));
    return creal(low) <= creal(got) && creal(got) <= creal(high) && cimag(low) <= cimag(got) &&
           cimag(got) <= cimag(high);
}

/* A grid's first exchange waits while NCCL connects. The later ones of an asynchronous handle need not. */
static void connect_devices(const habitat *h)
{
    scalift_matrix layout;
    void *from = NULL, *to = NULL;
    MUST_SUCCEED(scalift_matrix_init(&layout, h->grid, SCALIFT_FLOAT, 8, 8, 1, 1, 0, 0, 0) ||
                 scalift_matrix_malloc(test_handle(), SCALIFT_MEMORY_DEVICE, &layout, &from) ||
                 scalift_matrix_malloc(test_handle(), SCALIFT_MEMORY_DEVICE, &layout, &to));
    for (int i = 0; i < 2; i++)
        MUST_SUCCEED(scalift_geadd(test_handle(), 'T', 8, 8, &(float){1}, from, 1, 1, &layout, &(float){0},
                                   to, 1, 1, &layout));
    EXPECT(was_served("without waiting"), "%s: a connected grid waits", h->replay);
    MUST_SUCCEED(scalift_synchronize(test_handle()) || scalift_free(from) || scalift_free(to));
}

bool habitat_draw(habitat *h, dice *d, const char *replay)
{
    *h = (habitat){d, replay, grid_at_random(d)};
    h->common = roll(d, 0, 1) ? IN_DEVICE_MEMORY : (place)roll(d, 0, PLACES);
    h->is_plain = roll(d, 0, 1);
    h->is_exact = roll(d, 0, 1);
    bool is_asynchronous = roll(d, 0, 1);
    /* A rank that asked from outside could not describe its own matrices by a null grid in later cases. */
    h->grid = NULL;
    if (h->blacs.row >= 0)
        MUST_SUCCEED(scalift_grid_from_blacs(test_handle(), h->blacs.context, &h->grid));
    h->is_connected =
        h->grid && test_settings.transport == TRANSPORT_NCCL && test_settings.ranks_per_device == 1;
    MUST_SUCCEED(scalift_set_asynchronous(test_handle(), true));
    if (h->is_connected)
        connect_devices(h);
    MUST_SUCCEED(scalift_set_asynchronous(test_handle(), is_asynchronous));
    return h->grid;
}

void habitat_free(habitat *h)
{
    MUST_SUCCEED(scalift_grid_destroy(h->grid));
    grid_free(h->blacs);
}

static place draw_place(const habitat *h)
{
    return h->common == PLACES ? (place)roll(h->dice, 0, PLACES - 1) : h->common;
}

static test_axis draw_axis(const habitat *h, int length, int procs, bool is_replicated, int64_t *start)
{
    dice *d = h->dice;
    *start = h->is_plain ? 1 : roll(d, 1, 4);
    if (h->is_plain)
        return (test_axis){length, 16, 16, is_replicated ? -1 : 0};
    test_axis axis = {length + (int)*start - 1 + roll(d, 0, 2), 0, roll(d, 1, 40), roll(d, 0, procs - 1)};
    axis.first_block = roll(d, 0, 2) ? axis.block : roll(d, 1, 9);
    axis.source = is_replicated || !roll(d, 0, 7) ? -1 : axis.source;
    return axis;
}

static char *element_in(const specimen *s, char *data, int row, int col)
{
    return data + (s->layout.is_row_major ? col + row * s->layout.ld : row + col * s->layout.ld) *
                      element_size(s->type);
}

/* Of a local element among the values, or -1. */
static int position_of(const specimen *s, int row, int col)
{
    int i = s->local.rows.global[row] - (int)s->i + 1, j = s->local.cols.global[col] - (int)s->j + 1;
    return i >= 0 && i < s->m && j >= 0 && j < s->n ? i + j * s->m : -1;
}

static double draw_part(const habitat *h, element_type type)
{
    if (type == TYPE_I || type == TYPE_I8 || type == TYPE_COMPLEX_I8)
        return h->is_exact ? roll(h->dice, -3, 3) : roll(h->dice, -128, 127);
    if (type == TYPE_E8M0)
        return ldexp(1, roll(h->dice, -3, 3));
    return h->is_exact ? roll(h->dice, -4, 4) / 4.0 : roll_real(h->dice);
}

static double complex draw_value(const habitat *h, element_type type, filling fill)
{
    double re = fill == SCALES ? ldexp(1, roll(h->dice, -1, 1)) : draw_part(h, type);
    return rounded_to(type, CMPLX(re, is_complex(type) ? draw_part(h, type) : 0));
}

specimen specimen_draw(const habitat *h, element_type type, int m, int n, filling fill, bool is_replicated)
{
    specimen s = {type, m, n};
    is_replicated |= !h->grid;
    test_axis rows = draw_axis(h, m, h->blacs.rows, is_replicated, &s.i),
              cols = draw_axis(h, n, h->blacs.cols, is_replicated, &s.j);
    s.local = matrix_create(type, h->blacs, rows, cols, 0);
    bool is_row_major = h->may_be_row_major && !roll(h->dice, 0, 3);
    int along = is_row_major ? s.local.cols.local_count : s.local.rows.local_count,
        across = is_row_major ? s.local.rows.local_count : s.local.cols.local_count;
    s.layout =
        (scalift_matrix){h->grid,          (scalift_type)type, rows.length, cols.length, rows.first_block,
                         cols.first_block, rows.block,         cols.block,  rows.source, cols.source};
    MUST_SUCCEED(scalift_matrix_set_order(&s.layout, is_row_major ? SCALIFT_ROW_MAJOR : SCALIFT_COLUMN_MAJOR,
                                          h->is_plain ? 0 : along + roll(h->dice, 1, 3)));
    s.local.bytes = (size_t)(s.layout.ld * across * element_size(type));
    free(s.local.data);
    s.local.data = memset(malloc(s.local.bytes + 1), 0xFF, s.local.bytes);
    s.values = calloc((size_t)m * (size_t)n + 1, sizeof *s.values);
    s.slack = calloc((size_t)m * (size_t)n + 1, sizeof *s.slack);
    for (int e = 0; fill != POISON && e < m * n; e++)
        s.values[e] = draw_value(h, type, fill);
    for (int col = 0; fill != POISON && col < s.local.cols.local_count; col++)
        for (int row = 0; row < s.local.rows.local_count; row++)
            if (position_of(&s, row, col) >= 0)
                encode(type, s.values[position_of(&s, row, col)], element_in(&s, s.local.data, row, col));
    s.before = memcpy(malloc(s.local.bytes + 1), s.local.data, s.local.bytes);
    s.on_host = move_to(&s.local, draw_place(h));
    return s;
}

void specimen_check(const habitat *h, specimen *s, const char *name)
{
    if (!s->values)
        return;
    bring_back(&s->local, s->on_host);
    bool is_right = true;
    for (int col = 0; is_right && col < s->local.cols.local_count; col++)
        for (int row = 0; is_right && row < s->local.rows.local_count; row++) {
            int e = position_of(s, row, col);
            if (e < 0)
                continue;
            char *element = element_in(s, s->local.data, row, col);
            double complex got = decode(s->type, element);
            is_right = got == s->values[e] ||
                       EXPECT(is_rounding_of(s->type, got, s->values[e], s->slack[e]),
                              "%s: %s(%d, %d) of %d x %d in %s is %.9g, not %.9g +- %g", h->replay, name,
                              e % s->m, e / s->m, s->m, s->n, type_name(s->type), creal(got),
                              creal(s->values[e]), s->slack[e]);
            memcpy(element_in(s, s->before, row, col), element, (size_t)element_size(s->type));
        }
    EXPECT(!is_right || memcmp(s->before, s->local.data, s->local.bytes) == 0,
           "%s: %s changed outside its window", h->replay, name);
    matrix_free(&s->local);
    free(s->before), free(s->values), free(s->slack);
}

scalift_operand as_fp4(const specimen *bytes)
{
    scalift_operand x = {bytes->local.data, 2 * bytes->i - 1, bytes->j, bytes->layout};
    x.layout.type = SCALIFT_FP4_E2M1;
    x.layout.rows *= 2, x.layout.first_row_block *= 2, x.layout.row_block *= 2, x.layout.ld *= 2;
    return x;
}

double fp4_at(const specimen *bytes, int i, int j)
{
    static const double sizes[] = {0, 0.5, 1, 1.5, 2, 3, 4, 6};
    int code = (uint8_t)(int8_t)creal(value_at(bytes, 'N', i / 2, j)) / (i % 2 ? 16 : 1) % 16;
    return code < 8 ? sizes[code] : -sizes[code - 8];
}

double complex value_at(const specimen *s, char op, int i, int j)
{
    double complex value = s->values[op == 'N' ? i + j * s->m : j + i * s->m];
    return op == 'C' ? conj(value) : value;
}

number number_draw(const habitat *h, element_type type, double complex value)
{
    size_t bytes = sizeof value;
    number x = {type, {.bytes = bytes, .data = calloc(1, bytes)}};
    encode(type, value, x.cell.data);
    x.on_host = move_to(&x.cell, roll(h->dice, 0, 1) ? IN_MALLOC : IN_DEVICE_MEMORY);
    return x;
}

double complex number_free(number *x)
{
    bring_back(&x->cell, x->on_host);
    double complex value = decode(x->type, x->cell.data);
    free(x->cell.data);
    return value;
}

double complex draw_factor(dice *d, element_type type)
{
    static const double choices[] = {0, 1, 1, 1, -2, 0.5, 1.5, -0.25};
    double re = choices[roll(d, 0, type == TYPE_I ? 4 : COUNT_OF(choices) - 1)];
    return CMPLX(re, is_complex(type) && re != 0 && roll(d, 0, 1) ? 0.5 : 0);
}
