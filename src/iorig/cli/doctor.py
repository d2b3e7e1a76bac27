"""`iorig doctor`."""

from typing import Annotated

import typer

from iorig.cli import options
from iorig.cli.output import JsonFlag, print_json


def register(app: typer.Typer) -> None:
    app.command()(doctor)


def doctor(
    selftest: Annotated[
        bool, typer.Option("--selftest", help="Write, read and verify with every API, on 2 ranks.")
    ] = False,
    site: options.Site = "local",
    engine: options.Engine = None,
    scratch: options.Scratch = None,
    image: options.Image = None,
    as_json: JsonFlag = False,
) -> None:
    """Say what is installed, and what each missing part would add."""
    settings = options.PlanOptions(engine=engine, scratch=scratch, image=image).settings()
    if selftest:
        _selftest(site, settings, as_json)
    elif settings:
        raise typer.BadParameter("--engine, --scratch and --image go with --selftest")
    else:
        _list_parts(as_json)


def _list_parts(as_json: bool) -> None:
    from iorig.tools.doctor.parts import installed_parts

    parts = installed_parts()
    if as_json:
        print_json({"parts": parts})
        return
    width = max(len(part.name) for part in parts)
    for part in parts:
        if part.found:
            print(f"found    {part.name:<{width}}  {part.found}")
    for part in parts:
        if not part.found:
            print(f"missing  {part.name:<{width}}  for {part.adds}")
            print(f"         {'':<{width}}  to get it: {part.how_to_get}")


def _selftest(site: str, settings: dict[str, object], as_json: bool) -> None:
    from iorig.model.manifest import STAND_IN
    from iorig.tools.doctor.selftest import run_selftest

    result = run_selftest(site, settings)
    if as_json:
        print_json(result)
    else:
        print(f"engine   {result.engine.kind}, {result.engine.path}")
        for api, fault in result.faults.items():
            print(
                f"{api:<8} {f'FAILED: {fault}' if fault else 'wrote, read and verified on 2 ranks'}"
            )
        for api, reason in result.untested.items():
            print(f"{api:<8} not tested: {reason}")
        loaded = {None: "none", STAND_IN: "the stand-in, which is not PDI"}
        print(f"PDI loaded: {loaded.get(result.pdi_runtime, result.pdi_runtime)}")
    if any(result.faults.values()):
        raise typer.Exit(1)
