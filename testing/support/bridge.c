#include "bridge.h"

#include "interpose/blacs.h"
#include "placement.h"
#include "support/report.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A letter for each of ScaLAPACK's arguments: c a letter, n an integer, x an address that is passed on, - one
 * that is dropped, M a matrix, p pivots, k the two counts, s the scale, g the covering context, r the two
 * that are there for complex types only, R one such, F ifail and iclustr, I an INFO that is passed on and i
 * one that is not. T and C supply that letter. */
static const struct bridge {
    const char *name, *native, *signature;
} bridges[] = {{"gemm", "gemm", "ccnnnxMMxM"},
               {"symm", "symm", "ccnnxMMxM"},
               {"hemm", "hemm", "ccnnxMMxM"},
               {"syrk", "syrk", "ccnnxMxM"},
               {"herk", "herk", "ccnnxMxM"},
               {"syr2k", "syr2k", "ccnnxMMxM"},
               {"her2k", "her2k", "ccnnxMMxM"},
               {"trsm", "trsm", "ccccnnxMM"},
               {"trmm", "trmm", "ccccnnxMM"},
               {"geadd", "geadd", "cnnxMxM"},
               {"tradd", "tradd", "ccnnxMxM"},
               {"tran", "geadd", "TnnxMxM"},
               {"tranu", "geadd", "TnnxMxM"},
               {"tranc", "geadd", "CnnxMxM"},
               {"gemr2d", "gemr2d", "nnMMg"},
               {"trmr2d", "trmr2d", "ccnnMMg"},
               {"potrf", "potrf", "cnMI"},
               {"potrs", "potrs", "cnnMMi"},
               {"posv", "posv", "cnnMMI"},
               {"potri", "potri", "cnMI"},
               {"trtri", "trtri", "ccnMI"},
               {"trtrs", "trtrs", "cccnnMMI"},
               {"getrf", "getrf", "nnMpI"},
               {"getrs", "getrs", "cnnMpMi"},
               {"gesv", "gesv", "nnMpMI"},
               {"getri", "getri", "nMp----I"},
               {"lauum", "lauum", "cnM"},
               {"geqrf", "geqrf", "nnMx--i"},
               {"geqpf", "geqpf", "nnMxx--ri"},
               {"gelqf", "gelqf", "nnMx--i"},
               {"ormqr", "ormqr", "ccnnnMxM--i"},
               {"ormlq", "ormlq", "ccnnnMxM--i"},
               {"orgqr", "orgqr", "nnnMx--i"},
               {"orglq", "orglq", "nnnMx--i"},
               {"gels", "gels", "cnnnMM--I"},
               {"gesvd", "gesvd", "ccnnMxMM--Ri"},
               {"sygst", "sygst", "ncnMMsi"},
               {"syev", "syevd", "ccnMxM--ri"},
               {"syevr", "syevx", "cccnMxxnnkxM--r--i"},
               {"sygvx", "sygvx", "ncccnMMxxnn-kx-M--r--F-I"}};

static const struct bridge *bridge_for(const char *name)
{
    bool is_renamed = strncmp(name, "hee", 3) == 0 || strncmp(name, "heg", 3) == 0 || name[0] == 'u';
    size_t prefix = is_renamed ? 2 : 0; /* in place of "sy" or "or" */
    for (int i = 0; i < COUNT_OF(bridges); i++)
        if (strcmp(bridges[i].name + prefix, name + prefix) == 0)
            return &bridges[i];
    return NULL;
}

bool has_native_form(const char *routine)
{
    return bridge_for(routine);
}

enum { MOST_PIVOTS = 4096 };

typedef struct {
    element_type type;
    intptr_t values[MAX_ARGUMENTS];
    int count, matrix_count, contexts[3];
    scalift_matrix matrices[3];
    int64_t pivots[MOST_PIVOTS], found, info;
} native_call;

static void pass(native_call *x, intptr_t value)
{
    x->values[x->count++] = value;
}

static void pass_matrix(native_call *x, void *const *a)
{
    const int *descriptor = a[3];
    int index = x->matrix_count++;
    scalift_grid *grid = NULL;
    x->contexts[index] = descriptor[1];
    if (index && x->contexts[0] == descriptor[1])
        grid = x->matrices[0].grid;
    else
        MUST_SUCCEED(scalift_grid_from_blacs(test_handle(), descriptor[1], &grid));
    MUST_SUCCEED(scalift_matrix_from_scalapack(&x->matrices[index], grid, (scalift_type)x->type, descriptor));
    pass(x, (intptr_t)a[0]), pass(x, *(int *)a[1]), pass(x, *(int *)a[2]),
        pass(x, (intptr_t)&x->matrices[index]);
}

