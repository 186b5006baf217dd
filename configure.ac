AC_PREREQ([2.69])
AC_INIT([Scalift], [0.3.0], [], [scalift])
AC_CONFIG_SRCDIR([src/call/call.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

dnl The loops that blend elements rely on the vectorizer.
: "${CFLAGS=-O3 -g}"
AC_PROG_CC([mpicc])
AC_ARG_ENABLE([fortran],
  [AS_HELP_STRING([--disable-fortran], [leave out the Fortran module @<:@default: build it if there is a compiler@:>@])])
AS_IF([test "$enable_fortran" = no], [FC=no])
AC_PROG_FC([mpifort mpif90])
AM_PROG_AR
AC_CHECK_TOOL([OBJCOPY], [objcopy], [false])
LT_INIT([disable-static dlopen])
PKG_PROG_PKG_CONFIG
SCALIFT_FORTRAN
dnl clang takes the flag even where its runtime is not installed.
AC_OPENMP
saved_CFLAGS=$CFLAGS CFLAGS="$CFLAGS $OPENMP_CFLAGS"
AC_CHECK_HEADER([omp.h], [], [OPENMP_CFLAGS=])
CFLAGS=$saved_CFLAGS
AM_CONDITIONAL([HAVE_OPENMP], [test -n "$OPENMP_CFLAGS"])

AC_CHECK_FUNC([MPI_Improbe], [],
  [AC_MSG_ERROR([$CC cannot link an MPI 3 program; install Open MPI or MPICH, or set CC to an MPI compiler wrapper])])
AC_SEARCH_LIBS([dladdr], [dl])
AC_SEARCH_LIBS([pthread_once], [pthread])

AC_CHECK_DECL([OPEN_MPI], [mpi_family=openmpi], [mpi_family=mpich], [@%:@include <mpi.h>])
AC_SUBST([MPI_FAMILY], [$mpi_family])
AC_ARG_VAR([MPIEXEC], [the launcher that goes with CC, for the tests])
AC_CHECK_PROGS([MPIEXEC], [mpirun.$mpi_family mpirun mpiexec], [mpirun])

SCALIFT_LINEAR_ALGEBRA
SCALIFT_CUDA

PKG_CHECK_MODULES([CHECK], [check], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AM_CONDITIONAL([WERROR], [test "$enable_werror" = yes])

summary="\
  compiler   $CC $CFLAGS
  serves     programs with Open MPI or with an MPI of MPICH's family
  Fortran    $fortran_summary
  ScaLAPACK  $SCALAPACK_LIBS
  LAPACK     $LAPACK_LIBS
  CUDA       $cuda_summary
  NCCL       $have_nccl
  cuSOLVERMp $have_cusolvermp
  hwloc      $have_hwloc
  OpenMP     ${OPENMP_CFLAGS:-no}"
summary_in_c=$(printf '%s\n' "$summary" | sed 's/@<:@\\"@:>@/\\&/g; s/$/\\n/' | tr -d '\n')
AC_DEFINE_UNQUOTED([BUILD_SUMMARY], ["$summary_in_c"], [What configure found, for scalift-info.])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

AC_MSG_NOTICE([

Scalift $PACKAGE_VERSION
  prefix     $prefix
$summary
  Check      $have_check (for tests)
  ELPA       $have_elpa (for tests)
])
