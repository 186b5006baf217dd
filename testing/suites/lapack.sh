# shellcheck shell=bash disable=SC2154
# A program's own BLAS and LAPACK calls, through libscalift-blas. Sourced by testing/suite.

gate=$build/.libs/libscalift-blas.so
as_a_rank=()
system_libraries=${SYSTEM_LIBRARIES:-/usr/lib/$(cc -print-multiarch)}

# Netlib's testers know the error exits of these, and OpenBLAS fails some of their tests by itself.
reference_path=$system_libraries/lapack:$system_libraries/blas:${LD_LIBRARY_PATH:-}

# through_gate [NAME=VALUE]... PROGRAM...: without MPI or a launcher.
through_gate() {
    record timeout -k 10 240 env LD_PRELOAD="$gate" SCALIFT_BACKEND="${SCALIFT_BACKEND:-host}" SCALIFT_OFFLOAD=always \
        SCALIFT_REPORT=1 "${as_a_rank[@]}" "$@" || { cat out; return 1; }
    expect_count 0 '^scalift: (warning|error)'
}

# ran_on_the_engine TYPE ROUTINE...: a complex routine may have another name than the real one.
ran_on_the_engine() {
    local routine
    for routine in "${@:2}"; do
        grep -qE "^scalift: $1($routine) .* device_calls=[1-9]" out || { cat out; echo "$routine never ran"; return 1; }
    done
}

