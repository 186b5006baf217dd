! Turns the compiler's own descriptor into a C descriptor, for c_descriptor.c.
function scalift_actual_address(dummy, actual) result(address)
    use, intrinsic :: iso_c_binding, only: c_ptr
    implicit none
    type(*), intent(inout), target :: dummy
    type(*), intent(in), optional, target :: actual(..)
    type(c_ptr) :: address

    interface
        type(c_ptr) function read_c_descriptor(dummy, actual) bind(c, name="scalift_read_c_descriptor")
            import
            implicit none
            type(*), intent(inout), target :: dummy
            type(*), intent(in), optional, target :: actual(..)
        end function
    end interface

    address = read_c_descriptor(dummy, actual)
end function
