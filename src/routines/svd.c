/* The singular value decomposition. */
#include "routines/routines.h"

#include "engine/gesvd.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* With vectors, the polar method's count. */
static workload work_of_svd(int64_t m, int64_t n, bool wants_vectors)
{
    double length = (double)larger(m, n), order = (double)smaller(m, n), square = order * order;
    return wants_vectors
               ? (workload){square * (3 * length + 7 * order), order * (2 * length + order), LIKE_SVD, order}
               : (workload){square * (length + order / 3), length * order, LIKE_EIGENSOLVER, order};
}

/* A wide matrix becomes its adjoint. */
static svd_problem read_svd(call *c, const arguments *x)
{
    bool has_u = call_option(c, "jobu", x->jobu, "VN") == 'V',
         has_vt = call_option(c, "jobvt", x->jobvt, "VN") == 'V';
    int64_t m = x->m, n = x->n;
    view a = call_matrix(c, x->a, WRITTEN, m, n);
    view left = has_u ? call_matrix(c, x->u, WRITTEN, m, smaller(m, n)) : NO_VIEW;
    view right = has_vt ? view_adjoint(call_matrix(c, x->vt, WRITTEN, smaller(m, n), n)) : NO_VIEW;
    return m < n ? (svd_problem){view_adjoint(a), right, left} : (svd_problem){a, left, right};
}

typedef struct {
    svd_problem problem;
    void *values;
} svd_job;

static void decompose(pipeline *p, void *state)
{
    const svd_job *job = state;
    engine_gesvd(p, &job->problem, job->values);
}

bool serve_gesvd(call *c, const arguments *x)
{
    if (!call_may_gain_or_hang(
            c, work_of_svd(x->m, x->n, ascii_upper(x->jobu) == 'V' || ascii_upper(x->jobvt) == 'V')))
        return false;
    svd_job job = {read_svd(c, x)};
    int64_t count = view_cols(job.problem.a), size = element_size(real_type(c->type));
    call_require_list(c, "s", x->s, count, size);
    if (!x->m || !x->n)
        return call_end_empty(c);
    if (!c->origin.is_native) /* ScaLAPACK's iteration would never end */
        call_screen(c, job.problem.a, elements_are_finite);
    if (!call_join_grid(c))
        return false;
    if (c->review.has_bad_data)
        return call_close(c);
    if (!call_find_devices(c))
        return false;
    /* The first rank decides, since its device does the work. */
    int tries_polar = !c->grid->rank && polar_method_pays(&job.problem, call_device_traits(c).bytes);
    grid_broadcast(c->grid, &tries_polar, sizeof tries_polar, 0);
    /* QR iteration finds even the least value of a bidiagonal matrix to all its digits. */
    job.problem.tries_polar = tries_polar && !call_is_tridiagonal(c, job.problem.a);
    job.values = allocate(count, size, &c->fault);
    bool is_served = call_run(c, (pipeline_request){decompose, &job, .first_team_only = true});
    if (is_served)
        memcpy(x->s, job.values, (size_t)(count * size));
    free(job.values);
    return is_served;
}
