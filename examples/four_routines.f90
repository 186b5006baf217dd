! An ordinary ScaLAPACK program, which knows nothing of Scalift. It times pdgemm, pdsyrk, pdtrsm and pdgemr2d
! on matrices whose results are known in closed form. Usage: four_routines [ORDER]
program four_routines
    use, intrinsic :: iso_fortran_env, only: dp => real64, int64, error_unit
    implicit none
    integer, parameter :: block_size = 64, triangle = 1, product = 2, identity = 3, other = 4
    real(dp), parameter :: one = 1, zero = 0, tolerance = 1e-12_dp
    integer, external :: numroc, indxl2g
    external :: blacs_pinfo, blacs_get, blacs_gridinit, blacs_gridinfo, blacs_barrier, blacs_exit, descinit
    external :: pdgemm, pdsyrk, pdtrsm, pdgemr2d, dgsum2d

    type :: matrix
        integer :: desc(9)
        integer, allocatable :: rows(:), cols(:) ! the global index of each local row and column
        real(dp), allocatable :: values(:, :)
    end type

    integer :: n, rank, ranks, square, line, grid_rows
    integer(int64) :: started
    logical :: all_right = .true.
    type(matrix) :: l, c, copy

    call blacs_pinfo(rank, ranks)
    n = order_from_arguments()
    grid_rows = int(sqrt(real(ranks)))
    do while (mod(ranks, grid_rows) /= 0)
        grid_rows = grid_rows - 1
    end do
    square = new_grid(grid_rows, ranks / grid_rows)
    line = new_grid(1, ranks)
    l = new_matrix(square, block_size, triangle)
    c = new_matrix(square, block_size, other)
    copy = new_matrix(line, 100, other)

    call start_clock()
    call pdgemm('N', 'T', n, n, n, one, l%values, 1, 1, l%desc, l%values, 1, 1, l%desc, zero, c%values, 1, 1, c%desc)
    call report('pdgemm', c, product, .false.)

    call start_clock()
    call pdgemr2d(n, n, c%values, 1, 1, c%desc, copy%values, 1, 1, copy%desc, line)
    call report('pdgemr2d', copy, product, .false.)

    c%values = -1
    call start_clock()
    call pdsyrk('L', 'N', n, n, one, l%values, 1, 1, l%desc, zero, c%values, 1, 1, c%desc)
    call report('pdsyrk', c, product, .true.)

    c%values = l%values
    call start_clock()
    call pdtrsm('L', 'L', 'N', 'N', n, n, one, l%values, 1, 1, l%desc, c%values, 1, 1, c%desc)
    call report('pdtrsm', c, identity, .false.)

    call blacs_exit(0)
    if (.not. all_right) error stop 'a result is wrong'

contains

    integer function order_from_arguments() result(order)
        character(32) :: text
        integer :: status
        order = 4096
        if (command_argument_count() == 0) return
        call get_command_argument(1, text)
        read (text, *, iostat=status) order
        if (status == 0 .and. order >= 1 .and. order <= 40000) return
        if (rank == 0) write (error_unit, '(3a)') "the order must be a whole number from 1 to 40000, not '", trim(text), "'"
        call blacs_exit(0)
        stop 2
    end function

    integer function new_grid(rows, cols) result(context)
        integer, intent(in) :: rows, cols
        call blacs_get(-1, 0, context)
        call blacs_gridinit(context, 'R', rows, cols)
    end function

    ! The triangle L has 1/3 on and below the diagonal, so element (i, j) of L L' is min(i, j) / 9.
    elemental real(dp) function element(kind, i, j)
        integer, intent(in) :: kind, i, j
        select case (kind)
        case (triangle)
            element = merge(one / 3, zero, i >= j)
        case (product)
            element = min(i, j) / 9.0_dp
        case (identity)
            element = merge(one, zero, i == j)
        case default
            element = -1
        end select
    end function

    type(matrix) function new_matrix(context, nb, kind) result(a)
        integer, intent(in) :: context, nb, kind
        integer :: rows, cols, row, col, i, info
        call blacs_gridinfo(context, rows, cols, row, col)
        allocate (a%rows(numroc(n, nb, row, 0, rows)), a%cols(numroc(n, nb, col, 0, cols)))
        a%rows(:) = [(indxl2g(i, nb, row, 0, rows), i = 1, size(a%rows))]
        a%cols(:) = [(indxl2g(i, nb, col, 0, cols), i = 1, size(a%cols))]
        allocate (a%values(size(a%rows), size(a%cols)))
        do i = 1, size(a%cols)
            a%values(:, i) = element(kind, a%rows, a%cols(i))
        end do
        call descinit(a%desc, n, n, nb, nb, 0, 0, context, max(1, size(a%rows)), info)
    end function

    subroutine start_clock()
        call blacs_barrier(square, 'A')
        call system_clock(started)
    end subroutine

    ! Prints the time since start_clock, and the relative error in the Frobenius norm.
    subroutine report(routine, a, kind, lower_only)
        character(*), intent(in) :: routine
        type(matrix), intent(in) :: a
        integer, intent(in) :: kind
        logical, intent(in) :: lower_only
        integer(int64) :: now, rate
        real(dp) :: squares(2), error
        integer :: i
        call blacs_barrier(square, 'A')
        call system_clock(now, rate)
        squares = 0
        do i = 1, size(a%cols)
            associate (wanted => element(kind, a%rows, a%cols(i)), counts => a%rows >= a%cols(i) .or. .not. lower_only)
                squares = squares + [sum((a%values(:, i) - wanted)**2, counts), sum(wanted**2, counts)]
            end associate
        end do
        call dgsum2d(square, 'A', ' ', 2, 1, squares, 2, -1, -1)
        error = sqrt(squares(1) / squares(2))
        all_right = all_right .and. error < tolerance
        if (rank == 0) print '(2x, a, t12, a, i0, f10.3, a, es8.1)', routine, 'n = ', n, &
            real(now - started, dp) / real(rate, dp), ' s   error', error
    end subroutine
end program
