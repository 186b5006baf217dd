dnl SCALIFT_FIND_LIBRARY(VARIABLE, ROUTINE, NAME, CANDIDATES)
dnl Sets VARIABLE to the first of the quoted CANDIDATES that provides the Fortran ROUTINE. The first library found
dnl settles scalift_mangling, so no Fortran compiler is needed.
AC_DEFUN([SCALIFT_FIND_LIBRARY], [
  AC_ARG_VAR([$1], [linker flags for $3])
  AC_MSG_CHECKING([for $3])
  scalift_saved_LIBS=$LIBS
  scalift_found=no
  AS_IF([test -n "$$1"], [set -- "$$1"], [set -- $4])
  for scalift_candidate; do
    LIBS="$scalift_candidate $scalift_saved_LIBS"
    for scalift_form in ${scalift_mangling:-name_ name NAME}; do
      scalift_symbol=$(echo "$scalift_form" | sed 's/name/$2/; s/NAME/m4_toupper([$2])/')
      AC_LINK_IFELSE([AC_LANG_CALL([], [$scalift_symbol])],
        [scalift_found=$scalift_candidate scalift_mangling=$scalift_form; break 2])
    done
  done
  LIBS=$scalift_saved_LIBS
  AC_MSG_RESULT([$scalift_found])
  AS_IF([test "$scalift_found" = no], [AC_MSG_ERROR([cannot link $3; install it or set $1])])
  $1=$scalift_found
])

dnl The host back end needs BLAS and LAPACK. Only the tools and tests link ScaLAPACK: the library finds the
dnl program's own at run time. So it does ELPA, which only a test links.
AC_DEFUN([SCALIFT_LINEAR_ALGEBRA], [
  SCALIFT_FIND_LIBRARY([LAPACK_LIBS], [dsyevd], [BLAS and LAPACK], ["-llapack -lblas" -lopenblas])
  SCALIFT_FIND_LIBRARY([SCALAPACK_LIBS], [pdgemm], [ScaLAPACK],
    [-lscalapack-$mpi_family -lscalapack "-lscalapack $LAPACK_LIBS"])
  AS_CASE([$scalift_mangling], [name_], [scalift_symbol='name@%:@@%:@_'], [scalift_symbol=$scalift_mangling])
  AC_DEFINE_UNQUOTED([FC_FUNC(name, NAME)], [$scalift_symbol], [The symbol of a Fortran routine.])

  dnl Debian's is built with Open MPI.
  have_elpa=no
  AS_IF([test -n "$ELPA_LIBS" || test "$mpi_family" = openmpi],
    [PKG_CHECK_MODULES([ELPA], [elpa], [have_elpa=yes], [:])])
  AM_CONDITIONAL([HAVE_ELPA], [test $have_elpa = yes])
])
