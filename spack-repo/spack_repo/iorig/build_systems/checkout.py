"""Sources that come from the checkout which holds this repository, not from a download.

Spack hashes recipes and archives, but not files lying beside them. So a recipe makes the digest of
its sources the value of a variant, and an edit gives the package a new hash.
"""

import hashlib
import os
import shutil
from pathlib import Path

from spack.package import InstallError, variant

CHECKOUT = Path(__file__).resolve().parents[4]

# What using the checkout leaves in it. A lock must not count, or saving one would outdate it.
_LEFTOVER_FOLDERS = ("__pycache__", "build")
_LEFTOVER_SUFFIXES = (".lock", ".sif", ".swp", "~")


def _files_under(folder):
    for parent, folders, names in os.walk(str(folder)):
        folders[:] = [f for f in folders if not f.startswith(".") and f not in _LEFTOVER_FOLDERS]
        for name in names:
            if not name.endswith(_LEFTOVER_SUFFIXES):
                yield Path(parent, name)


class CheckoutSources:
    """Some files and folders, named relative to the top of the checkout."""

    def __init__(self, *names):
        self.names = names

    def files(self):
        found = []
        for name in self.names:
            path = CHECKOUT / name
            found.extend([path] if path.is_file() else _files_under(path))
        return sorted(path.relative_to(CHECKOUT) for path in found)

    def digest(self):
        whole = hashlib.sha256()
        for name in self.files():
            whole.update(os.fsencode(name) + b"\0")
            whole.update(hashlib.sha256((CHECKOUT / name).read_bytes()).digest())
        return whole.hexdigest()[:16]

    def declare_variant(self, when=None):
        """Called in a recipe's class body, like a directive."""
        digest = self.digest()
        variant(
            "sources",
            default=digest,
            values=(digest,),
            when=when,
            description="Digest of the files taken from the iorig checkout",
        )

    def check_unchanged(self, spec):
        locked, current = spec.variants["sources"].value, self.digest()
        if locked != current:
            raise InstallError(
                f"the files of {spec.name} in {CHECKOUT} have changed since it was concretized "
                f"(sources={locked}, now {current}). Run `spack concretize --force`, or check out "
                "the commit that this lock was made from."
            )

    def stage(self, package):
        """Copies the files to where an archive would have been unpacked."""
        self.check_unchanged(package.spec)
        for name in self.files():
            target = Path(package.stage.source_path, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(str(CHECKOUT / name), str(target))