# blas_tester PROGRAM INPUT TYPE
blas_tester() {
    [[ -x $system_libraries/blas/$1 ]] || return "$SKIP"
    local sizes='0 2 9' routines=(gemm symm trmm trsm syrk syr2k)
    [[ $3 = [sd] ]] || routines+=(hemm herk her2k)
    [[ ! ${LONG_TESTS:-} ]] || sizes='0 1 2 3 5 9 33'
    sed -E "s/^[0-9]+ +(NUMBER OF VALUES OF N)/$(wc -w <<<"$sizes") \\1/; s/^[0-9 ]+ (VALUES OF N)/$sizes \\1/" \
        "$system_libraries/blas/$2" >input
    through_gate LD_LIBRARY_PATH="$reference_path" "$system_libraries/blas/$1" <input || return
    [[ ! -f $3blat3.out ]] || cat "$3blat3.out" >>out
    expect_count ${#routines[@]} 'PASSED THE TESTS OF ERROR-EXITS' &&
        expect_count ${#routines[@]} 'PASSED THE (ROW-MAJOR +)?COMPUTATIONAL TESTS' && expect_count 0 'FAIL|SUSPECT|FATAL' &&
        ran_on_the_engine "$3" "${routines[@]}"
}

# lapack_tester PROGRAM ERROR_EXITS ROUTINE...: on the file `input`, which has so many groups of error exits.
lapack_tester() {
    [[ -x $system_libraries/lapack/$1 ]] || return "$SKIP"
    ulimit -s "$(ulimit -Hs)"
    through_gate LD_LIBRARY_PATH="$reference_path" "$system_libraries/lapack/$1" <input && expect_line 'End of tests' &&
        expect_count 0 'fail|FAIL|\*\*\*|rror code|returned INFO' &&
        expect_count "$2" 'passed the tests of the error exits' && ran_on_the_engine "${1: -1}" "${@:3}"
}

# The first of each pair of lines is the count of the values on the second.
values() { printf '%s\n' "$(wc -w <<<"$1")" "$1"; }

linear_equations() {
    local sizes='0 1 3 10'
    [[ ! ${LONG_TESTS:-} ]] || sizes='0 1 2 3 5 10 50'
    {
        echo Linear equations
        values "$sizes" && values "$sizes" && values 2 && values 3 && echo 0 && values 50
        printf '%s\n' 30.0 T T T "${1^^}"{GE,PO,TR,QR,QP,LS}
    } >input
    lapack_tester "xlintst$1" 7 potrf potrs posv potri trtri getrf getrs gesv getri geqrf geqp3 'orgqr|ungqr' 'ormqr|unmqr' gels
}

# eigenvalues TYPE PATH ERROR_EXITS ROUTINE...
eigenvalues() {
    local sizes='0 1 3 10'
    [[ ! ${LONG_TESTS:-} ]] || sizes='0 1 2 3 5 10 20 40'
    { echo "$2:" && values "$sizes" && printf '%s\n' 1 3 2 0 50.0 T T T 1 "$2 20" "$(echo {1..8} {10..21})"; } >input
    lapack_tester "xeigtst$1" "${@:3}"
}

singular_values_of_lapack() {
    local rows='0 1 3 10 16 4' columns='1 3 3 16 10 16'
    [[ ! ${LONG_TESTS:-} ]] || rows='0 1 1 2 3 10 16 30 40 40 5 40' columns='1 0 2 1 3 16 10 40 30 40 40 5'
    { echo SVD: && values "$rows" && printf '%s\n' "$columns" 1 3 2 0 2 50.0 T T T 1 'SVD 16'; } >input
    lapack_tester "xeigtst$1" 6 gesvd gesdd
}

# serial_scenarios BACKEND PROGRAM
serial_scenarios() {
    local name names
    names=$("$programs/lapack/$2" --list) || check "$1/lapack/$2" false
    for name in $names; do
        check "$1/lapack/$2/$name" timeout -k 10 120 env SCALIFT_OFFLOAD=always "$programs/lapack/$2" "$name"
    done
}

# Contexts take turns on a GPU, which is slow for so many tiny calls. So there the testers pose as one job.
in_one_job() {
    [[ $SCALIFT_BACKEND = host ]] || local as_a_rank=(PMIX_NAMESPACE="$scratch" OMPI_COMM_WORLD_RANK=0 OMPI_COMM_WORLD_SIZE=24)
    "$@"
}

lapack_tests() {
    local type
    for type in s d c z; do
        check "$1/lapack/netlib/$type-blas" in_one_job blas_tester "xblat3$type" "${type}blat3.in" "$type"
        check "$1/lapack/netlib/$type-cblas" in_one_job blas_tester "x${type}cblat3" "${type}in3" "$type"
        check "$1/lapack/netlib/$type-linear" in_one_job linear_equations "$type"
        check "$1/lapack/netlib/$type-eigen" in_one_job eigenvalues "$type" SEP 1 '(sy|he)ev'{,d,x,r}
        check "$1/lapack/netlib/$type-generalized" in_one_job eigenvalues "$type" "${type^^}SG" 0 '(sy|he)gv'{,d,x} '(sy|he)gst'
        check "$1/lapack/netlib/$type-svd" in_one_job singular_values_of_lapack "$type"
    done
    serial_scenarios "$1" callers
    serial_scenarios "$1" sharing
    check "$1/lapack/wheels" serves_wheels
}

# build_named OUTPUT INTEGER GEMM CBLAS_GEMM GESV LIBRARY...: GESV is - for a library without LAPACK.
build_named() {
    local names=("-DINTEGER=$2" "-DGEMM=$3" "-DCBLAS_GEMM=$4") library paths=()
    [[ $5 = - ]] || names+=("-DGESV=$5")
    for library in "${@:6}"; do
        [[ -e $library ]] || return "$SKIP"
        paths+=("-Wl,-rpath,${library%/*}")
    done
    [[ $1 != *.so ]] || names+=(-shared)
    cc -fPIC "${names[@]}" "$source_dir/testing/lapack/named.c" -o "$1" -Wl,--no-as-needed,--disable-new-dtags "${@:6}" "${paths[@]}" -lm
}

# served_and_forwarded COPIES PROGRAM...: it runs named.c so many times.
served_and_forwarded() {
    local calls=$((2 * $1))
    through_gate "${@:2}" && expect_count "$1" '^right$' && expect_line "^scalift: dgemm calls=$calls offloaded=$calls " &&
        expect_count 0 'not served' && through_gate SCALIFT_OFFLOAD=never "${@:2}" && expect_count "$1" '^right$' &&
        expect_line "^scalift: dgemm calls=$calls offloaded=0 " && expect_count 0 '^scalift: d(getrf|getrs|trsm)'
}

python_itself=$(python3 -c 'import sys; print(sys.executable)') # and not a wrapper, which the preload would reach too
run_plug_ins='import ctypes, sys; sys.exit(sum(ctypes.CDLL(path).named_run() for path in sys.argv[1:]))'

# A wide library comes in a plug-in, where it does not hide the host back end's own.
answers_to() {
    if [[ $1 = int ]]; then
        build_named program "$@" && served_and_forwarded 1 ./program
    else
        build_named wide.so "$@" && served_and_forwarded 1 "$python_itself" -c "$run_plug_ins" ./wide.so
    fi
}

answers_in_mkl() {
    [[ ${MKLROOT:-} ]] || return "$SKIP"
    local lib=$MKLROOT/lib
    local rest=("$lib"/libmkl_{sequential,core}.so)
    export MKL_THREADING_LAYER=sequential
    answers_to int dgemm_ cblas_dgemm dgesv_ "$lib/libmkl_intel_lp64.so" "${rest[@]}" &&
        answers_to long DGEMM cblas_dgemm dgesv "$lib/libmkl_intel_ilp64.so" "${rest[@]}" &&
        answers_to long dgemm_64 cblas_dgemm_64 dgesv_64_ "$lib/libmkl_intel_lp64.so" "${rest[@]}" &&
        answers_to int dgemm cblas_dgemm DGESV "$lib/libmkl_rt.so"
}

narrow_reference=("$system_libraries"/{lapack/liblapack,blas/libblas}.so.3)
wide_reference=("$system_libraries"/{lapack64/liblapack64,blas64/libblas64}.so.3)

# Both widths have the same names here.
keeps_plug_ins_apart() {
    build_named narrow.so int dgemm_ cblas_dgemm dgesv_ "${narrow_reference[@]}" &&
        build_named wide.so long dgemm_ cblas_dgemm dgesv_ "${wide_reference[@]}" &&
        served_and_forwarded 2 "$python_itself" -c "$run_plug_ins" ./narrow.so ./wide.so
}

# The host back end computes with the program's libraries, and so needs a LAPACK as wide as its BLAS.
takes_a_wide_program() {
    build_named program long dgemm_ cblas_dgemm dgesv_ "${wide_reference[@]}" && served_and_forwarded 1 ./program &&
        build_named program long dgemm_ cblas_dgemm - "${wide_reference[1]}" &&
        record env LD_PRELOAD="$gate" SCALIFT_BACKEND=host SCALIFT_OFFLOAD=always ./program && expect_line '^right$' &&
        expect_line '^scalift: warning: dgemm runs on the CPU: .*64-bit integers'
}

# Reading its first argument as an address would crash.
leaves_a_namesake_alone() {
    echo 'double dgemm(int i, double x) { return i + x; }' >own.c && cc -shared -fPIC own.c -o libown.so &&
        echo 'double dgemm(int, double); int main(void) { return dgemm(1, 0.5) != 1.5; }' >main.c &&
        cc main.c ./libown.so -o program && through_gate ./program && expect_count 0 .
}

# Each function of MPI's that the library knows ends the program.
calls_no_mpi() {
    nm -Du "$library" | awk '$2 ~ /^MPI_/ { print "void " $2 "(void) { __builtin_trap(); }" }' >traps.c &&
        cc -shared -fPIC traps.c -o libtraps.so && build_named program int dgemm_ cblas_dgemm dgesv_ "${narrow_reference[@]}" &&
        served_and_forwarded 1 LD_PRELOAD="$PWD/libtraps.so:$gate" ./program &&
        through_gate SCALIFT_BACKEND=cuda CUDA_VISIBLE_DEVICES= SCALIFT_OFFLOAD=auto LD_PRELOAD="$PWD/libtraps.so:$gate" ./program &&
        readelf -d "$gate" >out && expect_count 0 'NEEDED.*(mpi|scalift|blas|lapack)'
}

# Rank 0 only hands out work, and so rank 1 becomes the owner.
reports_from_the_owner() {
    build_named program int dgemm_ cblas_dgemm dgesv_ "${narrow_reference[@]}" &&
        through_gate PMIX_NAMESPACE="$PWD" OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=2 ./program &&
        expect_line '^scalift: dgemm calls=2 offloaded=2 .* rank=1$'
}

explains_missing_blas() {
    cc "$source_dir/testing/lapack/named.c" "$gate" -Wl,-rpath,"${gate%/*}" -o program && ! record ./program &&
        expect_line '^scalift: error: no library provides dgemm_ .*--no-as-needed'
}

# Its products are just large enough to consider. Nothing is loaded for those of Netlib's tester.
leaves_small_calls_alone() {
    [[ -x $system_libraries/blas/xblat3d ]] || return "$SKIP"
    build_named program int dgemm_ cblas_dgemm dgesv_ "${narrow_reference[@]}" && through_gate SCALIFT_OFFLOAD=auto ./program &&
        expect_line '^scalift: dgemm calls=2 offloaded=0 .*too small to gain' &&
        expect_line '^scalift: total on rank 0: 0 of 3 calls .* s in forwarded ones \([0-9]+%\), .* s elsewhere' &&
        through_gate SCALIFT_OFFLOAD=auto LD_DEBUG=files "$system_libraries/blas/xblat3d" <"$system_libraries/blas/dblat3.in" &&
        expect_count 0 'libscalift\.so|^scalift'
}

# The names in NumPy's and SciPy's wheels, which each bring an OpenBLAS of their own.
serves_wheels() {
    PYTHONPATH=$build/pip python3 -c 'import numpy, scipy' || return "$SKIP"
    cat >wheels.py <<'END'
import numpy, scipy.linalg
a = numpy.random.default_rng(1).random((90, 70))
gram = a.T @ a
for library in numpy.linalg, scipy.linalg:
    w, z = library.eigh(gram)
    assert numpy.allclose(z * w @ z.T, gram)
    u, s, vt = library.svd(a)
    assert numpy.allclose(u.T @ u, numpy.eye(90)) and numpy.allclose(u[:, :70] * s @ vt, a)
    assert numpy.allclose(a[:70] @ library.solve(a[:70], gram), gram)
END
    through_gate PYTHONPATH="$build/pip" "$python_itself" wheels.py && expect_count 0 'not served' &&
        ran_on_the_engine d gemm syrk syevd syevr gesv && expect_line '^scalift: dgesdd calls=4 offloaded=2 '
}

library_tests() {
    local lib=$system_libraries
    check lapack/names/reference answers_to int dgemm_ cblas_dgemm dgesv_ "${narrow_reference[@]}"
    check lapack/names/openblas answers_to int dgemm_ cblas_dgemm dgesv_ "$lib/libopenblas.so.0"
    check lapack/names/openblas-wide answers_to long dgemm_ cblas_dgemm dgesv_ "$lib/libopenblas64.so.0"
    check lapack/names/blis answers_to int dgemm_ cblas_dgemm - "$lib/blis-serial/libblas.so.3"
    check lapack/names/mkl answers_in_mkl
    check lapack/names/plug-ins keeps_plug_ins_apart
    check lapack/names/namesake leaves_a_namesake_alone
    check lapack/names/wide-program takes_a_wide_program
    check lapack/small-calls leaves_small_calls_alone
    check lapack/report-from-owner reports_from_the_owner
    check lapack/no-mpi calls_no_mpi
    check lapack/no-blas explains_missing_blas
}
