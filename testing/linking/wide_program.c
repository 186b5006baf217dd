/* An ordinary program for a ScaLAPACK with 64-bit integers, on four ranks. It is also built as a module that
 * Python loads. Its argument names the calls that it makes, and it prints "right" if they have worked. */
#include <math.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef SPELLED
#define SPELLED(lower, upper) lower##_
#endif
#ifndef pdgemm
#define pdgemm SPELLED(pdgemm, PDGEMM)
#endif
#define pdpotrf SPELLED(pdpotrf, PDPOTRF)

typedef const int64_t *number;
typedef const char *letter;
#define MATRIX double *, number, number, number

void Cblacs_get(int64_t, int64_t, int64_t *), Cblacs_gridinit(int64_t *, letter, int64_t, int64_t);
void descinit_(int64_t *, number, number, number, number, number, number, number, number, int64_t *);
void pdgemm(letter, letter, number, number, number, const double *, MATRIX, MATRIX, const double *, MATRIX);
void pdgemr2d_(number, number, MATRIX, MATRIX, number);
void pdpotrf(letter, number, MATRIX, int64_t *, size_t);
void pdgeqrf_(number, number, MATRIX, double *, double *, number, int64_t *);
void pdgesvd_(letter, letter, number, number, MATRIX, double *, MATRIX, MATRIX, double *, number, int64_t *,
              size_t, size_t);
void pdsyevd_(letter, letter, number, MATRIX, double *, MATRIX, double *, number, int64_t *, number,
              int64_t *, size_t, size_t);
void pdsygvx_(number, letter, letter, letter, number, MATRIX, MATRIX, const double *, const double *, number,
              number, const double *, int64_t *, int64_t *, double *, const double *, MATRIX, double *,
              number, int64_t *, number, int64_t *, int64_t *, double *, int64_t *, size_t, size_t, size_t);
int wide_run(const char *name);

#define TWO_32 (INT64_C(1) << 32)
#define UNSET INT64_C(0x7777777777777777)
#define AT(x)        \
    &(const int64_t) \
    {                \
        x            \
    }
#define WHOLE(a) (a)->data, AT(1), AT(1), (a)->descriptor
#define CHECK(condition) check(condition, #condition)

enum { BLOCK = 16, OWN = 2 * BLOCK, ORDER = 2 * OWN, WORK = 100000 };

typedef struct {
    int64_t descriptor[9];
    double data[OWN * OWN];
} matrix;

static const double zero = 0, one = 1;
static int rank, is_right = true;
static int64_t context, info, iwork[WORK];
static double work[WORK], values[ORDER];
static matrix a, b, c;

static void check(bool condition, const char *text)
{
    if (!condition)
        printf("rank %d: not %s\n", rank, text);
    is_right &= condition;
}

static int64_t global_index(int local, int coordinate)
{
    return (local / BLOCK * 2 + coordinate) * BLOCK + local % BLOCK;
}

/* Of the diagonal matrix that has (i + 1) to that power in row i. */
static double element(int index, double power)
{
    int64_t i = global_index(index % OWN, rank / 2), j = global_index(index / OWN, rank % 2);
    return i == j ? pow((double)i + 1, power) : 0;
}

static void fill(matrix *x, double power, int64_t cols)
{
    descinit_(x->descriptor, AT(ORDER), &cols, AT(BLOCK), AT(BLOCK), AT(0), AT(0), &context, AT(OWN), &info);
    for (int i = 0; i < OWN * OWN; i++)
        x->data[i] = element(i, power);
    info = UNSET;
}

static bool holds_power(const matrix *x, double power)
{
    bool is_close = true;
    for (int i = 0; i < OWN * OWN; i++)
        is_close &= fabs(x->data[i] - element(i, power)) <= 1e-14 * element(i, power);
    return is_close;
}

/* On the leading columns of matrices that have so many. */
static void square_copy_and_factor(int64_t cols)
{
    fill(&a, 1, cols), fill(&b, 0, cols), fill(&c, 0, cols);
    pdgemm("N", "N", AT(ORDER), AT(ORDER), AT(ORDER), &one, WHOLE(&a), WHOLE(&a), &zero, WHOLE(&b));
    CHECK(holds_power(&b, 2));
    pdgemr2d_(AT(ORDER), AT(ORDER), WHOLE(&b), WHOLE(&c), &context);
    pdpotrf("L", AT(ORDER), WHOLE(&c), &info, 1);
    CHECK(info ? info < 0 && cols >= TWO_32 : holds_power(&c, 1)); /* MKL may refuse so many */
}

