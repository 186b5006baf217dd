/* The core of gemm, symm, hemm and the four rank updates. */
#ifndef SCALIFT_GEMM_H
#define SCALIFT_GEMM_H

#include "pipeline/pipeline.h"

enum { MAX_TERMS = 2 };

/* alpha a b. `a` may be a symmetric or Hermitian triangle. */
typedef struct {
    scalar alpha;
    view a, b;
} term;

/* c = the sum of the terms + beta c, where c is stored. The terms have one depth, and nothing is empty. */
typedef struct {
    int count;
    term terms[MAX_TERMS];
    scalar beta;
    view c;
} product;

static inline product one_term(scalar alpha, view a, view b, scalar beta, view c)
{
    return (product){1, {{alpha, a, b}}, beta, c};
}

/* c = alpha a b' + beta c for one term; two add alpha' b a'. The form of the triangle c says whether ' also
 * conjugates. */
product rank_update(int terms, scalar alpha, view a, view b, scalar beta, view c);

/* All views are on the host, or all on the device. The engine's own triangular tiles are lower ones. */
void engine_gemm(pipeline *p, product x);

#endif
