/* ELPA's entry points, under the names that C and gfortran give them in each release.
 *
 * Fortran's calls go through a table of procedures, which the loader fills with the definitions here. Where
 * ELPA's linker has filled it instead, elpa_init mends that. Each entry passes on all words that any could
 * have, so that the arguments of an unknown release arrive whole. */
#include "shim/elpa/routines.h"
#include "shim/entry.h"

#include "call/journal.h"
#include "call/roll_call.h"
#include "interpose/program.h"
#include "support/arithmetic.h"
#include "support/bypass.h"
#include "support/log.h"

#include <pthread.h>
#include <stdlib.h>

#define WORDS(as) \
    as(0), as(1), as(2), as(3), as(4), as(5), as(6), as(7), as(8), as(9), as(10), as(11), as(12), as(13)
#define WORD_PARAMETER(i) void *word##i
#define WORD(i) word##i
#define LISTED_WORD(i) words[i]

typedef intptr_t elpa_function(WORDS(WORD_PARAMETER));

/* ELPA times its own solvers to tune them, so a handle stays with it from a step of that until the tuning
 * ends. */
typedef struct tuned_handle {
    const void *handle;
    struct tuned_handle *next;
} tuned_handle;

static tuned_handle *tuned_handles;
static pthread_mutex_t tuning_lock = PTHREAD_MUTEX_INITIALIZER;

static tuned_handle **link_to(const void *handle)
{
    tuned_handle **link = &tuned_handles;
    while (*link && (*link)->handle != handle)
        link = &(*link)->next;
    return link;
}

static bool is_being_tuned(const void *handle)
{
    pthread_mutex_lock(&tuning_lock);
    bool is_listed = *link_to(handle);
    pthread_mutex_unlock(&tuning_lock);
    return is_listed;
}

static void set_being_tuned(const void *handle, bool is_tuned)
{
    pthread_mutex_lock(&tuning_lock);
    tuned_handle **link = link_to(handle), *listed = *link;
    if (listed && !is_tuned) {
        *link = listed->next;
        free(listed);
    } else if (!listed && is_tuned && (*link = malloc(sizeof **link))) {
        **link = (tuned_handle){handle};
    }
    pthread_mutex_unlock(&tuning_lock);
}

typedef struct {
    const char *name, *suffix;
    element_type type;
    tally *counts; /* NULL for one that is only watched */
    elpa_attempt *attempt;
    bool starts_tuning; /* if it returns true. Any other that is watched ends it */
} elpa_routine;

/* A forwarded call may come back under another of its routine's names. */
static _Thread_local const elpa_routine *forwarded;

static intptr_t forward(const elpa_routine *r, any_function *next, void *const *words)
{
    const elpa_routine *outer = forwarded;
    forwarded = r;
    intptr_t result = ((elpa_function *)next)(WORDS(LISTED_WORD));
    forwarded = outer;
    return result;
}

static intptr_t intercept_elpa(const elpa_routine *r, elpa_arguments x, any_function *next)
{
    if (!r->counts) {
        intptr_t result = forward(r, next, x.words);
        set_being_tuned(x.handle, r->starts_tuning && (int)result);
        return result;
    }
    if (forwarded == r || !x.library || program_mismatch(address_of(next)))
        return forward(r, next, x.words);
    call self;
    x.is_being_tuned = is_being_tuned(x.handle);
    if (!entry_settle(&self, elpa_start(&self, r->counts, r->type, &x) && roll_call_take_and_apply(&self) &&
                                 r->attempt(&self, &x))) {
        forward(r, next, x.words);
        journal_returned(&self);
    }
    return 0;
}

static intptr_t from_c(const elpa_routine *r, next_symbol *symbol, const void *caller, void *const *words)
{
    any_function *next = next_function(symbol, caller);
    return intercept_elpa(r, (elpa_arguments){elpa_library_at(address_of(next)), words[0], words, true},
                          next);
}

/* The table tells whose handle it is, also where Python has loaded ELPA privately. */
static intptr_t from_fortran(const elpa_routine *r, any_function *_Atomic *last, void *const *words)
{
    const fortran_handle *handle = words[0];
    const elpa_library *elpa = elpa_library_at(handle->table);
    any_function *next = *last;
    if (elpa && !object_holds(elpa->object, address_of(next)))
        *last = next = elpa_procedure(elpa, r->name, r->suffix);
    if (!elpa || !next) {
        log_line("error: cannot find ELPA's own %s%s, to forward a call to it", r->name, r->suffix);
        abort();
    }
    return intercept_elpa(r, (elpa_arguments){elpa, handle->data, words}, next);
}

