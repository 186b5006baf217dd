#include "grid/teams.h"

team_link *link_of(const transport *t, team_group group)
{
    for (team_link *link = t->links; link < t->links + t->link_count; link++)
        if (link->group.stride == group.stride && link->group.size == group.size)
            return link;
    return NULL;
}

/* A leader's rank in the link is its team's position in the group. */
team_link *link_add(const grid *grid, team_group group)
{
    teams *teams = grid->teams;
    team_link *link = &teams->transport.links[teams->transport.link_count++];
    *link = (team_link){group, group.size > 1 ? CONNECTION_UNTRIED : CONNECTION_UNUSED, MPI_COMM_NULL};
    bool takes_part =
        teams->position == 0 && team_in_group(group, teams->mine, group.size - 1) < teams->count;
    if (group.size > 1)
        MPI_MUST(MPI_Comm_split, grid->comm,
                 takes_part ? team_in_group(group, teams->mine, 0) : MPI_UNDEFINED, teams->mine, &link->comm);
    return link;
}

/* A leader's kernel can end while a peer still needs that leader's side of the connection. */
void links_drain(transport *t)
{
    if (!t->has_unfinished)
        return;
    t->has_unfinished = false;
    for (team_link *link = t->links; link < t->links + t->link_count; link++)
        if (link->device_comm)
            t->operations->drain(link->device_comm);
    MPI_MUST(MPI_Barrier, t->links->comm);
}

void link_disconnect(const transport *t, team_link *link)
{
    if (link->device_comm)
        t->operations->disconnect(link->device_comm);
    link->device_comm = NULL;
}

void links_free(transport *t)
{
    links_drain(t);
    for (team_link *link = t->links; link < t->links + t->link_count; link++) {
        link_disconnect(t, link);
        if (link->comm != MPI_COMM_NULL)
            MPI_MUST(MPI_Comm_free, &link->comm);
    }
}
