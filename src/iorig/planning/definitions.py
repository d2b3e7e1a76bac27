"""Reads `<parameter>` elements, and catches an undefined `$name`, which JUBE accepts."""

import os
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError, unknown_name
from iorig.planning.sources import Sources

_USED_BY_SITES = {"nodes", "taskspernode", "tasks"}
# In ${flags_${arm}}, only the inner name is known before JUBE has run.
_REFERENCE = re.compile(r"\$\$|\$\{\w*(?=\$)|\$\{?([^\W\d]\w*)")
_SHELL_VARIABLE = re.compile(r"\b(\w+)=|\b(?:for|read(?: -r)?) (\w+)")


def definitions_by_name(sources: Sources, folder: str = "") -> dict[str, list[Element]]:
    definitions = defaultdict(list)
    for _, element in sources.parameters(folder):
        definitions[element.get("name", "").strip()].append(element)
    return dict(definitions)


def is_shell_text(definitions: list[Element]) -> bool:
    """A separator that is not the comma marks a parameter as one piece of text, not a list."""
    return any(element.get("separator", ",").startswith("|||") for element in definitions)


def references(text: str | None) -> set[str]:
    return {name for name in _REFERENCE.findall(text or "") if name}


def check_definitions(sources: Sources) -> None:
    defined = definitions_by_name(sources).keys() | _USED_BY_SITES
    texts = " ".join(element.text or "" for _, element in sources.parameters())
    for_the_shell = {name for names in _SHELL_VARIABLE.findall(texts) for name in names}
    for document, element in sources.parameters():
        for name in sorted(references(element.text) - defined - for_the_shell):
            if not (name.startswith("jube_") or name.isupper() or name in os.environ):
                misspelt = unknown_name("parameter", name, defined)
                raise InputError(
                    f"{document.place(f'${name}')}: {misspelt} A shell variable is $${name}."
                )
