! Scalift's native interface, as scalift.h documents it, and explicit interfaces for the intercepted routines.
! Operations are generic over the four precisions, and take contiguous arrays of any rank.

#define MATRIX(a) a, i/**/a, j/**/a, desc/**/a
#define PASS(a) c_loc(a), i/**/a, j/**/a, holding(TYPE_CODE, is_contiguous(a), desc/**/a)
#define PLACE(a) integer(scalift_int), intent(in) :: i/**/a, j/**/a; type(scalift_matrix), intent(in) :: desc/**/a
#define INPUT(a) ELEMENT, intent(in), target :: a(..); PLACE(a)
#define OUTPUT(a) ELEMENT, intent(inout), target :: a(..); PLACE(a)
#define C_MATRIX(a) type(c_ptr), value :: a; integer(scalift_int), value :: i/**/a, j/**/a; type(scalift_matrix), intent(in) :: desc/**/a
#define SCALAPACK_MATRIX(a, use) ELEMENT, intent(use) :: a(*); integer, intent(in) :: i/**/a, j/**/a, desc/**/a(*)
#define SPECIFICS(name) name/**/_s, name/**/_d, name/**/_c, name/**/_z
#define GENERIC(name) interface scalift_/**/name; module procedure SPECIFICS(name); end interface; private :: SPECIFICS(name)

module scalift
    use, intrinsic :: iso_c_binding
    implicit none
    private :: letter, holding, text_at

    integer, parameter :: scalift_int = c_int64_t
    integer, parameter :: scalift_success = 0, scalift_invalid_value = 1, scalift_no_device = 2, &
        scalift_out_of_memory = 3, scalift_not_supported = 4, scalift_device_error = 5, scalift_output_lost = 6
    integer, parameter :: scalift_device_auto = -1, scalift_device_cpu = -2
    integer, parameter :: scalift_math_native = 0, scalift_math_3m = 1, scalift_math_tf32 = 2, &
        scalift_math_emulated = 3, scalift_math_emulated_performant = 4, scalift_math_emulated_eager = 5
    integer, parameter :: scalift_memory_device = 0, scalift_memory_host = 1
    integer, parameter :: scalift_row_major = 0, scalift_column_major = 1
    integer, parameter :: scalift_float = 0, scalift_double = 1, scalift_complex_float = 2, &
        scalift_complex_double = 3, scalift_int32 = 4
    integer, parameter :: scalift_log_off = 0, scalift_log_error = 1, scalift_log_path = 2, &
        scalift_log_arguments = 3

    ! C takes these two as the pointers that they hold.
    type, bind(c) :: scalift_handle
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(c) :: scalift_grid
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(c) :: scalift_matrix
        type(scalift_grid) :: grid
        integer(c_int) :: element
        integer(scalift_int) :: rows, cols, first_row_block, first_col_block, row_block, col_block
        integer(c_int) :: row_source, col_source
        integer(scalift_int) :: ld
    end type

    interface
#include "functions.inc"
#include "bindings.inc"
#define TEMPLATE "scalapack.inc"
#include "each_type.inc"
    end interface

    GENERIC(gemm)
    GENERIC(symm)
    GENERIC(hemm)
    GENERIC(syrk)
    GENERIC(herk)
    GENERIC(syr2k)
    GENERIC(her2k)
    GENERIC(trsm)
    GENERIC(trmm)
    GENERIC(geadd)
    GENERIC(tradd)
    GENERIC(gemr2d)
    GENERIC(trmr2d)
    GENERIC(potrf)
    GENERIC(potrs)
    GENERIC(posv)
    GENERIC(potri)
    GENERIC(trtri)
    GENERIC(getrf)
    GENERIC(getrs)
    GENERIC(gesv)
    GENERIC(sygst)
    GENERIC(syevd)
    GENERIC(syevx)
    GENERIC(sygvx)

contains

    pure integer(c_signed_char) function letter(option)
        character, intent(in) :: option
        letter = int(iachar(option), c_signed_char)
    end function

    ! With an array of another type, or with gaps, a descriptor becomes one that C refuses.
    type(scalift_matrix) function holding(element, has_no_gaps, matrix)
        integer, intent(in) :: element
        logical, intent(in) :: has_no_gaps
        type(scalift_matrix), intent(in) :: matrix
        holding = matrix
        if (matrix%element /= element .or. .not. has_no_gaps) holding%element = -1
    end function

    function text_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(address, letters, [scalift_c_length(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function

    function scalift_status_string(status) result(text)
        integer, intent(in) :: status
        character(:), allocatable :: text
        text = text_at(scalift_c_status_string(status))
    end function

    function scalift_last_error() result(text)
        character(:), allocatable :: text
        text = text_at(scalift_c_last_error())
    end function

    integer function scalift_logger_open_file(path) result(status)
        character(*), intent(in) :: path
        status = scalift_c_open_file(trim(path)//c_null_char)
    end function

#define TEMPLATE "operations.inc"
#include "each_type.inc"

end module
