# shellcheck shell=bash disable=SC2154
# The installed library as users meet it: preloaded, relinked, and under Python. Sourced by testing/suite.

# shellcheck source=testing/suites/wide.sh
. "$source_dir/testing/suites/wide.sh"

linking=$build/testing/linking
load_privately='import ctypes, os, sys; sys.exit(ctypes.CDLL(sys.argv[1], os.RTLD_LOCAL).plain_run(b"finalize"))'

# reports GEMM_COUNTS GEMR2D_COUNTS [NAME=VALUE]... PROGRAM...: each call is counted once, whoever serves it.
reports() {
    record launch 3 SCALIFT_REPORT=1 "${@:3}" || { cat out; return 1; }
    expect_line '^right$' && expect_line "^scalift: pdgemm calls=1 offloaded=$1 " &&
        expect_line "^scalift: pdgemr2d calls=1 offloaded=$2 backend=none device_calls=0 bus_bytes=0 peer_bytes=0 "
}

readonly FORWARDED='0 backend=none device_calls=0'

serves_and_forwards() {
    reports "1 backend=$SCALIFT_BACKEND device_calls=1" 1 SCALIFT_OFFLOAD=always "$@" &&
        reports "$FORWARDED" 0 "$@" && expect_count 3 '^scalift' && expect_count 2 ' rank=0 ' &&
        expect_line '^scalift: total on rank 0: 0 of 2 calls served, 0 on a device; 0 s in served calls'
}

relative_preload() {
    ln -s "$build/.libs" lib && serves_and_forwards LD_PRELOAD=lib/libscalift.so "$linking/plain"
}

ends_cleanly() {
    OMPI_MCA_orte_allowed_exit_without_sync=1 PRTE_MCA_allowed_exit_without_sync=1 \
        reports "1 backend=$SCALIFT_BACKEND device_calls=1" 1 SCALIFT_OFFLOAD=always "$linking/relinked" "$1"
}

ring_is_private_and_dies_with_the_job() {
    record launch 3 SCALIFT_OFFLOAD=always "$linking/relinked" killed
    # The leading 1 says that the segment is marked for removal.
    expect_line '^ring [0-9]+ 1600$' || return 1
    local id
    id=$(awk '$1 == "ring" { print $2 }' out)
    for _ in {1..100}; do
        awk -v id="$id" '$2 == id { exit 1 }' /proc/sysvipc/shm && return 0
        sleep 0.1
    done
    return 1
}

linking_tests() {
    check "$1/linking/preloaded" relative_preload
    check "$1/linking/relinked" serves_and_forwards "$linking/relinked"
    check "$1/linking/python-preloaded" serves_and_forwards LD_PRELOAD="$library" \
        python3 -c "$load_privately" "$linking/.libs/plain-module.so"
    check "$1/linking/python-relinked" serves_and_forwards LD_LIBRARY_PATH="$build/.libs:${LD_LIBRARY_PATH:-}" \
        python3 -c "$load_privately" "$linking/.libs/relinked-module.so"
    wide_tests "$1"
    check "$1/linking/blacs-exit" ends_cleanly blacs_exit
    check "$1/linking/exit-without-finalize" ends_cleanly exit
    check "$1/linking/killed" ring_is_private_and_dies_with_the_job
    [[ $1 = host ]] || check cuda/info launch 4 "$build/scalift-info" --require-gpu
    check "$1/bench" bench_checks_results
    [[ $1 = cuda ]] || check host/bench/multi-gpu bench_compares_ways
    check "$1/examples/asynchronous_chain" chain_does_not_wait
    check "$1/examples/orthogonalize" native_example orthogonalize syrk 1 'orthonormal to'
    check "$1/examples/resident_solve" with_fortran native_example resident_solve syrk 1 'solution is right to'
    check "$1/examples/conjugate_gradient" with_fortran native_example conjugate_gradient gemv '[0-9]+' 'solution is right to'
    check "$1/examples/tensor_parallel" native_example tensor_parallel matmul 2 'output is right to'
    check "$1/fortran-module" with_fortran launch 1 "$build/testing/native/fortran_module"
    check "$1/fortran-mistakes" with_fortran launch 3 "$build/testing/native/fortran_mistakes"
}

