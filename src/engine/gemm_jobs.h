/* The jobs of a product, and the team that does each. */
#ifndef SCALIFT_GEMM_JOBS_H
#define SCALIFT_GEMM_JOBS_H

#include "engine/gemm.h"
#include "engine/locality.h"
#include "engine/planner.h"

static inline bool is_triangle(view c)
{
    return view_is_lower(c) || view_is_upper(c);
}

product_shape shape_of(const product *x);

void multiply_resident(pipeline *p, const product *x);

/* The whole of a symmetric or Hermitian matrix, in a new tile. The caller's other triangle is no scratch. */
view completed_copy(pipeline *p, view triangle);

typedef struct {
    product whole;
    product_shape shape;
    product_plan plan;
    int teams;
    int64_t rounds;
    team_group sharers_of_a, sharers_of_b;
    bool has_layers;    /* several teams add to one block */
    locality *locality; /* for free(); if set, the plan is that of one team's part */
    bool is_long_in_k;
} job_list;

/* Collective. */
job_list list_jobs(pipeline *p, product x);

/* All of a product of squares at once, on the first team. */
job_list single_job(product x);

/* A block of the result, summed over one layer of k. */
typedef struct {
    product work;
    view a_upper; /* what a symmetric factor does not store */
    bool is_cut_by_diagonal;
} job;

/* False if the team rests in this round. */
bool job_at(const job_list *list, int64_t round, int team, job *found);

#endif
