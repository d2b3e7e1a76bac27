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


MDTEST = Kind(
    "mdtest's output",
    r"mdtest-\S+ was launched|SUMMARY(?: rate| time)?(?: \(.{1,20}\))?: \(of \d|^rank,items,",
    "Only IOR's results can be imported.",
    is_companion=True,
)
_RUN_IT = "Run it with `jube run`, then give `iorig import` the directory that its `outpath` names."
_KINDS = (
    Kind(
        "IOR's per-rank CSV",
        r"\brank\W{1,5}runtime",
        "Import IOR's text output of the same run, which has the figures of the whole job.",
        is_companion=True,
    ),
    Kind(
        "IO500's summary",
        r"\[RESULT[^\]\n]{0,20}\].{0,40}(?:ior|mdtest)[-_]|^\[ior-easy-write\]\s+t_start",
        "Import IOR's own output, the files ior-*.txt beside it.",
        is_companion=True,
    ),
    MDTEST,
    Kind("a JUBE file", r"<(?:jube|benchmark)[\s>]", f"{_RUN_IT} For a recipe, use `iorig run`."),
    Kind("a JUBE file in YAML", r"^[ -]*(?:parameterset|outpath|step) *:", _RUN_IT),
    Kind("an IOR script", r"(?i:^[ \t]*IOR START)", "Run `ior -f` on it, and import the output."),
    Kind("a Darshan log", r"^# darshan log version", "Give it to `iorig replay`."),
)


def is_of_kind(text: str, kind: Kind) -> bool:
    return bool(re.search(kind.sign, text, re.MULTILINE))


def kind_of(text: str) -> Kind | None:
    return next((kind for kind in _KINDS if is_of_kind(text, kind)), None)
