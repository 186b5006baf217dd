/* In step s every rank sends to the rank s places on and receives from the rank s places back. Messages are
 * small enough to stay in the cache from packing to unpacking. */
#include "staging/redistribute.h"

#include "grid/tags.h"
#include "staging/runs.h"
#include "support/arithmetic.h"
#include "support/memory.h"

#include <stdlib.h>

#define MESSAGE_BYTES (256 * KIB)

/* Smaller results are better left in the cache, where the program may want them next. */
#define LEAST_STREAMED_BYTES (4 * MIB)

/* One end of the move. Rows and columns are the source's storage rows and columns, at both ends. */
typedef struct {
    view matrix;
    run_table rows, cols;
    char *buffer;
} side;

typedef struct {
    const grid *cover;
    const seat *seats;
    side from, to;
    blend how;
    int64_t message_rows, widest_run, message_elements;
    store_kind stores;
} exchange;

/* The messages between two ranks that are still to go. */
typedef struct {
    run_list all_rows, rows_left, cols_left, cols;
} conversation;

/* The window indices from the first to the last of these local ones. */
static range span_of(const dimension *d, run_list list)
{
    int place = axis_place(d->layout, d->coordinate);
    int64_t first = axis_global_index(d->layout, list.runs[0].start, place);
    int64_t last = axis_global_index(d->layout, range_end(list.runs[list.count - 1]) - 1, place);
    return (range){first - d->window.start, last - first + 1};
}

/* Returns the number of elements in the next message; 0 at the end. Both ends skip what a trapezoid misses.
 */
static int64_t next_message(const exchange *x, const view *own, conversation *c, piece *message)
{
    while (c->all_rows.count && (c->rows_left.count || c->cols_left.count)) {
        if (!c->rows_left.count) {
            c->cols =
                take_runs(&c->cols_left, x->message_elements / smaller(c->all_rows.total, x->message_rows));
            c->rows_left = c->all_rows;
        }
        *message = (piece){take_runs(&c->rows_left, x->message_rows), c->cols};
        if (!view_is_empty(
                view_block(*own, span_of(rows_of(own), message->rows), span_of(cols_of(own), c->cols))))
            return message->rows.total * message->cols.total;
    }
    return 0;
}

static seat seat_of(const exchange *x, int rank)
{
    int row = rank / x->cover->cols, col = rank % x->cover->cols;
    return x->seats ? x->seats[rank] : (seat){row, col, row, col};
}

/* Of a replicated source, a rank reads the copy in its own process row or column. */
static bool supplies(const exchange *x, seat sender, seat receiver)
{
    const view *from = &x->from.matrix;
    return x->seats || ((from->rows.layout.procs > 1 || sender.from_row == receiver.from_row) &&
                        (from->cols.layout.procs > 1 || sender.from_col == receiver.from_col));
}

static conversation conversation_with(const side *own, bool takes_place, int row, int col)
{
    if (!takes_place)
        return (conversation){0};
    return (conversation){.all_rows = runs_shared_with(&own->rows, row),
                          .cols_left = runs_shared_with(&own->cols, col)};
}

static void store_message(const exchange *x, piece message, const char *data)
{
    const view *to = &x->to.matrix;
    if (to->transposed)
        piece_unpack(to, (piece){message.cols, message.rows}, (piece_source){data, message.rows.total, 1},
                     x->how, x->stores);
    else
        piece_unpack(to, message, (piece_source){data, 1, message.rows.total}, x->how, x->stores);
}

