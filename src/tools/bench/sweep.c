/* Whether SCALIFT_OFFLOAD=auto takes the faster library, over routines, orders and shapes. */
#include "tools/bench/bench.h"

#include "api/scalift.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { LEAST_ORDER = 64, ROUNDS = 3 };
#define TARGET 1.25

/* Shorter calls stay on the CPU by design, so that they never make a program wait for CUDA's start. */
#define LEAST_JUDGED_SECONDS 1e-3

/* n is the order, t is 32 for a thin side, and d is 64 times the order. The last two are not intercepted,
 * but their inner calls are. */
static const char *const shapes[] = {
    "dgemm:n",     "zgemm:n",    "sgemm:n",   "dgemm:NN:nxnxt", "dgemm:NN:nxtxn", "dgemm:TN:txtxd",
    "dsymm:n",     "zhemm:n",    "dtrsm:n",   "dtrsm:nxt",      "dtrmm:n",        "dsyrk:n",
    "dsyrk:nxt",   "zherk:n",    "dsyr2k:n",  "zher2k:nxt",     "dgeadd:n",       "dtradd:n",
    "dtran:n",     "dtran:nxt",  "dgemr2d:n", "dgemr2d:nxt",    "dtrmr2d:n",      "dpotrf:n",
    "dposv:nxt",   "dpotrs:nxt", "dpotri:n",  "dtrtri:n",       "dgetrf:n",       "dgesv:nxt",
    "dgetrs:nxt",  "dsygst:n",   "dsyevd:n",  "zheevd:n",       "dsyevx:n",       "dsygvx:n",
    "dgetri:n",    "dlauum:n",   "dgeqrf:n",  "dgeqpf:n",       "dorgqr:n",       "dormqr:n",
    "dgels:nxnxt", "dgesvd:n",   "dsytrd:n",  "dgehrd:n"};

static void write_case(char *text, size_t size, const char *shape, int order)
{
    int length = 0;
    for (bool is_past_name = false; *shape; is_past_name |= *shape++ == ':') {
        int number = !is_past_name   ? 0
                     : *shape == 'n' ? order
                     : *shape == 't' ? 32
                     : *shape == 'd' ? 64 * order
                                     : 0;
        length +=
            snprintf(text + length, size - (size_t)length, number ? "%d" : "%c", number ? number : *shape);
    }
}

/* The least time of some calls after the first, since disturbances only add time. A long call needs no
 * repeats. */
static double time_with(problem *p, scalift_offload when, int repeats)
{
    scalift_set_offload(when);
    double total = time_one_call(p), least = INFINITY;
    for (int count = 0; !count || (count < repeats && total < 0.05); count++) {
        double seconds = time_one_call(p);
        total += seconds;
        least = fmin(least, seconds);
    }
    return least;
}

void run_sweep(int largest_order, const options *given)
{
    int rank, cases = 0, misses = 0;
    double worst = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        bool has_stock_lost = false; /* so clearly that it is not worth timing at larger orders */
        for (int order = LEAST_ORDER; order <= largest_order; order *= 2) {
            char text[80];
            problem p;
            write_case(text, sizeof text, shapes[i], order);
            problem_parse(&p, text);
            problem_prepare(&p, given);
            double always = INFINITY, never = INFINITY, chosen = INFINITY;
            /* They take turns, so that a busy spell of the machine does not fall on one alone. */
            for (int round = 0; round < ROUNDS; round++) {
                if (!has_stock_lost)
                    never = fmin(never, time_with(&p, SCALIFT_OFFLOAD_NEVER, given->repeats));
                if (!p.is_foreign)
                    always = fmin(always, time_with(&p, SCALIFT_OFFLOAD_ALWAYS, given->repeats));
                chosen = fmin(chosen, time_with(&p, SCALIFT_OFFLOAD_AUTO, given->repeats));
            }
            double ratio = chosen / fmin(always, never);
            bool is_judged = chosen > LEAST_JUDGED_SECONDS, misses_target = is_judged && ratio > TARGET;
            if (rank == 0)
                printf("%-28s never=%.3g always=%.3g auto=%.3g ratio=%.2f%s\n", text, never, always, chosen,
                       ratio, misses_target ? " MISS" : "");
            fflush(stdout);
            cases += is_judged, misses += misses_target;
            worst = is_judged ? fmax(worst, ratio) : worst;
            has_stock_lost = never > 0.005 && never > 3 * always;
            bool is_too_slow = p.is_foreign && never > 0.1;
            problem_free(&p);
            if (is_too_slow)
                break;
        }
    }
    if (rank == 0)
        printf("sweep: %d cases took over %g s, and %d of them over %.2f times the better library's time; "
               "the worst ratio is %.2f\n",
               cases, LEAST_JUDGED_SECONDS, misses, TARGET, worst);
}
