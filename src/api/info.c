/* The installation and the machine: versions, and a description for people to read. */
#include "config.h"

#include "api/communicator.h"

#include "grid/assignment.h"
#include "grid/teams.h"
#include "pipeline/solver_session.h"
#include "support/log.h"
#include "support/settings.h"

int scalift_version(void)
{
    return SCALIFT_VERSION;
}

_Static_assert((int)SCALIFT_LIBRARY_NCCL == LIBRARY_NCCL, "the libraries have the back end's numbers");

scalift_status scalift_get_library_version(scalift_library library, int *major, int *minor, int *patch)
{
    if (!REQUIRE((unsigned)library < LIBRARY_COUNT, "library is %d, which is no scalift_library", library) ||
        !REQUIRE_POINTER(major) || !REQUIRE_POINTER(minor) || !REQUIRE_POINTER(patch))
        return SCALIFT_INVALID_VALUE;
    fault fault = {0};
    library_version found;
    const backend *cuda = backend_load(BACKEND_CUDA, &fault);
    if (cuda && cuda->version_of((library_id)library, &found, &fault))
        *major = found.major, *minor = found.minor, *patch = found.patch;
    return outcome_of(__func__, &fault);
}

static void print_build(FILE *file)
{
    char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_MUST(MPI_Get_library_version, mpi, &(int){0});
    fprintf(file, "Scalift %s\n\nBuild\n  MPI        %.*s\n%s\nSettings\n", PACKAGE_VERSION,
            (int)strcspn(mpi, ",\n"), mpi, BUILD_SUMMARY);
    settings_describe(file);
}

/* As nvidia-smi starts it. */
static void print_identity(FILE *file, device_id id)
{
    fprintf(file, "GPU-%02x%02x%02x%02x", id.bytes[0], id.bytes[1], id.bytes[2], id.bytes[3]);
}

static void print_devices(FILE *file)
{
    fault why = {0};
    const device_list *all = visible_devices(settings_get()->backend, &why);
    fputs("\nDevices that the first rank sees\n", file);
    for (int i = 0; i < all->count; i++) {
        fputs("  ", file);
        print_identity(file, all->ids[i]);
        fprintf(file, "  %s\n", all->names[i]);
    }
    make_printable(why.detail);
    if (failed(&why))
        fprintf(file, "  No GPU is usable: %s\n", why.detail);
    fault absence = {0};
    bool is_there = find_cusolvermp(settings_get()->backend, &absence);
    make_printable(absence.detail);
    fprintf(file, "  cuSOLVERMp is %s%s\n", is_there ? "there" : "not there: ", absence.detail);
}

typedef struct {
    char node[MPI_MAX_PROCESSOR_NAME];
    device_id device;
    int team, position, threads;
    fault fault;
} seating;

static void print_seating(FILE *file, int rank, seating *s, bool has_teams)
{
    fprintf(file, "  %-5d %-16s ", rank, s->node);
    make_printable(s->fault.detail);
    if (!has_teams) {
        fprintf(file, "CPU only: %s\n", failed(&s->fault) ? s->fault.detail : "another rank has no GPU");
        return;
    }
    print_identity(file, s->device);
    fprintf(file, "  team %d, %s, %d thread(s) for copies\n", s->team, s->position ? "member" : "leader",
            s->threads);
}

scalift_status scalift_print_info(MPI_Comm comm, FILE *file)
{
    if (!adopt_communicator(__func__, "comm", &comm))
        return SCALIFT_INVALID_VALUE;
    seating own = {0};
    grid all = {.cols = 1};
    MPI_MUST(MPI_Comm_dup, comm, &all.comm);
    MPI_MUST(MPI_Comm_rank, all.comm, &all.rank);
    MPI_MUST(MPI_Comm_size, all.comm, &all.size);
    MPI_MUST(MPI_Get_processor_name, own.node, &(int){0});
    teams_form(&all, settings_get()->backend, NULL, settings_get()->ranks_per_device, &own.fault);
    if (all.teams) {
        own.device = all.teams->device;
        own.team = all.teams->mine, own.position = all.teams->position,
        own.threads = all.teams->copiers.count;
    }
    bool prints = all.rank == 0 && file;
    if (prints) {
        settings_warn();
        print_build(file);
        print_devices(file);
        fputs("\nRanks\n", file);
    }
    if (all.rank)
        MPI_MUST(MPI_Ssend, &own, sizeof own, MPI_BYTE, 0, 0, all.comm);
    for (int rank = 0; all.rank == 0 && rank < all.size; rank++) {
        if (rank)
            MPI_MUST(MPI_Recv, &own, sizeof own, MPI_BYTE, rank, 0, all.comm, MPI_STATUS_IGNORE);
        if (prints)
            print_seating(file, rank, &own, all.teams);
    }
    teams_free(all.teams);
    MPI_MUST(MPI_Comm_free, &all.comm);
    if (!REQUIRE(all.rank || file, "file is null"))
        return SCALIFT_INVALID_VALUE;
    return SCALIFT_SUCCESS;
}
