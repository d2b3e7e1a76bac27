"""`iorig image`: Apptainer images."""

from pathlib import Path
from typing import Annotated

import typer

from iorig.cli.output import JsonFlag, note, print_json


def register(app: typer.Typer) -> None:
    group = typer.Typer(help="Apptainer images that hold a whole stack.", no_args_is_help=True)
    group.command()(build)
    app.add_typer(group, name="image")


def build(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="builtin, or a Spack environment such as eocoe2.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The image to write.")],
    base: Annotated[
        str, typer.Option(metavar="IMAGE", help="The system under it: a file, a folder or a URI.")
    ] = "",
    spack_base: Annotated[
        str, typer.Option(metavar="IMAGE", help="The same system with Spack, in which to build.")
    ] = "",
    site: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Spack's settings and lock, in place of containers/site."),
    ] = None,
    push: Annotated[
        bool, typer.Option("--push", help="Add what Spack builds to the mirror IORIG_MIRROR.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Build an image, and test it with real I/O."""
    from iorig.model.files import file_sha256
    from iorig.system.units import format_size
    from iorig.tools.images import BuildFailed, ImageBuild, build_image

    try:
        build_image(
            ImageBuild(
                name=name,
                out=out,
                base=base,
                spack_base=spack_base,
                site=site,
                push=push,
                force=force,
            )
        )
    except BuildFailed:
        note(f"The build failed for the reason above, and {out} was not written.")
        raise typer.Exit(1) from None
    size, sha256 = out.stat().st_size, file_sha256(out)
    if as_json:
        print_json({"path": str(out.absolute()), "size_bytes": size, "sha256": sha256})
    else:
        print(f"{out}: {format_size(size)}, SHA-256 {sha256}")
