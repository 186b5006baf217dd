/* A node with four GPUs under a batch system, which gives each task a cgroup of its own. Runs on 16 ranks.
 * The functions here that are not static take the place of the library's or libc's. */
#include "../support/harness.h"

#include "grid/teams.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { GPUS = 4 };
static char *files[GPUS] = {"/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia2", "/dev/nvidia3"};
static unsigned allowed = (1 << GPUS) - 1;
static int surveys;

int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found)
{
    if (strcmp(pattern, "/dev/nvidia[0-9]*") != 0)
        return REAL(glob)(pattern, flags, on_error, found);
    *found = (glob_t){.gl_pathc = GPUS, .gl_pathv = files};
    return 0;
}

void globfree(glob_t *found)
{
    if (found->gl_pathv != files)
        REAL(globfree)(found);
}

int access(const char *path, int mode)
{
    for (int i = 0; i < GPUS; i++)
        if (strcmp(path, files[i]) == 0)
            return allowed >> i & 1 ? 0 : -1;
    return REAL(access)(path, mode);
}

FILE *fopen(const char *path, const char *mode)
{
    static char cgroup[40];
    if (strcmp(path, "/proc/self/cgroup") != 0)
        return REAL(fopen)(path, mode);
    return fmemopen(cgroup, (size_t)snprintf(cgroup, sizeof cgroup, "0::/step_0/task_%d\n", getpid()), "r");
}

static bool list(device_list *found, fault *fault)
{
    (void)fault;
    surveys++;
    *found = (device_list){0};
    for (int i = 0; i < GPUS; i++)
        if (allowed >> i & 1)
            found->ids[found->count++].bytes[0] = (unsigned char)i;
    return true;
}

const backend *backend_load(int64_t which, fault *fault)
{
    (void)which, (void)fault;
    static const backend lister = {.list = list};
    return &lister;
}

/* Every fourth rank, whose numbers on the node would all pick the same GPU. */
static void expect_even_teams(int expected_surveys)
{
    MPI_Comm comm;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank % GPUS ? MPI_UNDEFINED : 0, 0, &comm);
    surveys = 0;
    fault fault = {0};
    grid *g = comm == MPI_COMM_NULL ? NULL : grid_of(comm, 2, &(verdict){0}, &fault);
    if (!g)
        return;
    teams_form(g, test_settings.backend, NULL, SETTING_AUTO, &fault);
    MPI_Allreduce(MPI_IN_PLACE, &surveys, 1, MPI_INT, MPI_SUM, comm);
    EXPECT(g->teams && g->teams->count == GPUS && allowed >> g->teams->device.bytes[0] & 1,
           "the ranks do not each have a GPU that they may use");
    EXPECT(surveys == expected_surveys, "%d ranks started CUDA", surveys);
}

static void shared_gpus(void)
{
    expect_even_teams(1);
}

static void bound_gpus(void)
{
    allowed = my_rank < world_size / 2 ? 0x3 : 0xC;
    expect_even_teams(2);
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"shared-gpus", shared_gpus}, {"bound-gpus", bound_gpus}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
