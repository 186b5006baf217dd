/* A team is the ranks of a grid that share a device. Its first member, the leader, alone opens it. */
#ifndef SCALIFT_TEAMS_H
#define SCALIFT_TEAMS_H

#include "device/device.h"
#include "grid/grid.h"

struct teams {
    MPI_Comm comm; /* this rank's team */
    device_id device;
    int count, largest;
    int mine, position; /* this rank's team, and its place among the members */
    int *team_of;       /* by rank of the grid */
    int *first_member;  /* by team: where its ranks start in `members` */
    int *members;
};

/* Collective. Sets grid->teams on all ranks or, if any has a fault or finds no device, on none. */
verdict teams_form(grid *grid, fault *fault);
void teams_free(teams *teams);

static inline int team_size(const teams *teams, int team)
{
    return teams->first_member[team + 1] - teams->first_member[team];
}

/* The member that carries data between a team's ring and a rank outside the team. */
static inline int team_relay(const teams *teams, int team, int outsider)
{
    return teams->members[teams->first_member[team] + outsider % team_size(teams, team)];
}

#endif
