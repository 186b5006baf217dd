/* One intercepted call: its arguments become views, and it is either served or left to ScaLAPACK.
 * Functions that return bool here return false for "forward the call". */
#ifndef SCALIFT_CALL_H
#define SCALIFT_CALL_H

#include "mover/pipeline.h"
#include "shim/blacs.h"
#include "shim/cost.h"
#include "support/report.h"

typedef struct {
    tally tally;
    element_type type;
} routine;

/* A submatrix as ScaLAPACK passes it. */
typedef struct {
    void *data;
    int i, j; /* from 1 */
    const int *descriptor;
} operand;

enum { DESCRIPTOR_TYPE, DESCRIPTOR_CONTEXT };

typedef struct {
    routine *routine;
    int context;
    blacs_place place;
    bool is_forced;  /* SCALIFT_OFFLOAD=always */
    bool is_invalid; /* all ranks see this alike, so it needs no vote */
    bool is_driver;  /* all ranks are sure to call, and their arguments may differ by mistake */
    uint32_t digest; /* of the arguments that must be the same on all ranks */
    fault fault;     /* this rank's own reason not to go on */
    workload work;
    int operands;
    view views[MAX_OPERANDS];
    int sole_owner; /* the one rank that holds all operands so far, or -1 */
    const grid *grid;
    pipeline *pipeline;
} call;

/* Counts the call. False if this rank is not in the grid. */
bool call_start(call *c, routine *routine, int context);

/* Whether a device could gain anything. Uses global arguments alone, so that all ranks agree without
 * communicating. */
bool call_is_worth_a_device(call *c, workload work);
bool call_is_worth_moving(const call *c, int m, int n);
bool call_suits_mover(const call *c, const view *from, const view *to);

/* The option letter in upper case. Anything but one of `allowed` makes the call invalid. */
char call_option(call *c, const char *letter, const char *allowed);

/* Adds a value to the digest. */
void call_note(call *c, int value);

/* For a call that needs no communication: whether this rank should serve it. */
bool call_stays_local(call *c);

/* Collective, for a call that needs no device. */
bool call_join_grid(call *c);

/* Takes the outcome of a vote, with a warning if the call is forwarded for a cause on this rank. */
bool call_passes(const call *c, verdict outcome);

/* Counts a call that was served without a device. Returns true. */
bool call_served(const call *c);

/* After ScaLAPACK has served a call. */
void call_returned(const routine *routine);

/* Collective. On success c->pipeline is open, until call_close. */
bool call_open(call *c, pipeline_request *request);

/* Collective. Ends the job if the call failed after writing to its output. */
bool call_close(call *c);

#endif
