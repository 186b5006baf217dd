/* ELPA's entry points, under the names that C and gfortran give them in each release.
 *
 * Fortran's calls go through a table of procedures. The loader fills that with the definitions here, or else
 * elpa_take_calls does. Each entry passes on all words that any could have, so that the arguments of an
 * unknown release arrive whole. */
#include "shim/elpa/entries.h"

#include "shim/elpa/release.h"
#include "shim/elpa/routines.h"
#include "shim/entry.h"

#include "call/journal.h"
#include "call/roll_call.h"
#include "interpose/program.h"
#include "support/arithmetic.h"
#include "support/log.h"

#include <pthread.h>
#include <stdatomic.h>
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
    const char *passing; /* how C passes each argument: h is the handle, t a tuning's, p an address, v a
                            value, and b a truth */
    element_type type;
    tally *counts; /* NULL for one that is only watched */
    elpa_attempt *attempt;
    bool starts_tuning; /* if it returns true. Any other that is watched ends it */
} elpa_routine;

/* A forwarded call may come back under another of its routine's names. */
static _Thread_local const elpa_routine *forwarded;

bool elpa_is_forwarding(void)
{
    return forwarded;
}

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
    const void *data = x.handle.is_from_c ? x.handle.word : *(void **)x.handle.word;
    if (!r->counts) {
        intptr_t result = forward(r, next, x.words);
        set_being_tuned(data, r->starts_tuning && (int)result);
        return result;
    }
    if (forwarded == r || !x.handle.library || known_mpi_mismatch())
        return forward(r, next, x.words);
    call self;
    x.is_being_tuned = is_being_tuned(data);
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
    return intercept_elpa(r, (elpa_arguments){{elpa_library_at(address_of(next)), words[0], true}, words},
                          next);
}

/* The handle tells whose it is, also where Python has loaded ELPA privately. */
static intptr_t from_fortran(const elpa_routine *r, any_function *_Atomic *last, void *const *words)
{
    const elpa_library *elpa = elpa_library_of(words[0]);
    any_function *next = *last;
    if (elpa && !object_holds(elpa->image.object, address_of(next)))
        *last = next = function_at(elpa_procedure(elpa, r->name, r->suffix, false).address);
    if (!elpa || !next) {
        log_line("error: cannot find ELPA's own %s%s, to forward a call to it", r->name, r->suffix);
        abort();
    }
    return intercept_elpa(r, (elpa_arguments){{elpa, words[0]}, words}, next);
}

/* In an ELPA that is linked statically, C's functions call Fortran's procedures past the table. They do
 * nothing else, so ours take their place. They cannot tell whose a handle is, and so serve only one such
 * ELPA. */
static struct {
    const elpa_library *_Atomic elpa;
    void *tuning_type;
} inside;

static intptr_t from_inside(const elpa_routine *r, elpa_function *fortran_entry, void **given)
{
    void *words[ELPA_WORDS], *handle[] = {given[0], inside.elpa->type},
                             *tuning[] = {given[1], inside.tuning_type};
    int values[ELPA_WORDS];
    const char *kind = r->passing;
    for (int i = 0; i < ELPA_WORDS; i++, kind += *kind != 0) {
        values[i] = *kind == 'b' ? (int)(intptr_t)given[i] != 0 : (int)(intptr_t)given[i];
        words[i] = *kind == 'h'   ? (void *)handle
                   : *kind == 't' ? (void *)tuning
                   : *kind == 'p' ? given[i]
                   : *kind        ? (void *)&values[i]
                                  : (void *)1; /* a letter's length */
    }
    return fortran_entry(WORDS(LISTED_WORD));
}

