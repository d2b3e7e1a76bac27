"""Writes the recipe that judges shell commands against the first of them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from xml.sax.saxutils import escape, quoteattr

from iorig.model.errors import InputError
from iorig.planning.overrides import split_assignments
from iorig.planning.planner import DOLLAR_STAND_IN
from iorig.programs.command import UNNAMED
from iorig.programs.command.patterns import MACROS

RECIPE_FILE = "versus.xml"

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# JUBE multiplies or drops a dollar sign in these places, however it is escaped.
_MANGLED = re.compile(r"\$(?=\s|\Z|.?\$)", re.DOTALL)
_FROM_THE_SITE = ("launcher", "node_launcher")

_RECIPE = """\
<?xml version="1.0" encoding="UTF-8"?>
<!-- Written by `iorig versus`. JUBE reads $$ as one dollar sign. A bare `jube result` shows each
     number as it was printed: only iorig converts it to the pattern's unit. -->
<jube>
  <include-path>../site</include-path>

  <benchmark name="versus" outpath="../../jube">
    <comment>How do the other commands compare with the first?</comment>

    <parameterset name="study" init_with="common/command.xml:command">
{parameters}
    </parameterset>

    <patternset name="metrics">{pattern}
    </patternset>

    <include from="common/command.xml" path="*"/>
  </benchmark>
</jube>
"""


@dataclass(frozen=True)
class Versus:
    commands: list[str]
    names: list[str]
    regex: str | None = None
    unit: str = ""
    better: str = "lower"

    def __post_init__(self) -> None:
        if len(self.commands) < 2 or not all(map(str.strip, self.commands)):
            raise InputError("give two commands or more, each in quotes as one argument")
        if self.names and len(self.names) != len(self.commands):
            raise InputError(
                f"give --name once for each of the {len(self.commands)} commands, or not at all"
            )
        if len({name.strip() for name in self.names} - {""}) < len(self.names):
            raise InputError("each --name must differ from the others, and none may be empty")
        for text in (*self.commands, *self.names, self.regex or "", self.unit):
            if _NOT_IN_XML.search(text):
                raise InputError(f"{text!r} holds a control character, or is not UTF-8")
        if self.regex is not None:
            _check_regex(self.regex)
        elif self.unit or self.better != "lower":
            raise InputError("--unit and --better describe --metric. Without it, time is judged.")

    def recipe(self, directory: str, assignments: list[str]) -> str:
        pattern = ""
        if self.regex is not None:
            # JUBE strips a pattern of the blanks at its ends.
            regex = re.sub(r"^(?=\s)|(?<=\s)\Z", "(?:)", self.regex)
            regex = re.sub(r"\\.", lambda each: each[0].replace("$", "x24"), regex)
            regex = _xml(_as_text(regex, *MACROS))
            pattern = (
                f'\n      <pattern name="{UNNAMED}" type="float" unit={quoteattr(self.unit)}>'
                f"{regex}</pattern>"
            )
        lines = self._parameters(directory, dict(split_assignments(assignments)))
        return _RECIPE.format(
            parameters="\n".join(f"      {line}" for line in lines),
            pattern=pattern,
        )

    def _parameters(self, directory: str, given: Mapping[str, str]) -> Iterator[str]:
        separator = "|||"
        while any(separator in text for text in (*self.commands, *self.names, directory)):
            separator += "~"

        def text(name: str, value: str) -> str:
            return f'<parameter name="{name}" separator="{separator}">{_xml(value)}</parameter>'

        numbers = range(1, len(self.commands) + 1)
        for number, name, command in zip(numbers, self._arms(), self.commands, strict=True):
            yield text(f"arm{number}", _as_label(name))
            yield text(f"command{number}", _as_command(command.strip()))
        yield f'<parameter name="number" type="int">{",".join(map(str, numbers))}</parameter>'
        yield text("arm", "${arm${number}}")
        yield text("command", "${command${number}}")
        yield text("baseline", "$arm1")
        if self.regex is not None:
            yield f'<parameter name="metric">{UNNAMED}</parameter>'
            yield f'<parameter name="better">{self.better}</parameter>'
        # So that a bare JUBE runs the same. iorig applies and checks --set as for any recipe.
        yield text("directory", given.get("directory", _as_label(directory)))
        if "prepare" in given:
            yield text("prepare", given["prepare"])
        for name in ("nodes", "taskspernode"):
            if re.fullmatch(r"\d+(,\d+)*", given.get(name, "")):
                yield f'<parameter name="{name}" type="int">{given[name]}</parameter>'

    def _arms(self) -> Iterator[str]:
        seen: Counter[str] = Counter()
        for name in self.names or [" ".join(each.split()) for each in self.commands]:
            seen[name] += 1
            yield name.strip() if seen[name] == 1 else f"{name} ({seen[name]})"


def _check_regex(regex: str) -> None:
    expanded = re.sub(r"\$\{?(jube_pat_\w+)\}?", lambda found: MACROS.get(found[1], ""), regex)
    try:
        groups = re.compile(expanded).groups
    except re.error as error:
        raise InputError(f"--metric {regex!r} is not a regular expression: {error}") from error
    if groups != 1:
        raise InputError(
            f"--metric has {groups} groups, and needs one around the number, as in "
            r"'took ([\d.]+) s'. Write any other as (?:...)."
        )


def _as_label(text: str) -> str:
    return text.replace("$", DOLLAR_STAND_IN) if _MANGLED.search(text) else _as_text(text)


def _as_command(command: str) -> str:
    if not _MANGLED.search(command):
        return _as_text(command, *_FROM_THE_SITE)
    special = rf"['\\\n]|\$(?!{_any_of(_FROM_THE_SITE)})"
    spelt = re.sub(special, lambda each: rf"\x{ord(each[0]):02x}", command)
    return f"eval $$' {spelt} '"


def _any_of(names: Iterable[str]) -> str:
    return "|".join(rf"{name}\b|\{{{name}\}}" for name in names) or "(?!)"


def _as_text(text: str, *names: str) -> str:
    """Keeps JUBE from replacing any parameter but these."""
    return re.sub(rf"\$(?!{_any_of(names)})", "$$", text)


def _xml(text: str) -> str:
    return escape(text, {"\r": "&#13;"})
