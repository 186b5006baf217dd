/* The routines that the benchmark knows. */
#include "tools/bench/bench.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static matrix operand(const problem *p, const options *given, char op, int m, int n)
{
    return matrix_create(p->type, given->grid, op == 'N' ? m : n, op == 'N' ? n : m, given->block,
                         given->offset, given->memory == SHARED);
}

static void prepare_gemm(problem *p, const options *given)
{
    p->a = operand(p, given, p->letters[0], p->m, p->k);
    p->b = operand(p, given, p->letters[1], p->k, p->n);
    p->before[0][0] = (factor){&p->a, p->letters[0]};
    p->before[0][1] = (factor){&p->b, p->letters[1]};
    p->flops = 2.0 * p->m * p->n * p->k;
    p->bytes = ((double)p->m + p->n) * p->k + (p->kept ? 2.0 : 1.0) * p->m * p->n;
}

/* symm, hemm, trmm and trsm. Puts the square factor and the other on their sides in `product`. */
static void prepare_sided(problem *p, const options *given, factor square, factor other, factor product[2])
{
    bool on_left = p->letters[0] == 'L';
    int order = on_left ? p->m : p->n;
    p->a = operand(p, given, 'N', order, order);
    product[!on_left] = square;
    product[on_left] = other;
    p->flops = (square.mirror ? 2.0 : 1.0) * p->m * p->n * order;
    p->bytes = 0.5 * order * order + (p->kept ? 3.0 : 2.0) * p->m * p->n;
}

static void prepare_symm(problem *p, const options *given)
{
    p->b = operand(p, given, 'N', p->m, p->n);
    prepare_sided(p, given, (factor){&p->a, 'N', p->letters[1], p->routine[0] == 'h' ? 'C' : 'T'},
                  (factor){&p->b, 'N'}, p->before[0]);
}

static void prepare_triangular(problem *p, const options *given)
{
    factor result = {&p->c, 'N'};
    p->before[0][0] = result;
    prepare_sided(p, given, (factor){&p->a, p->letters[2], p->letters[1]}, result,
                  p->routine[2] == 's' ? p->after : p->before[0]);
    p->a.dominance = DOMINANT_DIAGONAL;
}

static void prepare_rank_update(problem *p, const options *given)
{
    char op = p->letters[1], mirror = p->routine[0] == 'h' ? 'C' : 'T';
    factor right = {&p->a, (char)(op == 'N' ? mirror : 'N')};
    int terms = strchr(p->routine, '2') ? 2 : 1;
    p->a = operand(p, given, op, p->n, p->k);
    p->before[0][0] = (factor){&p->a, op};
    p->before[0][1] = right;
    if (terms == 2) {
        p->b = operand(p, given, op, p->n, p->k);
        p->before[0][1].matrix = &p->b;
        p->before[1][0] = (factor){&p->b, op};
        p->before[1][1] = right;
    }
    p->after[0] = (factor){&p->c, 'N', p->letters[0], mirror};
    p->flops = (double)terms * p->n * p->n * p->k;
    p->bytes = (double)terms * p->n * p->k + (p->kept ? 1.0 : 0.5) * p->n * p->n;
}

static void prepare_move(problem *p, const options *given)
{
    char op = (char)(p->letters[0]          ? p->letters[0]
                     : p->routine[0] == 'g' ? 'N'
                     : p->routine[4] == 'c' ? 'C'
                                            : 'T');
    p->a = operand(p, given, op, p->m, p->n);
    p->before[0][0] = (factor){&p->a, op};
    p->has_floor = false;
}

static void prepare_cholesky(problem *p, const options *given)
{
    (void)given;
    char uplo = p->letters[0];
    p->c.dominance = DOMINANT_DIAGONAL;
    p->before[0][0] = (factor){&p->c, 'N', uplo, 'C'};
    p->after[uplo == 'U'] = (factor){&p->c, 'N', uplo};
    p->after[uplo == 'L'] = (factor){&p->c, 'C', uplo};
    p->flops = (double)p->n * p->n * p->n / 3;
    p->bytes = (double)p->n * p->n;
}

/* The dominant elements lie where half of the steps must swap rows. */
static void prepare_system(problem *p, const options *given)
{
    p->a = operand(p, given, 'N', p->m, p->m);
    p->a.dominance = DOMINANT_ANTIDIAGONAL;
    p->overwrites_a = true;
    p->vector = allocate_or_quit(((size_t)p->a.local_rows + (size_t)given->block) * sizeof(int));
    p->before[0][0] = p->after[1] = (factor){&p->c, 'N'};
    p->after[0] = (factor){&p->a, 'N'};
    p->flops = 2.0 * p->m * p->m * (p->m / 3.0 + p->n);
    p->bytes = 2.0 * p->m * (p->m + p->n);
}

