"""The command line, which only parses and prints.

Commands import what they need when called, so that `iorig --help` stays quick.
"""

import importlib
import pkgutil
import sys

import typer

from iorig.errors import InputError

app = typer.Typer(
    name="iorig",
    help="Reproducible parallel I/O benchmarks. Start with: iorig run pdi-overhead --out DIR",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback()
def _root() -> None:
    pass


for _module in pkgutil.iter_modules(__path__):
    if _module.name == "progress":
        continue
    getattr(importlib.import_module(f"{__name__}.{_module.name}"), "register", lambda _: None)(app)


def main() -> None:
    try:
        app()
    except (InputError, OSError) as error:
        print(f"iorig: {error}", file=sys.stderr)
        sys.exit(2)
