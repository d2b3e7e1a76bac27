"""Replaces the folders and files in absolute paths, and keeps the system's own and iorig's."""

import re
import shlex
from collections.abc import Iterable
from xml.sax.saxutils import escape

from iorig.tools.bundling.names import Names

_PLAIN = r"(?:[\w.+@~-]|%[89A-F][0-9A-F]|[\udc80-\udcff])+"
_START = r"(?:(?<![\w$})\]./*<~+-])|(?<=%[0-9A-F]{2})|(?<=\s-[A-Za-z])|(?<=:-)|(?<=file://))"
_VARIABLE = r"~[\w.-]*|\$\$?\{?(?:HOME|USER|P?SCRATCH|WORK|PROJECT|STORE|TMPDIR|LUSTRE)\w*\}?"
_SYSTEM = re.compile(
    r"/(?:s?bin|lib(?:64)?|dev(?!/shm)|proc|sys|etc|opt/iorig"
    r"|usr(?:/local)?/(?:s?bin|lib(?:64|exec)?|include|share))(?:/|$)"
)
_USUAL = re.compile(
    r"\.*|tmp|home|scratch|work|opt|usr|local|var|mnt|dev|shm|run|s?bin|lib(?:64)?|share|spack|view"
    r"|lustre|gpfs|data|\.?venv|\.?iorig|runs|inputs|recipe|site|jobs|launches|check|\d{1,3}"
    r"|iorig-(?:[0-9a-f]{12}|bench|mdbench|hpio)|ior|mdtest|point-\d+[\w.-]*|round-[\w.-]+"
    r"|lib[\w+-]+\.so[.\d]*|python[\d.]*|data\.\d+|testFile[.\d]*"
    # IO500 tells its phases by these names.
    r"|(?:ior|mdtest|mdt)[-_](?:easy|hard|rnd\w*)(?:[-_](?:write|read|stat|delete))?(?:\.txt)?"
)
_SUFFIX = re.compile(r"\.(?:xml|ya?ml|json|txt|log|out|csv|sif|sh|py|h5|nc|bp|dat|darshan)$")
_ADDRESS = re.compile(
    r"""(?<=://)(?!www\.w3\.org|www\.open-mpi\.org|github\.com/open-mpi/)[\w.-][^\s"'<>)]*"""
)
# A run that was moved is named only by its output, and its old place may hold spaces.
_RUN_IN_OUTPUT = re.compile(
    r"""(?<=[ ="'])/(?:(?![ ="']/|\s-).){1,400}?(?=/inputs/recipe/|/jobs/\d)"""
)
_QUOTED_FOLDER = re.compile(r"""(?<=["'])/[\w.+@~-]+/(?:(?! [-/])[^"'\n<>|;&$])+(?=/)""")
_ESCAPED_SPACES = re.compile(rf"{_START}(?:/{_PLAIN})+(?:\\ {_PLAIN}(?:/{_PLAIN})*)+")
_SED = re.compile(r"/[^/]+/[dpq]")


def paths_in(text: str) -> list[str]:
    """Those whose end can be told."""
    return [
        *_RUN_IN_OUTPUT.findall(text),
        *re.findall(rf"{_START}(?:/{_PLAIN}){{3,}}", text),
        *(each for each in _QUOTED_FOLDER.findall(text) if " " in each),
        *(each.replace("\\ ", " ") for each in _ESCAPED_SPACES.findall(text)),
    ]


class Paths:
    def __init__(self, known: Iterable[str], kept: Iterable[str], names: Names) -> None:
        """`known` are whole paths, and `kept` the names of files that the bundle holds."""
        split = [parts for path in set(known) if (parts := [*filter(None, path.split("/"))])]
        self._roots = {parts[0] for parts in split}
        self._kept, self._names = set(kept), names
        self._aliases: dict[str, str] = {}
        odd = {part for parts in split for part in parts if not re.fullmatch(_PLAIN, part)}
        self._unquoted = {form: part for part in odd for form in _quoted_forms(part)}
        part = "|".join([*map(re.escape, sorted(self._unquoted, key=len, reverse=True)), _PLAIN])
        self._pattern = re.compile(
            rf"(?:(?P<base>{_VARIABLE})|{_START})(?P<path>(?:/+(?:{part}))+)"
        )

    def replaced(self, text: str) -> str:
        if "/" not in text:
            return text
        text = _ADDRESS.sub(lambda match: f"{self._alias(match[0])}.invalid", text)
        return self._pattern.sub(self._replacement, text)

    def replaced_parts(self, path: str) -> str:
        """For what is known to be a path, which may be relative."""
        return "/".join(map(self._part, path.split("/")))

    def _replacement(self, match: re.Match[str]) -> str:
        base, whole = match["base"] or "", match["path"]
        path = whole.rstrip(".")
        if not base and self._is_kept(path):
            return whole
        return base + self.replaced_parts(path) + whole[len(path) :]

    def _is_kept(self, path: str) -> bool:
        """It is the system's, or no path at all: a unit such as `/s`, or awk's or sed's pattern."""
        if _SYSTEM.match(path) or path.startswith("//"):
            return True
        root, _, rest = path[1:].partition("/")
        if self._unquoted.get(root, root) in self._roots:
            return False
        return not rest or bool(_SED.fullmatch(path))

    def _part(self, part: str) -> str:
        if part in self._names and not _USUAL.fullmatch(part):
            return self._names.alias(part)
        if part in self._kept or _USUAL.fullmatch(part):
            return part
        suffix = _SUFFIX.search(part)
        return self._alias(self._unquoted.get(part, part)) + (suffix[0] if suffix else "")

    def _alias(self, part: str) -> str:
        return self._aliases.setdefault(part, f"path{len(self._aliases) + 1}")


def _quoted_forms(part: str) -> set[str]:
    in_shell = {part, shlex.quote(part)[1:-1], re.sub(r"[^\w.+@-]", r"\\\g<0>", part)}
    return in_shell | {escape(each).replace("$", "$$") for each in in_shell}
