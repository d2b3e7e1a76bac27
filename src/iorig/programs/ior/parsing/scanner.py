"""One pass over the lines of IOR's text and JSON, and of whatever else was printed among them."""

import re

from iorig.programs.ior.parsing.columns import Columns
from iorig.programs.ior.parsing.drafts import KEYS, Draft, Invocation
from iorig.programs.ior.parsing.hints import HintLists
from iorig.programs.ior.parsing.json_objects import JsonObjects, has_pair
from iorig.programs.ior.parsing.notices import is_notice, read_notice
from iorig.programs.ior.parsing.numbers import integer, real
from iorig.programs.ior.parsing.prefixes import Line, without_common_prefix
from iorig.programs.ior.parsing.records import Notice, Output, Phase, Rounding, Summary, WearOut

_BANNER = re.compile(r"(IOR|iorig-bench|iorig-hpio)-([^\s:]{1,64}): ")
_ENGINES = {"IOR": "ior", "iorig-bench": "builtin", "iorig-hpio": "hpio"}
_ROW = re.compile(r"(?:write|read)\s+-?(?:\d|nan|inf)")
_ROW_WITHIN = re.compile(r"(?:write|read)(?: +\d[\d.]*){6}", re.ASCII)
_PADDED_KEY = re.compile(r"[A-Za-z][\w .-]{18} : ")
_WEAR_OUT = re.compile(
    r"min: (\d{1,18}) max: (\d{1,18}) -- .* mean data: (\d{1,18}\.\d) GiB time: (\d{1,18}\.\d)s"
)
_SUMMARY_SHAPE = ("Test#", "#Tasks", "tPN", "fPP", "reord", "segcnt", "blksiz", "xsize", "API")
_COMMAND_KEYS = frozenset(("Command line", "Command line used"))
_JSON_TITLES = {
    "access": "access",
    "bwMiB": "bw(MiB/s)",
    "iops": "IOPS",
    "blockKiB": "block(KiB)",
    "xferKiB": "xfer(KiB)",
    "openTime": "open(s)",
    "wrRdTime": "wr/rd(s)",
    "closeTime": "close(s)",
    "totalTime": "total(s)",
}
_LONGEST_WRAPPED = 4096


def scan(lines: list[Line]) -> Output:
    scanner = _Scanner()
    for number, line in lines:
        if not line:
            continue
        # Most lines are plain keys, which need none of the checks for the other kinds.
        key, colon, value = line.partition(":")
        if colon and (key := key.strip()) in KEYS and not is_notice(value):
            scanner.may_continue = ""
            scanner.key(key, value.strip())
        else:
            scanner.line_number = number
            scanner.feed(line.strip())
    return scanner.finish()


def _continues_command(command: str, line: str) -> bool:
    is_more = line[0] == "-" or (
        ": " not in line and (" -" in line or command.rpartition(" ")[2].startswith("-"))
    )
    return is_more and len(command) < _LONGEST_WRAPPED


