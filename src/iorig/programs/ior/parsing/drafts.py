"""A run as its lines arrive, and its settings once all the places that state them are known."""

import math
import re
from dataclasses import dataclass, field

from iorig.programs.ior.parsing.command_line import read_command_line
from iorig.programs.ior.parsing.numbers import exact_size, integer, real, shown_size
from iorig.programs.ior.parsing.options import read_options
from iorig.programs.ior.parsing.records import Notice, Phase, Rounding, Run, Summary
from iorig.system.units import KIB

_IN_BRACKETS = re.compile(r"\((\d{1,19}) ", re.ASCII)
_WORD_BYTES = 8

KEYS = frozenset(
    (
        *("api", "apiVersion", "test filename", "access", "type", "pattern", "segments"),
        *("ordering in a file", "ordering inter file", "task offset", "nodes", "tasks"),
        *("clients", "clients per node", "repetitions", "xfersize", "blocksize"),
        *("aggregate filesize", "stonewallingTime", "transferSize", "blockSize", "segmentCount"),
        *("fsync", "fsyncperwrite", "fsyncPerWrite", "useFileView", "useO_DIRECT"),
        *("Using stonewalling", "stoneWallingWearOut", "memoryPerTask", "memoryPerNode"),
        *("Lustre stripe size", "Lustre stripe count", "stripe count", "dryRun", "rank layout"),
    )
)
"""The keys of IOR's `Options`, `Summary` and `Parameters` blocks that are used here."""


@dataclass
class Invocation:
    """One start of IOR. With a script, it runs several tests."""

    engine: str = "ior"
    version: str = ""
    began: str = ""
    command: str = ""
    notices: Notice = Notice.NONE
    drafts: list["Draft"] = field(default_factory=list)


@dataclass
class Draft:
    keys: dict[str, str] = field(default_factory=dict)
    row: dict[str, str] = field(default_factory=dict)
    """The cells of one of its result rows."""
    summary: dict[str, str] = field(default_factory=dict)
    """The cells of one of its summary rows."""
    hints: dict[str, str] = field(default_factory=dict)
    phases: list[Phase] = field(default_factory=list)
    summaries: list[Summary] = field(default_factory=list)
    notices: Notice = Notice.NONE
    rounding: Rounding = Rounding.TEXT
    has_table: bool = False
    sync_s: float | None = None

    @property
    def is_run(self) -> bool:
        """Not merely a line of other output that looked like one of IOR's keys."""
        return bool(self.phases or self.summaries or "xfersize" in self.keys)

    def finish(self, invocation: Invocation, test: int) -> Run:
        """`test` counts the runs of the invocation from 0."""
        keys, summary = self.keys, self.summary
        notices = invocation.notices | self.notices
        api, _, api_version = (keys.get("api") or summary.get("API", "")).partition(" ")
        given = read_command_line(invocation.command, invocation.version, api)
        options = read_options(given if invocation.command else None, keys, summary)
        options |= self.hints
        # Only a script starts several tests, and it may change settings that IOR never prints.
        if test and (invocation.version or "script" in given):
            options.setdefault("test", str(test))
        if Notice.FSYNC_RESET in notices:
            options["fsync"] = "0"
        if self.sync_s is not None:
            options["fsync"] = "1"
        nodes, tasks = self._nodes_and_tasks()
        transfer = _size(
            [keys.get("transferSize"), summary.get("xsize"), given.get("transferSize")],
            [shown_size(keys.get("xfersize")), self._in_row("xfer(KiB)")],
            _WORD_BYTES,
        )
        block = _size(
            [keys.get("blockSize"), summary.get("blksiz"), given.get("blockSize")],
            [shown_size(keys.get("blocksize")), self._in_row("block(KiB)")],
            transfer or _WORD_BYTES,
        )
        return Run(
            engine=invocation.engine,
            version=invocation.version,
            began=invocation.began,
            command=invocation.command,
            api=api or given.get("api", ""),
            api_version=keys.get("apiVersion", api_version),
            test_file=keys.get("test filename", ""),
            nodes=nodes,
            tasks=tasks,
            tasks_option=integer(given.get("numTasks")),
            transfer_bytes=transfer,
            block_bytes=block,
            segments=self._segments(given, (tasks or 0) * (block or 0)),
            repetitions=integer(keys.get("repetitions") or summary.get("reps")),
            options=options,
            reads_elsewhere=self._reads_elsewhere(nodes),
            rank_layout=keys.get("rank layout", ""),
            sync_s=self.sync_s,
            notices=notices,
            rounding=self.rounding,
            phases=self.phases,
            summaries=self.summaries,
        )

    def _nodes_and_tasks(self) -> tuple[int | None, int | None]:
        keys, summary = self.keys, self.summary
        tasks = integer(keys.get("tasks") or keys.get("clients") or summary.get("#Tasks"))
        per_node = integer(keys.get("clients per node") or summary.get("tPN"))
        per_node = per_node or _in_brackets(keys.get("clients"))
        nodes = integer(keys.get("nodes"))
        if not nodes and tasks and per_node:
            nodes = -(-tasks // per_node)
        return nodes or None, tasks or None

    def _in_row(self, title: str) -> tuple[float, float] | None:
        kib = real(self.row.get(title))
        if kib is None or not 0 < kib < 2**63:
            return None
        return kib * KIB, self.rounding.error(kib) * KIB

    def _segments(self, given: dict[str, str], segment_bytes: int) -> int | None:
        keys = self.keys
        stated = integer(keys.get("segments") or keys.get("segmentCount"))
        for segments in (stated, _in_brackets(keys.get("pattern"))):
            if segments is not None:
                return segments
        total = shown_size(keys.get("aggregate filesize"))
        candidates = [integer(self.summary.get("segcnt")), exact_size(given.get("segmentCount"))]
        if not total or not segment_bytes:
            return candidates[0] or candidates[1]
        if total[1] < segment_bytes / 2:
            return round(total[0] / segment_bytes)
        fitting = (n for n in candidates if n and abs(n * segment_bytes - total[0]) <= total[1])
        return next(fitting, None)

    def _reads_elsewhere(self, nodes: int | None) -> bool | None:
        ordering = self.keys.get("ordering inter file")
        if nodes == 1:
            return False
        if ordering is None or nodes is None:
            return None
        if "constant" not in ordering:
            return "random" in ordering
        offset = integer(self.keys.get("task offset") or ordering.partition("=")[2].strip())
        return (1 if offset is None else offset) % nodes != 0


def _in_brackets(text: str | None) -> int | None:
    match = _IN_BRACKETS.search(text) if text else None
    return int(match[1]) if match else None


def _size(
    stated: list[str | None], rounded: list[tuple[float, float] | None], step: int
) -> int | None:
    """The exact size. A stated one may have overflowed or been overridden, so it has to agree."""
    value, error = min(filter(None, rounded), key=lambda each: each[1], default=(0.0, math.inf))
    for size in map(exact_size, stated):
        if size and abs(size - value) <= error:
            return size
    nearest = round(value / step) * step
    return (nearest if abs(nearest - value) <= error else round(value)) or None
