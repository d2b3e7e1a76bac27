import pytest
from simulated_runs import report_page

from iorig.analysis.findings import analyse
from iorig.tools.runs import read_results


@pytest.fixture
def page_of():
    """A run's report before it is drawn, which is the slow part."""
    return lambda run: report_page(analyse(read_results(run)))
