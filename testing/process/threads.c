/* Threads that call at once, each on its own grid over the same ranks. */
#include "../support/matrix.h"

#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 3, ROUNDS = 25 };

typedef struct {
    test_grid grid;
    int number;
} assignment;

static test_matrix random_matrix(test_grid grid, int n, int block, uint64_t seed)
{
    test_matrix a = matrix_in_blocks(TYPE_D, grid, n, n, block);
    for (int col = 0; col < a.cols.local_count; col++)
        for (int row = 0; row < a.rows.local_count; row++)
            element_set(TYPE_D, matrix_element(&a, row, col),
                        noise(TYPE_D, seed, a.rows.global[row], a.cols.global[col]));
    return a;
}

/* Stock BLACS is not thread-safe, so the reference is computed here. */
static void *multiply_and_transpose(void *argument)
{
    const assignment *own = argument;
    for (int round = 0; round < ROUNDS; round++) {
        int n = 50 + 7 * own->number + round, one = 1;
        uint64_t seed = (uint64_t)n + 1000 * (uint64_t)own->number;
        double alpha = 1, beta = 0;
        test_matrix a = random_matrix(own->grid, n, 8, seed), square = matrix_copy(&a),
                    flipped = random_matrix(own->grid, n, 5, 0);
        call_routine(OURS, TYPE_D, "gemm",
                     (void *[MAX_ARGUMENTS]){"N", "N", &n, &n, &n, &alpha, a.data, &one, &one, a.descriptor,
                                             a.data, &one, &one, a.descriptor, &beta, square.data, &one, &one,
                                             square.descriptor});
        call_routine(OURS, TYPE_D, "tran",
                     (void *[MAX_ARGUMENTS]){&n, &n, &alpha, square.data, &one, &one, square.descriptor,
                                             &beta, flipped.data, &one, &one, flipped.descriptor});
        bool is_right = true;
        for (int col = 0; col < flipped.cols.local_count; col++)
            for (int row = 0; row < flipped.rows.local_count; row++) {
                double complex sum = -element_get(TYPE_D, matrix_element(&flipped, row, col));
                for (int k = 0; k < n; k++)
                    sum += noise(TYPE_D, seed, flipped.cols.global[col], k) *
                           noise(TYPE_D, seed, k, flipped.rows.global[row]);
                is_right &= cabs(sum) <= 4 * n * epsilon_of(TYPE_D);
            }
        EXPECT(is_right, "thread %d, round %d", own->number, round);
        matrix_free(&a), matrix_free(&square), matrix_free(&flipped);
    }
    return NULL;
}

int main(void)
{
    harness_start(MPI_THREAD_MULTIPLE);
    test_settings.ranks_per_device = 3;
    assignment assignments[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assignments[i] = (assignment){
            i ? grid_in_order("C", i == 1 ? 1 : world_size, i == 1 ? world_size : 1) : grid_of_world(), i};
    for (int i = 0; i < THREADS; i++)
        EXPECT(pthread_create(&threads[i], NULL, multiply_and_transpose, &assignments[i]) == 0,
               "pthread_create");
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    int64_t calls = (int64_t)THREADS * ROUNDS;
    EXPECT(counts_of(TYPE_D, "gemm").device_calls == calls && counts_of(TYPE_D, "tran").offloaded == calls,
           "the engine did not serve every call");
    return harness_finish();
}
