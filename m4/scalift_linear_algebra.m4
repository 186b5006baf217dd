dnl SCALIFT_FIND_LIBRARY(VARIABLE, ROUTINE, NAME, CANDIDATES)
dnl Sets VARIABLE to the first of the quoted CANDIDATES that provides the Fortran ROUTINE.
AC_DEFUN([SCALIFT_FIND_LIBRARY], [
  AC_ARG_VAR([$1], [linker flags for $3])
  AC_FC_FUNC([$2], [scalift_symbol])
  AC_MSG_CHECKING([for $3])
  scalift_saved_LIBS=$LIBS
  scalift_found=no
  AS_IF([test -n "$$1"], [set -- "$$1"], [set -- $4])
  for scalift_candidate; do
    LIBS="$scalift_candidate $scalift_saved_LIBS"
    AC_LINK_IFELSE([AC_LANG_CALL([], [$scalift_symbol])], [scalift_found=$scalift_candidate; break])
  done
  LIBS=$scalift_saved_LIBS
  AC_MSG_RESULT([$scalift_found])
  AS_IF([test "$scalift_found" = no], [AC_MSG_ERROR([cannot link $3; install it or set $1])])
  $1=$scalift_found
])

dnl The host back end needs BLAS and LAPACK. Only the tools and tests link ScaLAPACK: the library finds the
dnl program's own at run time.
AC_DEFUN([SCALIFT_LINEAR_ALGEBRA], [
  SCALIFT_FIND_LIBRARY([LAPACK_LIBS], [dsyevd], [BLAS and LAPACK], ["-llapack -lblas" -lopenblas])
  SCALIFT_FIND_LIBRARY([SCALAPACK_LIBS], [pdgemm], [ScaLAPACK],
    [-lscalapack-$mpi_family -lscalapack "-lscalapack $LAPACK_LIBS"])
])
