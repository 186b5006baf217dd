/* Products Q of Householder reflectors I - tau v v', in blocks I - V T V' and on the first team's device. A
 * matrix that is on the host passes through in strips of whole columns, and the reflectors once for each. */
#ifndef SCALIFT_REFLECTORS_H
#define SCALIFT_REFLECTORS_H

#include "pipeline/pipeline.h"

/* On tiles. V, with its zeros and ones, from what is stored below the diagonal. */
view copy_reflectors(pipeline *p, view stored, view buffer);

/* On tiles. c = (I - v t v') c. `products` has as many rows as t, and twice c's columns. */
void apply_block(pipeline *p, view v, view t, view products, view c);

/* On tiles. Makes the reflector that clears `column` below its head, stores it as QR does, and applies its
 * adjoint to `rest`. The elements may have any size. `buffer` has two columns at least as long, and
 * `products` a row as long as those of `rest`. */
void reflect_column(pipeline *p, view column, view tau, view rest, view buffer, view products);

typedef struct {
    view vectors; /* below the diagonal; on the host or a tile */
    view taus;    /* a column on the device */
} reflectors;

/* For `taus` in host memory, which all ranks have and keep until the next fence. */
reflectors reflectors_from_host(pipeline *p, view vectors, void *taus);

/* The buffers for going through a matrix. */
typedef struct {
    pipeline *pipeline;
    int64_t room;
    int64_t depth, width; /* of a block, and of a strip: a multiple of that, or all columns */
    view c, strip, incoming, v, gram, t, products;
} reflector_sweep;

/* For `c`, and so many reflectors. If `c` is a tile, so are the vectors. */
reflector_sweep sweep_open(pipeline *p, view c, int64_t count);
void sweep_close(const reflector_sweep *s);

/* Those columns as a tile. */
view sweep_strip(const reflector_sweep *s, view c, range cols);

/* c = Q c or Q' c, for a tile no wider than a strip. */
void sweep_apply(const reflector_sweep *s, reflectors q, bool is_adjoint, view c);

/* c = Q c or Q' c */
void engine_ormqr(pipeline *p, reflectors q, bool is_adjoint, view c);

/* The host's `result` = Q times the identity, whose first rows and columns are replaced by the square tile
 * `top`. If that is empty, the result may replace the vectors. */
void engine_orgqr(pipeline *p, reflectors q, view top, view result);

#endif
