#include "config.h"

#include "tools/bench/bench.h"

#include <dlfcn.h>
#include <float.h>
#include <getopt.h>
#include <math.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TEXT(name) #name
#define EXPANDED_TEXT(name) TEXT(name)

static const char usage[] =
    "usage: mpirun -np N scalift-bench [OPTION | CASE]...\n"
    "Times each case on Scalift and on stock ScaLAPACK, checks the result and compares with the floor.\n\n"
    "A case is ROUTINE[:LETTERS]:SIZES, as in dgemm:NT:1000x2000x3000, dtrsm:LLNN:8192 or dtran:4096.\n"
    "Routines: gemm symm hemm trsm trmm syrk herk syr2k her2k geadd tran tranu tranc gemr2d,\n"
    "          potrf gesv syevd heevd; and without a check of the result, tradd trmr2d posv potrs potri\n"
    "          trtri lauum getrf getrs getri sygst syevx sygvx (the lowest fifth),\n"
    "          geqrf geqpf gelqf orgqr ormqr gels gesvd, sytrd gehrd.\n"
    "These run on the first rank's GPU, against cuBLAS or the card's copy bandwidth:\n"
    "          matmul:bf16|e4m3[:amax+bias+scaled]:N, and axpy, dot or enqueue with :fp32|fp64:N.\n"
    "Options apply to the cases after them:\n"
    "  --grid PxQ    the process grid (default: as square as possible)\n"
    "  --block N     the block size (64)\n"
    "  --offset N    rows and columns before each submatrix (0)\n"
    "  --beta X      (0)\n"
    "  --grade X     the elements fall by X powers of ten from the first corner to the last (0)\n"
    "  --memory malloc|shared|device   of the arrays; shared is scalift_malloc's host memory (malloc)\n"
    "  --repeats N   timed calls after the first, of which the median is shown (5)\n"
    "  --no-stock, --stock   leave out, or time again, stock ScaLAPACK\n"
    "  --sweep N     compare SCALIFT_OFFLOAD's auto with never and always, over all routines up to order N\n"
    "  --set NAME=VALUE   changes a setting, such as CUSOLVERMP=always or DEVICE_MEMORY=1G\n"
    "  --multi-gpu N      times each way of using several GPUs at order N, and shows which one ran\n"
    "Stock's drivers call back into Scalift, so time those in a second run with SCALIFT_OFFLOAD=never.\n";

static int rank, ranks;

void quit(const char *format, ...)
{
    char message[300];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "scalift-bench: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, 2);
    abort();
}

/* For what all ranks find wrong alike. */
static _Noreturn void refuse(const char *text, const char *reason)
{
    if (rank == 0)
        fprintf(stderr, "scalift-bench: '%s': %s; try --help\n", text, reason);
    MPI_Finalize();
    exit(2);
}

void *allocate_or_quit(size_t bytes)
{
    void *memory = malloc(bytes ? bytes : 1);
    if (!memory)
        quit("cannot allocate %zu bytes", bytes);
    return memory;
}

#define FIVE(x) x, x, x, x, x
#define FIVE_FROM(i) a[i], a[(i) + 1], a[(i) + 2], a[(i) + 3], a[(i) + 4]
typedef void by_address(FIVE(void *), FIVE(void *), FIVE(void *), FIVE(void *), FIVE(void *), FIVE(void *),
                        FIVE(void *), FIVE(void *));
typedef void by_value(int, int, void *, int, int, int *, void *, int, int, int *, int);

typedef struct {
    by_address *fortran_form;
    by_value *c_form;
} entry;

