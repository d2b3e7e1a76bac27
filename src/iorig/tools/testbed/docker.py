"""Speaks to Docker, and to either generation of Compose."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import msgspec

from iorig.model.errors import InputError
from iorig.system.process import SHOWN, ToolResult, run_tool


@dataclass(frozen=True)
class Container:
    id: str
    service: str
    number: int
    image: str
    running: bool
    last_stopped: datetime
    """In the year 1 if it never has."""
    labels: dict[str, str]


@dataclass(frozen=True)
class Docker:
    host: str = ""
    """A value for DOCKER_HOST. Empty for the user's own engine."""

    def command(self, *arguments: str) -> list[str]:
        if not shutil.which("docker"):
            raise InputError(
                "the testbed needs Docker, and there is no `docker` on PATH. Install Docker "
                "Engine or Docker Desktop: https://docs.docker.com/get-docker/"
            )
        return ["docker", *(["--host", self.host] if self.host else []), *arguments]

    def attempt(self, *arguments: str) -> ToolResult:
        return run_tool(self.command(*arguments))

    def run(self, *arguments: str) -> str:
        done = self.attempt(*arguments)
        if done.returncode == 0:
            return done.stdout
        if self.attempt("version").returncode:
            raise InputError(
                f"Docker does not answer: {done.stderr.strip()}\n"
                "Start it, and check that you may use it (on Linux, by the `docker` group)."
            )
        raise InputError(f"`docker {arguments[0]}` failed: {done.stderr.strip()}")

    def has_image(self, name: str) -> bool:
        return bool(self.run("images", "--quiet", name))

    def build(self, dockerfile: Path, context: Path, options: Sequence[str]) -> None:
        """Shows each step as it starts, and all that was printed if one fails."""
        command = self.command("build", "--file", str(dockerfile), *options, str(context))
        log: list[str] = []
        with subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            env={**os.environ, "BUILDKIT_PROGRESS": "plain"},
        ) as build:
            for line in build.stdout or ():
                # The older builder says only on the next line that a step is not in its cache.
                step = log[-1] if "---> Running in" in line else line * line.startswith("#")
                log.append(line)
                if " RUN " in step:
                    tell(f"  {' '.join(step.split())[:96]}")
        if build.returncode:
            raise InputError(f"building the image failed. It ended with:\n{''.join(log[-40:])}")

    def import_image(self, producer: Sequence[str], name: str) -> None:
        """Makes an image of the root file system that `producer` prints as a tar stream."""
        if error := _pipe(producer, self.command("import", "-", name)):
            self.attempt("rmi", name)
            raise InputError(f"making {name} failed. {error}")

    def layers(self, *images: str) -> list[list[str]]:
        """The digests of each image's layers, from the bottom up."""
        found = json.loads(self.run("image", "inspect", *images)) if images else []
        return [each["RootFS"].get("Layers", []) for each in found]

    def containers(self, project: str) -> list[Container]:
        """Those of a Compose project, running or not."""
        label = f"label=com.docker.compose.project={project}"
        ids = self.run("ps", "--all", "--quiet", "--filter", label).split()
        found = [
            Container(
                id=each["Id"],
                service=each["Config"]["Labels"]["com.docker.compose.service"],
                number=int(each["Config"]["Labels"].get("com.docker.compose.container-number", 1)),
                image=each["Config"]["Image"],
                running=each["State"]["Running"],
                last_stopped=msgspec.convert(each["State"]["FinishedAt"], datetime),
                labels=each["Config"]["Labels"],
            )
            for each in (json.loads(self.run("container", "inspect", *ids)) if ids else ())
        ]
        return sorted(found, key=lambda each: (each.service, each.number))

    def compose(
        self, project: str, files: Sequence[Path], variables: Mapping[str, str], *arguments: str
    ) -> None:
        command = [*_compose_program(), "--project-name", project]
        for file in files:
            command += ["--file", str(file)]
        environment = {**os.environ, "COMPOSE_HTTP_TIMEOUT": "600", **variables}
        if self.host:
            for name in ("DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"):
                environment.pop(name, None)
            environment["DOCKER_HOST"] = self.host
        done = run_tool([*command, *arguments], env=environment)
        if done.returncode:
            raise InputError(f"`docker compose {arguments[0]}` failed:\n{done.stderr.strip()}")


def tell(message: str) -> None:
    print(message, file=sys.stderr)


@cache
def _compose_program() -> list[str]:
    if Docker().attempt("compose", "version").returncode == 0:
        return ["docker", "compose"]
    if shutil.which("docker-compose"):
        return ["docker-compose"]
    raise InputError(
        "the testbed needs Docker Compose, and neither `docker compose` nor `docker-compose` "
        "works here. Install it: https://docs.docker.com/compose/install/"
    )


def _pipe(producer: Sequence[str], consumer: Sequence[str]) -> str:
    """Runs `producer | consumer`, whose complaints the user sees, and says which failed."""
    with subprocess.Popen(producer, stdout=subprocess.PIPE) as source:
        sink = run_tool(consumer, stdin=source.stdout, stderr=SHOWN)
    for command, status in ((producer, source.returncode), (consumer, sink.returncode)):
        if status:
            return f"{Path(command[0]).name} ended with status {status}; its message is above."
    return ""
