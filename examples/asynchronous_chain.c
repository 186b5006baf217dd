/* Removes from a vector its parts along K orthonormal columns, without waiting for the GPU between the steps.
 * Each coefficient is computed on the GPU and used there. Every rank works by itself, so MPI is not started.
 */
#include <scalift.h>
#include <stdlib.h>

enum { N = 1000, K = 8 };

static void check(scalift_status status)
{
    if (status != SCALIFT_SUCCESS) {
        fprintf(stderr, "%s\n", scalift_last_error());
        exit(EXIT_FAILURE);
    }
}

/* A null grid makes it this rank's own matrix. */
static void *new_matrix(scalift_handle *h, scalift_matrix *desc, int rows, int cols)
{
    void *memory;
    check(scalift_matrix_init(desc, NULL, SCALIFT_DOUBLE, rows, cols, rows, cols, 0, 0, 0));
    check(scalift_matrix_malloc(h, SCALIFT_MEMORY_DEVICE, desc, &memory));
    return memory;
}

int main(void)
{
    const double zero = 0, one = 1, minus_one = -1;
    scalift_handle *h;
    if (scalift_create(&h, SCALIFT_DEVICE_AUTO, NULL) != SCALIFT_SUCCESS)
        check(scalift_create(&h, SCALIFT_DEVICE_CPU, NULL));
    scalift_matrix descq, descx, descs;
    void *q = new_matrix(h, &descq, N, K), *x = new_matrix(h, &descx, N, 1), *s = new_matrix(h, &descs, 1, 1);

    double tau[K];
    check(scalift_laset(h, 'A', N, K, &one, &(double){100}, q, 1, 1, &descq));
    check(scalift_geqrf(h, N, K, q, 1, 1, &descq, tau));
    check(scalift_orgqr(h, N, K, K, q, 1, 1, &descq, tau));

    check(scalift_set_asynchronous(h, 1));
    check(scalift_laset(h, 'A', N, 1, &one, &one, x, 1, 1, &descx));
    for (int j = 1; j <= K; j++) {
        /* s = -Q(:, j)^T x, and then x = s Q(:, j) + x. The second call's alpha is the device array s. */
        check(scalift_gemm(h, 'T', 'N', 1, 1, N, &minus_one, q, 1, j, &descq, x, 1, 1, &descx, &zero, s, 1, 1,
                           &descs));
        check(scalift_geadd(h, 'N', N, 1, s, q, 1, j, &descq, &one, x, 1, 1, &descx));
    }
    /* The host is free for other work here. */
    check(scalift_synchronize(h));

    /* These two wait, because their results go to the host. */
    double products[K], largest;
    scalift_matrix descp;
    check(scalift_matrix_init(&descp, NULL, SCALIFT_DOUBLE, K, 1, K, 1, 0, 0, 0));
    check(scalift_gemm(h, 'T', 'N', K, 1, N, &one, q, 1, 1, &descq, x, 1, 1, &descx, &zero, products, 1, 1,
                       &descp));
    check(scalift_lange(h, 'M', K, 1, products, 1, 1, &descp, &largest));
    printf("x is %s to the columns: the largest product is %.0e\n",
           largest < 1e-12 ? "orthogonal" : "oblique", largest);

    check(scalift_free(q));
    check(scalift_free(x));
    check(scalift_free(s));
    check(scalift_destroy(h));
    return largest < 1e-12 ? EXIT_SUCCESS : EXIT_FAILURE;
}
