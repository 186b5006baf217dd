/* scalift-info. Its self-test is an ordinary ScaLAPACK program, which learns from the log who served each
 * call. MPI's default handler ends the job on any MPI error, so the tool checks no MPI status. */
#include "config.h"

#include "api/scalift.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define pdgemm FC_FUNC(pdgemm, PDGEMM)
#define pdpotrf FC_FUNC(pdpotrf, PDPOTRF)
#define pdtrsm FC_FUNC(pdtrsm, PDTRSM)
#define MATRIX double *, const int *, const int *, const int *

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdgemm(const char *, const char *, const int *, const int *, const int *, const double *, MATRIX, MATRIX,
            const double *, MATRIX);
void pdpotrf(const char *, const int *, MATRIX, int *);
void pdtrsm(const char *, const char *, const char *, const char *, const int *, const int *, const double *,
            MATRIX, MATRIX);

static const char usage[] =
    "usage: [mpirun -np N] scalift-info [--check [--require-gpu]]\n"
    "Shows Scalift's version, build, settings and devices, and the device of each rank.\n\n"
    "  --check         also runs a short self-test, and fails if a result is wrong\n"
    "  --require-gpu   fails too if a call of the self-test did not run on a GPU\n"
    "  --version       shows only the version\n";

enum { ORDER = 512, BLOCK = 32 };

static int rank, ranks;
static char path[300];

/* The first message is the outermost call's. */
static void remember_path(int level, const char *routine, const char *message)
{
    (void)level, (void)routine;
    if (!*path)
        snprintf(path, sizeof path, "%s", message);
}

typedef double formula(int i, int j);

static double lower_ones(int i, int j)
{
    return i >= j;
}

static double their_square(int i, int j)
{
    return (i < j ? i : j) + 1;
}

static double factored_square(int i, int j)
{
    return i >= j ? 1 : their_square(i, j);
}

static double identity(int i, int j)
{
    return i == j;
}

/* The ranks form one process row. Fills this rank's columns, or says whether they are as the formula has
 * them. */
static bool visit(double *a, formula *value, bool fills)
{
    bool is_right = true;
    for (int j = 0; j < ORDER; j++)
        for (int i = 0; j / BLOCK % ranks == rank && i < ORDER; i++, a++) {
            *a = fills ? value(i, j) : *a;
            is_right &= fabs(*a - value(i, j)) < 1e-10;
        }
    return is_right;
}

static bool passes(const char *routine, bool is_right_here, bool requires_gpu)
{
    int verdicts[] = {is_right_here, strstr(path, "served by cuda") != NULL};
    MPI_Allreduce(MPI_IN_PLACE, verdicts, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0)
        printf("  %-8s %s, %s (%s)\n", routine, verdicts[0] ? "right" : "WRONG",
               verdicts[1] ? "on the GPU" : "NOT on a GPU", path);
    *path = '\0';
    return verdicts[0] && (verdicts[1] || !requires_gpu);
}

static bool self_test(bool requires_gpu)
{
    static double l[ORDER * ORDER], c[ORDER * ORDER];
    const int n = ORDER, first = 1;
    const double one = 1, zero = 0;
    int context, info;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);
    const int layout[9] = {1, context, n, n, BLOCK, BLOCK, 0, 0, n};
#define WHOLE(a) a, &first, &first, layout
    bool is_well = !scalift_logger_set_callback(remember_path) && !scalift_logger_set_level(SCALIFT_LOG_PATH);
    fputs(rank ? "" : "\nSelf-test\n", stdout);
    visit(l, lower_ones, true);
    pdgemm("N", "T", &n, &n, &n, &one, WHOLE(l), WHOLE(l), &zero, WHOLE(c));
    is_well &= passes("pdgemm", visit(c, their_square, false), requires_gpu);
    pdpotrf("L", &n, WHOLE(c), &info);
    is_well &= passes("pdpotrf", info == 0 && visit(c, factored_square, false), requires_gpu);
    pdtrsm("L", "L", "N", "N", &n, &n, &one, WHOLE(c), WHOLE(l));
    is_well &= passes("pdtrsm", visit(l, identity, false), requires_gpu);
    Cblacs_gridexit(context);
    fputs(rank ? "" : is_well ? "The self-test passed.\n" : "The self-test FAILED.\n", stdout);
    return is_well;
}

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
    if (checks)
        setenv("SCALIFT_OFFLOAD", "always", 1); /* its calls are too small to gain */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool is_well = scalift_print_info(MPI_COMM_WORLD, stdout) == SCALIFT_SUCCESS;
    fflush(stdout);
    is_well &= !checks || self_test(requires_gpu);
    MPI_Finalize();
    return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
