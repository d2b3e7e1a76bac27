import os
from copy import copy as shallow_copy
from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.packages.pdi.package import Pdi as BuiltinPdi

from spack.package import *
from spack.util.git import get_commit_sha
from spack.variant import SingleValuedVariant

# Written by scripts/pin-pdi.sh, since no checksum or commit of 0.5.1 is published. It holds the
# checksum, and then the archive's address unless that is the recipe's own.
RECORDED_CHECKSUM = Path(__file__).with_name("pdi-0.5.1.sha256")


# Not a subclass of the builtin recipe, whose dependencies hold for every version and rule 0.5 out.
class Pdi(CMakePackage):
    """The PDI Data Interface lets a simulation expose its buffers, and a YAML file decide what is
    done with them. Release 0.5.1 holds its plugins; from 1.0 on they are the pdiplugin packages."""

    homepage = "https://pdi.dev"
    git = "https://gitlab.maisondelasimulation.fr/pdidev/pdi.git"
    url = "https://gitlab.maisondelasimulation.fr/pdidev/pdi/-/archive/0.5.1/pdi-0.5.1.tar.bz2"
    # Tried for 0.5.1 when its old host fails. Commits and archives may differ between the two.
    second_git = "https://github.com/pdidev/pdi.git"

    license("BSD-3-Clause")

    for number, source in BuiltinPdi.versions.items():
        version(str(number), **({"git": BuiltinPdi.git} if "branch" in source else {}), **source)

    if RECORDED_CHECKSUM.exists():
        checksum, url = [*RECORDED_CHECKSUM.read_text().split(), url][:2]
        version("0.5.1", sha256=checksum)
    else:
        version("0.5.1", tag="0.5.1")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("pkgconfig", type="build")

    with when("@:0"):
        variant("hdf5", default=False, description="Build the decl_hdf5 plugin")
        variant("mpi", default=False, description="Build the mpi plugin")

        # CMake 4 refuses the old projects that it bundles and depends on.
        depends_on("cmake@3.10:3", type="build")
        # Whatever the variants: its CMake package demands MPI, and each plugin is built against it.
        depends_on("mpi")
        depends_on("libyaml")
        depends_on("paraconf@0.4 +shared", type=("link", "run"))
        # It calls logger::clone, which came with 1.2. Those with an external fmt are unproven.
        depends_on("spdlog@1.2.1")

    # Its decl_hdf5 plugin predates the interface changes of HDF5 1.12.
    depends_on("hdf5@1.8:1.10 +mpi", when="@:0 +hdf5")
    conflicts("~mpi", when="@:0 +hdf5", msg="decl_hdf5 takes communicators from the mpi plugin")

    # As in the builtin recipe. A test compares the two.
    with when("@1:"):
        variant("benchs", default=False, description="Build benchmarks")
        variant("docs", default=False, description="Build documentation")
        variant("fortran", default=True, description="Enable Fortran support")
        variant("python", default=True, description="Enable Python support")
        variant("tests", default=False, description="Build tests")

        depends_on("fortran", type="build", when="+fortran")
        depends_on("paraconf@1: +shared", type=("link", "run"))
        depends_on("paraconf +fortran", type=("link", "run"), when="+fortran")
        depends_on("py-setuptools", when="@1.8.3: +python ^python@3.12:")
        depends_on("python@3:3.11.9", type=("build", "link", "run"), when="@:1.8.2 +python")
        depends_on("cmake@3.16.3:", type="build")
        depends_on("doxygen@1.8.17:", type="build", when="+docs")
        depends_on("python@3.8.2:3", type=("build", "link", "run"), when="+python")
        depends_on("py-pybind11@2.4.3:2", type="link", when="+python")
        depends_on("py-numpy@1.17.4:2", type="run", when="+python")
        depends_on("spdlog@1.5:1", type="link")

    with when("@1.10.0:"):
        depends_on("cmake@3.22.1:", type="build")
        depends_on("doxygen@1.9.1:", type="build", when="+docs")
        depends_on("python@3.10.6:3", type=("build", "link", "run"), when="+python")
        depends_on("py-pybind11@2.9.1:2", type="link", when="+python")
        depends_on("py-numpy@1.21.5:2", type="run", when="+python")
        depends_on("spdlog@1.9.2:1", type="link")

    def url_for_version(self, version):
        return self.url if version < Version("1") else BuiltinPdi.version_url(version)

    # Spack takes several addresses for an archive but only one for a repository, so these two
    # methods add the second: to find the tag's commit for the lock, and then to fetch it.
    @classmethod
    def _resolve_git_provenance(cls, spec):
        super()._resolve_git_provenance(spec)
        if spec.satisfies("@=0.5.1") and "commit" not in spec.variants and not spec.is_develop:
            commit = get_commit_sha(cls.second_git, "0.5.1")
            if commit:
                spec.variants["commit"] = SingleValuedVariant("commit", commit)

    def _download_search(self):
        if not (self.spec.satisfies("@=0.5.1") and self.needs_commit(self.version)):
            return super()._download_search()
        second = shallow_copy(self.fetcher)
        second.url = self.second_git
        return [second]

    @property
    def root_cmakelists_dir(self):
        return self.stage.source_path if self.spec.satisfies("@:0") else "pdi"

    @when("@1:")
    def patch(self):
        BuiltinPdi.patch(self)

    def flag_handler(self, name, flags):
        if name == "cxxflags" and self.spec.satisfies("@:0"):
            # Its headers use uint8_t and std::function, counting on other headers to declare them.
            flags += ["-include", "cstdint", "-include", "functional"]
            # Two error paths hand a std::string to printf, which only GCC lets through.
            if not self.spec.satisfies("%cxx=gcc"):
                flags.append("-Wno-error=non-pod-varargs")
        return flags, None, None

    def cmake_args(self):
        if self.spec.satisfies("@1:"):
            return BuiltinPdi.cmake_args(self)
        unwanted = (
            "BUILD_CFG_VALIDATOR",  # needs distutils, which Python 3.12 removed
            "BUILD_DECL_SION_PLUGIN",
            "BUILD_DOCUMENTATION",
            "BUILD_FLOWVR_PLUGIN",
            "BUILD_FTI_PLUGIN",
            "BUILD_TESTING",  # this and Fortran would use bundled copies, whatever USE_DEFAULT says
            "ENABLE_FORTRAN",
            "ENABLE_PYTHON",
            "ENABLE_UNSTABLE",
        )
        return [
            *(self.define(option, False) for option in unwanted),
            self.define_from_variant("BUILD_DECL_HDF5_PLUGIN", "hdf5"),
            self.define_from_variant("BUILD_MPI_PLUGIN", "mpi"),
            self.define("BUILD_SHARED_LIBS", True),
            # In some copies of the source, the bundled libraries fail to configure.
            self.define("USE_DEFAULT", "SYSTEM"),
            # Its sub-projects would each choose between lib and lib64.
            self.define("CMAKE_INSTALL_LIBDIR", "lib"),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx),
            self.define("MPI_CXX_SKIP_MPICXX", True),
        ]

    @property
    def plugin_links(self):
        """A folder with only the plugins. In a view, `lib` would shadow the system's libraries."""
        return Path(self.prefix.lib, "pdi-plugins")

    @run_after("install", when="@:0")
    def link_plugins(self):
        plugins = [path.name for path in Path(self.prefix.lib).glob("libpdi_*_plugin.so")]
        for name, when in {"user_code": "@:0", "decl_hdf5": "+hdf5", "mpi": "+mpi"}.items():
            if self.spec.satisfies(when) and f"libpdi_{name}_plugin.so" not in plugins:
                raise InstallError(f"PDI's {name} plugin was not installed in {self.prefix.lib}")
        self.plugin_links.mkdir()
        for name in plugins:
            (self.plugin_links / name).symlink_to(Path(os.pardir, name))

    def setup_run_environment(self, env):
        # 0.5 loads a plugin by its bare file name, and knows nothing of PDI_PLUGIN_PATH.
        if self.spec.satisfies("@:0"):
            env.prepend_path("LD_LIBRARY_PATH", str(self.plugin_links))
