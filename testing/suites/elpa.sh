# shellcheck shell=bash disable=SC2154
# The real ELPA, called from C, Fortran and Python. Sourced by testing/suite.

load_elpa_privately='import ctypes, os, sys; ctypes.CDLL(sys.argv[1], os.RTLD_LOCAL).elpa_caller_run()'

with_elpa() {
    [[ -x $programs/drivers/elpa ]] || return "$SKIP"
    "$@"
}

# copy_elpa VERSION: makes ./copy, a folder from which that file is loaded in place of the installed one.
copy_elpa() {
    local path
    path=$(ldd "$programs/drivers/elpa" | awk '/libelpa/ { print $3; exit }')
    mkdir copy && cp -L "$path" "copy/libelpa.so.$1" && ln -s "libelpa.so.$1" "copy/${path##*/}" && export LD_LIBRARY_PATH=$PWD/copy:${LD_LIBRARY_PATH:-}
}

# fortran_calls OFFLOADED [NAME=VALUE]... PROGRAM...
fortran_calls() {
    [[ -x $linking/elpa_caller ]] || return "$SKIP"
    runs 3 SCALIFT_REPORT=1 "${@:2}" && expect_line '^right$' && expect_count 0 'note from' &&
        expect_count 3 "^scalift: elpa_(eigenvectors|cholesky|hermitian_multiply) calls=1 offloaded=$1 "
}

fortran_is_served_and_forwarded() {
    fortran_calls "1 backend=$SCALIFT_BACKEND" SCALIFT_OFFLOAD=always "$@" && fortran_calls 0 SCALIFT_OFFLOAD=never "$@"
}

reaches_a_symbolic_elpa() {
    copy_elpa 19.0.0 && python3 "$source_dir/testing/linking/bind_symbolically.py" copy/libelpa.so.19.0.0 &&
        launch 3 "$programs/drivers/elpa" 50000 40 &&
        fortran_is_served_and_forwarded LD_PRELOAD="$library" "$linking/elpa_caller"
}

leaves_an_unknown_elpa_alone() {
    copy_elpa 19.99.0 && fortran_calls 0 SCALIFT_OFFLOAD=always LD_PRELOAD="$library" "$linking/elpa_caller" &&
        expect_count 3 'not served: this ELPA is not .* from 2021.11'
}

names_an_elpa_that_comes_first() {
    [[ -x $linking/elpa_caller ]] || return "$SKIP"
    copy_elpa 19.0.0 && runs 3 SCALIFT_REPORT=1 LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" "$linking/elpa_caller" &&
        expect_line '^scalift: note from rank 0: ELPA comes ahead of Scalift'
}

# As CP2K does with k-points, the program starts ELPA and then gives each rank a grid of its own.
is_silent_on_an_idle_elpa() {
    build_idle_elpa && copy_elpa 19.0.0 || return 1
    runs 3 SCALIFT_REPORT=1 LD_PRELOAD="$library" ./program && expect_count 3 '^scalift: pdsyevd calls=1 ' && expect_count 0 'note from' &&
        runs 3 SCALIFT_REPORT=1 LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" "$linking/plain" && expect_count 0 'note from' &&
        runs 3 SCALIFT_REPORT=1 LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" ./program && expect_line 'note from' &&
        expect_line '^scalift: note from rank 0: ELPA comes ahead of Scalift'
}

shares_a_setting_without_blacs() {
    [[ -x $linking/elpa_relinked ]] || return "$SKIP"
    on_one_rank 1 SCALIFT_OFFLOAD=always "$linking/elpa_relinked" && expect_count 3 '^scalift: elpa_[a-z_]+ calls=1 offloaded=1 '
}

elpa_tests() {
    check "$1/elpa/1-rank" with_elpa launch 1 "$programs/drivers/elpa" 0 200
    check "$1/elpa/4-ranks" with_elpa launch 4 "$programs/drivers/elpa" 10000 300
    check "$1/elpa/6-ranks" with_elpa launch 6 "$programs/drivers/elpa" 20000 80
    check "$1/elpa/preloaded" fortran_is_served_and_forwarded LD_PRELOAD="$library" "$linking/elpa_caller"
    check "$1/elpa/relinked" fortran_is_served_and_forwarded "$linking/elpa_relinked"
    check "$1/elpa/one-ranks-setting" shares_a_setting_without_blacs
    check "$1/elpa/python" fortran_is_served_and_forwarded LD_PRELOAD="$library" \
        python3 -c "$load_elpa_privately" "$linking/.libs/elpa-module.so"
    check "$1/elpa/symbolic" with_elpa reaches_a_symbolic_elpa
    check "$1/elpa/unknown-version" with_elpa leaves_an_unknown_elpa_alone
    check "$1/elpa/linked-first" with_elpa names_an_elpa_that_comes_first
    [[ $1 = cuda ]] || check host/elpa/idle with_elpa is_silent_on_an_idle_elpa
}