/* Each is longer than any of a routine's must be. The last takes its lesser results. */
static void allocate_work(problem *p, const options *given)
{
    double length = 3.0 * p->c.local_rows * p->c.local_cols +
                    (30.0 + 4 * given->block) * ((p->m > p->n ? p->m : p->n) + p->k + 4 * given->block) +
                    8.0 * given->grid.cols;
    if (length > INT_MAX)
        quit("the work arrays for order %d are too long for ScaLAPACK; use more ranks", p->n);
    for (int i = 0; i < 4; i++) {
        p->work_length[i % 3] = (int)length;
        p->work[i] = allocate_or_quit((size_t)length * type_size(p->type));
    }
    p->vector = allocate_or_quit((size_t)(p->m + given->block) * sizeof(double complex));
    p->has_floor = false; /* most of the work is not gemm's */
}

/* A = Z W Z'. */
static void prepare_eigenproblem(problem *p, const options *given)
{
    p->a = operand(p, given, 'N', p->n, p->n);
    p->overwrites_a = true;
    allocate_work(p, given);
    p->before[0][0] = (factor){&p->a, 'N', p->letters[0], 'C'};
    p->after[0].weights = p->vector;
    p->after[1] = (factor){&p->c, 'C'};
}

/* For routines that are only timed. A dominant diagonal makes a matrix definite, or its own factor with no
 * swaps. */
static void prepare_unchecked(problem *p, const options *given)
{
    p->a = operand(p, given, 'N', p->m, p->m);
    p->b = operand(p, given, 'N', p->m, p->m);
    p->b.dominance = DOMINANT_DIAGONAL;
    if (!strstr(p->routine, "vx"))
        p->a.dominance = p->c.dominance = DOMINANT_DIAGONAL;
    p->is_unchecked = p->overwrites_a = true;
    p->is_foreign = strstr("sytrd gehrd", p->routine);
    p->numbers[0] = 1, p->numbers[1] = (p->n + 4) / 5;
    allocate_work(p, given);
    for (int i = 0; i < p->a.local_rows; i++)
        ((int *)p->vector)[i] = p->a.row_index[i] + p->a.corner;
}

/* Only timed. Reflectors that are applied have a tau of zero, which saves little work. */
static void prepare_orthogonal(problem *p, const options *given)
{
    int shorter = p->m < p->n ? p->m : p->n;
    if (strcmp(p->routine, "gesvd") == 0) {
        p->a = operand(p, given, 'N', p->m, shorter);
        p->b = operand(p, given, 'N', shorter, p->n);
    } else if (strcmp(p->routine, "gels") == 0) {
        p->b = operand(p, given, 'N', p->m + p->n - shorter, p->k);
    } else if (p->k) {
        p->a = operand(p, given, 'N', p->m, p->k);
    }
    p->is_unchecked = true;
    allocate_work(p, given);
    memset(p->vector, 0, (size_t)p->m * type_size(p->type));
}

static void prepare_trapezoid(problem *p, const options *given)
{
    p->a = operand(p, given, 'N', p->m, p->n);
    p->is_unchecked = true;
    p->has_floor = false;
}

/* In a signature, digits are the option letters, x and y are alpha and beta, and g is the covering context.
 * v is the vector, V the letter, and i is INFO; r, s and t are work arrays, R, S and T their lengths. I and N
 * are those letters, o is 1, z is 0, f is a fifth of n, and p, q and u take results. */
