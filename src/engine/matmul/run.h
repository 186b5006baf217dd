/* A matmul in steps, and the tiles that it takes.
 *
 * In each round every team finishes one block of d. Where k is split, the blocks of a round lie side by side,
 * and each team first sums its own layer of k for all of them. Blocks and panels are padded to one size, so
 * that a call needs only one of cuBLASLt's algorithms, and knows before it starts whether there is any. */
#ifndef SCALIFT_MATMUL_RUN_H
#define SCALIFT_MATMUL_RUN_H

#include "engine/matmul/matmul.h"
#include "engine/planner.h"

typedef struct {
    product_shape shape;
    product_plan cut;
    int64_t slice; /* the columns that one team finishes */
    int64_t workspace_bytes;
} matmul_plan;

typedef struct {
    view a[2], b[2]; /* panels take turns */
    view sums;       /* in the compute type, with a block for each layer */
    view work;       /* in which the epilogue is applied; may be `sums` */
    view c, d, bias, aux;
    view d_out;                   /* With these scales, both they and d have their runs down the columns. */
    view scales[SCALED_OPERANDS]; /* as they arrive */
    view expanded[2];             /* block scales, as cuBLASLt takes them */
    view converted[2];            /* or the factors times them, as factor_tile has them */
    view gradient, largest, aux_largest; /* a team's running results */
    view workspace;
} matmul_tiles;

matmul_plan plan_matmul(const pipeline *p, const matmul *x);
matmul_tiles take_matmul_tiles(pipeline *p, const matmul *x, const matmul_plan *plan);

typedef struct {
    int team;
    range rows, cols; /* of the block that it finishes, which may lie beyond d */
    range span, k;    /* the columns that it multiplies, and its layer */
} matmul_job;

/* A matmul in progress. */
typedef struct {
    pipeline *pipeline;
    const matmul *x;
    const matmul_plan *plan;
    const matmul_tiles *tiles;
    const matmul_options *options;
    int64_t round, panel, panels_so_far;
    int input;    /* the factor, or input of the epilogue, that is being loaded */
    int finisher; /* the layer whose team will finish the block that is being multiplied */
} matmul_run;

typedef void matmul_step(const matmul_run *r, const matmul_job *j);

typedef transfer matmul_part(const matmul_run *r, const matmul_job *j);

/* For this team's job, and for all teams' jobs. */
void take_matmul_step(const matmul_run *r, matmul_step *step);
void upload_matmul_parts(const matmul_run *r, matmul_part *part, team_group sharers);
void download_matmul_parts(const matmul_run *r, matmul_part *part);

/* This team's sums for the block that `finisher` finishes. */
view sums_for(const matmul_run *r, int finisher);

/* The job's part of k in this step. */
range panel_of(const matmul_run *r, const matmul_job *j);

/* b is handled as its transpose, so that both factors have k along their columns. */
view factor_panel(const matmul_run *r, const matmul_job *j, int which);
view factor_tile(const matmul_run *r, int which);

/* The elements of k that share a scale. */
static inline int64_t stored_run(const matmul *x)
{
    return scale_run(x->scales[OF_A].mode) / values_per_element(x->a.type);
}

/* For r->input. */
matmul_part run_scales_part;
matmul_step convert_factor;

/* `part` is of the rows that were loaded. */
void expand_scales(const matmul_run *r, const matmul_job *j, int which, range part);

void begin_epilogue(const matmul_run *r);
void finish_blocks(matmul_run *r);
void end_epilogue(const matmul_run *r, matmul_answers *answers);

/* Adds the rows of `terms` to the team's bias gradient, from this index on. */
void add_to_gradient(const matmul_run *r, view terms, int64_t start);

#endif
