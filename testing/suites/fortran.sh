# shellcheck shell=bash disable=SC2154
# The Fortran module and its generator. Sourcing this from testing/suite, after linking.sh, runs its tests.

# shellcheck source=testing/suites/exports.sh
. "$source_dir/testing/suites/exports.sh"

module_source() {
    local file=$build/fortran/scalift.f90
    [[ -f $file ]] || file=$source_dir/fortran/scalift.f90
    cat "$file"
}

# Prints name(dummy,...) for each function of the Fortran source on the standard input.
signatures() { tr -d ' ' | sed -z 's/&\n//g' | grep -oP 'function\K\w+\(.*?\)'; }

module_has_its_soname() {
    readelf -d "$build/.libs/libscalift-fortran.so" >out && expect_line 'SONAME.*\[libscalift-fortran.so.2\]'
}

# Renaming a parameter in scalift.h harms no C program, but breaks Fortran's calls by keyword.
module_keeps_its_keywords() {
    local names
    names=$(released_names | sed -n 's/^scalift_\(.*\)@@SCALIFT_0\.1$/scalift_\1|\1_d/p' | paste -sd '|')
    module_source | signatures | grep -E "^($names)\(" | LC_ALL=C sort | tee out
    [[ $(cksum <out) = '1196081639 4621' ]] || { echo "these differ from release 0.1's"; return 1; }
}

# compiles LINE...
compiles() {
    printf '%s\n' "$@" end >lines.f90
    record "$(make_variable FC)" -I"$build" -c lines.f90
}

module_leaves_scalapack_alone() { compiles 'use scalift' 'external pdgemm, pdgetri'; }

scalapack_module_checks_calls() {
    local start=('use scalift_scalapack' 'real(8) x(4)' 'real(4) y(4)' 'integer d(9)')
    compiles "${start[@]}" 'call pdlauum("L", 2, x, 1, 1, d)' && ! compiles "${start[@]}" 'call pdlauum("L", 2, y, 1, 1, d)' &&
        compiles "${start[@]}" 'call pdtran(2, 2, 1d0, x, 1, 1, d, 0d0, x, 1, 1, d)' &&
        ! compiles "${start[@]}" 'call pdtran(2, 2, 1.0, x, 1, 1, d, 0d0, x, 1, 1, d)'
}

# takes CALL: with x and r8 in double precision, and y and r4 in single.
takes() {
    compiles 'use scalift' 'type(scalift_handle) h' 'type(scalift_matrix) d' 'real(8) x(4), r8' 'real(4) y(4), r4' \
        'integer p(4)' "i = scalift_$1"
}

module_refuses_mixed_precisions() {
    takes 'shift(h, 4, 2d0, x, 1, 1, d)' && ! takes 'shift(h, 4, 2.0, x, 1, 1, d)' &&
        ! takes 'shift(h, 4, 2d0, y, 1, 1, d)' && ! takes 'shift(h, 4, 2, x, 1, 1, d)' &&
        takes 'trace(h, 4, x, 1, 1, d, r8)' && ! takes 'trace(h, 4, x, 1, 1, d, r4)' &&
        takes 'geqrf(h, 4, 4, x, 1, 1, d, x)' && ! takes 'geqrf(h, 4, 4, x, 1, 1, d, y)' &&
        takes 'getrf(h, 4, 4, x, 1, 1, d, p, j)' && ! takes 'getrf(h, 4, 4, x, 1, 1, d, y, j)' &&
        takes 'ger_batched(h, 1, 1, 2, 2, 1d0, [c_null_ptr], 1, [c_null_ptr], 1, [c_null_ptr], 2, 1)' &&
        ! takes 'ger_batched(h, 1, 1, 2, 2, 1d0, x, 1, [c_null_ptr], 1, [c_null_ptr], 2, 1)'
}

module_has_standard_lines() { module_source >out && expect_count 0 '^#|.{133}'; }

with_python() {
    $(make_variable PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 9))' || return "$SKIP"
    "$@"
}

# generate_with HEADING DECLARATION: from the header with the declaration added before that heading.
generate_with() {
    sed "/^\/\* $1\$/i $2" "$source_dir/src/api/scalift.h" >scalift.h
    record "$(make_variable PYTHON)" -B "$source_dir/build-aux/fortran_module.py" scalift.h \
        "$source_dir"/{src/shim/scalapack.txt,fortran/module.f90.in}
}

generator_follows_the_header() {
    local parameters='char uplo, const void *alpha, void *a, int64_t ia, int64_t ja, const scalift_matrix *desca'
    generate_with 'Mixed precision' "scalift_status scalift_new($parameters, int64_t *info);" &&
        expect_line 'interface scalift_new$' && expect_count 4 'function new_[sdcz]\(uplo, alpha, a, ia, ja, desca, info\)' &&
        generate_with Batches "scalift_status scalift_new($parameters);" &&
        expect_line 'function scalift_new\(uplo, alpha, a, ia, ja, desca\)' &&
        cp out new.f90 && $(make_variable FC) -c new.f90
}

refuses() { ! generate_with "$1" "$2" && expect_line "$3"; }

generator_refuses_the_unknown() {
    refuses Batches 'scalift_status scalift_new(long n);' "'long n' of scalift_new: no Fortran type" &&
        refuses Batches 'scalift_status scalift_new(int *sizes);' 'sizes.*cannot tell a scalar from an array' &&
        refuses 'Mixed precision' 'scalift_status scalift_new(void *work);' 'work.*cannot tell a scalar from an array' &&
        refuses 'Mixed precision' 'scalift_status scalift_new(void *tau);' 'tau.*its length is not known' &&
        refuses Batches 'scalift_status scalift_new(MPI_Comm comm);' 'there is no scalift_new_f' &&
        refuses Batches 'enum { SCALIFT_NEW };' "'scalift_new' is not NAME = decimal" &&
        refuses Batches 'extern int scalift_new;' 'is not an enum, a struct or a function'
}

check fortran/soname with_fortran module_has_its_soname
check fortran/keywords with_fortran module_keeps_its_keywords
check fortran/own-declarations with_fortran module_leaves_scalapack_alone
check fortran/scalapack-interfaces with_fortran scalapack_module_checks_calls
check fortran/mixed-precisions with_fortran module_refuses_mixed_precisions
check fortran/standard-lines with_fortran module_has_standard_lines
check fortran/generator/new-routine with_fortran with_python generator_follows_the_header
check fortran/generator/refusals with_python generator_refuses_the_unknown
