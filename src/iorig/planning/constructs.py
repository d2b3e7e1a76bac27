"""Refuses what JUBE would act on and iorig would not, and the slips that JUBE lets pass.

iorig takes only parameters from JUBE. The tables follow the manuals of JUBE 2.5.1 and 2.7.1.
"""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError, unknown_name
from iorig.planning.catalogue import SCALES
from iorig.planning.definitions import references
from iorig.planning.outline import FOR_JUBE_RESULT, Part, outline
from iorig.planning.sources import USE_JUBE_ALONE, Sources, read_document
from iorig.system.resources import project_root

_CHILDREN = {
    "jube": {"benchmark", "parameterset", "patternset", "include-path", "selection"}
    | {"check_tags", "tags"},
    "benchmark": {"comment", "parameterset", "step", *FOR_JUBE_RESULT},
    "parameterset": {"parameter"},
    "step": {"use", "do"},
    "include-path": {"path"},
    "selection": {"only", "not", "tag"},
    "tags": {"tag", "check_tags"},
}
_ATTRIBUTES = {
    "benchmark": {"name", "outpath"},
    "parameterset": {"name", "init_with", "duplicate"},
    "parameter": {"name", "type", "mode", "separator", "export", "unit", "duplicate"}
    | {"choices", "min", "fixed"},  # These three are iorig's own.
    # A step's `export` concerns only the steps that depend on it.
    "step": {"name", "active", "export"},
    "use": {"from"},
    "include": {"from", "path"},
    "tags": {"forced"},
    "tag": {"name"},
}
_VALUES = {"export": ("true", "false"), "type": ("string", "int", "float")}

_OWN_FOLDERS = 'iorig makes the folders of a launch. Write data to "$$IORIG_DATA"'
_ROUNDS = "iorig repeats launches by itself. Use --rounds"
_ONE_AT_A_TIME = "iorig runs one launch at a time and waits for it"
_OWN_OUTPUT = "iorig stores each launch's command and output by itself"
_NAME_FILES = "iorig copies only the files that a parameter names as $jube_benchmark_home/FILE"
_USE_PREPARE = "Put what has to come first into the parameter `prepare`"

_IGNORED_ELEMENTS = {
    "fileset": _NAME_FILES,
    "substituteset": "iorig rewrites no files. Write the file in the parameter `prepare`",
}
_IGNORED_ATTRIBUTES = {
    "benchmark": {"file_path_ref": "iorig looks for files beside the recipe"},
    "parameter": {
        "update_mode": "iorig evaluates a parameter once, when it plans the run",
        "selection": "iorig would not see the other values. State the one value, or use --set",
    },
    "step": {
        "depend": f"iorig runs one step. {_USE_PREPARE}",
        **dict.fromkeys(("iterations", "cycles"), _ROUNDS),
        **dict.fromkeys(("work_dir", "shared", "suffix"), _OWN_FOLDERS),
        **dict.fromkeys(("max_async", "procs"), _ONE_AT_A_TIME),
        "do_log_file": _OWN_OUTPUT,
    },
    "do": {
        "active": "iorig runs every command. Leave one out with the parameter `skip`",
        "break_file": _ROUNDS,
        **dict.fromkeys(("work_dir", "shared"), _OWN_FOLDERS),
        **dict.fromkeys(("done_file", "error_file"), _ONE_AT_A_TIME),
        **dict.fromkeys(("stdout", "stderr"), _OWN_OUTPUT),
    },
    **{
        name: {"tag": "iorig searches the same folders at every scale"}
        for name in ("include-path", "path")
    },
}
_DEFAULTS = {"iterations": "1", "cycles": "1", "procs": "1", "update_mode": "never"}
_KNOWN_WHEN_PLANNED = {"jube_benchmark_home", "jube_benchmark_name", "jube_step_name"}
_KNOWN_WHEN_PLANNED |= {"jube_wp_envstr", "jube_wp_envlist"}


def check_constructs(sources: Sources) -> None:
    shipped = [read_document(path).root for path in _shipped_steps()]
    # These give a bare JUBE the scripts that do what iorig does by itself.
    exempt = [_content(each) for root in shipped for each in root if each.tag in _IGNORED_ELEMENTS]
    parts = [
        part
        for part in outline(sources)
        if part.parent not in _IGNORED_ELEMENTS
        if part.element.tag not in _IGNORED_ELEMENTS or _content(part.element) not in exempt
    ]
    defined = {part.element.get("name") for part in parts if part.element.tag == "parameter"}
    for part in parts:
        if part.parent:
            _check_element(part)
            _check_scales(part)
            if part.element.tag not in FOR_JUBE_RESULT:
                _check_attributes(part)
                _check_text(part)
        if part.element.tag == "parameter":
            _check_variables(part, references(part.element.text) - defined)
    for name, advice in (("benchmark", "Give each a file of its own"), ("step", _USE_PREPARE)):
        for second in [part for part in parts if part.element.tag == name][1:]:
            raise _refused(second, f"a second <{name}>", f"iorig runs only one. {advice}")
    _check_operations([part for part in parts if part.element.tag == "do"], shipped)


