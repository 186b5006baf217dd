/* Collectives on device memory, as rounds of messages. They need no communicator for each row and column of a
 * device grid, which with NCCL would take seconds to connect. */
#ifndef SCALIFT_COLLECTIVE_H
#define SCALIFT_COLLECTIVE_H

#include "device/device.h"

/* The teams that differ only in their position, which is team / stride % size. */
typedef struct {
    int stride, size;
} team_group;

static inline int group_position(team_group g, int team)
{
    return team / g.stride % g.size;
}

/* Of the group that `team` is in. Positions wrap around. */
static inline int group_member(team_group g, int team, int position)
{
    return team + ((position % g.size + g.size) % g.size - group_position(g, team)) * g.stride;
}

typedef enum {
    BROADCAST,  /* of `data`, from the position `root`; 2 log2(size) rounds */
    ALL_GATHER, /* of `data`, in which each position has an equal piece; log2(size) rounds */
    ALL_TO_ALL  /* the listed messages, each direction's in the order of the distance between the teams */
} collective_kind;

typedef struct {
    collective_kind kind;
    team_group group;
    char *data;
    int64_t bytes;
    int root;
    device_message pair[2];         /* the list, unless the next is set */
    const device_message *messages; /* they last until the collective has finished */
    int count;
} collective;

int collective_rounds(const collective *c);

/* Returns how many there are. */
int collective_messages(const collective *c, int team, int round, device_message messages[MAX_MESSAGES]);

#endif
