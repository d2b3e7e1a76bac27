"""What a run was asked besides its API, tasks and sizes, from all the places that say so."""

from iorig.programs.ior.parsing.directives import DEFAULTS, directive, has_effect
from iorig.programs.ior.parsing.numbers import integer, real

_IN_WORDS = (
    ("filePerProc", "access", "per-process"),
    ("collective", "type", "collective"),
    ("randomOffset", "ordering in a file", "random"),
    ("reorderTasks", "ordering inter file", "constant"),
    ("reorderTasksRandom", "ordering inter file", "random"),
)
_UNPRINTED = ("fsync", "fsyncPerWrite", "useFileView", "directIO")
_TIME_LIMIT = ("deadlineForStonewalling", "stoneWallingWearOut")
USUAL_OPTIONS = (*(option for option, _, _ in _IN_WORDS), *_UNPRINTED, *_TIME_LIMIT)
"""Stated wherever they are known. Any other option is stated unless it has IOR's default."""

_SUMMARY_OPTIONS = {
    "fPP": "filePerProc",
    "reord": "reorderTasks",
    "reordoff": "taskPerNodeOffset",
    "reordrand": "reorderTasksRandom",
    "Test#": "test",
}
SUMMARY_SETTINGS = (*_SUMMARY_OPTIONS, "Stonewall(s)")
_ELSEWHERE_IN_RUN = frozenset(
    """api apiversion access type pattern segments segmentCount orderinginafile orderinginterfile
    nodes tasks numTasks numnodes clients clientspernode taskspernode participatingtasks xfersize
    transferSize blockSize aggregatefilesize began commandline machine starttime path fs
    finished""".split()  # noqa: SIM905
)
_UNSET = ("", "0", "(null)", "Use default")
_PHASES = ("writeFile", "readFile", "checkWrite", "checkRead")


def read_options(
    given: dict[str, str] | None, keys: dict[str, str], summary: dict[str, str]
) -> dict[str, str]:
    """`given` is the command line, if there is one; `keys` and `summary` are what IOR printed."""
    printed, asked = _printed(keys), _asked(given or {})
    found = _summarised(summary)
    if "xfersize" in keys:
        found |= dict.fromkeys(_TIME_LIMIT, "0")
    if "script" in asked:
        # A script may set what the command line does not, and overrides it.
        found |= asked | printed
    else:
        unset = {} if given is None else dict.fromkeys((*_UNPRINTED, *_TIME_LIMIT), "0")
        # IOR resets a switch that the API lacks, but prints other values rounded.
        in_force = {name: printed[name] for name in USUAL_OPTIONS if name in printed}
        found |= unset | printed | asked | in_force
    for name in ("randomOffset", "reorderTasksRandom"):
        if found.get(name) == "1" and asked.get(name, "0") != "0":
            found[name] = asked[name]
    usual = {name: found.pop(name) for name in USUAL_OPTIONS if name in found}
    return usual | {
        name: value
        for name, value in found.items()
        if name not in _ELSEWHERE_IN_RUN and has_effect(name) and value != DEFAULTS.get(name)
    }


def _asked(given: dict[str, str]) -> dict[str, str]:
    asked = dict(given)
    if any(given.get(phase, "0") != "0" for phase in _PHASES) and "script" not in given:
        asked.setdefault("writeFile", "0")
    if "@" in given.get("testFile", ""):
        asked["testFiles"] = str(len(given["testFile"].split("@")))
    return asked


def _printed(keys: dict[str, str]) -> dict[str, str]:
    pairs = filter(None, (directive(key, value) for key, value in keys.items()))
    printed = {
        name: value
        for name, value in pairs
        if value not in _UNSET or (value == "0" and name in DEFAULTS)
    }
    for name in _TIME_LIMIT:
        if name in printed:
            printed[name] = str(integer(printed[name]) or 0)
    for option, key, word in _IN_WORDS:
        if key in keys:
            printed[option] = str(int(word in keys[key]))
    if "access" in keys and "type" not in keys:
        printed["collective"] = str(int("collective" in keys["access"]))
    if offset := keys.get("ordering inter file", "").partition("=")[2].strip():
        printed["taskPerNodeOffset"] = str(integer(offset))
    return printed


def _summarised(summary: dict[str, str]) -> dict[str, str]:
    found = {name: summary[title] for title, name in _SUMMARY_OPTIONS.items() if title in summary}
    # The summary has the time at which the limit struck, and only under wear-out.
    if 0 < (seconds := real(summary.get("Stonewall(s)")) or 0) < 2**63:
        found |= {"deadlineForStonewalling": str(int(seconds) or 1), "stoneWallingWearOut": "1"}
    return found
