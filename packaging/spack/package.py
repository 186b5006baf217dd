"""Spack's recipe for Scalift, which builds from a tarball made by `make dist`."""

import os

from spack.package import conflicts, depends_on, license, variant, version

try:
    from spack_repo.builtin.build_systems.autotools import AutotoolsPackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
except ImportError:  # Before 1.0, the build systems are part of Spack itself.
    from spack.package import AutotoolsPackage, CudaPackage


class Scalift(AutotoolsPackage, CudaPackage):
    """Runs unmodified ScaLAPACK programs on NVIDIA GPUs."""

    url = f"file://{os.getcwd()}/scalift-0.3.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")

    version("0.3.0")

    variant("cuda", default=True, description="Use NVIDIA GPUs")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("nccl", default=False, when="+cuda", description="Pass data between GPUs with NCCL")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("pkgconfig", type="build")
    depends_on("mpi@3:")  # for the tools; the library calls the MPI that a program has started
    depends_on("blas")
    depends_on("lapack")
    depends_on("scalapack")
    depends_on("cuda@12:", when="+cuda")
    depends_on("hwloc@2:", when="+cuda")
    depends_on("nccl@2.14:", when="+nccl")

    conflicts("^openblas+ilp64", msg="Build with 32-bit integers; programs may have 64")
    conflicts("^intel-oneapi-mkl+ilp64", msg="Build with 32-bit integers; programs may have 64")

    def configure_args(self) -> list[str]:
        spec = self.spec
        lapack = spec["lapack"].libs + spec["blas"].libs
        args = [
            f"CC={spec['mpi'].mpicc}",
            f"FC={spec['mpi'].mpifc}" if spec.satisfies("+fortran") else "--disable-fortran",
            f"LAPACK_LIBS={lapack.ld_flags}",
            f"SCALAPACK_LIBS={(spec['scalapack'].libs + lapack).ld_flags}",
        ]
        if spec.satisfies("~cuda"):
            return [*args, "--without-cuda"]
        architectures = ",".join(spec.variants["cuda_arch"].value).replace("none", "all")
        return [*args, f"--with-cuda={spec['cuda'].prefix}", f"--with-cuda-arch={architectures}"]
