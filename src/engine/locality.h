/* Cuts a long dimension where it lies. Each team takes the indices that its own ranks hold, in whatever order
 * they have there, so the long operands never leave their teams. */
#ifndef SCALIFT_LOCALITY_H
#define SCALIFT_LOCALITY_H

#include "pipeline/pipeline.h"

enum { MAX_LONG_OPERANDS = 4 };

typedef struct locality locality;

/* Collective. The long dimension is the columns of each view, and `breadth` the largest other dimension of
 * the problem. Returns NULL unless it is long enough, all views deal it out alike, and each of its indices
 * lies within one team. Otherwise the result is for free(). */
locality *locality_find(pipeline *p, const view *operands, int count, int64_t breadth);

/* A team's columns of the operand with this number. They may be none. */
view local_part(const locality *l, int operand, int team);

int64_t longest_part(const locality *l);

#endif