static entry find_entry(const problem *p, bool stock)
{
    Dl_info scalapack;
    dladdr(dlsym(RTLD_DEFAULT, EXPANDED_TEXT(FC_FUNC(pdlaset, PDLASET))), &scalapack);
    void *library = stock ? dlopen(scalapack.dli_fname, RTLD_LAZY) : RTLD_DEFAULT;
    /* Stock's Fortran form of a redistribution would come back to Scalift's C form. */
    bool needs_c_form = stock && strcmp(p->routine, "gemr2d") == 0;
    char symbol[24];
    snprintf(symbol, sizeof symbol, "%sp%c%s%s", needs_c_form ? "C" : "", p->type, p->routine,
             needs_c_form ? "" : &EXPANDED_TEXT(FC_FUNC(x, X))[1]);
    entry found = {0};
    if (!(*(needs_c_form ? (void **)&found.c_form : (void **)&found.fortran_form) = dlsym(library, symbol)))
        quit("cannot find %s", symbol);
    return found;
}

/* Short calls are timed in batches, since a barrier would outweigh them. */
static double time_calls(problem *p, entry routine, int calls)
{
    void **a = p->arguments;
    problem_reset(p);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (int i = 0; i < calls; i++)
        if (routine.fortran_form)
            routine.fortran_form(FIVE_FROM(0), FIVE_FROM(5), FIVE_FROM(10), FIVE_FROM(15), FIVE_FROM(20),
                                 FIVE_FROM(25), FIVE_FROM(30), FIVE_FROM(35));
        else
            routine.c_form(p->m, p->n, p->a.data, p->a.corner, p->a.corner, p->a.descriptor, p->c.data,
                           p->c.corner, p->c.corner, p->c.descriptor, p->target_grid.context);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds / calls;
}

double time_one_call(problem *p)
{
    return time_calls(p, find_entry(p, false), 1);
}

static int by_size(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median_of(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, by_size);
    return values[count / 2];
}

/* An empty entry stands for cuBLAS. */
static double median_time(problem *p, entry routine, int repeats, double first)
{
    /* Repeating a call that reads its own result could overflow. */
    bool can_batch = !p->is_unchecked && !p->kept && !p->after[1].matrix && p->before[0][0].matrix != &p->c &&
                     p->before[0][1].matrix != &p->c;
    int batch = can_batch ? 1 + (int)fmin(1000, 0.01 / first) : 1;
    double *seconds = allocate_or_quit((size_t)repeats * sizeof *seconds);
    for (int i = 0; i < repeats; i++)
        seconds[i] = routine.fortran_form || routine.c_form ? time_calls(p, routine, batch) : time_cublas(p);
    double median = repeats ? median_of(seconds, repeats) : first;
    free(seconds);
    return median;
}

/* sum += weight * factors[0] factors[1] x, for a fixed random x. */
static void add_product(const factor factors[2], double weight, double complex *sum, int length)
{
    if (!factors[0].matrix || !weight)
        return;
    double complex *x = allocate_or_quit((size_t)length * sizeof *x);
    for (int i = 0; i < length; i++)
        x[i] = sin((double)i * i + 1);
    for (int i = 1; i >= 0; i--)
        if (factors[i].matrix)
            apply_factor(factors[i], x, length);
    for (int i = 0; i < length; i++)
        sum[i] += weight * x[i];
    free(x);
}

static double norm(const double complex *x, int length)
{
    double sum = 0;
    for (int i = 0; i < length; i++)
        sum += creal(x[i] * conj(x[i]));
    return sqrt(sum);
}

static double floor_of(const problem *p)
{
    double flops = p->has_floor ? resident_flops(p->type) : 0;
    return flops > 0 ? fmax(p->flops / flops, p->bytes / staged_bytes_per_second()) : 0;
}

/* TF32 keeps ten bits of each factor. The errors that this makes do not grow with the length of a sum. */
static double tolerance(char type, int length)
{
    char mode[8] = "";
    const char *setting = getenv("SCALIFT_MATH");
    bool is_tf32 = setting && sscanf(setting, "%7s", mode) == 1 && strcasecmp(mode, "tf32") == 0;
    return !type_is_single(type) ? 16 * sqrt(length) * DBL_EPSILON
                                 : 16 * sqrt(length) * FLT_EPSILON + (is_tf32 ? 4 * 0x1p-10 : 0);
}

