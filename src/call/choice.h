/* Which library takes a call. That follows from its arguments, its grid, the settings and the kind of
 * hardware, and never from a clock or from earlier calls. So equal calls give equal bits. */
#ifndef SCALIFT_CHOICE_H
#define SCALIFT_CHOICE_H

#include "call/call.h"

/* For what the sizes alone do not show. A call that must be served stays so. */
void choice_overrule(call *c, call_prospect prospect);

/* This rank's part of the vote that opens a call, as minima. */
enum { BALLOT_PERMITS, BALLOT_VECTOR_WIDTH, BALLOT_THREADS, BALLOT_SIZE };
void choice_fill_ballot(const call *c, int64_t ballot[BALLOT_SIZE]);

/* Collective. Whether to serve the call, given the outcome of that vote. Waits for the list of devices,
 * unless even the best of them would lose. */
bool choice_make(call *c, const int64_t ballot[BALLOT_SIZE]);

/* The steps in which the choices for a grid's call and for a serial one differ. */
typedef struct {
    bool (*may_gain)(call *c);                                /* from its workload alone */
    int (*threads)(void);                                     /* of this rank's BLAS */
    bool (*could_gain)(const call *c, const int64_t *ballot); /* with the best of devices */
    bool (*gains)(const call *c, const int64_t *ballot);      /* with those of its teams */
} chooser;

extern const chooser serial_chooser;

/* Local. Starts CUDA in the background if this rank is likely to need it for such work on that grid. */
void choice_anticipate(blacs_place place, element_type type, workload work);

#endif
