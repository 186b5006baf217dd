/* A panel is a matrix on the devices that is at most one tile wide. These functions bring each team the rows
 * of it that it needs, as a general tile. Every team calls them alike. On a 1 x 1 grid they copy nothing.
 *
 * Dimensions that meet in a product must start at the same index. */
#ifndef SCALIFT_PANELS_H
#define SCALIFT_PANELS_H

#include "matrix/matrix.h"

/* A step of an algorithm takes at most six. Cholesky's usually takes four, so two of its steps can overlap.
 */
enum { PANEL_BUFFERS = 8 };

/* Buffers are taken in turn. */
typedef struct {
    pipeline *pipeline;
    int64_t room_before, taken;
    view buffers[PANEL_BUFFERS];
} panel_pool;

/* For panels of up to `longest` rows, from matrices that lie as this one does. If it is distributed, opening
 * may be a fence and closing is one. */
panel_pool panel_pool_open(pipeline *p, view matrix, int64_t longest);
void panel_pool_close(const panel_pool *pool);

/* The rows that the team's row of the device grid holds; or its column, if the panel is transposed. One
 * broadcast. */
view panel_spread(panel_pool *pool, view panel);

/* panel_spread in steps, for a column-major panel. The first gives the tile, and the second fills some of its
 * rows. */
view panel_strips(panel_pool *pool, view panel);
void panel_spread_strip(const panel_pool *pool, view panel, view spread, range rows);

/* From a panel that has been spread, the rows that go with the team's rows of `target`. Where those are dealt
 * out the other way this is a further broadcast, or several unless one side of the device grid divides the
 * other. */
view panel_align(panel_pool *pool, view panel, view spread, view target);

static inline view panel_for(panel_pool *pool, view panel, view target)
{
    return panel_align(pool, panel, panel_spread(pool, panel), target);
}

/* c = alpha a b + beta c, where `a` and `b` are this team's rows and columns for all of c. */
typedef struct {
    scalar alpha;
    view a, b;
    scalar beta;
    view c;
} panel_update;

/* In part of c. A lower triangle goes by columns of tiles, whose corners above the diagonal are scratch. */
void update_own_part(pipeline *p, lane_id lane, const panel_update *u, range rows, range cols);

#endif
