! The operations of mixed.inc and vectors.inc that take letters. gfortran cannot pass every character by value.

integer function scalift_transform(handle, transa, transb, m, n, alpha, a, ia, ja, desca, beta, b, ib, jb, &
        descb, c, ic, jc, descc) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: transa, transb
    integer(scalift_int), intent(in) :: m, n, ia, ja, ib, jb, ic, jc
    type(*), intent(in) :: alpha, a(*), beta
    type(scalift_matrix), intent(in) :: desca, descc
    type(*), intent(in), optional :: b(*)
    type(scalift_matrix), intent(in), optional :: descb
    type(*), intent(inout) :: c(*)
    status = scalift_c_transform(handle, letter(transa), letter(transb), m, n, alpha, a, ia, ja, desca, beta, b, &
            ib, jb, descb, c, ic, jc, descc)
end function

integer function scalift_gemv(handle, trans, m, n, alpha, a, ia, ja, desca, x, descx, beta, y, descy) &
        result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: trans
    integer(scalift_int), intent(in) :: m, n, ia, ja
    type(*), intent(in) :: alpha, a(*), x(*), beta
    type(scalift_matrix), intent(in) :: desca
    type(scalift_vector), intent(in) :: descx, descy
    type(*), intent(inout) :: y(*)
    status = scalift_c_gemv(handle, letter(trans), m, n, alpha, a, ia, ja, desca, x, descx, beta, y, descy)
end function

integer function scalift_dgmm(handle, side, m, n, a, ia, ja, desca, x, descx, c, ic, jc, descc) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: side
    integer(scalift_int), intent(in) :: m, n, ia, ja, ic, jc
    type(*), intent(in) :: a(*), x(*)
    type(scalift_matrix), intent(in) :: desca, descc
    type(scalift_vector), intent(in) :: descx
    type(*), intent(inout) :: c(*)
    status = scalift_c_dgmm(handle, letter(side), m, n, a, ia, ja, desca, x, descx, c, ic, jc, descc)
end function

integer function scalift_gemm_batched(handle, order, type, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, &
        c, ldc, count) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(c_int), intent(in) :: order, type
    character, intent(in) :: transa, transb
    integer(scalift_int), intent(in) :: m, n, k, lda, ldb, ldc, count
    type(*), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a(*), b(*), c(*)
    status = scalift_c_gemm_batched(handle, order, type, letter(transa), letter(transb), m, n, k, alpha, a, lda, &
            b, ldb, beta, c, ldc, count)
end function

integer function scalift_gemm_strided(handle, order, type, transa, transb, m, n, k, alpha, a, lda, stride_a, b, &
        ldb, stride_b, beta, c, ldc, stride_c, count) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(c_int), intent(in) :: order, type
    character, intent(in) :: transa, transb
    integer(scalift_int), intent(in) :: m, n, k, lda, stride_a, ldb, stride_b, ldc, stride_c, count
    type(*), intent(in) :: alpha, a(*), b(*), beta
    type(*), intent(inout) :: c(*)
    status = scalift_c_gemm_strided(handle, order, type, letter(transa), letter(transb), m, n, k, alpha, a, lda, &
            stride_a, b, ldb, stride_b, beta, c, ldc, stride_c, count)
end function

integer function scalift_gemv_batched(handle, order, type, trans, m, n, alpha, a, lda, x, incx, beta, y, incy, &
        count) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(c_int), intent(in) :: order, type
    character, intent(in) :: trans
    integer(scalift_int), intent(in) :: m, n, lda, incx, incy, count
    type(*), intent(in) :: alpha, beta
    type(c_ptr), intent(in) :: a(*), x(*), y(*)
    status = scalift_c_gemv_batched(handle, order, type, letter(trans), m, n, alpha, a, lda, x, incx, beta, y, &
            incy, count)
end function
