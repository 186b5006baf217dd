/* Chasing bulges down a lower band, until it is tridiagonal or bidiagonal. Shared with the CUDA kernels.
 *
 * A sweep works on a chain of square tiles. An even tile lies left of the diagonal, and the odd one after it
 * is the adjoint of the diagonal block in the same rows. A tile takes the reflector of the one before from
 * the right. It then makes the one that clears its first column, and takes that from the left. A Hermitian
 * diagonal block makes none, and takes the same from both sides. The first tile clears its last column.
 *
 * For the next sweep each tile slides one row and column down the diagonal. The column that enters is the
 * first row of the next tile, and ends with the first element of the tile after that. */
#ifndef SCALIFT_CHASE_H
#define SCALIFT_CHASE_H

#include "device/eigen_call.h"

SHARED_FUNCTION int chased_tiles(int n)
{
    return 2 * ((n + BAND - 2) / BAND);
}

/* A tile's elements, in double precision, and what it passes on in two sweeps. */
enum { TILE_ELEMENTS = BAND * BAND, MAILBOX_ELEMENTS = 8 * BAND };

/* Scratch for TASK_CHASE: all tiles, and then their mailboxes. */
SHARED_FUNCTION int64_t chase_scratch_bytes(element_type type, int n)
{
    return (int64_t)chased_tiles(n) * (TILE_ELEMENTS + MAILBOX_ELEMENTS) * element_size(chased_type(type));
}

SHARED_FUNCTION int tile_top(int tile, int sweep)
{
    return sweep + tile / 2 * BAND;
}

SHARED_FUNCTION bool is_hermitian_tile(const eigen_call *x, int tile)
{
    return tile % 2 && x->vectors == EIGENVECTORS;
}

/* Where an element of a tile comes from before the first sweep. It is zero unless it is in the band. */
typedef struct {
    int row, col;
    bool is_in_band, is_conjugated;
} band_place;

SHARED_FUNCTION band_place place_in_band(const eigen_call *x, int tile, int i, int j)
{
    int top = tile_top(tile, 1);
    bool is_mirrored = tile % 2 && (j >= i || !is_hermitian_tile(x, tile));
    band_place place = {top + (is_mirrored ? j : i), top + (is_mirrored ? i : j) - (tile % 2 ? 0 : BAND),
                        false, is_mirrored != x->a.is_conjugated};
    place.is_in_band =
        place.col >= 0 && place.row < x->rows && place.row >= place.col && place.row - place.col <= BAND;
    return place;
}

/* The element of b that keeps element i of a tile's reflector; or NULL. Those of odd tiles lie transposed. */
SHARED_FUNCTION void *kept_element(const eigen_call *x, int tile, int sweep, int i)
{
    int row = tile_top(tile, 0) + i, col = kept_column(x, sweep);
    if (col < 0 || sweep + row >= x->rows)
        return NULL;
    return tile % 2 ? strided_element(&x->b, col, row) : strided_element(&x->b, row, col);
}

/* A bidiagonal matrix has two phases for each index: that of its row, and that of its column. */
SHARED_FUNCTION int phases_per_index(const eigen_call *x)
{
    return x->vectors == EIGENVECTORS ? 1 : 2;
}

/* After a sweep, the first elements of the first two tiles are final. */
SHARED_FUNCTION void keep_final_element(const eigen_call *x, int tile, int sweep, scalar element)
{
    double *size = (double *)strided_element(&x->c, sweep - 1 + tile, tile ? DIAGONAL : SUBDIAGONAL);
    if (is_hermitian_tile(x, tile))
        *size = element.re;
    else
        ((scalar *)x->d)[sweep * phases_per_index(x) + tile] =
            polar_form(element, negligible_square(TYPE_D), size);
}

/* `corner` is the band's first element as it is stored, which no sweep touches. Turns the elements' phases
 * into the diagonal matrices that make the result real. */
SHARED_FUNCTION void finish_chase(const eigen_call *x, scalar corner)
{
    scalar *phases = (scalar *)x->d, product = {1, 0};
    corner.im = x->a.is_conjugated ? corner.im : -corner.im;
    keep_final_element(x, 1, 0, corner);
    *(double *)strided_element(&x->c, x->rows - 1, SUBDIAGONAL) = 0;
    phases[0] = product;
    for (int i = 1; i < x->rows * phases_per_index(x); i++) {
        product = scalar_product(product, phases[i]);
        double correction = 1.5 - 0.5 * squared_size(product); /* keeps its size at 1 */
        product.re *= correction;
        product.im *= correction;
        phases[i] = product;
    }
}

#endif
