/* An exchange over MPI. A segment that goes out is copied and then sent; one that comes in is received and
 * then copied. Sends are synchronous, so that no leader can fill another's memory with unexpected messages.
 */
#include "comm/exchange.h"

#include "grid/tags.h"
#include "support/arithmetic.h"

static void start_leg(const exchange *x, bounce *b, int64_t segment, bool is_outgoing, bool is_copy)
{
    int i = (int)(segment % BOUNCE_SLOTS), bytes = (int)b->slots[i].copy.height;
    char *on_host = b->memory + i * BOUNCE_SLOT_BYTES;
    if (is_copy)
        b->slots[i].ticket = runtime_submit(x->runtime, QUEUE_COMM,
                                            &(task){TASK_COPY, .copies = &b->slots[i].copy, .copy_count = 1});
    else if (is_outgoing)
        MPI_MUST(MPI_Issend, on_host, bytes, MPI_BYTE, b->slots[i].peer, TAG_EXCHANGE, x->grid->comm,
                 &b->slots[i].request);
    else
        MPI_MUST(MPI_Irecv, on_host, bytes, MPI_BYTE, b->slots[i].peer, TAG_EXCHANGE, x->grid->comm,
                 &b->slots[i].request);
}

static bool leg_has_ended(const exchange *x, bounce *b, int64_t segment, bool is_copy)
{
    int i = (int)(segment % BOUNCE_SLOTS);
    return is_copy ? x->runtime->finished[QUEUE_COMM] >= b->slots[i].ticket
                   : all_complete(1, &b->slots[i].request);
}

static bool begin_segment(const exchange *x, bounce *b, bool is_outgoing)
{
    while (b->message < x->count &&
           (x->messages[b->message].is_outgoing != is_outgoing || b->offset == x->messages[b->message].bytes))
        b->message++, b->offset = 0;
    if (b->message == x->count || b->begun == b->ended + BOUNCE_SLOTS)
        return false;
    const device_message *whole = &x->messages[b->message];
    int i = (int)(b->begun % BOUNCE_SLOTS);
    int64_t bytes = smaller(BOUNCE_SLOT_BYTES, whole->bytes - b->offset);
    char *on_device = (char *)whole->data + b->offset, *on_host = b->memory + i * BOUNCE_SLOT_BYTES;
    b->slots[i].copy =
        contiguous_copy(is_outgoing ? on_host : on_device, is_outgoing ? on_device : on_host, bytes);
    b->slots[i].peer = team_leader(x->grid->teams, whole->peer);
    b->offset += bytes;
    start_leg(x, b, b->begun++, is_outgoing, is_outgoing);
    return true;
}

static bool advance_way(const exchange *x, bounce *b, bool is_outgoing)
{
    if (b->handed_on < b->begun && leg_has_ended(x, b, b->handed_on, is_outgoing))
        start_leg(x, b, b->handed_on++, is_outgoing, !is_outgoing);
    else if (b->ended < b->handed_on && leg_has_ended(x, b, b->ended, !is_outgoing))
        b->ended++;
    else
        return begin_segment(x, b, is_outgoing);
    return true;
}

exchange_progress exchange_through_host(const exchange *x, bounce ways[2])
{
    bool moved = advance_way(x, &ways[true], true);
    if (advance_way(x, &ways[false], false) || moved)
        return EXCHANGE_MOVED;
    if (ways[true].ended < ways[true].begun || ways[false].ended < ways[false].begun)
        return EXCHANGE_WAITS;
    ways[true].message = ways[false].message = 0;
    return EXCHANGE_DONE;
}
