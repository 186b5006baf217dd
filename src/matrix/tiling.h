/* Tiles, which are undivided matrices on a device, and what the algorithms share in cutting work into them.
 */
#ifndef SCALIFT_TILING_H
#define SCALIFT_TILING_H

#include "pipeline/trial.h"

/* From this depth on, gemm runs near its peak. */
enum { FAST_DEPTH = 1024 };

#define IN_PASSES_METHOD "in passes"

/* Keeps every side of a tile well inside BLAS's int. */
#define LONGEST_SIDE (INT64_C(1) << 24)

int64_t tile_bytes(element_type type, int64_t rows, int64_t cols);

/* A general tile in that memory, stored in the same orientation as `like` so that moving it transposes
 * nothing. It is elsewhere if `like` is. */
view tile_in(view memory, view like, int64_t rows, int64_t cols);
view new_tile(pipeline *p, view like, int64_t rows, int64_t cols);

/* What a column-major tile on the first team's device is like. */
view on_first_team(const pipeline *p, element_type type);

/* Of integers, for pivots, eigenvalues and the like. It is elsewhere if `beside` is. */
view new_column(pipeline *p, view beside, int64_t bytes);

/* How much of `length` to move at a time, for a panel that is `breadth` across: enough for a fast gemm and a
 * busy bus, but little enough that the first and last panels, which nothing overlaps, are short. */
int64_t panel_width(const pipeline *p, element_type type, int64_t length, int64_t breadth);

/* Whether a problem of this size repays the extra traffic of cutting it up for several teams. */
bool is_worth_several_teams(const pipeline *p, int64_t bytes);

/* The two parts into which a recursion splits [0, length). Needs length > grain. */
void halve(int64_t length, int64_t grain, range *first, range *second);

/* A matrix in squares of one side. They are numbered down the columns, and are empty beyond the last. */
int64_t square_count(view v, int64_t side);
view square_number(view v, int64_t side, int64_t number);

/* The corner of `buffer` that has the shape of `part`. */
view tile_for(view part, view buffer);

/* c = alpha a b + beta c, on tiles. Does nothing if `a` has no columns. */
void multiply_tiles(pipeline *p, scalar alpha, view a, view b, scalar beta, view c);

/* to = from where `from` is stored, on tiles. */
void copy_tile(pipeline *p, view from, view to);

/* Completes the given columns of a symmetric or Hermitian tile from its lower triangle. */
void mirror_tile(pipeline *p, view lower, range cols);

/* Rounding leaves imaginary parts on the diagonal of a Hermitian lower triangle. This clears them, on a tile.
 */
void clean_diagonal(pipeline *p, view lower);

/* Completes a Hermitian lower triangle, on a tile, and returns all of it. */
view make_general(pipeline *p, view lower);

/* Another column-major matrix in the same memory, which starts at the tile's first element. */
view reshaped(view tile, element_type type, int64_t rows, int64_t cols, int64_t ld);

/* The diagonal of a square, column-major tile, as a row. */
view diagonal_of(view tile);

void make_identity(pipeline *p, view square);

/* A column-major FP64 tile. It is elsewhere if `beside` is. */
view new_doubles(pipeline *p, view beside, int64_t rows, int64_t cols);

/* column = a fold of each row of `a`, on tiles. */
void fold_rows_of(pipeline *p, formula how, view a, view column);

/* Collective, and a fence. The largest size of a real or imaginary part in a general, column-major tile, or a
 * NaN among them. */
double tile_largest(pipeline *p, view tile);

/* The part above the diagonal that a symmetric or Hermitian lower triangle implies. */
view implied_upper(view lower);

#endif
