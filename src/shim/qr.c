/* p?geqrf, p?geqpf and p?gelqf, the routines that apply and form their Q, and p?gels. */
#include "shim/driver.h"

#include "support/arithmetic.h"

/* The variants: where the reflectors lie. */
enum { IN_COLUMNS, IN_ROWS };

/* A submatrix's rows, or else its columns. */
static span span_along(const call *c, operand x, bool is_along_rows, int64_t length)
{
    return (is_along_rows ? row_span : column_span)(c, x, length);
}

static work_lengths check_factors(call *c, const scalapack_arguments *x)
{
    const arguments *y = &x->common;
    if (!driver_check_descriptor(c, y->a))
        return (work_lengths){0};
    span rows = row_span(c, y->a, y->m), cols = column_span(c, y->a, y->n);
    return just_work(x->variant == IN_COLUMNS ? qr_work_length(rows, cols) : qr_work_length(cols, rows));
}

/* The norms are in the real work array, where there is one. */
static work_lengths check_pivoted(call *c, const scalapack_arguments *x)
{
    const arguments *y = &x->common;
    operand whole = y->a;
    if (!driver_check_descriptor(c, y->a))
        return (work_lengths){0};
    whole.j = 1;
    int64_t cols = span_share(column_span(c, y->a, y->n)),
            reflecting = larger(3, span_share(row_span(c, y->a, y->m)) + cols),
            norms = span_share(column_span(c, whole, y->a.j - 1 + y->n)) + cols;
    return is_complex(c->type) ? (work_lengths){{reflecting, reflecting}, {norms, norms}}
                               : just_work(reflecting + norms);
}

static work_lengths check_reflection(call *c, const scalapack_arguments *x)
{
    const arguments *y = &x->common;
    if (!driver_check_descriptor(c, y->a) || !driver_check_descriptor(c, y->c))
        return (work_lengths){0};
    bool on_left = ascii_upper(y->side) == 'L', in_columns = x->variant == IN_COLUMNS;
    span reflected = span_along(c, y->c, on_left, on_left ? y->m : y->n),
         other = span_along(c, y->c, !on_left, on_left ? y->n : y->m),
         along = span_along(c, y->a, in_columns, reflected.length);
    driver_require_aligned(c, along, reflected, in_columns == on_left);
    return just_work(reflection_work_length(along, span_along(c, y->a, !in_columns, y->k).block, reflected,
                                            other, in_columns == on_left));
}

/* p?gels finds the first process column of each matrix from the number of its first row. */
static span columns_as_counted(const call *c, operand x, int64_t length)
{
    span columns = column_span(c, x, length);
    x.j = x.i;
    columns.place = column_span(c, x, length).place;
    return columns;
}

static work_lengths check_least_squares(call *c, const scalapack_arguments *x)
{
    operand a = x->common.a, b = x->common.b, whole = a;
    if (!driver_check_descriptor(c, a) || !driver_check_descriptor(c, b))
        return (work_lengths){0};
    whole.i = whole.j = 1;
    int64_t m = x->common.m, n = x->common.n;
    bool is_wide = m < n;
    span rows = row_span(c, a, m), cols = columns_as_counted(c, a, n), along = is_wide ? cols : rows,
         across = is_wide ? rows : cols, reflected = row_span(c, b, along.length);
    span taus = is_wide ? row_span(c, whole, a.i - 1 + m) : column_span(c, whole, a.j - 1 + n);
    driver_require_aligned(c, along, reflected, !is_wide);
    int64_t solving = reflection_work_length(along, across.block, reflected,
                                             columns_as_counted(c, b, x->common.nrhs), !is_wide);
    return just_work(span_share(taus) + larger(qr_work_length(along, across), solving));
}

/* Unlike LAPACK's gels, ScaLAPACK's says nothing of a zero on the triangle's diagonal. */
static void hide_rank(const call *c, const scalapack_arguments *x)
{
    (void)c;
    set_integer(x->is_wide, x->info, 0, 0);
}

static const scalapack_rules of_factors = {check_factors}, of_pivoted = {check_pivoted},
                             of_reflection = {check_reflection},
                             of_least_squares = {check_least_squares, hide_rank};

ROUTINE(geqrf, serve_geqrf, &of_factors, .variant = IN_COLUMNS)
ROUTINE(gelqf, serve_gelqf, &of_factors, .variant = IN_ROWS)
ROUTINE(geqpf, serve_geqpf, &of_pivoted)
ROUTINE(complex_geqpf, serve_geqpf, &of_pivoted)
ROUTINE(ormqr, serve_ormqr, &of_reflection, .variant = IN_COLUMNS)
ROUTINE(unmqr, serve_ormqr, &of_reflection, .variant = IN_COLUMNS)
ROUTINE(ormlq, serve_ormlq, &of_reflection, .variant = IN_ROWS)
ROUTINE(unmlq, serve_ormlq, &of_reflection, .variant = IN_ROWS)
ROUTINE(orgqr, serve_orgqr, &of_factors, .variant = IN_COLUMNS)
ROUTINE(ungqr, serve_orgqr, &of_factors, .variant = IN_COLUMNS)
ROUTINE(orglq, serve_orglq, &of_factors, .variant = IN_ROWS)
ROUTINE(unglq, serve_orglq, &of_factors, .variant = IN_ROWS)
ROUTINE(gels, serve_gels, &of_least_squares)
