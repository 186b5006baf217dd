# shellcheck shell=bash disable=SC2154
# Integers of 64 bits, local pieces beyond 2^31 elements, and MKL's ScaLAPACK. Sourced by testing/suites/linking.sh.

# with_mkl lp64|ilp64 COMMAND...: `mkl` lists its libraries for that.
with_mkl() {
    local blacs=openmpi
    [[ $mpi_family = openmpi ]] || blacs=intelmpi
    local mkl=("${MKLROOT:-}"/lib/libmkl_{"scalapack_$1","blacs_${blacs}_$1","gf_$1",sequential,core}.so)
    [[ -f ${mkl[0]} ]] || return "$SKIP"
    "${@:2}"
}

# sweep_over_mkl RANKS [NAME=VALUE]... PROGRAM FIRST_SEED COUNT: MKL hides the libraries that the program has linked.
sweep_over_mkl() {
    sweep "$1" "LD_PRELOAD=$build/.libs/libscalift-open.so$(printf ':%s' "${mkl[@]}")" "${@:2}"
}

# build_wide OUTPUT [FLAG]...
build_wide() {
    $(make_variable CC) -o "$1" "$source_dir/testing/linking/wide_program.c" "${@:2}" -Wl,--no-as-needed,-rpath,"$MKLROOT/lib" "${mkl[@]}" -lm
}

# is_right always|auto [NAME=VALUE]... COMMAND...
is_right() { runs 4 SCALIFT_REPORT=1 "SCALIFT_OFFLOAD=$1" "${@:2}" && expect_line '^right$'; }

was_served() { expect_line "^scalift: $1 calls=1 offloaded=1 backend=$SCALIFT_BACKEND device_calls=1 "; }

# serves_and_forwards_wide GEMM COMMAND...
serves_and_forwards_wide() {
    is_right always "${@:2}" plain && was_served "$1" && was_served pdpotrf && expect_line '^scalift: pdgemr2d calls=1 offloaded=1 ' &&
        is_right auto "${@:2}" plain && expect_count 3 "^scalift: ($1|pdgemr2d|pdpotrf) calls=1 offloaded=0 "
}

serves_a_wide_program() {
    local preloaded=(LD_PRELOAD="$library" ./program)
    build_wide program && serves_and_forwards_wide pdgemm "${preloaded[@]}" &&
        is_right always "${preloaded[@]}" generalized && was_served pdsygvx &&
        is_right always "${preloaded[@]}" long-arrays && expect_line '^scalift: pdsyevd calls=2 offloaded=1 ' &&
        is_right always "${preloaded[@]}" errors &&
        is_right always "${preloaded[@]}" many-columns &&
        expect_count 3 '^scalift: pd(gemm|gemr2d|potrf) calls=1 offloaded=0 .*does not fit 32 bits'
}

takes_every_wide_name() {
    local spelling
    for spelling in upper lower 'lower##__'; do
        build_wide program "-DSPELLED(lower,upper)=$spelling" "$library" -Wl,-rpath,"$build/.libs" &&
            serves_and_forwards_wide pdgemm ./program || return 1
    done
    build_wide program -Dpdgemm=cosma_pdgemm_ "$library" -Wl,-rpath,"$build/.libs" && serves_and_forwards_wide cosma_pdgemm ./program
}

wraps_a_wide_scalapack() {
    # shellcheck disable=SC2046
    build_wide program $(pkg-config --libs scalift-wrap) && serves_and_forwards_wide pdgemm ./program
}

# Each plug-in brings a ScaLAPACK of its own, and they take turns.
keeps_widths_apart() {
    local run="import ctypes, sys; wide, narrow = map(ctypes.CDLL, sys.argv[1:])
sys.exit(wide.wide_run(b'plain') or narrow.plain_run(b'go on') or wide.wide_run(b'plain') or narrow.plain_run(b'finalize'))"
    build_wide wide.so -shared -fPIC && runs 4 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always LD_PRELOAD="$library" \
        python3 -c "$run" "$PWD/wide.so" "$linking/.libs/plain-module.so" &&
        expect_count 4 '^right$' && expect_line '^scalift: pdgemm calls=4 offloaded=4 '
}

serves_wide_fortran() {
    over_mkl ilp64 "$examples/four_routines.f90" -fdefault-integer-8 || return
    serves pdtrsm scalift-run ./program 200 && expect_count 4 '^scalift: pd.* calls=1 offloaded=1 ' &&
        runs 3 scalift-run --report ./program 100 && expect_count 4 '^scalift: pd.* calls=1 offloaded=0'
}

# Its names are in upper case too.
forwards_and_logs_all_bits() {
    local scrap=("$source_dir/testing/linking/wide.c" -Dpdpotrf_=PDPOTRF)
    $(make_variable CC) -shared -fPIC -DLIBRARY -Dnumroc_=NUMROC -o libscrap.so "${scrap[@]}" &&
        $(make_variable CC) -o program "${scrap[@]}" "$PWD/libscrap.so" &&
        runs 1 SCALIFT_LOG_LEVEL=arguments LD_PRELOAD="$library" ./program &&
        expect_line '^potrf 5000000000$' && expect_line '^gemr2d 5000000000 5000000001$' &&
        expect_line 'pdpotrf: uplo=L n=5000000000 .* desca=\[1,7,5000000000,5000000000,64,64,0,0,5000000002\] ' &&
        expect_line 'pdgemr2d: m=5000000000 n=1 .* jb=5000000001 '
}

wide_tests() {
    local row name program count width
    for row in 'level3/differential 400' 'drivers/drivers 200' 'drivers/lu 24' 'drivers/qr 160'; do
        read -r program count <<<"$row"
        name=${program#*/} program=$programs/$program
        check "$1/$name/huge-pieces" sweep 4 SPREAD_OUT=1 "$program" 70000 $((count / 4))
        for width in lp64 ilp64; do
            check "$1/mkl/slow/$width/$name" with_mkl "$width" sweep_over_mkl 4 "$program" 80000 "$count"
        done
        check "$1/mkl/slow/ilp64/$name/huge-pieces" with_mkl ilp64 sweep_over_mkl 4 SPREAD_OUT=1 "$program" 90000 $((count / 2))
    done
    check "$1/mkl/slow/ilp64/program" with_mkl ilp64 serves_a_wide_program
    [[ $1 = host ]] || return 0
    check host/mkl/slow/ilp64/names with_mkl ilp64 takes_every_wide_name
    check host/mkl/slow/ilp64/plug-ins with_mkl ilp64 keeps_widths_apart
    check host/mkl/slow/ilp64/wrapped with_mkl ilp64 installed wraps_a_wide_scalapack
    check host/mkl/slow/ilp64/fortran with_mkl ilp64 installed serves_wide_fortran
    check host/linking/wide-scrap forwards_and_logs_all_bits
}
