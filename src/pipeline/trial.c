#include "pipeline/trial.h"

#include "runtime/ring.h"

#include <assert.h>

#define ENDLESS_ROOM (INT64_C(1) << 62)

static int64_t peak_bytes(const pipeline *trial)
{
    return trial->tiles.capacity - trial->tiles.least_room;
}

static pipeline trial_with(const pipeline *p, int64_t room)
{
    return (pipeline){p->grid,
                      p->terms,
                      .teams = p->teams,
                      .chunk_bytes = p->chunk_bytes,
                      .tiles = {NULL, room, room, room},
                      .is_in_place = p->is_in_place,
                      .is_trial = true,
                      .session = p->session};
}

pipeline trial_of(const pipeline *p)
{
    return trial_with(p, ENDLESS_ROOM);
}

bool trial_fits(const pipeline *trial, const pipeline *p)
{
    return peak_bytes(trial) <= pipeline_room(p);
}

static bool fits(const pipeline *p, allotment *take, void *state, int64_t size)
{
    pipeline trial = trial_of(p);
    take(&trial, state, size);
    return trial_fits(&trial, p);
}

int64_t largest_fitting(const pipeline *p, allotment *take, void *state, int64_t most)
{
    int64_t fitting = 0, too_large = rounded_up(larger(most, 1), CUT);
    if (fits(p, take, state, too_large))
        return too_large;
    while (too_large - fitting > CUT) {
        int64_t middle = rounded_down((fitting + too_large) / 2, CUT);
        *(fits(p, take, state, middle) ? &fitting : &too_large) = middle;
    }
    return fitting;
}

int64_t fitting_or_least(const pipeline *p, allotment *take, void *state, int64_t most)
{
    return larger(CUT, largest_fitting(p, take, state, most));
}

void trial_note_solver(pipeline *trial, const task *work)
{
    solver_shape *x = trial->solvers.shapes;
    while (x->rows && x->kind != work->kind) {
        x++;
        assert(x < trial->solvers.shapes + COUNT_OF(trial->solvers.shapes));
    }
    *x = (solver_shape){work->kind, work->c.type, larger(x->rows, view_rows(work->c)),
                        larger(x->cols, view_cols(work->c))};
}

/* With the least room, whatever can work in passes does so, and the rest overdraws the stack. */
counted_needs count_needs(const grid *grid, call_terms *terms, const pipeline_request *request,
                          bool is_in_place)
{
    pipeline ample = trial_of(
        &(pipeline){grid, terms, .teams = request->plans_for_teams ? grid->teams->count : 1,
                    .chunk_bytes = RING_SLOT_BYTES, .is_in_place = is_in_place, .session = request->session});
    request->run(&ample, request->problem);
    counted_needs needs = {is_in_place ? 0 : peak_bytes(&ample), peak_bytes(&ample), ample.solvers};
    if (request->appetite == NEEDS_ALL_ROOM || needs.least_bytes <= LEAST_ROOM)
        return needs;
    pipeline scant = trial_with(&ample, LEAST_ROOM);
    request->run(&scant, request->problem);
    needs.least_bytes = peak_bytes(&scant);
    needs.wanted_bytes = request->appetite == TAKES_LEAST_ROOM ? needs.least_bytes : needs.wanted_bytes;
    return needs;
}
