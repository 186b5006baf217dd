/* A row-major matrix is the transpose of a column-major one, so such a call is the transposed equation. */
#include "shim/lapack/lapack_call.h"

#include "support/arithmetic.h"

enum { ROW_MAJOR = 101, COLUMN_MAJOR };

/* The routine refuses a question mark, so the next library judges any other code. */
static char letter_of(parameter which, int code)
{
    int first = which == UPLO ? 121 : which == DIAG ? 131 : which == SIDE ? 141 : 111;
    const char *letters = which == UPLO ? "UL?" : which == DIAG ? "NU?" : which == SIDE ? "LR?" : "NTC";
    return (char)(code >= first && code < first + 3 ? letters[code - first] : '?');
}

static void swap(lapack_call *l, parameter one, parameter other)
{
    void *kept = l->given[one];
    l->given[one] = l->given[other];
    l->given[other] = kept;
}

static void flip(char *letter, char one, char other)
{
    *letter = (char)(*letter == one ? other : *letter == other ? one : *letter);
}

static void transpose(lapack_call *l, lapack_row row, cblas_store *store)
{
    char *trans = &store->letters[TRANS];
    element_type type = l->call.type;
    flip(&store->letters[UPLO], 'U', 'L');
    flip(&store->letters[SIDE], 'L', 'R');
    if (l->given[M])
        swap(l, M, N);
    if (row == ROW_SDCZ_gemm) {
        swap(l, TRANSA, TRANSB);
        swap(l, A, B);
        swap(l, LDA, LDB);
    } else if (row == ROW_CZ_herk || row == ROW_CZ_her2k) {
        flip(trans, 'N', 'C');
    } else if (row == ROW_SDCZ_syrk || row == ROW_SDCZ_syr2k) {
        *trans = (char)(*trans == 'C' && !is_complex(type) ? 'T' : *trans);
        flip(trans, 'N', 'T');
    }
    if (row == ROW_CZ_her2k) {
        scalar_store(type, scalar_conjugate(scalar_load(type, l->given[ALPHA])), store->alpha);
        l->given[ALPHA] = store->alpha;
    }
}

void translate_cblas(lapack_call *l, lapack_row row, int order, cblas_store *store)
{
    for (int which = 0; which < COUNT_OF(store->letters); which++)
        if (l->given[which]) {
            store->letters[which] = letter_of(which, *(const int *)l->given[which]);
            l->given[which] = &store->letters[which];
        }
    if (order == ROW_MAJOR)
        transpose(l, row, store);
    call_require(&l->call, order == ROW_MAJOR || order == COLUMN_MAJOR, "the order is %d", order);
}
