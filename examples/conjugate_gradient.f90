! Solves a positive definite system by conjugate gradients. The matrix and all vectors stay on the GPU; the host sees
! only scalars.
!
!   mpifort conjugate_gradient.f90 $(pkg-config --cflags --libs scalift-fortran) && mpirun -np 4 ./a.out
program conjugate_gradient
    use mpi
    use scalift
    implicit none
    integer(scalift_int), parameter :: n = 400, block = 32, first = 1
    ! The vectors are the columns of one matrix, which lies as the rows of A do.
    integer(scalift_int), parameter :: x = 1, residual = 2, direction = 3, product = 4
    type(scalift_handle) :: handle
    type(scalift_grid) :: grid
    type(scalift_matrix) :: square, tall
    type(scalift_vector) :: column(4)
    real(c_double), pointer, contiguous :: a(:, :), v(:, :)
    real(c_double) :: squares, old_squares, curvature, error
    integer :: rank, ranks, status, steps
    integer(scalift_int) :: j

    call mpi_init(status)
    call mpi_comm_rank(mpi_comm_world, rank, status)
    call mpi_comm_size(mpi_comm_world, ranks, status)
    status = scalift_create(handle, scalift_device_auto, c_null_ptr)
    if (status == scalift_no_device) status = scalift_create(handle, scalift_device_cpu, c_null_ptr)
    call check(status)
    call check(scalift_grid_create(handle, mpi_comm_world, ranks, 1, scalift_row_major, grid))
    call check(scalift_matrix_init(square, grid, scalift_double, n, n, block, block, 0, 0, 0_scalift_int))
    call check(scalift_matrix_init(tall, grid, scalift_double, n, product, block, block, 0, 0, 0_scalift_int))
    do j = x, product
        call check(scalift_vector_column(column(j), tall, first, j))
    end do
    call upload_problem()

    ! The right-hand side is A times a vector of ones, which the last column holds for now.
    call multiply(product, residual)
    call check(scalift_scal(handle, n, 0d0, v, column(x)))
    call check(scalift_copy(handle, n, v, column(residual), v, column(direction)))
    call check(scalift_dot(handle, n, v, column(residual), v, column(residual), squares))
    do steps = 1, 100
        call multiply(direction, product)
        call check(scalift_dot(handle, n, v, column(direction), v, column(product), curvature))
        call check(scalift_axpy(handle, n, squares/curvature, v, column(direction), v, column(x)))
        call check(scalift_axpy(handle, n, -squares/curvature, v, column(product), v, column(residual)))
        old_squares = squares
        call check(scalift_dot(handle, n, v, column(residual), v, column(residual), squares))
        if (squares < 1d-22) exit
        call check(scalift_scal(handle, n, squares/old_squares, v, column(direction)))
        call check(scalift_axpy(handle, n, 1d0, v, column(residual), v, column(direction)))
    end do

    ! Of all vectors with this norm, only the ones have this sum.
    call check(scalift_nrm2(handle, n, v, column(x), error))
    call check(scalift_asum(handle, n, v, column(x), squares))
    error = abs(error**2/n - 1) + abs(squares/n - 1)
    if (rank == 0) print "(a, i0, a, es8.1)", "After ", steps, " steps the solution is right to", error
    if (.not. error < 1d-11) error stop "wrong solution"

    call check(scalift_free(c_loc(a)))
    call check(scalift_free(c_loc(v)))
    call check(scalift_grid_destroy(grid))
    call check(scalift_destroy(handle))
    call mpi_finalize(status)

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= scalift_success) error stop scalift_status_string(status)//": "//scalift_last_error()
    end subroutine

    subroutine multiply(from, to)
        integer(scalift_int), intent(in) :: from, to
        call check(scalift_gemv(handle, "N", n, n, 1d0, a, first, first, square, v, column(from), 0d0, v, column(to)))
    end subroutine

    subroutine upload(on_host, layout, on_device)
        real(c_double), intent(in) :: on_host(:, :)
        type(scalift_matrix), intent(in) :: layout
        real(c_double), pointer, contiguous, intent(out) :: on_device(:, :)
        type(c_ptr) :: memory
        call check(scalift_malloc(handle, scalift_memory_device, size(on_host)*c_sizeof(0d0), memory))
        call c_f_pointer(memory, on_device, shape(on_host))
        call check(scalift_gemr2d(handle, layout%rows, layout%cols, on_host, first, first, layout, &
                                  on_device, first, first, layout, mpi_comm_world))
    end subroutine

    ! A(i, j) = 2**-|i - j|
    subroutine upload_problem()
        real(c_double), allocatable :: on_host(:, :)
        integer(scalift_int) :: row, i
        allocate (on_host(square%ld, n))
        do row = 0, square%ld - 1
            i = (row/block*ranks + rank)*block + mod(row, block) + 1
            on_host(row + 1, :) = [(0.5d0**abs(i - j), j=1, n)]
        end do
        call upload(on_host, square, a)
        on_host = 1
        call upload(on_host(:, :product), tall, v)
    end subroutine

end program
