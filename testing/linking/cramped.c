/* An ordinary ScaLAPACK program under a limit on its address space. It prints "right" at its end.
 * Usage: cramped SPARE_MIB at-once|later. With `later`, the limit comes after a large call, as if the program
 * had then filled its room. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MATRIX double *, int *, int *, int *

void Cblacs_get(int, int, int *), Cblacs_gridinit(int *, const char *, int, int);
void descinit_(int *, int *, int *, int *, int *, int *, int *, int *, int *, int *);
void pdsyevd_(const char *, const char *, int *, MATRIX, double *, MATRIX, double *, int *, int *, int *,
              int *, size_t, size_t);
void pdgemm_(const char *, const char *, int *, int *, int *, double *, MATRIX, MATRIX, double *, MATRIX);

enum { RANKS = 2, N = 600, BLOCK = 30, ROWS = N / RANKS, WORK = 4 * N * N };

static double a[ROWS * N], z[ROWS * N], values[N], work[WORK];
static int integer_work[WORK], descriptor[9], one = 1;

static long mapped_bytes(void)
{
    char pages[40] = "0";
    FILE *sizes = fopen("/proc/self/statm", "r");
    if (!sizes || !fgets(pages, sizeof pages, sizes) || fclose(sizes))
        abort();
    return strtol(pages, NULL, 10) * sysconf(_SC_PAGESIZE);
}

static void fill_with_ones(void)
{
    for (int i = 0; i < ROWS * N; i++)
        a[i] = 1;
}

static int multiplies(int n, int k)
{
    double alpha = 1, beta = 0;
    fill_with_ones();
    pdgemm_("N", "N", &n, &n, &k, &alpha, a, &one, &one, descriptor, a, &one, &one, descriptor, &beta, z,
            &one, &one, descriptor);
    return z[0] == k;
}

static int diagonalizes(void)
{
    int n = N, length = WORK, info;
    fill_with_ones();
    pdsyevd_("V", "L", &n, a, &one, &one, descriptor, values, z, &one, &one, descriptor, work, &length,
             integer_work, &length, &info, 1, 1);
    return !info && fabs(values[N - 1] - N) < 1e-9 && fabs(values[0]) < 1e-9;
}

int main(int argc, char **argv)
{
    int rank, context, n = N, block = BLOCK, rows = ROWS, zero = 0, info, right = 1;
    if (argc != 3 || MPI_Init(NULL, NULL) || MPI_Comm_rank(MPI_COMM_WORLD, &rank))
        return EXIT_FAILURE;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", RANKS, 1);
    long before = mapped_bytes(), is_later = strcmp(argv[2], "later") == 0;
    if (is_later) {
        descinit_(descriptor, &n, &n, &block, &block, &zero, &zero, &context, &rows, &info);
        right &= multiplies(N, N);
    }
    rlim_t limit = (rlim_t)(before + (strtol(argv[1], NULL, 10) << 20));
    if (setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}))
        return EXIT_FAILURE;
    descinit_(descriptor, &n, &n, &block, &block, &zero, &zero, &context, &rows, &info);
    right &= is_later ? multiplies(4 * BLOCK, 4 * BLOCK) : 1;
    right &= diagonalizes();
    right &= multiplies(4 * BLOCK, 4 * BLOCK);
    if (MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD))
        return EXIT_FAILURE;
    if (rank == 0)
        puts(right ? "right" : "wrong");
    return MPI_Finalize();
}