def _shipped_steps() -> list[Path]:
    today = sorted((project_root() / "recipes" / "common").glob("*.xml"))
    return [*today, Path(__file__).with_name("earlier_step.xml")]


def _content(element: Element) -> list[tuple[str, dict[str, str], str]]:
    return [(each.tag, each.attrib, (each.text or "").strip()) for each in element.iter()]


def _refused(part: Part, construct: str, reason: str) -> InputError:
    return InputError(
        f"{part.place}: {construct} is not supported: {reason}. "
        f"To keep the file as it is, {USE_JUBE_ALONE}."
    )


def _check_element(part: Part) -> None:
    name = part.element.tag
    if name in _IGNORED_ELEMENTS:
        raise _refused(part, f"<{name}>", _IGNORED_ELEMENTS[name])
    if part.parent not in _CHILDREN:
        raise InputError(
            f"{part.place}: <{part.parent}> holds only text, so <{name}> would be lost. "
            "Write &lt; for the character <."
        )
    if name not in (known := _CHILDREN[part.parent] | {"include"}):
        raise InputError(
            f"{part.place}: <{part.parent}> takes {unknown_name('element', name, known)}"
        )


def _check_attributes(part: Part) -> None:
    ignored = _IGNORED_ATTRIBUTES.get(part.element.tag, {})
    known = {"tag", *_ATTRIBUTES.get(part.element.tag, ()), *ignored}
    for name, text in part.element.items():
        value = text.strip().lower() if name == "export" else text.strip()
        if name not in known:
            raise InputError(f"{part.place}: {unknown_name('attribute', name, known)}")
        if name in ignored and value != _DEFAULTS.get(name):
            raise _refused(part, f'<{part.element.tag} {name}="{text}">', ignored[name])
        if name in _VALUES and value not in _VALUES[name]:
            raise InputError(
                f'{part.place}: JUBE would ignore {name}="{text}". '
                f"Write one of: {', '.join(_VALUES[name])}."
            )


def _check_text(part: Part) -> None:
    """Text where JUBE reads none, as after `<parameter name="size"/>`."""
    element = part.element
    takes_no_text = element.tag in _CHILDREN.keys() - {"include-path"} | {"include"}
    for text in (element.text if takes_no_text else None, element.tail):
        if stray := (text or "").strip():
            raise InputError(
                f"{part.place}: JUBE would ignore the text {stray[:40]!r} in or after "
                f"<{element.tag}>. Move it into its element, or make it a comment."
            )


def _check_scales(part: Part) -> None:
    for tag in re.findall(r"\w+", part.element.get("tag", "")):
        if tag not in SCALES and difflib.get_close_matches(tag.lower(), SCALES, cutoff=0.8):
            raise InputError(f"{part.place}: {unknown_name('scale', tag, SCALES)}")
    if (part.parent, part.element.tag) == ("selection", "tag"):
        for scale in sorted(set(re.findall(r"\w+", part.element.text or "")) & set(SCALES)):
            raise _refused(part, f"selecting the tag {scale}", "--scale chooses the scale")


def _check_variables(part: Part, names: Iterable[str]) -> None:
    for name in sorted(names):
        if name.startswith("jube_") and name not in _KNOWN_WHEN_PLANNED:
            reason = "iorig makes no JUBE run, so it has none of its folders, ids or counters"
            raise _refused(part, f"${name}", f'{reason}. Write data to "$$IORIG_DATA"')


def _check_operations(operations: list[Part], shipped: list[Element]) -> None:
    """A shipped step does under JUBE what iorig does by itself. A step may only do less."""
    remaining = (line for root in shipped for line in _lines(root.findtext("step/do")))
    for part in operations:
        for line in _lines(part.element.text):
            if line not in remaining:  # Uses up the iterator, so the order counts too.
                raise _refused(
                    part,
                    f"`{line}` in <do>",
                    "iorig runs the parameters `prepare` and `command`, and nothing else of a "
                    'step. Move it there, or set a variable with <parameter export="true">',
                )


def _lines(text: str | None) -> list[str]:
    lines = (re.sub(r"^\$\{(\w+)\}$", r"$\1", line.strip()) for line in (text or "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
