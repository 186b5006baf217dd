#include "policy/workload.h"

#include "support/arithmetic.h"

workload work_of_solves(int64_t n, int64_t sides, bool has_two_triangles)
{
    double square = (double)n * (double)n, elements = (double)n * (double)sides;
    return (workload){elements * (double)n, (has_two_triangles ? square : square / 2) + 2 * elements,
                      LIKE_SOLVES, (double)n};
}

workload work_of_cholesky(int64_t n, int64_t sides)
{
    double order = (double)n, triangle = order * order / 2;
    workload solves = work_of_solves(n, sides, false);
    return (workload){solves.multiply_adds + triangle * order / 3, solves.elements_moved + triangle,
                      LIKE_CHOLESKY, order};
}

workload work_of_lu(int64_t m, int64_t n, int64_t sides)
{
    double steps = (double)smaller(m, n), elements = (double)n * (double)sides;
    return (workload){steps * steps * ((double)larger(m, n) / 2 - steps / 6) + elements * (double)n,
                      2 * (double)m * (double)n + 2 * elements, LIKE_LU, steps};
}

workload work_of_lu_inverse(int64_t n)
{
    double order = (double)n, square = order * order;
    return (workload){square * order * 2 / 3, 2 * square, LIKE_CHOLESKY, order};
}

workload work_of_inverse(int64_t n, bool is_from_cholesky)
{
    double order = (double)n, square = order * order;
    return (workload){square * order / (is_from_cholesky ? 3 : 6), square, LIKE_CHOLESKY, order};
}

workload work_of_reduction(int64_t n)
{
    double order = (double)n, square = order * order;
    return (workload){square * order / 2, 1.5 * square, LIKE_CHOLESKY, order};
}

/* In units of n^3 multiply-adds: 2/3 to reach tridiagonal form, 5/3 more for vectors. */
workload work_of_eigenproblem(int64_t n, bool is_generalized, bool wants_all_vectors)
{
    double order = (double)n, square = order * order, thirds = wants_all_vectors ? 7 : 2;
    return (workload){thirds / 3 * square * order, (is_generalized ? 2.5 : 1.5) * square,
                      wants_all_vectors ? LIKE_EIGENSOLVER : LIKE_BISECTION, order};
}

workload work_of_qr(int64_t m, int64_t n, int64_t sides)
{
    double length = (double)larger(m, n), count = (double)smaller(m, n), cols = count + (double)sides;
    return (workload){count * (count * (length - count / 3) + (double)sides * (2 * length - count / 2)),
                      2 * length * cols, LIKE_QR, count};
}

workload work_of_reflection(int64_t length, int64_t vectors, int64_t count)
{
    double stored = (double)count * ((double)length - (double)count / 2);
    return (workload){2 * stored * (double)vectors, stored + 2 * (double)length * (double)vectors,
                      LIKE_REFLECTION, (double)count};
}

workload work_of_q(int64_t length, int64_t vectors, int64_t count)
{
    double m = (double)length, n = (double)vectors, k = (double)count;
    return (workload){k * (2 * m * n - (m + n) * k + k * k * 2 / 3), m * (n + k), LIKE_REFLECTION, k};
}

/* With vectors, the polar method's count. */
workload work_of_svd(int64_t m, int64_t n, bool wants_vectors)
{
    double length = (double)larger(m, n), order = (double)smaller(m, n), square = order * order;
    return wants_vectors
               ? (workload){square * (3 * length + 7 * order), order * (2 * length + order), LIKE_SVD, order}
               : (workload){square * (length + order / 3), length * order, LIKE_EIGENSOLVER, order};
}

workload work_of_copy(double elements)
{
    return (workload){0, elements, LIKE_COPY};
}

double flops_of(element_type type, workload work)
{
    return work.multiply_adds * (is_complex(type) ? 8 : 2);
}
