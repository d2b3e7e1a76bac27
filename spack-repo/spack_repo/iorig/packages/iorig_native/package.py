from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.iorig.build_systems.checkout import CheckoutSources

from spack.package import *

SOURCES = CheckoutSources("native")


class IorigNative(CMakePackage):
    """The C part of iorig: the built-in engines iorig-bench and iorig-mdbench, and the
    placement and aggregation libraries. It is built from the checkout that holds
    this recipe."""

    has_code = False

    license("BSD-3-Clause")

    version("0.1.0")

    variant(
        "hdf5", default=True, description="Give the built-in engine `-a HDF5` and `-a H5REOPEN`"
    )
    variant("pnetcdf", default=True, description="Give the built-in engine `-a NCMPI`")
    variant("adios2", default=False, description="Give the built-in engine `-a ADIOS2`")
    variant("pdi", default=False, description="Link the real PDI in place of the stand-in")
    SOURCES.declare_variant()

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    # The launcher has to be on the PATH of whoever loads this package.
    depends_on("mpi", type=("build", "link", "run"))
    depends_on("libyaml")
    depends_on("hdf5 +mpi", when="+hdf5")
    depends_on("parallel-netcdf", when="+pnetcdf")
    # The backend loads it at run time. Spack's recipe has +shared only with +pic.
    depends_on("adios2@2.9: +mpi +pic +shared", when="+adios2")

    with when("+pdi"):
        depends_on("paraconf")
        depends_on("pdi", type=("link", "run"))
        depends_on("pdiplugin-user-code", type=("link", "run"), when="^pdi@1:")

    # The plugins that recipes/pdi-hdf5.yml names.
    with when("+pdi +hdf5"), default_args(type=("link", "run")):
        depends_on("pdiplugin-decl-hdf5 +mpi", when="^pdi@1:")
        depends_on("pdiplugin-mpi", when="^pdi@1:")
    conflicts("^pdi@:0 ~hdf5", when="+pdi +hdf5", msg="PDI 0.5 has decl_hdf5 only with +hdf5")

    root_cmakelists_dir = "native"
    sanity_check_is_file = ["bin/iorig-bench", "bin/iorig-mdbench"]

    def do_stage(self, mirror_only=False):
        super().do_stage(mirror_only)
        SOURCES.stage(self)

    def cmake_args(self):
        return [
            self.define_from_variant("IORIG_HDF5", "hdf5"),
            self.define_from_variant("IORIG_PNETCDF", "pnetcdf"),
            self.define_from_variant("IORIG_ADIOS2", "adios2"),
            self.define_from_variant("IORIG_PDI", "pdi"),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
        ]
