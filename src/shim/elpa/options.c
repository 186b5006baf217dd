#include "shim/elpa/options.h"

#include "support/arithmetic.h"

#include <fnmatch.h>
#include <link.h>
#include <string.h>

/* With any of these on, the arrays or the result are not the usual ones. */
static const char *const switches[] = {"gpu",       "nvidia-gpu", "amd-gpu",
                                       "intel-gpu", "check_pd",   "multiply_at_a"};

/* These are read for each call, or only say how ELPA would compute and what it would print. */
static const char *const known_patterns[] = {"na",
                                             "nev",
                                             "nblk",
                                             "bandwidth",
                                             "local_n*",
                                             "process_*",
                                             "num_process*",
                                             "mpi_comm_*",
                                             "blacs_context",
                                             "matrix_order",
                                             "verbose",
                                             "output_*",
                                             "timings",
                                             "debug",
                                             "print_flops",
                                             "measure_performance",
                                             "solver",
                                             "qr",
                                             "*_kernel",
                                             "*omp_threads",
                                             "limit_openmp_threads",
                                             "*_for_generalized",
                                             "cannon_buffer_size",
                                             "use_ccl",
                                             "use_gpu_id",
                                             "sycl_show_all_devices",
                                             "gpu_*",
                                             "nbc_*",
                                             "internal_nblk",
                                             "min_tile_size",
                                             "intermediate_bandwidth",
                                             "blocking_in_*",
                                             "max_stored_rows",
                                             "stripewidth_*"};

static bool is_known(const char *name)
{
    for (int i = 0; i < COUNT_OF(known_patterns); i++)
        if (fnmatch(known_patterns[i], name, 0) == 0)
            return true;
    return false;
}

typedef struct {
    elpa_library *elpa;
    void *defaults;
    int (*get)(void *index, const char *name, int *error);
} listing;

static void note_option(const listing *x, const char *name)
{
    int error = ELPA_ERROR, value = is_known(name) ? 0 : x->get(x->defaults, name, &error);
    if (error != ELPA_OK)
        return;
    if (x->elpa->unknown_count == COUNT_OF(x->elpa->unknown))
        x->elpa->objection = "this ELPA has too many options that Scalift does not know";
    else
        x->elpa->unknown[x->elpa->unknown_count++] = (elpa_default){name, value};
}

/* ELPA cannot list its options, but its constants hold the name of an environment variable for each. */
static int search_constants(struct dl_phdr_info *object, size_t size, void *state)
{
    static const char prefix[] = "ELPA_FORCE_";
    const listing *x = state;
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        const char *at = (const char *)(object->dlpi_addr + segment->p_vaddr), *end = at + segment->p_filesz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_R && object_holds(x->elpa->object, at))
            while ((at = memmem(at, (size_t)(end - at), prefix, strlen(prefix))))
                note_option(x, at += strlen(prefix));
    }
    return 0;
}

void elpa_list_unknown_options(elpa_library *elpa)
{
    listing x = {elpa};
    void *(*create)(void);
    void (*destroy)(void *index);
    *(void **)&create = object_symbol(elpa->object, "elpa_index_instance");
    *(void **)&destroy = object_symbol(elpa->object, "elpa_index_free");
    *(void **)&x.get = object_symbol(elpa->object, "elpa_index_get_int_value");
    if (!create || !destroy || !x.get) {
        elpa->objection = "this ELPA does not give its options' defaults";
        return;
    }
    x.defaults = create();
    dl_iterate_phdr(search_constants, &x);
    destroy(x.defaults);
}

const char *elpa_unserved_option(const elpa_library *elpa, void *handle)
{
    for (int i = 0; i < COUNT_OF(switches); i++)
        if (elpa_option(elpa, handle, switches[i], 0))
            return switches[i];
    for (const elpa_default *x = elpa->unknown; x < elpa->unknown + elpa->unknown_count; x++)
        if (elpa_option(elpa, handle, x->name, x->value) != x->value)
            return x->name;
    return elpa_has_set(elpa, handle, "bandwidth") ? "bandwidth" : NULL;
}
