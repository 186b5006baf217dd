/* COSMA's own names for p?gemm. One of its spellings calls another, so each is forwarded as it was spelt. */
#include "shim/entry.h"

#define COSMA_SPELLING(symbol, counts, X)                                                                 \
    INTERCEPTOR(symbol##_entry, counts, X, (symbol##_next, symbol, #symbol, false), (PARAMETERS_OF_gemm), \
                desca[DESCRIPTOR_CONTEXT], TRY_GEMM, (ARGUMENTS_OF_gemm), (void)0)                        \
    extern __typeof__(symbol##_entry) symbol __attribute__((alias(#symbol "_entry")));

#define COSMA_ENTRY(x, X, ...)                    \
    static tally x##gemm = {"cosma_p" #x "gemm"}; \
    COSMA_SPELLING(cosma_p##x##gemm, x##gemm, X)  \
    COSMA_SPELLING(cosma_p##x##gemm_, x##gemm, X) \
    COSMA_SPELLING(COSMA_P##X##GEMM, x##gemm, X)  \
    COSMA_SPELLING(COSMA_P##X##GEMM_, x##gemm, X)

FOR_TYPES_OF_gemm(COSMA_ENTRY, )
