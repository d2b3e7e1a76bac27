"""The MPI-IO hints that IOR's -H, ROMIO or Cray MPICH list among a run's lines."""

import re

from iorig.programs.ior.parsing.directives import HINT

ROMIO_HINT = re.compile(r"key = (\S{1,255}) +value = (\S+)")
_HEADING = re.compile(r"hints (passed) to |hints returned from |MPIIO hints for ")
_LISTED = re.compile(r"([\w.-]{1,255}) *= *(\S.*)")
# Lustre and the launcher choose these anew for each file and job.
_BY_CHANCE = frozenset(("romio_aggregator_list", "romio_lustre_start_iodevice"))


class HintLists:
    def __init__(self) -> None:
        self.in_list = self.were_passed = False

    def feed(self, line: str, hints: dict[str, str]) -> bool:
        """Whether the line belongs to a list. What was asked wins over what was granted."""
        if "hints " in line and (heading := _HEADING.search(line)):
            self.in_list, self.were_passed = True, bool(heading[1])
            return True
        hint = ROMIO_HINT.match(line) or (_LISTED.match(line) if self.in_list else None)
        if not hint:
            self.in_list = self.were_passed = False
        elif self.were_passed:
            hints[HINT + hint[1]] = hint[2]
        elif hint[1] not in _BY_CHANCE:
            hints.setdefault(HINT + hint[1], hint[2])
        return bool(hint)
