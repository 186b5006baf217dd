/* Very large arrays, and what the library holds on to. Runs on 4 ranks. */
#include "../support/trial.h"

#include "support/copiers.h"

#include <dirent.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static void *untouched_memory(size_t bytes)
{
    void *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!EXPECT(memory != MAP_FAILED, "cannot map %zu bytes", bytes))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    (void)madvise(memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

/* The operands lie in the last columns of an array whose LLD times columns is over 2^31. */
static void far_submatrix(void)
{
    enum { LD = 1 << 16, COLUMNS = (1 << 15) + 64, N = 16 };
    test_settings.ranks_per_device = 1;
    test_grid grid = grid_in_order("R", 2, 1);
    if (grid.context < 0)
        return;
    size_t bytes = (size_t)LD * COLUMNS * sizeof(float);
    float *array = untouched_memory(bytes), alpha = 1, beta = 0;
    int descriptor[9] = {1, grid.context, 2 * LD, COLUMNS, N / 2, N / 2, 0, 0, LD};
    int n = N, row = 2 * LD - N + 1, a = COLUMNS - 3 * N + 1, b = a + N, c = b + N;
#define AT(i, column) array[(size_t)((column)-1) * LD + LD - N / 2 + (size_t)(i)]
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N / 2; i++)
            AT(i, a + j) = (float)(j + 1);
    call_routine(OURS, TYPE_S, "gemr2d",
                 (void *[MAX_ARGUMENTS]){&n, &n, array, &row, &a, descriptor, array, &row, &b, descriptor,
                                         &grid.context});
    call_routine(OURS, TYPE_S, "gemm",
                 (void *[MAX_ARGUMENTS]){"N", "N", &n, &n, &n, &alpha, array, &row, &a, descriptor, array,
                                         &row, &b, descriptor, &beta, array, &row, &c, descriptor});
    for (int j = 0; j < N; j++)
        for (int i = 0; i < N / 2; i++)
            EXPECT(AT(i, c + j) == (float)(j + 1) * N * (N + 1) / 2, "element (%d, %d) is wrong", i, j);
    EXPECT(counts_of(TYPE_S, "gemm").device_calls == 1 && counts_of(TYPE_S, "gemr2d").offloaded == 1,
           "no engine");
    munmap(array, bytes);
}

static int64_t peak_resident_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss * KIB;
}

/* One rank holds 2.2 GiB. It goes to three others, then through the devices, and memory does not follow. */
static void huge_piece(void)
{
    enum { N = 17000 };
    test_settings.ranks_per_device = 3;
    test_settings.device_memory = 64 * MIB;
    test_grid world = grid_of_world(), first = grid_in_order("R", 1, 1),
              rest = grid_of_ranks((const int[]){1, 2, 3}, 1, 3);
    trial warm_up = trial_plain("gemm", TYPE_D, 100, 100, 100);
    trial_expect(&warm_up, on_grid(world), "warm-up");
    test_matrix own = matrix_in_blocks(TYPE_D, my_rank ? rest : first, N, N, 100),
                nothing = matrix_in_blocks(TYPE_D, my_rank ? first : rest, N, N, 100);
    double *values = (double *)own.data, alpha = 1, beta = 0;
    for (size_t i = 0; my_rank == 0 && i < (size_t)N * N; i++)
        values[i] = (double)i;
    int64_t before = peak_resident_bytes();

    int n = N, one = 1;
    const test_matrix *from = my_rank ? &nothing : &own, *to = my_rank ? &own : &nothing;
    call_routine(OURS, TYPE_D, "gemr2d",
                 (void *[MAX_ARGUMENTS]){&n, &n, from->data, &one, &one, (void *)from->descriptor, to->data,
                                         &one, &one, (void *)to->descriptor, &world.context});
    bool arrived = counts_of(TYPE_D, "gemr2d").offloaded == 1;
    for (size_t col = 0; col < (size_t)own.cols.local_count; col++)
        for (size_t row = 0; row < N; row++)
            arrived &= values[col * N + row] == (double)((size_t)own.cols.global[col] * N + row);
    EXPECT(arrived, "the redistribution is wrong");
    EXPECT(peak_resident_bytes() - before < 16 * MIB, "a redistribution took %ld MiB",
           (long)((peak_resident_bytes() - before) / MIB));

    /* A unit vector picks out the last column. */
    int whole[9] = {1, world.context, N, N, N, N, 0, 0, my_rank ? 1 : N};
    test_matrix x = matrix_in_blocks(TYPE_D, world, N, 1, 64), y = matrix_copy(&x);
    for (int row = 0; x.data && row < x.rows.local_count; row++)
        ((double *)x.data)[row] = x.rows.global[row] == N - 1;
    call_routine(OURS, TYPE_D, "gemm",
                 (void *[MAX_ARGUMENTS]){"N", "N", &n, &one, &n, &alpha, my_rank ? NULL : own.data, &one,
                                         &one, whole, x.data, &one, &one, x.descriptor, &beta, y.data, &one,
                                         &one, y.descriptor});
    bool multiplied = counts_of(TYPE_D, "gemm").device_calls == 2;
    for (int row = 0; y.data && row < y.rows.local_count; row++)
        multiplied &= ((double *)y.data)[row] == (double)(N - 1) * N + y.rows.global[row];
    EXPECT(multiplied, "the product is wrong");
    /* The host back end's device memory counts here too. */
    EXPECT(peak_resident_bytes() - before < 384 * MIB, "a product took %ld MiB",
           (long)((peak_resident_bytes() - before) / MIB));
    matrix_free(&own), matrix_free(&nothing), matrix_free(&x), matrix_free(&y);
}

