/* A task is one piece of work for one device: a kind, and operands that are views.
 *
 * The views say exactly what the task touches. The schedule orders tasks by them, and the host back end lets
 * a task reach nothing else. An operand that a task does not use is empty. */
#ifndef SCALIFT_TASK_H
#define SCALIFT_TASK_H

#include "device/copy_call.h"
#include "device/eigen_call.h"
#include "device/pack_call.h"
#include "device/pivoting_call.h"
#include "device/products.h"
#include "device/transform_call.h"

#include <stddef.h>

/* Cuts fall on multiples of this, which keeps the pieces aligned for cuBLAS. */
enum { CUT = 8 };

typedef enum {
    TASK_COPY,      /* makes the task's `copies`, and nothing else */
    TASK_TRANSFORM, /* makes the copies. Then c = alpha a + beta c where a is stored. A Hermitian diagonal
                       becomes real. If there is a b, its two complex FP64 elements are alpha and beta */
    TASK_GEMM,      /* c = alpha a b + beta c */
    TASK_TRSM,      /* c = alpha inv(a) c, for triangular a */
    TASK_TRMM,      /* c = alpha a c, for triangular a */
    TASK_PERMUTE,   /* row i of c = row b(i) of a, counted from 0 */
    TASK_MAP, /* the formula `how`. An input with one row or column is repeated; an empty one is all ones.
    On a local queue, MAP_SUM takes a strided `batch` too */
    TASK_TILE_SCALES, /* c = the scales in b, in cuBLASLt's order for runs of 16 and 32 (see tiled_offset) */
    TASK_FINISH, /* c = alpha how(a + b), where b is a column or empty. The FP64 element d, if there is one,
                    grows to the largest magnitude before alpha */
    TASK_PACK, /* c = alpha a in few bits, with the scales d for runs of `rows_per_scale` (see pack_call.h) */
    TASK_MATMUL, /* gemm in mixed precision, with `matmul`, and a strided `batch` or none */
    TASK_BATCH,  /* many gemms, with `batch`. Sums of FP16 and BF16 are kept in FP32 */

    /* These work on columns. The first four write one number to c, which is in host memory. */
    TASK_DOT,   /* of a, which may be conjugated, and b */
    TASK_NRM2,  /* of a */
    TASK_ASUM,  /* of a */
    TASK_IAMAX, /* of a: 64 bits, counted from 1 */
    TASK_AXPY,  /* c = alpha a + c */

    /* A step of pivoted QR for each tau in b, on the whole columns c, whose diagonal starts in row `first`.
     * The weights go to a and the pivots to `info`, and d has the norms (see pivoting_call.h). */
    TASK_PIVOTED_PANEL,

    /* The stages of our eigensolver and SVD. See eigen_call.h. */
    TASK_PANEL_QR,  /* factors the BAND columns of c, as LAPACK does. b = [V T, V], and d = 1 / tau */
    TASK_REFLECTOR, /* as larfg, for the column c, whose elements may have any size. b = [v tau, v], and d =
                       tau */
    TASK_BIDIAGONAL_PANEL,  /* `depth` steps of gebrd on c. The factors go to a and b, and the taus in turn to
                               d */
    TASK_SYMMETRIC_PRODUCT, /* c = a b in double precision, for a symmetric lower triangle a and BAND columns
                               of b */
    /* Reduces the lower band a to the tridiagonal or bidiagonal c. The phases that make c real go to d.
     * Unless b is empty, it is the `share` of a matrix that gets the reflectors (see chase.h). */
    TASK_CHASE,
    TASK_APPLY_BULGES,  /* multiplies c by the reflectors of `groups` groups of sweeps from sweep `first`,
                           whose columns are a. It moves rows in pairs, so an odd c needs a spare row */
    TASK_MERGE,         /* merges the blocks of c at `depth`, and leaves their secular equations in d */
    TASK_MERGE_VECTORS, /* c = each block's vectors from `first` on, in terms of its halves', from d */
    TASK_MERGE_PRODUCT, /* c = each half's rows of a, times its rows of b */
    TASK_BISECT,        /* c = the singular values of the bidiagonal a, in descending order */

    /* The solvers work in place on c, as in LAPACK, and set `info`. `c` is not transposed. */
    TASK_POTRF,        /* of the lower triangle */
    TASK_GETRF,        /* writes 64-bit pivots, counted from 1, to b */
    TASK_EIGENVALUES,  /* of the lower triangle, to b in ascending order. Destroys all of c */
    TASK_EIGENVECTORS, /* likewise, and writes the vectors to c */
    TASK_GEQRF,        /* writes the taus to b */
    TASK_KINDS
} task_kind;

/* Which part of a back end runs a task. Only FAMILY_MOVES does without cuBLAS's handle. */
typedef enum {
    FAMILY_MOVES,
    FAMILY_MATRICES,
    FAMILY_VECTORS,
    FAMILY_EIGEN_STAGES,
    FAMILY_SOLVERS
} task_family;

/* How a task uses an operand. What scratch holds means nothing before the task or after it. */
typedef enum { IS_READ, IS_WRITTEN, IS_SCRATCH } operand_access;