# native_example PROGRAM OPERATION CALLS TEXT
native_example() {
    record launch 3 SCALIFT_REPORT=1 "$build/examples/$1" || { cat out; return 1; }
    expect_line "$4" && expect_line "^scalift: scalift_$2 calls=($3) offloaded=\\1 backend=$SCALIFT_BACKEND"
}

chain_does_not_wait() {
    record launch 1 SCALIFT_LOG_LEVEL=path "$build/examples/asynchronous_chain" || { cat out; return 1; }
    expect_line 'x is orthogonal' && expect_count 17 'without waiting'
}

bench_checks_results() {
    record launch 4 SCALIFT_OFFLOAD=always "$build/scalift-bench" --repeats 1 dgemm:TN:90x80x70 --grid 1X4 --beta 2 \
        --offset 3 --block 7 ZHEMM:ru:60x50 ctrsm:RUC:70 strmm:64 zher2k:UC:50x40 dsyrk:80 ztranc:30x70 dgemr2d:-:99 \
        --offset 0 zpotrf:U:70 sgesv:60x5 dsyevd:50 cheevd:U:40 &&
        expect_count 8 'stock=.* ok$' && expect_count 12 ' ok$' && expect_count 12 'calls=([0-9]+) offloaded=\1 ' || return 1
    runs 2 SCALIFT_OFFLOAD=always SCALIFT_MATH=' TF32' "$build/scalift-bench" --repeats 1 sgemm:512 && expect_line ' ok$' &&
        runs 2 "$build/scalift-bench" --repeats 1 --sweep 64 && expect_line '^sweep: [0-9]+ cases' || return 1
    ! record launch 2 "$build/scalift-bench" dgemm:64 dgemm:NX:64 && expect_line "'dgemm:NX:64': an option letter" &&
        expect_count 0 'scalift='
}

bench_compares_ways() {
    record launch 4 SCALIFT_RANKS_PER_DEVICE=2 "$build/scalift-bench" --repeats 0 --no-stock --multi-gpu 300 \
        --set ' offload = Always' dsyrk:9 && expect_count 10 ' ok$' && expect_line '^  \[.* with cuSOLVERMp' &&
        expect_line '^  \[.* on several GPUs' && expect_line '^  \[.* in passes' &&
        expect_line '^scalift: pdsyrk calls=1 offloaded=1 ' || return 1
    ! record launch 2 "$build/scalift-bench" --set cusolvermp=often && expect_line 'CUSOLVERMP must be auto, always or never' &&
        ! record launch 2 "$build/scalift-bench" --set backend=host && expect_line "name is 'backend', and must be OFFLOAD"
}

falls_back_without_gpu() {
    reports "$FORWARDED" 1 SCALIFT_OFFLOAD=always CUDA_VISIBLE_DEVICES= "$linking/relinked" &&
        expect_line '^scalift: warning: pdgemm runs on the CPU: no usable GPU'
}

# finishes_when_cramped SPARE_MIB at-once|later OFFLOAD
finishes_when_cramped() {
    TEST_SECONDS=60 runs 2 SCALIFT_BACKEND=host "SCALIFT_OFFLOAD=$3" SCALIFT_REPORT=1 LD_PRELOAD="$library" "$linking/cramped" "$1" "$2" &&
        expect_line '^right$'
}

# OpenBLAS's buffer and the ring do not both fit in the first two of these, and do in the last.
leaves_room_for_blas() {
    finishes_when_cramped 150 at-once auto && finishes_when_cramped 230 at-once auto &&
        expect_line '^scalift: pdsyevd calls=1 offloaded=0 ' && finishes_when_cramped 230 at-once always &&
        finishes_when_cramped 500 at-once auto && expect_line '^scalift: pdsyevd calls=1 offloaded=1 '
}

gives_back_what_it_kept() {
    finishes_when_cramped 230 later auto && expect_line '^scalift: pdgemm calls=[0-9]+ offloaded=1 '
}

falls_back_without_modules() {
    cp "$library" . && reports "$FORWARDED" 1 SCALIFT_OFFLOAD=always LD_PRELOAD=./libscalift.so "$linking/plain" &&
        expect_line '^scalift: warning: pdgemm runs on the CPU: no usable GPU'
}

warns_of_bad_settings() {
    reports "$FORWARDED" 0 SCALIFT_OFFLOAD=$'some\ntimes %s' SCALIFT_REPROT=1 "$linking/relinked" &&
        expect_line "^scalift: warning: SCALIFT_OFFLOAD must be auto, always, never or repeatable, not 'some\\?times %s'" &&
        expect_line '^scalift: warning: .*SCALIFT_REPROT.*SCALIFT_REPORT'
}

