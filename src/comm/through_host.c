/* A collective over MPI. It is cut into segments, so that the bus and the network work at the same time. */
#include "comm/comm.h"

#include "support/arithmetic.h"

/* Each function that cuts the next segment returns false if there is none. */
static bool cut_message(const collective *c, bool is_outgoing, bounce_queue *q, char *slot, bounce_segment *s)
{
    while (q->message < c->message_count &&
           (c->messages[q->message].is_outgoing != is_outgoing || q->offset == c->messages[q->message].bytes))
        q->message++, q->offset = 0;
    if (q->message == c->message_count)
        return false;
    const device_message *whole = &c->messages[q->message];
    int64_t bytes = smaller(BOUNCE_SLOT_BYTES, whole->bytes - q->offset);
    *s = (bounce_segment){.message = {slot, bytes, whole->peer, is_outgoing}};
    if (is_outgoing)
        s->out = contiguous_copy(slot, whole->data + q->offset, bytes);
    else
        s->in = contiguous_copy(whole->data + q->offset, slot, bytes);
    q->offset += bytes;
    return true;
}

/* A segment of an all-gather has the same stretch of each leader's piece. */
static bool cut_collective(const exchange *x, int position, bounce_queue *q, char *slot, bounce_segment *s)
{
    const collective *c = &x->collective;
    int64_t pieces = c->kind == ALL_GATHER ? x->link->group.size : 1, piece = c->bytes / pieces,
            stretch = smaller(BOUNCE_SLOT_BYTES / pieces, piece - q->offset), own = position % pieces;
    if (!stretch)
        return false;
    bool is_root = position == c->root;
    char *on_device = c->data + q->offset;
    *s = (bounce_segment){.collective = {c->kind, slot, stretch * pieces, c->root, c->type}};
    if (c->kind != BROADCAST || is_root)
        s->out = contiguous_copy(slot + own * stretch, on_device + own * piece, stretch);
    if (collective_writes(c->kind, is_root))
        s->in = (rectangle_copy){on_device, slot, pieces > 1 ? piece : stretch, stretch, stretch, pieces};
    q->offset += stretch;
    return true;
}

static void start_copy(comm_lane *lane, bounce_segment *s, const rectangle_copy *copy)
{
    lane->bounced_bytes += copy->height * copy->width;
    if (copy->height)
        s->ticket =
            runtime_submit(lane->runtime, QUEUE_COMM, &(task){TASK_COPY, .copies = copy, .copy_count = 1});
}

static bool begin_segment(comm_lane *lane, const exchange *x, bool is_outgoing)
{
    bounce_queue *q = &lane->bounces[is_outgoing];
    bounce_segment *s = &q->segments[q->begun % BOUNCE_SLOTS];
    char *slot = q->memory + q->begun % BOUNCE_SLOTS * BOUNCE_SLOT_BYTES;
    if (q->begun == q->ended + BOUNCE_SLOTS ||
        !(x->collective.kind == ALL_TO_ALL
              ? cut_message(&x->collective, is_outgoing, q, slot, s)
              : !is_outgoing &&
                    cut_collective(x, group_position(x->link->group, lane->teams->mine), q, slot, s)))
        return false;
    start_copy(lane, s, &s->out);
    q->begun++;
    return true;
}

static bool advance_queue(comm_lane *lane, const exchange *x, bool is_outgoing)
{
    bounce_queue *q = &lane->bounces[is_outgoing];
    bounce_segment *to_post = &q->segments[q->posted % BOUNCE_SLOTS],
                   *to_land = &q->segments[q->landed % BOUNCE_SLOTS];
    int64_t copied = lane->runtime->finished[QUEUE_COMM];
    if (q->posted < q->begun && to_post->ticket <= copied) {
        if (x->collective.kind == ALL_TO_ALL)
            MPI_MUST(post_message, &to_post->message, x->link->comm, &to_post->request);
        else
            MPI_MUST(post_collective, &to_post->collective, x->link->comm, &to_post->request);
        q->posted++;
    } else if (q->landed < q->posted && all_complete(1, &to_land->request)) {
        start_copy(lane, to_land, &to_land->in);
        q->landed++;
    } else if (q->ended < q->landed && q->segments[q->ended % BOUNCE_SLOTS].ticket <= copied) {
        q->ended++;
    } else {
        return begin_segment(lane, x, is_outgoing);
    }
    return true;
}

exchange_progress exchange_through_host(comm_lane *lane, const exchange *x)
{
    bounce_queue *q = lane->bounces;
    bool moved = advance_queue(lane, x, true);
    if (advance_queue(lane, x, false) || moved)
        return EXCHANGE_MOVED;
    if (q[0].ended < q[0].begun || q[1].ended < q[1].begun)
        return EXCHANGE_WAITS;
    q[0].offset = q[1].offset = q[0].message = q[1].message = 0;
    return EXCHANGE_DONE;
}