static const struct routine {
    const char *name, *types, *signature, *letters[4];
    void (*prepare)(problem *p, const options *given);
} routines[] = {
    {"gemm", "sdcz", "01mnkxAByC", {"NTC", "NTC"}, prepare_gemm},
    {"symm", "sdcz", "01mnxAByC", {"LR", "LU"}, prepare_symm},
    {"hemm", "cz", "01mnxAByC", {"LR", "LU"}, prepare_symm},
    {"trsm", "sdcz", "0123mnxAC", {"LR", "LU", "NTC", "N"}, prepare_triangular},
    {"trmm", "sdcz", "0123mnxAC", {"LR", "LU", "NTC", "N"}, prepare_triangular},
    {"syrk", "sdcz", "01nkxAyC", {"LU", "NT"}, prepare_rank_update},
    {"herk", "cz", "01nkxAyC", {"LU", "NC"}, prepare_rank_update},
    {"syr2k", "sdcz", "01nkxAByC", {"LU", "NT"}, prepare_rank_update},
    {"her2k", "cz", "01nkxAByC", {"LU", "NC"}, prepare_rank_update},
    {"geadd", "sdcz", "0mnxAyC", {"NTC"}, prepare_move},
    {"tran", "sd", "mnxAyC", {NULL}, prepare_move},
    {"tranu", "cz", "mnxAyC", {NULL}, prepare_move},
    {"tranc", "cz", "mnxAyC", {NULL}, prepare_move},
    {"gemr2d", "sdcz", "mnACg", {NULL}, prepare_move},
    {"potrf", "sdcz", "0nCi", {"LU"}, prepare_cholesky},
    {"gesv", "sdcz", "mnAvCi", {NULL}, prepare_system},
    {"syevd", "sd", "V0nAvCrRtTi", {"LU"}, prepare_eigenproblem},
    {"heevd", "cz", "V0nAvCrRsStTi", {"LU"}, prepare_eigenproblem},
    {"tradd", "sdcz", "0NmnxAyC", {"LU"}, prepare_trapezoid},
    {"trmr2d", "sdcz", "0NmnACg", {"LU"}, prepare_trapezoid},
    {"posv", "sdcz", "0mnACi", {"LU"}, prepare_unchecked},
    {"potrs", "sdcz", "0mnACi", {"LU"}, prepare_unchecked},
    {"potri", "sdcz", "0nCi", {"LU"}, prepare_unchecked},
    {"trtri", "sdcz", "0NnCi", {"LU"}, prepare_unchecked},
    {"getrf", "sdcz", "mnCvi", {NULL}, prepare_unchecked},
    {"getrs", "sdcz", "NmnAvCi", {NULL}, prepare_unchecked},
    {"getri", "sdcz", "nCvrRtTi", {NULL}, prepare_unchecked},
    {"lauum", "sdcz", "0nCi", {"LU"}, prepare_unchecked},
    {"sygst", "sd", "o0nCAui", {"LU"}, prepare_unchecked},
    {"syevx", "sd", "VI0nAzzofzpqvzCrRtTsuui", {"LU"}, prepare_unchecked},
    {"sygvx", "sd", "oVI0nABzzofzpqvzCrRtTsuui", {"LU"}, prepare_unchecked},
    {"geqrf", "sdcz", "mnCvrRi", {NULL}, prepare_orthogonal},
    {"gelqf", "sdcz", "mnCvrRi", {NULL}, prepare_orthogonal},
    {"geqpf", "sd", "mnCuvrRi", {NULL}, prepare_orthogonal},
    {"geqpf", "cz", "mnCuvrRsSi", {NULL}, prepare_orthogonal},
    {"orgqr", "sd", "mnnCvrRi", {NULL}, prepare_orthogonal},
    {"ormqr", "sd", "01mnkAvCrRi", {"L", "NT"}, prepare_orthogonal},
    {"gels", "sdcz", "NmnkCBrRi", {NULL}, prepare_orthogonal},
    {"gesvd", "sd", "01mnCvABrRi", {"VN", "VN"}, prepare_orthogonal},
    {"gesvd", "cz", "01mnCvABrRsi", {"VN", "VN"}, prepare_orthogonal},
    {"sytrd", "sd", "0nCsuvrRi", {"LU"}, prepare_unchecked},
    {"gehrd", "sdcz", "nonCvrRi", {NULL}, prepare_unchecked},
};

static const struct routine *routine_of(const problem *p)
{
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++)
        if (strcmp(routines[i].name, p->routine) == 0 && strchr(routines[i].types, p->type))
            return &routines[i];
    return NULL;
}

/* One size stands for all. */
static bool read_sizes(problem *p, const char *signature, const char *text)
{
    bool is_single = !strchr(text, 'x');
    const char *at = text;
    for (int i = 0; i < 3; i++) {
        if (!strchr(signature, "mnk"[i]))
            continue;
        char *end;
        long size = strtol(is_single ? text : at + (at != text && *at == 'x'), &end, 10);
        if (size < 1 || size > 100000000)
            return false;
        *(int *[]){&p->m, &p->n, &p->k}[i] = (int)size;
        at = end;
    }
    p->m = p->m ? p->m : p->n;
    return !*at;
}

void normalize_case(const char *text, char *lower, size_t size)
{
    size_t length = 0;
    for (; *text && length < size - 1; text++)
        if (!isspace((unsigned char)*text))
            lower[length++] = (char)tolower((unsigned char)*text);
    lower[length] = '\0';
}

