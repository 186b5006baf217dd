# shellcheck shell=bash disable=SC2154
# An installation that has been moved, and programs built against it as users build them. Sourced by testing/suite.

home=$scratch/moved
examples=$source_dir/examples
read -ra scalapack_libs <<<"$(make_variable SCALAPACK_LIBS)"

installs() {
    make -C "$build" install DESTDIR="$scratch/staged" && mv "$scratch/staged$(make_variable prefix)" "$home"
}

# installed COMMAND...: with the environment that a user would set.
installed() {
    (flock 9 && [[ -d $home ]] || installs) 9>"$scratch/install.lock" >install.log 2>&1 || { cat install.log; return 1; }
    PATH=$home/bin:$PATH PKG_CONFIG_PATH=$home/lib/pkgconfig SCALIFT_BACKEND=host "$@"
}

# compile CC|FC PACKAGE SOURCE [FLAG]...: makes ./program
compile() {
    [[ $1 = CC ]] || with_fortran true || return
    # shellcheck disable=SC2046
    $(make_variable "$1") -Wl,--as-needed -o program "$3" $([[ -z $2 ]] || pkg-config --cflags --libs "$2") "${@:4}"
}

runs() { record launch "$@" || { cat out; return 1; }; }

# serves ROUTINE COMMAND...
serves() {
    runs 3 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always "${@:2}" && expect_line "^scalift: $1 calls=([0-9]+) offloaded=\\1 backend=host"
}

relinks_fortran() {
    compile FC scalift "$examples/four_routines.f90" && serves pdtrsm ./program 200 &&
        runs 3 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=never ./program 200 && expect_line '^scalift: pdtrsm calls=1 offloaded=0'
}

uses_the_module() {
    compile FC scalift-fortran "$examples/resident_solve.f90" && serves scalift_posv ./program
}

# runs_from_the_page PAGE LANGUAGE RANKS [HEADING]: the first program after the heading prints the line that the page shows
# after the command.
runs_from_the_page() {
    local fence='```' source=page.${2/fortran/f90} compiler=(CC scalift)
    [[ $2 = c ]] || compiler=(FC scalift-fortran)
    sed -n "/^#.*${4:-}/,\$p" "$source_dir/docs/$1" | sed -n "/^$fence$2\$/,\$p" >rest
    sed -n "1d; /^$fence\$/q; p" rest >"$source"
    sed -n '/a\.out$/{n;s/^ *//p;q}' rest >wanted
    compile "${compiler[@]}" "$source" -Wall -Wextra -Werror && runs "$3" ./program && [[ -s wanted ]] && diff wanted out
}

builds_with_cmake() {
    command -v cmake >/dev/null && with_fortran true || return "$SKIP"
    cmake -S "$examples" -B . -DCMAKE_PREFIX_PATH="$home" -DCMAKE_EXE_LINKER_FLAGS=-Wl,--as-needed \
        -DMPI_C_COMPILER="$(command -v "$(make_variable CC)")" -DMPI_Fortran_COMPILER="$(command -v "$(make_variable FC)")" &&
        cmake --build . && serves pdgemm ./four_routines 200 && serves scalift_matmul ./tensor_parallel &&
        serves scalift_gemv ./conjugate_gradient
}

preloads_under_c() {
    compile CC '' "$examples/preloaded.c" "${scalapack_libs[@]}" &&
        runs 3 scalift-run --report --offload ' Always' --device-memory=256K ./program 200 &&
        expect_line 'square is right' && expect_line '^scalift: pdgemm calls=1 offloaded=1' && expect_count 0 warning
}

# A serial program: by scalift-run, and linked. The main library alone leaves it as it was.
serves_blas() {
    local source=$source_dir/testing/lapack/named.c served='^scalift: dgemm calls=2 offloaded=2 ' flags
    export SCALIFT_OFFLOAD=always SCALIFT_REPORT=1
    read -ra flags <<<"$(make_variable LAPACK_LIBS)"
    compile CC '' "$source" "${flags[@]}" && record scalift-run ./program && expect_line "$served" &&
        record scalift-run --no-blas ./program && [[ $(<out) = right ]] &&
        compile CC scalift-blas "$source" && record ./program && expect_line "$served" || return 1
    command -v cmake >/dev/null || return 0
    printf '%s\n' 'cmake_minimum_required(VERSION 3.13)' 'project(Named C)' 'find_package(Scalift REQUIRED)' \
        "add_executable(named $source)" 'target_link_libraries(named Scalift::blas)' >CMakeLists.txt
    cmake . -DCMAKE_PREFIX_PATH="$home" && cmake --build . && record ./named && expect_line "$served"
}

