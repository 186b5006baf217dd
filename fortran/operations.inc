! The operations for one element type.

integer function TYPED(gemm)(handle, transa, transb, m, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: transa, transb
    integer(scalift_int), intent(in) :: m, n, k
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    INPUT(b)
    OUTPUT(c)
    status = scalift_c_gemm(handle, letter(transa), letter(transb), m, n, k, c_loc(alpha), PASS(a), PASS(b), &
            c_loc(beta), PASS(c))
end function

integer function TYPED(symm)(handle, side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: side, uplo
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    INPUT(b)
    OUTPUT(c)
    status = scalift_c_symm(handle, letter(side), letter(uplo), m, n, c_loc(alpha), PASS(a), PASS(b), &
            c_loc(beta), PASS(c))
end function

integer function TYPED(hemm)(handle, side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: side, uplo
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    INPUT(b)
    OUTPUT(c)
    status = scalift_c_hemm(handle, letter(side), letter(uplo), m, n, c_loc(alpha), PASS(a), PASS(b), &
            c_loc(beta), PASS(c))
end function

integer function TYPED(syrk)(handle, uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, trans
    integer(scalift_int), intent(in) :: n, k
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    OUTPUT(c)
    status = scalift_c_syrk(handle, letter(uplo), letter(trans), n, k, c_loc(alpha), PASS(a), c_loc(beta), PASS(c))
end function

integer function TYPED(herk)(handle, uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, trans
    integer(scalift_int), intent(in) :: n, k
    real(PRECISION_KIND), intent(in), target :: alpha, beta
    INPUT(a)
    OUTPUT(c)
    status = scalift_c_herk(handle, letter(uplo), letter(trans), n, k, c_loc(alpha), PASS(a), c_loc(beta), PASS(c))
end function

integer function TYPED(syr2k)(handle, uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, trans
    integer(scalift_int), intent(in) :: n, k
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    INPUT(b)
    OUTPUT(c)
    status = scalift_c_syr2k(handle, letter(uplo), letter(trans), n, k, c_loc(alpha), PASS(a), PASS(b), &
            c_loc(beta), PASS(c))
end function

integer function TYPED(her2k)(handle, uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, trans
    integer(scalift_int), intent(in) :: n, k
    ELEMENT, intent(in), target :: alpha
    real(PRECISION_KIND), intent(in), target :: beta
    INPUT(a)
    INPUT(b)
    OUTPUT(c)
    status = scalift_c_her2k(handle, letter(uplo), letter(trans), n, k, c_loc(alpha), PASS(a), PASS(b), &
            c_loc(beta), PASS(c))
end function

integer function TYPED(trsm)(handle, side, uplo, trans, diag, m, n, alpha, MATRIX(a), &
        MATRIX(b)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: side, uplo, trans, diag
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_trsm(handle, letter(side), letter(uplo), letter(trans), letter(diag), m, n, c_loc(alpha), &
            PASS(a), PASS(b))
end function

integer function TYPED(trmm)(handle, side, uplo, trans, diag, m, n, alpha, MATRIX(a), &
        MATRIX(b)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: side, uplo, trans, diag
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_trmm(handle, letter(side), letter(uplo), letter(trans), letter(diag), m, n, c_loc(alpha), &
            PASS(a), PASS(b))
end function

integer function TYPED(geadd)(handle, trans, m, n, alpha, MATRIX(a), beta, MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: trans
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    OUTPUT(c)
    status = scalift_c_geadd(handle, letter(trans), m, n, c_loc(alpha), PASS(a), c_loc(beta), PASS(c))
end function

integer function TYPED(tradd)(handle, uplo, trans, m, n, alpha, MATRIX(a), beta, MATRIX(c)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, trans
    integer(scalift_int), intent(in) :: m, n
    ELEMENT, intent(in), target :: alpha, beta
    INPUT(a)
    OUTPUT(c)
    status = scalift_c_tradd(handle, letter(uplo), letter(trans), m, n, c_loc(alpha), PASS(a), c_loc(beta), PASS(c))
end function

integer function TYPED(gemr2d)(handle, m, n, MATRIX(a), MATRIX(b), cover) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(scalift_int), intent(in) :: m, n
    integer, intent(in) :: cover
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_gemr2d(handle, m, n, PASS(a), PASS(b), cover)
end function

integer function TYPED(trmr2d)(handle, uplo, diag, m, n, MATRIX(a), MATRIX(b), cover) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, diag
    integer(scalift_int), intent(in) :: m, n
    integer, intent(in) :: cover
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_trmr2d(handle, letter(uplo), letter(diag), m, n, PASS(a), PASS(b), cover)
end function

integer function TYPED(potrf)(handle, uplo, n, MATRIX(a), info) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo
    integer(scalift_int), intent(in) :: n
    integer(scalift_int), intent(out) :: info
    OUTPUT(a)
    status = scalift_c_potrf(handle, letter(uplo), n, PASS(a), info)
end function

integer function TYPED(potrs)(handle, uplo, n, nrhs, MATRIX(a), MATRIX(b)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo
    integer(scalift_int), intent(in) :: n, nrhs
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_potrs(handle, letter(uplo), n, nrhs, PASS(a), PASS(b))
end function

integer function TYPED(posv)(handle, uplo, n, nrhs, MATRIX(a), MATRIX(b), info) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo
    integer(scalift_int), intent(in) :: n, nrhs
    integer(scalift_int), intent(out) :: info
    OUTPUT(a)
    OUTPUT(b)
    status = scalift_c_posv(handle, letter(uplo), n, nrhs, PASS(a), PASS(b), info)
end function

integer function TYPED(potri)(handle, uplo, n, MATRIX(a), info) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo
    integer(scalift_int), intent(in) :: n
    integer(scalift_int), intent(out) :: info
    OUTPUT(a)
    status = scalift_c_potri(handle, letter(uplo), n, PASS(a), info)
end function

integer function TYPED(trtri)(handle, uplo, diag, n, MATRIX(a), info) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: uplo, diag
    integer(scalift_int), intent(in) :: n
    integer(scalift_int), intent(out) :: info
    OUTPUT(a)
    status = scalift_c_trtri(handle, letter(uplo), letter(diag), n, PASS(a), info)
end function

integer function TYPED(getrf)(handle, m, n, MATRIX(a), ipiv, info) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(scalift_int), intent(in) :: m, n
    integer(scalift_int), intent(out) :: ipiv(*), info
    OUTPUT(a)
    status = scalift_c_getrf(handle, m, n, PASS(a), ipiv, info)
end function

integer function TYPED(getrs)(handle, trans, n, nrhs, MATRIX(a), ipiv, MATRIX(b)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: trans
    integer(scalift_int), intent(in) :: n, nrhs, ipiv(*)
    INPUT(a)
    OUTPUT(b)
    status = scalift_c_getrs(handle, letter(trans), n, nrhs, PASS(a), ipiv, PASS(b))
end function

integer function TYPED(gesv)(handle, n, nrhs, MATRIX(a), ipiv, MATRIX(b), info) result(status)
    type(scalift_handle), intent(in) :: handle
    integer(scalift_int), intent(in) :: n, nrhs
    integer(scalift_int), intent(out) :: ipiv(*), info
    OUTPUT(a)
    OUTPUT(b)
    status = scalift_c_gesv(handle, n, nrhs, PASS(a), ipiv, PASS(b), info)
end function

integer function TYPED(sygst)(handle, ibtype, uplo, n, MATRIX(a), MATRIX(b)) result(status)
    type(scalift_handle), intent(in) :: handle
    integer, intent(in) :: ibtype
    character, intent(in) :: uplo
    integer(scalift_int), intent(in) :: n
    OUTPUT(a)
    INPUT(b)
    status = scalift_c_sygst(handle, ibtype, letter(uplo), n, PASS(a), PASS(b))
end function

integer function TYPED(syevd)(handle, jobz, uplo, n, MATRIX(a), w, MATRIX(z)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: jobz, uplo
    integer(scalift_int), intent(in) :: n
    real(PRECISION_KIND), intent(out), target :: w(*)
    INPUT(a)
    OUTPUT(z)
    status = scalift_c_syevd(handle, letter(jobz), letter(uplo), n, PASS(a), c_loc(w), PASS(z))
end function

integer function TYPED(syevx)(handle, jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, count, w, &
        MATRIX(z)) result(status)
    type(scalift_handle), intent(in) :: handle
    character, intent(in) :: jobz, range, uplo
    integer(scalift_int), intent(in) :: n, il, iu
    real(PRECISION_KIND), intent(in), target :: vl, vu
    integer(scalift_int), intent(out) :: count
    real(PRECISION_KIND), intent(out), target :: w(*)
    INPUT(a)
    OUTPUT(z)
    status = scalift_c_syevx(handle, letter(jobz), letter(range), letter(uplo), n, PASS(a), c_loc(vl), c_loc(vu), &
            il, iu, count, c_loc(w), PASS(z))
end function

integer function TYPED(sygvx)(handle, ibtype, jobz, range, uplo, n, MATRIX(a), MATRIX(b), vl, vu, il, iu, &
        count, w, MATRIX(z), info) result(status)
    type(scalift_handle), intent(in) :: handle
    integer, intent(in) :: ibtype
    character, intent(in) :: jobz, range, uplo
    integer(scalift_int), intent(in) :: n, il, iu
    real(PRECISION_KIND), intent(in), target :: vl, vu
    integer(scalift_int), intent(out) :: count, info
    real(PRECISION_KIND), intent(out), target :: w(*)
    INPUT(a)
    OUTPUT(b)
    OUTPUT(z)
    status = scalift_c_sygvx(handle, ibtype, letter(jobz), letter(range), letter(uplo), n, PASS(a), PASS(b), &
            c_loc(vl), c_loc(vu), il, iu, count, c_loc(w), PASS(z), info)
end function
