/* One call of a QR, LQ, least-squares or singular value routine on a grid that is the world. Whatever it must
 * not read holds NaN. */
#ifndef SCALIFT_TESTING_QR_CALL_H
#define SCALIFT_TESTING_QR_CALL_H

#include "matrix.h"

#include <string.h>

typedef enum {
    WELL_CONDITIONED,
    GRADED,
    RANK_DEFICIENT,
    ALL_ZERO,
    ALL_ONES,
    NEARLY_REDUCED,
    KAHAN,
    TIED_KAHAN,
    LOW_RANK,
    TINY_ROWS,
    TINY_COLUMNS
} conditioning;

typedef struct {
    const char *routine; /* the real name, without its type letter */
    element_type type;
    char side, trans, jobu, jobvt;
    int m, n, k; /* the last counts reflectors or right-hand sides, or is a low rank */
    int row_block, col_block, row_offset, col_offset, row_source, col_source, margin;
    conditioning input;
    double scale;
    uint64_t seed;
} qr_case;

enum { QR_ROUTINE_COUNT = 9 };
extern const char *const qr_routines[QR_ROUTINE_COUNT];

/* `routine` may be NULL, for any. */
qr_case qr_draw(dice *d, const char *routine);
qr_case qr_plain(const char *routine, element_type type, int m, int n, int k);

static inline bool qr_is(const qr_case *c, const char *start)
{
    return strncmp(c->routine, start, strlen(start)) == 0;
}

bool qr_stores_rows(const qr_case *c);

/* A; then B, C or U; then VT. */
enum { QR_A, QR_B, QR_VT, QR_OPERANDS };

typedef struct {
    qr_case is;
    test_grid grid;
    test_matrix operands[QR_OPERANDS];
    window parts[QR_OPERANDS];
    char *tau, *s, *work, *rwork;
    int *ipiv; /* an element for each local column, and one more */
    int lwork, lrwork, info;
} qr_call;

/* Reflectors are stock's, and the work array has the length that stock's query gives. */
qr_call qr_prepare(const qr_case *c, test_grid grid);
void qr_free(qr_call *x);

/* Replaces the work array with one for the routine and sizes that the call has now. */
void qr_query_work(qr_call *x);

/* Returns what the library counted. Stock's inner calls stay on stock. */
call_counts qr_run(library which, qr_call *x);

/* Collective. For free(): the pivots of geqpf, counted from 0 in the submatrix. NULL unless they are a
 * permutation on which all process rows agree, and nothing around them is written. */
int *qr_pivots(const qr_call *x);

/* Collective. What is wrong with the results of a call that was as qr_prepare made it, or NULL. */
const char *qr_error(const qr_call *ours);

#endif
