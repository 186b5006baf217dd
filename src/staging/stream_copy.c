#include "staging/stream_copy.h"

#include "support/arithmetic.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum { LINE = 64, PREFETCH_DISTANCE = 4096 };

void stream_copy(char *to, const char *from, int64_t bytes, int64_t next)
{
    int64_t at = smaller(bytes, (int64_t)(-(uintptr_t)to % LINE)), ahead = smaller(bytes, PREFETCH_DISTANCE);
    memcpy(to, from, (size_t)at);
    for (; at + LINE <= bytes; at += LINE) {
        __builtin_prefetch(from + at + ahead + (at + ahead < bytes ? 0 : next - bytes), 0, 2);
        const __m128i *in = (const __m128i *)(from + at);
        __m128i *out = (__m128i *)(to + at);
        for (int i = 0; i < 4; i++)
            _mm_stream_si128(out + i, _mm_loadu_si128(in + i));
    }
    memcpy(to + at, from + at, (size_t)(bytes - at));
}

void stream_fence(void)
{
    _mm_sfence();
}

#else

void stream_copy(char *to, const char *from, int64_t bytes, int64_t next)
{
    __builtin_prefetch(from + next, 0, 2);
    memcpy(to, from, (size_t)bytes);
}

void stream_fence(void)
{
}

#endif
