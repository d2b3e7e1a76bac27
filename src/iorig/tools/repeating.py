"""The command that repeats a run."""

import shlex
from pathlib import Path

from iorig.model.rundir import RunDirectory
from iorig.planning.catalogue import PLATFORM_FILE, find_site, shipped_sites
from iorig.planning.sources import SITE_FOLDER

IMAGE_FILE, TESTBED = "image.sif", "testbed"


def repeat_command(run: RunDirectory, *, inside: bool = False, anywhere: bool = False) -> str:
    """`inside` is for a shell in the run directory, and stays right when that is moved.

    `anywhere` leaves out what belongs to the machine on which it ran.
    """
    manifest = run.manifest()
    folder = Path() if inside else run.path.resolve()
    out = Path("../repeated") if inside else folder.with_name(f"{folder.name}-repeated")
    if manifest.imported_from:
        return shlex.join(["iorig", "import", *manifest.imported_from, "--out", str(out)])
    if anywhere or manifest.anonymous:
        options = ["--image", IMAGE_FILE] * bool(manifest.settings.image)
        options += ["--site", TESTBED] * on_the_testbed(run)
    else:
        options = _of_the_machine(run, folder)
    return shlex.join(["iorig", "run", str(folder), *options, "--out", str(out)])


def on_the_testbed(run: RunDirectory) -> bool:
    """That is a cluster which anyone can have."""
    return run.manifest().site.name == TESTBED


def _of_the_machine(run: RunDirectory, folder: Path) -> list[str]:
    """A repeat takes all else from the run directory."""
    manifest = run.manifest()
    settings, of_the_recipe = manifest.settings, manifest.recipe_overrides
    words = ["--site", _shipped_site(run) or str(folder / run.inputs.name / SITE_FOLDER)]
    for name, value in settings.overrides.items():
        words += ["--set", f"{name}={value}"] * (name not in of_the_recipe)
    for option, path in (("--scratch", settings.scratch), ("--image", settings.image)):
        words += [option, path] * bool(path)
    return words


def _shipped_site(run: RunDirectory) -> str:
    """A user's edited copy may have the name of a shipped site."""
    name, stored = run.manifest().site.name, run.inputs / SITE_FOLDER / PLATFORM_FILE
    if not stored.is_file():
        return name
    if name not in shipped_sites():
        return ""
    return name if stored.read_bytes() == (find_site(name) / PLATFORM_FILE).read_bytes() else ""
