# shellcheck shell=bash disable=SC2154
# The MPI test programs. Sourced by testing/suite.

programs=$build/testing

# scenarios BACKEND RANKS FOLDER/PROGRAM
scenarios() {
    local name names prefix=$1/${3#*/}
    names=$("$programs/$3" --list) || check "$prefix" false
    for name in $names; do
        if [[ $name = fatal ]]; then
            check "$prefix/$name" ends_job_with_message "$2" "$programs/$3"
        elif [[ $name = stranded ]]; then
            check "$prefix/$name" ends_stranded_job "$2" "$programs/$3"
        elif [[ $name = unservable ]]; then
            check "$prefix/$name" stops_for_device_array "$2" "$programs/$3"
        elif [[ $name = soak && $1 = host ]]; then
            check "host/slow/${3#*/}/$name" launch "$2" "$programs/$3" "$name"
        elif [[ $name = connected* ]]; then
            check "$prefix/$name" over_nccl 4 "$programs/$3" "$name"
        elif [[ $name = solver-* ]]; then
            check "$prefix/$name" if_cusolvermp over_nccl 4 "$programs/$3" "$name"
        else
            check "$prefix/$name" launch "$2" "$programs/$3" "$name"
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
    over_nccl 4 "$programs/level3/differential" 40000 30 && expect_count 0 'using MPI'
}

falls_back_to_mpi() {
    record launch 2 SCALIFT_TRANSPORT=nccl SCALIFT_RANKS_PER_DEVICE=1 CUDA_VISIBLE_DEVICES=0 "$programs/level3/differential" 0 20 gemm &&
        expect_line '^scalift: warning: using MPI between GPUs'
}

# races_mpi SCENARIO REFUSALS
races_mpi() {
    over_nccl 4 env CUDA_VISIBLE_DEVICES=0 SCALIFT_TRANSPORT=auto SCALIFT_LOG_LEVEL=path "$programs/scaling/collectives" "$1" &&
        expect_count "$2" 'MPI stays in use between GPUs: NCCL carries'
}

ends_job_with_message() {
    record launch "$1" "$2" fatal
    local status=$?
    expect_line '^scalift: error: pdtrsm failed on rank 3 .*injected into submit' &&
        expect_count 0 'the call returned' && ((status == 1))
}

ends_stranded_job() {
    ! record launch "$1" "$2" stranded && expect_count 0 'the call returned' &&
        expect_line '^scalift: error: pdgesv failed on rank 3 .*have not left cuSOLVERMp'
}

if_cusolvermp() {
    "$build/scalift-info" | grep -q 'cuSOLVERMp is there' || return "$SKIP"
    "$@"
}

# with_cusolvermp RANKS PROGRAM FIRST_SEED COUNT: on one GPU the real one is slow, and takes a fifteenth of the cases.
with_cusolvermp() {
    local count=$4
    [[ $SCALIFT_BACKEND = host ]] || ((count /= 15))
    if_cusolvermp over_nccl "$1" env SCALIFT_CUSOLVERMP=always "$programs/$2" "$3" "$count"
}

# on_devices DEVICES RANKS [NAME=VALUE]... PROGRAM...: each rank is a team, and so many of them share the eigensolver.
on_devices() {
    launch "$2" SCALIFT_EIGENSOLVER_DEVICES="$1" SCALIFT_RANKS_PER_DEVICE=1 SCALIFT_TRANSPORT=mpi "${@:3}"
}

# beyond_one_budget LAUNCH...: the matrix alone takes over 9 MiB, and the solver needs it two and a half times.
beyond_one_budget() {
    "$@" SCALIFT_RANKS_PER_DEVICE=1 SCALIFT_OFFLOAD=always SCALIFT_DEVICE_MEMORY=20M SCALIFT_LOG_LEVEL=path SCALIFT_LOG_FILE=paths \
        "$build/scalift-bench" --repeats 0 --no-stock dsyevd:1100 && expect_line ' ok$' && grep -q 'on several GPUs' paths
}

# In complex types an H100 cannot run a warp for each tile of this band at once.
swaps_chased_tiles() {
    record launch 4 SCALIFT_OFFLOAD=always "$build/scalift-bench" --repeats 0 --no-stock cheevd:17500 && expect_line ' ok$'
}

shared_stage_tests() {
    local name=$1/shared-stages drivers=$programs/drivers
    check "$name/2-of-3" on_devices 2 3 "$drivers/drivers" 70000 24
    check "$name/teams-of-2" on_devices 3 6 SCALIFT_RANKS_PER_DEVICE=2 "$drivers/drivers" 71000 8
    check "$name/connected" over_nccl 4 env SCALIFT_EIGENSOLVER_DEVICES=4 "$drivers/drivers" 72000 3
    check "$name/native" on_devices 2 2 "$programs/native/native" 73000 16 sygvx
    check "$name/elpa" with_elpa on_devices 2 4 "$drivers/elpa" 50000 30
    check "$name/model" eigen_model_finishes
    check "$name/spectra" on_devices 2 2 "$drivers/spectra" 65d
    if [[ $1 = cuda ]]; then
        check "$name/beyond-one-budget" beyond_one_budget record launch 4 SCALIFT_TRANSPORT=mpi
        check "$name/beyond-one-budget/nccl" beyond_one_budget over_nccl 4 env
        check "$name/spectra-on-4" on_devices 4 4 "$drivers/spectra" 2100d:equal 1100c:equal
        return
    fi
    check host/slow/shared-stages/injection on_devices 2 4 "$programs/faults/injection" submit
    check host/slow/shared-stages/spectra on_devices 4 4 "$drivers/spectra" 129dc
    check host/slow/shared-stages/7-of-8 on_devices 7 8 SCALIFT_TRANSPORT=nccl "$drivers/drivers" 74000 4
    check host/slow/shared-stages/16 on_devices 16 16 SCALIFT_TRANSPORT=nccl "$drivers/drivers" 75000 1
}

# A copy of ELPA in which a harmless option has that name, of the same length.
forwards_for_option() {
    copy_elpa 19.0.0 && LC_ALL=C sed -i "s/min_tile_size/$1/g" copy/libelpa.so.19.0.0 && launch 4 "$programs/drivers/elpa_edges" "$1"
}

# A stand-in for a release that needs a newer NCCL than there is.
refuses_a_library_with_a_missing_symbol() {
    "$build/scalift-info" | grep -q 'cuSOLVERMp is there' || return "$SKIP"
    echo 'void ncclOfTheFuture(void); void cusolverMpOrgqr(void) { ncclOfTheFuture(); }' >stand_in.c &&
        cc -shared -fPIC -Wl,-z,lazy stand_in.c -o libcusolverMp.so.0 &&
        LD_LIBRARY_PATH=$PWD:${LD_LIBRARY_PATH:-} record "$build/scalift-info" && expect_line 'undefined symbol: ncclOfTheFuture'
}

stops_for_device_array() {
    ! record launch "$1" "$2" unservable && expect_count 0 'the call returned' &&
        expect_line '^scalift: error: pdgemm has an array in device memory, and cannot be served on rank 1: SCALIFT_DEVICE_MEMORY'
}

# The model times the engine's own schedule, so this also proves that no team of 256 would wait for ever.
model_finishes() {
    record "$programs/scaling/model" 16384 1 6 256 && expect_count 6 'efficiency [0-9]+%'
}

eigen_model_finishes() {
    record "$programs/scaling/eigen_model" 150 1 3 && expect_count 2 '^model: dsyevd:150 on' && expect_count 2 'apply bulges'
}

# A GPU would need a context for each team.
scaling_tests() {
    local teams
    scenarios host/slow 4 scaling/collectives
    scenarios host/slow 64 scaling/counts
    scenarios host 4 scaling/placement
    check host/cusolvermp/6-teams with_cusolvermp 6 drivers/drivers 60000 10
    check host/cusolvermp/3-teams with_cusolvermp 3 drivers/qr 60000 30
    check host/model model_finishes
    check host/distributed/5-teams launch 5 "$programs/scaling/distributed" drivers
    for teams in 25 64; do
        check "host/slow/differential/$teams-teams" launch "$teams" SCALIFT_RANKS_PER_DEVICE=1 "$programs/level3/differential" "${teams}000" $((500 / teams))
        check "host/slow/drivers/$teams-teams" launch "$teams" SCALIFT_RANKS_PER_DEVICE=1 "$programs/drivers/drivers" "${teams}000" $((250 / teams))
    done
}

# sweep RANKS PROGRAM... FIRST_SEED COUNT: the host back end is slow, and takes half of the cases.
sweep() {
    local count=${!#}
    [[ $SCALIFT_BACKEND = cuda ]] || ((count /= 2))
    launch "${@:1:$#-1}" "$count"
}

# The host back end takes minutes for the full orders, so it gets them only with LONG_TESTS=yes.
digit_tests() {
    local solver problem digits=$programs/drivers/digits
    for solver in cusolver two-stage; do
        for problem in hydrogen other-names padded oscillator; do
            if [[ $1 = host ]]; then
                check "host/digits/$problem/$solver/small" launch 2 SCALIFT_EIGENSOLVER=$solver "$digits" $problem 400
                [[ ${LONG_TESTS:-} = yes ]] || continue
            fi
            check "$1/digits/$problem/$solver/usual" launch 2 SCALIFT_EIGENSOLVER=$solver "$digits" $problem
            check "$1/digits/$problem/$solver/large" launch 2 SCALIFT_EIGENSOLVER=$solver "$digits" $problem 3200
        done
    done
    for problem in edge-states paths far-columns determinant; do
        check "$1/digits/$problem" launch 2 "$digits" $problem
    done
    for problem in far-columns determinant; do
        [[ $1 = host && ${LONG_TESTS:-} != yes ]] || check "$1/digits/$problem/large" launch 2 "$digits" $problem 3200
    done
    check "$1/graded/1-rank" sweep 1 "$programs/drivers/graded" 0 1200
    check "$1/graded/4-ranks" sweep 4 "$programs/drivers/graded" 10000 100
    check "$1/cusolvermp/graded" with_cusolvermp 4 drivers/graded 20000 30
}

full_size_tests() {
    local type family order=150
    [[ $1 = host ]] || order=3200
    for type in d c; do
        for family in drivers eigensolvers orthogonal; do
            check "$1/full-size/$type-$family" launch 4 "$programs/drivers/full_size" $type $order $family
        done
    done
    # Merges look for zeros only from about this order.
    [[ $1 = host ]] || check cuda/full-size/deflating launch 4 "$programs/drivers/full_size" d 12001 deflating
}

engine_tests() {
    full_size_tests "$1"
    check "$1/differential/1-rank" sweep 1 "$programs/level3/differential" 0 500
    check "$1/differential/4-ranks" sweep 4 "$programs/level3/differential" 10000 1200
    check "$1/differential/16-ranks" sweep 16 "$programs/level3/differential" 20000 150
    check "$1/differential/teams-of-3" sweep 7 SCALIFT_RANKS_PER_DEVICE=3 "$programs/level3/differential" 30000 300
    check "$1/differential/nccl" differential_over_nccl
    check "$1/drivers/1-rank" sweep 1 "$programs/drivers/drivers" 0 200
    check "$1/drivers/4-ranks" sweep 4 "$programs/drivers/drivers" 10000 500
    check "$1/drivers/teams-of-3" sweep 6 SCALIFT_RANKS_PER_DEVICE=3 "$programs/drivers/drivers" 20000 100
    check "$1/lu/1-rank" sweep 1 "$programs/drivers/lu" 0 60
    check "$1/lu/4-ranks" sweep 4 "$programs/drivers/lu" 10000 80
    check "$1/cusolvermp/lu" with_cusolvermp 4 drivers/lu 20000 80
    check "$1/cusolvermp/drivers" with_cusolvermp 4 drivers/drivers 50000 45
    check "$1/cusolvermp/qr" with_cusolvermp 4 drivers/qr 50000 120
    check "$1/qr/1-rank" sweep 1 "$programs/drivers/qr" 0 200
    check "$1/qr/4-ranks" sweep 4 "$programs/drivers/qr" 10000 300
    check "$1/qr/6-ranks" sweep 6 "$programs/drivers/qr" 20000 100
    scenarios "$1" 4 drivers/qr_edges
    scenarios "$1" 4 drivers/pivoted_qr
    local two_stages=SCALIFT_EIGENSOLVER=two-stage
    check "$1/two-stage/standard" launch 4 "$two_stages" "$programs/drivers/drivers" 30000 100 syevx
    check "$1/two-stage/generalized" launch 6 "$two_stages" SCALIFT_RANKS_PER_DEVICE=3 "$programs/drivers/drivers" 40000 50 sygvx
    check "$1/two-stage/native" launch 4 "$two_stages" "$programs/native/native" 20000 60 syevx
    check "$1/two-stage/in-place" launch 1 "$two_stages" "$programs/native/native" 30000 60 sygvx
    check "$1/two-stage/elpa" with_elpa launch 4 "$two_stages" "$programs/drivers/elpa" 30000 100
    check "$1/two-stage/overflow" launch 4 "$two_stages" "$programs/native/native_edges" no-convergence
    [[ $1 = cuda ]] || check host/slow/two-stage/injection launch 4 "$two_stages" "$programs/faults/injection" submit
    shared_stage_tests "$1"
    check "$1/spectra/small" launch 1 "$programs/drivers/spectra" 1 2 3 31 32 33 63 64 65
    check "$1/spectra/blocks" launch 1 "$programs/drivers/spectra" 161
    [[ $1 = host ]] || check cuda/spectra/large launch 1 "$programs/drivers/spectra" 127 129 450 2100d:equal
    check "$1/singular-spectra/small" launch 1 "$programs/drivers/singular_spectra" 1 2 3 32 33 34 65dc
    check "$1/singular-spectra/blocks" launch 2 "$programs/drivers/singular_spectra" 131d 161c:equal
    [[ $1 = host ]] || check cuda/singular-spectra/large launch 1 "$programs/drivers/singular_spectra" 64 129 300 1900d:ones 1300z:random
    digit_tests "$1"
    scenarios "$1" 4 drivers/driver_edges
    check "$1/native/1-rank" sweep 1 "$programs/native/native" 0 400
    check "$1/native/4-ranks" sweep 4 "$programs/native/native" 10000 500
    scenarios "$1" 4 native/native_edges
    scenarios "$1" 4 native/guards
    check "$1/mixed/1-rank" sweep 1 "$programs/native/mixed" 0 400
    check "$1/mixed/4-ranks" sweep 4 "$programs/native/mixed" 10000 300
    check "$1/vectors/1-rank" sweep 1 "$programs/native/vectors" 0 1500
    check "$1/vectors/4-ranks" sweep 4 "$programs/native/vectors" 10000 1000
    scenarios "$1" 4 native/mixed_edges
    scenarios "$1" 4 native/extreme_elements
    check "$1/matmul-batches/1-rank" sweep 1 "$programs/native/matmul_batches" 0 200
    check "$1/matmul-batches/4-ranks" sweep 4 "$programs/native/matmul_batches" 10000 60
    check "$1/bands/1-rank" sweep 1 "$programs/native/bands" 0 600
    check "$1/bands/4-ranks" sweep 4 "$programs/native/bands" 10000 600
    scenarios "$1" 1 native/asynchronous
    check "$1/asynchronous/own-parts/3-ranks" launch 3 "$programs/native/asynchronous" own-parts
    check "$1/asynchronous/little-memory/2-ranks" launch 2 "$programs/native/asynchronous" little-memory
    if [[ $1 = cuda ]]; then
        scenarios cuda 1 native/libraries
    else
        scenarios host 1 native/libraries_without_gpu
    fi
    check "$1/transform-batches/1-rank" sweep 1 "$programs/native/transform_batches" 0 300
    check "$1/transform-batches/4-ranks" sweep 4 "$programs/native/transform_batches" 10000 60
    check "$1/streamed/1-rank" sweep 1 "$programs/native/streamed" 0 1000
    check "$1/streamed/4-ranks" sweep 4 "$programs/native/streamed" 10000 250
    local prefix=host/slow cases=10
    [[ $1 = host ]] || prefix=cuda cases=4 # NCCL takes seconds for each grid
    scenarios $prefix 4 native/stream_order
    check $prefix/streamed/connected over_nccl 4 env SCALIFT_RANKS_PER_DEVICE=1 "$programs/native/streamed" 20000 $cases
    check $prefix/mixed/connected over_nccl 4 env SCALIFT_RANKS_PER_DEVICE=1 "$programs/native/mixed" 20000 $cases
    check "$1/without-mpi" timeout 60 "$programs/process/without_mpi"
    [[ $1 = cuda ]] || check host/without-mpi/outlive launch 1 "$programs/process/without_mpi" outlive
    check "$1/overlaps/1-rank" sweep 1 "$programs/native/overlaps" 0 300
    check "$1/overlaps/4-ranks" sweep 4 "$programs/native/overlaps" 10000 400
    scenarios "$1" 4 drivers/queries
    scenarios "$1" 4 process/choice
    scenarios "$1" 4 process/room
    if [[ $1 = cuda ]]; then
        check cuda/replicas launch 16 "$programs/process/replicas" 500 16 8 2
    else
        check host/replicas launch 4 "$programs/process/replicas" 260 4 2
    fi
    [[ $1 = cuda ]] || scenarios "$1" 16 process/cluster
    check "$1/stability" sweep 4 "$programs/level3/stability" 0 32
    check "$1/threads" launch 4 "$programs/process/threads"
    scenarios "$1" 16 level3/edges
    scenarios "$1" 16 level3/traffic
    scenarios "$1" 6 scaling/distributed
    check "$1/distributed/nccl" over_nccl 4 "$programs/scaling/distributed" drivers
    if [[ $1 = cuda ]]; then
        check cuda/collectives/through-host launch 4 "$programs/scaling/collectives" through-host
        check cuda/collectives/connected over_nccl 4 "$programs/scaling/collectives" connected
    else
        scaling_tests
    fi
    scenarios "$1" 4 faults/distrust
    check "$1/elpa-edges/bad-data" with_elpa launch 4 "$programs/drivers/elpa_edges"
    check "$1/elpa-edges/unknown-option" with_elpa forwards_for_option new_tile_size
    scenarios "$1" 4 faults/injection
    scenarios "$1" 4 faults/resources
    if [[ $1 = cuda && -x $programs/process/cuda_program ]]; then
        scenarios "$1" 16 process/cuda_program
        check cuda/swapped-tiles swaps_chased_tiles
        check cuda/missing-symbol refuses_a_library_with_a_missing_symbol
        check cuda/nccl-refused falls_back_to_mpi
        check cuda/nccl-slower-than-mpi races_mpi nccl-loses 1
        check cuda/nccl-faster-than-mpi races_mpi nccl-wins 0
    fi
}
