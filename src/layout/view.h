/* A view names part of a matrix and how to read it. Views are values; making one moves no data. */
#ifndef SCALIFT_VIEW_H
#define SCALIFT_VIEW_H

#include "layout/axis.h"
#include "support/element.h"

typedef struct {
    int64_t start, length;
} range;

static inline int64_t range_end(range r)
{
    return r.start + r.length;
}

/* Up to the edge of whatever it is applied to. */
static inline range from_index(int64_t start)
{
    return (range){start, AXIS_UNBOUNDED - start};
}

static inline bool ranges_overlap(range a, range b)
{
    return a.start < range_end(b) && b.start < range_end(a);
}

/* The group to which a grid row or column belongs, and its number there. */
typedef struct {
    int group, coordinate;
} membership;

typedef struct {
    axis layout;    /* of the whole array */
    int coordinate; /* this rank's grid row or column */
    range window;   /* the global indices in view */
    /* If set, the dimension has only the indices that one group of the grid's rows or columns holds. */
    const membership *members;
    int group;
} dimension;

/* The elements (i, j) of the whole array with low <= i - j <= high. */
typedef struct {
    int64_t low, high;
} band;

#define WHOLE_BAND ((band){-AXIS_UNBOUNDED, AXIS_UNBOUNDED})

typedef enum {
    IN_HOST,   /* block-cyclic over a grid's ranks, each part column-major */
    IN_DEVICE, /* likewise over the teams' devices, or whole on one; only a leader has an address */
    IN_PACKED  /* on a device, as it crosses the bus: see packed.h */
} memory_space;

enum { MAX_OPERANDS = 10 }; /* of one call */

/* What a triangle stands for. */
typedef enum { FORM_PLAIN, FORM_UNIT_DIAGONAL, FORM_SYMMETRIC, FORM_HERMITIAN } matrix_form;

/* `rows`, `cols` and `stored` describe storage. The functions below speak of the matrix as it is read,
 * that is, after the transposition. */
typedef struct {
    element_type type;
    memory_space space;
    int array;         /* views with different numbers never overlap */
    int operand;       /* which of the call's operands this is part of, from 1; else 0 */
    bool is_elsewhere; /* on another team's device, so that this team skips the tasks that write it */
    char *data;
    int64_t ld;
    dimension rows, cols;
    band stored;
    matrix_form form;
    bool transposed, conjugated;
    bool is_row_major; /* so the rows of storage are dealt over the grid's columns */
} view;

/* An undivided column-major matrix. */
view view_dense(element_type type, memory_space space, void *data, int64_t rows, int64_t cols, int64_t ld);

static inline int64_t view_rows(view v)
{
    return (v.transposed ? v.cols : v.rows).window.length;
}

static inline int64_t view_cols(view v)
{
    return (v.transposed ? v.rows : v.cols).window.length;
}

static inline const dimension *rows_of(const view *v)
{
    return v->transposed ? &v->cols : &v->rows;
}

static inline const dimension *cols_of(const view *v)
{
    return v->transposed ? &v->rows : &v->cols;
}

static inline range all_rows(view v)
{
    return (range){0, view_rows(v)};
}

static inline range all_cols(view v)
{
    return (range){0, view_cols(v)};
}

/* Ranges are cut off at the view's edge. */
view view_block(view v, range rows, range cols);
view view_row_panel(view v, range rows);
view view_col_panel(view v, range cols);

view view_transposed(view v);
view view_conjugated(view v);
view view_adjoint(view v);

/* Keeps i - j >= offset, or j - i >= offset. Blocks of the result keep their share of the trapezoid. */
view view_lower(view v, int64_t offset);
view view_upper(view v, int64_t offset);
view view_with_form(view v, matrix_form form);

/* The full rectangle, whatever triangle was set. */
view view_general(view v);

/* The same trapezoid and form as `model`, which has v's shape. */
view view_shaped_like(view v, view model);

bool view_is_lower(view v);
bool view_is_upper(view v);

static inline bool is_symmetric(view a)
{
    return a.form == FORM_SYMMETRIC || a.form == FORM_HERMITIAN;
}

/* The reflection that a symmetric or Hermitian triangle implies. */
view view_mirrored(view v);

/* The least ranges that hold all stored elements. */
range view_stored_rows(view v);
range view_stored_cols(view v);
bool view_is_empty(view v);

/* `stored`, with i and j counted from the window's corner. */
band view_window_band(view v);

/* Whether the windows are the same storage. */
bool views_coincide(const view *a, const view *b);

/* The local indices of the window on the process with this coordinate. */
range local_range(const dimension *d, int coordinate);

/* This rank's part of the window, as an undivided matrix. It is 0 x 0 if the rank has none. */
view view_own_part(view v);

/* The same view, for a copy of that part that lies at `data` with no gaps. */
view view_stored_at(view v, char *data);

/* What a grid row or column is called in this dimension's layout; -1 if it is left out. */
static inline int coordinate_in(const dimension *d, int grid_coordinate)
{
    if (!d->members)
        return grid_coordinate;
    return d->members[grid_coordinate].group == d->group ? d->members[grid_coordinate].coordinate : -1;
}

/* Whether two windows of one length deal their indices to the same processes. */
bool dimensions_are_aligned(const dimension *a, const dimension *b);

static inline char *local_element(const view *v, int64_t local_row, int64_t local_col)
{
    return v->data + (local_row + local_col * v->ld) * element_size(v->type);
}

/* The first element of an undivided view. */
static inline void *view_corner(const view *v)
{
    return local_element(v, v->rows.window.start, v->cols.window.start);
}

#endif
