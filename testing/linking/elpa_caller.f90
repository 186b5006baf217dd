! Calls ELPA as CP2K does: through a handle's procedures, with no BLACS. Also built as a module that Python loads.
subroutine elpa_caller_run() bind(c)
    use elpa
    use mpi
    implicit none
    integer, parameter :: rows = 16, wanted = 5
    class(elpa_t), pointer :: e
    double precision, allocatable :: a(:, :), q(:, :), values(:)
    double precision :: step, worst
    integer :: rank, ranks, n, i, j, error

    call mpi_init(error)
    call mpi_comm_rank(mpi_comm_world, rank, error)
    call mpi_comm_size(mpi_comm_world, ranks, error)
    n = rows * ranks
    allocate(a(rows, n), q(rows, n), values(n))
    ! The second difference, whose eigenpairs are known.
    do j = 1, n
        do i = 1, rows
            a(i, j) = merge(2, merge(-1, 0, abs(rank * rows + i - j) == 1), rank * rows + i == j)
        end do
    end do

    if (elpa_init(20200417) /= elpa_ok) error stop 'ELPA does not start'
    e => elpa_allocate(error)
    call e%set('na', n, error)
    call e%set('nev', wanted, error)
    call e%set('nblk', rows, error)
    call e%set('local_nrows', rows, error)
    call e%set('local_ncols', n, error)
    call e%set('mpi_comm_parent', mpi_comm_world, error)
    call e%set('process_row', rank, error)
    call e%set('process_col', 0, error)
    if (e%setup() /= elpa_ok) error stop 'ELPA refuses the setup'
    q = a
    call e%cholesky(q)
    worst = merge(abs(q(1, 1) - sqrt(2d0)) + abs(q(2, 1)), 0d0, rank == 0)
    call e%hermitian_multiply('F', 'F', n, a, a, rows, n, q, rows, n, error)
    worst = max(worst, abs(q(2, rank * rows + 2) - 6))
    call e%eigenvectors(a, values, q, error)
    step = acos(-1d0) / (n + 1)
    worst = max(worst, maxval(abs(values - [(2 - 2 * cos(j * step), j = 1, n)])), abs(dble(error)))
    do j = 1, wanted
        a(:, 1) = sqrt(2d0 / (n + 1)) * [(sin((rank * rows + i) * j * step), i = 1, rows)]
        worst = max(worst, maxval(abs(abs(q(:, j)) - abs(a(:, 1)))))
    end do
    if (.not. worst < 1d-10) error stop 'wrong'
    call elpa_deallocate(e, error)
    call mpi_barrier(mpi_comm_world, error)
    if (rank == 0) print '(a)', 'right'
    call mpi_finalize(error)
end subroutine

program elpa_caller
    implicit none
    interface
        subroutine elpa_caller_run() bind(c)
        end subroutine
    end interface
    call elpa_caller_run()
end program
