/* An ordinary ScaLAPACK program, which learns from the log who served each call. */
#include "config.h"

#include "tools/self_test.h"

#include "api/scalift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define pdgemm FC_FUNC(pdgemm, PDGEMM)
#define pdpotrf FC_FUNC(pdpotrf, PDPOTRF)
#define pdtrsm FC_FUNC(pdtrsm, PDTRSM)
#define pdgesv FC_FUNC(pdgesv, PDGESV)
#define pdgels FC_FUNC(pdgels, PDGELS)
#define pdsyevd FC_FUNC(pdsyevd, PDSYEVD)
#define MATRIX double *, const int *, const int *, const int *

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridexit(int context);
void pdgemm(const char *, const char *, const int *, const int *, const int *, const double *, MATRIX, MATRIX,
            const double *, MATRIX);
void pdpotrf(const char *, const int *, MATRIX, int *);
void pdtrsm(const char *, const char *, const char *, const char *, const int *, const int *, const double *,
            MATRIX, MATRIX);
void pdgesv(const int *, const int *, MATRIX, int *, MATRIX, int *);
void pdgels(const char *, const int *, const int *, const int *, MATRIX, MATRIX, double *, const int *,
            int *);
void pdsyevd(const char *, const char *, const int *, MATRIX, double *, MATRIX, double *, const int *, int *,
             const int *, int *);

enum { ORDER = 512, BLOCK = 32, WORK = 3 * ORDER * ORDER };

static const int n = ORDER, first = 1, work_length = WORK;
static const double one = 1, zero = 0;
static double a[ORDER * ORDER], b[ORDER * ORDER], work[WORK];
static int rank, ranks, layout[9], integers[WORK], info;
static char path[300];
static int has_several; /* devices, in any call so far */
static double began, ended;

#define WHOLE(array) array, &first, &first, layout
#define TIMED(call) \
    (*path = '\0', MPI_Barrier(MPI_COMM_WORLD), began = MPI_Wtime(), call, ended = MPI_Wtime())

