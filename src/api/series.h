/* The arrays of one operand of a batch. */
#ifndef SCALIFT_SERIES_H
#define SCALIFT_SERIES_H

#include "call/call.h"

typedef struct {
    const char *name;
    view first;
    int64_t stride;    /* in bytes */
    void *const *list; /* on the host, in place of a stride; or NULL */
    bool is_written;
} array_series;

/* Refuses a result that overlaps another, or an input of another product. One that overlaps its own product's
 * input is refused too, unless that `may_share` and all products are alike in it. */
void require_apart(call *c, const array_series *all, int operands, int64_t count, bool may_share);

/* Refuses a series whose first or last array leaves its allocation. */
void require_series_within(call *c, const array_series *s, int64_t count);

#endif
