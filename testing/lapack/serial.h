/* For programs that call BLAS and LAPACK by themselves, through libscalift-blas and without MPI. */
#ifndef SCALIFT_TESTING_SERIAL_H
#define SCALIFT_TESTING_SERIAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef DECLARES_ITS_ROUTINES
void dgemm_(const char *transa, const char *transb, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc);
void dgesv_(const int *n, const int *nrhs, double *a, const int *lda, int *pivots, double *b, const int *ldb,
            int *info);
void dsygvd_(const int *type, const char *jobz, const char *uplo, const int *n, double *a, const int *lda,
             double *b, const int *ldb, double *w, double *work, const int *lwork, int *iwork,
             const int *liwork, int *info);
#endif

#define REQUIRE(condition, ...)                                \
    do {                                                       \
        if (!(condition)) {                                    \
            fprintf(stderr, __VA_ARGS__);                      \
            fprintf(stderr, " (%s:%d)\n", __FILE__, __LINE__); \
            _Exit(EXIT_FAILURE);                               \
        }                                                      \
    } while (0)

/* What the library's log says of this process's calls. */
extern atomic_int served_calls, forwarded_calls;
void count_calls(void);

/* For free(). Symmetric if it is square, with `shift` added to its diagonal. */
double *random_matrix(int rows, int cols, int seed, double shift);

uint64_t digest_of(const double *numbers, int64_t count);

/* A product, a solve and a generalized eigenproblem of that order, each checked by its residual. Returns a
 * digest of their results. */
enum { CALLS_IN_A_ROUND = 3 };
uint64_t run_round(int n, int seed);

typedef struct {
    const char *name;
    void (*run)(void);
} serial_scenario;

/* Runs the one that the arguments name, or lists them. */
int run_named(int argc, char **argv, const serial_scenario *all, int count);

#endif
