! Calls what the examples leave out of the module, so that each interface is known to match scalift.h. One rank.
program fortran_module
    use mpi
    use scalift
    implicit none
    integer(scalift_int), parameter :: o = 1, two = 2, none = 0
    real(c_float), parameter :: values(2, 2) = reshape([1, 2, 3, 4], [2, 2])
    type(scalift_handle) :: h
    type(scalift_grid) :: grid
    type(scalift_matrix) :: floats
    integer :: status

    call mpi_init(status)
    call check(scalift_set_offload(when=scalift_offload_never))
    call check(scalift_create(h, 0, c_null_ptr))
    call check(scalift_grid_create(h, mpi_comm_world, 1, 1, scalift_row_major, grid))
    floats = layout_of(scalift_float)
    call mixed_precision()
    call narrow_types()
    call fp4_products()
    call vectors("T")
    call batches()
    call orthogonal()
    call half_precision()
    call factor_on_device()
    call names_and_versions()
    call default_integers()
    call sections(2)
    call procedure_pointers()
    call by_addresses(values)
    call check(scalift_grid_destroy(grid))
    call check(scalift_destroy(h))
    call mpi_finalize(status)

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= scalift_success) error stop scalift_last_error()
    end subroutine

    subroutine expect(name, got, wanted)
        character(*), intent(in) :: name
        real(c_float), intent(in) :: got(:)
        integer, intent(in) :: wanted(:)
        if (.not. all(abs(got - wanted) < 1e-4)) error stop name
    end subroutine

    type(scalift_matrix) function layout_of(element)
        integer, intent(in) :: element
        call check(scalift_matrix_init(layout_of, grid, element, two, two, two, two, 0, 0, none))
    end function

    ! Also a rank's own matrices, and a batch of transforms.
    subroutine half_precision()
        integer(c_int16_t) :: halves(2, 2, 2)
        real(c_float) :: wide(2, 2, 2), trace, norms(3)
        type(scalift_matrix) :: own_halves, own_floats
        call check(scalift_matrix_init(own_halves, scalift_grid(), scalift_half, 2, 2, 2, 2, 0, 0, 0))
        call check(scalift_matrix_init(own_floats, scalift_grid(), scalift_float, 2, 2, 2, 2, 0, 0, 0))
        halves = 0
        call check(scalift_laset(h, "L", 2, 2, 3.0, 1.0, halves(:, :, 1), 1, 1, own_halves))
        call check(scalift_shift(h, 2, 5.0, halves(:, :, 2), 1, 1, own_halves))
        call check(scalift_trace(h, 2, halves(:, :, 2), 1, 1, own_halves, trace))
        call check(scalift_lange(h, "1", 2, 2, halves, 1, 1, own_halves, norms(1)))
        call check(scalift_lansy(h, "M", "U", 2, halves, 1, 1, own_halves, norms(2)))
        call check(scalift_lanhe(h, "M", "L", 2, halves, 1, 1, own_halves, norms(3)))
        call expect("half precision", [trace, norms], [10, 4, 1, 3])
        call check(scalift_transform_strided(h, "T", "N", 2, 2, 2.0, halves, 1, 1, own_halves, 4, 0.0, ib=1, jb=1, &
                                             stride_b=0, c=wide, ic=1, jc=1, descc=own_floats, stride_c=4, count=2))
        call expect("transform_strided", reshape(wide, [8]), [2, 0, 6, 2, 10, 0, 0, 10])
        if (scalift_transform_strided(h, "T", "N", 2, 2, 2.0, halves, 1, 1, own_halves, 4, 0.0, ib=1, jb=1, stride_b=0, &
                                      c=wide, ic=1, jc=1, descc=own_floats, stride_c=4, count=3) == scalift_success) &
            error stop "a batch leaves its arrays"
        if (scalift_laset(h, "A", 2, 2, 0d0, 1d0, halves, 1, 1, own_halves) == scalift_success) error stop "wide scalars"
    end subroutine

    subroutine factor_on_device()
        type(c_ptr) :: memory
        real(c_float), pointer, contiguous :: a(:, :)
        real(c_float) :: trace
        call check(scalift_matrix_malloc(h, scalift_memory_device, floats, memory))
        call c_f_pointer(memory, a, [2, 2])
        call check(scalift_set_asynchronous(h, 1))
        call check(scalift_laset(h, "A", 2, 2, 3.0, 2.0, a, 1, 1, floats))
        call check(scalift_geadd(h, "N", 2, 2, a(1, 2), a, 1, 1, floats, 1.0, a, 1, 1, floats))
        call check(scalift_set_asynchronous(h, 0))
        call check(scalift_trace(h, 2, a, 1, 1, floats, trace))
        call expect("a factor on the device", [trace], [16])
        call check(scalift_free(memory))
    end subroutine

    subroutine names_and_versions()
        integer :: major, minor, patch, status
        type(scalift_grid) :: other
        if (scalift_status_name(scalift_no_device) /= "SCALIFT_NO_DEVICE") error stop "status_name"
        major = 0
        status = scalift_get_library_version(scalift_library_cublas, major, minor, patch)
        if (status /= scalift_no_device .and. major < 12) error stop "get_library_version"
        status = scalift_grid_from_nccl(h, c_null_ptr, 1, 1, scalift_row_major, other)
        if (index(scalift_last_error(), "nccl is null") == 0) error stop "grid_from_nccl"
    end subroutine

    subroutine orthogonal()
        real(c_float), parameter :: given(2, 2) = reshape([3, 4, -8, 6], [2, 2])
        real(c_float) :: a(2, 2), b(2, 2), tau(2), s(2)
        complex(c_float) :: z(2, 2), u(2, 2), vt(2, 2)
        type(scalift_matrix) :: pairs
        integer(scalift_int) :: info
        a = given
        b = given
        call check(scalift_geqrf(h, two, two, a, o, o, floats, tau))
        call check(scalift_ormqr(h, "L", "T", two, two, two, a, o, o, floats, tau, b, o, o, floats))
        call check(scalift_orgqr(h, two, two, two, a, o, o, floats, tau))
        call expect("qr", [b, 5 * a], [-5, 0, 0, 10, -3, -4, -4, 3])
        a = given
        b = 2 * given
        call check(scalift_gels(h, "N", two, two, two, a, o, o, floats, b, o, o, floats, info))
        call expect("gels", [b, real(info)], [2, 0, 0, 2, 0])
        z = given * (0, 1)
        pairs = layout_of(scalift_complex_float)
        call check(scalift_gesvd(h, "V", "V", two, two, z, o, o, pairs, s, u, o, o, pairs, vt, o, o, pairs))
        call expect("gesvd", [s, 5 * abs(u(:, 1)), abs(vt(1, :))], [10, 5, 4, 3, 0, 1])
    end subroutine

    subroutine default_integers()
        use mpi_f08, only: typed_world => mpi_comm_world
        type(scalift_grid) :: other
        type(scalift_matrix) :: layout
        real(c_float) :: a(2, 2), b(2, 2), trace, norm
        integer :: pivots(2), info, rows, cols, i, j
        integer(c_size_t) :: bytes
        call check(scalift_grid_create(h, typed_world, 1, 1, scalift_row_major, other))
        call check(scalift_matrix_init(layout, other, scalift_float, 2, 2, 2, 2, 0, 0, 0))
        call check(scalift_matrix_local_size(layout, rows, cols, bytes))
        call check(scalift_local_to_global(layout, 2, 1, i, j))
        call check(scalift_gemr2d(h, 2, 2, values, 1, 1, floats, a, 1, 1, layout, typed_world))
        call check(scalift_getrf(h, 2, 2, a, 1, 1, layout, pivots, info))
        b = 3 * values
        call check(scalift_getrs(h, "N", 2, 2, a, 1, 1, layout, pivots, b, 1, 1, layout))
        call check(scalift_shift(h, 2, 1.0, b, 1, 1, layout))
        call check(scalift_trace(h, 2, b, 1, 1, layout, trace))
        call check(scalift_lange(h, "1", 2, 2, b, 1, 1, layout, norm))
        call expect("default integers", [trace, norm, real([pivots, info, rows, cols, i, j, int(bytes)])], &
                    [8, 4, 2, 2, 0, 2, 2, 2, 1, 16])
        call check(scalift_grid_destroy(other))
    end subroutine

    ! Each way to name a vector that an assumed-size dummy takes.
    subroutine sections(step)
        integer, intent(in) :: step
        type(scalift_vector) :: own, pair
        real(c_float), target :: x(4), a(2, 2)
        real(c_float), pointer :: gaps(:)
        complex(c_float) :: z(1)
        x = [1, 2, 3, 4]
        a = 0
        z = (1, 2)
        gaps => a(2, :)
        call check(scalift_vector_local(own, scalift_float, 1))
        call check(scalift_axpy(h, 2, 1.0, x(1:3:2), own, a(1, :), own))
        call check(scalift_axpy(h, 2, 1.0, x(2::step), own, gaps, own))
        call check(scalift_scal(h, 2, 2.0, gaps, own))
        call check(scalift_swap(h, 2, x(3), own, a(1, 2), own))
        call check(scalift_copy(h, 2, gaps, own, x(::step), own))
        call check(scalift_scal(h, 2, 3.0, z, own))
        call expect("sections", [a, x, real(z), aimag(z)], [1, 4, 3, 4, 4, 2, 4, 8, 3, 6])
        call check(scalift_vector_local(pair, scalift_complex_float, 1))
        if (scalift_scal(h, 1, 3.0, z, pair) /= scalift_invalid_value) error stop "a real scalar passed for a complex one"
        if (index(scalift_last_error(), "alpha is real(4), and must be complex(4) for complex FP32") == 0) &
            error stop scalift_last_error()
        if (scalift_shift(h, 1, 1.0, x(::2), 1, 1, floats) == scalift_success) error stop "an array with gaps passed"
        if (index(scalift_last_error(), "a is a Fortran array that is not contiguous") == 0) error stop scalift_last_error()
    end subroutine

    ! An operation that takes any type has a form with its generic name.
    subroutine procedure_pointers()
        procedure(scalift_copy), pointer :: copy
        procedure(scalift_dot), pointer :: dot
        procedure(scalift_matmul), pointer :: multiply
        type(scalift_matmul_desc) :: desc
        type(scalift_vector) :: own
        real(c_float) :: square(2, 2)
        real(c_double) :: a(2, 2), x(4), sum
        copy => scalift_copy
        dot => scalift_dotc
        multiply => scalift_matmul
        call check(scalift_matmul_desc_create(desc))
        call check(multiply(h, desc, two, two, two, 1.0, values, o, o, floats, values, o, o, floats, 0.0, &
                            ic=o, jc=o, d=square, id=o, jd=o, descd=floats))
        call check(scalift_matmul_desc_destroy(desc))
        a = square
        x = 1
        call check(scalift_vector_local(own, scalift_double, o))
        call check(copy(h, two, a(1, 2), own, x(::2), own))
        call check(dot(h, two, x, own, a, own, sum))
        call expect("procedure pointers", real([x, sum]), [15, 1, 22, 1, 115])
    end subroutine

    ! Such an array cannot be passed with a descriptor.
    subroutine by_addresses(a)
        type(*), intent(in), target :: a(*)
        type(scalift_vector) :: own
        type(scalift_matrix) :: mine
        real(c_float), target :: x(2), y(2)
        x = 1
        call check(scalift_vector_local(own, scalift_float, 1))
        call check(scalift_matrix_init(mine, scalift_grid(), scalift_float, 2, 2, 2, 2, 0, 0, 0))
        call check(scalift_c_gemv(h, int(iachar("T"), c_signed_char), two, two, 1.0, c_loc(a), o, o, mine, &
                                  c_loc(x), own, 0.0, c_loc(y), own))
        call expect("by addresses", y, [3, 7])
    end subroutine

    subroutine mixed_precision()
        type(scalift_matmul_desc) :: desc
        type(scalift_matrix) :: by_rows
        type(scalift_candidate) :: found(2)
        type(scalift_operand) :: bias
        type(scalift_scale) :: scale
        real(c_float), target :: d(2, 2), biases(2), doubling
        integer(c_size_t) :: capacity
        integer(c_int) :: count, epilogue
        biases = [-20, 0]
        doubling = 2
        bias = scalift_operand(c_loc(biases), o, o, floats)
        scale = scalift_scale(scalift_scale_tensor, scalift_operand(c_loc(doubling)))
        by_rows = floats
        call check(scalift_matrix_set_order(by_rows, scalift_row_major, none))
        call check(scalift_matmul_desc_create(desc))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_bias, bias, c_sizeof(bias)))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_a_scale, scale, c_sizeof(scale)))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_epilogue, scalift_epilogue_bias + scalift_epilogue_relu, &
                                           c_sizeof(epilogue)))
        call check(scalift_matmul_desc_get(desc, scalift_matmul_epilogue, epilogue, c_sizeof(epilogue)))
        call check(scalift_matmul_candidates(h, desc, two, two, two, 1.0, values, o, o, floats, values, o, o, floats, &
                                             0.0, values, o, o, floats, d, o, o, by_rows, size(found), found, count))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_candidate, found(count), c_sizeof(found(1))))
        call check(scalift_matmul(h, desc, two, two, two, 1.0, values, o, o, floats, values, o, o, floats, 0.0, &
                                  ic=o, jc=o, d=d, id=o, jd=o, descd=by_rows))
        call check(scalift_matmul_desc_destroy(desc))
        call check(scalift_set_heuristics_capacity(h, 32_c_size_t))
        call check(scalift_get_heuristics_capacity(h, capacity))
        call expect("matmul", [d, real(epilogue), real(capacity)], [0, 10, 20, 44, 33, 32])
    end subroutine

    subroutine narrow_types()
        integer(c_int16_t) :: halves(2, 2), copy(2, 2)
        real(c_float) :: c(2, 2)
        type(scalift_matrix) :: half
        half = layout_of(scalift_half)
        call check(scalift_transform(h, "T", "N", two, two, 1.0, values, o, o, floats, -1.0, values, o, o, floats, &
                                     halves, o, o, half))
        call check(scalift_gemr2d(h, two, two, halves, o, o, half, copy, o, o, half, mpi_comm_world))
        call check(scalift_gemm(h, "N", "N", two, two, two, 3.0, halves, o, o, half, copy, o, o, half, 0.0, c, o, o, floats))
        call expect("narrow types", [c], [-3, 0, 0, -3])
    end subroutine

    ! Each column's largest value is 6 times a power of two, so FP4 holds these exactly.
    subroutine fp4_products()
        real(c_float), parameter :: given(2, 2) = reshape([6, 1, -4, 12], [2, 2])
        integer(c_int8_t) :: codes(2)
        integer(c_int8_t), target :: exponents(2)
        real(c_float), target, volatile :: first(2, 2), second(2, 2)
        real(c_float) :: back(2, 2)
        type(c_ptr), target :: results(2)
        type(scalift_matrix) :: fp4
        type(scalift_scale) :: scales
        type(scalift_batch) :: batch
        type(scalift_batch_lists) :: lists
        type(scalift_matmul_desc) :: desc
        fp4 = layout_of(scalift_fp4_e2m1)
        scales = scalift_scale(scalift_scale_vec32, scalift_operand(c_loc(exponents), layout=layout_of(scalift_fp8_e8m0)))
        scales%values%layout%cols = 1
        call check(scalift_quantize(h, "N", 2, 2, 1.0, given, 1, 1, floats, codes, 1, 1, fp4, scales))
        call check(scalift_dequantize(h, two, two, 2.0, codes, o, o, fp4, scales, back, o, o, floats))
        call expect("quantize", [back, real(codes(1))], [12, 2, -8, 24, 39])
        results = [c_loc(second), c_loc(first)]
        batch = scalift_batch(count=2)
        lists = scalift_batch_lists(d=c_loc(results))
        call check(scalift_matmul_desc_create(desc))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_transa, "T", 1))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_a_scale, scales, c_sizeof(scales)))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_b_scale, scales, c_sizeof(scales)))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_batch, batch, c_sizeof(batch)))
        call check(scalift_matmul_desc_set(desc, scalift_matmul_batch_lists, lists, c_sizeof(lists)))
        call check(scalift_matmul(h, desc, two, two, two, 1.0, codes, o, o, fp4, codes, o, o, fp4, 0.0, &
                                  ic=o, jc=o, d=back, id=o, jd=o, descd=floats))
        call check(scalift_matmul_desc_destroy(desc))
        call expect("listed batch", [first, second], [37, -12, -12, 160, 37, -12, -12, 160])
    end subroutine

    subroutine vectors(trans)
        character, intent(in) :: trans
        type(scalift_vector) :: row, own, pair
        real(c_float) :: a(2, 2), x(2), y(2)
        complex(c_float) :: z(2), square(1, 1), sum
        type(scalift_matrix) :: mine, one_by_one
        integer(scalift_int) :: position
        call check(scalift_vector_row(row, floats, two, o))
        call check(scalift_iamax(h, two, values, row, position))
        call check(scalift_vector_local(own, scalift_float, o))
        call check(scalift_matrix_init(mine, scalift_grid(), scalift_float, two, two, two, two, 0, 0, none))
        x = [1, 2]
        y = [5, 7]
        call check(scalift_swap(h, two, x, own, y, own))
        call check(scalift_dgmm(h, "R", two, two, values, o, o, mine, y, own, a, o, o, mine))
        call check(scalift_ger(h, two, two, 1.0, x, own, y, own, a, o, o, mine))
        call check(scalift_gemv(h, trans, two, two, 1.0, values, o, o, mine, y, own, 1.0, x, own))
        call expect("vectors", [a, x, real(position)], [6, 9, 16, 22, 10, 18, 2])
        z = [(0, 1), (2, 0)]
        square = 0
        call check(scalift_vector_local(pair, scalift_complex_float, o))
        call check(scalift_matrix_init(one_by_one, scalift_grid(), scalift_complex_float, o, o, o, o, 0, 0, none))
        call check(scalift_dotc(h, two, z, pair, z, pair, sum))
        call check(scalift_gerc(h, o, o, (1.0, 0.0), z, pair, z, pair, square, o, o, one_by_one))
        call expect("complex vectors", [real(sum), real(square)], [5, 1])
    end subroutine

    ! Each step adds to c, from one matrix whose first column also serves as a vector.
    subroutine batches()
        type(c_ptr) :: a(1), c(1)
        real(c_float), pointer, contiguous :: a_array(:, :), c_array(:, :)
        real(c_float) :: result(2, 2)
        call check(scalift_malloc(h, scalift_memory_device, c_sizeof(result), a(1)))
        call check(scalift_malloc(h, scalift_memory_device, c_sizeof(result), c(1)))
        call c_f_pointer(a(1), a_array, [2, 2])
        call c_f_pointer(c(1), c_array, [2, 2])
        call check(scalift_gemr2d(h, two, two, values, o, o, floats, a_array, o, o, floats, mpi_comm_world))
        call check(scalift_gemm_strided(h, scalift_column_major, scalift_float, "N", "N", two, two, two, 1.0, &
                                        a_array, two, none, a_array, two, none, 0.0, c_array, two, none, o))
        call check(scalift_gemm_batched(h, scalift_column_major, scalift_float, "T", "N", two, two, two, 1.0, &
                                        a, two, a, two, 1.0, c, two, o))
        call check(scalift_gemv_batched(h, scalift_row_major, scalift_float, "N", two, two, 1.0, a, two, a, o, 1.0, c, o, o))
        call check(scalift_ger_batched(h, scalift_column_major, scalift_float, two, two, 1.0, a, o, a, two, c, two, o))
        call check(scalift_gemr2d(h, two, two, c_array, o, o, floats, result, o, o, floats, mpi_comm_world))
        call expect("batches", [result], [18, 34, 29, 53])
        call check(scalift_free(a(1)))
        call check(scalift_free(c(1)))
    end subroutine

end program
