#include "shim/elpa/options.h"

#include "support/arithmetic.h"

#include <fnmatch.h>
#include <string.h>

/* With any of these on, the arrays or the result are not the usual ones. */
static const char *const switches[] = {"gpu", "nvidia-gpu", "amd-gpu", "intel-gpu", "bandwidth"};

/* These are read for each call, or only say how ELPA would compute and what it would print. */
static const char *const known_patterns[] = {"na",
                                             "nev",
                                             "nblk",
                                             "check_pd",
                                             "multiply_at_a",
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

/* ELPA cannot list its options, but its constants hold the name of an environment variable for each. */
const char *elpa_list_unknown_options(elpa_library *elpa)
{
    void *(*create)(void);
    void (*destroy)(void *index);
    int (*get)(void *index, const char *name, int *error);
    *(void **)&create = image_symbol(&elpa->image, "elpa_index_instance").address;
    *(void **)&destroy = image_symbol(&elpa->image, "elpa_index_free").address;
    *(void **)&get = image_symbol(&elpa->image, "elpa_index_get_int_value").address;
    if (!create || !destroy || !get)
        return "this ELPA does not give its options' defaults";
    void *defaults = create();
    const char *name = NULL;
    while (elpa->unknown_count < COUNT_OF(elpa->unknown) &&
           (name = image_text(&elpa->image, FORCE_PREFIX, name))) {
        name += strlen(FORCE_PREFIX);
        int error = ELPA_ERROR, value = is_known(name) ? 0 : get(defaults, name, &error);
        if (error == ELPA_OK)
            elpa->unknown[elpa->unknown_count++] = (elpa_default){name, value};
    }
    destroy(defaults);
    return name ? "this ELPA has too many options that Scalift does not know" : NULL;
}

const char *elpa_unserved_option(elpa_handle handle)
{
    const elpa_library *elpa = handle.library;
    for (int i = 0; i < COUNT_OF(switches); i++)
        if (elpa_option(handle, switches[i], 0))
            return switches[i];
    for (const elpa_default *x = elpa->unknown; x < elpa->unknown + elpa->unknown_count; x++)
        if (elpa_option(handle, x->name, x->value) != x->value)
            return x->name;
    return NULL;
}