# The ranks write their warnings straight to the file, because mpirun would mix up so many lines.
# shellcheck disable=SC2016
tells_slips_from_a_sites_names() {
    local sites=(ROOT DIR HOME PATH PREFIX BASE VERSION VER BIN LIB LIBS LIBDIR LIBRARY_PATH INC INCLUDE INCLUDE_DIR MAN MANPATH DOC
        DATA ARCH CFLAGS LDFLAGS MODULE MODULE_FILE INSTALL_DIR ROOT_DIR SHLIB SRC REPO MPI COMPILER CUDA_VERSION LICENSE_FILE)
    local slips=(OFLOAD OFFLAOD offload RPEROT REPORTFILE REPORT_PATH MAHT MATHS LOG LOGLEVEL LOG_PATH MEMORY GPU_MEMORY DEVICE_MEM
        DEVICE_POINTER EIGEN_SOLVER CUSOLVER BACK_END VERBOSE)
    sites=("${sites[@]/#/SCALIFT_}") slips=("${slips[@]/#/SCALIFT_}")
    runs 2 "${sites[@]/%/=/opt/scalift}" "$linking/relinked" && expect_count 0 scalift &&
        runs 2 "${slips[@]/%/=1}" sh -c 'exec "$@" 2>>errors' - "$linking/relinked" &&
        expect_count ${#slips[@]} '^scalift: warning: ignoring unknown setting'
}

warns_from_any_rank() {
    # shellcheck disable=SC2016
    runs 3 sh -c '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" = 0 ] || export SCALIFT_MATH=fast; exec "$0"' "$linking/relinked" &&
        expect_line '^scalift: warning: SCALIFT_MATH must be'
}

# The program leaves its folder before its first call.
keeps_the_meaning_of_paths() {
    runs 3 SCALIFT_REPORT_FILE=report SCALIFT_LOG_FILE=log SCALIFT_LOG_LEVEL=path "$linking/relinked" && [[ -s report && -s log ]]
}

# In Turkish, i and I are not the same letter, and numbers have a decimal comma.
ignores_the_locale() {
    localedef -i tr_TR -f UTF-8 "$PWD/tr_TR.UTF-8" || return "$SKIP"
    runs 3 LOCPATH="$PWD" LC_ALL=tr_TR.UTF-8 SCALIFT_BACKEND=host SCALIFT_OFFLOAD=ALWAYS SCALIFT_DEVICE_MEMORY=2GiB SCALIFT_TRANSPORT=MPI \
        SCALIFT_MATH=NATIVE SCALIFT_REPORT=1 "$linking/relinked" && expect_line '^right$' && expect_count 0 'warning|[0-9],[0-9]' &&
        expect_line '^scalift: pdgemm calls=1 offloaded=1 '
}

# on_one_rank RANK NAME=VALUE PROGRAM...: of three.
on_one_rank() {
    # shellcheck disable=SC2016
    TEST_SECONDS=60 runs 3 SCALIFT_BACKEND="${SCALIFT_BACKEND:-host}" SCALIFT_REPORT=1 \
        sh -c '[ "$OMPI_COMM_WORLD_RANK$PMI_RANK" != "$0" ] || export "$1"; shift; exec "$@"' "$@" && expect_line '^right$'
}

outlives_a_missing_preload() {
    local preload=$library${yield:+:$yield}
    # shellcheck disable=SC2016
    on_one_rank 1 "ONE_RANKS=LD_PRELOAD=${yield:-}" sh -c 'exec env "LD_PRELOAD=$0" SCALIFT_OFFLOAD=always $ONE_RANKS "$1"' "$preload" "$linking/plain" &&
        expect_line '^scalift: warning: .* not preloaded on all ranks' &&
        expect_line '^scalift: pdgemm calls=1 offloaded=0 .*not served: some ranks run without Scalift'
}

shares_the_settings_of_one_rank() {
    on_one_rank 0 SCALIFT_OFFLOAD=always "$linking/relinked" && expect_line '^scalift: pdgemm calls=1 offloaded=1 ' &&
        on_one_rank 2 SCALIFT_OFFLOAD=always "$linking/relinked" && expect_line '^scalift: pdgemm calls=1 offloaded=1 ' &&
        SCALIFT_OFFLOAD=always on_one_rank 1 SCALIFT_OFFLOAD=never "$linking/relinked" && expect_line '^scalift: pdgemm calls=1 offloaded=0 ' &&
        on_one_rank 1 SCALIFT_DEVICE_POINTERS=1 "$linking/relinked" && expect_line '^scalift: pdgemm calls=1 offloaded=0 '
}

# A program that calls nothing, and so gets no note for the texts of ELPA, ELSI and DLA-Future in it.
explains_silence() {
    cat >silent.c <<'END'
#include <mpi.h>
const char *const texts[] = {"ELPA: Error API version ", "elsi_solve_elpa_real", "dlaf:print-config"};
int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }
END
    $(make_variable CC) silent.c -o silent &&
        runs 3 SCALIFT_REPORT=1 SCALIFT_REPORT_FILE='my "report"' LD_PRELOAD="$library" sh -c '/bin/true; ./silent' &&
        expect_count 2 '^scalift' && expect_line 'no call was intercepted. The likely causes' &&
        json "report['format'] == 1 and not report['routines'] and len(report['notes']) == 1"
}

