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
        elif [[ $name = unservable ]]; then
            check "$1/$3/$name" stops_for_device_array "$2" "$programs/$3"
        elif [[ $name = fabric ]]; then
            check "$1/$3/$name" over_nccl 4 "$programs/$3" "$name"
        else
            check "$1/$3/$name" launch "$2" "$programs/$3" "$name"
        fi
    done
}

# over_nccl RANKS PROGRAM...: NCCL takes ranks on one GPU only if they seem to be on different hosts.
over_nccl() {
    # shellcheck disable=SC2016
    record launch "$1" SCALIFT_TRANSPORT=nccl NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 \
        sh -c 'NCCL_HOSTID=rank$OMPI_COMM_WORLD_RANK$PMI_RANK exec "$@"' - "${@:2}"
    local status=$?
    grep -qE 'built without NCCL|libnccl.so.2: cannot open' out && return "$SKIP"
    ((status == 0)) || ! cat out
}

differential_over_nccl() {
    over_nccl 4 "$programs/differential" 40000 30 && expect_count 0 'using MPI'
}

falls_back_to_mpi() {
    record launch 2 SCALIFT_TRANSPORT=nccl SCALIFT_RANKS_PER_DEVICE=1 CUDA_VISIBLE_DEVICES=0 "$programs/differential" 0 20 gemm &&
        expect_line '^scalift: warning: using MPI between GPUs'
}

# On one node, MPI's shared memory is far faster than the sockets that over_nccl leaves to NCCL.
avoids_slow_nccl() {
    over_nccl 4 env SCALIFT_TRANSPORT=auto SCALIFT_LOG_LEVEL=path "$programs/native" 10000 40 &&
        expect_line 'MPI stays in use between GPUs: NCCL carries'
}

ends_job_with_message() {
    record launch "$1" "$2" fatal
    local status=$?
    expect_line '^scalift: error: pdtrsm failed on rank 3 .*injected into submit' &&
        expect_count 0 'the call returned' && ((status == 1))
}

stops_for_device_array() {
    ! record launch "$1" "$2" unservable && expect_count 0 'the call returned' &&
        expect_line '^scalift: error: pdgemm has an array in device memory, and cannot be served on rank 1: SCALIFT_DEVICE_MEMORY'
}

engine_tests() {
    check "$1/differential/1-rank" launch 1 "$programs/differential" 0 500
    check "$1/differential/4-ranks" launch 4 "$programs/differential" 10000 1200
    check "$1/differential/16-ranks" launch 16 "$programs/differential" 20000 150
    check "$1/differential/teams-of-3" launch 7 SCALIFT_RANKS_PER_DEVICE=3 "$programs/differential" 30000 300
    check "$1/differential/nccl" differential_over_nccl
    check "$1/drivers/1-rank" launch 1 "$programs/drivers" 0 200
    check "$1/drivers/4-ranks" launch 4 "$programs/drivers" 10000 500
    check "$1/drivers/teams-of-3" launch 6 SCALIFT_RANKS_PER_DEVICE=3 "$programs/drivers" 20000 100
    scenarios "$1" 4 driver_edges
    check "$1/native/1-rank" launch 1 "$programs/native" 0 400
    check "$1/native/4-ranks" launch 4 "$programs/native" 10000 500
    scenarios "$1" 4 native_edges
    check "$1/mixed/1-rank" launch 1 "$programs/mixed" 0 400
    check "$1/mixed/4-ranks" launch 4 "$programs/mixed" 10000 300
    check "$1/vectors/1-rank" launch 1 "$programs/vectors" 0 1500
    check "$1/vectors/4-ranks" launch 4 "$programs/vectors" 10000 1000
    scenarios "$1" 4 mixed_edges
    check "$1/overlaps/1-rank" launch 1 "$programs/overlaps" 0 300
    check "$1/overlaps/4-ranks" launch 4 "$programs/overlaps" 10000 400
    scenarios "$1" 4 queries
    scenarios "$1" 4 choice
    [[ $1 = cuda ]] || scenarios "$1" 16 cluster
    check "$1/stability" launch 4 "$programs/stability" 0 32
    check "$1/threads" launch 4 "$programs/threads"
    scenarios "$1" 16 edges
    scenarios "$1" 16 traffic
    scenarios "$1" 4 injection
    scenarios "$1" 4 resources
    if [[ $1 = cuda && -x $programs/cuda_program ]]; then
        scenarios "$1" 16 cuda_program
        check cuda/nccl-refused falls_back_to_mpi
        check cuda/nccl-slower-than-mpi avoids_slow_nccl
    fi
}
