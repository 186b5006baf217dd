/* Included by element.c once per precision, with REAL and NAMED defined. */

static void NAMED(blend_reals)(REAL alpha, REAL beta, int64_t count, const REAL *from, int64_t stride,
                               REAL *to)
{
    if (alpha == 0)
        for (int64_t i = 0; i < count; i++)
            to[i] = beta == 0 ? 0 : beta * to[i];
    else if (beta == 0)
        for (int64_t i = 0; i < count; i++)
            to[i] = alpha * from[i * stride];
    else
        for (int64_t i = 0; i < count; i++)
            to[i] = alpha * from[i * stride] + beta * to[i];
}

/* A real factor scales each part alone, so an unused imaginary part cannot reach the real one. */
static inline void NAMED(add_product)(scalar factor, REAL re, REAL im, REAL sum[2])
{
    sum[0] += (REAL)factor.re * re;
    sum[1] += (REAL)factor.re * im;
    if (factor.im != 0) {
        sum[0] -= (REAL)factor.im * im;
        sum[1] += (REAL)factor.im * re;
    }
}

/* Negation only flips a bit, so even a signalling NaN raises nothing. */
static void NAMED(conjugate)(int64_t count, const REAL *from, int64_t stride, REAL *to)
{
    for (int64_t i = 0; i < count; i++) {
        to[2 * i] = from[2 * i * stride];
        to[2 * i + 1] = -from[2 * i * stride + 1];
    }
}

static void NAMED(blend)(blend how, bool pairs, int64_t count, const REAL *from, int64_t stride, REAL *to)
{
    if (pairs && how.conjugate && scalar_is(how.alpha, 1) && scalar_is(how.beta, 0)) {
        NAMED(conjugate)(count, from, stride, to);
        return;
    }
    if (!pairs || (how.alpha.im == 0 && how.beta.im == 0 && !how.conjugate && stride == 1)) {
        NAMED(blend_reals)
        ((REAL)how.alpha.re, (REAL)how.beta.re, pairs ? 2 * count : count, from, stride, to);
        return;
    }
    bool reads_from = !scalar_is(how.alpha, 0), reads_to = !scalar_is(how.beta, 0);
    REAL sign = how.conjugate ? -1 : 1;
    for (int64_t i = 0; i < count; i++) {
        REAL sum[2] = {0, 0};
        if (reads_from)
            NAMED(add_product)(how.alpha, from[2 * i * stride], sign * from[2 * i * stride + 1], sum);
        if (reads_to)
            NAMED(add_product)(how.beta, to[2 * i], to[2 * i + 1], sum);
        to[2 * i] = sum[0];
        to[2 * i + 1] = sum[1];
    }
}

#undef REAL
#undef NAMED
