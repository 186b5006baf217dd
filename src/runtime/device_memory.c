#include "runtime/device_memory.h"

#include "support/arithmetic.h"
#include "support/clock.h"
#include "support/hash.h"
#include "support/log.h"
#include "support/settings.h"

#include <assert.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

/* Left free for cuBLAS, which loads its kernels when it first runs them. */
#define LIBRARY_RESERVE (256 * MIB)
/* What plans allow for that and for CUDA's context. */
#define CONTEXT_ALLOWANCE (1024 * MIB)
/* With less, tiles get so small that the CPU may win; an explicit budget overrides this. */
#define LEAST_USEFUL_BYTES (16 * MIB)
/* Between calls, all processes together hold at most this fraction of the device in their arenas and
 * workspaces. */
#define KEPT_FRACTION 16
/* An arena up to this size is small beside the context, and stays without being counted. */
#define SMALL_ARENA_BYTES (64 * MIB)
/* Scratch up to this size stays allocated too. */
#define KEPT_SCRATCH_BYTES (32 * MIB)
/* A solver's workspace up to this size is overhead, like cuBLAS's own, and outside the budget. */
#define FREE_WORKSPACE_BYTES (32 * MIB)
/* Of the arena and the solver's workspace. The solver's status takes this much before the latter. */
#define ALIGNMENT INT64_C(512)

#define PATIENCE_SECONDS 1800

static void release(device_context *s, buffer *memory)
{
    if (memory->data)
        s->backend->release(s->device, memory->data);
    *memory = (buffer){0};
}

static void release_workspace(device_context *s)
{
    if (s->workspace.info)
        s->backend->release(s->device, s->workspace.info);
    s->workspace = (workspace){0};
}

static char *replace(device_context *s, buffer *memory, int64_t bytes, fault *fault)
{
    release(s, memory);
    memory->data = s->backend->allocate(s->device, bytes, fault);
    memory->bytes = memory->data ? bytes : 0;
    return memory->data;
}

/* A large workspace counts with the arena. Freeing it would wait for the work of all the device's guests. */
static int shares_held(const device_context *s)
{
    int64_t bytes = s->arena.bytes + (s->workspace.bytes > FREE_WORKSPACE_BYTES ? s->workspace.bytes : 0);
    return bytes <= SMALL_ARENA_BYTES ? 0
                                      : (int)divided_up(bytes, s->total_bytes / KEPT_FRACTION / KEPT_SHARES);
}

static bool may_keep(device_context *s)
{
    return shares_held(s) <= KEPT_SHARES && ledger_keep(&s->ledger, shares_held(s));
}

void device_memory_trim(device_context *s, bool frees_all)
{
    bool has_budget = settings_get()->device_memory != SETTING_AUTO;
    if (frees_all || (s->workspace.bytes > FREE_WORKSPACE_BYTES && (has_budget || !may_keep(s))))
        release_workspace(s);
    if (frees_all || !may_keep(s)) {
        release(s, &s->arena);
        ledger_keep(&s->ledger, 0);
    }
    for (int i = 0; i < MAX_SCRATCH_BUFFERS; i++)
        if (frees_all || s->scratch[i].bytes > KEPT_SCRATCH_BYTES)
            release(s, &s->scratch[i]);
    ledger_end_holding(&s->ledger);
}

char *device_memory_scratch(device_context *s, int number, int64_t bytes, fault *fault)
{
    assert(number < MAX_SCRATCH_BUFFERS);
    return s->scratch[number].bytes < bytes ? replace(s, &s->scratch[number], bytes, fault)
                                            : s->scratch[number].data;
}

bool budget_allows(int64_t bytes, fault *fault)
{
    int64_t budget = settings_get()->device_memory;
    return bytes <= budget ||
           fail(fault, STATUS_NO_DEVICE_MEMORY,
                "SCALIFT_DEVICE_MEMORY allows %" PRId64 " bytes, and the call needs %" PRId64, budget, bytes);
}

