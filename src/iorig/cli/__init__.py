"""The command line, which only parses and prints.

Commands import what they need when called, so that `iorig --help` stays quick.
"""

import atexit
import errno
import gc
import io
import os
import sys
from typing import Annotated

import typer

from iorig.cli import (
    bundle,
    cancel,
    compare,
    doctor,
    export,
    image,
    import_,
    login_node,
    plan,
    replay,
    report,
    run,
    site,
    status,
    testbed,
    trend,
    tune,
    versus,
)
from iorig.model.errors import InputError

app = typer.Typer(
    name="iorig",
    help="Reproducible parallel I/O benchmarks. Start with: iorig run pdi-overhead --out DIR",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from iorig.system.version import VERSION

        print(f"iorig {VERSION}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for _commands in (
    *(doctor, plan, run, versus, tune, status, cancel, report, export, bundle),
    *(import_, compare, trend, replay),
    *(site, testbed, image, login_node),
):
    _commands.register(app)


def main() -> None:
    # A short command would spend a quarter of its time searching its imports for garbage:
    # again and again while they load, and once more at exit.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("PATH", os.defpath)
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        _stop(str(error))
    except UnicodeEncodeError:
        _stop("a path, option or variable is not UTF-8, and cannot be recorded. Rename it.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        advice = " Free some space, and give the same command again." if full else ""
        _stop(f"{place}{error.strerror or error}.{advice}")
    except RuntimeError as error:
        # Before Python 3.13, this is how Path.resolve reports a loop of links.
        if not (isinstance(cause := error.__context__, OSError) and cause.errno == errno.ELOOP):
            raise
        _stop(f"{cause.filename}: {cause.strerror}.")


def _stop(message: str) -> None:
    print(f"iorig: {message}", file=sys.stderr)
    sys.exit(2)
