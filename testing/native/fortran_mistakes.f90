! Wrong types and short arrays in each family of routines, and the right calls that come closest to them. On three
! ranks, of which the last owns nothing. Where it can, the second alone makes the mistake, and all must hear of it.
program fortran_mistakes
    use, intrinsic :: iso_fortran_env, only: compiler_version
    use mpi
    use scalift
    implicit none
    integer, parameter :: n = 4
    type(scalift_handle) :: h
    type(scalift_grid) :: grid
    type(scalift_matrix) :: square
    type(scalift_vector) :: row, own
    real(c_double), allocatable :: a(:), b(:), c(:), d(:), w(:)
    integer, allocatable :: pivots(:)
    integer :: rank, status

    call mpi_init(status)
    call mpi_comm_rank(mpi_comm_world, rank, status)
    call accepted(scalift_create(h, 0, c_null_ptr))
    call accepted(scalift_grid_create(h, mpi_comm_world, 1, 3, scalift_row_major, grid))
    call accepted(scalift_vector_local(own, scalift_double, 1))
    call typed_routines()
    call untyped_routines()
    call partial_needs()
    call matmul_batches()
    call batches()
    call narrow_types()
    call local_lists()
    call other_grids()
    call unknown_lengths()
    call sections()
    call device_arrays()
    call accepted(scalift_grid_destroy(grid))
    call accepted(scalift_destroy(h))
    call mpi_finalize(status)

