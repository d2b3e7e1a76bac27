"""One name and one spelling for each of IOR's settings, whichever release or form states it."""

import re
from functools import lru_cache

from iorig.programs.ior.parsing.numbers import exact_size

HINT = "hint."
"""Before the key of an MPI-IO hint."""

_OFF_BY_DEFAULT = """filePerProc collective randomOffset reorderTasks reorderTasksRandom fsync
    fsyncPerWrite useFileView directIO deadlineForStonewalling stoneWallingWearOut
    stoneWallingWearOutIterations stoneWallingStatusFile minTimeDuration maxTimeDuration checkWrite
    checkRead keepFile multiFile uniqueDir useExistingTestFile intraTestBarriers interTestDelay
    interIODelay singleXferAttempt preallocate useSharedFilePointer useStridedDatatype noFill
    individualDataSets collectiveMetadata storeFileOffset memoryPerTask memoryPerNode dualMount
    dryRun randomPrefill lustreStripeCount lustreStripeSize lustreIgnoreLocks gpfsHintAccess
    gpfsReleaseToken"""
DEFAULTS = dict.fromkeys(_OFF_BY_DEFAULT.split(), "0") | {
    "writeFile": "1",
    "taskPerNodeOffset": "1",
    "setAlignment": "1",
    "testFiles": "1",
    "test": "0",
    "dataPacketType": "timestamp",
    "lustreStartOST": "-1",
    "beegfsNumTargets": "-1",
    "beegfsChunkSize": "-1",
    "memoryBuffer": "CPU",
    "dataAccess": "CPU",
}
_OTHER_NAMES = """api blockSize transferSize segmentCount numTasks testFile readFile
    hintsFileName"""
_NAMES = {name.lower(): name for name in (*DEFAULTS, *_OTHER_NAMES.split())} | {
    "odirect": "directIO",
    "useo_direct": "directIO",
    "reordertasksconstant": "reorderTasks",
    "taskoffset": "taskPerNodeOffset",
    "deadlineforstonewall": "deadlineForStonewalling",
    "stonewallingtime": "deadlineForStonewalling",
    "usingstonewalling": "deadlineForStonewalling",
    "ranklayout": "layout",
    "stripecount": "lustreStripeCount",
}
_PACKET_TYPES = {
    "g": "timestamp",
    "t": "timestamp",
    "o": "offset",
    "i": "incompressible",
    "r": "random",
}
_ZERO_FRACTION = re.compile(r"(?<=\d)[.,]0{1,2}$")
_MODULES = frozenset(("posix", "mpiio", "hdf5", "ncmpi", "mmap", "aio", "dummy", "pdi", "adios2"))
_SEED_OR_SECRET = re.compile(r".*(seed|(secret|access).?key|password)|settimestampsignature")
# Names of files and containers, and what only changes the printout or the number of rows.
_WITHOUT_EFFECT = re.compile(
    r"""testfile(name)?|summary\w+|save\w+csv|(dfs|daos)\.(pool|cont|group|svcl|prefix)
    |verbose|debug|platform|refnum|testnum|testid|options|showhelp|(\w+\.)?showhints
    |outlierthreshold|warningaserrors|quitonerror|keepfilewitherror|repetitions|readfile""",
    re.VERBOSE,
)
_OF_ONE_API = frozenset(
    ("setAlignment", "noFill", "individualDataSets", "collectiveMetadata", "hintsFileName")
)


@lru_cache(maxsize=1024)
def directive(name: str, value: str, api: str = "") -> tuple[str, str] | None:
    """None for the option of a module that `api` does not use. Unknown names are in lower case."""
    name, api = name.lower().replace(" ", ""), api.lower()
    module, dot, option = name.partition(".")
    if dot and (module == api or (module, api) == ("posix", "aio")):
        name = _NAMES.get(option.replace(".", ""), name)
    elif dot and module in _MODULES:
        return None
    name = _NAMES.get(name, name)
    if name == "dataPacketType":
        return name, _PACKET_TYPES.get(value[:1], value)
    if name == "stoneWallingStatusFile":
        return name, "1"
    size = None if name in ("testFile", "hintsFileName", "script") else exact_size(whole(value))
    return name, value if size is None else str(size)


def whole(value: str) -> str:
    """`1` for `1.0`, as a data frame saves it."""
    return _ZERO_FRACTION.sub("", value)


@lru_cache
def has_effect(name: str) -> bool:
    """Whether two runs that differ in this setting alone may measure different things."""
    return not (_WITHOUT_EFFECT.fullmatch(name.lower()) or is_seed_or_secret(name))


def is_seed_or_secret(name: str) -> bool:
    return bool(_SEED_OR_SECRET.fullmatch(name.lower()))


def is_of_one_api(name: str) -> bool:
    """Other APIs have no such setting, so it does not stand in the way of comparing them."""
    return "." in name or name in _OF_ONE_API