run_keeps_what_it_is_given() {
    # shellcheck disable=SC2016
    LD_PRELOAD=libm.so.6 record scalift-run --log-file 'a $(b); c' -- sh -c 'echo "$LD_PRELOAD|$SCALIFT_LOG_FILE|$1"; exit 7' - --help
    (($? == 7)) && [[ $(<out) = "libm.so.6:$home/lib/libscalift.so:$home/lib/libscalift-blas.so|a \$(b); c|--help" ]] &&
        record scalift-run --help && expect_line '^usage' &&
        ! record scalift-run --reprot true && expect_line "unknown option '--reprot'" &&
        ! record scalift-run --math && expect_line 'needs a value' &&
        ! record scalift-run --report-file --report true && expect_line 'needs a value' &&
        ! record scalift-run ./absent && expect_line "'./absent' was not found"
}

run_keeps_the_environment() {
    local given=(program=1 library=2 ours=3 theirs=4 SHELLOPTS=braceexpand 'a.b=5' LC_ALL=tr_TR.UTF-8 PATH="$PATH")
    env -i "${given[@]}" scalift-run --no-blas --device-memory 2GiB env >out &&
        diff out <(printf '%s\n' "${given[@]}" SCALIFT_DEVICE_MEMORY=2GiB LD_PRELOAD="$home/lib/libscalift.so")
}

leaves_namesakes_alone() {
    local source=$source_dir/testing/linking/namesake.c
    $(make_variable CC) -shared -fPIC -DLIBRARY -o libown.so "$source" &&
        compile CC '' "$source" "$PWD/libown.so" -Wl,--no-as-needed "${scalapack_libs[@]}" &&
        record scalift-run ./program && expect_line '^own 384.5$' &&
        compile CC scalift-wrap "$source" -Wl,--no-as-needed "$PWD/libown.so" "${scalapack_libs[@]}" &&
        record ./program && expect_line '^own 384.5$'
}

# As Python packages do, each plug-in brings a ScaLAPACK under a name of its own.
keeps_plugins_apart() {
    local scalapack name copy flags
    scalapack=$(ldd "$linking/plain" | awk '/scalapack/ { print $3; exit }')
    name=$(objdump -p "$scalapack" | awk '$1 == "SONAME" { print $2 }')
    for flags in '' "-Wl,--no-as-needed -L$home/lib -Wl,-rpath,$home/lib -lscalift"; do
        for copy in 1 2; do
            # shellcheck disable=SC2086
            LC_ALL=C sed "s/$name/$copy${name#?}/g" "$scalapack" >"$copy${name#?}" &&
                $(make_variable CC) -shared -fPIC -o "plugin$copy.so" "$source_dir/testing/linking/plain.c" $flags "$copy${name#?}" \
                    -Wl,-rpath,"$PWD" || return 1
        done
        # shellcheck disable=SC2046
        runs 3 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always $([[ $flags ]] || echo scalift-run) python3 -c "import ctypes, os
for name, ending in ('1', b'go on'), ('1', b'go on'), ('2', b'finalize'):
    ctypes.CDLL(f'$PWD/plugin{name}.so').plain_run(ending)" && expect_count 3 '^right$' &&
            expect_line '^scalift: pdgemm calls=3 offloaded=3 ' || return 1
    done
}

takes_over_cosma() {
    $(make_variable CC) -shared -fPIC -o libcosma.so "$source_dir/testing/linking/cosma.c" "${scalapack_libs[@]}" &&
        compile CC '' "$source_dir/testing/linking/plain.c" -Dpdgemm=cosma_pdgemm "$PWD/libcosma.so" "${scalapack_libs[@]}" &&
        serves cosma_pdgemm scalift-run ./program && expect_line '^right$' && expect_count 0 "COSMA's" &&
        runs 3 scalift-run --report ./program && expect_line '^right$' && expect_count 3 "COSMA's" &&
        expect_line '^scalift: cosma_pdgemm calls=1 offloaded=0'
}

# Scalift defines all that the program needs of COSMA, so the linker drops that.
relinks_ahead_of_cosma() {
    local cosma
    $(make_variable CC) -c -fPIC "$source_dir/testing/linking/cosma.c" && ar crs libcosma.a cosma.o &&
        $(make_variable CC) -shared -o libcosma.so cosma.o "${scalapack_libs[@]}" || return 1
    for cosma in libcosma.a libcosma.so; do
        compile CC scalift "$source_dir/testing/linking/plain.c" -Dpdgemm=cosma_pdgemm "$PWD/$cosma" &&
            serves cosma_pdgemm ./program && expect_line '^right$' && runs 3 SCALIFT_REPORT=1 ./program &&
            expect_line '^right$' && expect_line '^scalift: cosma_pdgemm calls=1 offloaded=0' || return 1
    done
}

