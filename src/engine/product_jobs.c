#include "engine/product_jobs.h"

#include "matrix/tiling.h"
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
    list.plan = plan_product(s, list.locality ? 1 : list.teams, pipeline_room(p));
    list.row_blocks = divided_up(s.m, list.plan.rows);
    list.layers = divided_up(s.k, list.plan.layer_depth);
    list.has_layers = list.layers > 1 || (list.locality && list.is_long_in_k);
    int layers = (int)list.layers, down = list.plan.grid_rows, across = list.plan.grid_cols;
    if (s.triangular_result) {
        list.rounds =
            divided_up(list.row_blocks * (list.row_blocks + 1) / 2, list.locality ? 1 : list.teams / layers);
    } else {
        list.rounds = divided_up(list.row_blocks, down) * divided_up(divided_up(s.n, list.plan.cols), across);
        list.sharers_of_a = list.locality && !list.is_long_in_k ? (team_group){1, list.teams}
                                                                : (team_group){layers * down, across};
        list.sharers_of_b = (team_group){layers, down};
    }
    return list;
}

job_list single_job(product x)
{
    int64_t order = rounded_up(view_rows(x.c), CUT);
    return (job_list){
        x, {order, order, order, 1, 1, order}, .teams = 1, .row_blocks = 1, .layers = 1, .rounds = 1};
}

/* A round is a grid of blocks, or the next ones of a triangle's. Both go down the columns. False if it has
 * none at this place. */
static bool locate_block(const job_list *list, int64_t round, int place, range *rows, range *cols)
{
    int64_t down = list->plan.grid_rows, rounds_down = divided_up(list->row_blocks, down);
    int64_t places = list->locality               ? 1
                     : is_triangle(list->whole.c) ? list->teams / list->layers
                                                  : down * list->plan.grid_cols;
    int64_t row = round % rounds_down * down + place % down,
            col = round / rounds_down * list->plan.grid_cols + place / down;
    if (is_triangle(list->whole.c)) {
        for (col = 0, row = round * places + place; col < list->row_blocks && row >= list->row_blocks - col;
             col++)
            row -= list->row_blocks - col;
        row += col;
    }
    bool is_mirrored = view_is_upper(list->whole.c);
    *rows = (range){(is_mirrored ? col : row) * list->plan.rows, list->plan.rows};
    *cols = (range){(is_mirrored ? row : col) * list->plan.cols, list->plan.cols};
    return place < places;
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
    int64_t layer = team % list->layers;
    range rows, cols, k = {layer * list->plan.layer_depth, list->plan.layer_depth};
    if (!locate_block(list, round, list->locality ? 0 : team / (int)list->layers, &rows, &cols))
        return false;
    j->work = list->whole;
    bool is_first = list->locality ? take_local_part(list, team, &j->work) : layer == 0;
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
