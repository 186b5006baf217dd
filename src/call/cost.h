/* Estimates whether a call gains from Scalift. The constants flatter the CPU, so that errors forward. */
#ifndef SCALIFT_COST_H
#define SCALIFT_COST_H

#include "layout/view.h"

/* What limits the arithmetic. Factorizations wait for each column, on the CPU as on a device. */
typedef enum { LIKE_GEMM, LIKE_CHOLESKY, LIKE_LU, LIKE_EIGENSOLVER } work_kind;

typedef struct {
    double multiply_adds;
    double elements_moved; /* up and down */
    work_kind kind;
    double columns; /* that a factorization eliminates one after the other */
} workload;

/* `sides` counts the right-hand sides that are solved for. */
workload work_of_solves(int64_t n, int64_t sides, bool has_two_triangles);
workload work_of_cholesky(int64_t n, int64_t sides);
workload work_of_lu(int64_t m, int64_t n, int64_t sides);
workload work_of_inverse(int64_t n, bool is_from_cholesky);
workload work_of_reduction(int64_t n);
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors);

double cost_flops(element_type type, workload work);
double cost_on_devices(element_type type, workload work, int ranks, int devices);

/* Seconds that a device would save; negative for a loss. Depends on its arguments alone. */
double cost_saving(element_type type, workload work, int ranks, int devices);

/* A guess for before the devices have been counted. */
int likely_devices(int ranks);

/* Whether this saving, with what the process has forgone so far, reaches the cost of starting CUDA. Waiting
 * until then loses at most one start-up, however long or short the program is. */
bool cost_justifies_start(double saving);

/* For a call that ran on the CPU only because CUDA had not started: its time, and its estimated saving. */
void cost_add_forgone(double measured, double estimated);

/* For an m x n move between host layouts. */
bool cost_favours_mover(element_type type, int64_t m, int64_t n, int ranks);
bool cost_favours_blocks(const view *from, const view *to);

#endif
