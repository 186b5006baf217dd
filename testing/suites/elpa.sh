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
        expect_count 3 'not served: this ELPA is not .* from 2020.05'
}

# build_with_elpa OUTPUT SOURCE [FLAG]...: with ELPA's archive.
build_with_elpa() {
    local flags libraries
    [[ -x $linking/elpa_caller && -f $(pkg-config --variable=libdir elpa)/libelpa.a ]] || return "$SKIP"
    read -ra flags <<<"$(make_variable ELPA_CFLAGS)"
    read -ra libraries <<<"$(make_variable ELPA_LIBS)"
    $(make_variable FC) -o "$1" "${flags[@]}" "${flags[@]/%//modules}" "${@:2}" "${libraries[@]/#-lelpa/-l:libelpa.a}"
}

caller_source=$source_dir/testing/linking/elpa_caller.f90

# has_note TEXT COMMAND...: which solves a problem that passes Scalift by.
has_note() {
    runs 1 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always LD_PRELOAD="$library" "${@:2}" && expect_line '^right$' &&
        expect_count 0 'offloaded=[1-9]' && expect_line "^scalift: note from rank 0: ELPA has solved .* because $1"
}

# The probe of its version must not be heard.
serves_a_static_elpa() {
    build_with_elpa program "$caller_source" "$@" || return
    [[ ! $* =~ -rdynamic ]] || strip program
    fortran_is_served_and_forwarded LD_PRELOAD="$library" ./program && expect_count 0 'API version'
}

# As in a shared ELSI. Neither the library nor the program exports anything of ELPA's.
serves_an_elpa_inside_a_library() {
    build_with_elpa libinner.so "$caller_source" -shared -fPIC -Wl,--exclude-libs,ALL || return
    echo 'void elpa_caller_run(void); int main(void) { elpa_caller_run(); }' >main.c && cc -o program main.c ./libinner.so &&
        fortran_is_served_and_forwarded LD_PRELOAD="$library" ./program
}

serves_an_elpa_inside_a_plug_in() {
    build_with_elpa inner.so "$caller_source" -shared -fPIC || return
    # Trying ELPA's version must neither run the program's fork handlers nor signal it.
    local guards='import ctypes, signal; c = ctypes.CDLL(None); c.signal(signal.SIGCHLD, c.abort); c.__register_atfork(c.abort, None, None, None)'
    fortran_is_served_and_forwarded LD_PRELOAD="$library" python3 -c "$guards; $load_elpa_privately" ./inner.so
}

sweeps_a_static_elpa() {
    [[ -x $programs/drivers/elpa_static ]] && nm "$programs/drivers/elpa_static" | grep -q ' T elpa_init$' || return "$SKIP"
    launch 4 "$programs/drivers/elpa_static" 40000 120
}

names_a_stripped_elpa() {
    build_with_elpa program "$caller_source" -s || return
    has_note '.* stripped.*-rdynamic' ./program
}

# Its elpa_init takes the versions that meet the condition.
leaves_a_static_elpa_alone() {
    local archive
    archive=$(pkg-config --variable=libdir elpa)/libelpa.a
    [[ -f $archive ]] || return "$SKIP"
    objcopy --redefine-sym elpa_init=real_init "$archive" libelpa.a && sed 's/20200417/20190524/' "$caller_source" >caller.f90 &&
        echo "int real_init(int); int elpa_init(int v) { return $1 ? real_init(20190524) : -1; }" >start.c || return 1
    build_with_elpa program caller.f90 start.c -L. || return
    has_note 'it is not .* from 2020.05 to 2026.02' ./program
}

# A shared ELPA that lacks gfortran's names, as one from any other compiler does.
serves_c_callers_of_any_compiler() {
    echo '{ local: __elpa_impl_MOD_*; __elpa_abstract_impl_MOD_*; };' >hidden.map && mkdir copy || return 1
    build_with_elpa copy/libelpa.so.19 -shared -Wl,--version-script=hidden.map,-u,elpa_allocate,-u,__elpa_MOD_elpa_allocate || return
    export LD_LIBRARY_PATH=$PWD/copy:${LD_LIBRARY_PATH:-}
    launch 3 "$programs/drivers/elpa" 60000 30 && has_note 'neither gfortran nor flang' "$linking/elpa_caller"
}

