"""Respells a recipe's and a site's sizes as `8m`, which expressions, IOR and `lfs` all read."""

import re
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError
from iorig.planning.definitions import definitions_by_name
from iorig.planning.sources import Sources
from iorig.system.units import parse_size, short_size

_PLAIN = re.compile(r"\d{1,30}[kmgt]?", re.ASCII)
_AS_PYTHON = {
    "text": "r''' {} '''",
    "python": "{}",
    "env": "__import__('os').environ['{}']",
    "shell": "__import__('subprocess').check_output(r''' {} ''', shell=True, "
    "executable=__import__('os').getenv('JUBE_EXEC_SHELL') or None).decode()",
}
# A computed size is known only inside JUBE, so JUBE's Python has to respell it.
_RESPELT = (
    r"__import__('re').sub(r'(?i)\b(\d+)(?:([kmgt])|(p))?(?:i?b)?\b', "
    "lambda m: str(int(m[1]) * 1024) + 't' if m[3] else m[1] + (m[2] or '').lower(), "
    "str(({}\n)).strip())"
)


def respell_sizes(sources: Sources) -> None:
    """Of each parameter that any of its definitions marks with `unit="bytes"`."""
    sizes = {
        name
        for name, definitions in definitions_by_name(sources).items()
        if any(each.get("unit") == "bytes" for each in definitions)
    }
    for document, element in sources.parameters():
        if (name := element.get("name", "").strip()) in sizes:
            try:
                _respell(element, sizes)
            except ValueError as error:
                raise InputError(f"{document.place_of(element)}: {name}: {error}") from error


def checked_size(text: str) -> int:
    size = parse_size(text)
    if size is None:
        raise ValueError(f"{text!r} is not a size. Write a whole number, as in 4096, 128k, 1m")
    return size


def _respell(element: Element, sizes: set[str]) -> None:
    text, mode = (element.text or "").strip(), element.get("mode", "text").strip()
    if mode == "text" and "$" not in text:
        separator = element.get("separator") or ","
        element.text = separator.join(_respelt(each.strip()) for each in text.split(separator))
    elif mode in _AS_PYTHON and not (mode == "text" and text.strip("${}") in sizes):
        element.text = _RESPELT.format(_AS_PYTHON[mode].format(text))
        element.set("mode", "python")


def _respelt(text: str) -> str:
    """A plain spelling is kept, since it labels points. So is a word, such as `auto`."""
    is_kept = _PLAIN.fullmatch(text) or not text[:1].isdigit()
    return text if is_kept else short_size(checked_size(text))
