/* Reads the C descriptor of Fortran 2018, for compilers other than gfortran. */
#include "config.h"

#include "api/fortran.h"

#include ISO_FORTRAN_BINDING

/* Some of these codes are equal, so they cannot be the cases of a switch. */
static type_category category_of(CFI_type_t type)
{
    static const struct {
        CFI_type_t type;
        type_category category;
    } known[] = {
        {CFI_type_int8_t, CATEGORY_INTEGER},
        {CFI_type_int16_t, CATEGORY_INTEGER},
        {CFI_type_int32_t, CATEGORY_INTEGER},
        {CFI_type_int64_t, CATEGORY_INTEGER},
        {CFI_type_cptr, CATEGORY_POINTER},
        {CFI_type_Bool, CATEGORY_LOGICAL},
        {CFI_type_float, CATEGORY_REAL},
        {CFI_type_double, CATEGORY_REAL},
        {CFI_type_long_double, CATEGORY_REAL},
        {CFI_type_float_Complex, CATEGORY_COMPLEX},
        {CFI_type_double_Complex, CATEGORY_COMPLEX},
        {CFI_type_long_double_Complex, CATEGORY_COMPLEX},
#ifdef CFI_type_bfloat /* flang's own types, and its codes for the wider logicals */
        {CFI_type_half_float, CATEGORY_REAL},
        {CFI_type_bfloat, CATEGORY_BFLOAT},
        {CFI_type_extended_double, CATEGORY_REAL},
        {CFI_type_float128, CATEGORY_REAL},
        {CFI_type_half_float_Complex, CATEGORY_COMPLEX},
        {CFI_type_bfloat_Complex, CATEGORY_COMPLEX},
        {CFI_type_extended_double_Complex, CATEGORY_COMPLEX},
        {CFI_type_float128_Complex, CATEGORY_COMPLEX},
        {CFI_type_int_least16_t, CATEGORY_LOGICAL},
        {CFI_type_int_least32_t, CATEGORY_LOGICAL},
        {CFI_type_int_least64_t, CATEGORY_LOGICAL},
#endif
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (known[i].type == type)
            return known[i].category;
    return CATEGORY_UNKNOWN;
}

void *scalift_read_c_descriptor(dummy_argument *dummy, const CFI_cdesc_t *d);

void *scalift_read_c_descriptor(dummy_argument *dummy, const CFI_cdesc_t *d)
{
    if (!d)
        return scalift_note_actual_f(dummy, &(fortran_object){0});
    /* To flang, a type(c_ptr) is a derived type like any other. */
    bool may_be_pointer = !d->rank && d->type == CFI_type_struct && d->elem_len == sizeof(void *);
    fortran_object given = {.data = d->base_addr,
                            .category = may_be_pointer ? CATEGORY_POINTER : category_of(d->type),
                            .element_bytes = (int64_t)d->elem_len,
                            .is_assumed_size = d->rank && d->dim[d->rank - 1].extent == -1,
                            .rank = d->rank};
    for (int i = 0; i < d->rank; i++) {
        given.extents[i] = d->dim[i].extent;
        given.byte_strides[i] = d->dim[i].sm;
    }
    return scalift_note_actual_f(dummy, &given);
}
