"""Reads what `darshan-parser` prints: a header of comments, then a line for each counter."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from iorig.model.errors import InputError
from iorig.tools.replay.counters import DATASET_MODULES, Counters, make_record, short_name
from iorig.tools.replay.records import ALL_RANKS, Log, Record

_VERSION = "darshan log version"
_DATA_MODULES = ("POSIX", "MPI-IO", "STDIO", *DATASET_MODULES)
_MODULES = {name: name for name in (*_DATA_MODULES, "DFS", "H5F", "PNETCDF_FILE")}
_MODULES |= {"HDF5": "H5F", "PNETCDF": "PNETCDF_FILE"}  # As earlier releases name them.
# The last of these ends a record, so a text that is cut short lacks it.
_NEEDED = {"BYTES_READ", "BYTES_WRITTEN", "F_WRITE_TIME", "F_VARIANCE_RANK_BYTES"}

_SETTING = re.compile(rf"#\s*({_VERSION}|exe|nprocs|run time):(.*)")
_ANNOUNCED = re.compile(r"#\s*(\S+) module: [1-9]")
_SECTION = re.compile(r"#\s*(\S+) module data")
_PARTIAL = re.compile(r"#.* The (\S+) module contains incomplete data")
_PRINT_AGAIN = "Print it again with: darshan-parser --show-incomplete LOG >FILE"


def is_parser_text(path: Path) -> bool:
    with path.open("rb") as file:
        return f"{_VERSION}:".encode() in file.read(1 << 16)


def read(path: Path) -> Log:
    with path.open(encoding="utf-8-sig", errors="replace") as lines:
        return _Reader(path).read(lines)


@dataclass
class _Draft:
    """The lines of one record, so far."""

    module: str
    rank: int
    id: int
    line: int
    values: dict[str, float] = field(default_factory=dict)


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path, self._line = path, 0
        self._settings: dict[str, str] = {}
        self._section = ""
        self._awaited: set[str] = set()
        self._partial: list[str] = []
        self._counter_names: dict[str, set[str]] = {}
        self._names: dict[int, str] = {}
        self._ids: dict[str, int] = {}
        self._records: list[Record] = []
        self._draft: _Draft | None = None

    def read(self, lines: Iterable[str]) -> Log:
        for self._line, text in enumerate(map(str.strip, lines), start=1):
            if text.startswith("#"):
                self._read_comment(text)
            elif text and text.split(None, 1)[0] in _MODULES:
                self._read_counter(text)
        self._end_record()
        tasks, seconds = self._job()
        if missing := sorted(self._awaited & _MODULES.keys()):
            raise InputError(
                f"{self._path} lacks the records of {', '.join(missing)}, which its header lists. "
                "It is cut short, or darshan-parser stopped at a partial module, or it printed "
                f"only totals or traces. {_PRINT_AGAIN}"
            )
        return Log(
            tasks=tasks,
            executable=self._settings.get("exe", ""),
            seconds=seconds,
            names=self._names,
            records=self._records,
            partial_modules=[_MODULES[name] for name in self._partial if name in _MODULES],
        )

    def _read_comment(self, text: str) -> None:
        if found := _SETTING.match(text):
            name, value = found[1], found[2].strip()
            if name in self._settings:
                raise self._error("a second log begins here. Give each log a file of its own")
            if name == _VERSION and not value.startswith("3."):
                raise self._error(f"the log has version {value}, and only Darshan 3's can be read")
            self._settings[name] = value
        elif found := _ANNOUNCED.match(text):
            self._awaited.add(found[1])
        elif found := _SECTION.match(text):
            self._section = found[1]
        elif found := _PARTIAL.match(text):
            self._partial.append(found[1])
        elif text.startswith("#<module>"):  # A module may hold no record.
            self._awaited.discard(self._section)

    def _read_counter(self, text: str) -> None:
        try:
            printed_module, rank, id_, counter, value, rest = text.split(None, 5)
            module, name = _MODULES[printed_module], short_name(printed_module, counter)
            key = (module, _whole(rank), _whole(id_))
            number = float(value) if name.startswith("F_") else _whole(value)
        except ValueError:
            raise self._error(
                f"{text[:100]!r} is not a module, a rank, a record id, a counter, its value and a "
                f"file. The text is cut short or was changed. {_PRINT_AGAIN}"
            ) from None
        draft = self._draft
        if not draft or key != (draft.module, draft.rank, draft.id) or name in draft.values:
            self._end_record()
            draft = self._draft = _Draft(*key, self._line)
            # A mount point and a type follow. Pasting may have turned the tabs into blanks.
            self._names[draft.id] = rest.rsplit("\t" if "\t" in rest else None, 2)[0].strip()
            self._ids[self._names[draft.id]] = draft.id
            self._awaited.discard(printed_module)
        draft.values[name] = number

    def _end_record(self) -> None:
        if not (draft := self._draft):
            return
        tasks, seconds = self._job()
        place = f"{self._path}:{draft.line}: this record"
        if not ALL_RANKS <= draft.rank < tasks:
            raise InputError(f"{place} is of rank {draft.rank}, in a job of {tasks} tasks")
        needed = _NEEDED if draft.module in _DATA_MODULES else set()
        usual = self._counter_names.setdefault(draft.module, draft.values.keys() | needed)
        if odd := sorted(usual ^ draft.values.keys()):
            raise InputError(
                f"{place} or the module's first lacks the counter {odd[0]}. "
                f"The text is cut short or was filtered. {_PRINT_AGAIN}"
            )
        counters = Counters(draft.module, draft.values, tasks, seconds)
        self._records.append(
            make_record(counters, id_=draft.id, file=self._file_of(draft), rank=draft.rank)
        )

    def _file_of(self, draft: _Draft) -> int:
        if draft.module not in DATASET_MODULES:
            return draft.id
        # Not every release prints the file's id. A dataset is named FILE:DATASET.
        name = self._names[draft.id]
        files = (name[: colon.start()] for colon in re.finditer(":", name))
        by_name = next((self._ids[file] for file in files if file in self._ids), 0)
        return int(draft.values.get("FILE_REC_ID", by_name))

    def _job(self) -> tuple[int, float]:
        """The number of tasks, and the seconds that they ran."""
        tasks, seconds = (self._settings.get(name, "") for name in ("nprocs", "run time"))
        if not (re.fullmatch(r"[1-9]\d{0,8}", tasks) and re.fullmatch(r"-?\d+(\.\d*)?", seconds)):
            raise InputError(
                f"{self._path} lacks the numbers of the lines `# nprocs:` and `# run time:`. "
                f"The text is cut short or was changed. {_PRINT_AGAIN}"
            )
        return int(tasks), max(float(seconds), 0.0)

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self._path}:{self._line}: {cause}")


def _whole(text: str) -> int:
    if abs(number := int(text)) >= 2**64:
        raise ValueError(text)
    return number
