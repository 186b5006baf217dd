/* The communicators on which a grid's leaders exchange device memory. That of all leaders is made with the
 * teams, and each other at its first use. All are kept until the grid is freed. */
#ifndef SCALIFT_LINKS_H
#define SCALIFT_LINKS_H

#include "grid/grid.h"

/* A way to sort the teams into groups, such as the rows of a device grid. The teams of a group differ only
 * in their position, which is team / stride % size. */
typedef struct {
    int stride, size;
} team_group;

static inline int group_position(team_group g, int team)
{
    return team / g.stride % g.size;
}

/* The team at this position of the group that `team` is in. */
static inline int team_in_group(team_group g, int team, int position)
{
    return team + (position - group_position(g, team)) * g.stride;
}

/* Whether NCCL connects the devices. */
typedef enum { CONNECTION_UNTRIED, DEVICES_CONNECTED, CONNECTION_TOO_SLOW, CONNECTION_UNUSED } connection;

typedef struct {
    team_group group;
    connection state;         /* the same on all ranks of the grid */
    mpi_handle comm;          /* null unless this rank leads a team whose group is complete */
    device_comm *device_comm; /* NULL unless it is also connected */
} team_link;

/* NCCL takes device memory for each link. With this many, none is made just to spare uploads. */
enum { AMPLE_LINKS = 8 };

typedef struct {
    bool is_demanded;       /* NCCL, by SCALIFT_TRANSPORT */
    bool is_trusted;        /* NCCL counts as fast: it is demanded, or is allowed within one node. */
    bool has_unfinished;    /* collectives of calls that have returned at once; the same on all ranks */
    int64_t repeated_bytes; /* that crossed the busiest bus, and that a connection would have carried */
    const device_comm_operations *operations;
    int link_count;
    team_link *links; /* The first joins all leaders. */
} transport;

/* NULL if there is none yet. */
team_link *link_of(const transport *t, team_group group);

/* Collective over the grid. */
team_link *link_add(const grid *grid, team_group group);

/* Collective. Until the collectives of earlier calls have finished on all leaders. */
void links_drain(transport *t);

/* Local. It abandons a collective in progress. */
void link_disconnect(const transport *t, team_link *link);
void links_free(transport *t);

#endif
