"""Replaces names. The more a name could be something else, the fewer places it is replaced in."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import count
from pathlib import Path

from iorig.system.resources import project_root

Identity = tuple[str, str]
"""A kind (`user`, `host`, `account` or `site`), and a name."""

KIND_BY_KEY = {
    **dict.fromkeys(("host", "nodes", "IORIG_TESTBED"), "host"),
    **{
        key: "account"
        for setting in ("account", "partition", "reservation", "qos")
        for key in (setting, f"SBATCH_{setting.upper()}")
    },
}
# Parameters that are percent-encoded put %20 or %22 before a word.
START = r"(?:(?<![^\W_])|(?<=%[0-9A-F]{2}))"
_LABELS = {
    "host": r"host(?:name)?|node(?:name|list)?|machine|linux|on|from|ssh|--name|testbed|error",
    "user": r"user(?:name)?|logname|owner|login|by|as|-l|-u|uid=\d+\(|gid=\d+\(|groups=\d+\(",
    "account": r"account|partition|reservation|qos|project|(?-i:-A|-p|-q)",
    "site": r"site|cluster",
}
_AFTER_A_LABEL = r"""(?:"[^<>\n]*>\s*|["']?[ \t]*[=:][ \t]*["']?|[ \t]+["']?|(?<=\())"""
_USUAL_WORDS = "batch debug normal standard regular compute gpu cpu devel serial ext4 sha256 x86"
_SHORTEST_WITHIN_A_WORD, _SHORTEST_STEM = 5, 4
_NUMBER_OR_SIZE = re.compile(r"[\d.]+(?:[a-z]{0,3}|e\d+)", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\w./-])(?!127\.)[1-9]\d{1,2}(?:\.\d{1,3}){3}(?![\w-]|\.\d)")


class Names:
    def __init__(self, identities: Iterable[Identity]) -> None:
        self._kinds: dict[str, str] = {}
        for kind, name in identities:
            for each in _forms(kind, name.strip()):
                self._kinds.setdefault(each.lower(), kind)
        self._aliases: dict[str, str] = {}
        self._used: Counter[str] = Counter()
        longest_first = sorted(self._kinds, key=len, reverse=True)
        self.ordinary = [name for name in longest_first if _is_ordinary(name)]
        """Those that are replaced only where they plainly name something."""
        distinct = [name for name in longest_first if name not in self.ordinary]
        self._anywhere = _anywhere(distinct, [n for n in longest_first if self._kinds[n] == "host"])
        self._in_context = [
            pattern
            for kind in _LABELS
            for pattern in _in_context(kind, [n for n in self.ordinary if self._kinds[n] == kind])
        ]

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._kinds

    def alias(self, name: str, kind: str = "host") -> str:
        if (name := name.lower()) not in self._aliases:
            kind = self._kinds.get(name, kind)
            self._used[kind] = next(
                n for n in count(self._used[kind] + 1) if f"{kind}{n}" not in self
            )
            self._aliases[name] = f"{kind}{self._used[kind]}"
        return self._aliases[name]

    def replaced(self, text: str) -> str:
        text = _ADDRESS.sub(lambda match: self.alias(match[0]), text)
        text = self._anywhere.sub(lambda match: self.alias(match[0]), text)
        for pattern in self._in_context:
            text = pattern.sub(lambda match: match["before"] + self.alias(match["name"]), text)
        return text

    def replaced_value(self, key: str, value: str) -> str:
        """For a value whose key says what it is."""
        is_name = key in KIND_BY_KEY or (key == "name" and self._kinds.get(value.lower()) == "site")
        if (is_name and not value.isdecimal()) or key == "account":
            return ",".join(self.alias(each) if each in self else each for each in value.split(","))
        return value


def _forms(kind: str, name: str) -> list[str]:
    """A host's domain names its institution."""
    if not name or name == "localhost":
        return []
    if kind != "host" or _ADDRESS.fullmatch(name):
        return [name]
    labels = name.split(".")
    domains = [".".join(labels[start:]) for start in range(len(labels) - 1)]
    return [*domains, labels[0], *(each for each in labels[1:-1] if len(each) > 2)]


def _anywhere(names: list[str], hosts: list[str]) -> re.Pattern[str]:
    long = [name for name in names if len(name) >= _SHORTEST_WITHIN_A_WORD]
    stems = {stem for name in hosts if (stem := name.rstrip("0123456789")) not in (name, "")}
    families = [each for each in stems if len(each) >= _SHORTEST_STEM and not _is_ordinary(each)]
    choices = [
        # A list of nodes, as Slurm writes it, and nodes that only a message names.
        rf"{START}{_any(stems)}\d*\[[\d,-]+\]",
        rf"{_any(long)}(?:(?<!\d)|(?!\d))",
        rf"{START}{_any(families)}\d+",
        # After a hyphen that starts a word, `n1` is an option.
        rf"""(?<![\s"'=]-)(?<!^-){START}{_any(set(names) - set(long))}(?![^\W_])""",
    ]
    return re.compile("|".join(choices), re.IGNORECASE)


def _in_context(kind: str, names: list[str]) -> list[re.Pattern[str]]:
    words = [name for name in names if not _NUMBER_OR_SIZE.fullmatch(name)]
    labelled = rf"(?<![^\W_])(?:{_LABELS[kind]}){_AFTER_A_LABEL}"
    # A number is only taken for a name where nothing else could stand.
    places = [(r"Linux |@" if kind == "host" else rf"{kind}{_AFTER_A_LABEL}", names, "")]
    places += [(labelled, words, "")]
    # What `hostname` or `whoami` printed.
    places += [(r"(?:\A|\n)", words, r"(?=\n)")]
    if kind == "host":
        places += [(r"\[", names, r"(?=:\d+\])")]
    if kind == "user":
        places += [(r"(?<![\w-])", words, "(?=@)"), ("~", words, "")]
    return [
        re.compile(rf"(?P<before>{before})(?P<name>{_any(own)})(?![\w-]|\.\w){after}", re.I)
        for before, own, after in places
        if own
    ]


def _any(names: Iterable[str]) -> str:
    return f"(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True))) or '(?!)'})"


def _is_ordinary(name: str) -> bool:
    if len(name) < 2 or _NUMBER_OR_SIZE.fullmatch(name) or shutil.which(name, path="/usr/bin:/bin"):
        return True
    # Beyond the parsers, a word such as `node1` is an example of a name.
    return name in _words("**" if name.isalpha() else "programs/**")


@cache
def _words(modules: str) -> frozenset[str]:
    """Those of our own sources, among which is every word that a parser or a recipe relies on."""
    here = Path(__file__).parent
    files = [*here.parents[1].glob(f"{modules}/*.py"), *project_root().glob("recipes/common/*.*")]
    text = " ".join(each.read_text("utf-8") for each in files if each.parent != here)
    return frozenset(re.findall(r"[a-z0-9]+", f"{text} {_USUAL_WORDS}".lower()))
