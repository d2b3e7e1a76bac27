"""A login node behind a command prefix. Its own iorig works on a copy of the run directory."""

import io
import re
import secrets
import shlex
import string
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from iorig.model.errors import InputError
from iorig.model.files import file_sha256
from iorig.model.manifest import Manifest, Site, Stack
from iorig.model.plan import Plan
from iorig.model.rundir import RunDirectory
from iorig.model.scheduler import Job
from iorig.remote import archives
from iorig.remote.connection import Connection, Unreachable, connection
from iorig.remote.copies import DEFAULT_HOME, RUNS, RemoteCopy
from iorig.remote.messages import Answer, Finished, Line, Said, Submitted, ToObserve
from iorig.running.context import Context, pause_between_queries
from iorig.running.journal import OnLaunch
from iorig.running.submission import Submission
from iorig.running.watching import OnSubmit
from iorig.system.apptainer import sif
from iorig.system.version import VERSION

Result = TypeVar("Result")


class RemoteHost:
    allocation = None

    def __init__(self, context: Context, site: Site, prefix: list[str]) -> None:
        self.context = context
        self._site = site
        self._prefix = prefix
        self._connection = connection(tuple(prefix))

    def observe(self, manifest: Manifest, plan: Plan, needed_bytes: int, run: Path) -> Stack:
        _check_version(self._connection)
        home = self._home()
        if image := manifest.settings.image:
            settings = replace(manifest.settings, image=self._send_image(image, home))
            manifest = replace(manifest, settings=settings)
        request = msgspec.json.encode(ToObserve(manifest, plan, needed_bytes))
        result = self._iorig("observe", f"{home}/{RUNS}", stdin=request)
        return _decoded(result, Stack)

    def submit(self, submission: Submission) -> None:
        copy = self._send(submission.run)
        self._iorig("submit", copy.path)
        fetch(copy)

    def submit_and_wait(
        self, submission: Submission, on_launch: OnLaunch, on_submit: OnSubmit
    ) -> None:
        copy, seen = self._send(submission.run), 0

        def on_line(line: Line) -> None:
            nonlocal seen
            if isinstance(line, Submitted):
                on_submit(line.job)
            elif isinstance(line, Finished):
                archives.unpack(io.BytesIO(line.archive), Path(copy.run), final=False)
                seen += 1
                on_launch(line.launch)

        def follow() -> None:
            self._iorig("follow", copy.path, f"--seen={seen}", on_line=on_line)
            fetch(copy, final=True)

        self._despite_breaks(copy, follow)

    def jobs(self, run: RunDirectory, *, wait: bool = False) -> list[Job] | None:
        if not (copy := RemoteCopy.of(run)):
            return None
        try:
            if wait:
                self._despite_breaks(copy, lambda: self._iorig("jobs", copy.path, "--wait"))
            jobs: list[Job] = _decoded(self._iorig("jobs", copy.path), list[Job])
        except Unreachable as error:
            raise Unreachable(
                f"{error} It holds jobs or results of {run.path}. Start it; or, if it is gone for "
                f"good, delete {copy.record}."
            ) from error
        except InputError:
            # What is finished can be had without the cluster's iorig, and without its scheduler.
            fetch(copy)
            raise
        fetch(copy, final=not any(job.live for job in jobs))
        return jobs

    def cancel(self, run: RunDirectory) -> None:
        if copy := RemoteCopy.of(run):
            try:
                self._iorig("cancel", copy.path)
            except Unreachable:
                # Some prefixes do not outlive Ctrl-C.
                self._iorig("cancel", copy.path)
            fetch(copy, final=True)

    def clean_up(self, run: RunDirectory) -> None:
        if copy := RemoteCopy.of(run):
            self._iorig("clean-up", copy.path)
            self._connection.output(shlex.join(["rm", "-rf", "--", copy.path, f"{copy.path}.part"]))
            copy.forget()

    def _iorig(
        self,
        command: str,
        path: str,
        *options: str,
        stdin: bytes = b"",
        on_line: Callable[[Line], None] = lambda _: None,
    ) -> msgspec.Raw:
        _check_version(self._connection)
        answers = []

        def read(text: bytes) -> None:
            try:
                line = msgspec.json.decode(text, type=Line)
            except (msgspec.DecodeError, UnicodeDecodeError):
                return
            if isinstance(line, Answer):
                answers.append(line)
            elif isinstance(line, Said):
                self.context.tell(line.message)
            else:
                on_line(line)

        words = ["iorig", "login-node", command, *options, "--", self._site.scheduler, path]
        status = self._connection.run(shlex.join(words), read, io.BytesIO(stdin) if stdin else None)
        if not answers and status > 128:
            raise InputError(
                f"iorig was killed on the login node, by signal {status - 128}. The jobs go on: "
                "`iorig status --wait` waits for them, and `iorig resume` finishes the rest."
            )
        if not answers:
            raise _other_iorig(f"`iorig login-node {command}` ended with status {status}")
        if answers[-1].error:
            raise InputError(answers[-1].error)
        return answers[-1].result

    def _despite_breaks(self, copy: RemoteCopy, work: Callable[[], object]) -> None:
        def reconnect() -> None:
            if not copy.record.exists():
                raise InputError("the cluster was taken down. Finished rounds are kept.")
            self._connection.output("true")

        started = self.context.now()
        while True:
            with suppress(Unreachable):
                work()
                return
            self.context.sleep(pause_between_queries(self.context.now() - started))
            self.context.patiently(reconnect)

    def _home(self) -> str:
        """The folder for copies of runs and images: the site's, or $IORIG_HOME, or ~/.iorig."""
        setting = self._site.parameters.get("iorig_home", "")
        names = ["HOME", "IORIG_HOME", *re.findall(r"\$\{?([A-Za-z_]\w*)", setting, re.ASCII)]
        asked = " ".join(f'"${name}"' for name in names)
        values = self._connection.output(f"printf '%s\\0' {asked}").split("\0")
        filled = {name: value for name, value in zip(names, values, strict=False) if value}
        folder = string.Template(setting).safe_substitute(filled)
        if unset := re.search(r"\$\{?\w+\}?", folder):
            raise InputError(
                f"the site's iorig_home uses {unset[0]}, which is not set behind the prefix. Set "
                "it there, or give a whole path."
            )
        folder = folder or filled.get("IORIG_HOME", DEFAULT_HOME)
        return str(PurePosixPath(filled.get("HOME", ""), folder.removeprefix("~/")))

    def _send(self, run: RunDirectory) -> RemoteCopy:
        copy = RemoteCopy(
            str(run.path.resolve()), run.manifest().created, self._prefix, self._home()
        )
        path, draft = shlex.quote(copy.path), shlex.quote(f"{copy.path}.part")
        # An earlier copy that nothing here remembers may hold results, and must not mix with ours.
        self._connection.output(f"[ ! -e {path} ] || mv {path} {path}.{secrets.token_hex(4)}")
        copy.remember()
        with tempfile.TemporaryFile() as archive:
            archives.pack(run.path, archive)
            script = f"rm -rf {draft} && mkdir -p {draft} && tar -xmof - -C {draft}"
            self._connection.output(script, archive)
        # A command of its own, as tar may not notice that its input was cut short.
        self._connection.output(f"mv {draft} {path}")
        return copy

    def _send_image(self, image: str, home: str) -> str:
        """Returns where the jobs find it. A path that is not here is taken to be there."""
        file = Path(image)
        if not file.exists():
            return image
        sif.check_whole(file)
        sha256, folder = file_sha256(file), f"{home}/images"
        path, draft = f"{folder}/{sha256}.sif", shlex.quote(f"{folder}/{secrets.token_hex(8)}.part")
        output = self._connection.output
        if sha256 in output(f"{{ sha256sum <{shlex.quote(path)}; }} 2>/dev/null || true").split():
            return path
        self.context.tell(f"Copying {file.name} to the cluster.")
        with file.open("rb") as content:
            output(f"mkdir -p {shlex.quote(folder)} && cat >{draft}", content)
        if sha256 not in output(f"sha256sum <{draft}").split():
            output(f"rm -f {draft}")
            raise InputError("the image changed while it was being copied. Try again.")
        output(f"mv {draft} {shlex.quote(path)}")
        return path