/* The first such message is the outermost call's. */
static void remember_path(int level, const char *routine, const char *message)
{
    (void)level;
    has_several |= strstr(message, "device(s)") && !strstr(message, " on 1 device(s)");
    if (!*path && routine[0] == 'p')
        snprintf(path, sizeof path, "%s", message);
    else if (routine[0] != 'p')
        printf("  (rank %d, %s: %s)\n", rank, routine, message);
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

/* Well conditioned, and its pivots lie far from the diagonal. */
static double scrambled(int i, int j)
{
    return i == j * 77 % ORDER ? ORDER : sin(i + 3.0 * j * j);
}

static double second_difference(int i, int j)
{
    return i == j ? 2 : -(abs(i - j) == 1);
}

static double its_eigenvector(int i, int j)
{
    return sqrt(2.0 / (ORDER + 1)) * sin(M_PI * (i + 1) * (j + 1) / (ORDER + 1));
}

/* The ranks form one process row. Fills this rank's columns, or says whether they are as the formula has
 * them. */
static bool visit(double *array, formula *value, bool fills)
{
    bool is_right = true;
    for (int j = 0; j < ORDER; j++) {
        double sign = value == its_eigenvector ? copysign(1, *array) : 1;
        for (int i = 0; j / BLOCK % ranks == rank && i < ORDER; i++, array++) {
            *array = fills ? value(i, j) : *array;
            is_right &= fabs(sign * *array - value(i, j)) < 1e-10;
        }
    }
    return is_right;
}

static bool multiplies(void)
{
    visit(a, lower_ones, true);
    TIMED(pdgemm("N", "T", &n, &n, &n, &one, WHOLE(a), WHOLE(a), &zero, WHOLE(b)));
    return visit(b, their_square, false);
}

static bool factors(void)
{
    visit(a, their_square, true);
    TIMED(pdpotrf("L", &n, WHOLE(a), &info));
    return !info && visit(a, factored_square, false);
}

static bool substitutes(void)
{
    visit(a, factored_square, true), visit(b, lower_ones, true);
    TIMED(pdtrsm("L", "L", "N", "N", &n, &n, &one, WHOLE(a), WHOLE(b)));
    return visit(b, identity, false);
}

static bool solves(void)
{
    visit(a, scrambled, true), visit(b, scrambled, true);
    TIMED(pdgesv(&n, &n, WHOLE(a), integers, WHOLE(b), &info));
    return !info && visit(b, identity, false);
}

static bool fits(void)
{
    visit(a, scrambled, true), visit(b, scrambled, true);
    TIMED(pdgels("N", &n, &n, &n, WHOLE(a), WHOLE(b), work, &work_length, &info));
    return !info && visit(b, identity, false);
}

static bool diagonalizes(void)
{
    double values[ORDER];
    visit(a, second_difference, true);
    TIMED(
        pdsyevd("V", "L", &n, WHOLE(a), values, WHOLE(b), work, &work_length, integers, &work_length, &info));
    bool is_right = !info && visit(b, its_eigenvector, false);
    for (int j = 0; j < ORDER; j++)
        is_right &= fabs(values[j] - 2 + 2 * cos(M_PI * (j + 1) / (ORDER + 1))) < 1e-10;
    return is_right;
}

enum { GEMM, POTRF, TRSM, GESV, GELS, SYEVD, CHECKS };

static const struct {
    const char *routine;
    bool (*run)(void);
} checks[CHECKS] = {{"pdgemm", multiplies}, {"pdpotrf", factors}, {"pdtrsm", substitutes},
                    {"pdgesv", solves},     {"pdgels", fits},     {"pdsyevd", diagonalizes}};

/* On a new grid, which takes the transport that is set now. */
static bool passes(int from, int to, bool requires_gpu)
{
    int context;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 1, ranks);
    memcpy(layout, (int[]){1, context, n, n, BLOCK, BLOCK, 0, 0, n}, sizeof layout);
    bool is_well = true;
    for (int i = from; i <= to; i++) {
        int verdicts[2] = {checks[i].run()};
        verdicts[1] = strstr(path, "served by cuda") != NULL;
        MPI_Allreduce(MPI_IN_PLACE, verdicts, 2, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (rank == 0)
            printf("  %-8s %s, %s (%s), %.3f s\n", checks[i].routine, verdicts[0] ? "right" : "WRONG",
                   verdicts[1] ? "on the GPU" : "NOT on a GPU", path, ended - began);
        is_well &= verdicts[0] && (verdicts[1] || !requires_gpu);
    }
    Cblacs_gridexit(context);
    return is_well;
}

static bool sets(const char *title, const char *transport, const char *cusolvermp, const char *memory)
{
    fputs(rank ? "" : title, stdout);
    return !scalift_set_setting("TRANSPORT", transport) && !scalift_set_setting("CUSOLVERMP", cusolvermp) &&
           !scalift_set_setting("EIGENSOLVER_DEVICES", "all") &&
           !scalift_set_setting("DEVICE_MEMORY", memory);
}

/* The matrices have 2 MiB each, so the small budget spreads them over the GPUs. */
static bool passes_on_several_gpus(bool requires_gpu)
{
    bool is_well = sets("Several GPUs, by way of MPI\n", "mpi", "never", "2M");
    is_well &= passes(GEMM, GELS, requires_gpu);
    is_well &= sets("Several GPUs, by way of NCCL\n", "nccl", "never", "2M");
    is_well &= passes(GEMM, GESV, requires_gpu);
    is_well &= sets("Several GPUs, with cuSOLVERMp where it is there\n", "nccl", "always", "auto");
    return passes(GESV, SYEVD, requires_gpu) && is_well;
}

bool self_test(bool requires_gpu)
{
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    bool is_well = !scalift_logger_set_callback(remember_path) && !scalift_logger_set_level(SCALIFT_LOG_PATH);
    fputs(rank ? "" : "\nSelf-test\n", stdout);
    is_well &= passes(GEMM, SYEVD, requires_gpu);

    MPI_Bcast(&has_several, 1, MPI_INT, 0, MPI_COMM_WORLD);
    is_well &= !has_several || passes_on_several_gpus(requires_gpu);
    fputs(rank ? "" : is_well ? "The self-test passed.\n" : "The self-test FAILED.\n", stdout);
    return is_well;
}
