#ifndef SCALIFT_HASH_H
#define SCALIFT_HASH_H

#include <stdint.h>
#include <string.h>

#define EMPTY_HASH UINT64_C(0xCBF29CE484222325)

/* FNV-1a. */
static inline uint64_t hash_bytes(uint64_t hash, const void *data, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001B3U;
    return hash;
}

static inline uint64_t hash_number(uint64_t hash, int64_t value)
{
    return hash_bytes(hash, &value, sizeof value);
}

/* NULL differs from every text. */
static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash_number(hash, -1);
}

#endif
