"""Gathers a recipe, a site and every file they name, so that a run can keep its own copy."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from iorig.model.errors import InputError
from iorig.planning.catalogue import PLATFORM_FILE
from iorig.system.paths import typed_path
from iorig.system.resources import project_root
from iorig.system.units import MIB, format_size

MAX_FILE_BYTES = MIB
MAX_FILES = 200
MAX_DEPTH = 50
RECIPE_HOME = "$jube_benchmark_home"
RECIPE_FOLDER = "recipe"
SITE_FOLDER = "site"
LAUNCH_FILE = f"{RECIPE_FOLDER}/common/launch.xml"
USE_JUBE_ALONE = "run it with `jube run`, then read its output with `iorig import`"

_ATTACHMENT = re.compile(r"\$\{?jube_benchmark_home\}?/([\w./-]+)")
_YAML_KEY = re.compile(rb"^(benchmark|parameterset|step):", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    """An XML file: where it came from, and its tree, which planning edits."""

    origin: Path
    content: bytes
    root: Element
    lines: dict[Element, int]

    def place_of(self, element: Element) -> str:
        return f"{self.origin}:{self.lines[element]}"

    def place(self, text: str) -> str:
        """`FILE:LINE` of the first occurrence of a text."""
        before, found, _ = self.content.partition(text.encode())
        line = before.count(b"\n") + 1
        return f"{self.origin}:{line}" if found else str(self.origin)


@dataclass
class Sources:
    """Files by their name inside a run's `inputs` folder."""

    recipe: Path
    site: Path
    files: dict[str, bytes] = field(default_factory=dict)
    documents: dict[str, Document] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self._add_document(self.recipe_file, self.recipe)
        except InputError:
            # An ordinary JUBE file often has includes that only its own machine can find.
            if any(each.tag == "do" for each in self.elements()):
                self._check_is_recipe()
            raise
        self._check_is_recipe()
        self._add_document(f"{SITE_FOLDER}/{PLATFORM_FILE}", self.site / PLATFORM_FILE)
        if (packages := self.site / "packages.yaml").is_file():
            self.add(f"{SITE_FOLDER}/{packages.name}", read_input(packages))

    @property
    def recipe_file(self) -> str:
        return f"{RECIPE_FOLDER}/{self.recipe.stem}.xml"

    @property
    def question(self) -> str:
        return question_of(self.documents[self.recipe_file].root)

    def elements(self) -> list[Element]:
        return [each for document in self.documents.values() for each in document.root.iter()]

    def parameters(self, folder: str = "") -> Iterator[tuple[Document, Element]]:
        """Every definition, whatever its tag; of the recipe or the site alone if one is named."""
        for name, document in self.documents.items():
            if name.startswith(folder):
                yield from ((document, element) for element in document.root.iter("parameter"))

    def included(self, reference: str) -> Document:
        """The document behind a `from` or an `init_with`."""
        file = PurePosixPath(reference.partition(":")[0])
        at_site = self.documents.get(f"{SITE_FOLDER}/{file}")
        return at_site or self.documents[f"{RECIPE_FOLDER}/{file}"]

    def add(self, name: str, content: bytes) -> None:
        if len(self.files) >= MAX_FILES:
            raise InputError(f"{self.recipe} names more than {MAX_FILES} files, which is the limit")
        self.files[name] = content

    def attach_named_files(self) -> None:
        """Adds each file that a parameter names as `$jube_benchmark_home/FILE`."""
        for _, element in self.parameters():
            for reference in _ATTACHMENT.findall(element.text or ""):
                self.attach(reference)
        # With these, a bare JUBE can run the copy too.
        if shared := self.documents.get(LAUNCH_FILE):
            for script in shared.root.iter("copy"):
                self.attach(f"common/{script.text}")

    def attach(self, reference: str) -> None:
        """Adds a file from beside the recipe, its include-path or the shipped ones, if found."""
        name = f"{RECIPE_FOLDER}/{reference}"
        found = self._search(reference, self._recipe_folders())
        if name not in self.files and found and _stays_inside(reference):
            self.add(name, read_input(found))

    def _check_is_recipe(self) -> None:
        names = {element.get("name", "").strip() for _, element in self.parameters()}
        if not names & {"arm", "baseline"}:
            raise InputError(
                f"{self.recipe} is not a recipe: it has no parameters `arm` and `baseline`. "
                f"If it is an ordinary JUBE file, {USE_JUBE_ALONE}. "
                "docs/reference/recipes.md shows how to write a recipe."
            )

    def _add_document(self, name: str, path: Path) -> None:
        if known := self.documents.get(name):
            if known.content != read_input(path):
                raise InputError(
                    f"the includes {known.origin} and {path} would both be stored as {name}. "
                    "Rename one."
                )
            return
        document = read_document(path)
        self.add(name, document.content)
        self.documents[name] = document
        for element in document.root.iter():
            for attribute in ("from", "init_with"):
                if reference := element.get(attribute, "").strip():
                    file, colon, set_name = reference.partition(":")
                    element.set(attribute, self._include(document, file) + colon + set_name)

    def _include(self, parent: Document, reference: str) -> str:
        """Adds an included file, and returns the name under which JUBE will find the copy."""
        stored = reference if _stays_inside(reference) else f"outside/{Path(reference).name}"
        for folder, roots in ((SITE_FOLDER, [self.site]), (RECIPE_FOLDER, self._recipe_folders())):
            if found := self._search(stored, roots) or self._search(reference, roots):
                self._add_document(f"{folder}/{PurePosixPath(stored)}", found)
                return stored
        raise InputError(
            f"{parent.place(reference)}: the included file {reference!r} is neither beside the "
            "recipe, nor in its include-path, nor in the site's folder"
        )

    def _recipe_folders(self) -> list[Path]:
        root = self.documents[self.recipe_file].root
        listed = (text.strip() for each in root.iter("include-path") for text in each.itertext())
        home = self.recipe.parent
        paths = (typed_path(os.path.expandvars(text)) for text in listed if text)
        return [home, *(home / path for path in paths), project_root() / "recipes"]

    @staticmethod
    def _search(reference: str, folders: list[Path]) -> Path | None:
        return next((path for each in folders if (path := each / reference).is_file()), None)


