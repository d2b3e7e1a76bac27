"""The parser of mdtest's output, 1.9.3 to 4.x, and of iorig-mdbench's."""

import re
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from iorig.system.units import parse_size

_PREFIXES = {"File": "", "Directory": "dir-", "Tree": "tree-"}
_VERBS = {"creation": "create", "removal": "remove"}

# Each is searched for, since a launcher or a logger may put something before every line.
_BANNER = re.compile(
    r"(mdtest|iorig-mdbench)-(\S{1,64}) was launched with (\d{1,9}) total task\(s\) "
    r"on (\d{1,9}) node"
)
_STARTED = re.compile(r"-- started at (\d\d)/(\d\d)/(\d{4}) (\d\d:\d\d:\d\d) --")
_COMMAND = re.compile(r"Command line used: (.*)")
_NODE_MAP = re.compile(r"Nodemap: ([01]+)")
_AMOUNT = re.compile(r"\b(\d{1,9}) tasks, (\d{1,18}) (?:files?|directories)\b")
_WEAR_OUT = re.compile(r"stonewall hit min: (\d{1,18}) max: (\d{1,18}) avg: (\d{1,18}\.\d+)")
_TABLE = re.compile(r"SUMMARY ?(rate|time)?(?: \(in ([^)]{1,20})\))?: \(of (\d{1,9}) iterations\)")
_HEADER = re.compile(r"\bOperation\s.*\bMean\b")
_ROW = re.compile(
    r"\b(File|Directory|Tree) (creation|stat|read|rename|removal|create \(stonewall\))\s*:?"
    r"((?:\s+(?:\d{1,18}\.\d{3}|NA|-?nan|inf)(?![\w.])){3,7})(?!\s+\d)"
)
_ROW_START = re.compile(r"\b(?:File|Directory|Tree) (?:creation|stat|read|rename|removal)\b")
_FAILED_CALL = re.compile(
    r"(?:WARNING|FAILED).{0,200}?"
    r"(?:[Uu]nable to (?:stat|create|open|read|write|remove|unlink|rename) "
    r"(?!file system)|unlink\(\) of file|read stonewall status).*"
)
_COLUMNS = ("Max", "Min", "Mean", "Std Dev")
_WITH_VALUE = "abBdefGiIlnNpsVwWxz"
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|(\S+)""")
# Times have three decimals.
_EXACT_ENOUGH_S = 1.0
_LAST_DIGIT_S = 0.001


class Phase(Struct, frozen=True, kw_only=True):
    """All iterations of one operation."""

    rate: float
    """The mean, in operations per second of the whole job."""
    seconds: float | None = None
    """Of one iteration."""
    best_rate: float | None = None
    rate_at_limit: float | None = None
    """Before the slower tasks caught up. None unless the time limit ended the creating."""


class WearOut(Struct, frozen=True):
    """A task's files at the time limit."""

    fewest: int
    most: int
    mean: float


class Run(Struct, kw_only=True):
    """One number of tasks in one invocation. What the output does not say is None or empty."""

    engine: str = ""
    """`mdtest`, or `builtin` for iorig-mdbench."""
    version: str = ""
    started: str = ""
    """In ISO 8601, by the clock and in the zone of the first rank."""
    command: str = ""
    options: dict[str, str] = {}
    """By the letter or the long name of the flag. A switch has the value 1."""
    tasks: int | None = None
    nodes: int | None = None
    node_map: str = ""
    """A 1 for each rank that is on the first node."""
    items: int | None = None
    """The files of all tasks, as made and not as asked for."""
    iterations: int = 1
    wear_outs: list[WearOut] = []
    phases: dict[str, Phase] = {}
    """`create`, `stat`, `read` and `remove` of files, and the like after `dir-` and `tree-`.

    One that did not run is absent.
    """
    failed_call: str = ""
    """The first warning that an operation failed."""
    data_errors: bool = False
    skipped: list[str] = []
    """Rows of a table that are incomplete."""
    first_line: int = 1
    last_line: int = 1

    def number(self, option: str) -> int:
        """0 for an option that was not given."""
        return parse_size(self.options.get(option, "")) or 0


def parse_output(text: str) -> list[Run]:
    """Finds each run among any other output. Never raises."""
    drafts: list[_Draft] = []
    started = ""
    for number, line in enumerate(text.splitlines(), start=1):
        draft = drafts[-1] if drafts and not drafts[-1].finished else None
        if time := _STARTED.search(line):
            started = time.expand(r"\3-\1-\2T\4")
            continue
        if banner := _BANNER.search(line):
            engine = "mdtest" if banner[1] == "mdtest" else "builtin"
            run = Run(engine=engine, version=banner[2], tasks=int(banner[3]), nodes=int(banner[4]))
            run.started, started = started, ""
            drafts.append(_Draft(run, number))
        elif draft and draft.tables and _AMOUNT.search(line):
            drafts.append(_Draft(draft.next_step(), number))
        elif _TABLE.search(line) and (not draft or draft.table_kind(line) in draft.tables):
            drafts.append(_Draft(Run(), number))
        elif not draft:
            continue
        drafts[-1].take(line, number)
    return _with_status_files([draft.conclude() for draft in drafts])


def failed_call(text: str) -> str:
    """The first warning that an operation failed, which release 4 still counts as done."""
    found = _FAILED_CALL.search(text)
    return found[0].strip() if found else ""


