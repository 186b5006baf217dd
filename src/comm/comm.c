#include "comm/comm.h"

void comm_record(comm_lane *lane, const collective *c, const footprint *touches)
{
    lane->waiting[schedule_record(&lane->exchange.runtime->schedule, LANE_COMM, touches) % WINDOW] = *c;
}

static bool is_connected(const comm_lane *lane)
{
    return lane->exchange.grid->teams->transport.state == DEVICES_CONNECTED;
}

static bool begin_round(comm_lane *lane)
{
    exchange *x = &lane->exchange;
    schedule *s = &x->runtime->schedule;
    if (!schedule_unfinished(s, LANE_COMM) || !schedule_allows(s, LANE_COMM, s->done[LANE_COMM]))
        return false;
    const collective *c = &lane->waiting[s->done[LANE_COMM] % WINDOW];
    if (lane->round == collective_rounds(c)) {
        lane->round = 0;
        s->done[LANE_COMM]++;
        return true;
    }
    x->count = collective_messages(c, x->grid->teams->mine, lane->round++, x->messages);
    for (const device_message *m = x->messages; m < x->messages + x->count; m++) {
        lane->received_bytes += m->is_outgoing ? 0 : m->bytes;
        lane->bounced_bytes += is_connected(lane) ? 0 : m->bytes;
    }
    return true;
}

bool comm_advance(comm_lane *lane)
{
    exchange *x = &lane->exchange;
    if (!x->count)
        return begin_round(lane);
    exchange_progress progress =
        is_connected(lane) ? exchange_directly(x, &lane->direct) : exchange_through_host(x, lane->bounces);
    if (progress == EXCHANGE_DONE)
        x->count = 0;
    return progress != EXCHANGE_WAITS;
}