def read_input(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        limit = format_size(MAX_FILE_BYTES)
        raise InputError(f"{path} is larger than {limit}, the limit for a recipe's or site's file")
    return content


def read_document(path: Path) -> Document:
    content = read_input(path)
    try:
        root = ElementTree.fromstring(content)
    except ElementTree.ParseError as error:
        if path.suffix.lower() in (".yaml", ".yml") or _YAML_KEY.search(content):
            raise InputError(
                f"{path} is YAML, and iorig takes only JUBE's XML, because JUBE's YAML reads `off` "
                f"as False and `1.10` as 1.1. Rewrite it as XML, or {USE_JUBE_ALONE}."
            ) from error
        line, column = error.position
        cause = error.msg.rpartition(": line")[0]
        raise InputError(f"{path}:{line}:{column + 1}: not valid JUBE XML: {cause}") from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}:1: {error}. Save the file as UTF-8.") from error
    lines = _element_lines(path, content)
    return Document(path, content, root, dict(zip(root.iter(), lines, strict=True)))


def _element_lines(path: Path, content: bytes) -> list[int]:
    """Where each element starts, which ElementTree does not keep."""
    parser = expat.ParserCreate()
    lines: list[int] = []
    unclosed: list[str] = []

    def start(tag: str, _attributes: object) -> None:
        lines.append(parser.CurrentLineNumber)
        unclosed.append(tag)
        if len(unclosed) > MAX_DEPTH:
            raise InputError(
                f"{path}:{lines[-1]}: elements are nested more than {MAX_DEPTH} deep, "
                "which is the limit"
            )

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: unclosed.pop()
    parser.Parse(content, True)
    return lines


def question_of(recipe: Element) -> str:
    return recipe.findtext("benchmark/comment", "").strip().partition("\n")[0]


def _stays_inside(reference: str) -> bool:
    path = PurePosixPath(reference)
    return not path.is_absolute() and ".." not in path.parts