def _with_status_files(runs: list[Run]) -> list[Run]:
    """A run that takes its count from a status file still prints the count that it was given."""
    made: dict[str, int | None] = {}
    for run in runs:
        status = run.options.get("x")
        if status and "create" in run.phases:
            made[status] = run.items
        elif status:
            run.items = made.get(status)
        for name, phase in run.phases.items():
            if run.items and not name.startswith("tree-"):
                run.phases[name] = _timed(phase, run.items)
    return runs


def _timed(phase: Phase, items: int) -> Phase:
    """Gives a short time more digits. With both -n and -I, some phases have another count."""
    printed, seconds = phase.seconds, items / phase.rate
    if printed and (printed >= _EXACT_ENOUGH_S or abs(seconds - printed) > _LAST_DIGIT_S):
        return phase
    return replace(phase, seconds=seconds)


class _Draft:
    def __init__(self, run: Run, first_line: int) -> None:
        self.run = run
        run.first_line = first_line
        self.finished = False
        self.tables: dict[str, dict[str, dict[str, float]]] = {}
        """By kind, then by operation, then by column."""
        self._kind = ""
        self._columns: list[str] = list(_COLUMNS)

    def next_step(self) -> Run:
        """Of a sweep over the number of tasks, which does not say how many nodes a step uses."""
        run = self.run
        nodes = run.nodes = 1 if run.nodes == 1 else None
        return Run(
            engine=run.engine,
            version=run.version,
            started=run.started,
            command=run.command,
            options=run.options,
            nodes=nodes,
        )

    def table_kind(self, line: str) -> str:
        title = _TABLE.search(line)
        assert title
        if title[2] == "ms/op":
            return title[2]
        return title[1] or ("time" if "Z" in self.run.options else "rate")

    def take(self, line: str, number: int) -> None:
        if self._take_table_line(line) or self._take_other_line(line):
            self.run.last_line = number

    def _take_table_line(self, line: str) -> bool:
        run = self.run
        if self._kind and (row := _ROW.search(line)):
            self._take_row(row)
        elif self._kind and _ROW_START.search(line) and "sec," not in line:
            run.skipped.append(line.strip())
        elif title := _TABLE.search(line):
            self._kind, run.iterations = self.table_kind(line), int(title[3])
            self.tables[self._kind] = {}
        elif self._kind and _HEADER.search(line):
            self._columns = re.findall("|".join(_COLUMNS), line)
        else:
            return False
        return True

    def _take_other_line(self, line: str) -> bool:
        run = self.run
        if not run.command and not self._kind and (command := _COMMAND.search(line)):
            run.command = command[1].strip()
            run.options = _options(run.command)
        elif node_map := _NODE_MAP.search(line):
            run.node_map = node_map[1]
        elif amount := _AMOUNT.search(line):
            run.tasks, run.items = int(amount[1]), None if "S" in run.options else int(amount[2])
        elif counts := _WEAR_OUT.search(line):
            run.wear_outs.append(WearOut(int(counts[1]), int(counts[2]), float(counts[3])))
        elif warning := failed_call(line):
            run.failed_call = run.failed_call or warning
        elif "ERROR: verifying the data" in line:
            run.data_errors = True
        elif "-- finished at" in line:
            self.finished = True
        else:
            return bool(_BANNER.search(line))
        return True

    def _take_row(self, row: re.Match[str]) -> None:
        cells = row[3].split()
        # Where there are columns for single ranks too, those for the job come last.
        columns = _COLUMNS if row[1] == "Tree" and len(cells) == 4 else self._columns
        if len(cells) != len(columns):
            self.run.skipped.append(row[0])
            return
        operation = _PREFIXES[row[1]] + _VERBS.get(row[2], row[2])
        named = dict(zip(columns, cells, strict=True))
        self.tables[self._kind][operation] = {
            column: float(cell) for column, cell in named.items() if cell[0].isdigit()
        }

    def conclude(self) -> Run:
        run = self.run
        if run.wear_outs and run.tasks:
            run.items = round(fmean(each.most for each in run.wear_outs)) * run.tasks
        rates, times = self.tables.get("rate", {}), self.tables.get("time", {})
        at_limit = rates.pop("create (stonewall)", {}).get("Mean")
        times.pop("create (stonewall)", None)
        for operation in rates | times:
            rate, seconds = (table.get(operation, {}).get("Mean") for table in (rates, times))
            if operation not in rates and seconds and self._knows_count_of(operation):
                rate = (run.items or 0) / seconds
            if rate:
                run.phases[operation] = Phase(
                    rate=rate,
                    seconds=seconds or None,
                    best_rate=rates.get(operation, {}).get("Max"),
                    rate_at_limit=self._at_limit(at_limit) if operation == "create" else None,
                )
        return run

    def _knows_count_of(self, operation: str) -> bool:
        from_status_file = "x" in self.run.options and not self.run.number("W")
        return not operation.startswith("tree-") and not from_status_file

    def _at_limit(self, printed: float | None) -> float | None:
        """Only release 3.3 prints it, and does so also if the limit was never reached."""
        run = self.run
        if not run.wear_outs:
            return None
        if printed or not (run.tasks and run.number("W")):
            return printed
        return fmean(each.mean for each in run.wear_outs) * run.tasks / run.number("W")


def _options(command: str) -> dict[str, str]:
    words = iter("".join(parts) for parts in _WORD.findall(command)[1:])
    options = {}
    for word in words:
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
            options[name] = value or "1"
        elif word.startswith("-"):
            # Switches may be grouped, and the last may be followed by its value.
            for place, letter in enumerate(word[1:], start=2):
                if letter in _WITH_VALUE:
                    options[letter] = word[place:].removeprefix("=") or next(words, "")
                    break
                options[letter] = "1"
    return options
