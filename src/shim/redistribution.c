/* p?gemr2d and p?trmr2d, with their C forms, which ScaLAPACK's Fortran forms call. */
#include "shim/entry.h"

/* ScaLAPACK reads every descriptor as type 1 here. */
static copy_end end_of(const call *c, operand x)
{
    return (copy_end){x, descriptor_given(x, false),
                      blacs_place_in(c->origin.caller, narrowed(entry_of(x, DESCRIPTOR_CONTEXT)))};
}

static bool serve_gemr2d(call *c, const arguments *x)
{
    return serve_copy(c, NULL, NULL, x->m, x->n, end_of(c, x->a), end_of(c, x->b));
}

static bool serve_trmr2d(call *c, const arguments *x)
{
    return serve_copy(c, &x->uplo, &x->diag, x->m, x->n, end_of(c, x->a), end_of(c, x->b));
}

/* An integer by value. The whole register is passed on, and a narrow integer is its low half. */
typedef uintptr_t word;

#define BY_VALUE                                                                                      \
    word m, word n, void *a, word ia, word ja, const scalapack_int *desca, void *b, word ib, word jb, \
        const scalapack_int *descb, word context

/* Takes the Fortran form's arguments. `uplo` and `diag` are NULL for a rectangle. */
static void intercept_by_address(const entry_point *e, const void *caller, bool is_wide, const word *passed,
                                 PARAMETERS_OF_trmr2d)
{
    const word logged[] = {WORDS_OF_trmr2d};
    int skipped = e->serve == serve_gemr2d ? 2 : 0;
    intercept(e, caller, &(scalapack_arguments){FIELDS_OF_trmr2d, .is_wide = is_wide},
              (call_words){COUNT_OF(logged) - skipped, passed + skipped, logged + skipped});
}

static void intercept_c_form(const entry_point *e, const void *caller, const char *uplo, const char *diag,
                             BY_VALUE)
{
    enum { M, N, IA, JA, IB, JB, CONTEXT, INTEGERS };
    const word given[] = {m, n, ia, ja, ib, jb, context};
    bool is_wide = scalapack_has_wide_integers(caller);
    union {
        int narrow;
        int64_t wide;
    } copies[INTEGERS];
    const scalapack_int *v[INTEGERS];
    for (int i = 0; i < INTEGERS; i++) {
        set_integer(is_wide, &copies[i], 0, (int64_t)given[i]);
        v[i] = (const scalapack_int *)&copies[i];
    }
    const word passed[] = {(word)uplo,  (word)diag, m,  n,  (word)a,     ia,     ja,
                           (word)desca, (word)b,    ib, jb, (word)descb, context};
    intercept_by_address(e, caller, is_wide, passed, uplo, diag, v[M], v[N], a, v[IA], v[JA], desca, b, v[IB],
                         v[JB], descb, v[CONTEXT]);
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
#define WORDS_OF_igemr2d WORDS_OF_gemr2d
#define WORDS_OF_itrmr2d WORDS_OF_trmr2d
#define FIELDS_OF_igemr2d FIELDS_OF_gemr2d
#define FIELDS_OF_itrmr2d FIELDS_OF_trmr2d

ROUTINE(gemr2d, serve_gemr2d, NULL)
ROUTINE(trmr2d, serve_trmr2d, NULL)
ENTRY_POINT(i, I, gemr2d, GEMR2D, serve_gemr2d, NULL, )
ENTRY_POINT(i, I, trmr2d, TRMR2D, serve_trmr2d, NULL, )
FOR_TYPES_OF_gemr2d(C_FORMS, )
C_FORMS(i, I, )
