#include "grid/teams.h"

#include "grid/assignment.h"
#include "sharing/sharing.h"
#include "support/arithmetic.h"
#include "support/hash.h"
#include "support/memory.h"
#include "support/settings.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    device_id device;
    device_traits traits;
    int threads, ranks_on_node;
    MPI_Comm sharers; /* the ranks on this node with this device */
} rank_seat;

static rank_seat find_seat(const grid *grid, int64_t backend, const device_id *wanted, fault *fault)
{
    rank_seat own;
    MPI_Comm node;
    MPI_MUST(MPI_Comm_split_type, grid->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_MUST(MPI_Comm_size, node, &own.ranks_on_node);
    assign_device(node, backend, wanted, &own.device, &own.traits, fault);
    own.threads = assign_threads(node);
    own.sharers = split_by_key(node, &own.device, sizeof own.device);
    MPI_MUST(MPI_Comm_free, &node);
    return own;
}

static int64_t new_key(void)
{
    static _Atomic int64_t count;
    return (int64_t)(hash_number(hash_number(EMPTY_HASH, getpid()), ++count) >> 1);
}

/* Numbers the teams in the order of their lowest ranks, so that no result depends on who leads. */
static void take_roll(const grid *grid, teams *teams)
{
    int lowest = grid->rank;
    MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, teams->comm);
    MPI_MUST(MPI_Allgather, &lowest, 1, MPI_INT, teams->team_of, 1, MPI_INT, grid->comm);
    for (int rank = 0; rank < grid->size; rank++) {
        lowest = teams->team_of[rank];
        teams->team_of[rank] = lowest == rank ? teams->count++ : teams->team_of[lowest];
        teams->first_member[teams->team_of[rank] + 1]++;
    }
    for (int team = 0; team < teams->count; team++) {
        teams->largest = (int)larger(teams->largest, teams->first_member[team + 1]);
        teams->first_member[team + 1] += teams->first_member[team];
    }
    teams->mine = teams->team_of[grid->rank];
    MPI_MUST(MPI_Comm_rank, teams->comm, &teams->position);
    teams->members[teams->first_member[teams->mine] + teams->position] = grid->rank;
    MPI_MUST(MPI_Allreduce, MPI_IN_PLACE, teams->members, grid->size, MPI_INT, MPI_MAX, grid->comm);
}

/* Each shape of device grid has two links, and a count of teams has at most twice its root in divisors. The
 * eigensolver may take any power of two. */
static teams *allocate_teams(int64_t size, fault *fault)
{
    int64_t links = AMPLE_LINKS + 4 * (int64_t)sqrt((double)size) + ilogb((double)size);
    teams *teams = allocate(1,
                            (int64_t)sizeof *teams + links * (int64_t)sizeof(team_link) +
                                (3 * size + 1) * (int64_t)sizeof(int),
                            fault);
    if (teams) {
        teams->transport.links = (team_link *)(teams + 1);
        teams->team_of = (int *)(teams->transport.links + links);
        teams->members = teams->team_of + size;
        teams->first_member = teams->members + size;
    }
    return teams;
}

bool teams_form_alone(grid *grid, int64_t backend, device_id device, copiers copiers, fault *fault)
{
    teams *teams = grid->teams = allocate_teams(1, fault);
    if (teams) {
        teams->comm = MPI_COMM_NULL;
        teams->backend = backend;
        teams->device = device;
        teams->traits = traits_of_device(backend, device);
        teams->key = new_key();
        teams->copiers = copiers;
        teams->count = teams->largest = teams->first_member[1] = 1;
        link_add(grid, (team_group){1, 1});
    }
    return teams;
}

verdict teams_form(grid *grid, int64_t backend, const device_id *wanted, int64_t largest_team, fault *fault)
{
    enum { LARGEST_TEAM, TRANSPORT, KEY, SINGLE_FLOPS, DOUBLE_FLOPS, BUS_RATE, NEGATED_SHARERS };
    rank_seat own = find_seat(grid, backend, wanted, fault);
    device_rates rates = own.traits.rates;
    int sharers;
    MPI_MUST(MPI_Comm_size, own.sharers, &sharers);
    int64_t agreed[] = {largest_team,
                        settings_get()->transport,
                        new_key(),
                        (int64_t)rates.single_flops,
                        (int64_t)rates.double_flops,
                        (int64_t)rates.bytes_per_second,
                        -sharers};
    teams *teams = allocate_teams(grid->size, fault);
    verdict outcome = grid_vote(grid, fault->status, agreed, COUNT_OF(agreed));
    if (teams && outcome.status == STATUS_OK) {
        int rank;
        MPI_MUST(MPI_Comm_rank, own.sharers, &rank);
        /* The device's owner leads, since a leader among several would otherwise open a second context. */
        MPI_MUST(MPI_Comm_split, own.sharers, (int)(rank / agreed[LARGEST_TEAM]),
                 !sharing_owns(backend, own.device), &teams->comm);
        teams->backend = backend;
        teams->device = own.device;
        teams->traits = own.traits;
        teams->traits.rates = (device_rates){(double)agreed[SINGLE_FLOPS], (double)agreed[DOUBLE_FLOPS],
                                             (double)agreed[BUS_RATE]};
        teams->key = agreed[KEY];
        teams->spans_devices = -agreed[NEGATED_SHARERS] < grid->size;
        teams->copiers = (copiers){own.threads, threads_run};
        take_roll(grid, teams);
        grid->teams = teams;
        team_link *everyone = link_add(grid, (team_group){1, teams->count});
        if (agreed[TRANSPORT] == TRANSPORT_MPI)
            everyone->state = CONNECTION_UNUSED;
        teams->transport.is_demanded = agreed[TRANSPORT] == TRANSPORT_NCCL;
        teams->transport.is_trusted = everyone->state != CONNECTION_UNUSED &&
                                      (teams->transport.is_demanded || own.ranks_on_node == grid->size);
    } else {
        free(teams);
    }
    MPI_MUST(MPI_Comm_free, &own.sharers);
    return outcome;
}

void teams_free(teams *teams)
{
    if (!teams)
        return;
    links_free(&teams->transport);
    if (teams->comm != MPI_COMM_NULL)
        MPI_MUST(MPI_Comm_free, &teams->comm);
    free(teams);
}
