/* Small calls are forwarded without a vote, unless a setting asks for one. So the ranks of a grid must learn
 * beforehand whether any of them has such a setting, and whether all of them have the library. */
#ifndef SCALIFT_ROLL_CALL_H
#define SCALIFT_ROLL_CALL_H

#include "call/call.h"

/* Collective, straight after BLACS has made the grid. */
void roll_call_take(const void *caller, int context);

/* Local. Gives a call on such a grid the other ranks' settings. False, with a reason, if it must be
 * forwarded. */
bool roll_call_apply(call *c);

/* Collective. Both at once, for a call that comes with a communicator. */
bool roll_call_take_and_apply(call *c);

#endif
