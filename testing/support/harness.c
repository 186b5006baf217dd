#include "config.h"

#include "harness.h"

#include "interpose/blacs.h"
#include "support/integers.h"
#include "support/logger.h"
#include "support/report.h"
#include "support/text.h"

#include <dlfcn.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int my_rank, world_size;
bool has_wide_integers, stock_is_mkl;
settings test_settings;
static atomic_int failures;

/* Takes the place of the library's own. */
const settings *settings_get(void)
{
    return &test_settings;
}

/* Not by way of the library, so that a back end which does not load fails the tests. */
static bool driver_has_gpu(void)
{
    void *driver = HAVE_CUDA ? dlopen("libcuda.so.1", RTLD_LAZY) : NULL;
    int (*start)(unsigned), (*count_devices)(int *), count = 0;
    *(void **)&start = driver ? dlsym(driver, "cuInit") : NULL;
    *(void **)&count_devices = driver ? dlsym(driver, "cuDeviceGetCount") : NULL;
    return start && count_devices && !start(0) && !count_devices(&count) && count;
}

static const char *stock_path(void)
{
    Dl_info scalapack;
    return dladdr(dlsym(RTLD_DEFAULT, EXPANDED_TEXT(FC_FUNC(pdlaset, PDLASET))), &scalapack)
               ? scalapack.dli_fname
               : "";
}

void harness_start(int thread_level)
{
    int provided;
    MPI_Init_thread(NULL, NULL, thread_level, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world_size);
    has_wide_integers = scalapack_has_wide_integers(NULL);
    stock_is_mkl = strstr(stock_path(), "libmkl");
    test_settings = settings_parse(environ, false);
    test_settings.offload = OFFLOAD_ALWAYS;
    bool has_device = test_settings.backend == BACKEND_HOST || my_rank || driver_has_gpu();
    if (!has_device)
        printf("skipped: %s\n",
               HAVE_CUDA ? "the NVIDIA driver is missing, or has no GPU" : "this build has no CUDA");
    if (!on_all_ranks(has_device) || provided < thread_level) {
        MPI_Finalize();
        exit(EXIT_SKIPPED);
    }
}

