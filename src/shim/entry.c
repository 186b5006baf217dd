#include "shim/entry.h"

#include "call/journal.h"
#include "interpose/program.h"
#include "runtime/device_context.h"
#include "support/logger.h"

#include <inttypes.h>
#include <string.h>

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Only inputs are read. */
static void print_argument(FILE *text, const entry_point *e, bool is_wide, const char *declaration,
                           const char *name, uintptr_t word)
{
    const char *routine = e->counts->name;
    const void *address = (const void *)word; /* NOLINT(performance-no-int-to-ptr) */
    bool is_alpha = starts_with(name, "alpha"), is_factor = is_alpha || starts_with(name, "beta");
    if (address && is_factor) {
        bool is_real = strstr(routine, "herk") || (strstr(routine, "her2k") && !is_alpha);
        scalar value = scalar_load(is_real ? real_type(e->type) : e->type, address);
        fprintf(text, "%g", value.re);
        if (value.im != 0)
            fprintf(text, "%+gi", value.im);
    } else if (address && starts_with(name, "desc")) {
        int count = get_integer(is_wide, address, DESCRIPTOR_TYPE) == 2 && !strstr(routine, "mr2d") ? 11 : 9;
        for (int i = 0; i < count; i++)
            fprintf(text, "%c%" PRId64 "%s", i ? ',' : '[', get_integer(is_wide, address, i),
                    i + 1 < count ? "" : "]");
    } else if (address && starts_with(declaration, "const char")) {
        fputc(*(const char *)address ? *(const char *)address : '?', text);
    } else if (address && starts_with(declaration, "const scalapack_int")) {
        fprintf(text, "%" PRId64, get_integer(is_wide, address, 0));
    } else {
        fprintf(text, "%p", address);
    }
}

static void log_arguments(const entry_point *e, bool is_wide, const uintptr_t *words)
{
    if (!logger_wants(LOG_ARGUMENTS))
        return;
    char line[900] = "";
    locale_t programs = use_c_locale();
    FILE *text = fmemopen(line, sizeof line - 1, "w");
    for (const char *at = e->parameters; text && *at; at += strspn(at, ", ")) {
        const char *name = strchr(at, '*') + 1;
        name += strspn(name, " ");
        int length = (int)strcspn(name, ", ");
        fprintf(text, "%s%.*s=", at == e->parameters ? "" : " ", length, name);
        print_argument(text, e, is_wide, at, name, *words++);
        at = name + length;
    }
    if (text)
        fclose(text);
    uselocale(programs);
    logger_write(LOG_ARGUMENTS, e->counts->name, "%s", line);
}

bool entry_settle(call *c, bool is_served)
{
    call_release_exceptions(c);
    if (is_served) {
        journal_served(c);
        return true;
    }
    journal_forwarding(c);
    if (!c->terms.cannot_forward) {
        give_back_idle_memory(c->outcome.status);
        return false;
    }
    char why[sizeof c->fault.detail];
    call_explain(c, why, sizeof why);
    call_end_job(
        c, "%s, and cannot be served on rank %d: %s",
        c->terms.has_device_array
            ? "has an array in device memory"
            : "needs a longer work array than ScaLAPACK's 32-bit integers can count (use more ranks)",
        world_rank(), why);
}

typedef struct {
    call call; /* comes first, so that the rules can find the rest */
    const scalapack_rules *rules;
    const scalapack_arguments *x;
    work_lengths lengths;
} scalapack_call;

/* ScaLAPACK answers such a call without reading any matrix. */
static bool is_left_unread(const call *c)
{
    return c->origin.purpose == TO_QUERY_WORK_ARRAYS || c->review.is_empty;
}

static bool is_long_enough(const scalapack_arguments *x, const scalapack_int *given, int64_t least)
{
    return !given || integer_at(x->is_wide, given) >= least;
}

