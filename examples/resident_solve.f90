! Forms A A' + A, which is positive definite, and solves a system with it, all on the GPU. The layout comes from a
! BLACS grid, and ScaLAPACK's own pdlaset fills the host arrays.
!
!   mpifort resident_solve.f90 $(pkg-config --cflags --libs scalift-fortran)
program resident_solve
    use scalift
    use scalift_scalapack, only: pdgeadd
    implicit none
    integer, parameter :: order = 600, block = 32
    integer(scalift_int), parameter :: n = order, first = 1
    type(scalift_handle) :: handle
    type(scalift_grid) :: grid
    type(scalift_matrix) :: layout
    real(c_double), allocatable :: on_host(:, :), solution(:, :)
    real(c_double), pointer :: a(:, :), system(:, :), x(:, :)
    integer(scalift_int) :: info, rows, cols
    integer :: rank, ranks, context, descriptor(9), status

    call blacs_pinfo(rank, ranks)
    call blacs_get(0, 0, context)
    call blacs_gridinit(context, "R", 1, ranks)
    status = scalift_create(handle, scalift_device_auto, c_null_ptr)
    if (status == scalift_no_device) status = scalift_create(handle, scalift_device_cpu, c_null_ptr)
    call check(status)
    call check(scalift_grid_from_blacs(handle, context, grid))
    call descinit(descriptor, order, order, block, block, 0, 0, context, order, status)
    call check(scalift_matrix_from_scalapack(layout, grid, scalift_double, descriptor))

    rows = n
    cols = scalift_numroc(n, layout%col_block, rank, 0, ranks)
    allocate (on_host(rows, cols), solution(rows, cols))
    call allocate_on_device(a)
    call allocate_on_device(system)
    call allocate_on_device(x)
    call pdlaset("A", order, order, 1d0/order, 2d0, on_host, 1, 1, descriptor)

    call add(1d0, on_host, 0d0, a)
    call add(1d0, a, 0d0, system)
    call check(scalift_syrk(handle, "L", "N", n, n, 1d0, a, first, first, layout, 1d0, system, first, first, layout))
    call check(scalift_symm(handle, "L", "L", n, n, 1d0, system, first, first, layout, a, first, first, layout, &
                            0d0, x, first, first, layout))
    call check(scalift_posv(handle, "L", n, n, system, first, first, layout, x, first, first, layout, info))
    call add(1d0, x, 0d0, solution)

    ! The right-hand sides were made from A, so the solution is A. This call has an explicit interface too.
    call pdgeadd("N", order, order, -1d0, on_host, 1, 1, descriptor, 1d0, solution, 1, 1, descriptor)
    if (rank == 0) print "(a, es8.1)", "The solution is right to", maxval(abs(solution))
    if (info /= 0 .or. .not. all(abs(solution) < 1d-12)) error stop "wrong solution"

    call check(scalift_free(c_loc(a)))
    call check(scalift_free(c_loc(system)))
    call check(scalift_free(c_loc(x)))
    call check(scalift_grid_destroy(grid))
    call check(scalift_destroy(handle))
    call blacs_exit(0)

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= scalift_success) error stop scalift_status_string(status)//": "//scalift_last_error()
    end subroutine

    ! The host must not read or write such an array.
    subroutine allocate_on_device(array)
        real(c_double), pointer, intent(out) :: array(:, :)
        type(c_ptr) :: memory
        call check(scalift_malloc(handle, scalift_memory_device, max(rows*cols, first)*c_sizeof(0d0), memory))
        call c_f_pointer(memory, array, [rows, cols])
    end subroutine

    subroutine add(alpha, from, beta, to)
        real(c_double), intent(in) :: alpha, beta
        real(c_double), intent(in), target :: from(:, :)
        real(c_double), intent(inout), target :: to(:, :)
        call check(scalift_geadd(handle, "N", n, n, alpha, from, first, first, layout, beta, to, first, first, layout))
    end subroutine

end program
