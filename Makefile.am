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

# What the library and its modules both use.
noinst_LTLIBRARIES = libbasics.la
libbasics_la_LIBADD = -lm
libbasics_la_SOURCES = \
	src/support/arithmetic.h \
	src/support/clock.c src/support/clock.h \
	src/support/complex.h \
	src/support/element.c src/support/element.h src/support/element_loops.h \
	src/support/hash.h \
	src/support/integer_width.h \
	src/support/launcher.c src/support/launcher.h \
	src/support/log.c src/support/log.h \
	src/support/memory.c src/support/memory.h \
	src/support/scalar.c \
	src/support/status.c src/support/status.h \
	src/support/text.h \
	src/layout/axis.h src/layout/packed.h src/layout/strided.h \
	src/layout/view.c src/layout/view.h \
	src/device/device.h src/device/cusolvermp.h src/device/eigen_call.h src/device/leaders.h \
	src/device/copy_call.h src/device/map_call.h src/device/merge.h \
	src/device/products.h src/device/transform_call.h \
	src/device/collective.c src/device/collective.h \
	src/device/host_map.c src/device/host_map.h \
	src/device/task.c src/device/task.h

noinst_LTLIBRARIES += libcore.la
libcore_la_LIBADD = libbasics.la
libcore_la_SOURCES = \
	src/support/address_space.c src/support/address_space.h \
	src/support/affinity.c src/support/affinity.h \
	src/support/bypass.h \
	src/support/crew.c src/support/crew.h \
	src/support/json.c src/support/json.h \
	src/support/loaded.c src/support/loaded.h \
	src/support/logger.c src/support/logger.h \
	src/support/misspelling.c src/support/misspelling.h \
	src/support/module.h \
	src/support/processor.c src/support/processor.h \
	src/support/report.c src/support/report.h \
	src/support/report_file.c src/support/report_file.h \
	src/support/segment.c src/support/segment.h \
	src/support/settings.c src/support/settings.h \
	src/support/threads.c src/support/threads.h \
	src/device/loader.c \
	src/sharing/guest.c src/sharing/guest.h \
	src/sharing/orders.h \
	src/sharing/owner.c src/sharing/owner.h \
	src/sharing/rendezvous.c src/sharing/rendezvous.h \
	src/sharing/sharing.c src/sharing/sharing.h \
	src/grid/assignment.c src/grid/assignment.h \
	src/grid/grid.c src/grid/grid.h \
	src/grid/links.c src/grid/links.h \
	src/grid/tags.h \
	src/grid/teams.c src/grid/teams.h \
	src/runtime/device_context.c src/runtime/device_context.h \
	src/runtime/device_memory.c src/runtime/device_memory.h \
	src/runtime/ledger.c src/runtime/ledger.h \
	src/runtime/region.c src/runtime/region.h \
	src/runtime/ring.c src/runtime/ring.h \
	src/runtime/runtime.c src/runtime/runtime.h \
	src/runtime/schedule.c src/runtime/schedule.h \
	src/runtime/startup.c src/runtime/startup.h \
	src/comm/comm.c src/comm/comm.h \
	src/comm/direct.c \
	src/comm/through_host.c \
	src/comm/transport.c src/comm/transport.h \
	src/staging/arrays.c src/staging/arrays.h \
	src/staging/chunk.c src/staging/chunk.h \
	src/staging/commit_vote.c src/staging/commit_vote.h \
	src/staging/device_side.c \
	src/staging/direct.c src/staging/direct.h \
	src/staging/footprint.c src/staging/footprint.h \
	src/staging/host_side.c \
	src/staging/piece.c src/staging/piece.h \
	src/staging/redistribute.c src/staging/redistribute.h \
	src/staging/relay.c \
	src/staging/runs.c src/staging/runs.h \
	src/staging/staging.c src/staging/staging.h \
	src/staging/stream_copy.c src/staging/stream_copy.h \
	src/staging/transfer.h \
	src/pipeline/answers.c \
	src/pipeline/collectives.c \
	src/pipeline/device_arrays.c \
	src/pipeline/local_queue.c src/pipeline/local_queue.h \
	src/pipeline/pipeline.c src/pipeline/pipeline.h \
	src/pipeline/pipeline_setup.c \
	src/pipeline/pipeline_state.h \
	src/pipeline/solver_session.c src/pipeline/solver_session.h \
	src/pipeline/stream_device.c \
	src/pipeline/trial.c src/pipeline/trial.h \
	src/matrix/cusolvermp.c src/matrix/cusolvermp.h \
	src/matrix/grading.c src/matrix/grading.h \
	src/matrix/matrix.c src/matrix/matrix.h \
	src/matrix/panels.c src/matrix/panels.h \
	src/matrix/scaling.c src/matrix/scaling.h \
	src/matrix/shared_upload.c src/matrix/shared_upload.h \
	src/matrix/tiling.c src/matrix/tiling.h \
	src/engine/band.c src/engine/band.h \
	src/engine/geadd.c src/engine/geadd.h \
	src/engine/gebrd.c src/engine/gebrd.h \
	src/engine/gemm.c src/engine/gemm.h \
	src/engine/gemm_jobs.c src/engine/gemm_jobs.h \
	src/engine/gemm_resident.c \
	src/engine/geqrf.c src/engine/geqrf.h \
	src/engine/gesvd.c src/engine/gesvd.h \
	src/engine/getrf.c \
	src/engine/getri.c \
	src/engine/getrs.c src/engine/lu.h \
	src/engine/he2hb.c src/engine/he2hb.h \
	src/engine/heev.c src/engine/heev.h \
	src/engine/heev_2stage.c src/engine/heev_2stage.h \
	src/engine/heev_graded.c src/engine/heev_graded.h \
	src/engine/hegst.c src/engine/hegst.h \
	src/engine/locality.c src/engine/locality.h \
	src/engine/matmul/epilogue.c \
	src/engine/matmul/local.c src/engine/matmul/local.h \
	src/engine/matmul/matmul.c src/engine/matmul/matmul.h \
	src/engine/matmul/run.h \
	src/engine/matmul/scales.c \
	src/engine/matmul/tiles.c \
	src/engine/ordering.c src/engine/ordering.h \
	src/engine/planner.c src/engine/planner.h \
	src/engine/potrf.c src/engine/potrf.h \
	src/engine/reflectors.c src/engine/reflectors.h \
	src/engine/stedc.c src/engine/stedc.h \
	src/engine/trsm.c src/engine/trsm.h \
	src/engine/trtri.c src/engine/trtri.h \
	src/engine/vector.c src/engine/vector.h \
	src/interpose/blacs.h \
	src/interpose/hidden_mpi.c \
	src/interpose/next.c src/interpose/next.h \
	src/interpose/program.c src/interpose/program.h \
	src/interpose/stub.c src/interpose/stub.h \
	src/policy/cost.c src/policy/cost.h \
	src/policy/serial_cost.c \
	src/policy/workload.h \
	src/call/actuals.c src/call/actuals.h \
	src/call/agreement.c \
	src/call/arguments.c src/call/arguments.h \
	src/call/call.c src/call/call.h \
	src/call/choice.c src/call/choice.h \
	src/call/descriptor.c src/call/descriptor.h \
	src/call/inspection.c \
	src/call/journal.c src/call/journal.h \
	src/call/notes.c src/call/notes.h \
	src/call/overlap.c \
	src/call/roll_call.c src/call/roll_call.h \
	src/call/serial.c \
	src/call/venue.c \
	src/routines/cholesky.c \
	src/routines/copies.c \
	src/routines/eigen.c \
	src/routines/level3.c \
	src/routines/lu.c \
	src/routines/matmul.c \
	src/routines/placement.c src/routines/placement.h \
	src/routines/proof.c src/routines/proof.h \
	src/routines/qr.c \
	src/routines/routines.h \
	src/routines/sums.c \
	src/routines/svd.c \
	src/routines/triangular.c \
	src/api/attributes.c \
	src/api/bands.c \
	src/api/batches.c \
	src/api/candidates.c \
	src/api/copies.c \
	src/api/errors.c \
	src/api/fortran.c src/api/fortran.h \
	src/api/handle.c \
	src/api/indices.c \
	src/api/info.c \
	src/api/layouts.c \
	src/api/lifetime.c \
	src/api/matmul.c \
	src/api/objects.h \
	src/api/operation.c src/api/operation.h \
	src/api/series.c src/api/series.h \
	src/api/standard.c \
	src/api/vectors.c \
	src/shim/driver.c src/shim/driver.h \
	src/shim/entry.c src/shim/entry.h \
	src/shim/work_arrays.c src/shim/work_arrays.h