/* The first matrix starts at global row `corner`, counted from 0. */
static void exchange_pivots(native_call *x, int *ipiv, int corner, int64_t count, bool is_input)
{
    const scalift_matrix *a = &x->matrices[0];
    int rows = 1, row = 0;
    MUST_SUCCEED(scalift_grid_info(a->grid, &rows, NULL, &row, NULL));
    assert(a->row_block > 0);
    for (int64_t i = corner; i < corner + count; i++) {
        if ((a->row_source + i / a->row_block) % rows != row)
            continue;
        int *own = &ipiv[scalift_numroc(i, a->row_block, row, a->row_source, rows)];
        if (is_input)
            x->pivots[i - corner] = *own - corner;
        else
            *own = (int)x->pivots[i - corner] + corner;
    }
    if (is_input)
        MPI_Allreduce(MPI_IN_PLACE, x->pivots, (int)count, MPI_INT64_T, MPI_MAX,
                      blacs_communicator(NULL, x->contexts[0]));
}

static int64_t calls_of(const char *function)
{
    for (const tally *t = report_tallies(); t; t = t->next)
        if (strcmp(t->name, function) == 0)
            return t->offloaded;
    return 0;
}

void call_natively(element_type type, const char *name, void *const arguments[MAX_ARGUMENTS])
{
    const struct bridge *bridge = bridge_for(name);
    native_call *x = calloc(1, sizeof *x);
    x->type = type;
    pass(x, (intptr_t)test_handle());
    void *const *a = arguments, *const *counts = NULL, *const *pivots = NULL, *const *failures = NULL;
    int *info = NULL;
    for (const char *letter = bridge->signature; *letter; letter++) {
        if (strchr("TC", *letter))
            pass(x, *letter);
        else if (strchr("cnxg", *letter))
            pass(x, *letter == 'c'   ? *(char *)*a
                    : *letter == 'n' ? *(int *)*a
                    : *letter == 'x' ? (intptr_t)*a
                                     : (intptr_t)blacs_communicator(NULL, *(int *)*a));
        else if (*letter == 'M')
            pass_matrix(x, a);
        else if (strchr("pkI", *letter))
            pass(x, (intptr_t)(*letter == 'p' ? x->pivots : *letter == 'k' ? &x->found : &x->info));
        else if (*letter == 's')
            element_set(real_type(type), *a, 1);
        pivots = *letter == 'p' ? a : pivots, counts = *letter == 'k' ? a : counts,
        failures = *letter == 'F' ? a : failures;
        info = strchr("Ii", *letter) ? *a : info;
        a += strchr("TC", *letter)   ? 0
             : *letter == 'M'        ? 4
             : *letter == 'R'        ? is_complex(type)
             : *letter == 'r'        ? 2 * is_complex(type)
             : strchr("kF", *letter) ? 2
                                     : 1;
    }
    bool is_getrs = strcmp(name, "getrs") == 0, reads_pivots = is_getrs || strcmp(name, "getri") == 0;
    int64_t steps = !pivots                      ? 0
                    : strcmp(name, "getrf") == 0 ? smaller(x->values[1], x->values[2])
                                                 : x->values[1 + is_getrs];
    if (pivots && reads_pivots)
        exchange_pivots(x, *pivots, *(int *)pivots[-3] - 1, steps, true);

    char function[32];
    snprintf(function, sizeof function, "scalift_%s", bridge->native);
    int64_t before = calls_of(function);
    void *values[MAX_ARGUMENTS];
    memcpy(values, x->values, sizeof values); /* every argument is of the integer class */
    call_address(find_symbol(OURS, function), values);
    EXPECT(calls_of(function) == before + 1, "%s was not served: %s", function, scalift_last_error());

    if (pivots && !reads_pivots)
        exchange_pivots(x, *pivots, *(int *)pivots[-3] - 1, steps, false);
    if (info)
        *info = (int)x->info;
    bool has_vectors = counts && x->values[failures ? 2 : 1] == 'V';
    assert(!counts || (counts[0] && counts[1]));
    if (counts)
        *(int *)counts[0] = (int)x->found;
    if (has_vectors)
        *(int *)counts[1] = (int)x->found;
    if (has_vectors && failures)
        memset(failures[0], 0, (size_t)x->found * sizeof(int)), *(int *)failures[1] = 0;
    for (int i = 0; i < x->matrix_count; i++)
        if (!i || x->contexts[i] != x->contexts[0])
            MUST_SUCCEED(scalift_grid_destroy(x->matrices[i].grid));
    free(x);
}