typedef struct {
    int64_t heap_bytes, descriptors, mappings, next_communicator;
} holdings;

static int entries_in(const char *folder)
{
    int count = 0;
    DIR *listing = opendir(folder);
    while (listing && readdir(listing))
        count++;
    if (listing)
        closedir(listing);
    return count;
}

static holdings current_holdings(void)
{
    Cblacs_freebuff(0, 1); /* a send that BLACS has not yet waited for keeps its communicator alive */
    struct mallinfo2 heap = mallinfo2();
    holdings now = {(int64_t)(heap.uordblks + heap.hblkhd)};
    now.descriptors = entries_in("/proc/self/fd");
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[600]; maps && fgets(line, sizeof line, maps);)
        now.mappings += strstr(line, "SYSV") != NULL;
    if (maps)
        fclose(maps);
    /* Fortran handles are handed out lowest first, so leaked communicators push a new batch up. */
    MPI_Comm batch[16];
    for (int i = 0; i < COUNT_OF(batch); i++)
        MPI_Comm_dup(MPI_COMM_SELF, &batch[i]);
    now.next_communicator = MPI_Comm_c2f(batch[COUNT_OF(batch) - 1]);
    for (int i = 0; i < COUNT_OF(batch); i++)
        MPI_Comm_free(&batch[i]);
    return now;
}

/* MPICH 4.0 loses 64 bytes with each strided datatype, and stock's BLACS makes thousands for the reference
 * results, so the heap says nothing there. Nor do its handles count communicators, but it runs out after
 * 2048. */
#ifdef OPEN_MPI
enum { MPI_KEEPS_TIDY = true };
#else
enum { MPI_KEEPS_TIDY = false };
#endif

static void small_calls_on_a_new_grid(dice *d, bool frees_grid)
{
    test_settings.ranks_per_device = roll(d, 1, 4);
    test_grid grid = grid_at_random(d);
    for (int call = 0; call < 4; call++) {
        trial t = trial_draw(d, NULL);
        t.m %= 20, t.n %= 20, t.k %= 20;
        trial_expect(&t, on_grid(grid), "soak");
    }
    if (frees_grid)
        grid_free(grid);
}

