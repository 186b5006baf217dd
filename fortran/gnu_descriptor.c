/* Reads gfortran's own array descriptor, which has been the same since release 8. The C descriptor that it
 * makes from one drops the bounds, without which an array a(0:*) cannot be told from an empty one. */
#include "api/fortran.h"

typedef struct {
    char *data;
    size_t offset, element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span;
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
} gnu_descriptor;

enum { GNU_INTEGER = 1, GNU_LOGICAL = 2, GNU_REAL = 3, GNU_COMPLEX = 4, GNU_POINTER = 10, GNU_ASSUMED = 11 };

static type_category category_of(int type)
{
    static const type_category categories[] = {[GNU_INTEGER] = CATEGORY_INTEGER,
                                               [GNU_LOGICAL] = CATEGORY_LOGICAL,
                                               [GNU_REAL] = CATEGORY_REAL,
                                               [GNU_COMPLEX] = CATEGORY_COMPLEX};
    return type >= 0 && type <= GNU_COMPLEX ? categories[type] : CATEGORY_UNKNOWN;
}

/* The last upper bound of an assumed-size array is -1. An array that really ends there can be told from one
 * only if it has gaps. */
static bool is_assumed_size(const gnu_descriptor *d)
{
    ptrdiff_t stride = 1;
    for (int i = 0; i < d->rank; i++) {
        if (d->dimensions[i].stride != stride)
            return false;
        stride *= d->dimensions[i].upper - d->dimensions[i].lower + 1;
    }
    return d->rank && d->dimensions[d->rank - 1].upper == -1;
}

void *scalift_actual_address_(dummy_argument *dummy, const gnu_descriptor *d);

void *scalift_actual_address_(dummy_argument *dummy, const gnu_descriptor *d)
{
    if (!d)
        return scalift_note_actual_f(dummy, &(fortran_object){0});
    /* Before release 12, a type(c_ptr) or type(*) has no type and no size, but an array has a span. */
    bool is_untyped = d->type == GNU_ASSUMED && !d->element_bytes;
    bool is_pointer = d->type == GNU_POINTER || (is_untyped && !d->rank);
    /* For a scalar type(c_ptr), `data` is its value, so it can stand for an array of any type. */
    is_pointer &= d->rank || dummy->role == AS_SCALAR;
    fortran_object given = {.data = d->data,
                            .category = is_pointer ? CATEGORY_POINTER : category_of(d->type),
                            .element_bytes = is_untyped && d->rank ? d->span : (int64_t)d->element_bytes,
                            .is_assumed_size = is_assumed_size(d),
                            .rank = d->rank};
    for (int i = 0; i < d->rank; i++) {
        given.extents[i] = d->dimensions[i].upper - d->dimensions[i].lower + 1;
        given.byte_strides[i] = d->dimensions[i].stride * given.element_bytes;
    }
    return scalift_note_actual_f(dummy, &given);
}