# The probe of the suite itself, with a driver that has a GPU and a library without its modules.
notices_a_broken_module() {
    grep -q 'HAVE_CUDA 1' "$build/config.h" || return "$SKIP"
    echo 'int cuInit(unsigned x) { return x; } int cuDeviceGetCount(int *n) { return !(*n = 1); }' >driver.c &&
        cc -shared -fPIC driver.c -o libcuda.so.1 && cp "$build/.libs/libscalift-open.so" . || return 1
    record launch 1 SCALIFT_BACKEND=cuda LD_PRELOAD=./libscalift-open.so LD_LIBRARY_PATH="$PWD:${LD_LIBRARY_PATH:-}" "$build/testing/level3/differential" 0 5 gemm
    (($? == 1))
}

logs_to_a_file() {
    reports "$FORWARDED" 0 SCALIFT_LOG_LEVEL=' Arguments' SCALIFT_LOG_FILE="$PWD/my %s log" "$linking/relinked" && mv 'my %s log' out &&
        expect_count 3 '^scalift\[[0-9]+\] pdgemm: forwarded: it is too small' && expect_count 3 'pdgemr2d: m=[0-9]+ .* desca=\[1,'
}

logs_on_when_the_disk_is_full() {
    runs 3 SCALIFT_LOG_LEVEL=path SCALIFT_LOG_FILE=/dev/full "$linking/relinked" && expect_line '^right$' &&
        expect_line '^scalift: warning: the log goes on in stderr, .*No space left' && expect_count 6 '^scalift\[[0-9]+\] pdgem(m|r2d): forwarded'
}

is_silent_by_default() {
    record launch 2 "$linking/relinked" && [[ $(<out) = right ]]
}

explains_missing_scalapack() {
    ! record "$linking/orphan" && expect_line '^scalift: error: no ScaLAPACK provides .*--no-as-needed'
}

exported() { nm -D --defined-only "$1" | awk '$2 != "A" { print $3 }' | sort; }

# Each name is public, ELPA's, COSMA's, or a spelling of one of ScaLAPACK's.
exports_only_its_names() {
    local scalapack
    scalapack=$(ldd "$linking/plain" | awk '/scalapack/ { print $3; exit }')
    bare() { exported "$1" | sed 's/@.*//; s/_*$//' | tr '[:upper:]' '[:lower:]' | sort -u; }
    comm -23 <(bare "$library") <(bare "$scalapack") | grep -Ev '^(scalift_|cosma_p.gemm$|(__elpa_impl_mod_)?elpa_)' >out
    expect_count 0 . && readelf -d "$library" >out && expect_count 0 'NEEDED.*(cuda|cublas|scalapack)' &&
        expect_line 'SONAME.*\[libscalift.so.0\]'
}

keeps_its_names() {
    # shellcheck source=testing/suites/exports.sh
    . "$source_dir/testing/suites/exports.sh"
    diff <(sort -u <(released_names) <(declared_names)) <(exported "$library")
}

# json EXPRESSION: about the `report`, and its first routine's entry `first`.
json() {
    python3 -c "import json, sys; report = json.load(open(sys.argv[1])); first = (report['routines'] or [None])[0]; assert $1, report" 'my "report"'
}

