/* Copies that bypass the cache. Host memory bandwidth limits the whole engine, and an ordinary store
 * spends some of it on reading the line that it is about to overwrite. */
#ifndef SCALIFT_STREAM_COPY_H
#define SCALIFT_STREAM_COPY_H

#include <stdint.h>

/* The next copy will read from `from + next`; its start is fetched during the end of this one. */
void stream_copy(char *to, const char *from, int64_t bytes, int64_t next);

/* Must come between such copies and telling another process that the data is there. */
void stream_fence(void);

#endif
