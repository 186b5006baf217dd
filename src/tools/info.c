/* scalift-info. MPI's default handler ends the job on any MPI error, so the tool checks no MPI status. */
#include "config.h"

#include "api/scalift.h"
#include "tools/self_test.h"

#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: [mpirun -np N] scalift-info [--check] [--require-gpu]\n"
    "Shows Scalift's version, build, settings and devices, and the device of each rank.\n\n"
    "  --check         also runs a short self-test, and fails if a result is wrong\n"
    "  --require-gpu   fails too if a call of the self-test did not run on a GPU\n"
    "  --version       shows only the version\n";

int main(int argc, char **argv)
{
    bool checks = false, requires_gpu = false;
    for (char **word = argv + 1; word < argv + argc; word++) {
        bool wants_help = strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0;
        if (wants_help || strcmp(*word, "--version") == 0)
            return fputs(wants_help ? usage : PACKAGE_STRING "\n", stdout) < 0;
        if (strcmp(*word, "--check") != 0 && strcmp(*word, "--require-gpu") != 0) {
            fprintf(stderr, "scalift-info: unknown option '%s'; try --help\n", *word);
            return 2;
        }
        checks = true;
        requires_gpu |= strcmp(*word, "--require-gpu") == 0;
    }
    MPI_Init(&argc, &argv);
    bool is_well = scalift_print_info(MPI_COMM_WORLD, stdout) == SCALIFT_SUCCESS;
    fflush(stdout);
    /* The test's calls are too small to gain. */
    is_well &= !checks || (!scalift_set_offload(SCALIFT_OFFLOAD_ALWAYS) && self_test(requires_gpu));
    MPI_Finalize();
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