static int64_t workspace_bytes(device_context *s, const memory_request *request, fault *fault)
{
    int64_t most = 0, bytes;
    for (int i = 0; i < COUNT_OF(request->solvers.shapes) && request->solvers.shapes[i].rows; i++) {
        solver_shape x = request->solvers.shapes[i];
        task work = {x.kind,
                     .c = view_dense(x.type, IN_DEVICE, NULL, x.rows, x.cols, rounded_up(x.rows, CUT))};
        if (s->backend->measure_workspace(s->device, &work, &bytes, fault))
            most = larger(most, rounded_up(bytes, ALIGNMENT));
    }
    return most;
}

int64_t device_memory_measure(device_context *s, memory_request request, fault *fault)
{
    return 2 * ALIGNMENT + workspace_bytes(s, &request, fault) + request.wanted;
}

static memory_grant divide_supplied(memory_request request, int64_t for_solver, fault *fault)
{
    int64_t skipped = (int64_t)(-(uintptr_t)request.supplied.data % ALIGNMENT),
            before = skipped + ALIGNMENT + for_solver;
    char *start = request.supplied.data + skipped;
    if (request.supplied.bytes >= before + request.least)
        return (memory_grant){
            {request.supplied.data + before, smaller(request.wanted, request.supplied.bytes - before)},
            {(int *)start, start + ALIGNMENT, for_solver}};
    fail(fault, STATUS_NO_DEVICE_MEMORY,
         "the device workspace has %" PRId64 " bytes, and the call needs %" PRId64, request.supplied.bytes,
         before + request.least);
    return (memory_grant){0};
}

typedef struct {
    int64_t least, arena;
    int64_t workspace; /* negative for none */
    int64_t reserve;   /* stays free */
} memory_plan;

/* By default half of what there is, which leaves room for the program and for other grids. */
static int64_t share_of(const memory_plan *plan, int64_t usable)
{
    int64_t with_staging = plan->least + plan->least / 8;
    return smaller(plan->arena, settings_get()->device_memory == SETTING_AUTO
                                    ? clamped(with_staging, usable / 2, usable)
                                    : usable);
}

static bool fits(const memory_plan *plan, int64_t usable, const char *what, fault *fault)
{
    return plan->least <= usable ||
           fail(fault, STATUS_NO_DEVICE_MEMORY, "%" PRId64 " MiB %s, and the call needs %" PRId64,
                larger(usable, 0) / MIB, what, divided_up(plan->least, MIB));
}

static memory_plan make_plan(device_context *s, const memory_request *request, int64_t for_solver,
                             fault *fault)
{
    int64_t budget = settings_get()->device_memory,
            charged = for_solver > FREE_WORKSPACE_BYTES ? for_solver : 0;
    memory_plan plan = {request->least, .workspace = request->solvers.shapes[0].rows ? for_solver : -1,
                        .reserve = LIBRARY_RESERVE + request->headroom};
    if (budget == SETTING_AUTO)
        plan.least = larger(plan.least, smaller(request->wanted, LEAST_USEFUL_BYTES));
    if (!budget_allows(plan.least + charged, fault) ||
        !(s->total_bytes || s->backend->measure_memory(s->device, &(int64_t){0}, &s->total_bytes, fault)))
        return plan;
    int64_t usable = s->total_bytes - s->total_bytes / KEPT_FRACTION -
                     smaller(CONTEXT_ALLOWANCE, s->total_bytes / 4) - request->headroom - charged;
    plan.arena = larger(plan.least, smaller(request->wanted, budget - charged));
    if (fits(&plan, usable, "of the GPU can be used", fault))
        plan.arena = share_of(&plan, usable);
    if (s->arena.bytes > budget - charged)
        release(s, &s->arena);
    return plan;
}

int64_t device_memory_planned(device_context *s, memory_request request, fault *fault)
{
    return make_plan(s, &request, 0, fault).arena;
}

static bool has_workspace(const device_context *s, const memory_plan *plan)
{
    return plan->workspace < 0 || (s->workspace.info && s->workspace.bytes >= plan->workspace);
}

