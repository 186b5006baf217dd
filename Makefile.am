ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
AM_CFLAGS = -std=c11 $(WARNINGS)
AM_FCFLAGS = $(FORTRAN_WARNINGS)
WARNINGS = -Wall -Wextra -Wpedantic -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers
if WERROR
WARNINGS += -Werror
AM_FCFLAGS += $(FORTRAN_WERROR)
endif

include src/core.am
include src/shim/shim.am
include src/shim/elpa/elpa.am
include src/mpi/mpi.am

lib_LTLIBRARIES = libscalift.la
include_HEADERS = src/api/scalift.h
libscalift_la_SOURCES =
libscalift_la_LIBADD = libcore.la libinterposed.la
libscalift_la_LDFLAGS = -version-info 2:0:2 $(ANY_MPI_LDFLAGS) -Wl,--version-script=$(srcdir)/packaging/exports.map
EXTRA_libscalift_la_DEPENDENCIES = packaging/exports.map

include src/gate/gate.am

# The modules lie beside the library, which finds them there.
MODULE_LDFLAGS = -module -avoid-version -export-symbols-regex '^scalift_' $(ANY_MPI_LDFLAGS)

lib_LTLIBRARIES += libscalift-host.la
libscalift_host_la_SOURCES = \
	src/device/host/backend.c \
	src/device/host/bidiagonal.c \
	src/device/host/blas.c \
	src/device/host/confinement.c \
	src/device/host/device_comm.c \
	src/device/host/cusolvermp.c \
	src/device/host/eigen.c \
	src/device/host/host.h \
	src/device/host/pivoting.c \
	src/device/host/products.c \
	src/device/host/solver.c \
	src/device/host/transform.c \
	src/device/host/vector.c
libscalift_host_la_CPPFLAGS = $(AM_CPPFLAGS) $(ANY_MPI_CPPFLAGS)
libscalift_host_la_LIBADD = libbasics.la $(LAPACK_LIBS)
libscalift_host_la_LDFLAGS = $(MODULE_LDFLAGS)

if HAVE_CUDA
lib_LTLIBRARIES += libscalift-cuda.la
endif
libscalift_cuda_la_SOURCES = \
	src/device/cuda/backend.c \
	src/device/cuda/blas.c \
	src/device/cuda/cuda_device.h \
	src/device/cuda/matmul.c \
	src/device/cuda/memory.c \
	src/device/cuda/nearness.c \
	src/device/cuda/rates.c \
	src/device/cuda/runtime.c \
	src/device/cuda/solver.c \
	src/device/cuda/stream.c \
	src/device/cuda/triangular.c \
	src/device/cuda/versions.c \
	$(KERNELS) $(KERNEL_INCLUDES)
KERNELS = \
	kernels/apply_bulges.cu \
	kernels/bidiagonal_panel.cu \
	kernels/bisection.cu \
	kernels/chase.cu \
	kernels/copy_band.cu \
	kernels/map.cu \
	kernels/merge.cu \
	kernels/pack.cu \
	kernels/panel_qr.cu \
	kernels/permute.cu \
	kernels/pivoted_panel.cu \
	kernels/pivots.cu \
	kernels/reflector.cu \
	kernels/substitute.cu \
	kernels/sum_batch.cu \
	kernels/symmetric_product.cu \
	kernels/transform.cu
KERNEL_INCLUDES = kernels/elements.cuh kernels/grid.cuh kernels/instructions.cuh \
	kernels/kernels.h kernels/number.cuh kernels/warp.cuh
if HAVE_NCCL
libscalift_cuda_la_SOURCES += src/device/cuda/nccl.c
endif
if HAVE_CUSOLVERMP
libscalift_cuda_la_SOURCES += src/device/cuda/cusolvermp.c
endif
libscalift_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) $(ANY_MPI_CPPFLAGS) -I$(srcdir)/kernels $(CUDA_CPPFLAGS) $(HWLOC_CFLAGS)
libscalift_cuda_la_LIBADD = libbasics.la $(CUDA_LIBS) $(HWLOC_LIBS)
libscalift_cuda_la_LDFLAGS = $(MODULE_LDFLAGS) $(CUSOLVERMP_LDFLAGS)

# nvcc's rule tracks no dependencies.
$(KERNELS:.cu=.lo): $(KERNEL_INCLUDES) $(filter %.h,$(libbasics_la_SOURCES))

if HAVE_OPENMP
lib_LTLIBRARIES += libscalift-openmp.la
endif
libscalift_openmp_la_SOURCES = src/support/openmp.c
libscalift_openmp_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
libscalift_openmp_la_LDFLAGS = $(MODULE_LDFLAGS)

# The tools find the library wherever the installation is moved, and keep a ScaLAPACK that it hides.
TOOL_LINKING = -Wl,--no-as-needed -Wl,-rpath,'$$ORIGIN'/$(call relative,$(bindir),$(libdir))
bin_PROGRAMS = scalift-bench scalift-info scalift-run

scalift_run_SOURCES = src/tools/run.c
scalift_run_CPPFLAGS = $(AM_CPPFLAGS) -DBIN_TO_LIB="\"$(call relative,$(bindir),$(libdir))\""
scalift_run_LDFLAGS = $(ANY_MPI_LDFLAGS)
scalift_run_LDADD = libbasics.la
src/tools/scalift_run-run.$(OBJEXT): Makefile

scalift_bench_SOURCES = \
	src/tools/bench/bench.h \
	src/tools/bench/ceilings.c \
	src/tools/bench/device.c \
	src/tools/bench/enqueue.c \
	src/tools/bench/main.c \
	src/tools/bench/matrix.c \
	src/tools/bench/multi_gpu.c \
	src/tools/bench/native.c \
	src/tools/bench/problem.c \
	src/tools/bench/sweep.c
scalift_bench_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
scalift_bench_LDFLAGS = $(TOOL_LINKING)
scalift_bench_LDADD = libscalift.la $(SCALAPACK_LIBS) -lm
if HAVE_CUDA
scalift_bench_LDADD += $(CUDA_LIBS)
endif

scalift_info_SOURCES = src/tools/info.c src/tools/self_test.c src/tools/self_test.h
scalift_info_LDFLAGS = $(TOOL_LINKING)
scalift_info_LDADD = libscalift.la $(SCALAPACK_LIBS) -lm

dist_man_MANS = man/scalift-bench.1 man/scalift-info.1 man/scalift-run.1

# The manual's files keep their paths, so that its links work where it is installed. The list of distributed files tells the
# examples from what a build leaves beside them.
MANUAL = README.md COPYING ChangeLog docs packaging/spack/package.py src/api/scalift.h $(filter examples/%,$(DISTFILES))
nobase_doc_DATA = $(sort $(shell cd $(srcdir) && find $(MANUAL) -type f))

CLEANFILES =
EXTRA_DIST = README README.md docs .clang-format .clang-tidy build-aux/build build-aux/install-packages build-aux/lint \
	examples/CMakeLists.txt examples/preloaded.c examples/quickstart \
	testing/linking/blacs_only.c testing/linking/mpi_interface.c testing/linking/unknown_mpi.c

include build-aux/cuda.am
include build-aux/headers.am
include fortran/fortran.am
include packaging/packaging.am
include testing/tests.am
