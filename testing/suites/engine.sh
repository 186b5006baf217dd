# shellcheck shell=bash disable=SC2154
# The MPI test programs. Sourced by testing/suite.

programs=$build/testing/mpi

# scenarios BACKEND RANKS PROGRAM
scenarios() {
    local name names
    names=$("$programs/$3" --list) || check "$1/$3" false
    for name in $names; do
        if [[ $name = fatal ]]; then
            check "$1/$3/$name" ends_job_with_message "$2" "$programs/$3"
        else
            check "$1/$3/$name" launch "$2" "$programs/$3" "$name"
        fi
    done
}

ends_job_with_message() {
    record launch "$1" "$2" fatal
    local status=$?
    expect_line '^scalift: error: pdtrsm failed on rank 3 .*injected into submit' &&
        expect_count 0 'the call returned' && ((status == 1))
}

engine_tests() {
    check "$1/differential/1-rank" launch 1 "$programs/differential" 0 500
    check "$1/differential/4-ranks" launch 4 "$programs/differential" 10000 1200
    check "$1/differential/16-ranks" launch 16 "$programs/differential" 20000 150
    check "$1/differential/teams-of-3" launch 7 SCALIFT_RANKS_PER_DEVICE=3 "$programs/differential" 30000 300
    check "$1/drivers/1-rank" launch 1 "$programs/drivers" 0 200
    check "$1/drivers/4-ranks" launch 4 "$programs/drivers" 10000 500
    check "$1/drivers/teams-of-3" launch 6 SCALIFT_RANKS_PER_DEVICE=3 "$programs/drivers" 20000 100
    scenarios "$1" 4 driver_edges
    check "$1/stability" launch 4 "$programs/stability" 0 32
    check "$1/threads" launch 4 "$programs/threads"
    scenarios "$1" 16 edges
    scenarios "$1" 4 injection
    scenarios "$1" 4 resources
    if [[ $1 = cuda && -x $programs/cuda_program ]]; then
        scenarios "$1" 16 cuda_program
    fi
}
