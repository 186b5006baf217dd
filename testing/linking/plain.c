/* An ordinary ScaLAPACK program, also built as a module that Python loads. It makes one pdgemm and one
 * pdgemr2d call, prints "right" if both worked, and ends in the way that its argument names. */
#include <locale.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifndef SPELLED
#define SPELLED(lower, upper) lower##_
#endif
#ifndef pdgemm
#define pdgemm SPELLED(pdgemm, PDGEMM)
#endif
#define pdgemr2d SPELLED(pdgemr2d, PDGEMR2D)
#define MATRIX double *, int *, int *, int *

void Cblacs_get(int, int, int *), Cblacs_gridinit(int *, const char *, int, int), Cblacs_exit(int);
void pdgemm(const char *, const char *, int *, int *, int *, double *, MATRIX, MATRIX, double *, MATRIX);
void pdgemr2d(int *, int *, MATRIX, MATRIX, int *);
int plain_run(const char *ending);

enum { ROWS = 24, MOST_RANKS = 8 };

static void print_rings_and_die(void)
{
    FILE *segments = fopen("/proc/sysvipc/shm", "r");
    for (char line[400], id[20], mode[20], creator[20]; segments && fgets(line, sizeof line, segments);)
        if (sscanf(line, "%*s %19s %19s %*s %19s", id, mode, creator) == 3 &&
            strtol(creator, NULL, 10) == getpid())
            printf("ring %s %s\n", id, mode);
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

int plain_run(const char *ending)
{
    int ranks, rank, context, one = 1;
    int has_started;
    setlocale(LC_ALL, "");
    MPI_Initialized(&has_started);
    if (!has_started)
        MPI_Init(NULL, NULL);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", ranks, 1);
    if (ranks > MOST_RANKS || chdir("/") != 0) /* a relative LD_PRELOAD must survive this */
        return EXIT_FAILURE;

    int n = ROWS * ranks, descriptor[9] = {1, context, n, n, ROWS, ROWS, 0, 0, ROWS}, right = 1;
    static double twos[ROWS * ROWS * MOST_RANKS], square[ROWS * ROWS * MOST_RANKS],
        copy[ROWS * ROWS * MOST_RANKS];
    double alpha = 1, beta = 0;
    for (int i = 0; i < ROWS * n; i++)
        twos[i] = 2;
    pdgemm("N", "N", &n, &n, &n, &alpha, twos, &one, &one, descriptor, twos, &one, &one, descriptor, &beta,
           square, &one, &one, descriptor);
    pdgemr2d(&n, &n, square, &one, &one, descriptor, copy, &one, &one, descriptor, &context);
    for (int i = 0; i < ROWS * n; i++)
        right &= copy[i] == 4 * n;
    MPI_Allreduce(MPI_IN_PLACE, &right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0)
        puts(right ? "right" : "wrong");
    fflush(stdout);

    if (strcmp(ending, "killed") == 0)
        print_rings_and_die();
    else if (strcmp(ending, "blacs_exit") == 0)
        Cblacs_exit(0);
    else if (strcmp(ending, "finalize") == 0)
        MPI_Finalize();
    else
        MPI_Barrier(MPI_COMM_WORLD);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    return plain_run(argc > 1 ? argv[1] : "finalize");
}
