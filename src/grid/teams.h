/* A team is the ranks of a grid that share a device. Its first member, the leader, alone opens it. */
#ifndef SCALIFT_TEAMS_H
#define SCALIFT_TEAMS_H

#include "grid/links.h"
#include "support/copiers.h"

enum { NO_TEAM = -1 };

struct teams {
    mpi_handle comm; /* this rank's team */
    int64_t backend;
    device_id device;
    device_traits traits; /* of that device, but with the rates of the grid's slowest */
    int64_t key;          /* tells this grid's calls from those of other grids and processes */
    transport transport;
    bool spans_devices;       /* which the teams do not merely simulate */
    unsigned proven, refuted; /* sets of the paths in routines/proof.h */
    copiers copiers;
    int count, largest;
    int mine, position; /* this rank's team, and its place among the members */
    int *team_of;       /* by rank of the grid */
    int *first_member;  /* by team: where its ranks start in `members` */
    int *members;
};

/* Collective. Sets grid->teams on all ranks or, if any has a fault or finds no device, on none.
 * `wanted` is NULL to have a device assigned. */
verdict teams_form(grid *grid, int64_t backend, const device_id *wanted, int64_t largest_team, fault *fault);

/* The same for a grid without MPI, on this device. */
bool teams_form_alone(grid *grid, int64_t backend, device_id device, copiers copiers, fault *fault);
void teams_free(teams *teams);

static inline int team_size(const teams *teams, int team)
{
    return teams->first_member[team + 1] - teams->first_member[team];
}

/* The rank that leads the first team. That team holds the grid's first rank, which need not lead it. */
static inline int first_leader(const teams *teams)
{
    return teams->members[0];
}

/* The member that carries data between a team's ring and a rank outside the team. */
static inline int team_relay(const teams *teams, int team, int outsider)
{
    return teams->members[teams->first_member[team] + outsider % team_size(teams, team)];
}

#endif
