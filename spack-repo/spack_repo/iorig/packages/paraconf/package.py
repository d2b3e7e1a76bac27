from spack_repo.builtin.packages.paraconf.package import Paraconf as BuiltinParaconf

from spack.package import *


class Paraconf(BuiltinParaconf):
    """Paraconf queries a YAML tree. This recipe keeps 0.4 buildable, for PDI 0.5."""

    # Restated without `deprecated`, for which Spack refuses to download it.
    version("0.4.16", sha256=BuiltinParaconf.versions[Version("0.4.16")]["sha256"])

    def cmake_args(self):
        args = super().cmake_args()
        # The builtin recipe passes only the names that later releases gave to these options.
        # Both default to on, and Fortran then fails for want of a compiler.
        if self.spec.satisfies("@:0"):
            args.append(self.define_from_variant("BUILD_FORTRAN", "fortran"))
            args.append(self.define_from_variant("BUILD_TESTING", "tests"))
        return args