#define FORTRAN_ENTRY(id)                                                    \
    static intptr_t id##_from_fortran(WORDS(WORD_PARAMETER))                 \
    {                                                                        \
        static any_function *_Atomic last;                                   \
        return from_fortran(&id, &last, (void *[]){WORDS(WORD)});            \
    }                                                                        \
    static intptr_t id##_from_inside(WORDS(WORD_PARAMETER))                  \
    {                                                                        \
        return from_inside(&id, id##_from_fortran, (void *[]){WORDS(WORD)}); \
    }

/* With a single @, the linker does not see the name, and so keeps all of ELPA that the program needs. The
 * loader does see it, because SCALIFT_ELPA is the library's first version. */
#define EXPORT_TO_LOADER(function, name) __asm__(".symver " #function "," name "@SCALIFT_ELPA");

#define FORTRAN_ALIAS(id, name)                                                      \
    extern elpa_function id##_as_##name __attribute__((alias(#id "_from_fortran"))); \
    EXPORT_TO_LOADER(id##_as_##name, "__elpa_impl_MOD_elpa_" #name)

#define C_ENTRY(id, name)                                           \
    elpa_function name##_from_c;                                    \
    EXPORT_TO_LOADER(name##_from_c, "elpa_" #name)                  \
    intptr_t name##_from_c(WORDS(WORD_PARAMETER))                   \
    {                                                               \
        NEXT_SYMBOL(next, elpa_##name, "elpa_" #name, false);       \
        return from_c(&id, &next, CALLER, (void *[]){WORDS(WORD)}); \
    }

#define BOTH_NAMES(id, name) FORTRAN_ALIAS(id, name) C_ENTRY(id, name)

/* A routine's C names. The last is that of the function which also takes device arrays. Those come only with
 * ELPA's GPU options, which forward the call. Only the routines of the first two kinds have Fortran's names
 * here, since the table is mended anyway. */
#define SOLVER_NAMES(id, name, t, general) \
    BOTH_NAMES(id, name##_a_h_a_##t)       \
    BOTH_NAMES(id, name##_all_host_arrays_##t) C_ENTRY(id, name##_##t) C_ENTRY(id, general)
#define USUAL_NAMES(id, name, t, general) \
    BOTH_NAMES(id, name##_a_h_a_##t) BOTH_NAMES(id, name##_##t) C_ENTRY(id, general)
#define SKEW_NAMES(id, name, t, general) \
    C_ENTRY(id, name##_a_h_a_##t)        \
    C_ENTRY(id, name##_all_host_arrays_##t) C_ENTRY(id, name##_##t) C_ENTRY(id, general)
#define RECENT_NAMES(id, name, t, general) C_ENTRY(id, name##_a_h_a_##t) C_ENTRY(id, general)

#define REAL_TYPES(apply, ...) apply(f, float, S, __VA_ARGS__) apply(d, double, D, __VA_ARGS__)
#define ALL_TYPES(apply, ...)      \
    REAL_TYPES(apply, __VA_ARGS__) \
    apply(fc, float_complex, C, __VA_ARGS__) apply(dc, double_complex, Z, __VA_ARGS__)

/* clang-format off */
#define FOR_EACH_ROUTINE(apply)                                                                  \
    apply(eigenvectors, ALL_TYPES, "hpppp", SOLVER_NAMES, eigenvectors)                          \
    apply(eigenvalues, ALL_TYPES, "hppp", SOLVER_NAMES, eigenvalues)                             \
    apply(generalized_eigenvectors, ALL_TYPES, "hppppbp", USUAL_NAMES, generalized_eigenvectors) \
    apply(generalized_eigenvalues, ALL_TYPES, "hpppbp", USUAL_NAMES, generalized_eigenvalues)    \
    apply(skew_eigenvectors, REAL_TYPES, "hpppp", SKEW_NAMES, skew_eigenvectors)                 \
    apply(skew_eigenvalues, REAL_TYPES, "hppp", SKEW_NAMES, skew_eigenvalues)                    \
    apply(cholesky, ALL_TYPES, "hpp", USUAL_NAMES, cholesky)                                     \
    apply(invert_trm, ALL_TYPES, "hpp", USUAL_NAMES, invert_triangular)                          \
    apply(hermitian_multiply, ALL_TYPES, "hvvvppvvpvvp", USUAL_NAMES, hermitian_multiply)        \
    apply(pxgemm_multiply, ALL_TYPES, "hvvvppvvpvvp", RECENT_NAMES, pxgemm_multiply)
/* clang-format on */

#define TYPED_ENTRIES(t, type_name, X, name, passing, NAMES, general_name)              \
    static const elpa_routine name##_##t = {#name,    "_" #t,         passing,          \
                                            TYPE_##X, &name##_counts, try_elpa_##name}; \
    FORTRAN_ENTRY(name##_##t)                                                           \
    NAMES(name##_##t, name, t, general_name##_##type_name)

#define ENTRIES(name, TYPES, ...)                 \
    static tally name##_counts = {"elpa_" #name}; \
    TYPES(TYPED_ENTRIES, name, __VA_ARGS__)

FOR_EACH_ROUTINE(ENTRIES)

#define WATCHED(name, passing, starts)                                              \
    static const elpa_routine name = {#name, "", passing, .starts_tuning = starts}; \
    FORTRAN_ENTRY(name)                                                             \
    BOTH_NAMES(name, name)

WATCHED(autotune_step, "htp", true)
WATCHED(autotune_set_best, "htp", false)
/* A new handle may have the address of one that was destroyed in the middle of its tuning. */
WATCHED(setup, "h", false)

#define SLOT(id) {&id, id##_from_fortran, id##_from_inside},
#define TYPED_SLOT(t, type_name, X, name) SLOT(name##_##t)
#define SLOTS(name, TYPES, ...) TYPES(TYPED_SLOT, name)

static bool claim_c_functions(const elpa_library *elpa)
{
    void *tuning_type =
        image_symbol(&elpa->image, "__elpa_autotune_impl_MOD___vtab_elpa_autotune_impl_Elpa_autotune_impl_t")
            .address;
    if (elpa->compiler != gfortran || !tuning_type ||
        !atomic_compare_exchange_strong(&inside.elpa, &(const elpa_library *){NULL}, elpa))
        return false;
    inside.tuning_type = tuning_type;
    return true;
}

bool elpa_take_calls(const elpa_library *elpa)
{
    static const struct {
        const elpa_routine *routine;
        elpa_function *from_fortran, *from_inside;
    } slots[] = {FOR_EACH_ROUTINE(SLOTS) SLOT(autotune_step) SLOT(autotune_set_best) SLOT(setup)};
    bool is_static = !is_shared_elpa(elpa->image.object), has_claim = is_static && claim_c_functions(elpa),
         all = true;
    for (int i = 0; i < COUNT_OF(slots); i++) {
        const elpa_routine *r = slots[i].routine;
        symbol own = elpa_procedure(elpa, r->name, r->suffix, false),
               for_c = elpa_procedure(elpa, r->name, r->suffix, true);
        all &= elpa_redirect(elpa, own, (any_function *)slots[i].from_fortran);
        if (is_static && for_c.address)
            all &= has_claim && own.address &&
                   image_replace_function(for_c, address_of((any_function *)slots[i].from_inside));
    }
    return all;
}
