# cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=DIR && cmake --build build-examples
cmake_minimum_required(VERSION 3.13)
project(ScaliftExamples C Fortran)

find_package(MPI REQUIRED)
find_package(Scalift 0.3 REQUIRED)

# An ordinary ScaLAPACK program, relinked.
add_executable(four_routines four_routines.f90)
target_link_libraries(four_routines Scalift::scalift MPI::MPI_Fortran)

add_executable(tensor_parallel tensor_parallel.c)
target_link_libraries(tensor_parallel Scalift::scalift MPI::MPI_C m)

add_executable(conjugate_gradient conjugate_gradient.f90)
target_link_libraries(conjugate_gradient Scalift::fortran MPI::MPI_Fortran)