static bool run_case(const char *text, problem *p, const options *given)
{
    problem_prepare(p, given);
    int length = (int)fmax(p->m, fmax(p->n, p->k));
    double complex *residual = allocate_or_quit((size_t)length * sizeof *residual);
    memset(residual, 0, (size_t)length * sizeof *residual);
    add_product(p->before[0], 1, residual, length);
    add_product(p->before[1], 1, residual, length);
    add_product(p->after, p->kept, residual, length);
    double expected = norm(residual, length);

    entry ours = find_entry(p, false), stock = find_entry(p, true);
    double first = time_calls(p, ours, 1), seconds = median_time(p, ours, given->repeats, first);
    copy_from_device(&p->c);
    if (p->overwrites_a)
        matrix_fill(&p->a, SEED_OF_A);
    add_product(p->after, p->is_unchecked ? 0 : -1, residual, length);
    double error = norm(residual, length) / expected;
    bool is_right = !p->info && (p->is_unchecked || error <= tolerance(p->type, length));

    double stock_seconds = given->times_stock && !p->is_unchecked && !p->is_driver && !p->is_on_device
                               ? time_calls(p, stock, 1)
                               : 0;
    if (stock_seconds && stock_seconds < 2)
        stock_seconds = median_time(p, stock, given->repeats, stock_seconds);
    double least = floor_of(p), cublas_seconds = ranks == 1 && given->repeats && time_cublas(p)
                                                     ? median_time(p, (entry){0}, given->repeats, 1)
                                                     : 0;
    if (rank == 0) {
        printf("%-28s grid=%dx%d block=%d first=%.4g scalift=%.4g", text, given->grid.rows, given->grid.cols,
               given->block, first, seconds);
        if (p->flops)
            printf(" TFLOP/s=%.3g", p->flops / seconds / 1e12);
        if (least)
            printf(" floor=%.4g ratio=%.2f", least, seconds / least);
        if (cublas_seconds)
            printf(" cublas=%.4g", cublas_seconds);
        if (stock_seconds)
            printf(" stock=%.4g speedup=%.2f", stock_seconds, stock_seconds / seconds);
        if (!p->is_unchecked)
            printf(" error=%.1e", error);
        printf(" %s\n", !is_right ? "WRONG" : p->is_unchecked ? "unchecked" : "ok");
        fflush(stdout);
    }
    free(residual);
    problem_free(p);
    return is_right;
}

static int whole_number(const char *text, char **rest, long least)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || value < least || value > 100000000 || (!rest && end[strspn(end, " ")]))
        refuse(text,
               least ? "expected a whole number from 1 to 1e8" : "expected a whole number from 0 to 1e8");
    if (rest)
        *rest = end + strspn(end, " ");
    return (int)value;
}

static void change_grid(options *given, const char *text)
{
    char *rest;
    int rows = whole_number(text, &rest, 1);
    if ((*rest != 'x' && *rest != 'X') || (long)rows * whole_number(rest + 1, NULL, 1) != ranks)
        refuse(text, "a grid is PxQ, with P times Q the number of ranks");
    Cblacs_gridexit(given->grid.context);
    given->grid = grid_create(rows, ranks / rows);
}

static double real_number(const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text || end[strspn(end, " ")] || !isfinite(value))
        refuse(text, "expected a number");
    return value;
}

static memory_kind memory_named(const char *text)
{
    static const char *const names[] = {
        [FROM_MALLOC] = "malloc", [SHARED] = "shared", [ON_DEVICE] = "device"};
    memory_kind kind = FROM_MALLOC;
    while (strcasecmp(text, names[kind]) != 0)
        if (kind++ == ON_DEVICE)
            refuse(text, "memory is malloc, shared or device");
    /* The arguments are read once before the first call, when Scalift reads its settings. */
    if (kind == ON_DEVICE)
        setenv("SCALIFT_DEVICE_POINTERS", "1", 1);
    return kind;
}

