! The functions that have no element type.

integer(c_int) function scalift_version() bind(c)
    import
    implicit none
end function

integer(c_int) function scalift_create(handle, device, stream) bind(c)
    import
    implicit none
    type(scalift_handle), intent(out) :: handle
    integer(c_int), value :: device
    type(c_ptr), value :: stream
end function

integer(c_int) function scalift_destroy(handle) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
end function

integer(c_int) function scalift_set_stream(handle, stream) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(c_ptr), value :: stream
end function

integer(c_int) function scalift_get_stream(handle, stream) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(c_ptr), intent(out) :: stream
end function

integer(c_int) function scalift_get_device(handle, device) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), intent(out) :: device
end function

integer(c_int) function scalift_set_math(handle, math) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: math
end function

integer(c_int) function scalift_set_next_math(handle, math) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: math
end function

integer(c_int) function scalift_get_math(handle, math) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), intent(out) :: math
end function

integer(c_int) function scalift_begin_workspace_query(handle) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
end function

integer(c_int) function scalift_end_workspace_query(handle, device_bytes, host_bytes) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_size_t), intent(out) :: device_bytes, host_bytes
end function

integer(c_int) function scalift_set_workspace(handle, device, device_bytes, host, &
        host_bytes) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(c_ptr), value :: device, host
    integer(c_size_t), value :: device_bytes, host_bytes
end function

integer(c_int) function scalift_malloc(handle, kind, bytes, memory) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: kind
    integer(c_size_t), value :: bytes
    type(c_ptr), intent(out) :: memory
end function

integer(c_int) function scalift_free(memory) bind(c)
    import
    implicit none
    type(c_ptr), value :: memory
end function

integer(c_int) function scalift_register(handle, memory, bytes) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(c_ptr), value :: memory
    integer(c_size_t), value :: bytes
end function

integer(c_int) function scalift_deregister(handle, memory) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(c_ptr), value :: memory
end function

integer(c_int) function scalift_grid_create(handle, comm, rows, cols, order, grid) bind(c, &
        name="scalift_grid_create_f")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: comm, rows, cols, order
    type(scalift_grid), intent(out) :: grid
end function

integer(c_int) function scalift_grid_from_blacs(handle, context, grid) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_int), value :: context
    type(scalift_grid), intent(out) :: grid
end function

integer(c_int) function scalift_grid_destroy(grid) bind(c)
    import
    implicit none
    type(scalift_grid), value :: grid
end function

integer(c_int) function scalift_grid_info(grid, rows, cols, row, col) bind(c)
    import
    implicit none
    type(scalift_grid), value :: grid
    integer(c_int), intent(out), optional :: rows, cols, row, col
end function

integer(c_int) function scalift_matrix_init(matrix, grid, element, rows, cols, row_block, &
        col_block, row_source, col_source, ld) bind(c)
    import
    implicit none
    type(scalift_matrix), intent(out) :: matrix
    type(scalift_grid), value :: grid
    integer(c_int), value :: element, row_source, col_source
    integer(scalift_int), value :: rows, cols, row_block, col_block, ld
end function

integer(c_int) function scalift_matrix_from_scalapack(matrix, grid, element, descriptor) bind(c)
    import
    implicit none
    type(scalift_matrix), intent(out) :: matrix
    type(scalift_grid), value :: grid
    integer(c_int), value :: element
    integer(c_int), intent(in) :: descriptor(*)
end function

integer(scalift_int) function scalift_numroc(length, block, process, source, processes) bind(c)
    import
    implicit none
    integer(scalift_int), value :: length, block
    integer(c_int), value :: process, source, processes
end function

integer(c_int) function scalift_logger_set_level(level) bind(c)
    import
    implicit none
    integer(c_int), value :: level
end function

integer(c_int) function scalift_logger_set_mask(mask) bind(c)
    import
    implicit none
    integer(c_int), value :: mask
end function

integer(c_int) function scalift_logger_set_callback(callback) bind(c)
    import
    implicit none
    type(c_funptr), value :: callback
end function

integer(c_int) function scalift_logger_force_disable() bind(c)
    import
    implicit none
end function

integer(c_int) function scalift_c_open_file(path) bind(c, name="scalift_logger_open_file")
    import
    implicit none
    character(kind=c_char), intent(in) :: path(*)
end function

type(c_ptr) function scalift_c_status_string(status) bind(c, name="scalift_status_string")
    import
    implicit none
    integer(c_int), value :: status
end function

type(c_ptr) function scalift_c_last_error() bind(c, name="scalift_last_error")
    import
    implicit none
end function

integer(c_size_t) function scalift_c_length(text) bind(c, name="strlen")
    import
    implicit none
    type(c_ptr), value :: text
end function
