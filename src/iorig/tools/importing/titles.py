"""What a column holds, judging by its title: `RDbw[MiB]`, `open(s)`, `Max Write [MB/s]`."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from iorig.model.errors import InputError
from iorig.programs.ior.parsing.directives import is_seed_or_secret
from iorig.tools.importing import title_units as units

LABEL = "label"
IGNORED = "ignored"
UNSURE = "unsure"
"""An unknown quantity, which its values show to be a setting or a measurement."""
FIGURE = "figure:"
"""Before the name of a metric that has a column in an export of ours."""
MEASURES = ("bw_mib_s", "iops", "open_s", "xfer_s", "close_s", "total_s")
SIZES = ("transfer_bytes", "block_bytes")
COUNTS = ("nodes", "tasks", "taskspernode", "segments", "iteration", "repetitions")

_FIELDS = {
    name: field
    for field, names in {
        "access": "access operation",
        "api": "api",
        "nodes": "nodes numnodes nnodes",
        "tasks": "tasks numtasks ntasks clients totalclients",
        "taskspernode": "taskspernode clientspernode tpn ppn",
        "segments": "segments segmentcount segcnt",
        "iteration": "iter iteration rep repetition",
        "repetitions": "reps repetitions",
        "round": "round trial",
        "transfer_bytes": "xfer xfersize xsize transfer transfersize",
        "block_bytes": "block blocksize blksiz",
        "bw_mib_s": "bw bandwidth throughput",
        "iops": "iops",
        "open_s": "open opentime",
        "xfer_s": "wrrd wr rd wrrdtime xfertime",
        "close_s": "close closetime",
        "total_s": "total totaltime bmeans",
        IGNORED: "latency starttime stoptime endtime date timestamp testfn filename jobid aggs "
        "aggsize completed testfile testfilename refnum file logfile index unnamed0 ops",
    }.items()
    for name in names.split()
}
_ACCESSES = {"write": "write", "wr": "write", "read": "read", "rd": "read"}
_RANKS = {"": 0, "mean": 1, "avg": 1, "max": 2}
_STATISTIC = "mean|avg|max|min|stddev|std"
_NAME = re.compile(
    rf"({_STATISTIC})?(write|read|wr|rd)?({_STATISTIC})?(.*?)(write|read)?({_STATISTIC})?"
)
# JUBE's makers give these to IOR's own figures, which are in MiB/s.
_IORS_OWN = re.compile(r"(wr|rd)bw|max(write|read)$")
_LONGEST = 200


@dataclass(frozen=True)
class Column:
    title: str
    field: str
    access: str = ""
    """Empty when it holds for the whole row."""
    scale: float = 1.0
    rank: int = 0
    """Among columns for one field the lowest is used: a plain value, a mean, then a maximum."""
    unknown_unit: str = ""
    lacks_unit: bool = False
    """It is a bandwidth that could be in any unit."""

    @cached_property
    def key(self) -> str:
        """The title in one spelling."""
        return unicodedata.normalize("NFKC", self.title).lower().replace(" ", "")

    @property
    def is_measure(self) -> bool:
        return self.field in MEASURES or self.field.startswith(FIGURE)

    @property
    def is_numeric(self) -> bool:
        return self.is_measure or self.field in SIZES + COUNTS

    def check(self) -> None:
        if self.unknown_unit:
            raise InputError(
                f"the column {self.title!r} has the unknown or ambiguous unit "
                f"{self.unknown_unit!r}. Use MiB/s, GB/s or Gbit/s for bandwidth, s for times, "
                "and KiB or bytes for sizes."
            )


def read_title(title: str) -> Column:
    title = title.strip()
    words, unit = units.split_unit(unicodedata.normalize("NFKC", title[:_LONGEST]))
    name = re.sub(r"[\W_]", "", words.lower()).removesuffix("last")
    field, access, statistic = _read_name(name, unit)
    if not field:
        return Column(title, _kind_of_unknown(title, name, unit))
    if statistic not in _RANKS or field == IGNORED:
        return Column(title, IGNORED)
    if field == "transfer_bytes" and units.seconds(unit):
        field = "xfer_s"
    scale = scale_of(field, unit) if unit else 1.0
    lacks_unit = field == "bw_mib_s" and not unit and not _IORS_OWN.match(name)
    unknown = "" if scale else unit
    return Column(title, field, access, scale or 1.0, _RANKS[statistic], unknown, lacks_unit)


def _kind_of_unknown(title: str, name: str, unit: str) -> str:
    """Only what was set may tell points apart: not what was measured, nor JUBE's numbering."""
    if name == "stonewall" and units.is_amount(unit):
        return IGNORED  # IOR's rate up to the time limit.
    is_measured = title.startswith(("RD", "WR")) or units.is_rate(unit) or name.startswith("stddev")
    if not name or is_measured or title.startswith("jube_") or is_seed_or_secret(name):
        return IGNORED
    return UNSURE if unit else LABEL


def scale_of(field: str, unit: str) -> float | None:
    if field == "bw_mib_s":
        return units.rate_mib_s(unit)
    if field.endswith("_s"):
        return units.seconds(unit)
    return units.size_bytes(unit) if field in SIZES else 1.0


def _read_name(name: str, unit: str) -> tuple[str, str, str]:
    """The field, the access and the statistic."""
    match = _NAME.fullmatch(name)
    if not match or (name in _FIELDS and not (name in _ACCESSES and units.is_amount(unit))):
        return _FIELDS.get(name, ""), "", ""
    access = _ACCESSES.get(match[2] or match[5], "")
    statistic = match[1] or match[3] or match[6] or ""
    if match[4] or not (access or statistic):
        return _FIELDS.get(match[4], ""), access, statistic
    # Only an access or a statistic, as in `Max Write` and in IOR's `Mean(MiB)` and `Mean(s)`.
    if units.is_amount(unit) or (access and statistic and not unit):
        return "bw_mib_s", access, statistic
    return "total_s" if statistic and units.seconds(unit) else IGNORED, access, statistic
