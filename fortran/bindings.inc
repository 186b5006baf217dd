! The operations as C declares them.

integer(c_int) function scalift_c_gemm(handle, transa, transb, m, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) bind(c, name="scalift_gemm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: transa, transb
    integer(scalift_int), value :: m, n, k
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_symm(handle, side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) bind(c, name="scalift_symm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: side, uplo
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_hemm(handle, side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) bind(c, name="scalift_hemm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: side, uplo
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_syrk(handle, uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c)) bind(c, &
        name="scalift_syrk")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, trans
    integer(scalift_int), value :: n, k
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_herk(handle, uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c)) bind(c, &
        name="scalift_herk")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, trans
    integer(scalift_int), value :: n, k
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_syr2k(handle, uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) bind(c, name="scalift_syr2k")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, trans
    integer(scalift_int), value :: n, k
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_her2k(handle, uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, &
        MATRIX(c)) bind(c, name="scalift_her2k")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, trans
    integer(scalift_int), value :: n, k
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_trsm(handle, side, uplo, trans, diag, m, n, alpha, MATRIX(a), &
        MATRIX(b)) bind(c, name="scalift_trsm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: side, uplo, trans, diag
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_trmm(handle, side, uplo, trans, diag, m, n, alpha, MATRIX(a), &
        MATRIX(b)) bind(c, name="scalift_trmm")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: side, uplo, trans, diag
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_geadd(handle, trans, m, n, alpha, MATRIX(a), beta, MATRIX(c)) bind(c, &
        name="scalift_geadd")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: trans
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_tradd(handle, uplo, trans, m, n, alpha, MATRIX(a), beta, MATRIX(c)) bind(c, &
        name="scalift_tradd")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, trans
    integer(scalift_int), value :: m, n
    type(c_ptr), value :: alpha, beta
    C_MATRIX(a)
    C_MATRIX(c)
end function

integer(c_int) function scalift_c_gemr2d(handle, m, n, MATRIX(a), MATRIX(b), cover) bind(c, name="scalift_gemr2d_f")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: m, n
    integer(c_int), value :: cover
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_trmr2d(handle, uplo, diag, m, n, MATRIX(a), MATRIX(b), cover) bind(c, &
        name="scalift_trmr2d_f")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, diag
    integer(scalift_int), value :: m, n
    integer(c_int), value :: cover
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_potrf(handle, uplo, n, MATRIX(a), info) bind(c, name="scalift_potrf")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo
    integer(scalift_int), value :: n
    integer(scalift_int), intent(out) :: info
    C_MATRIX(a)
end function

integer(c_int) function scalift_c_potrs(handle, uplo, n, nrhs, MATRIX(a), MATRIX(b)) bind(c, name="scalift_potrs")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo
    integer(scalift_int), value :: n, nrhs
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_posv(handle, uplo, n, nrhs, MATRIX(a), MATRIX(b), info) bind(c, &
        name="scalift_posv")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo
    integer(scalift_int), value :: n, nrhs
    integer(scalift_int), intent(out) :: info
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_potri(handle, uplo, n, MATRIX(a), info) bind(c, name="scalift_potri")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo
    integer(scalift_int), value :: n
    integer(scalift_int), intent(out) :: info
    C_MATRIX(a)
end function

integer(c_int) function scalift_c_trtri(handle, uplo, diag, n, MATRIX(a), info) bind(c, name="scalift_trtri")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: uplo, diag
    integer(scalift_int), value :: n
    integer(scalift_int), intent(out) :: info
    C_MATRIX(a)
end function

integer(c_int) function scalift_c_getrf(handle, m, n, MATRIX(a), ipiv, info) bind(c, name="scalift_getrf")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: m, n
    integer(scalift_int), intent(out) :: ipiv(*), info
    C_MATRIX(a)
end function

integer(c_int) function scalift_c_getrs(handle, trans, n, nrhs, MATRIX(a), ipiv, MATRIX(b)) bind(c, &
        name="scalift_getrs")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: trans
    integer(scalift_int), value :: n, nrhs
    integer(scalift_int), intent(in) :: ipiv(*)
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_gesv(handle, n, nrhs, MATRIX(a), ipiv, MATRIX(b), info) bind(c, &
        name="scalift_gesv")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(scalift_int), value :: n, nrhs
    integer(scalift_int), intent(out) :: ipiv(*), info
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_sygst(handle, ibtype, uplo, n, MATRIX(a), MATRIX(b)) bind(c, name="scalift_sygst")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: ibtype
    integer(c_signed_char), value :: uplo
    integer(scalift_int), value :: n
    C_MATRIX(a)
    C_MATRIX(b)
end function

integer(c_int) function scalift_c_syevd(handle, jobz, uplo, n, MATRIX(a), w, MATRIX(z)) bind(c, &
        name="scalift_syevd")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: jobz, uplo
    integer(scalift_int), value :: n
    type(c_ptr), value :: w
    C_MATRIX(a)
    C_MATRIX(z)
end function

integer(c_int) function scalift_c_syevx(handle, jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, count, w, &
        MATRIX(z)) bind(c, name="scalift_syevx")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: jobz, range, uplo
    integer(scalift_int), value :: n, il, iu
    type(c_ptr), value :: vl, vu, w
    integer(scalift_int), intent(out) :: count
    C_MATRIX(a)
    C_MATRIX(z)
end function

integer(c_int) function scalift_c_sygvx(handle, ibtype, jobz, range, uplo, n, MATRIX(a), MATRIX(b), vl, vu, il, &
        iu, count, w, MATRIX(z), info) bind(c, name="scalift_sygvx")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: ibtype
    integer(c_signed_char), value :: jobz, range, uplo
    integer(scalift_int), value :: n, il, iu
    type(c_ptr), value :: vl, vu, w
    integer(scalift_int), intent(out) :: count, info
    C_MATRIX(a)
    C_MATRIX(b)
    C_MATRIX(z)
end function
