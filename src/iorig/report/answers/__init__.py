"""What a study makes of a run, chosen by the recipe's parameter `answer`.

Each module here is one kind, and has a function `answer(findings: Findings) -> Answer`. The recipe
names it, with hyphens for underscores. It is called only on a run that has a valid measurement.
"""

import importlib
import pkgutil
from collections.abc import Callable

from iorig.analysis.findings import Findings
from iorig.errors import unknown_name
from iorig.report.blocks import Answer

DEFAULT_KIND = "plain"


def answer_function(kind: str) -> Callable[[Findings], Answer]:
    modules = {each.name.replace("_", "-"): each.name for each in pkgutil.iter_modules(__path__)}
    if kind not in modules:
        raise unknown_name("kind of answer", kind, modules)
    module = importlib.import_module(f"{__name__}.{modules[kind]}")
    function: Callable[[Findings], Answer] = module.answer
    return function
