/* Takes the calls that libscalift-blas lets through. */
#include "shim/lapack/lapack_call.h"

#include "call/journal.h"
#include "interpose/stub.h"
#include "shim/entry.h"
#include "support/arithmetic.h"
#include "support/integers.h"
#include "support/logger.h"

#include <inttypes.h>

enum { MOST_ARGUMENTS = 24 };

typedef struct {
    routine *serve;
    const lapack_rules *rules;
    int count;
    parameter parameters[MOST_ARGUMENTS];
    tally counts[4]; /* by type */
} table_row;

#define TABLE_ROW(types, name, NAME, rule, x, y, z, serve, rules, ...) \
    {serve,                                                            \
     &lapack_##rules,                                                  \
     COUNT_OF(((parameter[]){__VA_ARGS__})),                           \
     {__VA_ARGS__},                                                    \
     {{"s" #name}, {"d" #name}, {"c" #name}, {"z" #name}}},
static table_row table[ROW_COUNT] = {EACH_BLAS_ROUTINE(TABLE_ROW) EACH_LAPACK_ROUTINE(TABLE_ROW)};

/* As the caller passed them, apart from the lengths of a Fortran call's letters. */
typedef struct {
    int count;
    uintptr_t words[MOST_ARGUMENTS + 1];
    double reals[2];
} passed_values;

int64_t integer_given(const lapack_call *l, parameter which)
{
    return l->given[which] ? get_integer(l->call.origin.has_wide_integers, l->given[which], 0) : 0;
}

void store_integer(const lapack_call *l, parameter which, int64_t index, int64_t value)
{
    if (l->given[which])
        set_integer(l->call.origin.has_wide_integers, l->given[which], index, value);
}

static bool is_real_scalar(const lapack_request *r, parameter which)
{
    return (which == ALPHA || which == BETA) &&
           (!is_complex(r->type) || r->row == ROW_CZ_herk || (r->row == ROW_CZ_her2k && which == BETA));
}

/* A narrow value lies at the start of its word, since these processors are little-endian. */
static void read_frame(const lapack_request *r, passed_values *passed, void *given[PARAMETER_KINDS])
{
    const table_row *row = &table[r->row];
    int reals = 0;
    if (r->is_cblas)
        passed->words[passed->count++] = frame_word(r->frame, 0);
    for (const parameter *which = row->parameters; which < row->parameters + row->count; which++) {
        if (r->is_cblas && is_real_scalar(r, *which)) {
            given[*which] = memcpy(&passed->reals[reals], r->frame->vectors[reals], sizeof(double));
            reals++;
            continue;
        }
        uintptr_t *word = &passed->words[passed->count];
        *word = frame_word(r->frame, passed->count++);
        given[*which] =
            r->is_cblas && *which <= LDVT ? word : (void *)*word; /* NOLINT(performance-no-int-to-ptr) */
    }
}

static operand matrix_given(lapack_call *l, const char *name, parameter data, parameter ld)
{
    if (!l->given[ld])
        return (operand){0};
    call_require(&l->call, integer_given(l, ld) >= 1, "%s's leading dimension is not positive", name);
    return (operand){name, l->given[data], 1, 1, .ld = integer_given(l, ld)};
}

static arguments arguments_given(lapack_call *l)
{
    void *const *g = l->given;
    return (arguments){.side = letter_at(g[SIDE]),
                       .uplo = letter_at(g[UPLO]),
                       .trans = letter_at(g[TRANS]),
                       .transa = letter_at(g[TRANSA]),
                       .transb = letter_at(g[TRANSB]),
                       .diag = letter_at(g[DIAG]),
                       .jobz = letter_at(g[JOBZ]),
                       .jobu = letter_at(g[JOBU]),
                       .jobvt = letter_at(g[JOBVT]),
                       .range = letter_at(g[RANGE]),
                       .m = integer_given(l, M),
                       .n = integer_given(l, N),
                       .k = integer_given(l, K),
                       .nrhs = integer_given(l, NRHS),
                       .ibtype = integer_given(l, ITYPE),
                       .alpha = g[ALPHA],
                       .beta = g[BETA],
                       .vl = g[VL],
                       .vu = g[VU],
                       .abstol = g[ABSTOL],
                       .a = matrix_given(l, "a", A, LDA),
                       .b = matrix_given(l, "b", B, LDB),
                       .c = matrix_given(l, "c", C, LDC),
                       .z = matrix_given(l, "z", Z, LDZ),
                       .u = matrix_given(l, "u", U, LDU),
                       .vt = matrix_given(l, "vt", VT, LDVT),
                       .ipiv = g[IPIV],
                       .tau = g[TAU],
                       .w = g[W],
                       .s = g[S]};
}

/* The letters, and then the integers that were passed in, in their order. */
static void log_arguments(const lapack_call *l, const table_row *row)
{
    static const char *const names[] = {
        "side", "uplo", "trans", "transa", "transb",          "diag",  "jobz",   "jobu",   "jobvt", "range",
        "m",    "n",    "k",     "nrhs",   [ITYPE] = "itype", "lwork", "lrwork", "liwork", "lda",   "ldb",
        "ldc",  "ldz",  "ldu",   "ldvt"};
    char line[600] = "";
    for (const parameter *which = row->parameters; which < row->parameters + row->count; which++) {
        size_t used = strlen(line);
        if (*which <= RANGE)
            snprintf(line + used, sizeof line - used, " %s=%c", names[*which], letter_at(l->given[*which]));
        else if (*which <= LDVT && names[*which])
            snprintf(line + used, sizeof line - used, " %s=%" PRId64, names[*which],
                     integer_given(l, *which));
    }
    logger_write(LOG_ARGUMENTS, l->call.tally->name, "%s", line + 1);
}

static void call_next(const lapack_request *r, const passed_values *passed)
{
    call_with_words(r->next, passed->count, passed->words, passed->reals);
}

/* The first elements of the work arrays get the best lengths, which only the next library knows. */
static void ask_for_work_lengths(const lapack_request *r, passed_values passed)
{
    static const int64_t query = -1;
    const table_row *row = &table[r->row];
    for (int i = 0; i < row->count; i++)
        if (row->parameters[i] >= LWORK && row->parameters[i] <= LIWORK)
            passed.words[i] = (uintptr_t)&query;
    call_next(r, &passed);
}

static bool try_to_serve(lapack_call *l, const lapack_request *r, const passed_values *passed)
{
    const table_row *row = &table[r->row];
    call *c = &l->call;
    l->x = arguments_given(l);
    if (logger_wants(LOG_ARGUMENTS))
        log_arguments(l, row);
    if (integer_given(l, LWORK) == -1 || integer_given(l, LRWORK) == -1 || integer_given(l, LIWORK) == -1)
        c->origin.purpose = TO_QUERY_WORK_ARRAYS;
    call_require(c, c->origin.purpose == TO_COMPUTE, "it is a workspace query");
    if (l->given[NRHS] && !l->x.nrhs)
        c->review.objection = "it has no right-hand side";
    if (row->rules->prepare)
        row->rules->prepare(l);
    if (!row->serve(c, &l->x))
        return false;
    if (l->given[LWORK])
        ask_for_work_lengths(r, *passed);
    if (row->rules->finish)
        row->rules->finish(l);
    store_integer(l, INFO, 0, c->answer.info);
    return true;
}

/* The host back end computes with the program's BLAS. */
static bool is_from_back_end(const void *caller)
{
    const loaded_object *object = object_at(caller);
    return object && strstr(object->path, "/libscalift-host.");
}

bool scalift_take_lapack_call(const lapack_request *r)
{
    lapack_call l = {0};
    passed_values passed = {0};
    read_frame(r, &passed, l.given);
    if (journal_is_inside_forwarded_call() || is_from_back_end(r->caller)) {
        call_next(r, &passed);
        return true;
    }
    grid alone;
    cblas_store store = {0};
    report_note_start(r->process_start);
    call_start_serial(&l.call, &table[r->row].counts[r->type], r->type, &alone);
    l.call.origin.has_wide_integers = r->has_wide_integers;
    if (r->is_cblas)
        translate_cblas(&l, r->row, (int)passed.words[0], &store);
    bool is_served = try_to_serve(&l, r, &passed);
    bool is_refused = l.call.fault.status == STATUS_INVALID && l.call.stage == STAGE_ALONE &&
                      l.call.origin.purpose == TO_COMPUTE;
    if (!entry_settle(&l.call, is_served)) {
        if (!is_refused)
            call_next(r, &passed);
        journal_returned(&l.call);
    }
    call_end_serial(&l.call);
    return is_served || !is_refused;
}
