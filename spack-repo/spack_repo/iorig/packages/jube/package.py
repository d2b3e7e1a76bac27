from spack_repo.builtin.packages.jube.package import Jube as BuiltinJube

from spack.package import *


class Jube(BuiltinJube):
    """The JUBE benchmarking environment, with an include path that leads to its templates."""

    def setup_run_environment(self, env):
        # The builtin recipe names PREFIX/platform, which is not where they are installed.
        manager = self.spec.variants["resource_manager"].value
        if manager != "none":
            env.prepend_path("JUBE_INCLUDE_PATH", self.prefix.share.jube.platform.join(manager))
