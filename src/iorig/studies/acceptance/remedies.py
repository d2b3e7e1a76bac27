"""What would keep a cache from helping a workload. The flag's own advice must fit any recipe."""

from iorig.analysis.caveats import IN_MEMORY
from iorig.analysis.cells import Cell
from iorig.analysis.findings import Findings
from iorig.studies.acceptance.readings import ran_on_another_node


def remedy(findings: Findings, cell: Cell) -> str:
    """Empty where the flag's advice is the best there is."""
    if "cached" not in cell.flags:
        return ""
    if IN_MEMORY in cell.caveats:
        return "The files were in memory. Give --scratch a directory on the storage under test."
    if any(
        each.shared_host and each.filesystem != "lustre" for each in findings.results.allocations
    ):
        return "These nodes are containers that share one cache. Use real nodes, or Lustre."
    if all(map(ran_on_another_node, cell.measurements)):
        return ""
    if cell.configuration.program == "mdtest":
        return "Judge it on more nodes: a cold stat needs two, and a cold read three."
    direct = "" if cell.arm == "shared" else ", or use --set directIO=1"
    return f"Judge it on two nodes or more, so that another node reads{direct}."
