"""Finds the users, hosts, accounts and folders that a run directory names."""

import os
import pwd
import re
import socket
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from iorig.model.errors import InputError
from iorig.model.files import read_record
from iorig.model.manifest import Site
from iorig.model.rundir import RunDirectory
from iorig.running.ownership import OWNERS_FOLDER, Owner
from iorig.tools.bundling.names import KIND_BY_KEY, Identity

_HOST = r"[A-Za-z0-9][\w.-]*"
_USER = r"[A-Za-z_][\w.-]*"
_SCHEDULING = r"account|partition|reservation|qos"
_PRINTED = [
    (kind, re.compile(pattern, re.MULTILINE))
    for kind, pattern in (
        # IOR, uname, Open MPI, PMIx and Slurm.
        ("host", rf'(?:Machine"?\s*: "?|^)(?:Linux|Darwin|FreeBSD) (?!\d+\.\d+\.\d+-)({_HOST})'),
        ("host", rf"^\[({_HOST}):\d{{3,}}\]"),
        ("host", rf"(?:Local host|Peer host|Host|Hostname|Node): +({_HOST})$"),
        ("host", rf"^srun: error: ({_HOST}): tasks? \d"),
        ("host", rf"\*\*\* (?:JOB|STEP) \S+ ON ({_HOST})"),
        ("host", rf"^task \d+ on ({_HOST})$"),
        ("host", rf"(?<![^\W_])(?:HOSTNAME|HOST|SLURMD_NODENAME|CLUSTER_NAME)=(?!\d+\b)({_HOST})"),
        ("host", rf"^rank-report \S+ ({_HOST})"),
        # A Lustre file system is named after its machine as a rule.
        ("host", r"(?<![\w-])([\w-]{1,8})-(?:OST|MDT)[0-9a-f]{4}"),
        ("host", r"@(?:tcp|o2ib|gni|kfi)\d*:/([\w-]+)"),
        ("host", r"\w@((?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,})\b"),
        ("user", r"(?<![\w.+-])([\w.+-]+)@(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}\b"),
        ("user", rf"(?<![^\W_])(?:USER|LOGNAME|USERNAME)=({_USER})"),
        # A shell's prompt, and scp's addresses.
        ("host", r"\w@([A-Za-z][\w.-]*)(?=:[~/]| \S+\][$#])"),
        ("user", rf"(?<![\w.@-])({_USER})@[A-Za-z][\w.-]*(?=:[~/]| \S+\][$#])"),
        ("user", rf"(?:/home\d?|/Users|/users)/({_USER})"),
        ("account", rf"(?:--(?:{_SCHEDULING})[= ]|_(?:{_SCHEDULING.upper()})=)['\"]?(\w[\w.-]*)"),
        ("host", rf"(?:^|(?<=[\s;&|(]))ssh +(?:{_USER}@)?({_HOST})(?![\w@.:-])"),
        ("user", rf"\bssh +({_USER})@"),
    )
]
_SUBMIT_OPTIONS = {
    "account": "-A -p -q --account --partition --qos --reservation --wckey --comment --gid",
    "host": "-w -x -M --nodelist --exclude --clusters",
    "user": "--mail-user --uid",
}
_MPI_OPTIONS = {"host": "-H -host --host -hosts --hosts"}
# The options end at the program, whose own may be spelt the same.
_WORD = r"""(?:"[^"\n]*"|'[^'\n]*'|[^\s"'])+"""
_OPTIONS = rf"((?:[ \t]+(?:(?:-\w|--?[a-z-]+)[ \t]+(?!-)|(?=-)){_WORD})+)"
_LAUNCHERS = [
    (re.compile(rf"(?:\bsrun|\bsalloc|\bsbatch|#SBATCH){_OPTIONS}"), _SUBMIT_OPTIONS),
    (re.compile(rf"\b(?:mpirun|mpiexec){_OPTIONS}"), _MPI_OPTIONS),
]
_GENERAL_SITES = ("local", "testbed", "slurm", "site", "imported")
_OURS = ("iorig", "testbed", "exec", "ssh", "env", "sudo", "localhost")


def of_this_machine(run: RunDirectory) -> Iterator[Identity]:
    """A run does not record its user, who most often is the one who bundles it."""
    yield "host", socket.gethostname()
    for variable in ("USER", "LOGNAME"):
        yield "user", os.environ.get(variable, "")
    for uid in (os.getuid(), run.manifest_file.stat().st_uid):
        with suppress(KeyError):
            account = pwd.getpwuid(uid)
            full_name = account.pw_gecos.partition(",")[0]
            yield from (("user", each) for each in (account.pw_name, full_name, *full_name.split()))
    for record in (run.path / OWNERS_FOLDER).glob("*/*.json"):
        with suppress(InputError):
            yield "host", read_record(record, Owner).host


def of_the_site(site: Site) -> Iterator[Identity]:
    if site.name not in _GENERAL_SITES:
        yield "site", site.name
    words = site.words_of("prefix")
    for before, word in pairwise(["", *words]):
        user, _, host = word.rpartition("=")[2].rpartition("@")
        if before in ("-l", "-u", "--user") or word.startswith("User="):
            yield "user", host
        elif re.fullmatch(_HOST, host := host.partition(":")[0]) and before not in ("-o", "-p"):
            yield from [("user", user), ("host", host)] if host not in _OURS else []
    yield from _in_options(site.submit_arguments, _SUBMIT_OPTIONS)


def _in_options(text: str, options_by_kind: dict[str, str]) -> Iterator[Identity]:
    for kind, options in options_by_kind.items():
        # Only an option of one letter may have its value joined on.
        option = "|".join(each + r"(?=[=\s])" * (len(each) > 2) for each in options.split())
        for value in re.findall(rf"""(?<!\S)(?:{option})[=\s]*("[^"]*"|'[^']*'|\S+)""", text):
            names = re.findall(r"(?<![\w${/-])\d*[^\W\d][\w.-]*", value)
            yield from ((kind, each) for each in names)


def in_a_record(key: str, value: str) -> Iterator[Identity]:
    if (kind := KIND_BY_KEY.get(key)) and not (key == "nodes" and value[:1].isdigit()):
        yield from ((kind, each) for each in value.split(",") if not each.startswith("$"))


def in_text(text: str) -> Iterator[Identity]:
    for kind, pattern in _PRINTED:
        yield from ((kind, name.rstrip(".")) for name in pattern.findall(text))
    for pattern, options_by_kind in _LAUNCHERS:
        for options in set(pattern.findall(text)):
            yield from _in_options(options, options_by_kind)


def known_paths(run: RunDirectory) -> list[str]:
    return [str(each) for each in (run.path, run.path.resolve(), Path.home())]
