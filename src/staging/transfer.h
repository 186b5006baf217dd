/* Uploads and downloads are collective: each team has one part, which any rank can work out from a function
 * and a little state. So a rank keeps one record for a step of an algorithm, however many teams there are. */
#ifndef SCALIFT_TRANSFER_H
#define SCALIFT_TRANSFER_H

#include "layout/view.h"

#include <stddef.h>

/* tile = host, or host = tile + beta host, where `host` is stored. It may be empty. Only a team's own tile is
 * looked at. */
typedef struct {
    view host, tile;
    scalar beta;
} transfer;

typedef transfer part_function(const void *state, int team);

/* The state is copied. What it points to must last until the next fence. */
typedef struct {
    part_function *part;
    const void *state;
    size_t state_bytes;
    bool is_sum; /* teams add to the same elements, which they then do in their order */
} transfers;

#define TRANSFERS(part, state) ((transfers){part, &(state), sizeof(state)})

enum { MAX_STATE_BYTES = 4 * sizeof(view) };

/* Just the stored rows and columns, as they lie on the host: `host` is not transposed. */
static inline transfer part_of_team(const transfers *all, int team)
{
    transfer t = all->part(all->state, team);
    if (view_is_empty(t.host))
        return (transfer){0};
    if (t.host.transposed)
        t = (transfer){view_transposed(t.host), view_transposed(t.tile), t.beta};
    range rows = view_stored_rows(t.host), cols = view_stored_cols(t.host);
    return (transfer){view_block(t.host, rows, cols), view_block(t.tile, rows, cols), t.beta};
}

#endif
