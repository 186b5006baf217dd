/* Which library takes a call. Each rank forecasts both times from what it has measured, and the grid goes by
 * the longest of each, so that ranks never disagree. */
#ifndef SCALIFT_CHOICE_H
#define SCALIFT_CHOICE_H

#include "call/call.h"

/* For what the sizes alone do not show. A call that must be served stays so. */
void choice_overrule(call *c, call_prospect prospect);

/* Local, and the same on all ranks. Whether calls like this one lose so clearly that it needs no vote. */
bool choice_is_foregone(call *c);

/* This rank's part of the vote that opens a call, as minima. */
enum {
    BALLOT_FORWARDED,
    BALLOT_SERVED,
    BALLOT_FIXED_FORWARDED,
    BALLOT_FIXED_SERVED,
    BALLOT_IS_SETTLED,
    BALLOT_ADAPTS,
    BALLOT_PERMITS,
    BALLOT_SIZE
};
void choice_fill_ballot(call *c, int64_t ballot[BALLOT_SIZE]);

/* Collective. Whether to serve the call, given the outcome of that vote. May start the devices, and wait for
 * them. */
bool choice_make(call *c, const int64_t ballot[BALLOT_SIZE]);

/* An attempt to serve a call is no part of the other library's time. */
void choice_restart_clock(call *c);

/* Learns from the time that the call has taken since the choice. */
void choice_learn(const call *c, call_path path);

/* What a call would have saved, had the devices been ready. */
void choice_note_forgone(const call *c, double seconds);

#endif
