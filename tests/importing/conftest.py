import pytest

import iorig
from iorig.model.rundir import RunDirectory
from iorig.tools.importing.importer import import_results


@pytest.fixture
def imported(tmp_path):
    """Imports paths or texts, and gives the rows and the warnings."""

    def run(*inputs, summaries=False):
        paths = list(inputs)
        for place, each in enumerate(inputs):
            if isinstance(each, str):
                paths[place] = tmp_path / f"{place}.txt"
                paths[place].write_text(each)
        outcome = import_results(paths, RunDirectory(tmp_path / "run"))
        return iorig.read_rows(tmp_path / "run", summaries=summaries), outcome.warnings

    return run
