#include "call/notes.h"

#include <math.h>

/* A matmul with all its operands takes the most. */
enum { MOST_NOTES = 192 };

typedef struct {
    const char *owner, *part;
    double value;
    bool is_letter;
} note;

/* Apart from the call, which even a tiny forwarded one must clear. */
static _Thread_local note notes[MOST_NOTES];

void call_note_consequence(call *c, int64_t value)
{
    c->terms.digest = (c->terms.digest ^ (uint32_t)value) * 0x01000193U;
    c->terms.digest = (c->terms.digest ^ c->terms.digest >> 15 ^ (uint32_t)(value >> 32)) * 0x01000193U;
}

static void keep(call *c, note n, int64_t bits)
{
    call_note_consequence(c, bits);
    if (c->origin.is_native && ranks_in(c->place) > 1 && c->review.note_count < MOST_NOTES)
        notes[c->review.note_count++] = n;
}

void call_note_part(call *c, const char *owner, const char *part, int64_t value)
{
    keep(c, (note){owner, part, (double)value}, value);
}

void call_note(call *c, const char *name, int64_t value)
{
    call_note_part(c, name, "", value);
}

void call_note_letter(call *c, const char *name, char letter)
{
    keep(c, (note){name, "", letter, true}, letter);
}

/* All NaNs are one value here, and so are both zeros. */
static void note_real(call *c, const char *name, const char *part, double value)
{
    int64_t bits;
    value = isnan(value) ? NAN : value + 0;
    memcpy(&bits, &value, sizeof bits);
    keep(c, (note){name, part, value}, bits);
}

void call_note_scalar(call *c, const char *name, scalar value)
{
    note_real(c, name, "", value.re);
    note_real(c, name, "'s imaginary part", value.im);
}

#define DIFFERENT "the ranks passed different arguments"

/* Each rank compares its notes with the first rank's. Up to the first difference they have the same names. */
void call_explain_mismatch(call *c)
{
    double firsts[MOST_NOTES] = {0};
    for (int i = 0; i < c->review.note_count; i++)
        firsts[i] = notes[i].value;
    grid_broadcast(c->grid, firsts, sizeof firsts, 0);
    int own = 0;
    while (own < c->review.note_count &&
           (notes[own].value == firsts[own] || (isnan(notes[own].value) && isnan(firsts[own]))))
        own++;
    int64_t culprit =
        (int64_t)(own < c->review.note_count ? own : MOST_NOTES) * c->grid->size + c->grid->rank;
    grid_vote(c->grid, STATUS_OK, &culprit, 1);
    int index = (int)(culprit / c->grid->size), rank = (int)(culprit % c->grid->size);
    if (index == MOST_NOTES) {
        call_require(c, false, DIFFERENT);
        return;
    }
    double other = notes[index].value;
    grid_broadcast(c->grid, &other, sizeof other, rank);
    const note *n = index < c->review.note_count ? &notes[index] : &(note){"one", ""};
    int row = rank / c->place.cols, col = rank % c->place.cols;
    if (n->is_letter)
        call_require(c, false, DIFFERENT ": %s is '%c' at (0, 0) of the grid, and '%c' at (%d, %d)", n->owner,
                     (char)firsts[index], (char)other, row, col);
    else
        call_require(c, false, DIFFERENT ": %s%s is %.17g at (0, 0) of the grid, and %.17g at (%d, %d)",
                     n->owner, n->part, firsts[index], other, row, col);
}
