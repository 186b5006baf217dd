#include "shim/driver.h"

#include <math.h>

void driver_store_nans(const call *c, int64_t count, void *values)
{
    element_type type = real_type(c->type);
    for (int64_t i = 0; i < count; i++)
        scalar_store(type, (scalar){NAN, 0}, (char *)values + i * element_size(type));
}

bool driver_check_descriptor(call *c, operand x)
{
    call_require(c,
                 entry_of(x, DESCRIPTOR_TYPE) == 1 && entry_of(x, DESCRIPTOR_RSRC) >= 0 &&
                     entry_of(x, DESCRIPTOR_CSRC) >= 0,
                 "%s is replicated, or its descriptor is not of type 1", x.name);
    call_note_consequence(c, entry_of(x, DESCRIPTOR_M));
    call_note_consequence(c, entry_of(x, DESCRIPTOR_N));
    return call_is_sound(c);
}

span row_span(const call *c, operand x, int64_t length)
{
    return span_of(x.i, length, entry_of(x, DESCRIPTOR_MB), (int)entry_of(x, DESCRIPTOR_RSRC), c->place.rows,
                   c->place.row);
}

span column_span(const call *c, operand x, int64_t length)
{
    return span_of(x.j, length, entry_of(x, DESCRIPTOR_NB), (int)entry_of(x, DESCRIPTOR_CSRC), c->place.cols,
                   c->place.col);
}

void driver_require_aligned(call *c, span along, span reflected, bool are_parallel)
{
    call_require(c,
                 along.block == reflected.block && along.offset == reflected.offset &&
                     (!are_parallel || along.place == reflected.place),
                 "a matrix is not laid out as the reflectors that are applied to it");
}

static bool starts_a_block(call *c, operand x)
{
    return driver_check_descriptor(c, x) && call_require(c, (x.i - 1) % entry_of(x, DESCRIPTOR_MB) == 0,
                                                         "%s's first row does not start a block", x.name);
}

bool driver_check_matrix(call *c, operand a)
{
    return starts_a_block(c, a) &&
           call_require(c,
                        entry_of(a, DESCRIPTOR_MB) == entry_of(a, DESCRIPTOR_NB) &&
                            (a.j - 1) % entry_of(a, DESCRIPTOR_NB) == 0,
                        "%s's blocks are not square, or its first column does not start one", a.name);
}

bool driver_check_sides(call *c, operand b, operand a)
{
    return starts_a_block(c, b) && call_require(c,
                                                entry_of(b, DESCRIPTOR_MB) == entry_of(a, DESCRIPTOR_NB) &&
                                                    row_span(c, b, 0).place == row_span(c, a, 0).place,
                                                "b's rows are not laid out as a's");
}

/* ScaLAPACK mixes up the offsets of such pairs, so only equal ones have a defined result. */
bool driver_check_partner(call *c, operand b, operand a)
{
    call_require(c, a.i == a.j && b.i == a.i && b.j == a.i, "the offsets of a and %s are not all equal",
                 b.name);
    for (int entry = DESCRIPTOR_MB; entry <= DESCRIPTOR_CSRC; entry++)
        call_require(c, entry_of(b, entry) == entry_of(a, entry), "%s's blocks or sources are not a's",
                     b.name);
    return driver_check_descriptor(c, b);
}
