/* A benchmark for the choice between a process's own LAPACK and the GPU. All ranks make each call at once,
 * with offloading never, always and automatic. A miss is a case over 1 ms that the automatic choice serves,
 * and that then takes over 1.25 times as long as on the CPU.
 *
 *   mpirun -np 16 sweep SECONDS [ROUTINE]...      Each routine's orders grow until the CPU takes that long.
 */
#define DECLARES_ITS_ROUTINES
#include "serial.h"

#include "api/scalift.h"
#include "support/arithmetic.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Every argument is an address, and a routine ignores those that it does not take. */
typedef const void *word;
#define EIGHT(x) x, x, x, x, x, x, x, x
typedef void routine(EIGHT(word), EIGHT(word), EIGHT(word));
routine dgemm_, zgemm_, dsyrk_, dtrsm_, dpotrf_, dpotrs_, dpotri_, dgetrf_, dgetrs_, dgetri_, dgeqrf_,
    dgeqp3_, dorgqr_, dormqr_, dsygst_, dsyevd_, zheevd_, dsyevr_, dgesdd_;

enum { LARGEST = 4096, THIN = 32, REPEATS = 2 };

static int n, thin = THIN, tall, tenth, one = 1, info, found, length, *integers, *pivots;
static double *a, *b, *c, *w, *work, *real_work, unit[2] = {1, 0}, zero[2];

static const struct {
    const char *name;
    routine *function;
    word arguments[24];
} cases[] = {
    {"dgemm", dgemm_, {"N", "N", &n, &n, &n, unit, &a, &n, &b, &n, zero, &c, &n}},
    {"zgemm", zgemm_, {"C", "N", &n, &n, &n, unit, &a, &n, &b, &n, zero, &c, &n}},
    {"dgemm-update", dgemm_, {"N", "N", &n, &n, &thin, unit, &a, &n, &b, &thin, unit, &c, &n}},
    {"dgemm-thin", dgemm_, {"N", "N", &n, &thin, &n, unit, &a, &n, &b, &n, zero, &c, &n}},
    {"dgemm-inner", dgemm_, {"T", "N", &tenth, &tenth, &tall, unit, &a, &tall, &b, &tall, zero, &c, &n}},
    {"dsyrk", dsyrk_, {"L", "N", &n, &n, unit, &a, &n, zero, &c, &n}},
    {"dtrsm", dtrsm_, {"L", "L", "N", "N", &n, &n, unit, &a, &n, &b, &n}},
    {"dpotrf", dpotrf_, {"L", &n, &a, &n, &info}},
    {"dpotrs", dpotrs_, {"L", &n, &thin, &a, &n, &b, &n, &info}},
    {"dpotri", dpotri_, {"L", &n, &a, &n, &info}},
    {"dgetrf", dgetrf_, {&n, &n, &b, &n, &integers, &info}},
    {"dgetrf-tall", dgetrf_, {&tall, &tenth, &b, &tall, &integers, &info}},
    {"dgetrs", dgetrs_, {"N", &n, &one, &a, &n, &pivots, &b, &n, &info}},
    {"dgetri", dgetri_, {&n, &a, &n, &pivots, &work, &length, &info}},
    {"dgeqrf", dgeqrf_, {&n, &n, &b, &n, &w, &work, &length, &info}},
    {"dgeqrf-tall", dgeqrf_, {&tall, &tenth, &b, &tall, &w, &work, &length, &info}},
    {"dgeqp3", dgeqp3_, {&n, &n, &b, &n, &integers, &w, &work, &length, &info}},
    {"dorgqr", dorgqr_, {&n, &n, &n, &b, &n, &w, &work, &length, &info}},
    {"dormqr", dormqr_, {"L", "T", &n, &n, &n, &b, &n, &w, &c, &n, &work, &length, &info}},
    {"dsygst", dsygst_, {&one, "L", &n, &b, &n, &a, &n, &info}},
    {"dsyevd", dsyevd_, {"V", "L", &n, &b, &n, &w, &work, &length, &integers, &length, &info}},
    {"zheevd",
     zheevd_,
     {"V", "L", &n, &b, &n, &w, &work, &length, &real_work, &length, &integers, &length, &info}},
    {"dsyevd-values", dsyevd_, {"N", "L", &n, &b, &n, &w, &work, &length, &integers, &length, &info}},
    {"dsyevr-tenth", dsyevr_, {"V",  "I",     "L",    &n,      &b,        &n,      zero,
                               zero, &one,    &tenth, zero,    &found,    &w,      &c,
                               &n,   &pivots, &work,  &length, &integers, &length, &info}},
    {"dgesdd", dgesdd_, {"S", &n, &n, &b, &n, &w, &a, &n, &c, &n, &work, &length, &integers, &info}},
    {"dgesdd-values", dgesdd_, {"N", &n, &n, &b, &n, &w, &a, &n, &c, &n, &work, &length, &integers, &info}}};

