/* scalift-bench is a ScaLAPACK program. It shares no code with the library that it measures. */
#ifndef SCALIFT_BENCH_H
#define SCALIFT_BENCH_H

#include "api/scalift.h"
#include "support/complex.h"

#include <stdbool.h>
#include <stddef.h>

void Cblacs_get(int context, int what, int *value);
void Cblacs_gridinit(int *context, const char *order, int rows, int cols);
void Cblacs_gridinfo(int context, int *rows, int *cols, int *row, int *col);
void Cblacs_gridexit(int context);

/* MPI's default handler ends the job on any MPI error, so the tool checks no MPI status. */
_Noreturn void quit(const char *format, ...) __attribute__((format(printf, 1, 2)));
void *allocate_or_quit(size_t bytes);

#define MUST(call) ((call) ? quit("%s failed", #call) : (void)0)
#define SCALIFT(call) ((call) ? quit("%s", scalift_last_error()) : (void)0)

/* Sorts them. */
double median_of(double *values, int count);

/* In lower case, without spaces, and cut to fit. */
void normalize_case(const char *text, char *lower, size_t size);

typedef struct {
    int context, rows, cols, row, col;
} process_grid;

process_grid grid_create(int rows, int cols);

/* An m x n submatrix that starts at row and column `corner`, counted from 1. */
typedef struct {
    char type; /* s, d, c or z */
    int m, n, corner, descriptor[9];
    int local_rows, local_cols;
    int *row_index, *col_index; /* in the submatrix; negative before it */
    enum { NO_DOMINANCE, DOMINANT_DIAGONAL, DOMINANT_ANTIDIAGONAL } dominance;
    double decades; /* by which the elements fall from the first corner to the last */
    bool is_shared; /* from scalift_malloc */
    void *data, *on_device;
} matrix;

typedef enum { FROM_MALLOC, SHARED, ON_DEVICE } memory_kind;

void copy_to_device(matrix *a);
void copy_from_device(matrix *a);
void free_on_device(matrix *a);

size_t type_size(char type);
bool type_is_complex(char type);
bool type_is_single(char type);
void store_element(char type, void *array, size_t index, double complex value);
double complex load_element(char type, const void *array, size_t index);

matrix matrix_create(char type, process_grid grid, int m, int n, int block, int offset, bool is_shared);
void matrix_free(matrix *a);

/* Random elements, apart from the dominant ones. */
void matrix_fill(matrix *a, unsigned seed);

/* A matrix as it appears in a formula. */
typedef struct {
    const matrix *matrix;
    char op;             /* N, T or C */
    char uplo;           /* L or U for a triangle, else 0 */
    char mirror;         /* T or C if the triangle stands for a symmetric or Hermitian matrix, else 0 */
    const void *weights; /* real numbers that scale the matrix's columns, or NULL */
} factor;

/* Collective. Replaces x, which every rank holds, by the factor times x. */
void apply_factor(factor f, double complex *x, int capacity);

typedef struct {
    process_grid grid;
    int block, offset, repeats;
    double beta, decades;
    memory_kind memory;
    bool times_stock;
} options;

enum { MAX_ARGUMENTS = 40 };

/* One call, with what it costs and a formula that its result must satisfy:
 * after[0] after[1] x = (the sum of before[t][0] before[t][1] + beta after[0]) x. */
typedef struct {
    char type, routine[8], letters[5];
    int m, n, k;
    matrix a, b, c; /* c is written */
    process_grid target_grid;
    double complex alpha, beta; /* as storage for any type */
    double kept;                /* beta, for the routines that have one */
    void *arguments[MAX_ARGUMENTS];
    double flops, bytes;
    bool is_on_device, has_floor, is_driver, overwrites_a;
    bool is_unchecked, is_foreign; /* it has no formula; Scalift does not intercept it */
    int numbers[4];                /* 1, the eigenvalues wanted, and two results */
    double zero;
    void *vector, *work[4]; /* pivots or eigenvalues; an eigensolver's arrays */
    int work_length[3], info;
    factor before[2][2], after[2];
} problem;

/* `text` is like dgemm:NT:1000x2000x3000. Returns why it cannot be read, or NULL. */
const char *problem_parse(problem *p, const char *text);
void problem_prepare(problem *p, const options *given);

/* Restores what a call overwrites. */
void problem_reset(problem *p);
enum { SEED_OF_A = 1, SEED_OF_B, SEED_OF_C };

void problem_free(problem *p);

/* Collective. Restores the inputs, and times Scalift's entry point. */
double time_one_call(problem *p);

/* Collective. Prints a line for each case, and a summary. */
void run_sweep(int largest_order, const options *given);

/* These are collective. The first and last return whether the results were right. Without `runs`, a case is
 * only read. */
bool follow_case(const char *text, const options *given, bool runs);
void change_setting(options *given, const char *name, const char *value);
bool compare_multi_gpu(int order, options given);

/* One call of cuBLAS on a lone rank's device operands; 0 for routines other than dgemm, dtrsm and dsyrk. */
double time_cublas(problem *p);

/* A case for the native interface. It runs on the first rank, and prints its own line. */
typedef struct {
    char routine[8], type[8];
    long n;
    bool has_amax, has_bias, is_scaled;
} native_problem;

bool is_native_case(const char *text);
const char *native_parse(native_problem *p, const char *text);
bool native_run(const char *text, const native_problem *p, int repeats);
bool time_enqueuing(scalift_handle *handle, const native_problem *p, int repeats);

/* Collective. Each gives 0 unless all ranks are on one node with a GPU. */
double resident_flops(char type);
double staged_bytes_per_second(void);

#endif
