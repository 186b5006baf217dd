/* Predicts dsyevd on several GPUs, from tasks that are timed on one: eigen_model ORDER GPUS...
 *
 * Each team's tasks run at full size, one by one, and each time includes the launch and the wait for its end.
 * Small random numbers stand in for the matrix and for all that other teams would send. */
#include "timeline.h"

#include "engine/heev.h"
#include "pipeline/trial.h"
#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const backend *operations;
static device *gpu;
static buffer noise;
static fault trouble;

typedef enum { TO_BAND, CHASE, MERGES, BULGES_BACK, PANELS_BACK, STAGES } stage;
static stage current;
static double profile[STAGES][TASK_KINDS]; /* the first team's seconds */
static bool is_profiled;

static void must(bool has_worked)
{
    if (has_worked)
        return;
    fprintf(stderr, "eigen_model: %s\n", trouble.detail);
    exit(EXIT_FAILURE);
}

static double run_alone(const task *work)
{
    int64_t finished = 0;
    double start = clock_seconds();
    must(operations->submit(gpu, QUEUE_COMPUTE, work, &trouble));
    while (!finished)
        must(operations->collect(gpu, QUEUE_COMPUTE, &finished, &trouble));
    return clock_seconds() - start;
}

static double measured_seconds(const task *work)
{
    current = work->kind == TASK_CHASE                           ? CHASE
              : work->kind == TASK_MERGE                         ? MERGES
              : work->kind == TASK_APPLY_BULGES                  ? BULGES_BACK
              : current == BULGES_BACK && work->kind == TASK_MAP ? PANELS_BACK
                                                                 : current;
    double seconds = run_alone(work);
    profile[current][work->kind] += is_profiled ? seconds : 0;
    return seconds;
}

static void fill(buffer memory)
{
    for (int64_t done = 0; done < memory.bytes; done += noise.bytes) {
        rectangle_copy copy =
            contiguous_copy(memory.data + done, noise.data, smaller(noise.bytes, memory.bytes - done));
        run_alone(&(task){TASK_COPY, .copies = &copy, .copy_count = 1});
    }
}

static void receive(const collective *c)
{
    fill((buffer){c->data, c->bytes});
}

/* The next five take the place of the library's. Their answers make the matrix look ordinary. */
bool pipeline_fetch(pipeline *p, view column, void *copy)
{
    record_vote(p);
    return memset(copy, 0, (size_t)(view_rows(column) * element_size(column.type)));
}

bool pipeline_gather(pipeline *p, view own, dimension dealt, void *copy)
{
    record_vote(p);
    return memset(copy, 0, (size_t)(dealt.window.length * element_size(own.type)));
}

bool pipeline_add_up(pipeline *p, view own, dimension dealt, double *sums)
{
    (void)own;
    record_vote(p);
    for (int64_t i = 0; i < dealt.window.length; i++)
        sums[i] = 1;
    return true;
}

void pipeline_largest(pipeline *p, view column, double *largest)
{
    pipeline_add_up(p, column, column.rows, largest);
}

void pipeline_deal(pipeline *p, const void *vector, dimension dealt, view own)
{
    (void)vector, (void)dealt, (void)own;
    pipeline_fence(p);
}

static void diagonalize(pipeline *p, int64_t order)
{
    eigenproblem x = {.a = view_with_form(view_lower(modelled_matrix(0, order), 0), FORM_HERMITIAN),
                      .z = modelled_matrix(1, order),
                      .indices = {0, order},
                      .tolerance = INFINITY,
                      .teams = pipeline_teams(p),
                      .takes_two_stages = true};
    if (!is_trial(p))
        fill((buffer){p->tiles.data, p->tiles.capacity});
    current = TO_BAND, is_profiled = pipeline_team(p) == 0;
    void *scratch = calloc((size_t)eigen_scratch_bytes(&x), 1);
    must(scratch && engine_heev(p, &x, scratch).wanted.length == order);
    free(scratch);
}

static buffer allocate_on_device(int64_t bytes)
{
    buffer memory = {operations->allocate(gpu, bytes, &trouble), bytes};
    must(memory.data);
    return memory;
}

static void open_device(void)
{
    enum { COUNT = 4000037 }; /* a prime, so that no two columns are alike */
    device_list found;
    operations = backend_load(settings_get()->backend, &trouble);
    must(operations && operations->list(&found, &trouble) &&
         (gpu = operations->open(found.ids[0], &trouble)) && operations->enter(gpu, &trouble) &&
         operations->begin_call(gpu, "model", MATH_NATIVE, &trouble));
    static double numbers[COUNT];
    for (int i = 0; i < COUNT; i++)
        numbers[i] = 1e-3 * (2 * drand48() - 1);
    noise = (buffer){(char *)numbers, sizeof numbers};
    buffer on_device = allocate_on_device(noise.bytes);
    fill(on_device);
    noise = on_device;
}

static double predict_on(int count, int64_t order)
{
    enum { EXCHANGE_MIB = 32 };
    pipeline trial = trial_of(&(pipeline){.terms = &(call_terms){0}, .teams = count});
    diagonalize(&trial, order);
    buffer memory = allocate_on_device(trial.tiles.capacity - trial.tiles.least_room + EXCHANGE_MIB * MIB);
    memset(profile, 0, sizeof profile);
    double seconds = predict(&(modelled){diagonalize, measured_seconds, receive, memory}, count, order);
    operations->release(gpu, memory.data);
    return seconds;
}

static void print_profile(void)
{
    static const char *const names[] = {"dense to band", "chase", "divide and conquer",
                                        "back through the bulges", "back through the panels"};
    for (stage s = 0; s < STAGES; s++) {
        printf("  %s, ms:", names[s]);
        for (task_kind kind = 0; kind < TASK_KINDS; kind++)
            if (profile[s][kind] > 0)
                printf(" %s %.0f;", TASK_TRAITS[kind].name, 1e3 * profile[s][kind]);
        putchar('\n');
    }
}

int main(int argc, char **argv)
{
    enum { REHEARSED_ORDER = 4096 }; /* which loads most of the kernels */
    int64_t order = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
    for (int i = 2; i < argc || argc < 3; i++) {
        int count = order > 0 ? (int)strtol(argv[i], NULL, 10) : 0;
        if (count < 1 || count > divided_up(order, BAND)) {
            fprintf(stderr, "usage: %s ORDER GPUS..., with %d columns or more for each\n", argv[0], BAND);
            return EXIT_FAILURE;
        }
        if (!gpu)
            open_device();
        if (order > REHEARSED_ORDER)
            predict_on(count, REHEARSED_ORDER);
        printf("model: dsyevd:%ld on %d GPUs: %.3g s\n", (long)order, count, predict_on(count, order));
        print_profile();
    }
    return EXIT_SUCCESS;
}
