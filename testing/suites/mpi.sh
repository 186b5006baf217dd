# shellcheck shell=bash disable=SC2154
# One installation under Open MPI and under MPICH, whichever has built it. Sourced by installed.sh.

# under FAMILY COMMAND...: `launch` then starts that MPI, and `family` and `other` name the two.
under() {
    local family=$1 other=openmpi yield='' mpirun=("mpirun.$1")
    [[ $family = mpich ]] || other=mpich
    command -v "mpicc.$family" >/dev/null && [[ $(cc -print-file-name="libscalapack-$family.so") = /* ]] || return "$SKIP"
    if [[ $family = openmpi ]]; then
        mpirun+=(--allow-run-as-root --oversubscribe --mca mpi_yield_when_idle 1 --mca pml ob1 --bind-to none)
    else
        yield=$PWD/yield.so
        cc -shared -fPIC -o "$yield" "$source_dir/testing/support/yield.c" || return 1
    fi
    installed "${@:2}"
}

# on_two_devices ROUTINE COMMAND...: so that the back end calls MPI too.
on_two_devices() {
    runs 2 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always SCALIFT_RANKS_PER_DEVICE=1 SCALIFT_TRANSPORT=nccl "${@:2}" &&
        expect_line "^scalift: $1 calls=([0-9]+) offloaded=\\1 backend=host .* rank=0" && expect_count 0 warning
}

matches_the_header() {
    "mpicc.$family" -I"$source_dir/src" -o program "$source_dir/testing/linking/mpi_interface.c" && ./program
}

preloads() {
    "mpicc.$family" -o program "$source_dir/testing/linking/plain.c" "-lscalapack-$family" &&
        on_two_devices pdgemm scalift-run ./program && expect_line '^right$' &&
        runs 2 SCALIFT_REPORT=1 LD_PRELOAD="$home/lib/libscalift.so" ./program && expect_line '^right$' &&
        expect_line '^scalift: pdgemm calls=1 offloaded=0 .*too small'
}

# The second program has the other MPI too, further back.
finds_it_behind_scalapack() {
    cc -o program "$source_dir/testing/linking/blacs_only.c" "-lscalapack-$family" &&
        on_two_devices pdgemm scalift-run ./program && expect_line '^right$' || return 1
    cc -o program "$source_dir/testing/linking/blacs_only.c" -Wl,--no-as-needed "-lscalapack-$family" "-lscalapack-$other" || return "$SKIP"
    on_two_devices pdgemm scalift-run ./program && expect_line '^right$'
}

# As under Python: BLAS is served first, then one package loads an MPI that it never starts, and another uses its own.
finds_it_late_and_private() {
    local flags packages=(./blas.so ./plugin.so)
    read -ra flags <<<"$(make_variable LAPACK_LIBS)"
    cc -shared -fPIC -o blas.so "$source_dir/testing/lapack/named.c" "${flags[@]}" -lm &&
        "mpicc.$family" -shared -fPIC -o plugin.so "$source_dir/testing/linking/plain.c" "-lscalapack-$family" || return 1
    echo 'int main(void) { return 0; }' | "mpicc.$other" -shared -fPIC -Wl,--no-as-needed -o idle.so -x c - && packages=(./blas.so ./idle.so ./plugin.so)
    on_two_devices pdgemm scalift-run python3 -c 'import ctypes, sys
for name in sys.argv[1:]:
    assert ctypes.CDLL(name).main(0, None) == 0' "${packages[@]}" && [[ $(grep -o right out | wc -l) = 3 ]] &&
        expect_line '^scalift: dgemm calls=2 offloaded=2 .*rank=0' && expect_line '^scalift: total on rank 0'
}

# compile_with PACKAGE COMPILER FILE...
compile_with() {
    # shellcheck disable=SC2046
    "$2.$family" -o program "${@:3}" $(pkg-config --define-variable=scalapack_libs="-lscalapack-$family" --cflags --libs "$1") -lm
}

# The self-test has each driver on two devices, over MPI, over their own connection and with cuSOLVERMp.
passes_the_self_test() {
    compile_with scalift mpicc -D_GNU_SOURCE -I"$build" -I"$source_dir/src" "$source_dir"/src/tools/{info,self_test}.c &&
        runs 3 SCALIFT_RANKS_PER_DEVICE=2 ./program --check && expect_line 'self-test passed' &&
        expect_count 15 ' right, NOT on a GPU \(served by host on 2 ' &&
        expect_count 3 ' right, NOT on a GPU \(served by host on 1 ' && grep -i "^  MPI  *${family/nmpi/n mpi}" out
}

takes_its_communicators() {
    cat >null.c <<'END'
#include <scalift.h>
int main(void)
{
    scalift_handle *handle;
    scalift_grid *grid;
    return scalift_create(&handle, 0, NULL) || MPI_Init(NULL, NULL) ||
           !scalift_grid_create(handle, MPI_COMM_NULL, 1, 1, SCALIFT_ROW_MAJOR, &grid) || puts(scalift_last_error()) < 0 || MPI_Finalize();
}
END
    compile_with scalift mpicc null.c && runs 1 ./program && expect_line 'comm is null' &&
        compile_with scalift mpicc "$examples/tensor_parallel.c" && on_two_devices scalift_matmul ./program && expect_line 'output is right' &&
        with_fortran compile_with scalift-fortran mpifort "$examples/resident_solve.f90" && on_two_devices scalift_posv ./program &&
        expect_line 'solution is right'
}

wraps() {
    compile_with scalift-wrap mpicc "$source_dir/testing/linking/plain.c" -Wl,--no-as-needed "-lscalapack-$family" &&
        on_two_devices pdgemm ./program && expect_line '^right$'
}

# Only the linker can find it. The shared MPICH that ScaLAPACK brings in is never started.
wraps_a_static_mpi() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --static --libs mpich)" && [[ $(cc -print-file-name=libmpich.a) = /* ]] || return "$SKIP"
    # shellcheck disable=SC2046
    cc -o program "$examples/tensor_parallel.c" $(pkg-config --cflags --libs scalift-wrap) -lscalapack-mpich \
        "${flags[@]/#-lmpich/-l:libmpich.a}" -Wl,--exclude-libs,libmpich.a && serves scalift_matmul ./program && expect_line 'output is right'
}

leaves_an_unknown_mpi_alone() {
    local run=(scalift-run --report --offload always) command
    cc -shared -fPIC -o libunknown.so "$source_dir/testing/linking/unknown_mpi.c" &&
        cc -o program "$source_dir/testing/linking/blacs_only.c" "$PWD/libunknown.so" &&
        cc -shared -fPIC -o plugin.so "$source_dir/testing/linking/blacs_only.c" "$PWD/libunknown.so" || return 1
    for command in 'import os; os.execl("./program", "program")' 'import ctypes; ctypes.CDLL("./plugin.so").main()'; do
        record "${run[@]}" python3 -c "$command" && expect_line '^right$' && expect_line '^scalift' &&
            expect_line "^scalift: warning: all calls go to ScaLAPACK, because .* neither of Open MPI's family nor of MPICH's .*libunknown" || return 1
    done
}

loads_no_mpi() {
    readelf -d "$home"/lib/libscalift*.so >out && expect_count 0 'NEEDED.*mpi' &&
        record scalift-run --report cat /proc/self/maps && grep -q libscalift.so out && expect_count 0 '/libmpi'
}

mpi_tests() {
    local family
    for family in openmpi mpich; do
        check "mpi/$family/header" under "$family" matches_the_header
        check "mpi/$family/behind-scalapack" under "$family" finds_it_behind_scalapack
        check "mpi/$family/late-and-private" under "$family" finds_it_late_and_private
        [[ $family != "$mpi_family" ]] || continue # The other suites do the rest with this one.
        check "mpi/$family/preloaded" under "$family" preloads
        check "mpi/$family/native" under "$family" takes_its_communicators
        check "mpi/$family/slow/self-test" under "$family" passes_the_self_test
        check "mpi/$family/slow/wrapped" under "$family" wraps
    done
    check mpi/mpich/slow/static under mpich wraps_a_static_mpi
    check mpi/unknown installed leaves_an_unknown_mpi_alone
    check mpi/none installed loads_no_mpi
}
