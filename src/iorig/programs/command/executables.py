"""Tells from a shell command which files it runs, so that they can be fingerprinted.

No reading of shell text is sure. A recipe that is misread here lists them in `executables`.
"""

import os
import re
import shlex
import string
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.machine import Machine
from iorig.model.manifest import Executable
from iorig.model.plan import Configuration

NOTHING = "none"

# Words after which the program is still to come.
_WRAPPERS = re.compile(
    r"[!{]|if|then|elif|else|while|until|do|time|exec|command|env|nice|ionice|nohup|timeout|stdbuf"
    r"|taskset|numactl|strace|apptainer|singularity|srun|jsrun|aprun|mpi(?:run|exec)[\w.]*"
)
_BUILTINS = re.compile(r"[\[:]|echo|printf|test|true|false|pwd|kill|for|case")
_SHELLS = re.compile(r"(?:ba|da|k|z|c|tc)?sh|source|\.")
_INTERPRETERS = re.compile(r"(?:python|pypy|perl|ruby|julia|lua|node|Rscript|octave|java)[\d.]*")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_ENDS_A_COMMAND = re.compile(r"[;&|()\n`]+")
_REDIRECTION = re.compile(r"[<>&|]*[<>][<>&|]*")
# As `iorig versus` writes a command whose dollar signs JUBE would not keep.
_SPELT_OUT = re.compile(r"\beval \$'([^']*)'")
_WRITES_ITS_LAST = ("cp", "mv", "ln", "install", "make")