typedef struct {
    const char *name;
    task_family family;
    operand_access a, b, d; /* c and `info` are always written */
} task_traits;

extern const task_traits TASK_TRAITS[TASK_KINDS];

/* The size of a solver's task, which decides its workspace. */
typedef struct {
    task_kind kind;
    element_type type;
    int64_t rows, cols;
} solver_shape;

/* The largest task of each kind of solver in a call, up to the first without rows. */
typedef struct {
    solver_shape shapes[3];
} solver_list;

/* Device memory for a solver. */
typedef struct {
    int *info; /* as in LAPACK */
    char *data;
    int64_t bytes;
} workspace;

static inline rectangle_copy contiguous_copy(void *to, const void *from, int64_t bytes)
{
    return (rectangle_copy){to, from, bytes, bytes, bytes, 1};
}

/* For undivided views that are stored alike. */
static inline rectangle_copy copy_between(const view *from, const view *to)
{
    int64_t size = element_size(from->type);
    return (rectangle_copy){view_corner(to),
                            view_corner(from),
                            to->ld * size,
                            from->ld * size,
                            from->rows.window.length * size,
                            from->cols.window.length};
}

/* Limits a copy to what that view stores. The copy's first element is the view's local (row, col). */
rectangle_copy copy_only_stored(rectangle_copy copy, const view *target, int grid_row, int grid_col,
                                int64_t row, int64_t col);

void copy_on_host(const rectangle_copy *copy);

/* With so many right-hand sides, the way of TASK_TRSM that is safe for a subnormal diagonal is also the
 * fastest. */
enum { MANY_SIDES = 1024 };

typedef struct {
    task_kind kind;
    scalar alpha, beta;
    view a, b, c, d;
    view scratch, info; /* give_workspace sets them for a solver */

    /* What these point to lasts until the task has finished. */
    const rectangle_copy *copies;
    int copy_count;
    const index_mask *mask; /* or NULL */
    const matmul_options *matmul;
    const batch_options *batch;

    formula how;
    int rows_per_scale;       /* if not 0, so many rows of the result share a row of b. A power of two */
    int first, groups, depth; /* of the eigensolver's stages */
    index_side share;         /* likewise */
    vector_kind vectors;      /* likewise */
    bool may_be_subnormal;    /* the diagonal of TASK_TRSM, whose reciprocals would then overflow */
} task;

typedef struct {
    const view *view;
    operand_access access;
} task_operand;

enum { MAX_TASK_OPERANDS = 12 };

/* Lists the operands that have elements, with those among a matmul's options. Returns how many there are. */
int task_operands(const task *work, task_operand list[MAX_TASK_OPERANDS]);

/* Does nothing unless the task is a solver's. One that names no `info` gets the workspace's. */
void give_workspace(task *work, workspace space);

/* The first element of an operand, or NULL if it has none or is only a shape. */
static inline void *operand_data(const view *v)
{
    return v->data && view_rows(*v) ? view_corner(v) : NULL;
}

static inline view view_of_bytes(void *data, int64_t bytes)
{
    return view_dense(TYPE_I8, IN_DEVICE, data, bytes, 1, bytes);
}

/* A packed view as the column of elements that it fills. Any other view is returned as it is. */
static inline view storage_of(view v)
{
    int64_t count = view_rows(v) * view_cols(v);
    return v.space == IN_PACKED ? view_dense(v.type, IN_DEVICE, v.data, count, 1, count) : v;
}

static inline task map_task(formula how, scalar alpha, view a, scalar beta, view b, view c)
{
    return (task){TASK_MAP, alpha, beta, a, b, c, .how = how};
}

#define NO_VIEW ((view){0})

/* Has no elements. Tiles that are made like it are column-major. */
static inline view view_plain(element_type type)
{
    return (view){.type = type};
}

/* c = alpha a, in c's type. */
static inline task scaled_copy(scalar alpha, view a, view c)
{
    return map_task(MAP_SUM, alpha, a, ZERO, NO_VIEW, c);
}

static inline task finish_task(formula activation, scalar alpha, view sums, view bias, view largest, view c)
{
    return (task){TASK_FINISH, alpha, ONE, sums, bias, c, largest, .how = activation};
}

static inline bool is_solver(const task *work)
{
    return TASK_TRAITS[work->kind].family == FAMILY_SOLVERS;
}

typedef struct {
    void *data;
    int ld;
    char op; /* N, T or C */
    element_type type;
} blas_operand;

/* A product or triangular task with its view flags turned back into BLAS arguments. If c is transposed, a
 * product's factors change places. */
typedef struct {
    char side, uplo, diag;
    int m, n, k;
    element_type factor_type; /* of these two */
    _Alignas(16) char alpha[16], beta[16];
    blas_operand a, b, c;
} blas_call;

blas_call task_as_blas(const task *work);

/* BLAS cannot conjugate without transposing. */
bool blas_can_express(const task *work);

transform_call task_as_transform(const task *work);
map_call task_as_map(const task *work);
pack_call task_as_pack(const task *work);
eigen_call task_as_eigen(const task *work);
pivoting_call task_as_pivoting(const task *work);

/* The task for one product of a batch. Any lists must be in host memory. */
task batch_member(const task *work, int64_t index);

#endif
