from spack_repo.builtin.packages.py_typer.package import PyTyper as BuiltinPyTyper

from spack.package import *


class PyTyper(BuiltinPyTyper):
    """Command lines from type hints. The builtin releases predate Click 8.2 and fail with it."""

    version("0.20.1", sha256="68585eb1b01203689c4199bc440d6be616f0851e9f0eb41e4a778845c5a0fd5b")

    depends_on("python@3.8:", type=("build", "run"), when="@0.20:")
