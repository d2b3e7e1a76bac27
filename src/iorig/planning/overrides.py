"""`--set NAME=VALUE[,VALUE...]`: checks the values, and writes them into the recipe's tree."""

import hashlib
import math
import re
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError, unknown_name
from iorig.planning.definitions import definitions_by_name, is_shell_text
from iorig.planning.settings import HINT, HINTS_SCRIPT, is_setting
from iorig.planning.sizes import checked_size
from iorig.planning.sources import RECIPE_FOLDER, RECIPE_HOME, Sources, read_input
from iorig.planning.sweeps import checked_setting, setting_meant
from iorig.system.paths import typed_path
from iorig.system.units import short_size

MAX_CONFIGURATIONS = 5000

# JUBE pastes a value into shell and Python text, where these would be taken for code.
_NOT_TEXT = re.compile(r"""['"`$\\;&|<>()*?#]""")
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_SWITCH_WORDS = dict.fromkeys(("true", "yes", "on"), "1") | dict.fromkeys(
    ("false", "no", "off"), "0"
)


def split_assignments(assignments: list[str]) -> list[tuple[str, str]]:
    pairs = []
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set {assignment}: write it as NAME=VALUE[,VALUE...]")
        pairs.append((name.strip(), text.strip()))
    return pairs


def apply_overrides(sources: Sources, assignments: list[tuple[str, str]]) -> dict[str, str]:
    """Returns the overrides in their one spelling. Of two for one name, the later holds."""
    definitions = definitions_by_name(sources)
    values = dict(checked_override(sources, name, text) for name, text in assignments)
    combinations = math.prod(map(len, values.values()))
    if combinations > MAX_CONFIGURATIONS:
        raise too_many_configurations(combinations)
    overrides = {name: ",".join(values[name]) for name in sorted(values)}
    for name, text in overrides.items():
        if name.startswith(HINT):
            sources.attach(HINTS_SCRIPT)
        for element in definitions.get(name, []):
            element.text = text
            element.attrib.pop("mode", None)
            if not is_shell_text(definitions[name]):
                element.attrib.pop("separator", None)
    return overrides


def checked_override(sources: Sources, typed_name: str, text: str) -> tuple[str, list[str]]:
    """The name and the values, each in its one spelling."""
    definitions = definitions_by_name(sources)
    name = setting_meant(typed_name) or _parameter_meant(typed_name, definitions)
    try:
        if _UNPRINTABLE.search(text):
            raise ValueError(f"{text!r} holds a control character, or is not UTF-8")
        if is_setting(name):
            return name, checked_setting(name, text)
        return name, _checked_values(text, definitions[name], sources)
    except ValueError as error:
        raise InputError(f"--set {name}: {error}") from error


def too_many_configurations(count: int) -> InputError:
    return InputError(
        f"{count:,} configurations are past the limit of {MAX_CONFIGURATIONS:,}. "
        "Split the sweep into several runs."
    )


def _parameter_meant(name: str, definitions: dict[str, list[Element]]) -> str:
    if name not in definitions:
        raise unknown_name("parameter", name, definitions)
    # Where the arm only labels another parameter, setting the label alone would mislabel a launch.
    labelled = (definitions[name][0].text or "").strip().removeprefix("$")
    is_label = name == "arm" and len(definitions[name]) == 1 and labelled in definitions
    return labelled if is_label else name


def _checked_values(text: str, definitions: list[Element], sources: Sources) -> list[str]:
    # The recipe's own attributes come first in the list, and outrank those of its includes.
    rules = {key: value for each in reversed(definitions) for key, value in each.items()}
    default = (definitions[0].text or "").strip()
    if "fixed" in rules and text != default:
        raise ValueError(rules["fixed"])
    if is_shell_text(definitions):
        return [text]
    typed = [value.strip() for value in text.split(",") if value.strip()]
    if not typed and default:
        raise ValueError("give a value")
    if default.startswith(f"{RECIPE_HOME}/"):
        return list(dict.fromkeys(_stored_file(value, sources) for value in typed))
    return list(dict.fromkeys(_checked_value(value, rules) for value in typed))


def _checked_value(value: str, rules: dict[str, str]) -> str:
    if "choices" in rules:
        choices = {choice.lower(): choice for choice in rules["choices"].split(",")}
        for spelling in (value.lower(), _SWITCH_WORDS.get(value.lower())):
            if spelling in choices:
                return choices[spelling]
        raise ValueError(f"{value!r} is not one of {', '.join(choices.values())}")
    if rules.get("unit") == "bytes":
        return short_size(_at_least(checked_size(value), rules))
    if rules.get("type") == "int":
        if not re.fullmatch(r"[+-]?[0-9]{1,18}", value):
            raise ValueError(f"{value!r} is not a whole number. Separate values by commas")
        return str(_at_least(int(value), rules))
    if special := _NOT_TEXT.search(value):
        raise ValueError(f"{special[0]!r} in {value!r} would be read as code by JUBE or the shell")
    return value


def _at_least(number: int, rules: dict[str, str]) -> int:
    if "min" in rules and number < int(rules["min"]):
        raise ValueError(f"{number} is below the least possible value, {rules['min']}")
    return number


def _stored_file(value: str, sources: Sources) -> str:
    """A file is copied into the run under a plain name that changes with its content."""
    if value.startswith(f"{RECIPE_HOME}/"):
        return value
    path = typed_path(value)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    content = read_input(path)
    plain_name = re.sub(r"[^\w.-]", "_", path.name, flags=re.ASCII)
    name = f"given/{hashlib.sha256(content).hexdigest()[:8]}-{plain_name}"
    sources.add(f"{RECIPE_FOLDER}/{name}", content)
    return f"{RECIPE_HOME}/{name}"
