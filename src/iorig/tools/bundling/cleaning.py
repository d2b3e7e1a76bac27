"""Takes secrets, and on request all that identifies its authors, out of a copy of a run."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import read_record, write_record
from iorig.model.launch import OUTCOME_FILE
from iorig.model.outcome import Outcome
from iorig.model.rundir import RunDirectory
from iorig.system.resources import project_root
from iorig.tools.bundling import identities
from iorig.tools.bundling.contents import files_in, is_text
from iorig.tools.bundling.names import Identity, Names
from iorig.tools.bundling.paths import Paths, paths_in
from iorig.tools.bundling.secrets import Secrets
from iorig.tools.importing.arranging import INDEX_NAME
from iorig.tools.importing.contents import Source

Rewrite = Callable[[str, str], str]
"""From a text, and the key of which it is the value in a record."""

_JSON = (".json", ".lock")
# Its parser may depend on its layout.
_IMPORTED_FILE = re.compile(r"\d+-")
_XML_COMMENT = re.compile(r"[ \t]*<!--.*?-->", re.DOTALL)
_YAML_COMMENT = re.compile(rb"""^[ \t]*#.*\n?|[ \t]+#[^"'\n]*$""", re.MULTILINE)
_XML_DIRECTORY = re.compile(r'(<parameter\s[^>]*name="directory"[^>]*(?<!/)>)\s*/[^<]*')
_KEYS_OF_PATHS = re.compile(
    r"path|scratch|mount_point|data_root|directory|image|iorig_home|[A-Z_]*(?:PATH|ENV|ROOT|SCRATCH)"
)


def redact_secrets(copy: RunDirectory) -> bool:
    """Returns whether there were any."""
    secrets = Secrets(os.environ)
    for text, key in _texts(copy):
        secrets.learn(f"{key}='{text}'\n{text}" if key else text)
    _rewrite(copy, secrets.redacted)
    return secrets.found


def anonymise(copy: RunDirectory, original: RunDirectory) -> list[str]:
    """Returns the names that are also ordinary words."""
    manifest = copy.manifest()
    found: list[Identity] = [*identities.of_the_site(manifest.site)]
    found += (("host", node) for each in copy.allocations().values() for node in each.nodes)
    known = identities.known_paths(original)
    for text, key in _texts(copy):
        found += [*identities.in_a_record(key, text), *identities.in_text(text)]
        known += paths_in(text)
        if _KEYS_OF_PATHS.fullmatch(key):
            known += (each for each in text.split(os.pathsep) if each.startswith(("/", "$", "~")))
    names = Names(dict.fromkeys([*found, *identities.of_this_machine(original)]))
    kept = {part for each in files_in(copy.path) for part in each.relative_to(copy.path).parts}
    kept |= (
        {Path(each.path).name for each in manifest.stack.executables} if manifest.stack else set()
    )
    paths = Paths(known, kept, names)

    @cache
    def rewrite(text: str, key: str) -> str:
        # Without the authors' working directory, a repeat runs in each launch's own folder.
        if key == "directory" and text.startswith("/"):
            return ""
        if text.lstrip("\ufeff \n").startswith("<") and "<jube" in text:
            text = _XML_DIRECTORY.sub(r"\1", _XML_COMMENT.sub("", text))
        if (alias := names.replaced_value(key, text)) != text:
            return alias
        return names.replaced(paths.replaced(text))

    if manifest.imported_from:
        _rename_sources(copy, paths)
    for file in (each for each in files_in(copy.inputs) if each.suffix in (".yaml", ".yml")):
        file.write_bytes(_YAML_COMMENT.sub(b"", file.read_bytes()))
    _rewrite(copy, rewrite)
    for file in files_in(copy.path):
        target = copy.path / names.replaced(str(file.relative_to(copy.path)))
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)
    copy.save(replace(copy.manifest(), anonymous=True))
    return names.ordinary


def _rename_sources(copy: RunDirectory, paths: Paths) -> None:
    """The names of imported files are paths too, and often relative ones."""

    def renamed(name: str, number: int, stream: str) -> str:
        if name:
            (copy.path / name).rename(copy.path / (name := f"inputs/{number}-{stream}"))
        return name

    sources = [
        replace(
            each,
            name=paths.replaced_parts(each.name).lstrip("/"),
            stdout=renamed(each.stdout, number, "stdout"),
            stderr=renamed(each.stderr, number, "stderr"),
        )
        for number, each in enumerate(read_record(copy.inputs / INDEX_NAME, list[Source]), start=1)
    ]
    write_record(copy.inputs / INDEX_NAME, sources)
    manifest = copy.manifest()
    origins = [paths.replaced_parts(each).lstrip("/") for each in manifest.imported_from]
    copy.save(replace(manifest, imported_from=origins))


def _texts(copy: RunDirectory) -> list[tuple[str, str]]:
    """Each distinct text that `_rewrite` would offer, with its key."""
    seen: dict[tuple[str, str], None] = {}

    def note(text: str, key: str) -> str:
        seen[text, key] = None
        return text

    _rewrite(copy, note)
    return list(seen)


def _rewrite(copy: RunDirectory, rewrite: Rewrite) -> None:
    resized = {}
    for file in files_in(copy.path):
        content = file.read_bytes()
        if not is_text(file, content) or content in _published():
            continue
        if (new := _rewritten(file, content, rewrite)) != content:
            file.write_bytes(new)
            resized[file] = len(content), len(new)
    for file, (before, after) in resized.items():
        _correct_size(file, before, after)


def _rewritten(file: Path, content: bytes, rewrite: Rewrite) -> bytes:
    """A record is rewritten value by value, so that its escapes hide no name and none is broken."""
    with suppress(msgspec.DecodeError, UnicodeDecodeError):
        if file.suffix in _JSON and not _IMPORTED_FILE.match(file.name):
            old = msgspec.json.decode(content)
            new = _mapped(old, "", rewrite)
            return content if new == old else msgspec.json.format(msgspec.json.encode(new)) + b"\n"
    text = rewrite(content.decode(errors="surrogateescape"), "")
    return text.encode(errors="surrogateescape")


def _mapped(value: object, key: str, rewrite: Rewrite) -> object:
    if isinstance(value, dict):
        return {rewrite(name, ""): _mapped(own, name, rewrite) for name, own in value.items()}
    if isinstance(value, list):
        return [_mapped(own, key, rewrite) for own in value]
    return rewrite(value, key) if isinstance(value, str) else value


def _correct_size(file: Path, before: int, after: int) -> None:
    """A launch that was damaged stays so."""
    record = file.with_name(OUTCOME_FILE)
    with suppress(FileNotFoundError, InputError):
        outcome = read_record(record, Outcome)
        if file.name in outcome.output_bytes:
            sizes = {file.name: outcome.output_bytes[file.name] + after - before}
            write_record(record, replace(outcome, output_bytes=outcome.output_bytes | sizes))


@cache
def _published() -> frozenset[bytes]:
    """What iorig ships says nothing of anyone. A user may have added to the folder of sites."""
    patterns = ("recipes/common/*.*", "sites/local/platform.xml", "sites/testbed/platform.xml")
    files = (file for pattern in patterns for file in project_root().glob(pattern))
    return frozenset(each.read_bytes() for each in files)
