# shellcheck shell=bash disable=SC2154
# The installation under a cluster's own tools: a real Slurm with two nodes, and Lmod. Sourced by installed.sh.

two_on_each=(--nodes 2 --ntasks-per-node 2)

# in_slurm COMMAND...
in_slurm() {
    record timeout -k 10 120 "$source_dir/testing/slurm" env SCALIFT_OFFLOAD=always SCALIFT_REPORT=1 ${yield:+"LD_PRELOAD=$yield"} \
        OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 "$@" </dev/null || { local status=$?; cat out; return "$status"; }
}

# as_batch_job SBATCH_ARGUMENT...: sbatch --wait would look only after ten seconds.
as_batch_job() {
    # shellcheck disable=SC2016
    in_slurm bash -c 'sbatch --quiet --output job.out --error job.errors "$@" || exit
        while [[ $(squeue --noheader) ]]; do sleep 0.2; done
        cat job.out job.errors && scontrol show job | grep -q JobState=COMPLETED' - "$@"
}

build_neighbours() {
    local flags
    read -ra flags <<<"$(make_variable LAPACK_LIBS)"
    "mpicc.$family" -D_GNU_SOURCE -I"$source_dir/src" -o neighbours "$source_dir"/{testing/process/neighbours,src/support/launcher}.c \
        "${flags[@]}" -lm
}

build_plain() { "mpicc.$family" -o program "$source_dir/testing/linking/plain.c" "-lscalapack-$family"; }

# found_each_other JOBS: each has two ranks on each node, of which the first owns the device.
found_each_other() {
    local rank roles=(owner guest)
    for rank in 0 1 2 3; do
        expect_count "$1" "^${roles[rank % 2]} on node$((rank / 2 + 1)): rank $rank of 4, $((rank % 2)) on its node\$" || return 1
    done
    expect_count 0 '^scalift: (warning|error)'
}

# Data cross between the nodes, so there are two teams.
served_on_two_nodes() {
    expect_line '^right$' && expect_line '^scalift: pdgemm calls=1 offloaded=1 backend=host .* peer_bytes=[1-9]' &&
        expect_count 0 '^scalift(-run)?: (warning|error|note)'
}

# serves_under_srun PLUGIN: with scalift-run inside srun, and outside it.
serves_under_srun() {
    local srun=(srun "--mpi=$1" "${two_on_each[@]}")
    build_plain && in_slurm "${srun[@]}" scalift-run ./program && served_on_two_nodes &&
        in_slurm scalift-run "${srun[@]}" ./program && served_on_two_nodes
}

# keeps_jobs_apart PLUGIN [mpi]: two jobs run at once on the same nodes.
keeps_jobs_apart() {
    build_neighbours || return 1
    # shellcheck disable=SC2016
    in_slurm sh -c '"$@" >first & "$@" >second && wait $! && cat first second' - \
        srun "--mpi=$1" "${two_on_each[@]}" scalift-run ./neighbours 8 "${@:2}" && found_each_other 2
}

# As under Apptainer, each rank has a parent of its own, whose environment says nothing of the job.
finds_ranks_behind_a_runtime() {
    # shellcheck disable=SC2016
    build_neighbours && in_slurm srun --mpi=none "${two_on_each[@]}" bash -c 'export -p >"variables$SLURM_PROCID"
        exec env -i bash -c ". ./variables$SLURM_PROCID && scalift-run ./neighbours 4; exit"' && found_each_other 1
}

# Slurm's variables then describe the script and MPI's daemons, and not the ranks.
runs_mpirun_in_a_job() {
    build_neighbours && as_batch_job "${two_on_each[@]}" --wrap "${mpirun[*]} scalift-run ./neighbours 4 mpi" && found_each_other 1
}

# It must count as a job of one process, whose BLAS has all the threads.
runs_a_serial_program_in_a_job() {
    build_neighbours && as_batch_job --cpus-per-task 4 --wrap 'scalift-run ./neighbours 1' &&
        expect_line '^owner on node[12]: rank -1 of 1, -1 on its node$' && expect_line '^scalift: dgemm calls=1 offloaded=1 '
}

# shellcheck disable=SC2016,SC2317
runs_the_manuals_job() {
    command -v modulecmd >/dev/null || return "$SKIP"
    module() { eval "$(modulecmd bash "$@")"; }
    export -f module
    sed -n '/^```bash$/,/^```$/{/^```/!p}' "$source_dir/docs/clusters.md" | sed "s|DIR|$home|" >job.sh && build_plain &&
        PATH=${PATH#*:} as_batch_job --ntasks-per-node 2 job.sh && served_on_two_nodes
}

# LMOD_CMD is Lmod's own variable for its program.
loads_with_lmod() {
    [[ -x ${LMOD_CMD:-} ]] || return "$SKIP"
    HOME=$PWD loads_as_a_module "$LMOD_CMD"
}

cluster_tests() {
    local family
    check slurm/slow/openmpi/pmix under openmpi serves_under_srun pmix
    check slurm/slow/mpich/pmi2 under mpich serves_under_srun pmi2
    check slurm/slow/two-jobs/pmix under openmpi keeps_jobs_apart pmix mpi
    check slurm/slow/two-jobs/pmi2 under mpich keeps_jobs_apart pmi2 mpi
    check slurm/slow/two-jobs/without-mpi under openmpi keeps_jobs_apart none
    check slurm/slow/behind-a-runtime under openmpi finds_ranks_behind_a_runtime
    for family in openmpi mpich; do
        check "slurm/slow/$family/mpirun" under "$family" runs_mpirun_in_a_job
    done
    check slurm/slow/serial under openmpi runs_a_serial_program_in_a_job
    check slurm/slow/manual under openmpi runs_the_manuals_job
    check installed/loads-with-lmod installed loads_with_lmod
}
