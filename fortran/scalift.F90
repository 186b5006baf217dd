! Scalift's native interface, as scalift.h documents it, and explicit interfaces for the intercepted routines.
! Operations are generic over the four precisions, and take contiguous arrays of any rank.

#define MATRIX(a) a, i/**/a, j/**/a, desc/**/a
#define PASS(a) c_loc(a), i/**/a, j/**/a, holding(TYPE_CODE, is_contiguous(a), desc/**/a)
#define PASS_ANY(a) c_loc(a), i/**/a, j/**/a, holding(desc/**/a%element, is_contiguous(a), desc/**/a)
#define PLACE(a) integer(scalift_int), intent(in) :: i/**/a, j/**/a; type(scalift_matrix), intent(in) :: desc/**/a
#define INPUT(a) ELEMENT, intent(in), target :: a(..); PLACE(a)
#define OUTPUT(a) ELEMENT, intent(inout), target :: a(..); PLACE(a)
#define C_MATRIX(a) type(c_ptr), value :: a; integer(scalift_int), value :: i/**/a, j/**/a; type(scalift_matrix), intent(in) :: desc/**/a
#define SCALAPACK_MATRIX(a, use) ELEMENT, intent(use) :: a(*); integer, intent(in) :: i/**/a, j/**/a, desc/**/a(*)
#define SPECIFICS(name) name/**/_s, name/**/_d, name/**/_c, name/**/_z
#define NARROW(name) name/**/_8, name/**/_16, name/**/_32
#define ALSO_NARROW(name) interface scalift_/**/name; module procedure NARROW(name); end interface; private :: NARROW(name)
#define GENERIC(name) interface scalift_/**/name; module procedure SPECIFICS(name); end interface; private :: SPECIFICS(name)

module scalift
    use, intrinsic :: iso_c_binding
    implicit none
    private :: letter, holding, text_at

    integer, parameter :: scalift_int = c_int64_t
    integer, parameter :: scalift_success = 0, scalift_invalid_value = 1, scalift_no_device = 2, &
        scalift_out_of_memory = 3, scalift_not_supported = 4, scalift_device_error = 5, scalift_output_lost = 6, &
        scalift_no_convergence = 7
    integer, parameter :: scalift_device_auto = -1, scalift_device_cpu = -2
    integer, parameter :: scalift_math_native = 0, scalift_math_3m = 1, scalift_math_tf32 = 2, &
        scalift_math_emulated = 3, scalift_math_emulated_performant = 4, scalift_math_emulated_eager = 5
    integer, parameter :: scalift_memory_device = 0, scalift_memory_host = 1
    integer, parameter :: scalift_row_major = 0, scalift_column_major = 1
    integer, parameter :: scalift_float = 0, scalift_double = 1, scalift_complex_float = 2, &
        scalift_complex_double = 3, scalift_int32 = 4, scalift_half = 5, scalift_bfloat16 = 6, &
        scalift_fp8_e4m3 = 7, scalift_fp8_e5m2 = 8, scalift_int8 = 9, scalift_complex_int8 = 10
    integer, parameter :: scalift_compute_auto = 0, scalift_compute_16f = 1, scalift_compute_16f_pedantic = 2, &
        scalift_compute_32f = 3, scalift_compute_32f_pedantic = 4, scalift_compute_32f_fast_16f = 5, &
        scalift_compute_32f_fast_16bf = 6, scalift_compute_32f_fast_tf32 = 7, scalift_compute_64f = 8, &
        scalift_compute_64f_pedantic = 9, scalift_compute_32i = 10, scalift_compute_32i_pedantic = 11
    integer, parameter :: scalift_algorithm_auto = 0, scalift_algorithm_all_gather = 1, &
        scalift_algorithm_reduce_scatter = 2, scalift_algorithm_no_overlap = 3
    integer, parameter :: scalift_epilogue_none = 0, scalift_epilogue_relu = 1, scalift_epilogue_gelu = 2, &
        scalift_epilogue_drelu = 4, scalift_epilogue_dgelu = 8, scalift_epilogue_aux = 16, &
        scalift_epilogue_bias = 32, scalift_epilogue_bgrad = 64, scalift_epilogue_bgrada = 128, &
        scalift_epilogue_bgradb = 256, scalift_epilogue_allreduce = 512
    integer, parameter :: scalift_scale_tensor = 0, scalift_scale_rows = 1, scalift_scale_columns = 2, &
        scalift_scale_vec128 = 3, scalift_scale_block128 = 4
    integer, parameter :: scalift_matmul_transa = 0, scalift_matmul_transb = 1, scalift_matmul_compute = 2, &
        scalift_matmul_algorithm = 3, scalift_matmul_epilogue = 4, scalift_matmul_bias = 5, &
        scalift_matmul_aux = 6, scalift_matmul_a_scale = 7, scalift_matmul_b_scale = 8, &
        scalift_matmul_c_scale = 9, scalift_matmul_d_scale = 10, scalift_matmul_amax = 11, &
        scalift_matmul_workspace_limit = 12, scalift_matmul_candidate = 13
    integer, parameter :: scalift_log_off = 0, scalift_log_error = 1, scalift_log_path = 2, &
        scalift_log_arguments = 3

    ! C takes these three as the pointers that they hold.
    type, bind(c) :: scalift_handle
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(c) :: scalift_grid
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(c) :: scalift_matmul_desc
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(c) :: scalift_matrix
        type(scalift_grid) :: grid
        integer(c_int) :: element = scalift_float
        integer(scalift_int) :: rows = 0, cols = 0, first_row_block = 0, first_col_block = 0, row_block = 0, col_block = 0
        integer(c_int) :: row_source = 0, col_source = 0
        integer(scalift_int) :: ld = 0
        integer(c_int) :: is_row_major = 0
    end type

    type, bind(c) :: scalift_vector
        type(scalift_matrix) :: matrix
        integer(scalift_int) :: i, j
        integer(c_int) :: is_row
    end type

    type, bind(c) :: scalift_operand
        type(c_ptr) :: data = c_null_ptr
        integer(scalift_int) :: i = 1, j = 1
        type(scalift_matrix) :: layout = scalift_matrix(scalift_grid())
    end type

    type, bind(c) :: scalift_scale
        integer(c_int) :: mode
        type(scalift_operand) :: values
    end type

    type, bind(c) :: scalift_candidate
        integer(c_int64_t) :: opaque(8), workspace_bytes
        real(c_float) :: waves
        integer(c_int32_t) :: id, tile, stages, splits, reduction, swizzle, option, inner_shape, cluster_shape
    end type

    interface
#include "functions.inc"
#include "bindings.inc"
#include "mixed.inc"
#include "vectors.inc"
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
    ALSO_NARROW(gemm)
    ALSO_NARROW(gemr2d)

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

#include "lettered.inc"

#define TEMPLATE "operations.inc"
#include "each_type.inc"

#define TYPED(name) name/**/_8
#define ELEMENT integer(c_int8_t)
#include "narrow.inc"
#define TYPED(name) name/**/_16
#define ELEMENT integer(c_int16_t)
#include "narrow.inc"
#define TYPED(name) name/**/_32
#define ELEMENT integer(c_int32_t)
#include "narrow.inc"

end module
