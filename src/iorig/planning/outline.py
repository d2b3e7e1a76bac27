"""The elements that a recipe brings into play, under any tag. An included file may hold others."""

from collections.abc import Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError
from iorig.planning.catalogue import PLATFORM_FILE
from iorig.planning.sources import Document, Sources

FOR_JUBE_RESULT = ("patternset", "analyser", "analyzer", "result")

_SETS = ("parameterset", "fileset", "substituteset")


@dataclass(frozen=True)
class Part:
    document: Document
    element: Element
    parent: str
    """The name of the element that it ends up in, once includes are resolved."""

    @property
    def place(self) -> str:
        return self.document.place_of(self.element)


def outline(sources: Sources) -> list[Part]:
    """In the order of the files, less the insides of what only `jube result` reads."""
    recipe = sources.documents[sources.recipe_file]
    site = _sets(sources.included(PLATFORM_FILE), "site")
    waiting = [*site, Part(recipe, recipe.root, "")]
    found: dict[Element, Part] = {}
    while waiting:
        part = waiting.pop()
        if part.element not in found:
            found[part.element] = part
            if part.element.tag not in FOR_JUBE_RESULT:
                waiting += reversed(list(_brought_in(part, sources)))
    return list(found.values())


def _brought_in(part: Part, sources: Sources) -> Iterator[Part]:
    element = part.element
    if reference := (element.get("from") or element.get("init_with") or "").strip():
        document = sources.included(reference)
        if element.tag == "include":
            yield from (Part(document, each, part.parent) for each in _selected(part, document))
        else:
            names = reference.partition(":")[2] or element.get("name") or element.text or ""
            yield from _sets(document, names)
    # JUBE takes the outermost element for <jube>, whatever its name.
    parent = element.tag if part.parent else "jube"
    yield from (Part(part.document, child, parent) for child in element)


def _selected(include: Part, document: Document) -> list[Element]:
    path = include.element.get("path") or "."
    try:
        selected = document.root.findall(path)
    except (SyntaxError, KeyError, TypeError):  # ElementTree has all three for a malformed path.
        selected = []
    if not selected:
        raise InputError(f'{include.place}: path="{path}" finds nothing in {document.origin}')
    return selected


def _sets(document: Document, names: str) -> list[Part]:
    """A name with a parameter in it may stand for any set."""
    wanted = {name.strip() for name in names.replace(":", ",").split(",")}
    return [
        Part(document, each, "jube")
        for each in document.root.iter()
        if each.tag in _SETS and ("$" in names or each.get("name", "").strip() in wanted)
    ]
