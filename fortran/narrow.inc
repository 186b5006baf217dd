! gemm and gemr2d for the types that Fortran lacks, whose arrays are integers of the same size.

integer function TYPED(gemm)(handle, transa, transb, m, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: transa, transb
    integer(scalift_int), intent(in) :: m, n, k
    type(*), intent(in), target :: alpha, beta
    type(*), intent(inout), target :: c(..)
    INPUT(a)
    INPUT(b)
    PLACE(c)
    status = scalift_c_gemm(handle, letter(transa), letter(transb), m, n, k, c_loc(alpha), PASS_ANY(a), PASS_ANY(b), &
            c_loc(beta), PASS_ANY(c))
end function

integer function TYPED(gemr2d)(handle, m, n, MATRIX(a), MATRIX(b), cover) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(scalift_int), intent(in) :: m, n
    integer, intent(in) :: cover
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_gemr2d(handle, m, n, PASS_ANY(a), PASS_ANY(b), cover)
end function

#undef TYPED
#undef ELEMENT