reports_in_json() {
    launch 3 SCALIFT_BACKEND=host SCALIFT_OFFLOAD=always SCALIFT_REPORT_FILE="$PWD/my \"report\"" "$linking/relinked" &&
        json "first['name'] == 'pdgemm' and first['device_calls'] == 1 and first['bus_bytes'] == 2 * 72 * 72 * 8" &&
        json "abs(first['tflops'] * first['seconds'] * 1e12 / 72**3 - 2) < 1e-3 and report['estimated_saving_seconds'] is None" &&
        record launch 3 SCALIFT_REPORT_FILE="$PWD/my \"report\"" "$linking/relinked" && [[ $(<out) = right ]] &&
        json "first['not_served'] == {'it is too small to gain': 1}" &&
        record launch 3 SCALIFT_REPORT_FILE="$PWD/absent/report" "$linking/relinked" &&
        expect_line 'warning: .*cannot be written' && expect_line '^scalift: pdgemm calls=1 .* \[1 not served: it is too small to gain\]$'
}

keeps_earlier_reports() {
    local path=$PWD/'my "report"' program=$'./j\xc3\xb6b \xff'
    export SCALIFT_REPORT_FILE=$path
    cp "$linking/plain" "$program" && runs 1 LD_PRELOAD="$library" "$program" && chmod 600 "$path" && cp "$path" first &&
        json "report['program'].endswith('/j\xf6b \xff') and report['earlier_report'] is None" &&
        runs 1 LD_PRELOAD="$library" "$program" && [[ $(<out) = right && $(stat -c %a "$path~1") = 600 ]] && cmp first "$path~1" &&
        json "report['earlier_report'].endswith('~1') and first['calls'] == 1" && cp "$path" second &&
        runs 1 "$linking/relinked" && expect_line '^scalift: note: .* report of another program, which is now in .*~2' &&
        cmp second "$path~2" && json "report['program'].endswith('relinked')" &&
        runs 1 SCALIFT_REPORT_FILE=/dev/full "$linking/relinked" && expect_line 'report follows here, .*No space left'
}

helpers_leave_the_report() {
    export SCALIFT_REPORT_FILE=report SCALIFT_BACKEND=host
    echo 'int MPI_Init(int *, char ***), MPI_Finalize(void); int main(void) { return MPI_Init(0, 0) || MPI_Finalize(); }' >helper.c &&
        $(make_variable CC) helper.c -o helper && runs 1 "$linking/relinked" && cp report jobs || return 1
    runs 1 "$build/scalift-info" && expect_count 0 '^scalift:' && [[ ! -e report~1 ]] &&
        runs 1 "$build/scalift-info" --check && expect_line '^scalift: note: this report is in .*~1' && grep -q pdsyevd report~1 &&
        runs 1 LD_PRELOAD="$library" ./helper && expect_line '^scalift: note: this report is in .*~2' && cmp report jobs
}

# One job waits at its start until the other has ended.
keeps_concurrent_reports() {
    export SCALIFT_REPORT_FILE=report SCALIFT_BACKEND=host
    local run="import ctypes; ctypes.CDLL('$linking/.libs/plain-module.so').plain_run(b'finalize')"
    mkfifo started ended
    runs 1 SCALIFT_OFFLOAD=always LD_PRELOAD="$library" python3 -c "open('started', 'w').close(); open('ended').read(); $run" &
    local waiting=$!
    timeout 60 cat started && launch 1 LD_PRELOAD="$library" python3 -c "$run" && timeout 60 tee ended </dev/null
    wait "$waiting" && expect_line '^scalift: note: .* a job that ran at the same time, which is now in .*~1' &&
        grep -q '"pdgemm", "calls": 1, "offloaded": 1' report && grep -q '"pdgemm", "calls": 1, "offloaded": 0' report~1
}

# Builds ./program, which starts ELPA and then gives each rank a grid of its own.
build_idle_elpa() {
    local flags
    read -ra flags <<<"$(make_variable ELPA_CFLAGS) $(make_variable ELPA_LIBS) $(make_variable SCALAPACK_LIBS)"
    $(make_variable CC) -o program "$source_dir/testing/linking/idle_elpa.c" "${flags[@]}"
}

