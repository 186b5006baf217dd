/* A Hermitian matrix to band form, A = Q B Q', and vectors back by Q. Each team holds whole columns. */
#ifndef SCALIFT_HE2HB_H
#define SCALIFT_HE2HB_H

#include "matrix/panels.h"

/* For a matrix of that order on the first so many teams. Each gets a tile if there are as many as panels. */
device_layout eigen_layout(int64_t n, int teams);

typedef struct {
    view a;            /* B, and below it the reflectors of Q. The rest is free afterwards */
    view inverse_taus; /* a row, of which each team has the elements of its own columns */
    view factors;      /* the triangular ones of Q's blocks, side by side */
} band_reduction;

/* `a` is general, with both triangles. */
band_reduction reduce_to_band(pipeline *p, view a, bool wants_vectors);

/* Reads only the reflectors, and leaves its scratch taken, so that other work can run beside it. */
void form_block_factors(pipeline *p, const band_reduction *r);

/* How many of so many vectors to finish at a time, so that the ones before can be on their way. */
int64_t finished_together(view a, int64_t vectors);

typedef struct {
    view reflectors, products;
    panel_pool panels;
} block_scratch;

/* For that many. */
block_scratch new_block_scratch(pipeline *p, const band_reduction *r, int64_t vectors);

/* z = Q z */
void apply_blocks(pipeline *p, const band_reduction *r, block_scratch *s, view z);

#endif