serves_flang() {
    local flang own offload=(always never)
    flang=$(compgen -c flang | grep -E '^flang(-new)?(-[0-9]+)?$' | sort -u)
    [[ $flang && $mpi_family = openmpi ]] || return "$SKIP"
    for flang in $flang; do
        "$flang" -o program "$source_dir/testing/linking/elpa_by_flang.f90" -lmpi_mpifh -lmpi \
            -L"$(dirname "$(realpath "$(command -v "$flang")")")/../lib" || return 1
        for own in 0 1; do
            runs 1 SCALIFT_OFFLOAD="${offload[own]}" LD_PRELOAD="$library" ./program &&
                expect_line '^right$' && expect_count "$own" "^ELPA's own" || return 1
        done
    done
}

# NEWEST_ELPA is the prefix of one that has every routine and precision.
sweeps_the_newest_elpa() {
    local root=${NEWEST_ELPA:-} archive
    [[ -f $root/lib/libelpa.a && -x $linking/elpa_caller ]] || return "$SKIP"
    $(make_variable CC) -c -O1 -D_GNU_SOURCE -I"$build" -I"$source_dir/src" -I"$root/include/elpa" "$source_dir/testing/drivers/elpa.c" || return 1
    ln -s "$(ldd "$programs/drivers/elpa" | awk '/libscalapack/ { print $3; exit }')" libscalapack.so # as conda-forge calls it
    export LD_LIBRARY_PATH=$PWD:${LD_LIBRARY_PATH:-}
    for archive in libelpa.so libelpa.a; do
        $(make_variable FC) -o program elpa.o "$build"/.libs/{libharness.a,libscalift-open.so} "$root/lib/$archive" "${scalapack_libs[@]}" \
            -llapack -lblas -lstdc++ -Wl,--no-relax,-rpath,"$build/.libs:$root/lib" && launch 4 ./program 70000 150 || return 1
    done
}

# Its calls from Fortran are taken in its table all the same.
names_an_elpa_that_comes_first() {
    [[ -x $linking/elpa_caller ]] || return "$SKIP"
    copy_elpa 19.0.0 && fortran_calls 1 SCALIFT_OFFLOAD=always LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" "$linking/elpa_caller" || return 1
    # shellcheck disable=SC2046
    $(make_variable CC) -o program "$source_dir/testing/linking/elpa_user.c" $(make_variable ELPA_CFLAGS) $(make_variable ELPA_LIBS) &&
        has_note 'it comes ahead of Scalift' LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" ./program
}

# The program starts ELPA, and then solves with ScaLAPACK. Scalift could not have reached that ELPA.
is_silent_on_an_idle_elpa() {
    build_idle_elpa && copy_elpa 19.0.0 &&
        runs 1 SCALIFT_REPORT=1 LD_PRELOAD="$PWD/copy/libelpa.so.19.0.0:$library" ./program && expect_count 0 'note from' || return 1
    build_with_elpa program "$source_dir/testing/linking/idle_elpa.c" -s -Wl,-u,elpa_allocate || return
    runs 1 SCALIFT_REPORT=1 LD_PRELOAD="$library" ./program && expect_line '^scalift: pdsyevd calls=1 ' && expect_count 0 'note from'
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
    check "$1/elpa/static/sweep" sweeps_a_static_elpa
    [[ $1 = host ]] || return 0
    check host/elpa/linked-first with_elpa names_an_elpa_that_comes_first
    check host/elpa/idle with_elpa is_silent_on_an_idle_elpa
    check host/elpa/static/program serves_a_static_elpa
    check host/elpa/static/stripped names_a_stripped_elpa
    check host/elpa/slow/static/exported serves_a_static_elpa -rdynamic -no-pie
    check host/elpa/slow/static/library serves_an_elpa_inside_a_library
    check host/elpa/slow/static/plug-in serves_an_elpa_inside_a_plug_in
    check host/elpa/slow/static/too-new leaves_a_static_elpa_alone 1
    check host/elpa/slow/static/too-old leaves_a_static_elpa_alone 'v <= 20190524'
    check host/elpa/slow/other-compiler serves_c_callers_of_any_compiler
    check host/elpa/slow/flang serves_flang
    check host/elpa/slow/newest sweeps_the_newest_elpa
}
