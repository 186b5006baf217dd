/* One process of a job with up to two on each node: neighbours PROCESSES [mpi]
 * It makes a dgemm call, and prints its place in the job and whether it owns the device. It stays until so
 * many processes have done that in this folder, because an owner that left would be replaced. */
#include "support/launcher.h"

#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);

static bool multiplies(void)
{
    enum { ORDER = 130 };
    static double twos[ORDER * ORDER], square[ORDER * ORDER];
    const int n = ORDER;
    for (int i = 0; i < n * n; i++)
        twos[i] = 2;
    dgemm_("N", "N", &n, &n, &n, &(double){1}, twos, &n, twos, &n, &(double){0}, square, &n);
    bool is_right = true;
    for (int i = 0; i < n * n; i++)
        is_right &= square[i] == 4 * n;
    return is_right;
}

static bool has_mapped(const char *name)
{
    bool is_found = false;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[1000]; maps && fgets(line, sizeof line, maps);)
        is_found |= strstr(line, name) != NULL;
    if (maps)
        fclose(maps);
    return is_found;
}

static void wait_for(size_t processes)
{
    for (glob_t marks; processes; usleep(20000))
        if (glob("arrived-*", 0, NULL, &marks) == 0) {
            processes = marks.gl_pathc < processes ? processes : 0;
            globfree(&marks);
        }
}

int main(int argc, char **argv)
{
    char node[100], mark[] = "arrived-XXXXXX";
    bool uses_mpi = argc > 2;
    if (argc < 2 || (uses_mpi && MPI_Init(NULL, NULL)) || gethostname(node, sizeof node))
        return EXIT_FAILURE;
    size_t processes = strtoul(argv[1], NULL, 10);

    /* Ranks that came together could both load the back end: one to list the devices, and one to own them. */
    if (launcher_rank_on_node() > 0)
        wait_for(processes / 2);
    if (!multiplies() || mkstemp(mark) < 0)
        return EXIT_FAILURE;
    printf("%s on %s: rank %d of %d, %d on its node\n", has_mapped("libscalift-host.") ? "owner" : "guest",
           node, launcher_rank(), launcher_size(), launcher_rank_on_node());
    fflush(stdout);
    wait_for(processes);
    return uses_mpi && MPI_Finalize();
}
