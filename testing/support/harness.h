/* What the MPI tests share. They link a build of the library that hides nothing, so they can change its
 * settings between calls and read its counters. */
#ifndef SCALIFT_TESTING_HARNESS_H
#define SCALIFT_TESTING_HARNESS_H

#include "support/arithmetic.h"
#include "support/element.h"
#include "support/settings.h"

#include <dlfcn.h>
#include <mpi.h>

/* Integers of 64 bits suit either kind of BLACS and LAPACK, if only the low half of a result is used. */
void Cblacs_get(int64_t context, int64_t what, int64_t *value);
void Cblacs_gridinit(int64_t *context, const char *order, int64_t rows, int64_t cols);
void Cblacs_gridmap(int64_t *context, const void *map, int64_t ld, int64_t rows, int64_t cols);
void Cblacs_gridinfo(int64_t context, int64_t *rows, int64_t *cols, int64_t *row, int64_t *col);
void Cblacs_gridexit(int64_t context);
void Cblacs_freebuff(int64_t context, int64_t wait);
void Cblacs_exit(int64_t keep_mpi);

enum { EXIT_SKIPPED = 77, MAX_ARGUMENTS = 36 };

extern int my_rank, world_size;
extern bool has_wide_integers, stock_is_mkl; /* of the ScaLAPACK that is loaded */

/* What the library sees. Starts as the environment says, but with SCALIFT_OFFLOAD=always. */
extern settings test_settings;

/* Exits with EXIT_SKIPPED if the chosen back end has no device. */
void harness_start(int thread_level);

/* Returns the exit status: failure if any rank has failed a check. */
int harness_finish(void);

/* The library's own function, for a test that defines one of the same name in its place. */
#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))

#define EXPECT(condition, ...) expect((condition), __VA_ARGS__)
bool expect(bool condition, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool on_all_ranks(bool condition);

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

/* main() for a program of named scenarios; `--list` prints the names. */
int run_scenario(int argc, char **argv, const scenario *all, int count, int thread_level);

typedef struct {
    uint64_t state;
} dice;

int roll(dice *d, int low, int high); /* inclusive */
double roll_real(dice *d);            /* in (-1, 1) */
char roll_letter(dice *d, const char *letters);

typedef enum { OURS, STOCK } library;

/* Calls p<type><name>, whose arguments are all addresses. */
void call_routine(library which, element_type type, const char *name, void *const arguments[MAX_ARGUMENTS]);

/* If set, this takes Scalift's calls instead. */
extern void (*call_another_way)(element_type type, const char *name, void *const arguments[MAX_ARGUMENTS]);
void call_address(void *function, void *const arguments[MAX_ARGUMENTS]);

void *find_symbol(library which, const char *symbol);

typedef struct {
    int64_t calls, offloaded, device_calls, bus_bytes, peer_bytes;
} call_counts;

call_counts counts_of(element_type type, const char *name);
call_counts counts_since(call_counts before, element_type type, const char *name);

/* After the first, the second says whether the log's line for the latest served call had those words. */
void watch_paths(void);
bool was_served(const char *how);

/* Outside the grid, `context`, `row` and `col` are -1. */
typedef struct {
    int context, rows, cols, row, col;
} test_grid;

/* These are collective over the world. `ranks` lists world ranks in column-major order. */
test_grid grid_in_order(const char *order, int rows, int cols);
test_grid grid_of_ranks(const int *ranks, int rows, int cols);
test_grid grid_of_world(void);
test_grid grid_at_random(dice *d);
test_grid whole_world_at_random(dice *d);
void grid_free(test_grid grid);

double epsilon_of(element_type type);
double least_normal_of(element_type type);
char letter_of(element_type type);

#endif
