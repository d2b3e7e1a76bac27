from pathlib import Path

from spack_repo.builtin.packages.ior.package import Ior as BuiltinIor
from spack_repo.iorig.build_systems.checkout import CHECKOUT, CheckoutSources

from spack.package import *

from .registration import RegistrationError, backend_names, register, repair_ncmpi

BACKENDS = "native/ior-backends"
# Spack hashes only this file's class, so the rest of this folder goes into the digest.
SOURCES = CheckoutSources(BACKENDS, "spack-repo/spack_repo/iorig/packages/ior")

# Backends that need a library, by the variant that supplies it. The rest are always compiled in.
BACKEND_VARIANTS = {"ADIOS2": "+adios2", "H5REOPEN": "+hdf5", "PDI": "+pdi"}

# The backends are written against this release's interface, which 4.0 replaced.
EXTENDED = "@=3.3.0"

# Lets Open MPI 4 and 5 start two ranks as root and on one core, as in a container.
TWO_RANKS_ANYWHERE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}

BLOCK = 1 << 20


class Ior(BuiltinIor):
    """The IOR parallel file system benchmark. Release 3.3.0 is built with iorig's backends, among
    them one that writes through PDI."""

    variant("pdi", default=False, when=EXTENDED, description="Add the backend `-a PDI`")
    variant("adios2", default=False, when=EXTENDED, description="Add the backend `-a ADIOS2`")
    SOURCES.declare_variant(when=EXTENDED)

    # The launcher has to be on the PATH of whoever loads ior.
    depends_on("mpi", type=("build", "link", "run"))
    # IOR links -lz beside -lhdf5.
    depends_on("zlib-api", when="+hdf5")
    # The backend loads it at run time. Spack's recipe has +shared only with +pic.
    depends_on("adios2@2.9: +mpi +pic +shared", when=f"{EXTENDED} +adios2")

    with when(f"{EXTENDED} +pdi"):
        # PDI's header includes paraconf's, which includes libyaml's.
        depends_on("paraconf")
        depends_on("libyaml")
        # As a build dependency too, so that the install-time test finds the plugin.
        depends_on("pdi", type=("build", "link", "run"))
        # As a link dependency, the plugin is on the run path and needs no variable to be found.
        depends_on("pdiplugin-user-code", type=("build", "link", "run"), when="^pdi@1:")

    # The plugins that recipes/pdi-hdf5.yml names.
    with when(f"{EXTENDED} +pdi +hdf5"), default_args(type=("build", "link", "run")):
        depends_on("pdiplugin-decl-hdf5 +mpi", when="^pdi@1:")
        depends_on("pdiplugin-mpi", when="^pdi@1:")
    conflicts("^pdi@:0 ~hdf5", when="+pdi +hdf5", msg="PDI 0.5 has decl_hdf5 only with +hdf5")

    conflicts("^hdf5@2:", when="@:3 +hdf5", msg="IOR 3 takes HDF5 2.0 for a release before 1.6")

    @when(EXTENDED)
    def patch(self):
        SOURCES.check_unchanged(self.spec)
        names = [
            name
            for name in backend_names(CHECKOUT / BACKENDS)
            if self.spec.satisfies(BACKEND_VARIANTS.get(name, EXTENDED))
        ]
        tree = Path(self.stage.source_path)
        try:
            register(tree, CHECKOUT / BACKENDS, names)
        except RegistrationError as error:
            raise InstallError(
                f"cannot add iorig's backends to IOR: {error}. Nothing was changed. If the source "
                f"is IOR 3.3.0, correct the edit in {Path(self.package_dir, 'registration.py')}."
            ) from error
        if self.spec.satisfies("+ncmpi"):
            repair_ncmpi(tree)

    def configure_args(self):
        args = super().configure_args()
        if not self.spec.satisfies(EXTENDED):
            return args

        # With +hdf5 the builtin recipe puts a macro in CFLAGS, displacing the default -O2.
        args = [arg for arg in args if not arg.startswith("CFLAGS=")]
        # IOR calls through unprototyped function pointers, which C23, GCC 15's default, forbids.
        args.append("CFLAGS=-g -O2 -std=gnu11")
        # Left unset, this option puts /lib first on the run path.
        args.append("--without-cart")

        cppflags = ["-DH5_USE_16_API"] if self.spec.satisfies("+hdf5") else []
        ldflags = []
        # IOR links PnetCDF into its own programs, but not into those of `make check`.
        libs = ["-lpnetcdf"] if self.spec.satisfies("+ncmpi") else []
        if self.spec.satisfies("+pdi"):
            cppflags += [f"-I{self.spec[n].prefix.include}" for n in ("pdi", "paraconf", "libyaml")]
            libraries = self.spec["pdi"].libs + self.spec["paraconf"].libs
            # PDI's user_code plugin looks the backend's function up in the executable.
            ldflags += ["-rdynamic", libraries.search_flags]
            libs += ["-lpdi", "-lparaconf"]
        if self.spec.satisfies("+adios2"):
            prefix = self.spec["adios2"].prefix
            cppflags.append(f"-I{prefix.include}")
            folders = find_libraries("libadios2_c_mpi", prefix, recursive=True).directories
            ldflags += [f"-Wl,-rpath,{folder}" for folder in folders]
            libs += ["-ldl", "-lpthread"]
        flags = {"CPPFLAGS": cppflags, "LDFLAGS": ldflags, "LIBS": libs}
        return args + [f"{name}={' '.join(words)}" for name, words in flags.items() if words]

    @run_after("install", when=f"{EXTENDED} +pdi")
    @on_package_attributes(run_tests=True)
    def check_pdi_backend(self):
        self.test_pdi_backend()

    @run_after("install", when=f"{EXTENDED} +pdi +hdf5")
    @on_package_attributes(run_tests=True)
    def check_pdi_hdf5(self):
        self.test_pdi_hdf5()

    @run_after("install", when=f"{EXTENDED} +adios2")
    @on_package_attributes(run_tests=True)
    def check_adios2_backend(self):
        self.test_adios2_backend()

    def verify(self, api, file, flags, *options):
        """Two segments of 1 MiB on each of two ranks, checked as they are read. The file stays."""
        mpiexec = which("mpiexec", path=self.spec["mpi"].prefix.bin)
        if not mpiexec:
            raise SkipTest("this MPI has no mpiexec: run `iorig doctor --selftest` in a job")
        for name, value in TWO_RANKS_ANYWHERE.items():
            mpiexec.add_default_env(name, value)

        words = f"-a {api} {flags} -r -R -l o -G 271828 -k -b {BLOCK} -t 256k -s 2".split()
        words += [*options, "-o", str(file)]
        output = mpiexec("-n", "2", self.prefix.bin.ior, *words, output=str, error=str)
        print(output)
        # The exit status is no proof: it wraps to 0 at 128 data errors, and ignores warnings.
        if "WARNING" in output:
            raise InstallError("IOR warned of wrong data or of a flag that it dropped")
        check_outputs([r"Max Read:"], output)

    def test_adios2_backend(self):
        """write a dataset through ADIOS2 on two ranks, read it back, and count its subfiles"""
        if not self.spec.satisfies("+adios2"):
            raise SkipTest("needs +adios2")
        dataset = Path("adios2-check.bp").absolute()
        self.verify("ADIOS2", dataset, "-w -W -e")
        subfiles = sorted(path.name for path in dataset.glob("data.*"))
        remove_linked_tree(str(dataset))
        if subfiles != ["data.0", "data.1"]:
            raise InstallError(f"two ranks wrote the subfiles {subfiles}, not one each")

    def test_pdi_backend(self):
        """write a file through PDI on two ranks, read it back, and look at it without PDI"""
        if not self.spec.satisfies("+pdi"):
            raise SkipTest("needs +pdi")
        file = Path("pdi-check.dat").absolute()
        self.verify("PDI", file, "-w -W -e")

        # IOR puts the writer's rank in the upper half of a block's first word.
        words = memoryview(file.read_bytes()).cast("Q")
        file.unlink()
        writers = [word >> 32 for word in words[:: BLOCK // words.itemsize]]
        if writers != [0, 1, 0, 1]:
            raise InstallError(f"the blocks were written by ranks {writers}, not 0, 1, 0, 1")

    def test_pdi_hdf5(self):
        """write a file through decl_hdf5 on two ranks, and verify it with HDF5 alone"""
        if not self.spec.satisfies("+pdi +hdf5"):
            raise SkipTest("needs +pdi +hdf5")
        file, specification = Path("pdi-check.h5").absolute(), CHECKOUT / "recipes/pdi-hdf5.yml"
        self.verify("PDI", file, "-w -W -c", f"--pdi.config={specification}")
        self.verify("H5REOPEN", file, "-c")
        file.unlink()