int harness_finish(void)
{
    bool passed = on_all_ranks(failures == 0);
    Cblacs_exit(1);
    MPI_Finalize();
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool expect(bool condition, const char *format, ...)
{
    if (condition)
        return true;
    char message[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    printf("FAILED on rank %d: %s\n", my_rank, message);
    fflush(stdout);
    failures++;
    return false;
}

bool on_all_ranks(bool condition)
{
    int all = condition;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return all;
}

int run_scenario(int argc, char **argv, const scenario *all, int count, int thread_level)
{
    bool lists = argc == 2 && strcmp(argv[1], "--list") == 0;
    for (int i = 0; i < count; i++) {
        if (lists)
            puts(all[i].name);
        else if (argc == 2 && strcmp(argv[1], all[i].name) == 0) {
            harness_start(thread_level);
            all[i].run();
            return harness_finish();
        }
    }
    if (!lists)
        fprintf(stderr, "usage: %s --list | SCENARIO\n", argv[0]);
    return lists ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* SplitMix64. */
static uint64_t next_bits(dice *d)
{
    uint64_t z = d->state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

int roll(dice *d, int low, int high)
{
    return low + (int)(next_bits(d) % (uint64_t)(high - low + 1));
}

double roll_real(dice *d)
{
    return (double)(int64_t)next_bits(d) * 0x1p-63;
}

char roll_letter(dice *d, const char *letters)
{
    return letters[roll(d, 0, (int)strlen(letters) - 1)];
}

void *find_symbol(library which, const char *symbol)
{
    void *address = dlsym(which == OURS ? RTLD_DEFAULT : dlopen(stock_path(), RTLD_LAZY), symbol);
    if (!EXPECT(address, "no symbol %s", symbol))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    return address;
}

#define SIX(x) x, x, x, x, x, x
#define SIX_FROM(i) a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3], a[(i) + 4], a[(i) + 5]

void (*call_another_way)(element_type type, const char *name, void *const arguments[MAX_ARGUMENTS]);

void call_address(void *address, void *const a[MAX_ARGUMENTS])
{
    void (*function)(SIX(SIX(void *)));
    *(void **)&function = address;
    function(SIX_FROM(0), SIX_FROM(6), SIX_FROM(12), SIX_FROM(18), SIX_FROM(24), SIX_FROM(30));
}

void call_routine(library which, element_type type, const char *name, void *const a[MAX_ARGUMENTS])
{
    char symbol[32];
    snprintf(symbol, sizeof symbol, "p%c%s%s", letter_of(type), name, &EXPANDED_TEXT(FC_FUNC(x, X))[1]);
    if (which == OURS && call_another_way)
        call_another_way(type, name, a);
    else
        call_address(find_symbol(which, symbol), a);
}

call_counts counts_of(element_type type, const char *name)
{
    for (const tally *t = report_tallies(); t; t = t->next)
        if (t->name[1] == letter_of(type) && strcmp(t->name + 2, name) == 0)
            return (call_counts){t->calls, t->offloaded, t->device_calls, t->bus_bytes, t->peer_bytes};
    return (call_counts){0};
}

call_counts counts_since(call_counts before, element_type type, const char *name)
{
    call_counts now = counts_of(type, name);
    return (call_counts){now.calls - before.calls, now.offloaded - before.offloaded,
                         now.device_calls - before.device_calls, now.bus_bytes - before.bus_bytes,
                         now.peer_bytes - before.peer_bytes};
}

static char last_path[200];

static void keep_path(int level, const char *routine, const char *message)
{
    (void)level, (void)routine;
    if (strstr(message, "served by"))
        snprintf(last_path, sizeof last_path, "%s", message);
}

void watch_paths(void)
{
    last_path[0] = 0;
    logger_set_callback(keep_path);
    logger_set_mask(1 << (LOG_PATH - 1));
}

bool was_served(const char *how)
{
    return strstr(last_path, how);
}

static test_grid described(int context, int rows, int cols)
{
    int64_t found[] = {rows, cols, -1, -1};
    if (context >= 0)
        Cblacs_gridinfo(context, &found[0], &found[1], &found[2], &found[3]);
    return (test_grid){context, (int)found[0], (int)found[1], (int)found[2], (int)found[3]};
}

test_grid grid_in_order(const char *order, int rows, int cols)
{
    int64_t context = 0;
    Cblacs_get(0, 0, &context);
    Cblacs_gridinit(&context, order, rows, cols);
    return described((int)context, rows, cols);
}

test_grid grid_of_ranks(const int *ranks, int rows, int cols)
{
    int64_t context = 0;
    Cblacs_get(0, 0, &context);
    void *map = calloc((size_t)rows * (size_t)cols, sizeof(int64_t));
    for (int i = 0; i < rows * cols; i++)
        set_integer(has_wide_integers, map, i, ranks[i]);
    Cblacs_gridmap(&context, map, rows, rows, cols);
    free(map);
    return described((int)context, rows, cols);
}

test_grid grid_of_world(void)
{
    int shape[2] = {0, 0};
    MPI_Dims_create(world_size, 2, shape);
    return grid_in_order("R", shape[0], shape[1]);
}

test_grid grid_at_random(dice *d)
{
    int size = roll(d, 0, 2) ? world_size : roll(d, 1, world_size), rows;
    do
        rows = roll(d, 1, size);
    while (size % rows);
    if (roll(d, 0, 1))
        return grid_in_order(roll(d, 0, 1) ? "R" : "C", rows, size / rows);
    int *ranks = calloc((size_t)world_size, sizeof *ranks);
    for (int i = 0; i < world_size; i++) {
        int other = roll(d, 0, i);
        ranks[i] = ranks[other];
        ranks[other] = i;
    }
    test_grid grid = grid_of_ranks(ranks, rows, size / rows);
    free(ranks);
    return grid;
}

test_grid whole_world_at_random(dice *d)
{
    for (;;) {
        test_grid grid = grid_at_random(d);
        if (grid.rows * grid.cols == world_size)
            return grid;
        grid_free(grid);
    }
}

void grid_free(test_grid grid)
{
    if (grid.context >= 0)
        Cblacs_gridexit(grid.context);
}

double epsilon_of(element_type type)
{
    return real_type(type) == TYPE_S ? FLT_EPSILON : DBL_EPSILON;
}

double least_normal_of(element_type type)
{
    return real_type(type) == TYPE_S ? FLT_MIN : DBL_MIN;
}

char letter_of(element_type type)
{
    return "sdczi"[type];
}