class _Scanner:
    def __init__(self) -> None:
        self.output = Output()
        self.line_number = 0
        self.invocations = [Invocation()]
        self.json = JsonObjects()
        self.hint_lists = HintLists()
        self.columns: Columns | None = None
        self.early_notices = Notice.NONE
        self.moved_bytes: int | None = None
        self.wear_out: WearOut | None = None
        self.partial_row = ""
        self.partial_line = 0
        self.may_continue = ""

    def finish(self) -> Output:
        self._drop_partial_row()
        if "bwMiB" in self.json.pairs:
            self.output.skipped.append(f"line {self.line_number}: the last result is cut short")
        self.output.runs = [
            draft.finish(invocation, test)
            for invocation in self.invocations
            for test, draft in enumerate(each for each in invocation.drafts if each.is_run)
        ]
        return self.output

    def feed(self, line: str) -> None:
        if is_notice(line):
            self._notice(line)
        line = without_common_prefix(line)
        if not line or ((self.partial_row or self.may_continue) and self._continues(line)):
            return
        if line.startswith(("write", "read")) and _ROW.match(line):
            self._drop_partial_row()
            self.partial_line = self.line_number
            self._row(line)
        elif ('"' in line and has_pair(line)) or (self.json.pairs and line[0] in "{}[],"):
            for pairs in self.json.feed(line):
                self._json_object(pairs)
        elif not self._is_hint(line):
            self._other(line)

    def _is_hint(self, line: str) -> bool:
        drafts = self.invocations[-1].drafts
        return bool(drafts) and self.hint_lists.feed(line, drafts[-1].hints)

    def _other(self, line: str) -> None:
        key, _, value = line.partition(":")
        key = key.rstrip()
        if key in _COMMAND_KEYS:
            self._command(value.strip())
            self.may_continue = "command"
        elif key in ("Began", "Run began") and not self.invocations[-1].drafts:
            self.invocations[-1].began = value.strip()
        elif key == "Synced afterwards":
            self._draft().sync_s = real(value.strip().removesuffix(" s"))
        elif key == "stonewalling pairs accessed min" and (found := _WEAR_OUT.search(line)):
            self.wear_out = WearOut(int(found[1]), int(found[2]), float(found[3]), float(found[4]))
        elif key in KEYS or _PADDED_KEY.match(line):
            self.key(key, value.strip())
        elif line.startswith(("access", "Operation")) and "(MiB" in line:
            self._header(line)
        elif banner := _BANNER.match(line) or ("MPI Coordinated" in line and _BANNER.search(line)):
            self._banner(_ENGINES[banner[1]], banner[2])
        elif self.columns and not self.columns.is_summary and (row := _ROW_WITHIN.search(line)):
            self.feed(line[row.start() :])
        elif "=" in key:
            key, _, value = line.partition("=")
            if (key := key.rstrip()) in KEYS:
                self.key(key, value.strip())

    def _continues(self, line: str) -> bool:
        """Takes `line` as the rest of a wrapped command, header or row, if that is what it is."""
        wrapped, self.may_continue = self.may_continue, ""
        invocation = self.invocations[-1]
        if wrapped == "command" and _continues_command(invocation.command, line):
            invocation.command += f" {line}"
        elif not (wrapped == "header" and self.columns and self.columns.extend(line)):
            awaited = 0 < len(self.partial_row) < _LONGEST_WRAPPED
            row = self.columns.join(self.partial_row, line) if awaited and self.columns else None
            if row:
                self._row(row)
            return bool(row)
        self.may_continue = wrapped
        return True

    def _banner(self, engine: str, version: str) -> None:
        if self.invocations[-1].version or self.invocations[-1].drafts:
            self._begin_invocation()
        self.invocations[-1].engine, self.invocations[-1].version = engine, version
        self._claim_early_notices()

    def _command(self, command: str) -> None:
        if any(draft.is_run for draft in self.invocations[-1].drafts[-2:]):
            self._begin_invocation()
        self.invocations[-1].command = command

    def _begin_invocation(self) -> None:
        self._end_table()
        self.invocations.append(Invocation())

    def _claim_early_notices(self) -> None:
        if self.early_notices:
            self.invocations[-1].notices |= self.early_notices
            self.early_notices = Notice.NONE

    def _draft(self, *, fresh: bool = False) -> Draft:
        drafts = self.invocations[-1].drafts
        if fresh or not drafts:
            drafts.append(Draft())
            self._claim_early_notices()
        return drafts[-1]

    def key(self, key: str, value: str) -> None:
        if key == "api":
            draft = self._draft()
            self._end_table()
            self._draft(fresh=draft.has_table or draft.is_run).keys[key] = value
        elif (drafts := self.invocations[-1].drafts) and not drafts[-1].has_table:
            drafts[-1].keys[key] = value

    def _notice(self, line: str) -> None:
        if "aggregate bytes moved" in line:
            self.moved_bytes = integer(line.rpartition("=")[2].strip())
        notice = read_notice(line)
        self.output.notices |= notice
        if notice is Notice.DATA_ERRORS:
            self._draft().notices |= notice
        else:
            self.early_notices |= notice

    def _header(self, line: str) -> None:
        self._end_table()
        columns = Columns(line)
        is_delimited = "\t" in line and not self._draft().keys
        if columns.titles[0] in ("access", "Operation") and not is_delimited:
            self.columns = columns
            self.may_continue = "header"
            fresh = not columns.is_summary and self._draft().has_table
            self._draft(fresh=fresh).has_table = True

    def _end_table(self) -> None:
        self._drop_partial_row()
        self.columns = self.moved_bytes = self.wear_out = None

    def _drop_partial_row(self) -> None:
        if self.partial_row:
            self.output.skipped.append(f"line {self.partial_line}: the row is incomplete")
            self.partial_row = ""

    def _row(self, line: str) -> None:
        if not self.columns:
            return
        cells = self.columns.cells(line)
        self.partial_row = "" if cells else line
        if cells and self.columns.is_summary:
            self._summary(cells)
        elif cells:
            self._phase(cells)

    def _phase(self, cells: dict[str, str]) -> None:
        try:
            phase = Phase(
                access=cells["access"],
                bw_mib_s=float(cells["bw(MiB/s)"]),
                iops=real(cells.get("IOPS")),
                open_s=float(cells["open(s)"]),
                xfer_s=float(cells["wr/rd(s)"]),
                close_s=float(cells["close(s)"]),
                total_s=float(cells["total(s)"]) if "total(s)" in cells else None,
                moved_bytes=self.moved_bytes,
                wear_out=self.wear_out,
            )
        except (KeyError, ValueError):
            self.output.skipped.append(f"line {self.line_number}: the result is damaged")
        else:
            draft = self._draft()
            draft.row = cells
            draft.phases.append(phase)
        self.moved_bytes = self.wear_out = None

    def _summary(self, cells: dict[str, str]) -> None:
        mean = real(cells.get("Mean(MiB)"))
        if mean is None:
            return
        drafts = self.invocations[-1].drafts
        test = integer(cells.get("Test#"))
        draft = drafts[test] if test is not None and test < len(drafts) else self._draft()
        access = cells["Operation"]
        differs = any(draft.summary.get(title) != cells.get(title) for title in _SUMMARY_SHAPE)
        if any(differs or each.mean.access == access for each in draft.summaries):
            if draft.phases:
                return
            draft = self._draft(fresh=True)
        draft.summary = cells
        draft.summaries.append(
            Summary(
                mean=Phase(access=access, bw_mib_s=mean, total_s=real(cells.get("Mean(s)"))),
                max_mib_s=real(cells.get("Max(MiB)")),
                repetitions=integer(cells.get("reps") or draft.keys.get("repetitions")),
                limit_s=real(cells.get("Stonewall(s)")),
                limit_mib_s=real(cells.get("Stonewall(MiB)")),
            )
        )

    def _json_object(self, pairs: dict[str, str]) -> None:
        if "Version" in pairs and "Command line" in pairs:
            self._banner("ior", pairs["Version"])
            self._command(pairs["Command line"])
            self.invocations[-1].began = pairs.get("Began", "")
        elif "bwMiB" in pairs and pairs.get("access") in ("write", "read"):
            draft = self._draft()
            draft.has_table, draft.rounding = True, Rounding.FOUR_DECIMALS
            self._phase({title: pairs[key] for key, title in _JSON_TITLES.items() if key in pairs})
        elif "api" in pairs:
            draft = self._draft()
            repeated = any(key in draft.keys and key in pairs for key in ("xfersize", "blockSize"))
            self._draft(fresh=draft.has_table or repeated).keys.update(pairs)
