from spack_repo.builtin.packages.spdlog.package import Spdlog as BuiltinSpdlog

from spack.package import *


class Spdlog(BuiltinSpdlog):
    """A C++ logging library. This recipe keeps 1.2.1 buildable, for PDI 0.5."""

    # CMake 4 refuses a project that asks for less than 3.5.
    depends_on("cmake@:3", type="build", when="@:1.3")

    def cmake_args(self):
        args = super().cmake_args()
        # These releases are only headers. The builtin recipe leaves their extras on, and code of
        # that age need not compile with today's compilers and glibc.
        if self.spec.satisfies("@:1.3"):
            args.append(self.define("BUILD_TESTING", False))
            for extra in ("BENCH", "EXAMPLES", "TESTING", "TESTS"):
                args.append(self.define(f"SPDLOG_BUILD_{extra}", False))
        return args