static void apply_rules(call *c)
{
    scalapack_call *s = (scalapack_call *)c;
    call_require(c, !is_left_unread(c), "it is a workspace query, or the problem is empty");
    if (!call_is_sound(c))
        return;
    s->lengths = s->rules->check(c, s->x);
    call_require(c,
                 is_long_enough(s->x, s->x->lwork, s->lengths.work.least) &&
                     is_long_enough(s->x, s->x->lrwork, s->lengths.real_work.least) &&
                     is_long_enough(s->x, s->x->liwork, s->lengths.integer_work),
                 "a work array is too short");
}

void report_work_lengths(element_type type, const scalapack_arguments *x, work_lengths lengths)
{
    if (x->lwork)
        store_work_length(type, x->is_wide, lengths.work.best, x->work);
    if (x->rwork)
        store_work_length(real_type(type), x->is_wide, lengths.real_work.best, x->rwork);
    if (x->liwork)
        set_integer(x->is_wide, x->iwork, 0, lengths.integer_work);
}

static bool try_to_serve(scalapack_call *s, const entry_point *e, const void *caller)
{
    call *c = &s->call;
    const scalapack_arguments *x = s->x;
    int64_t context =
        x->context ? integer_at(x->is_wide, x->context) : entry_of(x->common.a, DESCRIPTOR_CONTEXT);
    /* Integer matrices are only copied, bit for bit, so any type of their size will do. */
    if (!call_start(c, e->counts, e->type == TYPE_I && x->is_wide ? TYPE_D : e->type, caller,
                    narrowed(context)))
        return false;
    c->origin.has_wide_integers = x->is_wide;
    c->origin.further_rules = s->rules ? apply_rules : NULL;
    c->origin.is_collective |= x->info != NULL; /* a driver compares its arguments across the grid */
    if (integer_at(x->is_wide, x->lwork) == -1 || integer_at(x->is_wide, x->lrwork) == -1 ||
        integer_at(x->is_wide, x->liwork) == -1)
        c->origin.purpose = TO_QUERY_WORK_ARRAYS;
    if (!e->serve(c, &x->common)) {
        c->terms.cannot_forward &= !is_left_unread(c); /* not even for arrays on the device */
        return false;
    }
    report_work_lengths(c->type, x, s->lengths);
    if (x->info)
        set_integer(x->is_wide, x->info, 0, c->answer.info);
    if (s->rules && s->rules->finish)
        s->rules->finish(c, x);
    return true;
}

static void amend_query(const scalapack_call *s)
{
    const call *c = &s->call;
    const scalapack_arguments *x = s->x;
    if (c->origin.purpose != TO_QUERY_WORK_ARRAYS || integer_at(x->is_wide, x->info))
        return;
    if (s->rules->amend_query)
        s->rules->amend_query(c, x);
    else /* Single precision may have rounded the length down. */
        store_work_length(c->type, x->is_wide, load_work_length(c->type, x->work), x->work);
}

/* The routine whose call this thread is forwarding. The next library may pass that call on to another of the
 * routine's names, and so back here. */
static _Thread_local const tally *forwarded_routine;

static void forward(const entry_point *e, const void *caller, call_words words)
{
    const tally *outer = forwarded_routine;
    forwarded_routine = e->counts;
    call_with_words(next_function(e->next, caller), words.count, words.passed, (const double[2]){0});
    forwarded_routine = outer;
}

void intercept(const entry_point *e, const void *caller, const scalapack_arguments *x, call_words words)
{
    if (forwarded_routine == e->counts || known_mpi_mismatch()) {
        forward(e, caller, words);
        return;
    }
    log_arguments(e, x->is_wide, words.logged ? words.logged : words.passed);
    scalapack_call s; /* call_start fills in the call, which is large */
    s.rules = e->rules, s.x = x, s.lengths = (work_lengths){0};
    if (entry_settle(&s.call, try_to_serve(&s, e, caller)))
        return;
    forward(e, caller, words);
    amend_query(&s);
    journal_returned(&s.call);
}