def fetch(copy: RemoteCopy, *, final: bool = False) -> None:
    """Brings home what the jobs have finished. `final`, once none is live, also brings the rest."""
    shell, run, path = connection(tuple(copy.prefix)), Path(copy.run), shlex.quote(copy.path)
    # While jobs are at work, files come and go under both find and tar.
    listing = f"find . -maxdepth 3 -print0{'' if final else ' 2>/dev/null || true'}"
    found = shell.output(f"[ -e {path} ] || exit 0; cd {path} && {{ {listing}; }}").split("\0")
    if not (names := archives.wanted(found, run)):
        return
    words = shlex.join(f"./{name}" for name in names)
    tar = f"tar -cf - --null -T -{'' if final else ' 2>/dev/null'}"
    with tempfile.TemporaryFile() as archive:
        status = shell.run(f"cd {path} && printf '%s\\0' {words} | {tar}", archive.write)
        if status > (0 if final else 1):
            raise InputError(
                f"tar ended with status {status} on {copy.path}. The cluster keeps that copy."
            )
        archives.unpack(archive, run, final=final)


@cache
def _check_version(shell: Connection) -> None:
    lines: list[bytes] = []
    shell.run("iorig --version", lines.append)
    theirs = re.search(r"^iorig (\S+)$", b"".join(lines).decode(errors="replace"), re.MULTILINE)
    if not theirs:
        raise InputError(
            f"`iorig` does not run behind the site's prefix. Install iorig {VERSION} there, on the "
            "PATH of a shell that is not interactive."
        )
    if theirs[1] != VERSION:
        raise _other_iorig(f"{theirs[1]} there, {VERSION} here")


def _decoded(result: msgspec.Raw, kind: type[Result]) -> Result:
    try:
        return msgspec.json.decode(result, type=kind)
    except msgspec.ValidationError as error:
        raise _other_iorig(error) from error


def _other_iorig(evidence: object) -> InputError:
    return InputError(
        f"the cluster has another iorig than this machine ({evidence}). Install the same on both; "
        "for the testbed, `iorig testbed up` does."
    )
