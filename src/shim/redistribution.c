/* p?gemr2d and p?trmr2d, with their C forms. */
#include "shim/entry.h"

#define BY_ADDRESS const int *m, const int *n, MATRIX_PARAMETERS(a), MATRIX_PARAMETERS(b), const int *context

/* ScaLAPACK reads every descriptor as type 1 here. */
static copy_end end_of(operand x)
{
    return (copy_end){x, descriptor_read(x.descriptor, false),
                      blacs_place_in(x.descriptor[DESCRIPTOR_CONTEXT])};
}

/* `uplo` and `diag` are NULL for a rectangle. */
static bool try_copy(tally *counts, element_type type, const char *uplo, const char *diag, int m, int n,
                     operand a, operand b, int context)
{
    int ia = (int)a.i, ja = (int)a.j, ib = (int)b.i, jb = (int)b.j;
    const void *arguments[] = {uplo,         diag,   &m,  &n,  a.data,       &ia,     &ja,
                               a.descriptor, b.data, &ib, &jb, b.descriptor, &context};
    entry_log_arguments(counts, type,
                        uplo ? EXPANDED_TEXT(const char *uplo, const char *diag, BY_ADDRESS)
                             : EXPANDED_TEXT(BY_ADDRESS),
                        arguments + (uplo ? 0 : 2));
    call c;
    return entry_settle(&c, call_start(&c, counts, type, context) &&
                                serve_copy(&c, uplo, diag, m, n, end_of(a), end_of(b)));
}

/* ScaLAPACK's Fortran form calls its C form, which arrives here a second time. */
static _Thread_local bool is_forwarding;

#define BY_VALUE                                                                                        \
    int m, int n, void *a, int ia, int ja, const int *desca, void *b, int ib, int jb, const int *descb, \
        int context
#define COPY_ARGUMENTS m, n, MATRIX_ARGUMENTS(a), MATRIX_ARGUMENTS(b), context

#define COPY_FUNCTION(symbol, parameters, attempt, arguments)    \
    void symbol parameters;                                      \
    void symbol parameters                                       \
    {                                                            \
        typedef void signature parameters;                       \
        static any_function *_Atomic next;                       \
        bool was_forwarding = is_forwarding;                     \
        if (!was_forwarding && (attempt))                        \
            return;                                              \
        is_forwarding = true;                                    \
        ((signature *)next_function(&next, __func__)) arguments; \
        is_forwarding = was_forwarding;                          \
    }

#define TRY_BY_ADDRESS(self, X, uplo, diag) \
    try_copy(&(self), TYPE_##X, uplo, diag, *m, *n, OPERAND(a), OPERAND(b), *context)
#define TRY_BY_VALUE(self, X, uplo, diag)                                           \
    try_copy(&(self), TYPE_##X, uplo, diag, m, n, (operand){"a", a, ia, ja, desca}, \
             (operand){"b", b, ib, jb, descb}, context)

#define COPY_ENTRIES(x, X, unused)                                                                      \
    static tally x##gemr2d = {"p" #x "gemr2d"}, x##trmr2d = {"p" #x "trmr2d"};                          \
    COPY_FUNCTION(FORTRAN_NAME(x, X, gemr2d, GEMR2D), (BY_ADDRESS),                                     \
                  TRY_BY_ADDRESS(x##gemr2d, X, NULL, NULL), (COPY_ARGUMENTS))                           \
    COPY_FUNCTION(Cp##x##gemr2d, (BY_VALUE), TRY_BY_VALUE(x##gemr2d, X, NULL, NULL), (COPY_ARGUMENTS))  \
    COPY_FUNCTION(FORTRAN_NAME(x, X, trmr2d, TRMR2D), (const char *uplo, const char *diag, BY_ADDRESS), \
                  TRY_BY_ADDRESS(x##trmr2d, X, uplo, diag), (uplo, diag, COPY_ARGUMENTS))               \
    COPY_FUNCTION(Cp##x##trmr2d, (const char *uplo, const char *diag, BY_VALUE),                        \
                  TRY_BY_VALUE(x##trmr2d, X, uplo, diag), (uplo, diag, COPY_ARGUMENTS))

FOR_ALL_TYPES(COPY_ENTRIES, )
COPY_ENTRIES(i, I, )
