dnl SCALIFT_FORTRAN_FLAG(VARIABLE, FLAG): appends the flag if the compiler is gfortran and takes it.
AC_DEFUN([SCALIFT_FORTRAN_FLAG], [
  FCFLAGS="$scalift_saved_FCFLAGS -Werror $2"
  AS_IF([test "$ac_cv_fc_compiler_gnu" = yes], [AC_COMPILE_IFELSE([AC_LANG_PROGRAM([], [])], [$1="$$1 $2"])])
  AC_SUBST([$1])
])

dnl A release has the module's source. A checkout needs Python to generate it.
AC_DEFUN([SCALIFT_FORTRAN_SOURCE], [
  AC_ARG_VAR([PYTHON], [Python 3.9 or later, which generates the Fortran module in a checkout])
  : "${PYTHON:=python3}"
  AS_IF([test $have_fortran = yes && test ! -f "$srcdir/fortran/scalift.f90" &&
         ! $PYTHON -c 'import sys; sys.exit(sys.version_info < (3, 9))' 2>&AS_MESSAGE_LOG_FD],
    [AC_MSG_ERROR([generating the Fortran module needs Python 3.9; set PYTHON, or give --disable-fortran])])
])

dnl The Fortran module is built where there is a compiler for it, unless an option says otherwise.
AC_DEFUN([SCALIFT_FORTRAN], [
  have_fortran=no fortran_summary="no module"
  AS_IF([test "$enable_fortran" != no], [
    AC_LANG_PUSH([Fortran])
    AC_MSG_CHECKING([whether $FC takes arrays of assumed rank])
    AC_COMPILE_IFELSE([[      subroutine s(a)
      real :: a(..)
      end]], [have_fortran=yes fortran_summary=$FC])
    AC_MSG_RESULT([$have_fortran])
    scalift_saved_FCFLAGS=$FCFLAGS
    SCALIFT_FORTRAN_FLAG([FORTRAN_WARNINGS], [-std=f2018 -Wall -Wextra])
    SCALIFT_FORTRAN_FLAG([FORTRAN_WERROR], [-Werror])
    FCFLAGS=$scalift_saved_FCFLAGS
    AC_LANG_POP([Fortran])])
  AS_IF([test "$enable_fortran" = yes && test $have_fortran = no],
    [AC_MSG_ERROR([--enable-fortran was given, but '$FC' is no Fortran 2018 compiler; set FC])])
  SCALIFT_FORTRAN_SOURCE
  AC_SUBST([have_fortran])
  AM_CONDITIONAL([HAVE_FORTRAN], [test $have_fortran = yes])
])