const char *problem_parse(problem *p, const char *text)
{
    char lower[80], letters[8] = "", sizes[64];
    normalize_case(text, lower, sizeof lower);
    *p = (problem){.has_floor = true};
    const char *name = lower + (lower[0] == 'p');
    if (sscanf(name, "%c%7[^:]:%7[a-z-]:%63s", &p->type, p->routine, letters, sizes) != 4 &&
        sscanf(name, "%c%7[^:]:%63s", &p->type, p->routine, sizes) != 3)
        return "a case looks like dgemm:NT:1000x2000x3000 or dgemm:1000";
    const struct routine *routine = routine_of(p);
    if (!routine)
        return "no such routine";
    size_t given = strcmp(letters, "-") == 0 ? 0 : strlen(letters), count = 0;
    for (; count < 4 && routine->letters[count]; count++) {
        p->letters[count] =
            (char)(count < given ? toupper((unsigned char)letters[count]) : *routine->letters[count]);
        if (!strchr(routine->letters[count], p->letters[count]))
            return "an option letter that this routine does not take here";
    }
    if (given > count)
        return "too many option letters";
    return read_sizes(p, routine->signature, sizes)
               ? NULL
               : "wrong sizes: give one, or each of the routine's, from 1 to 1e8";
}

static void list_arguments(problem *p, const char *signature)
{
    static const char names[] = "0123mnkxygvVirstRSTINofpqzu";
    void *plain[] = {p->letters,
                     p->letters + 1,
                     p->letters + 2,
                     p->letters + 3,
                     &p->m,
                     &p->n,
                     &p->k,
                     &p->alpha,
                     &p->beta,
                     &p->target_grid.context,
                     p->vector,
                     "V",
                     &p->info,
                     p->work[0],
                     p->work[1],
                     p->work[2],
                     p->work_length,
                     p->work_length + 1,
                     p->work_length + 2,
                     "I",
                     "N",
                     p->numbers,
                     p->numbers + 1,
                     p->numbers + 2,
                     p->numbers + 3,
                     &p->zero,
                     p->work[3]};
    for (void **argument = p->arguments; *signature; signature++) {
        if (strchr(names, *signature)) {
            *argument++ = plain[strchr(names, *signature) - names];
            continue;
        }
        matrix *a = *signature == 'A' ? &p->a : *signature == 'B' ? &p->b : &p->c;
        *argument++ = p->is_on_device ? a->on_device : a->data;
        *argument++ = &a->corner;
        *argument++ = &a->corner;
        *argument++ = a->descriptor;
    }
}

void problem_prepare(problem *p, const options *given)
{
    const struct routine *routine = routine_of(p);
    p->is_driver = strchr(routine->signature, 'i');
    p->kept = strchr(routine->signature, 'y') ? given->beta : 0;
    store_element(p->type, &p->alpha, 0, 1);
    store_element(p->type, &p->beta, 0, p->kept);
    /* A redistribution goes to another grid and block size. */
    bool changes_grid = strchr(routine->signature, 'g');
    p->target_grid = changes_grid ? grid_create(1, given->grid.rows * given->grid.cols) : (process_grid){-1};
    p->c = changes_grid ? matrix_create(p->type, p->target_grid, p->m, p->n, 100, given->offset,
                                        given->memory == SHARED)
                        : operand(p, given, 'N', p->m, p->n);
    p->after[0] = (factor){&p->c, 'N'};
    routine->prepare(p, given);
    p->flops *= type_is_complex(p->type) ? 4 : 1;
    p->bytes *= (double)type_size(p->type);
    p->a.decades = p->c.decades = given->decades;
    matrix_fill(&p->a, SEED_OF_A);
    matrix_fill(&p->b, SEED_OF_B);
    matrix_fill(&p->c, SEED_OF_C);
    p->is_on_device = given->memory == ON_DEVICE;
    p->has_floor &= !p->is_on_device;
    for (int i = 0; p->is_on_device && i < 3; i++)
        copy_to_device((matrix *[]){&p->a, &p->b, &p->c}[i]);
    list_arguments(p, routine->signature);
}

void problem_reset(problem *p)
{
    if (p->overwrites_a)
        p->is_on_device ? copy_to_device(&p->a) : matrix_fill(&p->a, SEED_OF_A);
    if (strcmp(p->routine, "sygvx") == 0 || strcmp(p->routine, "gels") == 0)
        p->is_on_device ? copy_to_device(&p->b) : matrix_fill(&p->b, SEED_OF_B);
    p->is_on_device ? copy_to_device(&p->c) : matrix_fill(&p->c, SEED_OF_C);
}

void problem_free(problem *p)
{
    free(p->vector);
    for (int i = 0; i < 4; i++)
        free(p->work[i]);
    matrix_free(&p->a);
    matrix_free(&p->b);
    matrix_free(&p->c);
    if (p->target_grid.context >= 0)
        Cblacs_gridexit(p->target_grid.context);
}