/* A is positive definite, and the taus in W are small enough for any vectors. */
static void fill(bool is_complex)
{
    static uint64_t state;
    for (int64_t i = 0; i < (int64_t)n * n * (1 + is_complex); i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        a[i] = b[i] = c[i] = (double)(int64_t)state * 0x1p-63;
    }
    for (int i = 0; i < n; i++)
        a[(int64_t)i * n + i] = n, w[i] = 1.0 / n, pivots[i] = i + 1, integers[i] = 0;
}

static double time_case(int which, const char *offload)
{
    void *const arrays[] = {&a, &b, &c, &w, &work, &real_work, &integers, &pivots};
    word x[24];
    for (int i = 0; i < COUNT_OF(x); i++) {
        x[i] =
            cases[which].arguments[i] ? cases[which].arguments[i] : (word)1; /* NOLINT: a letter's length */
        for (int j = 0; j < COUNT_OF(arrays); j++)
            if (x[i] == arrays[j])
                x[i] = *(void **)arrays[j];
    }
    double least = INFINITY;
    if (scalift_set_setting("offload", offload))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        fill(*cases[which].name == 'z');
        MPI_Barrier(MPI_COMM_WORLD);
        double seconds = MPI_Wtime();
        cases[which].function(x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10], x[11], x[12],
                              x[13], x[14], x[15], x[16], x[17], x[18], x[19], x[20], x[21], x[22], x[23]);
        seconds = MPI_Wtime() - seconds;
        MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
        least = fmin(least, seconds);
    }
    return least;
}

static bool is_chosen(const char *name, int argc, char **argv)
{
    for (int i = 2; i < argc; i++)
        if (strcmp(argv[i], name) == 0)
            return true;
    return argc <= 2;
}

int main(int argc, char **argv)
{
    int rank, misses = 0, count = 0;
    MPI_Init(&argc, &argv);
    count_calls();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    double longest = argc > 1 ? strtod(argv[1], NULL) : 0.05,
           **arrays[] = {&a, &b, &c, &w, &work, &real_work};
    size_t most = (size_t)LARGEST * LARGEST * 10; /* only what is touched takes memory */
    for (int i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = calloc(most, sizeof(double));
    integers = calloc(most, sizeof(int));
    pivots = calloc(LARGEST, sizeof(int));
    for (int which = 0; which < COUNT_OF(cases); which++) {
        double cpu = 0;
        for (int step = 0; is_chosen(cases[which].name, argc, argv) && cpu < longest &&
                           (n = (step % 2 ? 181 : 128) << step / 2) <= LARGEST;
             step++) {
            tenth = n / 10, tall = 10 * n, length = 5 * n * n;
            cpu = time_case(which, "never");
            if (cpu < 1e-3)
                continue;
            double gpu = time_case(which, "always");
            served_calls = 0;
            double chosen = time_case(which, "auto");
            bool is_miss = served_calls && chosen > 1.25 * cpu;
            misses += is_miss, count++;
            if (!rank)
                printf("%-14s %5d cpu=%.3g gpu=%.3g auto=%.3g %s%s\n", cases[which].name, n, cpu, gpu, chosen,
                       served_calls ? "served" : "forwarded", is_miss ? " MISS" : "");
        }
    }
    if (!rank)
        printf("sweep: %d cases, %d misses\n", count, misses);
    return MPI_Finalize();
}
