! Stands in for an ELPA that flang has built, of which no distribution has a package, and calls it on one rank.
module elpa_abstract_impl
    use, intrinsic :: iso_c_binding
    implicit none
    type, abstract :: elpa_abstract_impl_t
        integer :: na, communicator
    end type
contains
    subroutine elpa_get_integer(self, name, value, error)
        class(elpa_abstract_impl_t), intent(in) :: self
        character(*), intent(in) :: name
        integer, intent(out) :: value, error
        select case (name)
        case ('na', 'nblk', 'local_nrows')
            value = self%na
        case ('mpi_comm_parent', 'mpi_comm_rows', 'mpi_comm_cols')
            value = self%communicator
        case default
            value = merge(1, 0, index(name, 'num_process') == 1)
        end select
        error = 0
    end subroutine

    integer(c_int) function elpa_init(version) bind(c)
        integer(c_int), value :: version
        elpa_init = merge(0, -1, version <= 20200417)
        if (version == 0) print *, 'Provide mpi_comm_parent'
    end function

    ! It has no options beyond those above, so nothing is asked of these.
    type(c_ptr) function elpa_index_instance() bind(c)
        elpa_index_instance = c_null_ptr
    end function

    subroutine elpa_index_free() bind(c)
    end subroutine

    subroutine elpa_index_get_int_value() bind(c)
        error stop 'there is no such option'
    end subroutine
end module

module elpa_impl
    use elpa_abstract_impl
    implicit none
    type, extends(elpa_abstract_impl_t) :: elpa_impl_t
    contains
        procedure :: cholesky => elpa_cholesky_a_h_a_d
    end type
contains
    subroutine elpa_cholesky_a_h_a_d(self, a, error)
        class(elpa_impl_t), intent(in) :: self
        double precision, intent(inout) :: a(self%na, *)
        integer, intent(out) :: error
        print '(a)', "ELPA's own"
        a(:, :2) = reshape([2, 0, 1, 3], [2, 2])
        error = 0
    end subroutine
end module

program elpa_by_flang
    use elpa_impl
    implicit none
    integer, parameter :: mpi_comm_world = 0 ! in Open MPI, whose mpif.h newer flangs refuse
    external :: mpi_init, mpi_comm_split, mpi_finalize
    class(elpa_impl_t), allocatable :: e
    double precision :: a(2, 2) = reshape([4, 2, 2, 10], [2, 2])
    integer :: own, error
    call mpi_init(error)
    call mpi_comm_split(mpi_comm_world, 0, 0, own, error)
    e = elpa_impl_t(2, own)
    call e%cholesky(a, error)
    if (error == 0 .and. all(abs([a] - [2, 0, 1, 3]) < 1d-14)) print '(a)', 'right'
    call mpi_finalize(error)
end program
