#include "passing.h"

#include "placement.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define SPREAD_ELEMENTS (INT64_C(1) << 33)

/* MKL's BLACS rewrites the integers that it sends, and its getri sends more pivots than there are. */
#define SLACK_BYTES 4096

/* The bridge to the native interface takes `int`. */
static bool is_bridged(const argument_list *list)
{
    return list->which == OURS && call_another_way;
}

static bool is_wide(const argument_list *list)
{
    return has_wide_integers && !is_bridged(list);
}

static bool spreads_out(const argument_list *list)
{
    bool is_in_malloc = true;
    for (int i = 0; i < COUNT_OF(operand_places); i++)
        is_in_malloc &= operand_places[i] == IN_MALLOC;
    return getenv("SPREAD_OUT") && list->which == OURS && !is_bridged(list) && is_in_malloc;
}

void pass_address(argument_list *list, void *address)
{
    list->words[list->count++] = address;
}

/* Returns where they are. */
static void *pass_inputs(argument_list *list, const int *values, int count)
{
    void *copy = list->inputs[list->count];
    for (int i = 0; i < count; i++)
        set_integer(is_wide(list), copy, i, values[i]);
    pass_address(list, copy);
    return copy;
}

/* A caller may leave anything in the upper half of a narrow integer's register. */
void pass_integer(argument_list *list, int value)
{
    int64_t word = is_wide(list) ? value : (INT64_C(0x5A5A) << 32) + (uint32_t)value;
    if (list->is_c_form)
        memcpy(&list->words[list->count++], &word, sizeof word);
    else
        pass_inputs(list, &value, 1);
}

static size_t size_in_copy(const argument_list *list, const stand_in *s)
{
    return s->type == TYPE_I && is_wide(list) ? sizeof(int64_t) : (size_t)element_size(s->type);
}

static size_t bytes_of_copy(const argument_list *list, const stand_in *s)
{
    return (size_t)(s->ld * (s->cols - 1) + s->rows) * size_in_copy(list, s);
}

/* A result that was stored in too few bits leaves the old value's upper half, and then does not fit. */
static void copy_columns(const argument_list *list, const stand_in *s, bool is_back)
{
    size_t own_size = (size_t)element_size(s->type), size = size_in_copy(list, s);
    bool fits = true;
    for (int64_t j = 0; j < s->cols; j++) {
        void *own = s->own + (size_t)(j * s->rows) * own_size, *copy = s->copy + (size_t)(j * s->ld) * size;
        if (size == own_size)
            memcpy(is_back ? own : copy, is_back ? copy : own, (size_t)s->rows * size);
        for (int64_t i = 0; size != own_size && i < s->rows; i++) {
            int64_t value = get_integer(is_back, is_back ? copy : own, i);
            set_integer(!is_back, is_back ? own : copy, i, value);
            fits &= value == narrowed(value);
        }
    }
    EXPECT(fits || list->which == STOCK, "an integer result is only half written");
}

/* Operands that share an array share its copy. */
static void pass_copy(argument_list *list, stand_in s)
{
    for (int i = 0; i < list->stand_in_count; i++)
        if (list->stand_ins[i].own == s.own) {
            pass_address(list, list->stand_ins[i].copy);
            return;
        }
    size_t bytes = bytes_of_copy(list, &s);
    s.copy = s.is_mapped ? mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                         : calloc(bytes + SLACK_BYTES, 1);
    if (!EXPECT(s.copy && s.copy != MAP_FAILED, "no room for a copy of %zu bytes", bytes))
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    if (s.is_mapped)
        madvise(s.copy, bytes, MADV_NOHUGEPAGE); /* fails only where there are none */
    copy_columns(list, &s, false);
    list->stand_ins[list->stand_in_count++] = s;
    pass_address(list, s.copy);
}

void pass_integers(argument_list *list, int *values, int64_t count)
{
    if (is_wide(list))
        pass_copy(list, (stand_in){(char *)values, NULL, TYPE_I, count, 1, count});
    else
        pass_address(list, values);
}

/* Ranks with few columns get a leading dimension beyond 32 bits where that is possible, and the others not.
 */
void pass_submatrix(argument_list *list, const test_matrix *a, int i, int j)
{
    stand_in s = {a->data, NULL, a->type, a->ld, a->cols.local_count, a->ld, a->bytes && spreads_out(list)};
    if (s.is_mapped)
        s.ld = smaller(SPREAD_ELEMENTS / larger(s.cols - 1, 1) + 3, is_wide(list) ? INT64_MAX : INT_MAX);
    if (s.is_mapped || (a->bytes && a->type == TYPE_I && is_wide(list)))
        pass_copy(list, s);
    else
        pass_address(list, a->data);
    pass_integer(list, i + 1);
    pass_integer(list, j + 1);
    int count = a->descriptor[0] == 2 ? 11 : 9;
    void *descriptor = pass_inputs(list, a->descriptor, count);
    if (s.is_mapped)
        set_integer(is_wide(list), descriptor, count - 1, s.ld);
}

void call_with_list(argument_list *list, element_type type, const char *name)
{
    char c_name[16];
    snprintf(c_name, sizeof c_name, "Cp%c%s", letter_of(type), name);
    if (list->is_c_form)
        call_address(find_symbol(list->which, c_name), list->words);
    else
        call_routine(list->which, type, name, list->words);
    for (const stand_in *s = list->stand_ins; s < list->stand_ins + list->stand_in_count; s++) {
        copy_columns(list, s, true);
        if (s->is_mapped)
            munmap(s->copy, bytes_of_copy(list, s));
        else
            free(s->copy);
    }
}
