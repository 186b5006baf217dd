/* Libraries in this process whose dense linear algebra passes Scalift by. */
#ifndef SCALIFT_BYPASS_H
#define SCALIFT_BYPASS_H

#include <stdbool.h>

enum { MOST_BYPASSES = 8 };

/* What has come to Scalift. */
void bypass_note_elpa_start(bool sees_its_fortran);
void bypass_note_eigenproblem(void);

/* A sentence for each, with what to do about it. Returns how many there are. */
int find_bypasses(const char *notes[MOST_BYPASSES]);

/* Whether the program has a copy of Scalift of its own, from the static archive, which gets its calls. */
bool program_embeds_scalift(void);

#endif
