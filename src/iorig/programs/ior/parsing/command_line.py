"""The options on IOR's command line, several of which its output does not repeat."""

import re
from collections import deque
from collections.abc import Iterator

from iorig.programs.ior.parsing.directives import directive

_WITH_VALUE = """a:api A:refNum b:blockSize d:interTestDelay D:deadlineForStonewalling f:script
    G:setTimeStampSignature i:repetitions j:outlierThreshold J:setAlignment l:dataPacketType
    M:memoryPerNode N:numTasks o:testFile O:O Q:taskPerNodeOffset s:segmentCount t:transferSize
    T:maxTimeDuration U:hintsFileName X:reorderTasksRandomSeed"""
_WITHOUT_VALUE = """B:directIO c:collective C:reorderTasks e:fsync E:useExistingTestFile
    F:filePerProc g:intraTestBarriers h:showHelp H:showHints I:individualDataSets k:keepFile
    K:keepFileWithError m:multiFile n:noFill p:preallocate P:useSharedFilePointer q:quitOnError
    r:readFile R:checkRead S:useStridedDatatype u:uniqueDir v:verbose V:useFileView w:writeFile
    W:checkWrite x:singleXferAttempt y:dualMount Y:fsyncPerWrite z:randomOffset
    Z:reorderTasksRandom"""
_VALUES = {each[0]: each[2:] for each in _WITH_VALUE.split()}
_SWITCHES = {each[0]: each[2:] for each in _WITHOUT_VALUE.split()}
# Given twice, these choose another kind of shuffle.
_COUNTED = "zZ"
# These releases have an option parser of their own, which reads `-we` as `-w`.
_UNGROUPED = re.compile(r"3\.2|3\.3(?!\.0\+dev)")
# These count each switch, and sync only if the count of -e is 1.
_COUNTING = re.compile(r"3\.[2-9]|4\.")
_OPTION = re.compile(r"--?[A-Za-z]")
# IOR prints its arguments without their quotes, and a directive may hold blanks.
_LOOSE = re.compile(r" ?([,=]) ?(?!--?[A-Za-z])")


def read_command_line(command: str, version: str, api: str) -> dict[str, str]:
    """By the name of IOR's directive. `api` is the one that ran, if the output says so."""
    text = " ".join(command.replace('"', "").replace("'", "").split())
    words = deque(_LOOSE.sub(r"\1", text).split())
    given = list(_options(words, grouped=not _UNGROUPED.match(version)))
    if _COUNTING.match(version) and text.split().count("-e") > 1:
        given.append(("fsync", "0"))
    api = api or {name.lower(): value for name, value in given}.get("api", "POSIX")
    return dict(filter(None, (directive(name, value, api) for name, value in given)))


def _options(words: deque[str], *, grouped: bool) -> Iterator[tuple[str, str]]:
    counts = dict.fromkeys(_COUNTED, 0)
    while words:
        word = words.popleft()
        if not _OPTION.match(word):
            continue
        if word.startswith("--"):
            name, equals, value = word[2:].partition("=")
            yield name, value if equals else _take_value(words) or "1"
            continue
        for place, letter in enumerate(word[1:] if grouped else word[1:2], start=2):
            if letter in counts:
                counts[letter] += 1
            if letter in _SWITCHES:
                yield _SWITCHES[letter], str(counts.get(letter, 1))
            else:
                yield from _with_value(letter, word[place:].removeprefix("="), words)
                break


def _with_value(letter: str, value: str, words: deque[str]) -> Iterator[tuple[str, str]]:
    # `-l` was a switch until 3.0, and an unknown letter may be one.
    if letter == "l" or letter not in _VALUES:
        value = value or _take_value(words)
    elif words and not value:
        value = words.popleft()
    if letter == "O":
        for each in filter(None, value.split(",")):
            name, _, setting = each.partition("=")
            yield name, setting or "1"
    elif letter == "l" and not value:
        yield "storeFileOffset", "1"
    else:
        yield _VALUES.get(letter, f"option_{'upper_' * letter.isupper()}{letter}"), value or "1"


def _take_value(words: deque[str]) -> str:
    return words.popleft() if words and not _OPTION.match(words[0]) else ""