# What names ScaLAPACK's symbols, or finds the modules, is compiled again for the static archive.
noinst_LTLIBRARIES += libinterposed.la libwrapped.la
libwrapped_la_SOURCES = \
	src/support/bypass.c \
	src/support/module.c \
	src/interpose/blacs.c \
	src/shim/descinit.c \
	src/shim/eigen.c \
	src/shim/grids.c \
	src/shim/pblas.c \
	src/shim/qr.c \
	src/shim/redistribution.c \
	src/shim/solvers.c \
	src/interpose/spelling.c src/interpose/spelling.h \
	src/shim/svd.c
libinterposed_la_SOURCES = $(libwrapped_la_SOURCES) \
	src/shim/cosma.c \
	src/shim/elpa/entries.c \
	src/shim/elpa/library.c src/shim/elpa/library.h \
	src/shim/elpa/options.c src/shim/elpa/options.h \
	src/shim/elpa/routines.c src/shim/elpa/routines.h \
	src/shim/lapack/cblas.c \
	src/shim/lapack/entry.c \
	src/shim/lapack/lapack_call.h \
	src/shim/lapack/request.h \
	src/shim/lapack/rules.c
libwrapped_la_CPPFLAGS = $(AM_CPPFLAGS) -DSCALIFT_WRAP

