#include "engine/product_jobs.h"

#include "engine/tiling.h"
#include "support/arithmetic.h"

product_shape shape_of(const product *x)
{
    return (product_shape){.type = x->c.type,
                           .m = view_rows(x->c),
                           .n = view_cols(x->c),
                           .k = view_cols(x->terms[0].a),
                           .terms = x->count,
                           .triangular_result = is_triangle(x->c),
                           .symmetric_factor = is_symmetric(x->terms[0].a)};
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
    job_list list = {.whole = x, .teams = pipeline_teams(p)};
    product_shape s = shape_of(&x);
    find_locality(p, &list, &s);
    int planned_teams = list.locality ? 1 : list.teams;
    list.plan = plan_product(s, planned_teams, pipeline_room(p));
    list.row_blocks = divided_up(s.m, list.plan.rows);
    list.blocks = s.triangular_result ? list.row_blocks * (list.row_blocks + 1) / 2
                                      : list.row_blocks * divided_up(s.n, list.plan.cols);
    list.layers = divided_up(s.k, list.plan.layer_depth);
    list.rounds = divided_up(list.blocks * list.layers, planned_teams);
    return list;
}

job_list single_job(product x)
{
    int64_t order = rounded_up(view_rows(x.c), CUT);
    return (job_list){
        x, {order, order, order, order}, .teams = 1, .row_blocks = 1, .blocks = 1, .layers = 1, .rounds = 1};
}

/* Blocks are numbered down the columns. */
static void locate_block(const job_list *list, int64_t block, range *rows, range *cols)
{
    int64_t col = block / list->row_blocks, row = block % list->row_blocks;
    if (is_triangle(list->whole.c)) {
        for (col = 0, row = block; row >= list->row_blocks - col; col++)
            row -= list->row_blocks - col;
        row += col;
    }
    bool is_mirrored = view_is_upper(list->whole.c);
    *rows = (range){(is_mirrored ? col : row) * list->plan.rows, list->plan.rows};
    *cols = (range){(is_mirrored ? row : col) * list->plan.cols, list->plan.cols};
}

static void take_local_part(const job_list *list, job *j)
{
    const locality *l = list->locality;
    if (!list->is_long_in_k) {
        j->work.terms[0].b = local_part(l, 0, j->team);
        j->work.c = local_part(l, 1, j->team);
        return;
    }
    for (int t = 0; t < j->work.count; t++) {
        j->work.terms[t].a = local_part(l, 2 * t, j->team);
        j->work.terms[t].b = view_transposed(local_part(l, 2 * t + 1, j->team));
    }
    j->earlier_team = j->team - 1;
    while (j->earlier_team >= 0 && !view_cols(local_part(l, 0, j->earlier_team)))
        j->earlier_team--;
}

bool job_at(const job_list *list, int64_t round, int team, job *j)
{
    int64_t index = list->locality ? round : round * list->teams + team, layer = index % list->layers;
    if (index >= list->blocks * list->layers)
        return false;
    j->team = team;
    j->earlier_team = layer ? (team + list->teams - 1) % list->teams : -1;
    j->work = list->whole;
    if (list->locality)
        take_local_part(list, j);
    range rows, cols, k = {layer * list->plan.layer_depth, list->plan.layer_depth};
    locate_block(list, index / list->layers, &rows, &cols);
    if (is_symmetric(j->work.terms[0].a))
        j->a_upper = view_block(implied_upper(j->work.terms[0].a), rows, k);
    for (term *t = j->work.terms; t < j->work.terms + j->work.count; t++) {
        t->a = view_block(t->a, rows, k);
        t->b = view_block(t->b, k, cols);
    }
    j->work.c = view_block(j->work.c, rows, cols);
    j->work.beta = j->earlier_team < 0 ? j->work.beta : ONE;
    j->is_cut_by_diagonal = is_triangle(j->work.c) && rows.start == cols.start;
    return view_cols(j->work.terms[0].a) && !view_is_empty(j->work.c);
}
