/* Additions, transpositions and scalings. They move more than they compute, so host arrays stay on the host.
 */
#include "routines/routines.h"

#include "call/choice.h"
#include "engine/geadd.h"
#include "engine/own_parts.h"
#include "grid/teams.h"
#include "policy/cost.h"
#include "staging/redistribute.h"
#include "support/arithmetic.h"
#include "support/text.h"

typedef struct {
    scalar alpha, beta;
    view from, to;
    device_factors factors;
} addition;

static void add(pipeline *p, void *problem)
{
    const addition *x = problem;
    view from = pipeline_in_place(p, x->from), to = pipeline_in_place(p, x->to);
    if (has_device_factors(&x->factors))
        add_with_factors(p, x->alpha, from, x->beta, to, &x->factors);
    else
        engine_geadd(p, x->alpha, from, x->beta, to);
}

static bool sum_on_device(call *c, scalar alpha, view from, scalar beta, view to)
{
    addition problem = {alpha, beta, from, to, call_device_factors(c)};
    if (call_works_on_own_parts(c))
        problem.from = part_held(from), problem.to = part_held(to);
    return call_run(c, (pipeline_request){add, &problem, .can_work_in_place = true});
}

static bool lies_on_own_device(const call *c, view v)
{
    return is_on_this_device(&c->terms.arrays[v.operand - 1].where, c->grid->teams->backend,
                             c->grid->teams->device);
}

/* Keeps this rank's aligned operands off the host if it can. A triangle is no band in local indices. */
static bool keep_on_device(call *c, view from, view to)
{
    bool can =
        lies_on_own_device(c, from) && lies_on_own_device(c, to) && !view_is_lower(to) && !view_is_upper(to);
    for (int i = 0; i < c->terms.array_count; i++)
        c->terms.arrays[i].stays_on_device = can;
    return can;
}

static void add_on_own_device(call *c, scalar alpha, view from, scalar beta, view to)
{
    local_queue w = local_queue_open(c->grid->teams, &c->terms, QUEUE_WAITS, &c->fault);
    view source = local_queue_take(&w, view_own_part(from), READ),
         target = local_queue_take(&w, view_own_part(to), WRITTEN);
    /* Arithmetic would change some codes of the narrow types, so a plain copy moves bytes. */
    if (is_plain_copy(&(blend){alpha, beta, source.conjugated}) && source.transposed == target.transposed)
        local_queue_copy(&w, source, target);
    else
        local_queue_run(&w, map_task(MAP_SUM, alpha, source, beta, target, target));
    local_queue_close(&w);
}

bool serve_sum(call *c, scalar alpha, view from, scalar beta, view to)
{
    range rows = view_stored_rows(to), cols = view_stored_cols(to); /* a trapezoid may leave out most */
    to = view_block(to, rows, cols);
    from = scalar_is(alpha, 0) ? to : view_block(from, rows, cols);
    call_narrow(c, from), call_narrow(c, to);
    call_limit_result(c, to);
    if (from.operand != to.operand)
        call_allow_in_place(c, from, to);
    bool does_nothing = view_is_empty(to) || (scalar_is(alpha, 0) && scalar_is(beta, 1) &&
                                              !c->unread_factors[FACTOR_BETA].address);
    bool is_local = does_nothing || scalar_is(alpha, 0) || views_are_aligned(from, to);
    call_note_consequence(c, does_nothing + is_local);
    if (!call_offer_stream(c, does_nothing || (is_local && !view_is_lower(to) && !view_is_upper(to))))
        return false;
    if (call_enqueues(c))
        return does_nothing ? call_open(c, IN_QUEUE_ON_STREAM, NULL) && call_close(c)
                            : sum_on_device(c, alpha, from, beta, to);
    if (is_local && !cost_favours_local_sum(to))
        choice_overrule(c, CANNOT_GAIN);
    if (c->origin.is_collective ? !call_join_grid(c) : c->choice.prospect == CANNOT_GAIN)
        return false;
    if (!is_local && !(call_suits_redistribution(c, &from, &to) && call_join_grid(c)))
        return false;
    if (c->terms.has_device_array && !call_find_devices(c))
        return false;
    /* Several teams would pass round what each rank can do where it lies. That pays only to stay on the
     * stream. */
    if ((c->terms.has_device_array || call_only_measures(c)) && !does_nothing &&
        (c->grid->teams->count == 1 || !is_local || c->terms.follows_stream))
        return sum_on_device(c, alpha, from, beta, to);
    bool stays = c->terms.has_device_array && !does_nothing && keep_on_device(c, from, to);
    if (!call_open(c, ON_HOST, NULL) || (is_local && !call_is_sound(c)))
        return false;
    from = call_view_on_host(c, from), to = call_view_on_host(c, to);
    if (!is_local)
        c->outcome = redistribute(c->grid, NULL, alpha, from, beta, to, &c->fault);
    else if (stays)
        add_on_own_device(c, alpha, from, beta, to);
    else if (!does_nothing)
        add_locally(alpha, from, beta, to);
    return call_close(c);
}

