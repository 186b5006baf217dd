/* COSMA's own names for p?gemm. One of its spellings calls another, so each is forwarded as it was spelt.
 * The linker drops a COSMA of which the program needs only these names, and ScaLAPACK then stands in. */
#include "shim/entry.h"

#define COSMA_SPELLING(symbol, x, X)                                                    \
    NEXT_SYMBOL(symbol##_next, symbol, #symbol, false, .stand_in = &x##gemm_next);      \
    ENTRY_FUNCTION(symbol##_entry, x##gemm, X, symbol##_next, gemm, serve_gemm, NULL, ) \
    extern __typeof__(symbol##_entry) symbol __attribute__((alias(#symbol "_entry")));

#define COSMA_ENTRY(x, X, ...)                                  \
    static tally x##gemm = {"cosma_p" #x "gemm"};               \
    NEXT_SYMBOL(x##gemm_next, p##x##gemm, "p" #x "gemm", true); \
    COSMA_SPELLING(cosma_p##x##gemm, x, X)                      \
    COSMA_SPELLING(cosma_p##x##gemm_, x, X)                     \
    COSMA_SPELLING(COSMA_P##X##GEMM, x, X)                      \
    COSMA_SPELLING(COSMA_P##X##GEMM_, x, X)

FOR_TYPES_OF_gemm(COSMA_ENTRY, )
