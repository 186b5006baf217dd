! ScaLAPACK's intercepted routines for one element type.

subroutine SCALAPACK(gemm)(transa, transb, m, n, k, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: transa, transb
    integer, intent(in) :: m, n, k
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(symm)(side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: side, uplo
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(syrk)(uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: uplo, trans
    integer, intent(in) :: n, k
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(syr2k)(uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: uplo, trans
    integer, intent(in) :: n, k
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(trsm)(side, uplo, trans, diag, m, n, alpha, MATRIX(a), MATRIX(b))
    import
    implicit none
    character, intent(in) :: side, uplo, trans, diag
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(trmm)(side, uplo, trans, diag, m, n, alpha, MATRIX(a), MATRIX(b))
    import
    implicit none
    character, intent(in) :: side, uplo, trans, diag
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(geadd)(trans, m, n, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: trans
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(tradd)(uplo, trans, m, n, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: uplo, trans
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(gemr2d)(m, n, MATRIX(a), MATRIX(b), context)
    import
    implicit none
    integer, intent(in) :: m, n, context
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(trmr2d)(uplo, diag, m, n, MATRIX(a), MATRIX(b), context)
    import
    implicit none
    character, intent(in) :: uplo, diag
    integer, intent(in) :: m, n, context
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(potrf)(uplo, n, MATRIX(a), info)
    import
    implicit none
    character, intent(in) :: uplo
    integer, intent(in) :: n
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
end subroutine

subroutine SCALAPACK(potrs)(uplo, n, nrhs, MATRIX(a), MATRIX(b), info)
    import
    implicit none
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(posv)(uplo, n, nrhs, MATRIX(a), MATRIX(b), info)
    import
    implicit none
    character, intent(in) :: uplo
    integer, intent(in) :: n, nrhs
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(potri)(uplo, n, MATRIX(a), info)
    import
    implicit none
    character, intent(in) :: uplo
    integer, intent(in) :: n
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
end subroutine

subroutine SCALAPACK(trtri)(uplo, diag, n, MATRIX(a), info)
    import
    implicit none
    character, intent(in) :: uplo, diag
    integer, intent(in) :: n
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
end subroutine

subroutine SCALAPACK(getrf)(m, n, MATRIX(a), ipiv, info)
    import
    implicit none
    integer, intent(in) :: m, n
    integer, intent(out) :: ipiv(*), info
    SCALAPACK_MATRIX(a, inout)
end subroutine

subroutine SCALAPACK(getrs)(trans, n, nrhs, MATRIX(a), ipiv, MATRIX(b), info)
    import
    implicit none
    character, intent(in) :: trans
    integer, intent(in) :: n, nrhs, ipiv(*)
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, inout)
end subroutine

subroutine SCALAPACK(gesv)(n, nrhs, MATRIX(a), ipiv, MATRIX(b), info)
    import
    implicit none
    integer, intent(in) :: n, nrhs
    integer, intent(out) :: ipiv(*), info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, inout)
end subroutine

#if IS_COMPLEX

subroutine SCALAPACK(hemm)(side, uplo, m, n, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: side, uplo
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(herk)(uplo, trans, n, k, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: uplo, trans
    integer, intent(in) :: n, k
    real(PRECISION_KIND), intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(her2k)(uplo, trans, n, k, alpha, MATRIX(a), MATRIX(b), beta, MATRIX(c))
    import
    implicit none
    character, intent(in) :: uplo, trans
    integer, intent(in) :: n, k
    ELEMENT, intent(in) :: alpha
    real(PRECISION_KIND), intent(in) :: beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(b, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(tranu)(m, n, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(tranc)(m, n, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(hegst)(ibtype, uplo, n, MATRIX(a), MATRIX(b), scale, info)
    import
    implicit none
    integer, intent(in) :: ibtype, n
    character, intent(in) :: uplo
    real(PRECISION_KIND), intent(out) :: scale
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, in)
end subroutine

subroutine SCALAPACK(hengst)(ibtype, uplo, n, MATRIX(a), MATRIX(b), scale, work, lwork, info)
    import
    implicit none
    integer, intent(in) :: ibtype, n, lwork
    character, intent(in) :: uplo
    real(PRECISION_KIND), intent(out) :: scale
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, in)
end subroutine

subroutine SCALAPACK(heev)(jobz, uplo, n, MATRIX(a), w, MATRIX(z), work, lwork, rwork, lrwork, info)
    import
    implicit none
    character, intent(in) :: jobz, uplo
    integer, intent(in) :: n, lwork, lrwork
    real(PRECISION_KIND), intent(out) :: w(*), rwork(*)
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(heevd)(jobz, uplo, n, MATRIX(a), w, MATRIX(z), work, lwork, rwork, lrwork, iwork, &
        liwork, info)
    import
    implicit none
    character, intent(in) :: jobz, uplo
    integer, intent(in) :: n, lwork, lrwork, liwork
    real(PRECISION_KIND), intent(out) :: w(*), rwork(*)
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: iwork(*), info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(heevr)(jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, found, nz, w, MATRIX(z), &
        work, lwork, rwork, lrwork, iwork, liwork, info)
    import
    implicit none
    character, intent(in) :: jobz, range, uplo
    integer, intent(in) :: n, il, iu, lwork, lrwork, liwork
    real(PRECISION_KIND), intent(in) :: vl, vu
    integer, intent(out) :: found, nz, iwork(*), info
    real(PRECISION_KIND), intent(out) :: w(*), rwork(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(heevx)(jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, abstol, found, nz, w, orfac, &
        MATRIX(z), work, lwork, rwork, lrwork, iwork, liwork, ifail, iclustr, gap, info)
    import
    implicit none
    character, intent(in) :: jobz, range, uplo
    integer, intent(in) :: n, il, iu, lwork, lrwork, liwork
    real(PRECISION_KIND), intent(in) :: vl, vu, abstol, orfac
    integer, intent(out) :: found, nz, iwork(*), ifail(*), iclustr(*), info
    real(PRECISION_KIND), intent(out) :: w(*), rwork(*), gap(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(hegvx)(ibtype, jobz, range, uplo, n, MATRIX(a), MATRIX(b), vl, vu, il, iu, abstol, &
        found, nz, w, orfac, MATRIX(z), work, lwork, rwork, lrwork, iwork, liwork, ifail, iclustr, gap, &
        info)
    import
    implicit none
    integer, intent(in) :: ibtype, n, il, iu, lwork, lrwork, liwork
    character, intent(in) :: jobz, range, uplo
    real(PRECISION_KIND), intent(in) :: vl, vu, abstol, orfac
    integer, intent(out) :: found, nz, iwork(*), ifail(*), iclustr(*), info
    real(PRECISION_KIND), intent(out) :: w(*), rwork(*), gap(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

#else

subroutine SCALAPACK(tran)(m, n, alpha, MATRIX(a), beta, MATRIX(c))
    import
    implicit none
    integer, intent(in) :: m, n
    ELEMENT, intent(in) :: alpha, beta
    SCALAPACK_MATRIX(a, in)
    SCALAPACK_MATRIX(c, inout)
end subroutine

subroutine SCALAPACK(sygst)(ibtype, uplo, n, MATRIX(a), MATRIX(b), scale, info)
    import
    implicit none
    integer, intent(in) :: ibtype, n
    character, intent(in) :: uplo
    real(PRECISION_KIND), intent(out) :: scale
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, in)
end subroutine

subroutine SCALAPACK(syngst)(ibtype, uplo, n, MATRIX(a), MATRIX(b), scale, work, lwork, info)
    import
    implicit none
    integer, intent(in) :: ibtype, n, lwork
    character, intent(in) :: uplo
    real(PRECISION_KIND), intent(out) :: scale
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, in)
end subroutine

subroutine SCALAPACK(syev)(jobz, uplo, n, MATRIX(a), w, MATRIX(z), work, lwork, info)
    import
    implicit none
    character, intent(in) :: jobz, uplo
    integer, intent(in) :: n, lwork
    real(PRECISION_KIND), intent(out) :: w(*)
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(syevd)(jobz, uplo, n, MATRIX(a), w, MATRIX(z), work, lwork, iwork, liwork, info)
    import
    implicit none
    character, intent(in) :: jobz, uplo
    integer, intent(in) :: n, lwork, liwork
    real(PRECISION_KIND), intent(out) :: w(*)
    ELEMENT, intent(out) :: work(*)
    integer, intent(out) :: iwork(*), info
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(syevr)(jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, found, nz, w, MATRIX(z), &
        work, lwork, iwork, liwork, info)
    import
    implicit none
    character, intent(in) :: jobz, range, uplo
    integer, intent(in) :: n, il, iu, lwork, liwork
    real(PRECISION_KIND), intent(in) :: vl, vu
    integer, intent(out) :: found, nz, iwork(*), info
    real(PRECISION_KIND), intent(out) :: w(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(syevx)(jobz, range, uplo, n, MATRIX(a), vl, vu, il, iu, abstol, found, nz, w, orfac, &
        MATRIX(z), work, lwork, iwork, liwork, ifail, iclustr, gap, info)
    import
    implicit none
    character, intent(in) :: jobz, range, uplo
    integer, intent(in) :: n, il, iu, lwork, liwork
    real(PRECISION_KIND), intent(in) :: vl, vu, abstol, orfac
    integer, intent(out) :: found, nz, iwork(*), ifail(*), iclustr(*), info
    real(PRECISION_KIND), intent(out) :: w(*), gap(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

subroutine SCALAPACK(sygvx)(ibtype, jobz, range, uplo, n, MATRIX(a), MATRIX(b), vl, vu, il, iu, abstol, &
        found, nz, w, orfac, MATRIX(z), work, lwork, iwork, liwork, ifail, iclustr, gap, info)
    import
    implicit none
    integer, intent(in) :: ibtype, n, il, iu, lwork, liwork
    character, intent(in) :: jobz, range, uplo
    real(PRECISION_KIND), intent(in) :: vl, vu, abstol, orfac
    integer, intent(out) :: found, nz, iwork(*), ifail(*), iclustr(*), info
    real(PRECISION_KIND), intent(out) :: w(*), gap(*)
    ELEMENT, intent(out) :: work(*)
    SCALAPACK_MATRIX(a, inout)
    SCALAPACK_MATRIX(b, inout)
    SCALAPACK_MATRIX(z, inout)
end subroutine

#endif
