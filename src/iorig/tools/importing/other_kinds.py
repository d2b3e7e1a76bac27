"""Files that lie beside IOR's output, or are mistaken for it, and what to do with each."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    name: str
    sign: str
    """A pattern that its text has."""
    advice: str
    is_companion: bool = False
    """A glob over a folder of results catches it, so it does not stop the others' import."""


_RUN_IT = "Run it with `jube run`, then give `iorig import` the directory that its `outpath` names."
_KINDS = (
    Kind(
        "IOR's per-rank CSV",
        r"\brank\W{1,5}runtime",
        "Import IOR's text output of the same run, which has the figures of the whole job.",
        is_companion=True,
    ),
    Kind(
        "mdtest's per-rank CSV",
        r"^rank,items,",
        "Import mdtest's text output of the same run, which has the figures of the whole job.",
        is_companion=True,
    ),
    Kind("a JUBE file", r"<(?:jube|benchmark)[\s>]", f"{_RUN_IT} For a recipe, use `iorig run`."),
    Kind("a JUBE file in YAML", r"^[ -]*(?:parameterset|outpath|step) *:", _RUN_IT),
    Kind("an IOR script", r"(?i:^[ \t]*IOR START)", "Run `ior -f` on it, and import the output."),
    Kind("a Darshan log", r"^# darshan log version", "Give it to `iorig replay`."),
)


def kind_of(text: str) -> Kind | None:
    return next((kind for kind in _KINDS if re.search(kind.sign, text, re.MULTILINE)), None)
