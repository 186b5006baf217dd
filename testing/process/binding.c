/* A rank under OMP_PROC_BIND and OMP_NUM_THREADS=2. Runs on one rank that the launcher has not bound. The
 * functions here that are not static take the place of the library's. */
#include "../support/harness.h"

#include "grid/assignment.h"
#include "runtime/startup.h"
#include "support/copiers.h"
#include "support/processor.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

static cpu_set_t of_this_thread(void)
{
    cpu_set_t allowed;
    EXPECT(!sched_getaffinity(0, sizeof allowed, &allowed), "no affinity");
    return allowed;
}

/* The launcher is not bound. */
static cpu_set_t of_launcher(void)
{
    cpu_set_t allowed;
    EXPECT(!sched_getaffinity(getppid(), sizeof allowed, &allowed), "no affinity");
    return allowed;
}

static atomic_int processors_of_start;

/* Only the last of the rank's processors is near the second device. */
static bool list(device_list *found, fault *fault)
{
    (void)fault;
    cpu_set_t own = of_this_thread(), all = of_launcher();
    *found = (device_list){.count = 2, .ids = {{"far"}, {"near"}}};
    for (int i = 0; i < CPU_SETSIZE; i++)
        if (CPU_ISSET(i, &all)) {
            CPU_ZERO(&found->near[1]);
            CPU_SET(i, &found->near[1]);
        }
    processors_of_start = CPU_COUNT(&own);
    return true;
}

const backend *backend_load(int64_t which, fault *fault)
{
    (void)which, (void)fault;
    static const backend lister = {.list = list};
    return &lister;
}

static void note_processors(void *sets, bool is_calling_thread)
{
    ((cpu_set_t *)sets)[is_calling_thread] = of_this_thread();
}

static void expect_whole_rank(void)
{
    cpu_set_t all = of_launcher(), before = of_this_thread(), copiers[2] = {0};
    EXPECT(blas_threads(true) == 2, "the choice of library counts %d threads", blas_threads(true));

    startup_begin(test_settings.backend, TYPE_D, 1);
    startup_stop();
    EXPECT(processors_of_start == CPU_COUNT(&all), "the start had %d processors", processors_of_start);
    EXPECT(pick_device(test_settings.backend, -1, rank_on_node(), &(device_id){0}, &(fault){0}) == 1,
           "the far device was chosen");

    if (!EXPECT(assign_threads(MPI_COMM_SELF) == 2, "the rank copies with one thread"))
        return;
    threads_run(2, note_processors, copiers);
    CPU_OR(&all, &copiers[0], &copiers[1]);
    EXPECT(CPU_COUNT(&all) > 1, "the threads copy on one processor");
    cpu_set_t after = of_this_thread();
    EXPECT(CPU_EQUAL(&before, &after), "the program's thread has been moved");
}

_Noreturn static void skip(void)
{
    MPI_Finalize();
    exit(EXIT_SKIPPED);
}

static void skip_on_one_processor(void)
{
    cpu_set_t all = of_launcher();
    if (CPU_COUNT(&all) < 2)
        skip();
}

/* GNU's runtime binds the thread that loads it. */
static void with_openmp(void)
{
    skip_on_one_processor();
    EXPECT(dlopen("libgomp.so.1", RTLD_NOW | RTLD_LOCAL), "%s", dlerror());
    cpu_set_t own = of_this_thread();
    EXPECT(CPU_COUNT(&own) == 1, "OpenMP has not bound the thread");
    expect_whole_rank();
}

/* LLVM's binds it at its first use. */
static void with_llvm_openmp(void)
{
    skip_on_one_processor();
    void *runtime = dlopen("libomp.so.5", RTLD_NOW | RTLD_GLOBAL);
    if (!runtime)
        skip();
    EXPECT(blas_threads(true) == 2, "the choice of library counts one thread");
    cpu_set_t own = of_this_thread();
    EXPECT(CPU_COUNT(&own) > 1, "a question has bound the thread");
    int (*count_places)(void);
    *(void **)&count_places = dlsym(runtime, "omp_get_num_places");
    EXPECT(count_places() > 0, "OpenMP has no places");
    expect_whole_rank();
}

static void without_openmp(void)
{
    skip_on_one_processor();
    expect_whole_rank();
}

int main(int argc, char **argv)
{
    static const scenario all[] = {{"with-openmp", with_openmp},
                                   {"with-llvm-openmp", with_llvm_openmp},
                                   {"without-openmp", without_openmp}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