bool follow_case(const char *text, const options *given, bool runs)
{
    problem p;
    native_problem native;
    bool is_native = is_native_case(text);
    const char *complaint = is_native ? native_parse(&native, text) : problem_parse(&p, text);
    if (complaint)
        refuse(text, complaint);
    return !runs ||
           (is_native ? rank || native_run(text, &native, given->repeats) : run_case(text, &p, given));
}

/* A grid keeps its transport, so it is made anew. */
void change_setting(options *given, const char *name, const char *value)
{
    if (scalift_set_setting(name, value))
        refuse(name, scalift_last_error());
    Cblacs_gridexit(given->grid.context);
    given->grid = grid_create(given->grid.rows, given->grid.cols);
}

static void follow_setting(const char *text, options *given, bool runs)
{
    char name[40];
    int end = 0;
    if (sscanf(text, " %39[^= ] =%n", name, &end) != 1 || !end)
        refuse(text, "a setting is NAME=VALUE");
    if (runs)
        change_setting(given, name, text + end);
}

/* Returns whether all results were right. Without `runs`, it only refuses what it cannot read. */
static bool follow_arguments(int argc, char **argv, bool runs)
{
    static const struct option known[] = {{"grid", 1, 0, 'g'},      {"block", 1, 0, 'b'},
                                          {"offset", 1, 0, 'o'},    {"beta", 1, 0, 'y'},
                                          {"grade", 1, 0, 'd'},     {"repeats", 1, 0, 'r'},
                                          {"stock", 0, 0, 's'},     {"no-stock", 0, 0, 'n'},
                                          {"help", 0, 0, 'h'},      {"memory", 1, 0, 'm'},
                                          {"sweep", 1, 0, 'w'},     {"set", 1, 0, 'e'},
                                          {"multi-gpu", 1, 0, 'G'}, {0}};
    int shape[2] = {0, 0};
    MPI_Dims_create(ranks, 2, shape);
    options given = {grid_create(shape[1], shape[0]), .block = 64, .repeats = 5, .times_stock = true};
    bool all_right = true;
    opterr = optind = 0;
    for (int option; (option = argc > 1 ? getopt_long(argc, argv, "-h", known, NULL) : 'h') != -1;) {
        if (option == 1) {
            all_right &= follow_case(optarg, &given, runs);
        } else if (option == 'g') {
            change_grid(&given, optarg);
        } else if (option == 'b') {
            given.block = whole_number(optarg, NULL, 1);
        } else if (option == 'o' || option == 'r') {
            *(option == 'o' ? &given.offset : &given.repeats) = whole_number(optarg, NULL, 0);
        } else if (option == 'm') {
            given.memory = memory_named(optarg);
        } else if (option == 'w') {
            int order = whole_number(optarg, NULL, 1);
            if (runs)
                run_sweep(order, &given);
        } else if (option == 'e') {
            follow_setting(optarg, &given, runs);
        } else if (option == 'G') {
            int order = whole_number(optarg, NULL, 1);
            all_right &= !runs || compare_multi_gpu(order, given);
        } else if (option == 'y' || option == 'd') {
            *(option == 'y' ? &given.beta : &given.decades) = real_number(optarg);
        } else if (option == 's' || option == 'n') {
            given.times_stock = option == 's';
        } else if (option == 'h') {
            fputs(rank == 0 ? usage : "", stdout);
            MPI_Finalize();
            exit(EXIT_SUCCESS);
        } else {
            refuse(argv[optind - 1], "unknown option, or its value is missing");
        }
    }
    Cblacs_gridexit(given.grid.context);
    return all_right;
}

int main(int argc, char **argv)
{
    setenv("SCALIFT_REPORT", "1", 0); /* shows which path ran */
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    follow_arguments(argc, argv, false);
    bool all_right = follow_arguments(argc, argv, true);
    MPI_Finalize();
    return all_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