static void exchange_step(const exchange *x, int step)
{
    const grid *cover = x->cover;
    int receiver = (cover->rank + step) % cover->size,
        sender = (cover->rank + cover->size - step) % cover->size;
    seat me = seat_of(x, cover->rank), there = seat_of(x, receiver), back = seat_of(x, sender);
    bool flip = x->to.matrix.transposed;
    conversation out = conversation_with(&x->from, supplies(x, me, there), flip ? there.to_col : there.to_row,
                                         flip ? there.to_row : there.to_col);
    conversation in = conversation_with(&x->to, supplies(x, back, me), back.from_row, back.from_col);
    int64_t size = element_size(x->to.matrix.type);
    for (;;) {
        piece outgoing, incoming;
        int64_t sent = next_message(x, &x->from.matrix, &out, &outgoing);
        int64_t received = next_message(x, &x->to.matrix, &in, &incoming);
        if (!sent && !received)
            return;
        if (sent)
            piece_pack(&x->from.matrix, outgoing, x->from.buffer, outgoing.rows.total, THROUGH_CACHE);
        if (step)
            MPI_MUST(MPI_Sendrecv, x->from.buffer, (int)(sent * size), MPI_BYTE,
                     sent ? receiver : MPI_PROC_NULL, TAG_REDISTRIBUTE, x->to.buffer, (int)(received * size),
                     MPI_BYTE, received ? sender : MPI_PROC_NULL, TAG_REDISTRIBUTE, cover->comm,
                     MPI_STATUS_IGNORE);
        if (received)
            store_message(x, incoming, step ? x->to.buffer : x->from.buffer);
    }
}

static void prepare_side(const exchange *x, side *own, const view *other, fault *fault)
{
    const view *v = &own->matrix;
    run_table_build(&own->rows, rows_of(v), rows_of(other), x->message_rows, fault);
    run_table_build(&own->cols, cols_of(v), cols_of(other), x->widest_run, fault);
    own->buffer =
        allocate(smaller(x->message_elements, view_rows(*v) * view_cols(*v)), element_size(v->type), fault);
}

static void free_side(side *own)
{
    run_table_free(&own->rows);
    run_table_free(&own->cols);
    free(own->buffer);
}

static store_kind stores_for(view to, int ranks)
{
    return view_rows(to) * view_cols(to) / ranks >= LEAST_STREAMED_BYTES / element_size(to.type)
               ? PAST_CACHE
               : THROUGH_CACHE;
}

verdict redistribute(const grid *cover, const seat *seats, scalar alpha, view from, scalar beta, view to,
                     fault *fault)
{
    if (from.transposed) {
        from = view_transposed(from);
        to = view_transposed(to);
    }
    /* Plain moves want long columns. A transposition wants squares, which give both ends long runs. */
    exchange x = {.cover = cover,
                  .seats = seats,
                  .from.matrix = view_shaped_like(from, to),
                  .to.matrix = to,
                  .how = {alpha, beta, from.conjugated},
                  .message_rows = to.transposed ? 136 : 8192,
                  .message_elements = MESSAGE_BYTES / element_size(to.type),
                  .stores = stores_for(to, cover->size)};
    x.widest_run = x.message_elements / x.message_rows;
    if (!failed(fault)) {
        prepare_side(&x, &x.from, &to, fault);
        prepare_side(&x, &x.to, &from, fault);
    }
    verdict outcome = grid_vote(cover, fault->status, NULL, 0);
    for (int step = 0; outcome.status == STATUS_OK && step < cover->size; step++)
        exchange_step(&x, step);
    free_side(&x.from);
    free_side(&x.to);
    return outcome;
}

bool views_are_aligned(view from, view to)
{
    return !from.transposed && !to.transposed && dimensions_are_aligned(&from.rows, &to.rows) &&
           dimensions_are_aligned(&from.cols, &to.cols);
}

void add_locally(scalar alpha, view from, scalar beta, view to)
{
    range rows = local_range(&to.rows, to.rows.coordinate), cols = local_range(&to.cols, to.cols.coordinate);
    if (!rows.length || !cols.length)
        return;
    if (scalar_is(alpha, 0))
        from = to;
    piece_source source = {local_element(&from, local_range(&from.rows, from.rows.coordinate).start,
                                         local_range(&from.cols, from.cols.coordinate).start),
                           1, from.ld};
    piece_unpack(&to, (piece){single_run(&rows), single_run(&cols)}, source,
                 (blend){alpha, beta, from.conjugated},
                 stores_for(to, to.rows.layout.procs * to.cols.layout.procs));
}
