/* Libraries in this process whose dense linear algebra passes Scalift by. */
#ifndef SCALIFT_BYPASS_H
#define SCALIFT_BYPASS_H

#include <stdbool.h>

enum { MOST_BYPASSES = 2 };

/* ELPA has been seen to solve a problem by itself. The note may be NULL. */
void bypass_note_elpa(const char *note);

/* A sentence for each, with what to do about it. Returns how many there are. */
int find_bypasses(const char *notes[MOST_BYPASSES]);

/* Whether the program has a copy of Scalift of its own, from the static archive, which gets its calls. */
bool program_embeds_scalift(void);

#endif
