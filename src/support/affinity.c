#include "support/affinity.h"

#include "support/loaded.h"

#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

static cpu_set_t of_main_thread(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed))
        CPU_ZERO(&allowed);
    return allowed;
}

/* GNU's runtime may have bound the thread even before this. */
static cpu_set_t at_load;

__attribute__((constructor)) static void note_processors(void)
{
    at_load = of_main_thread();
}

static bool asks_for_binding(void)
{
    return getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
           getenv("KMP_AFFINITY");
}

/* LLVM's and Intel's runtimes bind the thread only as they start, and a question would start them. */
static bool has_yet_to_bind(const loaded_object *runtime)
{
    cpu_set_t now = of_main_thread();
    return object_symbol(runtime, "__kmpc_fork_call") && CPU_EQUAL(&now, &at_load);
}

/* The runtime makes its places from what the process had before it bound any thread. */
static cpu_set_t with_openmp_places(cpu_set_t processors)
{
    int (*count_places)(void), (*count_processors)(int place);
    void (*list_processors)(int place, int *numbers);
    *(void **)&count_places = asks_for_binding() ? search_loaded_objects("omp_get_num_places") : NULL;
    const loaded_object *runtime = object_at(*(void **)&count_places);
    if (!count_places || !runtime || has_yet_to_bind(runtime))
        return processors;
    *(void **)&count_processors = object_symbol(runtime, "omp_get_place_num_procs");
    *(void **)&list_processors = object_symbol(runtime, "omp_get_place_proc_ids");
    for (int place = 0; count_processors && list_processors && place < count_places(); place++) {
        int numbers[CPU_SETSIZE], count = count_processors(place);
        if (count > CPU_SETSIZE)
            continue;
        list_processors(place, numbers);
        for (int i = 0; i < count; i++)
            CPU_SET(numbers[i], &processors);
    }
    return processors;
}

cpu_set_t rank_processors(void)
{
    return with_openmp_places(of_main_thread());
}

cpu_set_t launched_processors(void)
{
    return with_openmp_places(at_load);
}
