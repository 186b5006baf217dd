/* What the log says of a call. */
#ifndef SCALIFT_JOURNAL_H
#define SCALIFT_JOURNAL_H

#include "call/call.h"

/* Why the call was not served, as far as this rank knows. */
void call_explain(const call *c, char *text, size_t size);

/* The path that the call took, and why. */
void call_log_path(const call *c, bool is_served);

#endif