lib_LTLIBRARIES = libscalift.la
include_HEADERS = src/api/scalift.h
libscalift_la_SOURCES =
libscalift_la_LIBADD = libcore.la libinterposed.la
libscalift_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(srcdir)/packaging/exports.map
EXTRA_libscalift_la_DEPENDENCIES = packaging/exports.map

# The names of BLAS and LAPACK. It exports nothing else, and must not load MPI, which the compiler's wrapper adds.
lib_LTLIBRARIES += libscalift-blas.la
libscalift_blas_la_SOURCES = \
	src/gate/gate.c src/gate/gate.h \
	src/gate/libraries.c \
	src/gate/names.c \
	src/interpose/next.c \
	src/interpose/stub.c \
	src/support/clock.c \
	src/support/launcher.c \
	src/support/loaded.c \
	src/support/log.c \
	src/support/misspelling.c \
	src/support/module.c \
	src/support/settings.c \
	src/support/status.c
libscalift_blas_la_CPPFLAGS = $(AM_CPPFLAGS) -DOWN_NAME='"scalift_blas_face"'
libscalift_blas_la_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden
libscalift_blas_la_LDFLAGS = -version-info 0:0:0 -Wl,--as-needed

# The modules lie beside the library, which finds them there.
MODULE_LDFLAGS = -module -avoid-version -export-symbols-regex '^scalift_'

lib_LTLIBRARIES += libscalift-host.la
libscalift_host_la_SOURCES = \
	src/device/host/backend.c \
	src/device/host/blas.c \
	src/device/host/confinement.c \
	src/device/host/device_comm.c \
	src/device/host/cusolvermp.c \
	src/device/host/eigen.c \
	src/device/host/host.h \
	src/device/host/products.c \
	src/device/host/solver.c \
	src/device/host/transform.c \
	src/device/host/vector.c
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
	$(KERNELS) $(KERNEL_INCLUDES)
KERNELS = \
	kernels/apply_bulges.cu \
	kernels/chase.cu \
	kernels/copy_band.cu \
	kernels/map.cu \
	kernels/merge.cu \
	kernels/panel_qr.cu \
	kernels/permute.cu \
	kernels/pivots.cu \
	kernels/reflector.cu \
	kernels/substitute.cu \
	kernels/transform.cu
KERNEL_INCLUDES = kernels/instructions.cuh kernels/kernels.h kernels/number.cuh kernels/warp.cuh
if HAVE_NCCL
libscalift_cuda_la_SOURCES += src/device/cuda/nccl.c
endif
if HAVE_CUSOLVERMP
libscalift_cuda_la_SOURCES += src/device/cuda/cusolvermp.c
endif
libscalift_cuda_la_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/kernels $(CUDA_CPPFLAGS) $(HWLOC_CFLAGS)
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

# It must not load MPI, which the compiler's wrapper adds.
scalift_run_SOURCES = src/tools/run.c
scalift_run_CPPFLAGS = $(AM_CPPFLAGS) -DBIN_TO_LIB="\"$(call relative,$(bindir),$(libdir))\""
scalift_run_LDFLAGS = -Wl,--as-needed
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
dist_doc_DATA = docs/fortran.md docs/lapack.md docs/matmul.md docs/native.md docs/routines.md docs/settings.md docs/troubleshooting.md docs/using.md

CLEANFILES =
EXTRA_DIST = README README.md docs .clang-format .clang-tidy build-aux/build build-aux/install-packages build-aux/lint \
	examples/CMakeLists.txt examples/preloaded.c examples/quickstart

include build-aux/cuda.am
include build-aux/headers.am
include fortran/fortran.am
include packaging/packaging.am
include testing/tests.am
