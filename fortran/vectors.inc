! Vectors and batches. Arrays and scalars may have any type, since the descriptors say what they hold.

integer(c_int) function scalift_vector_column(vector, matrix, i, j) bind(c)
    import
    implicit none
    type(scalift_vector), intent(out) :: vector
    type(scalift_matrix), intent(in) :: matrix
    integer(scalift_int), value :: i, j
end function

integer(c_int) function scalift_vector_row(vector, matrix, i, j) bind(c)
    import
    implicit none
    type(scalift_vector), intent(out) :: vector
    type(scalift_matrix), intent(in) :: matrix
    integer(scalift_int), value :: i, j
end function

integer(c_int) function scalift_vector_local(vector, type, increment) bind(c)
    import
    implicit none
    type(scalift_vector), intent(out) :: vector
    integer(c_int), value :: type
    integer(scalift_int), value :: increment
end function

integer(c_int) function scalift_dot(handle, n, x, descx, y, descy, result) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*), y(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: result
end function

integer(c_int) function scalift_dotc(handle, n, x, descx, y, descy, result) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*), y(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: result
end function

integer(c_int) function scalift_nrm2(handle, n, x, descx, result) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*)
    type(scalift_vector), intent(in) :: descx
    type(*), intent(inout) :: result
end function

integer(c_int) function scalift_asum(handle, n, x, descx, result) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*)
    type(scalift_vector), intent(in) :: descx
    type(*), intent(inout) :: result
end function

integer(c_int) function scalift_iamax(handle, n, x, descx, result) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*)
    type(scalift_vector), intent(in) :: descx
    integer(scalift_int), intent(out) :: result
end function

integer(c_int) function scalift_axpy(handle, n, alpha, x, descx, y, descy) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: alpha, x(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: y(*)
end function

integer(c_int) function scalift_scal(handle, n, alpha, x, descx) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: alpha
    type(*), intent(inout) :: x(*)
    type(scalift_vector), intent(in) :: descx
end function

integer(c_int) function scalift_copy(handle, n, x, descx, y, descy) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(in) :: x(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: y(*)
end function

integer(c_int) function scalift_swap(handle, n, x, descx, y, descy) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n
    type(*), intent(inout) :: x(*), y(*)
    type(scalift_vector), intent(in) :: descx, descy
end function

integer(c_int) function scalift_c_gemv(handle, trans, m, n, alpha, a, ia, ja, desca, x, descx, beta, y, descy) &
        bind(c, name="scalift_gemv")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: trans
    integer(scalift_int), value :: m, n, ia, ja
    type(*), intent(in) :: alpha, a(*), x(*), beta
    type(scalift_matrix), intent(in) :: desca
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: y(*)
end function

integer(c_int) function scalift_ger(handle, m, n, alpha, x, descx, y, descy, a, ia, ja, desca) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: m, n, ia, ja
    type(*), intent(in) :: alpha, x(*), y(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: a(*)
    type(scalift_matrix), intent(in) :: desca
end function

integer(c_int) function scalift_gerc(handle, m, n, alpha, x, descx, y, descy, a, ia, ja, desca) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: m, n, ia, ja
    type(*), intent(in) :: alpha, x(*), y(*)
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: a(*)
    type(scalift_matrix), intent(in) :: desca
end function

integer(c_int) function scalift_c_dgmm(handle, side, m, n, a, ia, ja, desca, x, descx, c, ic, jc, descc) &
        bind(c, name="scalift_dgmm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: side
    integer(scalift_int), value :: m, n, ia, ja, ic, jc
    type(*), intent(in) :: a(*), x(*)
    type(scalift_matrix), intent(in) :: desca, descc
    type(scalift_vector), intent(in) :: descx
    type(*), intent(inout) :: c(*)
end function

integer(c_int) function scalift_c_gemm_batched(handle, order, type, transa, transb, m, n, k, alpha, a, lda, b, &
        ldb, beta, c, ldc, count) bind(c, name="scalift_gemm_batched")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: order, type
    integer(c_signed_char), value :: transa, transb
    integer(scalift_int), value :: m, n, k, lda, ldb, ldc, count
    type(*), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a(*), b(*), c(*)
end function

integer(c_int) function scalift_c_gemm_strided(handle, order, type, transa, transb, m, n, k, alpha, a, lda, &
        stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, count) bind(c, name="scalift_gemm_strided")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: order, type
    integer(c_signed_char), value :: transa, transb
    integer(scalift_int), value :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
    type(*), intent(in) :: alpha, a(*), b(*), beta
    type(*), intent(inout) :: c(*)
end function

integer(c_int) function scalift_c_gemv_batched(handle, order, type, trans, m, n, alpha, a, lda, x, incx, beta, &
        y, incy, count) bind(c, name="scalift_gemv_batched")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: order, type
    integer(c_signed_char), value :: trans
    integer(scalift_int), value :: m, n, lda, incx, incy, count
    type(*), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a(*), x(*), y(*)
end function

integer(c_int) function scalift_ger_batched(handle, order, type, m, n, alpha, x, incx, y, incy, a, lda, count) &
        bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: order, type
    integer(scalift_int), value :: m, n, incx, incy, lda, count
    type(*), intent(in) :: alpha
    type(c_ptr), intent(in) :: x(*), y(*), a(*)
end function
