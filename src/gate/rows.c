/* ?copy, where it walks the rows of a large matrix. NumPy transposes each matrix so, before and after its
 * call of LAPACK, and that can take twenty times as long as the GPU's work. Every element misses the cache,
 * so the threads that the BLAS would have had share the wait. A copy is exact, and so a clock may choose who
 * makes it.
 */
#include "gate/gate.h"

#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/crew.h"
#include "support/integers.h"
#include "support/processor.h"
#include "support/settings.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum { LEAST_LENGTH = 2048, ELEMENTS_PER_PART = 128 };

/* A walk tries the library, wakes the crew, and tries that, each for this many rows. The faster goes on. */
enum { TRIAL_ROWS = 16 };

/* A row that takes less cannot repay waking the threads. */
#define LEAST_ROW_SECONDS 30e-6

typedef struct {
    const char *from;
    char *to;
    int64_t length, size, from_step, to_step; /* the last three in bytes */
    _Atomic int64_t next;
} row_copy;

static inline void move_elements(const row_copy *r, int64_t start, size_t size)
{
    for (int64_t i = start, end = smaller(start + ELEMENTS_PER_PART, r->length); i < end; i++)
        memcpy(r->to + i * r->to_step, r->from + i * r->from_step, size);
}

static void copy_parts(void *row, bool is_calling_thread)
{
    (void)is_calling_thread;
    row_copy *r = row;
    for (int64_t start; (start = atomic_fetch_add(&r->next, ELEMENTS_PER_PART)) < r->length;)
        if (r->size == 4)
            move_elements(r, start, 4);
        else if (r->size == 8)
            move_elements(r, start, 8);
        else
            move_elements(r, start, 16);
}

/* Programs copy between overlapping vectors to repeat a pattern, and count on the library's order. */
static bool are_apart(const row_copy *r)
{
    uintptr_t from = (uintptr_t)r->from, to = (uintptr_t)r->to;
    return from + (uintptr_t)((r->length - 1) * r->from_step + r->size) <= to ||
           to + (uintptr_t)((r->length - 1) * r->to_step + r->size) <= from;
}

static copiers crew;

static void find_crew(void)
{
    if (settings_get()->offload != OFFLOAD_NEVER)
        crew = crew_in_place_of(serial_blas_threads());
}

/* This thread's walk over consecutive rows. */
static _Thread_local struct {
    uintptr_t next_row;
    int64_t rows;
    double seconds[3]; /* of each stage of the trial */
} walk;

static bool is_for_crew(void)
{
    if (settings_get()->offload == OFFLOAD_ALWAYS)
        return true;
    return walk.rows >= TRIAL_ROWS && walk.seconds[0] > TRIAL_ROWS * LEAST_ROW_SECONDS &&
           walk.seconds[2] < walk.seconds[0];
}

typedef void copy_routine(const void *n, const void *x, const void *incx, void *y, const void *incy);

static int64_t integer_in(library_kind kind, const void *address)
{
    return get_integer(kind == WIDE_INTEGERS, address, 0);
}

static void copy_long_vector(copy_routine *next, library_kind kind, int64_t size, const void *n,
                             const void *x, const void *incx, void *y, const void *incy)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    row_copy r = {
        x, y, integer_in(kind, n), size, integer_in(kind, incx) * size, integer_in(kind, incy) * size};
    if (r.length < LEAST_LENGTH || smaller(r.from_step, r.to_step) != size ||
        larger(r.from_step, r.to_step) < LEAST_LENGTH || !are_apart(&r) || gate_is_in_forked_child() ||
        pthread_once(&once, find_crew) || crew.count < 2) {
        next(n, x, incx, y, incy);
        return;
    }
    uintptr_t row = (uintptr_t)(r.from_step > r.to_step ? x : y);
    if (row != walk.next_row)
        memset(&walk, 0, sizeof walk);
    double start = clock_seconds();
    if (is_for_crew())
        crew.run(crew.count, copy_parts, &r);
    else
        next(n, x, incx, y, incy);
    if (walk.rows / TRIAL_ROWS < COUNT_OF(walk.seconds))
        walk.seconds[walk.rows / TRIAL_ROWS] += clock_seconds() - start;
    walk.rows++;
    walk.next_row = row + (uintptr_t)size;
}

static void copy_vector(gate_name *name, const void *caller, const void *n, const void *x, const void *incx,
                        void *y, const void *incy)
{
    bool is_blas = true;
    copy_routine *next = (copy_routine *)(name->known ? name->known : gate_find_next(name, caller, &is_blas));
    if (is_blas && *(const int *)n >= LEAST_LENGTH)
        copy_long_vector(next, kind_of_library((any_function *)next, name->naming), element_size(name->type),
                         n, x, incx, y, incy);
    else
        next(n, x, incx, y, incy);
}

/* Programs make far more short copies than products, so these are plain functions, which cost less than
 * stubs. */
#define DEFINE_COPY(symbol, probe, element)                                                \
    __attribute__((visibility("default"))) copy_routine symbol;                            \
    void symbol(const void *n, const void *x, const void *incx, void *y, const void *incy) \
    {                                                                                      \
        static const naming names = {probe};                                               \
        static gate_name name = {.naming = &names, .type = element, .next = {#symbol}};    \
        copy_routine *known = (copy_routine *)name.known;                                  \
        if (known && *(const int *)n < LEAST_LENGTH)                                       \
            known(n, x, incx, y, incy);                                                    \
        else                                                                               \
            copy_vector(&name, CALLER, n, x, incx, y, incy);                               \
    }

/* The names that builds of NumPy use. */
#define DEFINE_COPIES(x, element)                           \
    DEFINE_COPY(x##copy_, "isamax_", element)               \
    DEFINE_COPY(x##copy_64_, "isamax_64_", element)         \
    DEFINE_COPY(scipy_##x##copy_, "scipy_isamax_", element) \
    DEFINE_COPY(scipy_##x##copy_64_, "scipy_isamax_64_", element)

DEFINE_COPIES(s, TYPE_S)
DEFINE_COPIES(d, TYPE_D)
DEFINE_COPIES(c, TYPE_C)
DEFINE_COPIES(z, TYPE_Z)