#define FORTRAN_ENTRY(id)                                         \
    static intptr_t id##_from_fortran(WORDS(WORD_PARAMETER))      \
    {                                                             \
        static any_function *_Atomic last;                        \
        return from_fortran(&id, &last, (void *[]){WORDS(WORD)}); \
    }

/* With a single @, the linker does not see the name, and so keeps all of ELPA that the program needs. The
 * loader does see it, because SCALIFT_ELPA is the library's first version. */
#define EXPORT_TO_LOADER(function, name) __asm__(".symver " #function "," name "@SCALIFT_ELPA");

#define FORTRAN_ALIAS(id, name)                                                      \
    extern elpa_function id##_as_##name __attribute__((alias(#id "_from_fortran"))); \
    EXPORT_TO_LOADER(id##_as_##name, PROCEDURE_PREFIX #name)

#define C_ENTRY(id, name)                                           \
    elpa_function name##_from_c;                                    \
    EXPORT_TO_LOADER(name##_from_c, "elpa_" #name)                  \
    intptr_t name##_from_c(WORDS(WORD_PARAMETER))                   \
    {                                                               \
        NEXT_SYMBOL(next, elpa_##name, "elpa_" #name, false);       \
        return from_c(&id, &next, CALLER, (void *[]){WORDS(WORD)}); \
    }

#define BOTH_NAMES(id, name) FORTRAN_ALIAS(id, name) C_ENTRY(id, name)

/* Each routine, with the infix that it had in 2021.11, and the name of its C function that also takes device
 * arrays. Those come only with ELPA's GPU options, which forward the call. */
#define FOR_EACH_ROUTINE(apply)                                                                           \
    apply(eigenvectors, _all_host_arrays, eigenvectors) apply(eigenvalues, _all_host_arrays, eigenvalues) \
        apply(generalized_eigenvectors, , generalized_eigenvectors)                                       \
            apply(generalized_eigenvalues, , generalized_eigenvalues) apply(cholesky, , cholesky)         \
                apply(invert_trm, , invert_triangular) apply(hermitian_multiply, , hermitian_multiply)

#define FOR_EACH_TYPE(apply, ...)                                    \
    apply(f, float, S, __VA_ARGS__) apply(d, double, D, __VA_ARGS__) \
        apply(fc, float_complex, C, __VA_ARGS__) apply(dc, double_complex, Z, __VA_ARGS__)

#define TYPED_ENTRIES(t, type_name, X, name, old_infix, general_name)                                  \
    static const elpa_routine name##_##t = {#name, "_" #t, TYPE_##X, &name##_counts, try_elpa_##name}; \
    FORTRAN_ENTRY(name##_##t)                                                                          \
    BOTH_NAMES(name##_##t, name##_a_h_a_##t)                                                           \
    BOTH_NAMES(name##_##t, name##old_infix##_##t)                                                      \
    C_ENTRY(name##_##t, general_name##_##type_name)

#define ENTRIES(name, ...)                        \
    static tally name##_counts = {"elpa_" #name}; \
    FOR_EACH_TYPE(TYPED_ENTRIES, name, __VA_ARGS__)

FOR_EACH_ROUTINE(ENTRIES)

#define WATCHED(name, starts)                                              \
    static const elpa_routine name = {#name, "", .starts_tuning = starts}; \
    FORTRAN_ENTRY(name)                                                    \
    BOTH_NAMES(name, name)

WATCHED(autotune_step, true)
WATCHED(autotune_set_best, false)
WATCHED(setup,
        false) /* a new handle may have the address of one that was destroyed in the middle of its tuning */

#define SLOT(id) {&id, id##_from_fortran},
#define TYPED_SLOT(t, type_name, X, name) SLOT(name##_##t)
#define SLOTS(name, ...) FOR_EACH_TYPE(TYPED_SLOT, name)

int elpa_init(int version);

/* The linker does see this name, so that --as-needed keeps Scalift. It drops ELPA's own only if no other part
 * of ELPA in the program needs it, and then there is nothing to start. */
int elpa_init(int version)
{
    static const struct {
        const elpa_routine *routine;
        elpa_function *entry;
    } slots[] = {FOR_EACH_ROUTINE(SLOTS) SLOT(autotune_step) SLOT(autotune_set_best) SLOT(setup)};
    NEXT_SYMBOL(symbol, elpa_init, "elpa_init", false);
    any_function *next = next_if_any(&symbol, CALLER);
    if (!next)
        return ELPA_OK;
    const elpa_library *elpa = elpa_library_at(address_of(next));
    bypass_note_elpa_start(!elpa || elpa->table);
    for (int i = 0; elpa && !elpa->objection && i < COUNT_OF(slots); i++)
        elpa_redirect(elpa, elpa_procedure(elpa, slots[i].routine->name, slots[i].routine->suffix),
                      (any_function *)slots[i].entry);
    return ((int (*)(int))next)(version);
}