# Each of six ranks has a grid of its own.
prints_few_reports() {
    build_idle_elpa &&
        runs 6 SCALIFT_REPORT=1 SCALIFT_REPORT_FILE='my "report"' LD_PRELOAD="$library" ./program &&
        expect_count 4 '^scalift: total on rank [0-3]:' && expect_count 4 '^scalift: total' &&
        expect_line '^scalift: note: from rank 4 on' && [[ -s 'my "report".5' ]] &&
        json "0 < report['forwarded_seconds'] < report['wall_seconds'] and report['served_seconds'] == 0"
}

# The example falls back to a handle for the CPU.
names_what_really_ran() {
    runs 2 CUDA_VISIBLE_DEVICES= SCALIFT_REPORT=1 SCALIFT_LOG_LEVEL=path SCALIFT_REPORT_FILE='my "report"' "$build/examples/orthogonalize" &&
        expect_line '^scalift: scalift_syrk calls=1 offloaded=1 backend=host device_calls=0 bus_bytes=0 peer_bytes=0 ' &&
        expect_line 'calls served, 0 on a device' && expect_count 2 'scalift_syrk: served by host on 2 rank' &&
        expect_count 0 'backend=cuda|served by cuda' &&
        json "all(r['backend'] in ('host', 'none') and r['device_calls'] == r['bus_bytes'] == 0 for r in report['routines'])" &&
        json "any(r['backend'] == 'host' for r in report['routines'])"
}

estimates_without_gpu() {
    launch 2 CUDA_VISIBLE_DEVICES= SCALIFT_OFFLOAD=always SCALIFT_REPORT=1 SCALIFT_REPORT_FILE='my "report"' LD_PRELOAD="$library" \
        "$build/examples/four_routines" 500 >out 2>&1 && expect_line '^scalift: estimate: .* not a measurement' &&
        json "first['not_served'] == {'no usable GPU': 1}" &&
        json "0 <= report['estimated_saving_seconds'] <= sum(routine['seconds'] for routine in report['routines'])"
}

example_is_right() {
    record launch 4 SCALIFT_BACKEND=host SCALIFT_OFFLOAD=always SCALIFT_REPORT=1 LD_PRELOAD="$library" \
        "$build/examples/four_routines" 300 && expect_count 4 'calls=([0-9]+) offloaded=\1 '
}

# bound POLICY SCENARIO [NAME=VALUE]...
bound() {
    [[ -f $build/.libs/libscalift-openmp.so ]] || return "$SKIP"
    OMPI_MCA_hwloc_base_binding_policy=none launch 1 SCALIFT_BACKEND=host OMP_PLACES=threads "OMP_PROC_BIND=$1" {OMP,OPENBLAS}_NUM_THREADS=2 "${@:3}" \
        "$build/testing/process/binding" "$2"
}

deviceless_tests() {
    check fallback/no-gpu falls_back_without_gpu
    check fallback/little-room leaves_room_for_blas
    check fallback/room-shrinks gives_back_what_it_kept
    check fallback/no-modules falls_back_without_modules
    check fallback/no-scalapack explains_missing_scalapack
    check settings/warnings warns_of_bad_settings
    check settings/site-names tells_slips_from_a_sites_names
    check settings/any-rank warns_from_any_rank
    check settings/paths keeps_the_meaning_of_paths
    check settings/locale ignores_the_locale
    check settings/one-rank shares_the_settings_of_one_rank
    check fallback/missing-preload outlives_a_missing_preload
    check fallback/broken-module notices_a_broken_module
    check report/silence explains_silence
    check settings/log logs_to_a_file
    check settings/full-disk logs_on_when_the_disk_is_full
    check settings/silence is_silent_by_default
    check report/json reports_in_json
    check report/earlier keeps_earlier_reports
    check report/helpers helpers_leave_the_report
    check report/concurrent keeps_concurrent_reports
    check report/many-grids with_elpa prints_few_reports
    check report/cpu-handle names_what_really_ran
    check report/estimate with_fortran estimates_without_gpu
    check binding/linked-openmp bound true with-openmp LD_PRELOAD=libgomp.so.1
    check binding/loaded-openmp bound spread with-openmp
    check binding/one-place bound master with-openmp
    check binding/llvm-openmp bound true with-llvm-openmp
    check binding/no-openmp bound true without-openmp
    check symbols/only exports_only_its_names
    check symbols/all keeps_its_names
    check example with_fortran example_is_right
}
