#include "comm/comm.h"

/* As the report counts them: what would reach this leader if all went straight to where it is needed. */
static int64_t incoming_bytes(const exchange *x, int team)
{
    const collective *c = &x->collective;
    int size = x->link->group.size;
    bool is_root = group_position(x->link->group, team) == c->root;
    int64_t bytes = c->kind == BROADCAST ? !is_root * c->bytes
                    : c->kind == REDUCE  ? is_root * c->bytes * (size - 1)
                                         : c->bytes / size * (size - 1);
    for (int i = 0; i < c->message_count; i++)
        bytes += c->messages[i].is_outgoing ? 0 : c->messages[i].bytes;
    return bytes;
}

void comm_record(comm_lane *lane, const exchange *x, const footprint *touches)
{
    lane->received_bytes += incoming_bytes(x, lane->teams->mine);
    lane->waiting[schedule_record(&lane->runtime->schedule, LANE_COMM, touches) % WINDOW] = *x;
}

bool comm_advance(comm_lane *lane)
{
    schedule *s = &lane->runtime->schedule;
    if (!schedule_unfinished(s, LANE_COMM) || !schedule_allows(s, LANE_COMM, s->done[LANE_COMM]))
        return false;
    const exchange *x = &lane->waiting[s->done[LANE_COMM] % WINDOW];
    exchange_progress progress = (x->is_direct ? exchange_directly : exchange_through_host)(lane, x);
    s->done[LANE_COMM] += progress == EXCHANGE_DONE;
    return progress != EXCHANGE_WAITS;
}
