/* A leader copies straight between its device and those arrays that can be reached on every rank: device
 * memory and, where the grid has one team, shared segments and a lone rank's pinned memory. They bypass the
 * ring. */
#ifndef SCALIFT_DIRECT_H
#define SCALIFT_DIRECT_H

#include "grid/teams.h"
#include "runtime/device_context.h"
#include "staging/arrays.h"
#include "staging/chunk.h"
#include "staging/transfer.h"

/* Where a member's array for an operand lies, as its leader needs to know it. */
typedef struct {
    whereabouts where;
    bool is_empty, is_overwritten, is_exported;
    ipc_handle handle;
    int64_t ld;
    char *data;   /* in the member's process, and then in the leader's */
    void *mapped; /* from the handle */
} mem_handle;

typedef struct {
    const user_array *arrays;
    int count;
    unsigned reached, on_device; /* a bit for each operand */
    mem_handle *handles;         /* a leader's, by member and then operand */
} direct_arrays;

/* Collective. `leaders` is NULL on other ranks. An array of less than a chunk is not worth asking CUDA about.
 */
void direct_reach(direct_arrays *d, const grid *grid, device_context *leaders, int64_t chunk_bytes);
void direct_release(direct_arrays *d, const teams *teams, const device_context *leaders);

static inline bool is_reached(const direct_arrays *d, const view *host)
{
    return d->reached >> host->operand & 1;
}

/* Whether a download keeps nothing of the old block. */
bool is_overwritten(const view *block, scalar beta);

bool is_direct(const direct_arrays *d, bool is_upload, const view *block, scalar beta);

/* Between a member's array and its share's place in a packed chunk. */
rectangle_copy direct_copy(const direct_arrays *d, const view *block, int position, share s, char *slot,
                           bool is_to_slot);

static inline share share_of_rank(const grid *grid, const view *block, int rank)
{
    int row = rank / grid->cols, col = rank % grid->cols;
    return block->is_row_major ? chunk_share(block, col, row) : chunk_share(block, row, col);
}

static inline bool is_replicated(const grid *grid, const view *host)
{
    return host->rows.layout.procs * host->cols.layout.procs < grid->size;
}

#endif
