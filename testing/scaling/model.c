/* Predicts dgemm and dpotrf on many GPUs, from assumed rates: model ORDER GPUS... */
#include "timeline.h"

#include "engine/gemm.h"
#include "engine/potrf.h"
#include "support/arithmetic.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define GEMM_FLOPS 54e12
#define TRSM_FLOPS 30e12
#define POTRF_SECONDS_PER_COLUMN 0.5e-6
#define MEMORY_BYTES_PER_SECOND 2.5e12
#define LAUNCH_SECONDS 10e-6
#define DEVICE_BYTES (38 * KIB * MIB)

/* gemm's rate with a small depth is fitted to cuBLAS's on an H100. */
static double assumed_seconds(const task *work)
{
    double m = (double)view_rows(work->c), n = (double)view_cols(work->c), k = (double)view_cols(work->a);
    return LAUNCH_SECONDS + (work->kind == TASK_GEMM ? 2 * m * n * k / fmin(GEMM_FLOPS, 60e12 * k / (k + 110))
                             : work->kind == TASK_TRSM  ? m * m * n / TRSM_FLOPS
                             : work->kind == TASK_POTRF ? n * POTRF_SECONDS_PER_COLUMN
                                                        : 16 * m * n / MEMORY_BYTES_PER_SECOND);
}

static void multiply(pipeline *p, int64_t order)
{
    engine_gemm(p, one_term(ONE, modelled_matrix(0, order), modelled_matrix(1, order), ZERO,
                            modelled_matrix(2, order)));
}

static void factor(pipeline *p, int64_t order)
{
    engine_potrf(p, view_with_form(view_lower(modelled_matrix(0, order), 0), FORM_HERMITIAN));
}

int main(int argc, char **argv)
{
    /* Dependencies are found from addresses, but nothing reads or writes there. */
    buffer memory = {mmap(NULL, DEVICE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0),
                     DEVICE_BYTES};
    if (memory.data == MAP_FAILED)
        abort();
    int64_t order = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    for (int i = 2; i < argc || argc < 3; i++) {
        int count = order > 0 ? (int)strtol(argv[i], NULL, 10) : 0;
        if (count < 1) {
            fprintf(stderr, "usage: %s ORDER GPUS...\n", argv[0]);
            return EXIT_FAILURE;
        }
        for (int is_gemm = true; is_gemm >= false; is_gemm--) {
            double seconds = predict(&(modelled){is_gemm ? multiply : factor, assumed_seconds, NULL, memory},
                                     count, order),
                   ideal = pow((double)order, 3) * (is_gemm ? 2 : 1.0 / 3) / GEMM_FLOPS / count;
            printf("model: %s:%ld on %d GPUs: %.3g s, efficiency %.0f%%\n", is_gemm ? "dgemm" : "dpotrf",
                   (long)order, count, seconds, 100 * ideal / seconds);
        }
    }
    return EXIT_SUCCESS;
}
