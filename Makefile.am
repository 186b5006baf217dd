ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
AM_CFLAGS = -std=c11 $(WARNINGS)
AM_FCFLAGS = -std=f2008 -Wall -Wextra
WARNINGS = -Wall -Wextra -Wpedantic -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wno-missing-field-initializers
if WERROR
WARNINGS += -Werror
AM_FCFLAGS += -Werror
endif

# What the library and its modules both use.
noinst_LTLIBRARIES = libbasics.la
libbasics_la_SOURCES = \
	src/support/arithmetic.h \
	src/support/element.c src/support/element.h src/support/element_loops.h \
	src/support/log.c src/support/log.h \
	src/support/memory.c src/support/memory.h \
	src/support/status.c src/support/status.h \
	src/layout/axis.h src/layout/packed.h \
	src/layout/view.c src/layout/view.h \
	src/device/device.h src/device/transform_call.h \
	src/device/task.c src/device/task.h

noinst_LTLIBRARIES += libcore.la
libcore_la_LIBADD = libbasics.la
libcore_la_SOURCES = \
	src/support/module.c src/support/module.h \
	src/support/report.c src/support/report.h \
	src/support/settings.c src/support/settings.h \
	src/support/threads.c src/support/threads.h \
	src/device/loader.c \
	src/grid/assignment.c src/grid/assignment.h \
	src/grid/grid.c src/grid/grid.h \
	src/grid/teams.c src/grid/teams.h \
	src/mover/answers.c \
	src/mover/chunk.c src/mover/chunk.h \
	src/mover/device_side.c \
	src/mover/direct.c \
	src/mover/host_side.c \
	src/mover/piece.c src/mover/piece.h \
	src/mover/pipeline.c src/mover/pipeline.h src/mover/pipeline_state.h \
	src/mover/pipeline_setup.c \
	src/mover/redistribute.c src/mover/redistribute.h \
	src/mover/ring.c src/mover/ring.h \
	src/mover/runs.c src/mover/runs.h \
	src/mover/sharing.c \
	src/mover/station.c src/mover/station.h \
	src/mover/stream_copy.c src/mover/stream_copy.h \
	src/mover/tags.h \
	src/mover/transport.c \
	src/engine/cholesky.c src/engine/cholesky.h \
	src/engine/eigen.c src/engine/eigen.h \
	src/engine/inverse.c src/engine/inverse.h \
	src/engine/locality.c src/engine/locality.h \
	src/engine/lu.c src/engine/lu.h \
	src/engine/product.c src/engine/product.h \
	src/engine/product_jobs.c src/engine/product_jobs.h \
	src/engine/product_plan.c src/engine/product_plan.h \
	src/engine/reduction.c src/engine/reduction.h \
	src/engine/residence.c src/engine/residence.h \
	src/engine/tiling.c src/engine/tiling.h \
	src/engine/triangular.c src/engine/triangular.h \
	src/shim/additions.c src/shim/additions.h \
	src/shim/blacs.c src/shim/blacs.h \
	src/shim/call.c src/shim/call.h \
	src/shim/cholesky.c \
	src/shim/cost.c src/shim/cost.h \
	src/shim/descriptor.c src/shim/descriptor.h \
	src/shim/driver.c src/shim/driver.h \
	src/shim/eigen.c \
	src/shim/entry.h \
	src/shim/inverses.c \
	src/shim/lu.c \
	src/shim/next.c src/shim/next.h \
	src/shim/products.c \
	src/shim/redistribution.c \
	src/shim/reductions.c \
	src/shim/triangles.c \
	src/shim/work_arrays.c src/shim/work_arrays.h

lib_LTLIBRARIES = libscalift.la
libscalift_la_SOURCES =
libscalift_la_LIBADD = libcore.la
libscalift_la_LDFLAGS = -version-info 0:0:0 \
	-export-symbols-regex '^(C?p[sdczi][a-z2]+_*|P[SDCZI][A-Z2]+_*)$$'

# The modules lie beside the library, which finds them there.
MODULE_LDFLAGS = -module -avoid-version -export-symbols-regex '^scalift_'

lib_LTLIBRARIES += libscalift-host.la
libscalift_host_la_SOURCES = \
	src/device/host/backend.c \
	src/device/host/blas.c \
	src/device/host/fabric.c \
	src/device/host/host.h \
	src/device/host/solver.c \
	src/device/host/transform.c
libscalift_host_la_LIBADD = libbasics.la $(LAPACK_LIBS)
libscalift_host_la_LDFLAGS = $(MODULE_LDFLAGS)

if HAVE_CUDA
lib_LTLIBRARIES += libscalift-cuda.la
endif
libscalift_cuda_la_SOURCES = \
	src/device/cuda/backend.c \
	src/device/cuda/blas.c \
	src/device/cuda/cuda_device.h \
	src/device/cuda/nearness.c \
	src/device/cuda/solver.c \
	kernels/kernels.h \
	kernels/permute.cu \
	kernels/transform.cu
if HAVE_NCCL
libscalift_cuda_la_SOURCES += src/device/cuda/fabric.c
endif
libscalift_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/kernels $(CUDA_CPPFLAGS) $(HWLOC_CFLAGS)
libscalift_cuda_la_LIBADD = libbasics.la $(CUDA_LIBS) $(HWLOC_LIBS)
libscalift_cuda_la_LDFLAGS = $(MODULE_LDFLAGS)

kernels/permute.lo kernels/transform.lo: kernels/kernels.h src/device/transform_call.h src/layout/axis.h src/layout/packed.h \
	src/layout/view.h src/support/element.h

if HAVE_OPENMP
lib_LTLIBRARIES += libscalift-openmp.la
endif
libscalift_openmp_la_SOURCES = src/support/openmp.c
libscalift_openmp_la_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
libscalift_openmp_la_LDFLAGS = $(MODULE_LDFLAGS)

# The benchmark names no routine of the library, so the linker must be told to keep it.
bin_PROGRAMS = scalift-bench
scalift_bench_SOURCES = \
	src/tools/bench/bench.h \
	src/tools/bench/ceilings.c \
	src/tools/bench/main.c \
	src/tools/bench/matrix.c \
	src/tools/bench/problem.c
scalift_bench_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
scalift_bench_LDFLAGS = -Wl,--no-as-needed
scalift_bench_LDADD = libscalift.la $(SCALAPACK_LIBS) -lm
if HAVE_CUDA
scalift_bench_LDADD += $(CUDA_LIBS)
endif

EXTRA_DIST = README.md docs .clang-format .clang-tidy build-aux/build build-aux/install-packages build-aux/lint \
	examples/quickstart testing/run testing/suite testing/suites

include build-aux/cuda.am
include testing/tests.am