static void diagonalize(int64_t order, int64_t lwork, int64_t liwork)
{
    pdsyevd_("V", "L", &order, WHOLE(&a), values, WHOLE(&c), work, &lwork, iwork, &liwork, &info, 1, 1);
}

/* A query reads no element, so the matrices can be described as larger than they are. */
static void ask_for_long_arrays(void)
{
    const int64_t order = 99968, own = order / 2;
    fill(&a, 1, order), fill(&c, 0, order);
    a.descriptor[2] = c.descriptor[2] = order, a.descriptor[8] = c.descriptor[8] = own;
    iwork[0] = UNSET;
    diagonalize(order, -1, -1);
    CHECK(info == 0 && work[0] > 2.0 * (double)(own * own) && work[0] < 4.0 * (double)(own * own));
    CHECK(iwork[0] >= 7 * order && iwork[0] < 8 * order);
    pdgesvd_("V", "V", &order, &order, WHOLE(&a), values, WHOLE(&c), WHOLE(&c), work, AT(-1), &info, 1, 1);
    CHECK(info == 0 && work[0] > 2.0 * (double)(own * own));
    a.descriptor[4] = a.descriptor[5] = own;
    pdgeqrf_(&order, &order, WHOLE(&a), values, work, AT(-1), &info);
    CHECK(info == 0 && work[0] >= 3.0 * (double)(own * own));
}

/* The low halves of these lengths would be a query, and too short. */
static void give_long_arrays(void)
{
    fill(&a, 1, ORDER), fill(&c, 0, ORDER);
    diagonalize(ORDER, TWO_32 - 1, TWO_32 + 1);
    CHECK(info == 0 && fabs(values[ORDER - 1] - ORDER) < 1e-12);
}

static void solve_generalized(void)
{
    int64_t found = UNSET, vectors = UNSET, failed[ORDER], clusters[8];
    double gaps[4];
    memset(failed, 0x77, sizeof failed), memset(clusters, 0x77, sizeof clusters);
    fill(&a, 2, ORDER), fill(&b, 1, ORDER), fill(&c, 0, ORDER);
    pdsygvx_(AT(1), "V", "I", "L", AT(ORDER), WHOLE(&a), WHOLE(&b), &zero, &zero, AT(3), AT(12), &zero,
             &found, &vectors, values, &zero, WHOLE(&c), work, AT(WORK), iwork, AT(WORK), failed, clusters,
             gaps, &info, 1, 1, 1);
    CHECK(info == 0 && found == 10 && vectors == 10 && failed[9] == 0 && clusters[0] == 0);
    CHECK(fabs(values[0] - 3) < 1e-12 && fabs(values[9] - 12) < 1e-12);
}

static void meet_errors(void)
{
    fill(&a, 1, ORDER), fill(&c, 0, ORDER);
    a.data[0] = rank ? a.data[0] : NAN;
    diagonalize(ORDER, WORK, WORK);
    CHECK(info == 1 && isnan(values[0]));
    fill(&a, 1, ORDER);
    a.data[OWN + 1] = rank ? a.data[OWN + 1] : -1;
    pdpotrf("L", AT(ORDER), WHOLE(&a), &info, 1);
    CHECK(info == 2);
    fill(&a, 1, ORDER);
    a.descriptor[8] = rank == 2 ? OWN - TWO_32 : OWN;
    pdpotrf("L", AT(ORDER), WHOLE(&a), &info, 1);
    CHECK(info == -609);
}

int wide_run(const char *name)
{
    int has_started;
    MPI_Initialized(&has_started);
    if (!has_started)
        MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, "R", 2, 2);
    if (strcmp(name, "plain") == 0)
        square_copy_and_factor(ORDER);
    else if (strcmp(name, "many-columns") == 0)
        square_copy_and_factor(TWO_32 + ORDER);
    else if (strcmp(name, "long-arrays") == 0)
        ask_for_long_arrays(), give_long_arrays();
    else if (strcmp(name, "generalized") == 0)
        solve_generalized();
    else if (strcmp(name, "errors") == 0)
        meet_errors();
    else
        CHECK(!"a known name");
    MPI_Allreduce(MPI_IN_PLACE, &is_right, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (rank == 0)
        puts(is_right ? "right" : "wrong");
    fflush(stdout);
    return !is_right;
}

int main(int argc, char **argv)
{
    return argc != 2 || wide_run(argv[1]) || MPI_Finalize();
}
