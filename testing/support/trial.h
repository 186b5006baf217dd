/* One call of a level-3 or redistribution routine, made on Scalift and on stock ScaLAPACK and compared.
 * Whatever the routine must not read holds NaN, and whatever it must not write is compared bit for bit. */
#ifndef SCALIFT_TESTING_TRIAL_H
#define SCALIFT_TESTING_TRIAL_H

#include "matrix.h"

typedef struct {
    const char *routine; /* without its type letter */
    element_type type;
    char side, uplo, transa, transb, diag;
    int m, n, k;
    double complex alpha, beta;
    int block;          /* for all operands, which then have plain layouts; 0 draws each layout */
    bool one_array;     /* the operands are disjoint parts of one matrix */
    bool overlaps;      /* and then need not be disjoint */
    bool reads_copies;  /* stock gets the inputs from a copy of that matrix */
    bool b_is_a;        /* gemm multiplies a matrix by itself or its transpose */
    bool layouts_match; /* the operands have the same blocks, sources and offsets */
    bool uses_c_form, in_lower_case;
    uint64_t seed; /* of the layouts and the elements */
} trial;

extern const char *const trial_routines[];
extern const int trial_routine_count;

/* `routine` may be NULL, for any. */
trial trial_draw(dice *d, const char *routine);

/* A plain call with nothing degenerate about it. */
trial trial_plain(const char *routine, element_type type, int m, int n, int k);

/* A redistribution goes from `source` to `target`, over `cover`. Other routines use `target` alone. */
typedef struct {
    test_grid source, target, cover;
} trial_grids;

static inline trial_grids on_grid(test_grid grid)
{
    return (trial_grids){grid, grid, grid};
}

bool is_redistribution(const trial *t);

typedef struct {
    bool took_part, is_correct;
    call_counts counted; /* by the library, for this call */
    char mismatch[120];
} trial_result;

/* Communicates only through the two calls. */
trial_result trial_run(const trial *t, trial_grids grids);

/* Runs the trial, and expects a right result from the engine. `context` starts the message otherwise. */
bool trial_expect(const trial *t, trial_grids grids, const char *context);

/* Called around Scalift's call alone, when set. */
extern void (*trial_before_call)(test_matrix *operands), (*trial_after_call)(test_matrix *operands);

#endif
