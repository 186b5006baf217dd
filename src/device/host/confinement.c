/* Holds a task to the operands that it declares. Each gets a cell of its own, in which poison fills the
 * margins, the gaps between columns, and what lies outside a trapezoid. */
#include "device/host/host.h"

#include "support/arithmetic.h"

#include <stdlib.h>

enum { POISON = 0xFF /* NaN in both precisions */, MARGIN_BYTES = 256, GAP_ROWS = 2 };

typedef struct {
    view outside, inside;
    operand_access access;
    char *memory;
    int64_t bytes;
} cell;

typedef enum { FILL, CHECK, HAND_BACK } cell_step;

static bool treat_gap(cell_step step, char *start, char *end)
{
    size_t bytes = (size_t)(end - start);
    if (step == FILL)
        memset(start, POISON, bytes);
    return step != CHECK || !bytes ||
           ((unsigned char)*start == POISON && memcmp(start, start + 1, bytes - 1) == 0);
}

/* Returns false if a check finds a change that is not allowed. */
static bool treat(const cell *x, cell_step step)
{
    band kept = view_window_band(x->outside);
    range rows = x->outside.rows.window, cols = x->outside.cols.window;
    char *gap = x->memory;
    bool is_intact = true;
    for (int64_t j = 0; j < cols.length; j++) {
        int64_t first = clamped(j + kept.low, 0, rows.length),
                end = clamped(j + kept.high + 1, first, rows.length);
        char *inside = local_element(&x->inside, rows.start + first, cols.start + j),
             *outside = local_element(&x->outside, rows.start + first, cols.start + j);
        size_t bytes = (size_t)((end - first) * element_size(x->outside.type));
        is_intact &= treat_gap(step, gap, inside);
        if (step == FILL && x->access != IS_SCRATCH)
            memcpy(inside, outside, bytes);
        else if (step == CHECK && x->access == IS_READ)
            is_intact &= memcmp(inside, outside, bytes) == 0;
        else if (step == HAND_BACK && x->access == IS_WRITTEN)
            memcpy(outside, inside, bytes);
        gap = inside + bytes;
    }
    return treat_gap(step, gap, x->memory + x->bytes) && is_intact;
}

/* Points the operand at its cell. Columns that had no gap get none, since some kernels rely on that. */
static cell confine(task_operand operand, fault *fault)
{
    view *v = (view *)operand.view;
    cell x = {storage_of(*v), storage_of(*v), operand.access};
    range rows = x.outside.rows.window, cols = x.outside.cols.window;
    int64_t size = element_size(v->type);
    x.inside.ld = x.outside.ld == rows.length ? rows.length : rows.length + GAP_ROWS;
    x.bytes = INT64_C(2) * MARGIN_BYTES + x.inside.ld * cols.length * size;
    x.memory = malloc((size_t)x.bytes);
    if (!x.memory) {
        fail(fault, STATUS_NO_HOST_MEMORY, "no room for a copy of a task's operand");
        return x;
    }
    v->data = x.inside.data = x.memory + MARGIN_BYTES - (rows.start + cols.start * x.inside.ld) * size;
    v->ld = x.inside.ld;
    treat(&x, FILL);
    return x;
}

bool run_confined(host_kernel *kernel, task work, fault *fault)
{
    matmul_options options = work.matmul ? *work.matmul : (matmul_options){0};
    work.matmul = &options;
    task_operand operands[MAX_TASK_OPERANDS];
    cell cells[MAX_TASK_OPERANDS];
    int count = task_operands(&work, operands);
    bool is_well = true;
    for (int i = 0; i < count; i++) {
        cells[i] = confine(operands[i], fault);
        is_well &= cells[i].memory != NULL;
    }
    if (is_well)
        kernel(&work);
    for (int i = 0; i < count && is_well; i++)
        is_well = treat(&cells[i], CHECK) ||
                  fail(fault, STATUS_DEVICE_ERROR, "the task %s wrote memory that it had not declared",
                       TASK_TRAITS[work.kind].name);
    for (int i = 0; i < count; i++) {
        if (is_well)
            treat(&cells[i], HAND_BACK);
        free(cells[i].memory);
    }
    return is_well;
}