relinks_ahead_of_elpa() {
    local name linker source=$source_dir/testing/linking/elpa_in_pieces.c
    for name in elpa_init elpa_eigenvectors_double elpa_cholesky_a_h_a_d __elpa_impl_MOD_elpa_eigenvalues_a_h_a_d; do
        cc -c -fPIC "-DFUNCTION=$name" -o "$name.o" "$source" || return 1
    done
    ar crs libelpa.a ./*.o && cc -shared -o libelpa.so ./*.o || return 1
    for linker in bfd gold lld; do
        command -v "ld.$linker" >/dev/null || continue
        compile CC scalift "$source" libelpa.a "-fuse-ld=$linker" && record ./program solves &&
            expect_count 3 "^ELPA's .*(eigenv|cholesky)" && compile CC scalift "$source" "$PWD/libelpa.so" "-fuse-ld=$linker" &&
            record ./program && expect_line "^ELPA's elpa_init" || return 1
    done
}

# compile_elpa_user FLAG...
compile_elpa_user() {
    # shellcheck disable=SC2046
    with_elpa with_fortran $(make_variable CC) -c "$source_dir/testing/linking/elpa_user.c" $(make_variable ELPA_CFLAGS) || return
    compile FC scalift elpa_user.o "$@"
}

relinks_ahead_of_the_real_elpa() {
    local flags
    read -ra flags <<<"$(make_variable ELPA_LIBS)"
    compile_elpa_user "${flags[@]}" || return
    runs 1 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always ./program && expect_line '^right$' &&
        expect_line '^scalift: elpa_eigenvectors calls=1 offloaded=1 ' || return 1
    [[ -f $(pkg-config --variable=libdir elpa)/libelpa.a ]] || return "$SKIP"
    compile_elpa_user "${flags[@]/#-lelpa/-l:libelpa.a}" && runs 1 SCALIFT_REPORT=1 SCALIFT_OFFLOAD=always ./program &&
        expect_line '^right$' && expect_line '^scalift: elpa_eigenvectors calls=1 offloaded=1 ' && expect_count 0 'note from'
}

works_in_a_path_with_spaces() {
    cp -a "$home" 'my tools' && ln -s 'my tools/bin/scalift-run' run && compile CC '' "$examples/preloaded.c" "${scalapack_libs[@]}" &&
        serves pdgemm ./run ./program 200 && record ldd 'my tools/bin/scalift-info' && expect_line 'libscalift.so.0 => .*/my tools/'
}

wraps_a_static_scalapack() {
    $(make_variable CC) -c "$source_dir/testing/linking/archived.c" -D_GNU_SOURCE && ar crs libarchived.a archived.o || return 1
    compile CC '' "$source_dir/testing/linking/plain.c" libarchived.a "${scalapack_libs[@]}" && runs 3 scalift-run ./program &&
        expect_line '^scalift-run: warning: .* linked statically.*scalift-wrap' || return 1
    compile CC scalift-wrap "$source_dir/testing/linking/plain.c" libarchived.a "${scalapack_libs[@]}" &&
        serves pdgemm ./program && expect_line '^right$' && expect_count 0 "archive's" &&
        runs 3 SCALIFT_REPORT=1 ./program && expect_count 3 "archive's" && expect_line '^scalift: pdgemm calls=1 offloaded=0' &&
        runs 3 scalift-run --report ./program && expect_count 0 'warning|note from' &&
        nm -g --defined-only "$home/lib/libscalift-wrap.a" >out && expect_count 0 ' [A-Z] ([^_s]|s[^c])'
}

takes_every_spelling() {
    local spelling
    for spelling in upper lower 'lower##__'; do
        compile CC scalift "$source_dir/testing/linking/plain.c" "-DSPELLED(lower,upper)=$spelling" && serves pdgemm ./program &&
            runs 3 SCALIFT_REPORT=1 ./program && expect_line '^right$' && expect_count 2 ' calls=1 offloaded=0' || return 1
    done
}

# over_mkl lp64|ilp64 SOURCE [FLAG]...
over_mkl() {
    local blacs=openmpi
    [[ $mpi_family = openmpi ]] || blacs=intelmpi
    compile FC '' "${@:2}" -L"$MKLROOT/lib" -Wl,-rpath,"$MKLROOT/lib" -Wl,--no-as-needed \
        "-lmkl_scalapack_$1" "-lmkl_blacs_${blacs}_$1" "-lmkl_gf_$1" -lmkl_sequential -lmkl_core
}