static bool allocate_workspace(device_context *s, const memory_plan *plan, fault *fault)
{
    int64_t bytes = plan->workspace;
    release_workspace(s);
    if (s->arena.bytes > plan->arena && bytes > FREE_WORKSPACE_BYTES)
        release(s, &s->arena); /* the plan has not counted on its excess */
    void *memory = s->backend->allocate(s->device, ALIGNMENT + bytes, fault);
    if (memory)
        s->workspace = (workspace){memory, (char *)memory + ALIGNMENT, bytes};
    return memory;
}

/* Takes all of the plan, or else as much as it can if it `settles`. */
static void carry_out(device_context *s, memory_plan plan, bool settles, fault *fault)
{
    int64_t free_bytes;
    if (!(has_workspace(s, &plan) || allocate_workspace(s, &plan, fault)) || s->arena.bytes >= plan.arena ||
        !s->backend->measure_memory(s->device, &free_bytes, &(int64_t){0}, fault))
        return;
    int64_t usable = free_bytes + s->arena.bytes - plan.reserve;
    plan.least = settles ? plan.least : plan.arena;
    if (!fits(&plan, usable, "are free", fault))
        return;
    /* The program may take memory between measuring and allocating, so less is tried too. */
    for (int64_t bytes = usable < plan.arena ? share_of(&plan, usable) : plan.arena; bytes > s->arena.bytes;
         bytes = larger(plan.least, bytes / 2)) {
        *fault = (struct fault){0};
        if (replace(s, &s->arena, bytes, fault) || bytes == plan.least ||
            fault->status != STATUS_NO_DEVICE_MEMORY)
            return;
    }
}

static void carry_out_in_turn(device_context *s, const memory_request *request, memory_plan plan,
                              fault *fault)
{
    bool has_turn = ledger_lock(&s->ledger),
         may_wait = has_turn && !request->cannot_wait && ledger_has_rivals(&s->ledger, request->key);
    carry_out(s, plan, !may_wait, fault);
    if (!failed(fault))
        ledger_hold(&s->ledger, request->key);
    else
        device_memory_trim(s, false);
    if (may_wait && fault->status == STATUS_NO_DEVICE_MEMORY)
        fault->status = STATUS_ROOM_TAKEN;
    ledger_unlock(&s->ledger);
}

memory_grant device_memory_reserve(device_context *s, memory_request request, fault *fault)
{
    int64_t for_solver = workspace_bytes(s, &request, fault);
    if (request.supplied.data || failed(fault))
        return divide_supplied(request, for_solver, fault);
    memory_plan plan = make_plan(s, &request, for_solver, fault);
    if (failed(fault))
        return (memory_grant){0};
    if (s->arena.bytes < plan.arena || !has_workspace(s, &plan))
        carry_out_in_turn(s, &request, plan, fault);
    return (memory_grant){{s->arena.data, smaller(plan.arena, s->arena.bytes)},
                          s->workspace,
                          failed(fault) ? fault->status == STATUS_NO_DEVICE_MEMORY
                                        : s->arena.bytes < plan.arena};
}

/* Grids that each want what the other has just taken must not come back together. */
void wait_for_room(patience *p, int64_t key)
{
    enum { LONGEST_PAUSE_MICROSECONDS = 4000 };
    if (!p->tries++)
        p->deadline = clock_seconds() + PATIENCE_SECONDS;
    usleep((useconds_t)(hash_number(hash_number(EMPTY_HASH, p->tries), key) % LONGEST_PAUSE_MICROSECONDS));
    p->has_run_out = clock_seconds() > p->deadline;
}

void warn_of_short_memory(const char *routine)
{
    static atomic_bool has_warned;
    if (!atomic_exchange(&has_warned, true))
        log_line(
            "warning: %s gets less device memory than it plans for, because other software holds it, so "
            "its rounding may differ from that of equal calls. A lower SCALIFT_DEVICE_MEMORY avoids that. "
            "This is not repeated for later calls.",
            routine);
}
