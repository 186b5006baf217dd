# shellcheck shell=bash disable=SC2154
# Netlib's own testers under LD_PRELOAD. Their exit status is always 0, so their output is parsed.
# Sourced by testing/suite.

netlib_programs=${NETLIB_PROGRAMS:-$(echo /usr/lib/*/scalapack/"$mpi_family"-tests)}
netlib_inputs=${NETLIB_INPUTS:-/usr/share/scalapack}

# The ranks write to `errors` themselves: mpirun passes a long report on in pieces, with other ranks' lines between them.
run_tester() {
    [[ -x $netlib_programs/$1 ]] || return "$SKIP"
    record launch 4 sh -c 'exec env "$@" 2>>errors' sh LD_PRELOAD="$library:$build/testing/support/.libs/clean_stack.so" \
        SCALIFT_OFFLOAD=always SCALIFT_REPORT=1 "${@:2}" "$netlib_programs/$1" || { cat out; return 1; }
    expect_count 0 '^scalift: (warning|error)'
}

# Every test passed, and Scalift served exactly as many calls as the tests made. A complex rank update
# refuses one of the three transpositions, and the tester skips those cases.
every_pblas_test_passed_on_the_engine() {
    awk '$1 == "|" { name = tolower($2); passed[name] = $4; failed[name] = $5; skipped[name] = $6; routines++ }
         $1 == "scalift:" { sub("offloaded=", "", $4); served[$2] += $4 }
         END {
             for (name in passed) {
                 refused = name ~ /^p[cz].*k$/ ? 12 : 0
                 calls = passed[name] * (name ~ /trmm/ ? 2 : 1) # the check of trsm calls trmm
                 if (passed[name] != 36 - refused || failed[name] || served[name] != calls) {
                     print name ": " passed[name] " passed, " failed[name] " failed, " served[name] " served"
                     wrong = 1
                 }
             }
             exit wrong || routines < 8
         }' out
}

# level_3 TYPE HALF ALPHA BETA [NAME=VALUE]...
level_3() {
    awk -v type="$1" -v half="$2" -v alpha="$3" -v beta="$4" -f "$source_dir/testing/suites/pblas-input.awk" \
        >"P${1^^}BLAS3TST.dat"
    run_tester "PBLAS/$1pb3tst" "${@:5}" || return
    expect_line 'Error-exit tests completed' && expect_line 'End of Tests' &&
        expect_count 0 '\*.*FAILED|\*\*\* ERROR|SUSPECT|memory overwrite' && every_pblas_test_passed_on_the_engine
}

level_3_all_options() {
    level_3 "$1" 0 2.0 3.0 && level_3 "$1" 1 -0.5 0 SCALIFT_RANKS_PER_DEVICE=3 SCALIFT_DEVICE_MEMORY=256K &&
        level_3 "$1" 1 0 2.0
}

# driver PROGRAM INPUT SED_SCRIPT ROUTINE...: each ROUTINE must have run on the device.
driver() {
    [[ -f $netlib_inputs/$2 ]] || return "$SKIP"
    sed -E "$3" "$netlib_inputs/$2" >"$2"
    run_tester "$1" || return
    expect_line '^ *[1-9][0-9]* tests completed and passed' && expect_line '^ *0 tests completed and failed' &&
        expect_line '^ *0 tests skipped' || return 1
    local routine
    for routine in "${@:4}"; do
        grep -qE "^scalift: p${1:1:1}$routine .* device_calls=[1-9]" out || { cat out; echo "$routine never ran"; return 1; }
    done
}

singular_values() {
    [[ -f $netlib_inputs/SVD.dat ]] || return "$SKIP"
    cp "$netlib_inputs/SVD.dat" . && run_tester "x$1svd" || return
    expect_count 18 '^ *Passed' && expect_count 0 '^ *(Failed|FAILED)' && expect_line "^scalift: p$1gesvd .* device_calls=[1-9]"
}

# on_four_devices PROGRAM INPUT SED_SCRIPT ROUTINE...: a matrix of up to 32 columns stays on one.
on_four_devices() {
    local -x SCALIFT_EIGENSOLVER_DEVICES=4 SCALIFT_RANKS_PER_DEVICE=1 SCALIFT_TRANSPORT=mpi SCALIFT_LOG_LEVEL=path SCALIFT_LOG_FILE=$PWD/paths
    driver "$@" && grep -q 'on several GPUs' paths
}

netlib_tests() {
    # Stock's own condition estimator hangs at random in the Cholesky tester.
    local type kind solver no_estimates='s/^T( |\t)/F\1/'
    local shorter='' served_qr="5s/^6/3/; s/^'QR' 'QL' 'LQ'/'QR' 'LQ' 'QP'/"
    local all_types_at_100="s/^5 *\$/100/; s/^1 2 *\t.*NPCOL./1 4/; s/^1 2 *\t.*values of NB/16 7/"
    [[ $1 = cuda ]] || shorter='s/^500 /140 /' # the host back end's kernels are plain loops
    for type in s d c z; do
        check "$1/netlib/${type}-level-3" level_3_all_options "$type"
        check "$1/netlib/${type}-lu" driver "x${type}lu" LU.dat "$no_estimates" getrf getrs
        check "$1/netlib/${type}-cholesky" driver "x${type}llt" LLT.dat "$no_estimates" potrf potrs
        check "$1/netlib/${type}-inverse" driver "x${type}inv" INV.dat '' getrf getri potrf trtri potri
        check "$1/netlib/${type}-qr" driver "x${type}qr" QR.dat "$served_qr" geqrf gelqf geqpf
        check "$1/netlib/${type}-least-squares" driver "x${type}ls" LS.dat '' gels
        [[ $type = [cz] ]] || check "$1/netlib/${type}-svd" singular_values "$type"
        [[ $type = [sd] ]] && kind=sy || kind=he
        [[ $type = [sc] ]] || check "$1/slow/netlib/${type}-eigen-mrrr/shared" on_four_devices "x${type}${kind}evr" SEPR.dat 's/^500 /140 /' "${kind}evr"
        check "$1/slow/netlib/${type}-eigen/shared" on_four_devices "x${type}sep" SEP.dat "$all_types_at_100" "${kind}evx" "${kind}evd"
        # This tester lacks the memory for that order.
        check "$1/slow/netlib/${type}-eigen-generalized/shared" on_four_devices "x${type}gsep" SEP.dat "${all_types_at_100/100/66}" "${kind}gvx"
        for solver in cusolver two-stage; do
            local -x SCALIFT_EIGENSOLVER=$solver
            check "$1/netlib/${type}-eigen/$solver" driver "x${type}sep" SEP.dat '' "${kind}evx" "${kind}evd"
            check "$1/netlib/${type}-eigen-mrrr/$solver" driver "x${type}${kind}evr" SEPR.dat "$shorter" "${kind}evr"
            check "$1/netlib/${type}-eigen-generalized/$solver" driver "x${type}gsep" SEP.dat '' "${kind}gvx"
        done
    done
}
