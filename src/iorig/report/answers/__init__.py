"""What a study makes of a run, chosen by the recipe's parameter `answer`.

Each module here is one kind, and has a function `answer(findings: Findings) -> Answer`. The recipe
names it, with hyphens for underscores. It is called only on a run that has a valid measurement.
A module may also have `side_by_side(first, second) -> Answer`, with which `iorig compare` opens.
"""

import importlib
import pkgutil
from collections.abc import Callable
from types import ModuleType

from iorig.analysis.findings import Findings
from iorig.model.errors import unknown_name
from iorig.report.blocks import Answer

DEFAULT_KIND = "plain"


def answer_function(kind: str) -> Callable[[Findings], Answer]:
    if kind not in _kinds():
        raise unknown_name("kind of answer", kind, _kinds())
    function: Callable[[Findings], Answer] = _module(kind).answer
    return function


def joint_answer(first: Findings, second: Findings) -> Answer | None:
    """None unless both are measured runs of one kind, and that kind has such an answer."""
    kind = first.parameter("answer")
    alike = kind == second.parameter("answer") and kind in _kinds()
    if not (alike and first.measured_cells and second.measured_cells):
        return None
    function: Callable[[Findings, Findings], Answer] | None
    function = getattr(_module(kind), "side_by_side", None)
    return function(first, second) if function else None


def _kinds() -> list[str]:
    return [each.name.replace("_", "-") for each in pkgutil.iter_modules(__path__)]


def _module(kind: str) -> ModuleType:
    return importlib.import_module(f"{__name__}.{kind.replace('-', '_')}")
