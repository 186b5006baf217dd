/* Recording collectives, and choosing the way that each takes. */
#include "pipeline/pipeline_state.h"

#include "comm/transport.h"

bool pipeline_expects_connection(const pipeline *p)
{
    return connection_is_expected(&p->grid->teams->transport, p->terms->has_device_array);
}

void pipeline_link(pipeline *p, team_group group)
{
    if (is_trial(p) || group.size == 1)
        return;
    const transport *t = &p->grid->teams->transport;
    team_link *link = link_of(t, group);
    if (link && (link->state != CONNECTION_UNTRIED || !is_connected(t)))
        return;
    pipeline_fence(p);
    pipeline_catch_up(p); /* A new connection has only so much time. */
    link = link ? link : link_add(p->grid, group);
    if (is_connected(t) && grid_vote(p->grid, p->fault->status, NULL, 0).status == STATUS_OK)
        transport_extend(p->grid, p->context, link);
}

bool pipeline_can_share(pipeline *p, const view *host, team_group group, int64_t bytes)
{
    if (is_trial(p))
        return false;
    const transport *t = &p->grid->teams->transport;
    if (!is_connected(t) || is_reached(&p->staging->direct, host) ||
        (!link_of(t, group) && t->link_count >= AMPLE_LINKS)) {
        p->repeated_bytes += bytes;
        return false;
    }
    pipeline_link(p, group);
    return true;
}

/* NCCL and MPI add in different orders. So a sum ignores a connection that earlier calls have brought about.
 */
void record_collective(pipeline *p, const collective *c, team_group group, region touched)
{
    team_link *link = link_of(&p->grid->teams->transport, group);
    footprint touches = {0};
    footprint_add(&touches, touched);
    pipeline_await_lane(p, LANE_COMM, WINDOW - 1);
    bool is_direct =
        link->state == DEVICES_CONNECTED && (c->kind != REDUCE || pipeline_expects_connection(p));
    exchange x = {*c, link, is_direct};
    x.collective.most_multiprocessors = p->terms->communication_sms;
    x.collective.stream = p->stream ? &p->terms->asynchronous->stream : NULL;
    comm_record(p->comm, &x, &touches);
}

void pipeline_communicate(pipeline *p, collective_kind kind, team_group group, int root, view tile)
{
    if (!p->comm || group.size == 1 || tile.is_elsewhere || !view_rows(tile) || !view_cols(tile))
        return;
    int64_t elements =
        tile.ld * (tile.cols.window.length - 1) + (kind == ALL_GATHER ? tile.ld : tile.rows.window.length);
    collective c = {kind, view_corner(&tile), elements * element_size(tile.type), root, real_type(tile.type)};
    bool is_root = group_position(group, pipeline_team(p)) == root;
    view memory = view_of_bytes(c.data, c.bytes);
    record_collective(p, &c, group, region_of(&memory, collective_writes(kind, is_root)));
}
