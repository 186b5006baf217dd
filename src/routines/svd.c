/* The singular value decomposition. */
#include "routines/routines.h"

#include "engine/gesvd.h"
#include "support/arithmetic.h"
#include "support/memory.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

static bool wants(char job)
{
    return ascii_upper(job) != 'N';
}

/* With vectors, the count is a little above that of the two stages. */
static workload work_of_svd(const arguments *x)
{
    double length = (double)larger(x->m, x->n), order = (double)smaller(x->m, x->n), square = order * order;
    double further =
        ascii_upper((char)(x->m < x->n ? x->jobvt : x->jobu)) == 'A' ? length * (length - order) : 0;
    return wants(x->jobu) || wants(x->jobvt)
               ? (workload){square * (3 * length + 7 * order) + 2 * further * order,
                            order * (2 * length + order) + further, LIKE_SVD, order}
               : (workload){square * (length + order / 3), length * order, LIKE_SINGULAR_VALUES, order};
}

/* LAPACK's S is the others' V. Its A asks for a square, and its O for the vectors to overwrite `a`. */
static char read_job(call *c, const char *name, char job)
{
    return call_option(c, name, job, c->origin.is_serial ? "ASON" : "VN");
}

/* A wide matrix becomes its adjoint. */
static svd_problem read_svd(call *c, const arguments *x)
{
    char jobu = read_job(c, "jobu", x->jobu), jobvt = read_job(c, "jobvt", x->jobvt);
    int64_t m = x->m, n = x->n;
    range thin = {0, smaller(m, n)};
    view a = call_matrix(c, x->a, WRITTEN, m, n), left = NO_VIEW, right = NO_VIEW;
    if (wants(jobu))
        left = jobu == 'O' ? view_col_panel(a, thin)
                           : call_matrix(c, x->u, WRITTEN, m, jobu == 'A' ? m : thin.length);
    if (wants(jobvt))
        right =
            view_adjoint(jobvt == 'O' ? view_row_panel(a, thin)
                                      : call_matrix(c, x->vt, WRITTEN, jobvt == 'A' ? n : thin.length, n));
    bool overwrites_a = jobu == 'O' || jobvt == 'O';
    bool takes_qr_first = c->origin.is_serial && larger(m, n) >= thin.length * 8 / 5; /* as LAPACK does */
    return m < n ? (svd_problem){view_adjoint(a), right, left, overwrites_a, takes_qr_first}
                 : (svd_problem){a, left, right, overwrites_a, takes_qr_first};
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
    if (!call_may_gain_or_hang(c, work_of_svd(x)))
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
    job.problem.is_tridiagonal = call_is_tridiagonal(c, job.problem.a);
    job.values = allocate(count, size, &c->fault);
    bool is_served = call_run(c, (pipeline_request){decompose, &job, .busy_teams = 1});
    if (is_served)
        memcpy(x->s, job.values, (size_t)(count * size));
    free(job.values);
    return is_served;
}
