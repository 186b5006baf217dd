#include "engine/gemm_jobs.h"

#include "matrix/tiling.h"
#include "support/arithmetic.h"

/* Factors stream through the device, so more depth than the pipeline can use would only hold memory. A
 * symmetric factor is the exception: kept whole, it supplies its own other half. */
static int64_t fitting_depth(const void *problem, product_plan plan, int64_t room)
{
    const product *x = problem;
    int64_t longer = larger(plan.rows, plan.cols),
            column_bytes = element_size(x->c.type) * (plan.rows + plan.cols);
    int64_t deepest = is_symmetric(x->terms[0].a) ? LONGEST_SIDE : larger(8192, 256 * MIB / column_bytes);
    int64_t useful = rounded_down(smaller(plan.layer_depth, deepest), CUT);
    int64_t spare = longer <= LONGEST_SIDE ? room - tile_bytes(x->c.type, plan.rows, plan.cols) : 0;
    int64_t fitting = rounded_down(spare / x->count / column_bytes, CUT);
    /* Large blocks save traffic, so they get most of the room; the depth needs only a few panels. */
    return fitting >= smaller(useful, clamped(longer / 4, CUT, 4096)) ? smaller(fitting, useful) : 0;
}

product_shape shape_of(const product *x)
{
    return (product_shape){view_rows(x->c),
                           view_cols(x->c),
                           view_cols(x->terms[0].a),
                           x->count,
                           is_triangle(x->c),
                           CUT,
                           ANY_LAYERS,
                           1,
                           fitting_depth,
                           x};
}

/* A tall product has been transposed, so the long dimension is n or k. */
static void find_locality(pipeline *p, job_list *list, product_shape *s)
{
    const product *x = &list->whole;
    const term *first = &x->terms[0], *last = &x->terms[x->count - 1];
    list->is_long_in_k = s->k > s->n;
    if (list->is_long_in_k)
        list->locality =
            locality_find(p, (view[]){first->a, view_transposed(first->b), last->a, view_transposed(last->b)},
                          2 * x->count, larger(s->m, s->n));
    else
        list->locality = locality_find(p, (view[]){first->b, x->c}, 2, larger(s->m, s->k));
    if (list->locality)
        *(list->is_long_in_k ? &s->k : &s->n) = longest_part(list->locality);
}

job_list list_jobs(pipeline *p, product x)
{
    job_list list = {.whole = x, .shape = shape_of(&x), .teams = pipeline_teams(p)};
    find_locality(p, &list, &list.shape);
    int planned_teams = list.locality ? 1 : list.teams;
    list.plan = plan_product(list.shape, planned_teams, pipeline_room(p));
    list.shape.problem = NULL;
    list.rounds = plan_rounds(&list.shape, &list.plan, planned_teams);
    list.has_layers = list.plan.layers > 1 || (list.locality && list.is_long_in_k);
    if (!list.shape.triangular_result) {
        list.sharers_of_a =
            list.locality && !list.is_long_in_k ? (team_group){1, list.teams} : sharers_of_a(&list.plan);
        list.sharers_of_b = sharers_of_b(&list.plan);
    }
    return list;
}

job_list single_job(product x)
{
    int64_t order = rounded_up(view_rows(x.c), CUT);
    return (job_list){
        x, {order, order, order}, {order, order, order, 1, 1, 1, order}, .teams = 1, .rounds = 1};
}

/* Returns whether the team is the first to add to its block. */
static bool take_local_part(const job_list *list, int team, product *work)
{
    const locality *l = list->locality;
    if (!list->is_long_in_k) {
        work->terms[0].b = local_part(l, 0, team);
        work->c = local_part(l, 1, team);
        return true;
    }
    for (int t = 0; t < work->count; t++) {
        work->terms[t].a = local_part(l, 2 * t, team);
        work->terms[t].b = view_transposed(local_part(l, 2 * t + 1, team));
    }
    int earlier = team - 1;
    while (earlier >= 0 && !view_cols(local_part(l, 0, earlier)))
        earlier--;
    return earlier < 0;
}

bool job_at(const job_list *list, int64_t round, int team, job *j)
{
    job_extent at;
    if (!locate_job(&list->shape, &list->plan, list->locality ? 1 : list->teams, round,
                    list->locality ? 0 : team, &at))
        return false;
    bool is_mirrored = view_is_upper(list->whole.c);
    range rows = is_mirrored ? at.cols : at.rows, cols = is_mirrored ? at.rows : at.cols, k = at.k;
    j->work = list->whole;
    bool is_first = list->locality ? take_local_part(list, team, &j->work) : k.start == 0;
    if (is_symmetric(j->work.terms[0].a))
        j->a_upper = view_block(implied_upper(j->work.terms[0].a), rows, k);
    for (term *t = j->work.terms; t < j->work.terms + j->work.count; t++) {
        t->a = view_block(t->a, rows, k);
        t->b = view_block(t->b, k, cols);
    }
    j->work.c = view_block(j->work.c, rows, cols);
    j->work.beta = is_first ? j->work.beta : ONE;
    j->is_cut_by_diagonal = is_triangle(j->work.c) && rows.start == cols.start;
    return view_cols(j->work.terms[0].a) && !view_is_empty(j->work.c);
}
