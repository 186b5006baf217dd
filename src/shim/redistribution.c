/* p?gemr2d and p?trmr2d, with their C forms, which ScaLAPACK's Fortran forms call. */
#include "shim/entry.h"

/* ScaLAPACK reads every descriptor as type 1 here. */
static copy_end end_of(const call *c, operand x)
{
    return (copy_end){x, descriptor_read(x.descriptor, false),
                      blacs_place_in(c->origin.caller, x.descriptor[DESCRIPTOR_CONTEXT])};
}

static bool serve_gemr2d(call *c, const arguments *x)
{
    return serve_copy(c, NULL, NULL, x->m, x->n, end_of(c, x->a), end_of(c, x->b));
}

static bool serve_trmr2d(call *c, const arguments *x)
{
    return serve_copy(c, &x->uplo, &x->diag, x->m, x->n, end_of(c, x->a), end_of(c, x->b));
}

/* An integer by value. The whole register is passed on, in case this ScaLAPACK's integers are that wide, and
 * only its low half is read. */
typedef const void *word;

#define BY_VALUE                                                                            \
    word m, word n, void *a, word ia, word ja, const int *desca, void *b, word ib, word jb, \
        const int *descb, word context

/* `uplo` and `diag` are NULL for a rectangle. */
static void intercept_c_form(const entry_point *e, const void *caller, const char *uplo, const char *diag,
                             BY_VALUE)
{
    enum { M, N, IA, JA, IB, JB, CONTEXT, INTEGERS };
    const word given[] = {m, n, ia, ja, ib, jb, context};
    int v[INTEGERS], skipped = e->serve == serve_gemr2d ? 2 : 0;
    for (int i = 0; i < INTEGERS; i++)
        v[i] = (int)(intptr_t)given[i];
    const void *passed[] = {uplo, diag, m, n, a, ia, ja, desca, b, ib, jb, descb, context},
               *logged[] = {uplo,  diag, &v[M],  &v[N],  a,     &v[IA],     &v[JA],
                            desca, b,    &v[IB], &v[JB], descb, &v[CONTEXT]};
    scalapack_arguments x = {{.uplo = letter_at(uplo),
                              .diag = letter_at(diag),
                              .m = v[M],
                              .n = v[N],
                              .a = {"a", a, v[IA], v[JA], desca},
                              .b = {"b", b, v[IB], v[JB], descb}},
                             &v[CONTEXT]};
    intercept(e, caller, &x, (call_words){COUNT_OF(passed) - skipped, passed + skipped, logged + skipped});
}

#define C_FORM(x, X, name, parameters, uplo, diag)                                                      \
    NEXT_SYMBOL(x##name##_c_next, WRAPPED(Cp##x##name), "Cp" #x #name, false);                          \
    void EXPORTED(Cp##x##name) parameters;                                                              \
    void EXPORTED(Cp##x##name) parameters                                                               \
    {                                                                                                   \
        static const entry_point self = {&x##name##_counts, TYPE_##X, &x##name##_c_next,                \
                                         EXPANDED_TEXT(PARAMETERS_OF_##name), serve_##name};            \
        intercept_c_form(&self, CALLER, uplo, diag, m, n, a, ia, ja, desca, b, ib, jb, descb, context); \
    }

#define C_FORMS(x, X, ...)                       \
    C_FORM(x, X, gemr2d, (BY_VALUE), NULL, NULL) \
    C_FORM(x, X, trmr2d, (const char *uplo, const char *diag, BY_VALUE), uplo, diag)

/* The forms for integers are not in scalapack.txt, because the Fortran module has no such type. */
#define PARAMETERS_OF_igemr2d PARAMETERS_OF_gemr2d
#define PARAMETERS_OF_itrmr2d PARAMETERS_OF_trmr2d
#define ARGUMENTS_OF_igemr2d ARGUMENTS_OF_gemr2d
#define ARGUMENTS_OF_itrmr2d ARGUMENTS_OF_trmr2d
#define FIELDS_OF_igemr2d FIELDS_OF_gemr2d
#define FIELDS_OF_itrmr2d FIELDS_OF_trmr2d

ROUTINE(gemr2d, serve_gemr2d, NULL)
ROUTINE(trmr2d, serve_trmr2d, NULL)
ENTRY_POINT(i, I, gemr2d, GEMR2D, serve_gemr2d, NULL, )
ENTRY_POINT(i, I, trmr2d, TRMR2D, serve_trmr2d, NULL, )
FOR_TYPES_OF_gemr2d(C_FORMS, )
C_FORMS(i, I, )
