/* p?gemr2d and p?trmr2d, with their C forms. */
#include "shim/entry.h"

/* ScaLAPACK reads every descriptor as type 1 here. */
static copy_end end_of(const void *caller, operand x)
{
    return (copy_end){x, descriptor_read(x.descriptor, false),
                      blacs_place_in(caller, x.descriptor[DESCRIPTOR_CONTEXT])};
}

/* `uplo` and `diag` are NULL for a rectangle. */
static bool try_copy(call *c, const void *caller, tally *counts, element_type type, const char *uplo,
                     const char *diag, int m, int n, operand a, operand b, int context)
{
    int ia = (int)a.i, ja = (int)a.j, ib = (int)b.i, jb = (int)b.j;
    const void *arguments[] = {uplo,         diag,   &m,  &n,  a.data,       &ia,     &ja,
                               a.descriptor, b.data, &ib, &jb, b.descriptor, &context};
    entry_log_arguments(counts, type,
                        uplo ? EXPANDED_TEXT(PARAMETERS_OF_trmr2d) : EXPANDED_TEXT(PARAMETERS_OF_gemr2d),
                        arguments + (uplo ? 0 : 2));
    return entry_settle(c, call_start(c, counts, type, caller, context) &&
                               serve_copy(c, uplo, diag, m, n, end_of(caller, a), end_of(caller, b)));
}

/* Whole registers are passed on, in case this ScaLAPACK's integers are that wide. Only their low halves are
 * read. */
#define BY_VALUE                                                                            \
    long m, long n, void *a, long ia, long ja, const int *desca, void *b, long ib, long jb, \
        const int *descb, long context

/* ScaLAPACK's Fortran form calls its C form. */
#define COPY_FUNCTION(entry, counts, symbol, name, is_fortran, parameters, attempt, arguments) \
    NEXT_SYMBOL(entry##_next, WRAPPED(symbol), name, is_fortran);                              \
    static void entry parameters                                                               \
    {                                                                                          \
        typedef void signature parameters;                                                     \
        const tally *outer = forwarded_routine;                                                \
        bool is_read = outer != &counts && !program_mismatch(CALLER);                          \
        call self;                                                                             \
        if (is_read && (attempt))                                                              \
            return;                                                                            \
        forwarded_routine = &counts;                                                           \
        ((signature *)next_function(&entry##_next, CALLER)) arguments;                         \
        forwarded_routine = outer;                                                             \
        if (is_read)                                                                           \
            journal_returned(&self);                                                           \
    }

/* `letters` are the first parameters, and `shape` what try_copy takes for them. */
#define COPY_ENTRIES(x, X, name, NAME, letters, shape)                                             \
    static tally x##name = {"p" #x #name};                                                         \
    COPY_FUNCTION(x##name##_entry, x##name, FORTRAN_NAME(x, X, name, NAME), "p" #x #name, true,    \
                  (PARAMETERS_OF_##name),                                                          \
                  try_copy(&self, CALLER, &x##name, TYPE_##X, UNWRAPPED shape, *m, *n, OPERAND(a), \
                           OPERAND(b), *context),                                                  \
                  (ARGUMENTS_OF_##name))                                                           \
    SPELLINGS(x, X, name, NAME, x##name##_entry, x##name##_entry_next)                             \
    COPY_FUNCTION(x##name##_c_entry, x##name, Cp##x##name, "Cp" #x #name, false,                   \
                  (UNWRAPPED letters BY_VALUE),                                                    \
                  try_copy(&self, CALLER, &x##name, TYPE_##X, UNWRAPPED shape, (int)m, (int)n,     \
                           (operand){"a", a, (int)ia, (int)ja, desca},                             \
                           (operand){"b", b, (int)ib, (int)jb, descb}, (int)context),              \
                  (ARGUMENTS_OF_##name))                                                           \
    extern __typeof__(x##name##_c_entry) EXPORTED(Cp##x##name) __attribute__((alias(#x #name "_c_entry")));

#define BOTH_COPIES(x, X, ...)                           \
    COPY_ENTRIES(x, X, gemr2d, GEMR2D, (), (NULL, NULL)) \
    COPY_ENTRIES(x, X, trmr2d, TRMR2D, (const char *uplo, const char *diag, ), (uplo, diag))

FOR_TYPES_OF_gemr2d(BOTH_COPIES, )
BOTH_COPIES(i, I, )
