/* What the log and the report learn of a call. */
#ifndef SCALIFT_JOURNAL_H
#define SCALIFT_JOURNAL_H

#include "call/call.h"

void journal_begin(call *c, bool is_first_in_grid);

/* For a call whose grid cannot be learnt. The job's first rank then reports. */
void journal_claim_report(void);

/* Why the call was not served, as far as this rank knows. */
void call_explain(const call *c, char *text, size_t size);

/* Counts a call that Scalift has completed. `moved` is NULL if it ran on no back end. */
void journal_count(const call *c, const traffic *moved);

/* One of these follows. A call that fails under ScaLAPACK's names logs that as one that is forwarded. */
void journal_served(const call *c);
void journal_refused(const call *c);
void journal_forwarding(call *c);

/* Whether this thread is inside a call that was left to the CPU by choice. */
bool journal_is_inside_cpu_call(void);

/* Likewise, for whatever reason it was forwarded. */
bool journal_is_inside_forwarded_call(void);

/* After ScaLAPACK has served a forwarded call. */
void journal_returned(const call *c);

#endif