static bool serve_addition(call *c, const arguments *x, bool is_trapezoid)
{
    scalar alpha = call_factor(c, FACTOR_ALPHA, c->type, x->alpha),
           beta = call_factor(c, FACTOR_BETA, c->type, x->beta);
    double side = (double)smaller(x->m, x->n);
    bool is_clipped = is_trapezoid && (ascii_upper(x->uplo) == 'L' ? x->m < x->n : x->n < x->m);
    if (!call_may_gain(c, work_of_copy((is_clipped ? side * side : (double)x->m * (double)x->n) -
                                       (is_trapezoid ? side * side / 2 : 0))))
        return false;
    view source = call_operand(c, x->a, READ, call_option(c, "trans", x->trans, "NTC"), x->m, x->n);
    view target = call_operand(c, x->c, WRITTEN, 'N', x->m, x->n);
    if (is_trapezoid)
        target = view_triangle(target, call_option(c, "uplo", x->uplo, "UL"));
    call_allow_in_place(c, source, target);
    call_settle_factors(c, &alpha, &beta);
    return serve_sum(c, alpha, source, beta, target);
}

bool serve_geadd(call *c, const arguments *x)
{
    return serve_addition(c, x, false);
}

bool serve_tradd(call *c, const arguments *x)
{
    return serve_addition(c, x, true);
}

static void convert(pipeline *p, void *problem)
{
    conversion x = *(const conversion *)problem;
    x.c = pipeline_in_place(p, x.c);
    engine_conversion(p, &x);
}

/* In one task, for a lone rank whose arrays are all on its device. */
static bool convert_all(call *c, const conversion *x, const batch_options *batch)
{
    task sums = map_task(MAP_SUM, x->alpha, x->a, x->beta, x->b, x->c);
    sums.batch = batch;
    if (!call_open(c, IN_QUEUE_ON_STREAM, NULL))
        return false;
    c->venue.queue.has_written = local_queue_run(&c->venue.queue, sums);
    return call_close(c);
}

bool serve_conversion(call *c, conversion x, const batch_options *batch, bool *is_last)
{
    call_allow_in_place(c, x.a, x.c);
    call_allow_in_place(c, x.b, x.c);
    bool takes_all = batch->count > 1 && !call_only_measures(c) && !call_find_overlaps(c) &&
                     call_is_sound(c) && can_work_in_place(c->grid->teams, &c->terms);
    *is_last = takes_all || batch->count <= 1 || view_is_empty(x.c);
    if (takes_all)
        return convert_all(c, &x, batch);
    bool can_stay_apart = (view_is_empty(x.a) || views_lie_alike(x.a, x.c)) &&
                          (view_is_empty(x.b) || views_lie_alike(x.b, x.c));
    if (!call_offer_stream(c, can_stay_apart) || !(call_enqueues(c) || call_join_grid(c)))
        return false;
    if (view_is_empty(x.c))
        return true;
    if (call_works_on_own_parts(c))
        x.a = part_held(x.a), x.b = part_held(x.b), x.c = part_held(x.c);
    return call_run(c, (pipeline_request){convert, &x, .can_work_in_place = true});
}
