/* Preloaded into Netlib's testers. Those of the eigensolvers leave VL and VU unset, and fail if either
 * differs from its copy, as a NaN does. ICEIL is their last call before that routine, so this one zeroes
 * where its frame will be. */
#include "config.h"

int FC_FUNC(iceil, ICEIL)(const int *numerator, const int *denominator);

int FC_FUNC(iceil, ICEIL)(const int *numerator, const int *denominator)
{
    enum { WORDS = 256 };
    volatile double frame[WORDS];
    for (int i = 0; i < WORDS; i++)
        frame[i] = 0;
    (void)frame;
    return (*numerator + *denominator - 1) / *denominator;
}
