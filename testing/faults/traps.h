/* Stand-ins for the back end, the allocators and the log, which fail on demand and record what happened. */
#ifndef SCALIFT_TESTING_TRAPS_H
#define SCALIFT_TESTING_TRAPS_H

#include <setjmp.h>
#include <stdbool.h>

/* From its `countdown`th use on, the operation fails until the call is over. */
typedef struct {
    const char *operation;
    int countdown;
    bool armed, fired;
} trap_state;

extern trap_state trap;

/* How often the library has tried to open a device, and has written a line. */
extern int openings, messages;
extern char last_message[600];

/* Lets a sweep go on after a call that would have ended the job. */
extern jmp_buf *escape;

#endif
