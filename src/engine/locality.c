#include "engine/locality.h"

#include "grid/teams.h"
#include "support/arithmetic.h"

struct locality {
    view operands[MAX_LONG_OPERANDS];
    int64_t longest;
    membership *members;
    dimension parts[][MAX_LONG_OPERANDS]; /* by team */
};

enum { SEVERAL_TEAMS = NO_TEAM - 1 };

/* The team of the ranks that hold anything at this coordinate of the long dimension. */
static int holding_team(const grid *grid, const view *operands, int count, int coordinate)
{
    bool is_row = operands[0].transposed;
    int team = NO_TEAM;
    for (int across = 0; across < (is_row ? grid->cols : grid->size / grid->cols); across++)
        for (int i = 0; i < count; i++) {
            int here =
                grid->teams
                    ->team_of[is_row ? coordinate * grid->cols + across : across * grid->cols + coordinate];
            if (local_range(rows_of(&operands[i]), across).length)
                team = team == NO_TEAM || team == here ? here : SEVERAL_TEAMS;
        }
    return team;
}

static bool lies_within_teams(const grid *grid, const view *operands, int count)
{
    const dimension *first = cols_of(&operands[0]);
    for (int i = 1; i < count; i++)
        if (operands[i].transposed != operands[0].transposed ||
            !dimensions_are_aligned(first, cols_of(&operands[i])))
            return false;
    for (int coordinate = 0; coordinate < first->layout.procs; coordinate++)
        if (holding_team(grid, operands, count, coordinate) < 0)
            return false;
    return first->layout.procs > 1;
}

/* The blocks of some of the processes are block-cyclic again, and keep their local indices. */
static void restrict_to_teams(locality *l, int operand, int teams)
{
    const dimension *whole = cols_of(&l->operands[operand]);
    axis all = whole->layout;
    for (int team = 0; team < teams; team++)
        l->parts[team][operand] = (dimension){{all.block, all.block}, .members = l->members, .group = team};
    for (int place = 0; place < all.procs; place++) {
        int coordinate = (all.source + place) % all.procs;
        dimension *part = &l->parts[l->members[coordinate].group][operand];
        if (part->layout.procs++ == 0)
            part->layout =
                (axis){place ? all.block : all.first, all.block, l->members[coordinate].coordinate, 1};
        range own = local_range(whole, coordinate);
        part->window = (range){part->window.start + own.start, part->window.length + own.length};
    }
    for (int team = 0; team < teams; team++) {
        dimension *part = &l->parts[team][operand];
        part->layout = part->layout.procs ? part->layout : axis_undivided();
        part->coordinate = coordinate_in(part, whole->coordinate);
        l->longest = larger(l->longest, part->window.length);
    }
}

locality *locality_find(pipeline *p, const view *operands, int count, int64_t breadth)
{
    const grid *grid = pipeline_grid(p);
    int teams = pipeline_teams(p), procs = cols_of(&operands[0])->layout.procs;
    if (teams == 1 || view_cols(operands[0]) < larger(4, teams) * breadth ||
        !lies_within_teams(grid, operands, count))
        return NULL;
    locality *l =
        pipeline_allocate(p, 1, (int64_t)(sizeof *l + teams * sizeof *l->parts + procs * sizeof *l->members));
    if (!l)
        return NULL;
    l->members = (membership *)(l->parts + teams);
    for (int coordinate = 0; coordinate < procs; coordinate++) {
        int team = holding_team(grid, operands, count, coordinate);
        l->members[coordinate] = (membership){team, l->parts[team][0].layout.procs++};
    }
    for (int i = 0; i < count; i++) {
        l->operands[i] = operands[i];
        restrict_to_teams(l, i, teams);
    }
    return l;
}

view local_part(const locality *l, int operand, int team)
{
    view part = l->operands[operand];
    *(part.transposed ? &part.rows : &part.cols) = l->parts[team][operand];
    return part;
}

int64_t longest_part(const locality *l)
{
    return l->longest;
}
