/* Pools of ranks make the same calls at once, each after other earlier calls, and must get the same bits.
 * Usage: replicas ORDER POOLS... */
#include "../support/driver_call.h"
#include "../support/late_owner.h"
#include "../support/qr_call.h"
#include "../support/trial.h"

#include "support/hash.h"

#include <stdio.h>
#include <stdlib.h>

static int order, pool, pools;
static test_grid grid;

static uint64_t hash_matrix(uint64_t hash, const test_matrix *a)
{
    return hash_bytes(hash, a->data, a->bytes);
}

/* Of one rank's results. */
typedef struct {
    uint64_t hash;
    int64_t device_calls;
} fingerprint;

static uint64_t trial_hash;

static void hash_operands(test_matrix *operands)
{
    trial_hash = hash_matrix(hash_matrix(hash_matrix(EMPTY_HASH, &operands[0]), &operands[1]), &operands[2]);
}

static fingerprint run_level_3(const char *routine, element_type type, int n)
{
    trial t = trial_plain(routine, type, n, n, n);
    trial_after_call = hash_operands;
    trial_result r = trial_run(&t, on_grid(grid));
    return (fingerprint){trial_hash, r.counted.device_calls};
}

/* One eigenproblem has a graded matrix. */
static fingerprint run_driver(const char *routine, element_type type, int n)
{
    driver_case c = driver_plain(routine, type, n);
    c.block = 32;
    driver_call x = driver_prepare(&c, grid);
    if (strcmp(routine, "syevr") == 0)
        driver_set(&x, 'A', 5, 5, 1e9);
    call_counts counted = driver_run(OURS, &x);
    uint64_t hash = hash_matrix(hash_matrix(hash_matrix(EMPTY_HASH, &x.a), &x.b), &x.z);
    hash = hash_bytes(hash, x.w, (size_t)(n * element_size(real_type(type))));
    EXPECT(!x.info || strcmp(routine, "lauum") == 0, "%s gives INFO = %d", routine, x.info);
    driver_free(&x);
    return (fingerprint){hash, counted.device_calls};
}

static fingerprint run_orthogonal(const char *routine, element_type type, int n)
{
    qr_case c = qr_plain(routine, type, n, n, n);
    c.row_block = c.col_block = 32;
    qr_call x = qr_prepare(&c, grid);
    call_counts counted = qr_run(OURS, &x);
    uint64_t hash = hash_bytes(EMPTY_HASH, x.s, (size_t)(n * element_size(real_type(type))));
    for (int i = 0; i < QR_OPERANDS; i++)
        hash = hash_matrix(hash, &x.operands[i]);
    qr_free(&x);
    return (fingerprint){hash, counted.device_calls};
}

static const char *name_of(int kind)
{
    return kind < trial_routine_count ? trial_routines[kind]
           : kind < trial_routine_count + driver_routine_count
               ? driver_routines[kind - trial_routine_count]
               : qr_routines[kind - trial_routine_count - driver_routine_count];
}

static fingerprint run_kind(int kind, int n)
{
    const char *routine = name_of(kind);
    element_type type = (element_type)((kind + pools) % 4);
    if (kind >= trial_routine_count)
        return (kind < trial_routine_count + driver_routine_count ? run_driver : run_orthogonal)(routine,
                                                                                                 type, n);
    return run_level_3(routine, trial_draw(&(dice){(uint64_t)(kind + pools)}, routine).type, n);
}

static void make_pools(void)
{
    int size = world_size / pools, shape[2] = {0, 0}, *ranks = calloc((size_t)size, sizeof *ranks);
    MPI_Dims_create(size, 2, shape);
    pool = my_rank / size;
    for (int each = 0; each < pools; each++) {
        for (int i = 0; i < size; i++)
            ranks[i] = each * size + i;
        test_grid made = grid_of_ranks(ranks, shape[0], shape[1]);
        grid = each == pool ? made : grid;
    }
    free(ranks);
}

/* Each pool goes through the kinds from another start, and makes calls of its own between the two rounds. */
static void compare_pools(void)
{
    enum { MOST_KINDS = 64, ROUNDS = 2 };
    int kinds = trial_routine_count + driver_routine_count + QR_ROUTINE_COUNT;
    fingerprint own[ROUNDS][MOST_KINDS] = {0}, first[ROUNDS][MOST_KINDS];
    dice d = {(uint64_t)pool};
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < kinds; i++) {
            int kind = (i + pool * (2 * round + 3)) % kinds;
            own[round][kind] = run_kind(kind, order);
        }
        for (int i = 0; !round && i <= pool % 4; i++)
            run_kind(roll(&d, 0, kinds - 1), roll(&d, order / 4, order * 3 / 2));
    }
    MPI_Comm counterparts;
    MPI_Comm_split(MPI_COMM_WORLD, my_rank % (world_size / pools), 0, &counterparts);
    memcpy(first, own, sizeof first);
    MPI_Bcast(first, sizeof first, MPI_BYTE, 0, counterparts);
    MPI_Comm_free(&counterparts);
    int served = 0;
    for (int kind = 0; kind < kinds; kind++) {
        served += (int)own[0][kind].device_calls;
        for (int round = 0; round < ROUNDS; round++)
            EXPECT(memcmp(&own[round][kind], &first[0][kind], sizeof(fingerprint)) == 0,
                   "%s differs in round %d of pool %d of %d", name_of(kind), round, pool, pools);
    }
    EXPECT(served > kinds / 3, "the device served only %d of %d kinds", served, kinds);
    if (!my_rank)
        printf("%d pools: the device served %d of %d kinds\n", pools, served, kinds);
}

int main(int argc, char **argv)
{
    harness_start(MPI_THREAD_SINGLE);
    make_last_rank_the_owner();
    test_settings.offload = OFFLOAD_AUTO;
    order = argc > 2 ? (int)strtol(argv[1], NULL, 10) : 0;
    EXPECT(order > 0, "usage: %s ORDER POOLS...", argv[0]);
    for (int i = 2; i < argc; i++) {
        pools = (int)strtol(argv[i], NULL, 10);
        make_pools();
        compare_pools();
        grid_free(grid);
    }
    return harness_finish();
}
