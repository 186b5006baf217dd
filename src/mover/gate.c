/* The vote before the first write to the user's memory. It comes as late as it can: once the first result is
 * ready to be stored. Until it is over, any failure still lets the call go to ScaLAPACK. */
#include "mover/pipeline_state.h"

void want_gate(pipeline *p, int first_team)
{
    if (p->gate.state == GATE_IDLE)
        p->gate = (write_gate){.state = GATE_WANTED, .first_team = first_team};
}

void await_gate(pipeline *p)
{
    while (p->gate.state != GATE_IDLE && p->gate.state < GATE_OPEN)
        advance_or_yield(p);
}

bool advance_gate(pipeline *p)
{
    write_gate *gate = &p->gate;
    if (gate->state == GATE_WANTED) {
        if (is_leader(p) && p->teams->mine == gate->first_team && !p->leader.finished[QUEUE_COPY_OUT] &&
            !p->leader.awaits_gate)
            return false;
        MPI_MUST(MPI_Ibarrier, p->grid->comm, &gate->request);
        gate->state = GATE_GATHERING;
    } else if (gate->state == GATE_GATHERING && all_complete(1, &gate->request)) {
        gate->any_failed = failed(p->fault);
        MPI_MUST(MPI_Iallreduce, MPI_IN_PLACE, &gate->any_failed, 1, MPI_INT, MPI_MAX, p->grid->comm,
                 &gate->request);
        gate->state = GATE_VOTING;
    } else if (gate->state == GATE_VOTING && all_complete(1, &gate->request)) {
        gate->state = gate->any_failed ? GATE_SHUT : GATE_OPEN;
    } else {
        return false;
    }
    return true;
}
