! Mixed precision. Arrays and scalars may have any type, since the descriptors say what they hold.

integer(c_int) function scalift_matrix_set_order(matrix, order, ld) bind(c)
    import
    implicit none
    type(scalift_matrix), intent(inout) :: matrix
    integer(c_int), value :: order
    integer(scalift_int), value :: ld
end function

integer(c_int) function scalift_matmul_desc_create(desc) bind(c)
    import
    implicit none
    type(scalift_matmul_desc), intent(out) :: desc
end function

integer(c_int) function scalift_matmul_desc_destroy(desc) bind(c)
    import
    implicit none
    type(scalift_matmul_desc), value :: desc
end function

integer(c_int) function scalift_matmul_desc_set(desc, attribute, value, bytes) bind(c)
    import
    implicit none
    type(scalift_matmul_desc), value :: desc
    integer(c_int), value :: attribute
    type(*), intent(in) :: value
    integer(c_size_t), value :: bytes
end function

integer(c_int) function scalift_matmul_desc_get(desc, attribute, value, bytes) bind(c)
    import
    implicit none
    type(scalift_matmul_desc), value :: desc
    integer(c_int), value :: attribute
    type(*), intent(inout) :: value
    integer(c_size_t), value :: bytes
end function

integer(c_int) function scalift_matmul(handle, desc, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, descb, beta, &
        c, ic, jc, descc, d, id, jd, descd) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(scalift_matmul_desc), value :: desc
    integer(scalift_int), value :: m, n, k, ia, ja, ib, jb, ic, jc, id, jd
    type(*), intent(in) :: alpha, a(*), b(*), beta
    type(scalift_matrix), intent(in) :: desca, descb, descd
    type(*), intent(in), optional :: c(*)
    type(scalift_matrix), intent(in), optional :: descc
    type(*), intent(inout) :: d(*)
end function

integer(c_int) function scalift_matmul_candidates(handle, desc, m, n, k, alpha, a, ia, ja, desca, b, ib, jb, &
        descb, beta, c, ic, jc, descc, d, id, jd, descd, capacity, candidates, count) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    type(scalift_matmul_desc), value :: desc
    integer(scalift_int), value :: m, n, k, ia, ja, ib, jb, ic, jc, id, jd
    type(*), intent(in) :: alpha, a(*), b(*), beta
    type(scalift_matrix), intent(in) :: desca, descb, descd
    type(*), intent(in), optional :: c(*)
    type(scalift_matrix), intent(in), optional :: descc
    type(*), intent(inout) :: d(*)
    integer(c_int), value :: capacity
    type(scalift_candidate), intent(out) :: candidates(*)
    integer(c_int), intent(out) :: count
end function

integer(c_int) function scalift_set_heuristics_capacity(handle, capacity) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_size_t), value :: capacity
end function

integer(c_int) function scalift_get_heuristics_capacity(handle, capacity) bind(c)
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_size_t), intent(out) :: capacity
end function

integer(c_int) function scalift_c_transform(handle, transa, transb, m, n, alpha, a, ia, ja, desca, beta, b, ib, &
        jb, descb, c, ic, jc, descc) bind(c, name="scalift_transform")
    import
    implicit none
    type(scalift_handle), value :: handle
    integer(c_signed_char), value :: transa, transb
    integer(scalift_int), value :: m, n, ia, ja, ib, jb, ic, jc
    type(*), intent(in) :: alpha, a(*), beta
    type(scalift_matrix), intent(in) :: desca, descc
    type(*), intent(in), optional :: b(*)
    type(scalift_matrix), intent(in), optional :: descb
    type(*), intent(inout) :: c(*)
end function
