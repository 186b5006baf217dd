/* Which of a rank's indices along one dimension belong to which process of another layout. */
#ifndef SCALIFT_RUNS_H
#define SCALIFT_RUNS_H

#include "staging/piece.h"
#include "support/status.h"

/* The two ends of a move cut the same runs, so they can agree on messages without sending any. */
typedef struct {
    range *runs;    /* local indices, grouped by place in the other layout */
    int64_t *first; /* by place: where its runs start */
    axis other;
} run_table;

/* Takes time per block. No run is longer than `longest`. */
void run_table_build(run_table *table, const dimension *own, const dimension *other, int64_t longest,
                     fault *fault);
void run_table_free(run_table *table);

/* Empty for a negative coordinate. */
run_list runs_shared_with(const run_table *table, int coordinate);

/* Removes from the front of `list` as many runs as fit in `limit` indices, and at least one. */
run_list take_runs(run_list *list, int64_t limit);

#endif