def named_files(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise InputError(f"`executables` cannot be split into file names: {error}") from error


def find_executables(
    configurations: Sequence[Configuration], host: Machine, image: Machine | None
) -> list[Executable]:
    wanted: dict[Machine, dict[str, None]] = {}
    needed: dict[tuple[Machine, str], Configuration] = {}
    for each in configurations:
        machine = image if image and each.uses_image else host
        reader = _Reader(dict(machine.environment), each.directory)
        if each.executables:
            names = sure = [reader.located(name) for name in each.executables if name != NOTHING]
        else:
            names, sure = reader.files_run_by(each)
        wanted.setdefault(machine, {}).update(dict.fromkeys(names))
        needed |= {(machine, name): each for name in sure}
    found = {machine: machine.find(list(names)) for machine, names in wanted.items()}
    for (machine, name), configuration in needed.items():
        # A relative path starts in the launch's empty folder, whatever our own folder holds.
        is_here = name.startswith("/") and Path(name).exists()
        if name not in {each.name for each in found[machine]} and not is_here:
            raise _missing(name, configuration)
    return [each for own in found.values() for each in own]


def _missing(name: str, configuration: Configuration) -> InputError:
    advice = "Build or copy it first."
    if "/" in name and not name.startswith("/"):
        advice = (
            "Each launch starts in an empty folder: give the file's whole path, or name the "
            "folder that holds it on the site with --set directory=PATH."
        )
    return InputError(f"there is no {name} where the arm {configuration.arm!r} runs. {advice}")


@dataclass
class _Reader:
    variables: dict[str, str]
    directory: str
    run: list[str] = field(default_factory=list)
    written: set[str] = field(default_factory=set)

    def files_run_by(self, configuration: Configuration) -> tuple[list[str], list[str]]:
        """All that it may run, and the file that must be there as nothing comes before it."""
        before = _Reader(dict(self.variables), self.directory)
        before.read(configuration.prepare)
        launcher, command = configuration.launcher, configuration.command
        command = command.replace(launcher, "srun") if launcher else command
        self.read(command)
        names = [name for name in self.run if name not in self.written | before.written]
        is_plain = not configuration.prepare and len(list(_simple_commands(command))) == 1
        return names, [name for name in names[:1] if is_plain and "/" in name]

    def located(self, word: str) -> str:
        """A name for the PATH stays as it is."""
        word = str(Path(word).expanduser()) if word.startswith("~/") else word
        return str(Path(self.directory, word)) if "/" in word and self.directory else word

    def read(self, text: str) -> None:
        for words in _simple_commands(text):
            self._read_words(words)

    def _read_words(self, words: list[str]) -> None:
        for previous, word in pairwise(words):
            if re.fullmatch(r"-o|--output|&?>[>|]?", previous):
                self.written.add(self._file(self._expanded(word)))
        arguments = [
            self._expanded(word)
            for previous, word in pairwise(["", *words])
            if not (_REDIRECTION.fullmatch(word) or _REDIRECTION.fullmatch(previous))
        ]
        for index, (previous, word) in enumerate(pairwise(["", *arguments])):
            if self._is_program(word, previous):
                self._read_program(word, arguments[index + 1 :])
                break
        # An unknown wrapper, such as a profiler, has the program among its arguments.
        paths = (self._file(word) for word in arguments if "/" in word)
        self.run += [path for path in paths if _is_code(path)]

    def _is_program(self, word: str, previous: str) -> bool:
        if assignment := _ASSIGNMENT.fullmatch(word):
            self.variables[assignment[1]] = assignment[2]
            if assignment[1] == "LD_PRELOAD":
                self.run += [self.located(each) for each in re.split("[: ]", assignment[2]) if each]
            return False
        name = word.rpartition("/")[2]
        is_ours = word.startswith(("./", "../"))
        if not is_ours and _WRAPPERS.fullmatch(name):
            return False
        if word.startswith("-") or re.fullmatch(r"[\d.,:-]*[smh]?|\$IORIG_IMAGE|.*\.sif", word):
            return False
        if previous.startswith("-") and "=" not in previous and not _INTERPRETERS.fullmatch(name):
            # It is the option's value, or the program after a switch.
            if "/" not in word:
                self.run.append(word)
            return bool(_SHELLS.fullmatch(name)) or is_ours
        return True

    def _read_program(self, word: str, arguments: list[str]) -> None:
        name = word.rpartition("/")[2]
        operands = [each for each in arguments if not each.startswith("-")]
        if word == "cd" and operands:
            self.directory = self._file(operands[0])
        elif word == "export":
            for each in operands:
                self._is_program(each, "")
        elif "$" not in word and not _BUILTINS.fullmatch(word):
            self.run.append(self.located(word))
        if name in _WRITES_ITS_LAST and operands:
            self.written.add(self._file(operands[-1]))
        elif operands and (_SHELLS.fullmatch(name) or _INTERPRETERS.fullmatch(name)):
            options = arguments[: arguments.index(operands[0])]
            if not any(re.fullmatch(r"-\w*c|-[em]", each) for each in options):
                files = map(self._file, operands)
                self.run += [path for path in files if path.startswith("/") and _exists(path)][:1]
            elif _SHELLS.fullmatch(name):
                self.read(operands[0])
                self.run += [path for path in [self._file(operands[0])] if _exists(path)]

    def _file(self, word: str) -> str:
        return self.located(word if "/" in word else f"./{word}")

    def _expanded(self, word: str) -> str:
        return string.Template(word).safe_substitute(self.variables)


def _simple_commands(text: str) -> Iterator[list[str]]:
    text = _SPELT_OUT.sub(_as_typed, text)
    text = re.sub(r"(?m)^\s*#.*|\\\n", "", text)
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|()<>\n`")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    with suppress(ValueError):  # A here-document may hold a lone quote.
        for word in lexer:
            if not _ENDS_A_COMMAND.fullmatch(word):
                words.append(word)
            elif words:
                yield words
                words = []
    if words:
        yield words


def _as_typed(spelt: re.Match[str]) -> str:
    return re.sub(r"\\x([0-9a-f]{2})", lambda each: chr(int(each[1], 16)), spelt[1])


def _exists(path: str) -> bool:
    return os.access(path, os.R_OK) and Path(path).is_file()


def _is_code(path: str) -> bool:
    """On some mounts every file is executable, data too."""
    if not (path.startswith("/") and _exists(path) and os.access(path, os.X_OK)):
        return False
    with Path(path).open("rb") as file:
        return file.read(4).startswith((b"\x7fELF", b"#!"))
