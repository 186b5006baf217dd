/* The work that a device does. A task reads `a` and `b`, writes `c`, and may have further operands. */
#ifndef SCALIFT_TASK_H
#define SCALIFT_TASK_H

#include "device/copy_call.h"
#include "device/eigen_call.h"
#include "device/products.h"
#include "device/transform_call.h"

#include <stddef.h>

/* Cuts fall on multiples of this, which keeps the pieces aligned for cuBLAS. */
enum { CUT = 8 };

typedef enum {
    TASK_COPY_IN,   /* just the copies, towards the device */
    TASK_COPY_OUT,  /* just the copies, away from it */
    TASK_TRANSFORM, /* c = alpha a + beta c where a is stored, after the copies; a Hermitian diagonal becomes
                       real */
    TASK_GEMM,      /* c = alpha a b + beta c */
    TASK_TRSM,      /* c = alpha inv(a) c, for triangular a */
    TASK_TRMM,      /* c = alpha a c, for triangular a */
    TASK_PERMUTE,   /* row i of c = row b(i) of a, counted from 0 */
    TASK_MAP,    /* a formula of map_call.h. An input with one row or column is repeated; an empty one is all
                    ones */
    TASK_FINISH, /* c = alpha f(a + b), where f is `how` or none, and b is a column or empty. The FP64 element
                    FURTHER_EXTRA, if any, grows to the largest magnitude before alpha */
    TASK_MATMUL, /* gemm in mixed precision, with `matmul`, and a strided `batch` or none */
    TASK_BATCH,  /* many gemms, with `batch`. Sums of FP16 and BF16 are kept in FP32 */

    /* On columns. The first four write one element to c, which is in host memory. */
    TASK_DOT,   /* of a, which may be conjugated, and b */
    TASK_NRM2,  /* of a */
    TASK_ASUM,  /* of a */
    TASK_IAMAX, /* of a: 64 bits, counted from 1 */
    TASK_AXPY,  /* c = alpha a + c */

    /* The two-stage eigensolver's kernels, on column-major tiles, with FURTHER_SCRATCH. The first two write
       b. */
    TASK_PANEL_QR, /* of the BAND columns of c, as in LAPACK. b = [V T, V], and FURTHER_EXTRA gets 1 / tau */
    TASK_CHASE,    /* the band of a to the tridiagonal c, its reflectors to b unless that is empty, and to
                      FURTHER_EXTRA the phases that make c real */
    TASK_APPLY_BULGES, /* c = the reflectors in a of `depth` groups from sweep `first`, times c, whose columns
                          are padded to an even length */
    TASK_MERGE,        /* the blocks of the tridiagonal c at `depth` */
    TASK_MERGE_VECTORS, /* c = each block's vectors from `first` on, in terms of those of its halves */
    TASK_MERGE_PRODUCT, /* c = each half's rows of a, times its rows of b */

    /* The solvers work in place, as in LAPACK. `c` is not transposed, and its triangle is the lower one. */
    TASK_POTRF,
    TASK_GETRF,        /* also writes 64-bit pivots, counted from 1, to b */
    TASK_EIGENVALUES,  /* writes them to b in ascending order */
    TASK_EIGENVECTORS, /* likewise, and the vectors to all of c */
    TASK_GEQRF,        /* also writes the taus to b. A lone column may have elements of any size */

    /* The singular values of the first square of c go to b, descending. The last two write all of c. */
    TASK_SINGULAR_VALUES,
    TASK_SVD,       /* with the adjoint of V */
    TASK_POLAR_SVD, /* with V. INFO is positive if it has perturbed the matrix */
} task_kind;

/* The squares, side by side, of a decomposition into singular values and vectors. */
enum { SVD_INPUT, SVD_LEFT, SVD_RIGHT, SVD_SQUARES };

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

/* Memory that an operation touches. */
typedef struct {
    int array;
    bool is_written;
    range rows, cols;
    void *data; /* of a task's further operand */
} region;

static inline region region_of(const view *v, bool is_written)
{
    return (region){v->array, is_written, v->rows.window, v->cols.window};
}

/* For a buffer that is used in changing shapes. */
static inline region whole_array(const view *v, bool is_written)
{
    return (region){v->array, is_written, {0, AXIS_UNBOUNDED}, {0, AXIS_UNBOUNDED}};
}

static inline bool regions_overlap(const region *a, const region *b)
{
    return a->array == b->array && ranges_overlap(a->rows, b->rows) && ranges_overlap(a->cols, b->cols);
}

enum { FURTHER_INFO }; /* where a solver's INFO goes, if not to its workspace */
enum { FURTHER_SCRATCH, FURTHER_EXTRA, MAX_FURTHER_OPERANDS };

static inline region further_operand(view v, bool is_written)
{
    region r = region_of(&v, is_written);
    r.data = v.data ? view_corner(&v) : NULL;
    return r;
}

typedef struct {
    task_kind kind;
    scalar alpha, beta;
    view a, b, c;
    workspace workspace;
    const rectangle_copy *copies; /* they last until the task has finished */
    int copy_count;
    formula how;
    int first, depth;             /* for TASK_MAP, tiled_cols and the rows of c for each of b */
    const index_mask *mask;       /* or NULL */
    const matmul_options *matmul; /* these last as the copies do */
    const batch_options *batch;
    region further[MAX_FURTHER_OPERANDS];
    bool may_be_subnormal; /* the diagonal of TASK_TRSM, whose reciprocals would then overflow */
} task;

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
    return (task){TASK_FINISH,
                  alpha,
                  ONE,
                  sums,
                  bias,
                  c,
                  .how = activation,
                  .further = {[FURTHER_EXTRA] = further_operand(largest, true)}};
}

static inline bool is_solver(const task *work)
{
    return work->kind >= TASK_POTRF;
}

/* Null where the task has no such square, or is only a shape. */
static inline void *svd_square(const task *work, int number)
{
    const view *c = &work->c;
    return c->data && (number + 1) * view_rows(*c) <= view_cols(*c)
               ? local_element(c, c->rows.window.start, c->cols.window.start + number * view_rows(*c))
               : NULL;
}

static inline bool is_eigen_stage(const task *work)
{
    return work->kind >= TASK_PANEL_QR && !is_solver(work);
}

static inline bool writes_b(const task *work)
{
    return is_solver(work) || work->kind == TASK_PANEL_QR || work->kind == TASK_CHASE;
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
eigen_call task_as_eigen(const task *work);

/* The task for one product of a batch. Any lists must be in host memory. */
task batch_member(const task *work, int64_t index);

#endif
