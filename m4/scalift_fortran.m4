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

dnl The module learns an argument's type and shape from gfortran's own descriptor, or else from the C descriptor.
dnl The header for that must be the Fortran compiler's, and not the one that the C compiler would find.
AC_DEFUN([SCALIFT_FORTRAN_DESCRIPTOR], [
  AC_ARG_VAR([ISO_FORTRAN_BINDING], [the path of the Fortran compiler's ISO_Fortran_binding.h; gfortran needs none])
  AC_MSG_CHECKING([how $FC describes arrays])
  AS_IF([$FC --version 2>&1 | grep '^GNU Fortran' >/dev/null], [fortran_descriptor=gfortran])
  scalift_fc_bin=`$FC --version 2>&1 | sed -n 's/^InstalledDir: //p'`
  for scalift_header in "$ISO_FORTRAN_BINDING" "$scalift_fc_bin/../include/flang/ISO_Fortran_binding.h" \
      "`$FC -print-file-name=include/ISO_Fortran_binding.h 2>/dev/null`"; do
    AS_IF([test -f "$scalift_header"], [
      AC_DEFINE_UNQUOTED([ISO_FORTRAN_BINDING], ["$scalift_header"], [The Fortran compiler's header.])
      : "${fortran_descriptor:=$scalift_header}"
      break])
  done
  AC_MSG_RESULT([${fortran_descriptor:-unknown}])
  AS_IF([test -z "$fortran_descriptor"],
    [have_fortran=no fortran_summary="no module; set ISO_FORTRAN_BINDING to the path of $FC's ISO_Fortran_binding.h"])
])

dnl The Fortran module is built where there is a compiler for it, unless an option says otherwise.
AC_DEFUN([SCALIFT_FORTRAN], [
  have_fortran=no fortran_summary="no module" fortran_descriptor=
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
  AS_IF([test $have_fortran = yes], [SCALIFT_FORTRAN_DESCRIPTOR])
  AS_IF([test "$enable_fortran" = yes && test $have_fortran = no],
    [AC_MSG_ERROR([--enable-fortran was given, but there can be $fortran_summary])])
  AM_CONDITIONAL([HAVE_GFORTRAN], [test "$fortran_descriptor" = gfortran])
  SCALIFT_FORTRAN_SOURCE
  AC_SUBST([have_fortran])
  AM_CONDITIONAL([HAVE_FORTRAN], [test $have_fortran = yes])
])
