from spack_repo.builtin.build_systems.python import PythonPackage
from spack_repo.iorig.build_systems.checkout import CheckoutSources

from spack.package import *

# What the wheel carries: see CMakeLists.txt.
SOURCES = CheckoutSources(
    "CMakeLists.txt",
    "LICENSE",
    "README.md",
    "pyproject.toml",
    "containers",
    "environments",
    "native",
    "recipes",
    "scripts",
    "sites",
    "slurm-testbed",
    "spack-repo",
    "src",
)


class Iorig(PythonPackage):
    """The iorig command, which plans, runs and judges parallel I/O benchmarks. It is built from the
    checkout that holds this recipe."""

    has_code = False

    license("BSD-3-Clause")

    version("0.1.0")

    variant("report", default=True, description="Draw the report's page and figures")
    SOURCES.declare_variant()

    with default_args(type="build"):
        depends_on("cmake@3.18:")
        depends_on("gmake")
        depends_on("py-scikit-build-core@0.10:")

    with default_args(type=("build", "run")):
        depends_on("python@3.10:")

    with default_args(type="run"):
        depends_on("iorig-native")
        depends_on("jube@2.5:")
        depends_on("py-jinja2@3.1:")
        depends_on("py-msgspec@0.18:")
        depends_on("py-psutil@5.9:")
        depends_on("py-rich@13:")
        depends_on("py-typer@0.16:")
        depends_on("py-matplotlib@3.7:", when="+report")

    # The rest import the optional libraries.
    import_modules = ["iorig", "iorig.cli"]

    def do_stage(self, mirror_only=False):
        super().do_stage(mirror_only)
        SOURCES.stage(self)

    def config_settings(self, spec, prefix):
        return {"cmake.define.IORIG_ENGINE": "OFF"}
