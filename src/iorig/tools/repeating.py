"""The command that repeats a run."""

import shlex
from pathlib import Path

from iorig.model.rundir import RunDirectory
from iorig.planning.catalogue import PLATFORM_FILE, find_site, shipped_sites
from iorig.planning.sources import SITE_FOLDER


def repeat_command(run: RunDirectory, *, inside: bool = False) -> str:
    """`inside` is for a shell in the run directory, and stays right when that is moved."""
    manifest = run.manifest()
    folder = Path() if inside else run.path.resolve()
    out = Path("../repeated") if inside else folder.with_name(f"{folder.name}-repeated")
    if manifest.imported_from:
        return shlex.join(["iorig", "import", *manifest.imported_from, "--out", str(out)])
    # The rest comes from the run directory. These belong to the machine, and do not.
    settings, own = manifest.settings, manifest.recipe_overrides
    words = ["--site", _shipped_site(run) or str(folder / run.inputs.name / SITE_FOLDER)]
    for name, value in settings.overrides.items():
        words += ["--set", f"{name}={value}"] * (name not in own)
    for option, path in (("--scratch", settings.scratch), ("--image", settings.image)):
        words += [option, path] * bool(path)
    return shlex.join(["iorig", "run", str(folder), *words, "--out", str(out)])


def _shipped_site(run: RunDirectory) -> str:
    """A user's edited copy may have the name of a shipped site."""
    name, stored = run.manifest().site.name, run.inputs / SITE_FOLDER / PLATFORM_FILE
    if not stored.is_file():
        return name
    if name not in shipped_sites():
        return ""
    return name if stored.read_bytes() == (find_site(name) / PLATFORM_FILE).read_bytes() else ""