static void soak(void)
{
    enum { WARM_UP = 500, GRIDS = 5000 };
    test_settings.device_memory = 256 * KIB;
    dice d = {7};
    holdings before = {0};
    for (int round = 0; round < WARM_UP + GRIDS; round++) {
        if (round == WARM_UP)
            before = current_holdings();
        small_calls_on_a_new_grid(&d, true);
    }
    holdings after = current_holdings();
    EXPECT(!MPI_KEEPS_TIDY || after.heap_bytes - before.heap_bytes < (int64_t)GRIDS * 32,
           "the heap grew by %ld bytes", (long)(after.heap_bytes - before.heap_bytes));
    EXPECT(after.descriptors == before.descriptors, "file descriptors leak");
    EXPECT(after.mappings == before.mappings, "rings leak");
    EXPECT(!MPI_KEEPS_TIDY || after.next_communicator == before.next_communicator, "%ld communicators leak",
           (long)(after.next_communicator - before.next_communicator));

    for (int round = 0; round < 100; round++)
        small_calls_on_a_new_grid(&d, false);
    holdings hoarding = current_holdings();
    EXPECT(hoarding.mappings == after.mappings && hoarding.heap_bytes - after.heap_bytes < 16 * MIB,
           "grids that are never freed each keep a ring or a buffer");
}

/* A library that kept the first array pinned would go on reading its old pages. */
static void reused_address(void)
{
    enum { N = 512, BYTES = 2 * N * N * 8 };
    test_grid grid = grid_in_order("R", 1, 1);
    double *array = untouched_memory(BYTES), alpha = 1, beta = 0;
    int descriptor[9] = {1, grid.context, N, 2 * N, 64, 64, 0, 0, N}, n = N, one = 1, right = N + 1;
    for (int round = 1; grid.context >= 0 && round <= 3; round++) {
        EXPECT(mmap(array, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
                   array,
               "mmap");
        for (int i = 0; i < N * N; i++)
            array[i] = round;
        call_routine(OURS, TYPE_D, "gemm",
                     (void *[MAX_ARGUMENTS]){"N", "N", &n, &n, &n, &alpha, array, &one, &one, descriptor,
                                             array, &one, &one, descriptor, &beta, array, &one, &right,
                                             descriptor});
        EXPECT(array[2 * N * N - 1] == round * round * N && counts_of(TYPE_D, "gemm").device_calls == round,
               "round %d", round);
    }
}

/* Takes the place of the library's own, as if there were processors to spare. */
int threads_granted(int ranks_on_same_processors)
{
    int granted = REAL(threads_granted)(ranks_on_same_processors);
    EXPECT(granted == 1 || (long)granted * ranks_on_same_processors <= sysconf(_SC_NPROCESSORS_ONLN),
           "too many threads");
    const char *asked = getenv("OMP_NUM_THREADS");
    return asked && strcmp(asked, "3") == 0 ? 3 : granted;
}

static void packing_threads(void)
{
    trial first = trial_plain("gemm", TYPE_D, 600, 500, 400);
    trial_expect(&first, on_grid(grid_of_world()), "one thread");
    int before = entries_in("/proc/self/task");
    setenv("OMP_NUM_THREADS", "3", 1);
    test_grid grid = grid_of_world();
    const trial all[] = {first, trial_plain("herk", TYPE_Z, 0, 900, 300),
                         trial_plain("gemm", TYPE_Z, 2, 2, 100000)};
    for (int i = 0; i < COUNT_OF(all); i++) {
        trial t = all[i];
        t.transa = i == 2 ? 'C' : 'N', t.block = i == 2 ? 1 : t.block;
        trial_expect(&t, on_grid(grid), "three threads");
    }
    EXPECT(entries_in("/proc/self/task") > before, "no thread was started");
}

int main(int argc, char **argv)
{
    /* CUDA takes about 20 MB of heap as it loads each kernel at its first use, and cuBLASLt 2 MB for its
     * cache of shapes. Both are bounded, but would pass for a leak. */
    if (argc == 2 && strcmp(argv[1], "soak") == 0) {
        setenv("CUDA_MODULE_LOADING", "EAGER", true);
        setenv("CUBLASLT_HEURISTICS_CACHE_CAPACITY", "0", true);
    }
    static const scenario all[] = {{"far-submatrix", far_submatrix},
                                   {"huge-piece", huge_piece},
                                   {"reused-address", reused_address},
                                   {"packing-threads", packing_threads},
                                   {"soak", soak}};
    return run_scenario(argc, argv, all, COUNT_OF(all), MPI_THREAD_SINGLE);
}