contains

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print "(a, i0, 4a)", "rank ", rank, " expected '", what, "'; the last error is ", scalift_last_error()
        error stop 1
    end subroutine

    subroutine accepted(status)
        integer, intent(in) :: status
        call expect(status == scalift_success, "success")
    end subroutine

    subroutine refused(status, message)
        integer, intent(in) :: status
        character(*), intent(in) :: message
        call expect(status == scalift_invalid_value, message)
        call expect(index(scalift_last_error(), message) > 0, message)
    end subroutine

    logical function equals(got, wanted)
        real(c_double), intent(in) :: got(:)
        integer, intent(in) :: wanted(:)
        equals = all(abs(got - wanted) < 1d-12)
    end function

    subroutine describe(element)
        integer, intent(in) :: element
        call accepted(scalift_matrix_init(square, grid, element, n, n, 2, 2, 0, 0, 0))
        call accepted(scalift_vector_row(row, square, n, 1))
    end subroutine

    ! This rank's part of the identity, without its last element if it is to be short.
    function part(is_short)
        logical, intent(in) :: is_short
        real(c_double), allocatable :: part(:)
        integer :: i
        part = [(merge(1, 0, i == 1 + 2*rank .or. i == 6 + 2*rank), i = 1, merge(0, 8, rank == 2))]
        if (is_short .and. rank == 1) part = part(:7)
    end function

    ! The arrays are a, b, c, d, the values w and the pivots p. Any other letter leaves all just long enough.
    subroutine prepare(short)
        character, intent(in) :: short
        integer :: i
        a = part(short == "a")
        b = part(short == "b")
        c = part(short == "c")
        d = part(short == "d")
        w = [(0, i = 1, merge(n - 1, n, short == "w" .and. rank == 1))]
        pivots = [(i, i = 1, merge(n - 1, n, short == "p" .and. rank == 1))]
    end subroutine

    logical function is_untouched(short)
        character, intent(in) :: short
        is_untouched = equals([a, b, c, d, w], nint([part(short == "a"), part(short == "b"), part(short == "c"), &
                                                     part(short == "d"), spread(0d0, 1, size(w))]))
    end function

    ! `uses` has a word for each argument: the letter of what is passed, a colon, and the parameter's name.
    function parameter_for(uses, letter) result(name)
        character(*), intent(in) :: uses
        character, intent(in) :: letter
        character(:), allocatable :: name
        integer :: start
        start = index(uses, letter//":") + 2
        name = uses(start:start + index(uses(start:)//" ", " ") - 2)
    end function

    subroutine try_lengths(routine, uses, is_typed)
        character(*), intent(in) :: routine, uses
        logical, intent(in) :: is_typed
        character(*), parameter :: letters = "abcdwp-"
        character :: short
        real(c_double) :: result
        integer :: i
        call describe(scalift_double)
        do i = 1, len(letters)
            short = letters(i:i)
            if (short /= "-" .and. index(uses, short//":") == 0) cycle
            call prepare(short)
            if (is_typed) then
                status = typed_call(routine)
            else
                status = untyped_call(routine, 2d0, 3d0, a, b, c, d, result)
            end if
            if (short == "-") exit
            call refused(status, routine//": "//parameter_for(uses, short)//" is too short: its size is "// &
                         merge("3, and must be at least 4", "7, and must be at least 8", scan(short, "wp") > 0))
            call expect(is_untouched(short), "that "//routine//" writes nothing")
        end do
        call accepted(status)
    end subroutine

    integer function typed_call(routine) result(s)
        character(*), intent(in) :: routine
        real(c_double) :: result
        integer :: info, count
        associate (q => square, comm => mpi_comm_world)
            select case (routine)
            case ("gemm"); s = scalift_gemm(h, "N", "N", n, n, n, 2d0, a, 1, 1, q, b, 1, 1, q, 3d0, c, 1, 1, q)
            case ("symm"); s = scalift_symm(h, "L", "L", n, n, 2d0, a, 1, 1, q, b, 1, 1, q, 3d0, c, 1, 1, q)
            case ("hemm"); s = scalift_hemm(h, "L", "L", n, n, 2d0, a, 1, 1, q, b, 1, 1, q, 3d0, c, 1, 1, q)
            case ("syrk"); s = scalift_syrk(h, "L", "N", n, n, 2d0, a, 1, 1, q, 3d0, c, 1, 1, q)
            case ("herk"); s = scalift_herk(h, "L", "N", n, n, 2d0, a, 1, 1, q, 3d0, c, 1, 1, q)
            case ("syr2k"); s = scalift_syr2k(h, "L", "N", n, n, 2d0, a, 1, 1, q, b, 1, 1, q, 3d0, c, 1, 1, q)
            case ("her2k"); s = scalift_her2k(h, "L", "N", n, n, 2d0, a, 1, 1, q, b, 1, 1, q, 3d0, c, 1, 1, q)
            case ("trsm"); s = scalift_trsm(h, "L", "L", "N", "N", n, n, 2d0, a, 1, 1, q, b, 1, 1, q)
            case ("trmm"); s = scalift_trmm(h, "L", "L", "N", "N", n, n, 2d0, a, 1, 1, q, b, 1, 1, q)
            case ("geadd"); s = scalift_geadd(h, "T", n, n, 2d0, a, 1, 1, q, 3d0, c, 1, 1, q)
            case ("tradd"); s = scalift_tradd(h, "L", "N", n, n, 2d0, a, 1, 1, q, 3d0, c, 1, 1, q)
            case ("gemr2d"); s = scalift_gemr2d(h, n, n, a, 1, 1, q, b, 1, 1, q, comm)
            case ("trmr2d"); s = scalift_trmr2d(h, "L", "N", n, n, a, 1, 1, q, b, 1, 1, q, comm)
            case ("laset"); s = scalift_laset(h, "A", n, n, 2d0, 3d0, a, 1, 1, q)
            case ("shift"); s = scalift_shift(h, n, 2d0, a, 1, 1, q)
            case ("trace"); s = scalift_trace(h, n, a, 1, 1, q, result)
            case ("lange"); s = scalift_lange(h, "F", n, n, a, 1, 1, q, result)
            case ("lansy"); s = scalift_lansy(h, "F", "L", n, a, 1, 1, q, result)
            case ("lanhe"); s = scalift_lanhe(h, "F", "L", n, a, 1, 1, q, result)
            case ("potrf"); s = scalift_potrf(h, "L", n, a, 1, 1, q, info)
            case ("potrs"); s = scalift_potrs(h, "L", n, n, a, 1, 1, q, b, 1, 1, q)
            case ("posv"); s = scalift_posv(h, "L", n, n, a, 1, 1, q, b, 1, 1, q, info)
            case ("potri"); s = scalift_potri(h, "L", n, a, 1, 1, q, info)
            case ("trtri"); s = scalift_trtri(h, "L", "N", n, a, 1, 1, q, info)
            case ("trtrs"); s = scalift_trtrs(h, "L", "N", "N", n, n, a, 1, 1, q, b, 1, 1, q, info)
            case ("lauum"); s = scalift_lauum(h, "L", n, a, 1, 1, q)
            case ("getrf"); s = scalift_getrf(h, n, n, a, 1, 1, q, pivots, info)
            case ("getrs"); s = scalift_getrs(h, "N", n, n, a, 1, 1, q, pivots, b, 1, 1, q)
            case ("gesv"); s = scalift_gesv(h, n, n, a, 1, 1, q, pivots, b, 1, 1, q, info)
            case ("getri"); s = scalift_getri(h, n, a, 1, 1, q, pivots, info)
            case ("geqrf"); s = scalift_geqrf(h, n, n, a, 1, 1, q, w)
            case ("geqpf"); s = scalift_geqpf(h, n, n, a, 1, 1, q, pivots, w)
            case ("gelqf"); s = scalift_gelqf(h, n, n, a, 1, 1, q, w)
            case ("ormqr"); s = scalift_ormqr(h, "L", "N", n, n, n, a, 1, 1, q, w, c, 1, 1, q)
            case ("ormlq"); s = scalift_ormlq(h, "L", "N", n, n, n, a, 1, 1, q, w, c, 1, 1, q)
            case ("orgqr"); s = scalift_orgqr(h, n, n, n, a, 1, 1, q, w)
            case ("orglq"); s = scalift_orglq(h, n, n, n, a, 1, 1, q, w)
            case ("gels"); s = scalift_gels(h, "N", n, n, n, a, 1, 1, q, b, 1, 1, q, info)
            case ("gesvd"); s = scalift_gesvd(h, "V", "V", n, n, a, 1, 1, q, w, b, 1, 1, q, c, 1, 1, q)
            case ("sygst"); s = scalift_sygst(h, 1, "L", n, a, 1, 1, q, b, 1, 1, q)
            case ("syevd"); s = scalift_syevd(h, "V", "L", n, a, 1, 1, q, w, c, 1, 1, q)
            case ("syevx"); s = scalift_syevx(h, "V", "V", "L", n, a, 1, 1, q, 0d0, 2d0, 0, 0, count, w, c, 1, 1, q)
            case ("sygvx")
                s = scalift_sygvx(h, 1, "V", "A", "L", n, a, 1, 1, q, b, 1, 1, q, 0d0, 0d0, 0, 0, count, w, c, 1, 1, q, info)
            case default; error stop "an unknown routine"
            end select
        end associate
    end function

    subroutine typed_routines()
        character(*), parameter :: cases(*) = [character(30) :: &
            "gemm a:a b:b c:c", "symm a:a b:b c:c", "hemm a:a b:b c:c", "syrk a:a c:c", "herk a:a c:c", &
            "syr2k a:a b:b c:c", "her2k a:a b:b c:c", "trsm a:a b:b", "trmm a:a b:b", "geadd a:a c:c", "tradd a:a c:c", &
            "gemr2d a:a b:b", "trmr2d a:a b:b", "laset a:a", "shift a:a", "trace a:a", "lange a:a", "lansy a:a", &
            "lanhe a:a", "potrf a:a", "potrs a:a b:b", "posv a:a b:b", "potri a:a", "trtri a:a", "lauum a:a", &
            "getrf a:a p:ipiv", "getrs a:a b:b p:ipiv", "gesv a:a b:b p:ipiv", "getri a:a p:ipiv", "geqrf a:a w:tau", &
            "gelqf a:a w:tau", "ormqr a:a c:c w:tau", "ormlq a:a c:c w:tau", "orgqr a:a w:tau", "orglq a:a w:tau", &
            "gels a:a b:b", "gesvd a:a b:u c:vt w:s", "sygst a:a b:b", "syevd a:a c:z w:w", "syevx a:a c:z w:w", &
            "sygvx a:a b:b c:z w:w", "trtrs a:a b:b", "geqpf a:a p:ipiv w:tau"]
        character(:), allocatable :: routine
        integer :: i
        do i = 1, size(cases)
            routine = cases(i)(:index(cases(i), " ") - 1)
            call try_lengths(routine, cases(i), is_typed=.true.)
            call describe(scalift_float)
            call refused(typed_call(routine), ", and must be real(4) for FP32")
            call describe(scalift_complex_double)
            call refused(typed_call(routine), ", and must be complex(8) for complex FP64")
        end do
        call refused(typed_call("potrf"), "scalift_potrf: a is real(8), and must be complex(8)")
    end subroutine

    integer function untyped_call(routine, alpha, beta, a, b, c, d, result) result(s)
        character(*), intent(in) :: routine
        type(*), intent(in) :: alpha(..), beta(..)
        type(*), intent(inout) :: a(..), b(..), c(..), d(..), result(..)
        type(scalift_matmul_desc) :: defaults
        integer :: position
        associate (q => square)
            select case (routine)
            case ("matmul")
                s = scalift_matmul(h, defaults, n, n, n, alpha, a, 1, 1, q, b, 1, 1, q, beta, c, 1, 1, q, d, 1, 1, q)
            case ("transform"); s = scalift_transform(h, "N", "T", n, n, alpha, a, 1, 1, q, beta, b, 1, 1, q, c, 1, 1, q)
            case ("dot"); s = scalift_dot(h, n, a, row, b, row, result)
            case ("dotc"); s = scalift_dotc(h, n, a, row, b, row, result)
            case ("nrm2"); s = scalift_nrm2(h, n, a, row, result)
            case ("asum"); s = scalift_asum(h, n, a, row, result)
            case ("iamax"); s = scalift_iamax(h, n, a, row, position)
            case ("axpy"); s = scalift_axpy(h, n, alpha, a, row, b, row)
            case ("scal"); s = scalift_scal(h, n, alpha, a, row)
            case ("copy"); s = scalift_copy(h, n, a, row, b, row)
            case ("swap"); s = scalift_swap(h, n, a, row, b, row)
            case ("gemv"); s = scalift_gemv(h, "N", n, n, alpha, a, 1, 1, q, b, row, beta, c, row)
            case ("ger"); s = scalift_ger(h, n, n, alpha, a, row, b, row, c, 1, 1, q)
            case ("gerc"); s = scalift_gerc(h, n, n, alpha, a, row, b, row, c, 1, 1, q)
            case ("dgmm"); s = scalift_dgmm(h, "L", n, n, a, 1, 1, q, b, row, c, 1, 1, q)
            case ("get_diagonal"); s = scalift_get_diagonal(h, n, a, 1, 1, q, b, row)
            case ("set_diagonal"); s = scalift_set_diagonal(h, n, a, row, b, 1, 1, q)
            case default; error stop "an unknown routine"
            end select
        end associate
    end function

    ! Here the letters x, y and r stand for alpha, beta and the result.
    subroutine try_types(routine, uses)
        character(*), intent(in) :: routine, uses
        character(*), parameter :: letters = "xyabcdr"
        real(c_float) :: singles(16), single
        real(c_double) :: result
        integer :: i
        singles = 0
        call prepare("-")
        do i = 1, len(letters)
            if (index(uses, letters(i:i)//":") == 0) cycle
            select case (merge(letters(i:i), "-", rank == 1))
            case ("x"); status = untyped_call(routine, 2.0, 3d0, a, b, c, d, result)
            case ("y"); status = untyped_call(routine, 2d0, 3.0, a, b, c, d, result)
            case ("a"); status = untyped_call(routine, 2d0, 3d0, singles, b, c, d, result)
            case ("b"); status = untyped_call(routine, 2d0, 3d0, a, singles, c, d, result)
            case ("c"); status = untyped_call(routine, 2d0, 3d0, a, b, singles, d, result)
            case ("d"); status = untyped_call(routine, 2d0, 3d0, a, b, c, singles, result)
            case ("r"); status = untyped_call(routine, 2d0, 3d0, a, b, c, d, single)
            case default; status = untyped_call(routine, 2d0, 3d0, a, b, c, d, result)
            end select
            call refused(status, routine//": "//parameter_for(uses, letters(i:i))//" is real(4), and must be real(8)")
            call expect(is_untouched("-"), "that "//routine//" writes nothing")
        end do
    end subroutine

    subroutine untyped_routines()
        character(*), parameter :: cases(*) = [character(40) :: &
            "matmul x:alpha y:beta a:a b:b c:c d:d", "transform x:alpha y:beta a:a b:b c:c", "dot a:x b:y r:result", &
            "dotc a:x b:y r:result", "nrm2 a:x r:result", "asum a:x r:result", "iamax a:x", "axpy x:alpha a:x b:y", &
            "scal x:alpha a:x", "copy a:x b:y", "swap a:x b:y", "gemv x:alpha y:beta a:a b:x c:y", &
            "ger x:alpha a:x b:y c:a", "gerc x:alpha a:x b:y c:a", "dgmm a:a b:x c:c", "get_diagonal a:a b:x", &
            "set_diagonal a:x b:a"]
        real(c_float) :: e(8), f(8), g(8), k(8), single
        complex(c_float) :: pairs(8), pair
        real(c_double) :: result
        integer :: i, integers(16)
        do i = 1, size(cases)
            call try_lengths(cases(i)(:index(cases(i), " ") - 1), cases(i), is_typed=.false.)
            call try_types(cases(i)(:index(cases(i), " ") - 1), cases(i))
        end do
        call refused(untyped_call("matmul", 2, 3d0, a, b, c, d, result), "alpha is integer(4), and must be real(8)")
        call refused(untyped_call("scal", (2.0, 0.0), 3d0, a, b, c, d, result), "alpha is complex(4), and must be real(8)")
        call refused(untyped_call("scal", [2d0], 3d0, a, b, c, d, result), "alpha is an array, and must be a scalar")
        call refused(untyped_call("scal", c_null_ptr, 3d0, a, b, c, d, result), "scalift_scal: alpha is ")
        call describe(scalift_float)
        call refused(untyped_call("matmul", 2d0, 3.0, e, f, g, k, single), "alpha is real(8), and must be real(4)")
        call refused(untyped_call("transform", 2.0, 3d0, e, f, g, k, single), "beta is real(8), and must be real(4)")
        call refused(untyped_call("matmul", 2.0, 3.0, pairs, f, g, k, single), "a is complex(4), and must be real(4)")
        call refused(untyped_call("copy", 2.0, 3.0, integers, f, g, k, single), "x is integer(4), and must be real(4)")
        call describe(scalift_complex_float)
        call refused(untyped_call("nrm2", 2.0, 3.0, pairs, f, g, k, pair), "result is complex(4), and must be real(4)")
        call refused(untyped_call("nrm2", 2.0, 3.0, e, f, g, k, single), "x is too short: its size is 8, and must be at least 16")
    end subroutine

    ! An array need reach only as far as the call does.
    subroutine partial_needs()
        type(scalift_matmul_desc) :: defaults
        type(scalift_vector) :: spaced
        real(c_double) :: small(2, 2), none(0), one(1), x(7), result
        real(c_float) :: other(1)
        integer(c_size_t) :: device_bytes, host_bytes
        integer(scalift_int), parameter :: o = 1, wide_n = n
        integer(scalift_int) :: wide_pivots(n - 1), info
        integer :: count
        call describe(scalift_double)
        call prepare("-")
        call refused(scalift_laset(h, "A", n, n, 0d0, 1d0, small, 1, 1, square), "its size is 4, and must be at least 8")
        call accepted(scalift_laset(h, "A", n, 1, 0d0, 1d0, small, 1, 1, square))
        call refused(scalift_laset(h, "A", 1, 1, 0d0, 1d0, small, 1, 2, square), "its size is 4, and must be at least 5")
        call refused(scalift_getrf(h, wide_n, wide_n, a, o, o, square, wide_pivots, info), "ipiv is too short")
        call accepted(scalift_getrf(h, wide_n - 1, wide_n, a, o, o, square, wide_pivots, info))
        call accepted(scalift_syevd(h, "N", "L", n, a, 1, 1, square, w, none, 1, 1, square))
        call refused(scalift_syevd(h, "N", "L", n, a, 1, 1, square, result, none, 1, 1, square), "w is a scalar")
        call accepted(scalift_syevx(h, "V", "i", "L", n, a, 1, 1, square, 0d0, 0d0, 2, 2, count, one, small, 1, 1, square))
        call refused(scalift_syevx(h, "N", "I", "L", n, a, 1, 1, square, 0d0, 0d0, 2, 3, count, one, none, 1, 1, square), &
                     "w is too short: its size is 1, and must be at least 2")
        call accepted(scalift_matmul(h, defaults, n, n, n, 1d0, a, 1, 1, square, b, 1, 1, square, 0d0, other, 1, 1, square, &
                                     d, 1, 1, square))
        if (rank == 2) call accepted(scalift_scal(h, n, 1d0, other(:0), row))
        if (rank /= 2) call accepted(scalift_scal(h, n, 1d0, a, row))

        call accepted(scalift_begin_workspace_query(h))
        call accepted(scalift_syevd(h, "V", "L", n, one, 1, 1, square, none, small, 1, 1, square))
        call accepted(scalift_getrf(h, n, n, one, 1, 1, square, pivots(:0), count))
        call accepted(scalift_end_workspace_query(h, device_bytes, host_bytes))

        x = 1
        call accepted(scalift_vector_local(spaced, scalift_double, -3))
        call accepted(scalift_asum(h, 3, x, spaced, result))
        call refused(scalift_asum(h, 3, x(:6), spaced, result), "x is too short: its size is 6, and must be at least 7")
        call accepted(scalift_matrix_set_order(square, scalift_row_major, 3))
        call refused(scalift_transform(h, "N", "N", n, n, 0d0, none, 1, 1, square, 0d0, ib=1, jb=1, c=c, ic=1, jc=1, &
                                       descc=square), "c is too short: its size is 8, and must be at least 11")
    end subroutine

    subroutine matmul_batches()
        type(scalift_matmul_desc) :: desc
        type(scalift_batch) :: batch
        real(c_double), allocatable :: results(:)
        call describe(scalift_double)
        call prepare("-")
        batch = scalift_batch(count=2, stride_d=8)
        results = [d, d]
        call accepted(scalift_matmul_desc_create(desc))
        call accepted(scalift_matmul_desc_set(desc, scalift_matmul_batch, batch, c_sizeof(batch)))
        call refused(scalift_matmul(h, desc, n, n, n, 2d0, a, 1, 1, square, b, 1, 1, square, 0d0, c, 1, 1, square, &
                                    results(:size(results) - rank), 1, 1, square), &
                     "d is too short: its size is 15, and must be at least 16")
        call expect(equals(results, nint([d, d])), "that no product of the batch is written")
        call accepted(scalift_matmul(h, desc, n, n, n, 2d0, a, 1, 1, square, b, 1, 1, square, 0d0, c, 1, 1, square, &
                                     results, 1, 1, square))
        call expect(equals(results, nint(2*[d, d])), "both products")
        batch%stride_b = 1
        call accepted(scalift_matmul_desc_set(desc, scalift_matmul_batch, batch, c_sizeof(batch)))
        call refused(scalift_matmul(h, desc, n, n, n, 2d0, a, 1, 1, square, b, 1, 1, square, 0d0, c, 1, 1, square, &
                                    results, 1, 1, square), "b is too short: its size is 8, and must be at least 9")
        call accepted(scalift_matmul_desc_destroy(desc))
    end subroutine

    integer function strided(alpha, a, stride_a, b, beta, c)
        type(*), intent(in) :: alpha(..), a(..), b(..), beta(..)
        integer, intent(in) :: stride_a
        type(*), intent(inout) :: c(..)
        strided = scalift_gemm_strided(h, scalift_column_major, scalift_double, "N", "N", 2, 2, 2, alpha, a, 2, stride_a, &
                                       b, 2, 0, beta, c, 2, 4, 2)
    end function

    integer function listed(routine, alpha, first, second, output)
        character(*), intent(in) :: routine
        type(*), intent(in) :: alpha(..)
        type(c_ptr), intent(in) :: first(:), second(:), output(:)
        associate (order => scalift_column_major, element => scalift_double)
            select case (routine)
            case ("gemm")
                listed = scalift_gemm_batched(h, order, element, "N", "N", 2, 2, 2, alpha, first, 2, second, 2, 0d0, output, 2, 2)
            case ("gemv")
                listed = scalift_gemv_batched(h, order, element, "N", 2, 2, alpha, first, 2, second, 1, 0d0, output, 1, 2)
            case default
                listed = scalift_ger_batched(h, order, element, 2, 2, alpha, first, 1, second, 1, output, 2, 2)
            end select
        end associate
    end function

    subroutine batches()
        character(4), parameter :: routines(3) = ["gemm", "gemv", "ger "], names(3) = ["abc", "axy", "xya"]
        type(c_ptr) :: memory, inputs(2), outputs(2)
        real(c_double), pointer :: x(:, :)
        real(c_float), pointer :: singles(:)
        integer :: i
        call accepted(scalift_malloc(h, scalift_memory_device, 128, memory))
        call c_f_pointer(memory, x, [8, 2])
        call c_f_pointer(memory, singles, [16])
        call accepted(scalift_scal(h, 16, 0d0, x, own))
        call accepted(strided(1d0, x(:, 1), 4, x(:4, 1), 0d0, x(:, 2)))
        call accepted(strided(1d0, x(5, 1), -4, x(:4, 1), 0d0, x(:, 2)))
        call refused(strided(1d0, x(:, 1), -4, x(:4, 1), 0d0, x(:, 2)), "stride_a is negative, and leads out of the array a")
        call refused(strided(1d0, x(:, 1), 5, x(:4, 1), 0d0, x(:, 2)), "a is too short: its size is 8, and must be at least 9")
        call refused(strided(1d0, x(:, 1), 4, x(:3, 1), 0d0, x(:, 2)), "b is too short: its size is 3, and must be at least 4")
        call refused(strided(1d0, x(:, 1), 4, x(:4, 1), 0d0, x(:7, 2)), "c is too short: its size is 7, and must be at least 8")
        call refused(strided(1d0, singles, 4, x(:4, 1), 0d0, x(:, 2)), "a is real(4), and must be real(8)")
        call refused(strided(1.0, x(:, 1), 4, x(:4, 1), 0d0, x(:, 2)), "alpha is real(4), and must be real(8)")
        call refused(strided(1d0, x(:, 1), 4, x(:4, 1), 0.0, x(:, 2)), "beta is real(4), and must be real(8)")
        do i = 1, 2
            inputs(i) = c_loc(x(4*i - 3, 1))
            outputs(i) = c_loc(x(4*i - 3, 2))
        end do
        do i = 1, size(routines)
            call accepted(listed(routines(i), 1d0, inputs, inputs(2:1:-1), outputs))
            call refused(listed(routines(i), 1.0, inputs, inputs, outputs), "alpha is real(4), and must be real(8)")
            call refused(listed(routines(i), 1d0, inputs(:1), inputs, outputs), ": "//names(i)(1:1)//" is too short")
            call refused(listed(routines(i), 1d0, inputs, inputs(:1), outputs), ": "//names(i)(2:2)//" is too short")
            call refused(listed(routines(i), 1d0, inputs, inputs, outputs(:1)), ": "//names(i)(3:3)//" is too short")
        end do
        call refused(scalift_ger_batched(h, scalift_column_major, scalift_double, 2, 2, 1d0, memory, 1, inputs, 1, &
                                         outputs, 2, 1), "x is a scalar, and must be an array")
        call accepted(scalift_free(memory))
    end subroutine

    subroutine narrow_types()
        type, bind(c) :: half
            integer(c_int16_t) :: bits
        end type
        type, bind(c) :: boxed
            real(c_float) :: number
        end type
        type(half) :: wrapped(8)
        type(scalift_matrix) :: halves, nibbles
        integer(c_int8_t) :: bytes(16), packed(4)
        integer(c_int16_t) :: shorts(8)
        integer(c_int32_t) :: longs(8)
        real(c_float) :: singles(8), norm
        call describe(scalift_float)
        halves = square
        halves%element = scalift_half
        nibbles = square
        nibbles%element = scalift_fp4_e2m1
        shorts = 0
        bytes = 0
        wrapped = half(15360)
        call refused(scalift_gemm(h, "N", "N", n, n, n, 1d0, shorts, 1, 1, halves, shorts, 1, 1, halves, 0.0, singles, &
                                  1, 1, square), "alpha is real(8), and must be real(4)")
        call refused(scalift_gemm(h, "N", "N", n, n, n, 1.0, shorts, 1, 1, halves, shorts, 1, 1, halves, 0.0, singles, &
                                  1, 1, halves), "c is real(4), and must be integer(2) for FP16")
        call refused(scalift_gemr2d(h, n, n, longs, 1, 1, halves, longs, 1, 1, halves, mpi_comm_world), &
                     " is integer(4), and must be integer(2) for FP16")
        call accepted(scalift_gemr2d(h, n, n, bytes(:4), 1, 1, nibbles, packed, 1, 1, nibbles, mpi_comm_world))
        call refused(scalift_gemr2d(h, n, n, bytes(:3), 1, 1, nibbles, packed, 1, 1, nibbles, mpi_comm_world), &
                     "a is too short: its size is 3, and must be at least 4")
        call accepted(scalift_vector_row(row, halves, n, 1))
        call accepted(scalift_copy(h, n, wrapped, row, bytes, row))
        call accepted(scalift_scal(h, n, boxed(2.0), bytes, row))
        call accepted(scalift_asum(h, n, bytes, row, norm))
        call expect(abs(norm - 2*n) < 1e-6, "numbers from derived types, through bytes")
        call refused(scalift_asum(h, n, bytes(:15), row, norm), "x is too short: its size is 15, and must be at least 16")
        call refused(scalift_asum(h, n, wrapped(:7), row, norm), "x is too short: its size is 7, and must be at least 8")
        call refused(scalift_scal(h, n, wrapped(1), shorts, row), "alpha is a type of 2 bytes, and must be real(4)")
    end subroutine

    subroutine local_lists()
        type(scalift_matmul_desc) :: defaults
        type(scalift_candidate) :: found(2)
        type(scalift_matrix) :: layout
        integer :: entries(9), ids(2), count
        integer(c_size_t) :: written
        call describe(scalift_double)
        call prepare("-")
        entries = [1, 0, n, n, 2, 2, 0, 0, n]
        call accepted(scalift_matrix_from_scalapack(layout, grid, scalift_double, entries))
        call refused(scalift_matrix_from_scalapack(layout, grid, scalift_double, entries(:8)), &
                     "scalift_matrix_from_scalapack: descriptor is too short: its size is 8, and must be at least 9")
        entries(1) = 2
        call refused(scalift_matrix_from_scalapack(layout, grid, scalift_double, entries), "must be at least 11")
        call refused(scalift_matmul_candidates(h, defaults, n, n, n, 1d0, a, 1, 1, square, b, 1, 1, square, 0d0, c, 1, 1, &
                                               square, d, 1, 1, square, 2, found(:merge(1, 2, rank == 1)), count), &
                     "candidates is too short: its size is 1, and must be at least 2")
        call refused(scalift_matmul_check(h, defaults, n, n, n, 1.0, a, 1, 1, square, b, 1, 1, square, 0d0, c, 1, 1, &
                                          square, d, 1, 1, square, found(1)), "alpha is real(4), and must be real(8)")
        associate (compute => scalift_compute_auto, element => scalift_double)
            call refused(scalift_candidate_ids(h, compute, element, element, element, 3, ids, count), "ids is too short")
            call accepted(scalift_candidate_ids(h, compute, element, element, element, 2, ids, count))
            call accepted(scalift_candidate_init(h, compute, element, element, element, ids(1), found(1)))
        end associate
        call refused(scalift_candidate_capability(h, found(1), 0, ids, 9, written), &
                     "values is too short: its size is 2, and must be at least 3")
    end subroutine

    ! To a grid of the second rank alone.
    subroutine other_grids()
        type(scalift_grid) :: alone
        type(scalift_matrix) :: whole
        real(c_double) :: gathered(merge(n*n, 0, rank == 1))
        call describe(scalift_double)
        call prepare("-")
        if (rank == 1) call accepted(scalift_grid_create(h, mpi_comm_self, 1, 1, scalift_row_major, alone))
        call accepted(scalift_matrix_init(whole, alone, scalift_double, n, n, n, n, 0, 0, n))
        call refused(scalift_gemr2d(h, n, n, a, 1, 1, square, gathered(2:), 1, 1, whole, mpi_comm_world), &
                     "b is too short: its size is 15, and must be at least 16")
        call accepted(scalift_gemr2d(h, n, n, a, 1, 1, square, gathered, 1, 1, whole, mpi_comm_world))
        call expect(equals(gathered(::n + 1), spread(1, 1, size(gathered)/n)), "the identity")
        call accepted(scalift_grid_destroy(alone))
    end subroutine

    subroutine sums_to_six(x)
        type(*), intent(in) :: x(..)
        real(c_double) :: total
        call accepted(scalift_asum(h, 3, x, own, total))
        call expect(equals([total], [6]), "a sum of 6")
    end subroutine

    subroutine with_assumed_shape(below_zero, untyped)
        real(c_double), intent(in) :: below_zero(-3:)
        type(*), intent(in) :: untyped(:)
        real(c_double) :: total
        call sums_to_six(below_zero)
        call sums_to_six(untyped)
        call refused(scalift_asum(h, 4, untyped, own, total), "x is too short: its size is 3, and must be at least 4")
    end subroutine

    subroutine with_assumed_size(from_one, from_zero, from_below, columns, alpha, values, order)
        real(c_double), intent(in) :: from_one(*), from_zero(0:*), from_below(-2:*), columns(2, *), alpha
        real(c_double), intent(inout) :: values(*)
        integer, intent(inout) :: order(0:*)
        integer :: info
        call sums_to_six(from_one)
        call sums_to_six(from_one(:3))
        call sums_to_six(from_zero)
        call sums_to_six(from_below)
        call sums_to_six(columns)
        call accepted(scalift_syevd(h, "N", "L", n, a, 1, 1, square, values, a, 1, 1, square))
        call accepted(scalift_scal(h, n, alpha, values, own))
        call accepted(scalift_getrf(h, n, n, a, 1, 1, square, order, info))
        call accepted(scalift_scal(h, n, sqrt(alpha - 1), values, own))
        call describe(scalift_float)
        call refused(scalift_scal(h, 0, alpha, values, row), ", and must be real(4)")
        call refused(scalift_iamax(h, n, from_one, row, info), "x is real(8), and must be real(4)")
    end subroutine

    subroutine unknown_lengths()
        real(c_double), target :: x(4), spaced(5)
        type(c_ptr) :: address
        call describe(scalift_double)
        call prepare("-")
        x = [1, 2, 3, 4]
        spaced = [1, 9, 2, 9, 3]
        address = c_loc(x)
        pivots = 0
        call sums_to_six(x(1))
        if (index(compiler_version(), "GCC") == 1) then
            call sums_to_six(address)
        else
            call refused(scalift_scal(h, 1, 0d0, address, own), "x is type(c_ptr), and must be real(8)")
        end if
        call with_assumed_shape(x(:3), x(:3))
        call with_assumed_shape(spaced(::2), spaced(::2))
        call with_assumed_size(x, x, x, x, 2d0, w, pivots)
        call expect(equals(w, [2, 2, 2, 2]) .and. all(pivots == [1, 2, 3, 4]), "results in assumed-size arrays")
    end subroutine

    subroutine sections()
        real(c_double) :: x(3, 3), values(2, n)
        integer :: order(2, n), info, i
        integer(scalift_int), parameter :: o = 1, wide_n = n
        integer(scalift_int) :: wide_order(2, n), wide_info
        call describe(scalift_double)
        call prepare("-")
        x = reshape([(i, i = 1, 9)], shape(x))
        call accepted(scalift_axpy(h, 3, 1d0, x(2, 3:1:-1), own, x(::2, ::2), own))
        call expect(equals([x], [9, 2, 8, 4, 5, 6, 9, 8, 9]), "a sum in a section")
        call refused(scalift_scal(h, 4, 0d0, x(1, :), own), "x is too short: its size is 3, and must be at least 4")
        values = 0
        order = 0
        wide_order = 0
        call accepted(scalift_syevd(h, "N", "L", n, a, 1, 1, square, values(2, :), a, 1, 1, square))
        call accepted(scalift_getrf(h, n, n, a, 1, 1, square, order(1, :), info))
        call accepted(scalift_getrf(h, wide_n, wide_n, a, o, o, square, wide_order(2, :), wide_info))
        call expect(equals([values], [(0, 1, i = 1, n)]) .and. all([order + wide_order] == [(i, i, i = 1, n)]), &
                    "values and pivots in rows")
    end subroutine

    ! The refusal comes after any copy that the compiler might make.
    subroutine stays_unread(by_pointer, by_shape)
        real(c_double), pointer, intent(in) :: by_pointer(:, :)
        real(c_double), intent(inout) :: by_shape(:, :)
        type :: holder
            real(c_double), pointer :: x(:, :)
        end type
        type(holder) :: component
        component%x => by_pointer
        call refused(scalift_scal(h, 9, 1d0, by_pointer, own), "x is too short")
        call refused(scalift_scal(h, 9, 1d0, by_pointer(:, 2:), own), "x is too short")
        call refused(scalift_scal(h, 9, 1d0, by_shape, own), "x is too short")
        call refused(scalift_scal(h, 9, 1d0, component%x, own), "x is too short")
        call refused(scalift_shift(h, n, 1d0, component%x(:, 2:), 1, 1, square), "a is too short")
        call refused(scalift_scal(h, 4, 1d0, by_shape(1, :), own), "x is in device memory, and is not contiguous")
        call refused(scalift_shift(h, 1, 1d0, by_pointer(1, :), 1, 1, square), "a is a Fortran array that is not contiguous")
    end subroutine

    subroutine device_arrays()
        interface
            integer(c_int) function mprotect(address, bytes, access) bind(c)
                import
                implicit none
                type(c_ptr), value :: address
                integer(c_size_t), value :: bytes
                integer(c_int), value :: access
            end function
        end interface
        integer(c_int), parameter :: no_access = 0, full_access = 3
        type(c_ptr) :: memory
        real(c_double), pointer :: x(:, :), factor
        real(c_float), pointer :: single
        real(c_double) :: total
        character(8) :: backend
        call describe(scalift_double)
        call accepted(scalift_malloc(h, scalift_memory_device, 64, memory))
        call c_f_pointer(memory, x, [2, 4])
        call accepted(scalift_copy(h, 8, [2d0, spread(1d0, 1, 7)], own, x, own))
        call c_f_pointer(memory, factor)
        call c_f_pointer(memory, single)
        call accepted(scalift_scal(h, 4, factor, x(:, 3:), own))
        call accepted(scalift_asum(h, 8, x, own, total))
        call expect(equals([total], [13]), "a scalar from the device")

        ! This makes the host back end's device memory as deadly to read as a GPU's.
        call get_environment_variable("SCALIFT_BACKEND", backend)
        if (backend == "host") call expect(mprotect(memory, 64_c_size_t, no_access) == 0, "no access")
        call refused(scalift_scal(h, 4, single, x, own), ", and must be real(8)")
        call stays_unread(x, x)
        if (backend == "host") call expect(mprotect(memory, 64_c_size_t, full_access) == 0, "access again")
        call accepted(scalift_free(memory))
    end subroutine

end program
