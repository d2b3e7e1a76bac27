"""Builds the node image, which is named after a digest of all that goes into it."""

import hashlib
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from iorig.model.errors import InputError
from iorig.system.resources import project_root
from iorig.tools.testbed.base_image import Base
from iorig.tools.testbed.docker import Docker, tell

_ADIOS2_SCRIPT = "scripts/conda-adios2.sh"
_CONDA_PLATFORMS = {"amd64": "linux-64", "arm64": "linux-aarch64"}

_SOURCES = (
    "pyproject.toml",
    "native",
    "recipes",
    _ADIOS2_SCRIPT,
    "sites",
    "slurm-testbed/Dockerfile",
    "slurm-testbed/node",
    "src",
)


@cache
def sources_digest() -> str:
    root = project_root()
    digest = hashlib.sha256()
    for file in _files(root):
        content = file.read_bytes()
        digest.update(f"{file.relative_to(root)}\0{len(content)}\0".encode() + content)
    return digest.hexdigest()


def is_current(labels: dict[str, str]) -> bool:
    """Whether a container holds this very iorig. One built by plain Compose does not say."""
    return labels.get("iorig.sources", "") in ("", sources_digest())


def node_image(base: Base) -> str:
    """The name of the image on the user's own engine, built first if it is not there."""
    docker, root = Docker(), project_root()
    origin = f"iorig-node:{_short_digest(f'{root} {base.image}')[:4]}"
    needs_adios2 = base.release == 12  # Later releases have a package of it.
    adios2 = _adios2_image(docker, base.image) if needs_adios2 else ""
    inputs = sources_digest() + docker.run("images", "--quiet", base.image) + adios2
    name = f"{origin}-{_short_digest(inputs)}"
    if docker.has_image(name):
        return name

    tell(f"Building {name}. The first build takes a few minutes, later ones seconds.")
    superseded = docker.run("images", "--format", "{{.Repository}}:{{.Tag}}", f"{origin}-*").split()
    options = ["--tag", name]
    options += ["--build-arg", f"BASE_IMAGE={base.image}", "--build-arg", "REPORTING=false"]
    if adios2:
        options += ["--build-arg", f"ADIOS2_IMAGE={adios2}"]
    elif needs_adios2:
        tell("The nodes will lack ADIOS2, which comes from conda-forge with micromamba or conda.")
    docker.build(root / "slurm-testbed" / "Dockerfile", root, options)
    if superseded:
        # Docker keeps the ones that a cluster still uses.
        docker.attempt("rmi", *superseded)
    return name


def _adios2_image(docker: Docker, base: str) -> str:
    """An image of nothing but ADIOS2, or "" if it cannot be had: most studies do without."""
    script = project_root() / _ADIOS2_SCRIPT
    machine = docker.run("image", "inspect", "--format", "{{.Architecture}}", base).strip()
    name = f"iorig-adios2:{_short_digest(script.read_text() + machine)}"
    if docker.has_image(name):
        return name
    platform = _CONDA_PLATFORMS.get(machine)
    if not platform or not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        return ""
    try:
        docker.import_image(["env", f"CONDA_SUBDIR={platform}", "sh", str(script)], name)
    except InputError as error:
        tell(str(error))
        return ""
    return name


def _files(root: Path) -> Iterator[Path]:
    for source in _SOURCES:
        for path in [root / source, *sorted((root / source).rglob("*"))]:
            if path.is_file() and "__pycache__" not in path.parts:
                yield path


def _short_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