runs_over_mkl() {
    [[ -f ${MKLROOT:-}/lib/libmkl_scalapack_lp64.so ]] || return "$SKIP"
    over_mkl lp64 "$examples/four_routines.f90" && serves pdtrsm scalift-run ./program 200 &&
        runs 3 scalift-run --report ./program 100 && expect_count 4 '^scalift: pd.* calls=1 offloaded=0'
}

info_describes() {
    runs 3 SCALIFT_RANKS_PER_DEVICE=2 SCALIFT_MATH=fast scalift-info --check && expect_line '^Scalift [0-9]' &&
        expect_line 'SCALIFT_RANKS_PER_DEVICE +2 +\(set' && expect_line 'SCALIFT_MATH +native +\(default, since' &&
        expect_line '^  2 .* team 1, leader' && expect_count 15 ' right, NOT on a GPU \(served by host on 2' &&
        expect_count 3 ' right, NOT on a GPU \(served by host on 1' &&
        expect_count 2 'with cuSOLVERMp: ' && expect_line 'on several GPUs: ' &&
        expect_count 3 'in passes: ' && expect_line 'cuSOLVERMp is there' &&
        expect_line 'self-test passed' &&
        ! record launch 2 SCALIFT_BACKEND=cuda CUDA_VISIBLE_DEVICES= scalift-info --require-gpu &&
        expect_line 'No GPU is usable: .' && expect_count 6 ' right, NOT on a GPU \(forwarded' && expect_line 'self-test FAILED'
}

# loads_as_a_module [PROGRAM]: from its own folder and through a link. Unloading undoes it.
loads_as_a_module() {
    local path program=${1:-modulecmd} before=${PATH#*:}
    command -v "$program" >/dev/null || return "$SKIP"
    mkdir -p modules/scalift && ln -s "$home"/share/modulefiles/scalift/* modules/scalift/ || return 1
    for path in "$home/share/modulefiles" "$PWD/modules"; do
        MODULEPATH=$path PATH=$before bash -c 'unset PKG_CONFIG_PATH && eval "$("$1" bash load scalift)" &&
            [[ $(command -v scalift-run) = "$2/bin/scalift-run" ]] && pkg-config --exists scalift &&
            eval "$("$1" bash unload scalift)" && [[ $PATH != *"$2"* && ! $PKG_CONFIG_PATH ]]' - "$program" "$home" || return 1
    done
}

manuals_have_every_option() {
    local tool option
    for tool in run info bench; do
        runs 1 "scalift-$tool" --help || return 1
        while read -r option; do
            grep -qF -- "${option//-/\\-}" "$home/share/man/man1/scalift-$tool.1" || { echo "scalift-$tool.1 lacks $option"; return 1; }
        done < <(grep -oE -- '--[a-z-]+' out)
    done
}

header_suits_c_plus_plus() {
    echo '#include <scalift.h>' >user.cc
    # shellcheck disable=SC2046
    $(make_variable CC) -x c++ -DOMPI_SKIP_MPICXX -DMPICH_SKIP_MPICXX -Wall -Wextra -Werror -fsyntax-only $(pkg-config --cflags scalift) user.cc
}

# shellcheck source=testing/suites/mpi.sh
. "$source_dir/testing/suites/mpi.sh"
# shellcheck source=testing/suites/cluster.sh
. "$source_dir/testing/suites/cluster.sh"

installed_tests() {
    local name
    for name in relinks_fortran uses_the_module builds_with_cmake preloads_under_c run_keeps_what_it_is_given \
        run_keeps_the_environment serves_blas leaves_namesakes_alone keeps_plugins_apart takes_over_cosma \
        relinks_ahead_of_cosma relinks_ahead_of_elpa relinks_ahead_of_the_real_elpa \
        works_in_a_path_with_spaces wraps_a_static_scalapack takes_every_spelling \
        runs_over_mkl info_describes loads_as_a_module \
        manuals_have_every_option header_suits_c_plus_plus; do
        check "installed/${name//_/-}" installed "$name"
    done
    check installed/manual/native installed runs_from_the_page native.md c 4
    check installed/manual/fortran installed runs_from_the_page fortran.md fortran 4
    check installed/manual/porting installed runs_from_the_page porting.md c 4
    check installed/manual/matmul installed runs_from_the_page matmul.md c 1
    check installed/manual/fp4 installed runs_from_the_page matmul.md c 1 FP4
    mpi_tests
    cluster_tests
}
