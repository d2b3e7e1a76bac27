"""The Python API. It imports what it needs when called, so that `import iorig` stays instant."""

import os


def read_rows(
    directory: str | os.PathLike[str], *, summaries: bool = False
) -> list[dict[str, str | int | float | None]]:
    """The rows of `iorig export DIRECTORY`, ready for `pandas.DataFrame`.

    What is unknown is None. `summaries` adds the mean of each run that printed only a summary.
    Raises `iorig.InputError` if `directory` is not a readable run directory.
    """
    from pathlib import Path

    from iorig.model.errors import InputError
    from iorig.model.rundir import RunDirectory
    from iorig.results.export import records
    from iorig.tools.runs import read_results

    try:
        return list(records(read_results(RunDirectory(Path(directory)), summaries=summaries)))
    except OSError as error:
        raise InputError(f"cannot read {error.filename or directory}: {error.strerror}") from error
