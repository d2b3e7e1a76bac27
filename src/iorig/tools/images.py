"""Builds an image with one `apptainer build` of a definition in containers/."""

import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from iorig.model.errors import InputError, unknown_name
from iorig.system.apptainer import build as apptainer
from iorig.system.resources import project_root

BUILTIN = "builtin"

_OLDEST_APPTAINER = (1, 4)
# Every kernel reads gzip. Its highest level takes several times as long to save a tenth.
_COMPRESSION = "-comp gzip -Xcompression-level 2"
_IMAGE_URI = re.compile(
    r"(docker|docker-daemon|docker-archive|oci-archive|oras|library):(?://)?(.+)"
)


class BuildFailed(Exception):
    """Apptainer has said why."""


@dataclass(frozen=True, kw_only=True)
class ImageBuild:
    name: str
    out: Path
    base: str = ""
    spack_base: str = ""
    site: Path | None = None
    push: bool = False
    force: bool = False


def image_names() -> list[str]:
    return sorted(each.parent.name for each in project_root().glob("environments/*/spack.yaml"))


def build_image(image: ImageBuild) -> None:
    """The file appears whole and tested, or not at all."""
    out = image.out.absolute()
    arguments = _definition(image)
    _check_destination(out, image.force)
    _check_tools(image)
    draft = out.with_name(f".{out.name}.{os.getpid()}.part")
    *options, definition = arguments
    try:
        if apptainer.build(
            [*options, "--mksquashfs-args", _COMPRESSION, str(draft), definition], project_root()
        ):
            raise BuildFailed
        draft.replace(out)
    finally:
        draft.unlink(missing_ok=True)


def _uses_spack(image: ImageBuild) -> bool:
    return image.name != BUILTIN or bool(image.spack_base)


def _definition(image: ImageBuild) -> list[str]:
    """Options for `apptainer build`, and last the definition."""
    if image.name not in image_names():
        raise unknown_name("image", image.name, image_names())
    values = _base_values(image.base, "")
    options = []
    if _uses_spack(image):
        values |= {"ENVIRONMENT": image.name} | _base_values(image.spack_base, "SPACK_")
        if image.site:
            values["SITE"] = _site_folder(image.site)
        if image.push:
            values["PUSH"] = "yes"
        options = _mirror_options(image.push)
    elif image.site or image.push:
        option = "--site" if image.site else "--push"
        raise InputError(f"{option} is for what Spack builds, and this image is Debian's. Drop it.")
    elif mirror := os.environ.get("IORIG_DEBIAN_MIRROR"):
        values["DEBIAN_MIRROR"] = mirror
    for name, value in values.items():
        # Apptainer splits its arguments at commas, and pastes them into shell text.
        if special := re.search(r"""[,"'`$\\\n]""", value):
            raise InputError(f"Apptainer cannot be given {value!r}, which holds {special[0]!r}")
        options += ["--build-arg", f"{name}={value}"]
    return [*options, f"containers/{'spack' if _uses_spack(image) else BUILTIN}.def"]


def _mirror_options(push: bool) -> list[str]:
    if not (mirror := os.environ.get("IORIG_MIRROR")):
        if push:
            raise InputError(
                "--push adds to a mirror. Set IORIG_MIRROR to one, or to an empty folder."
            )
        return []
    folder = _folder(Path(mirror), "IORIG_MIRROR")
    if special := re.search(r"[,:]", folder):
        raise InputError(f"Apptainer cannot bind {folder}, which holds {special[0]!r}")
    if push and not os.access(folder, os.W_OK):
        raise InputError(f"--push adds to {folder}, which you cannot write to")
    if not (Path(folder, "spack-packages").is_dir() or (push and not any(Path(folder).iterdir()))):
        raise InputError(
            f"IORIG_MIRROR names {folder}, which is no mirror. `make mirror` makes one, and so "
            "does --push in an empty folder."
        )
    return ["--bind", f"{folder}:/mnt:{'rw' if push else 'ro'}"]


def _base_values(base: str, prefix: str) -> dict[str, str]:
    if not base:
        return {}
    if Path(base).exists():
        agent, source = "localimage", str(Path(base).absolute())
    elif uri := _IMAGE_URI.fullmatch(base):
        agent, source = uri.groups()
    else:
        raise InputError(
            f"the base {base!r} is no file or folder. For a registry's image write docker://NAME, "
            "and for one of Docker's docker-daemon:NAME:TAG."
        )
    return {f"{prefix}BOOTSTRAP": agent, f"{prefix}BASE": source}


def _site_folder(site: Path) -> str:
    if not Path(folder := _folder(site, "--site"), "packages.yaml").is_file():
        raise InputError(f"--site {site} has no packages.yaml. Start from containers/site.")
    return folder


def _folder(path: Path, given_as: str) -> str:
    if not path.is_dir():
        raise InputError(f"{given_as} names {path}, which is not a folder")
    return str(path.absolute())


def _check_destination(out: Path, force: bool) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file name, such as {out / 'iorig.sif'}.")
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is a device or a pipe. Give --out a file name.")
    if out.exists() and not force:
        raise InputError(
            f"{out} exists, and runs may depend on it. Give another --out, or --force."
        )
    if not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise InputError(f"{out.parent} is not a folder that you can write to. Give another --out.")


def _check_tools(image: ImageBuild) -> None:
    version = apptainer.version(os.environ)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_APPTAINER:
        raise InputError(
            f"building takes Apptainer {'.'.join(map(str, _OLDEST_APPTAINER))} or later, and this "
            f"is {version or 'one that does not start'}. conda-forge has a recent one."
        )
    # Apptainer looks in the administrator's folders too.
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/sbin"])
    if not (_uses_spack(image) or image.base or shutil.which("debootstrap", path=path)):
        raise InputError(
            "making Debian from its packages needs debootstrap. Install it (apt install "
            "debootstrap debian-archive-keyring), or give --base docker://debian:bookworm-slim."
        )
