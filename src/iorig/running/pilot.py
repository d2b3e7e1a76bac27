"""Refuses a run with a time limit that would fill the storage, or outlast its job.

A pilot is one short repetition of an arm. Its output lies apart from the launches, and is no
measurement.
"""

import hashlib
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, NoReturn

import msgspec

from iorig.model.errors import InputError
from iorig.model.files import publish
from iorig.model.launch import Launch
from iorig.model.manifest import Settings
from iorig.model.plan import Configuration, Point
from iorig.model.program import LaunchOutput, Programs, program_of
from iorig.model.rundir import Round
from iorig.model.stonewall import PARAMETER, Progress, Stonewall
from iorig.running.bounds import USABLE_SHARE, steps_that_fit
from iorig.running.worker import Worker
from iorig.system.quota import room_in
from iorig.system.removal import remove_tree
from iorig.system.units import format_size
from iorig.system.warning import warn

PILOTS_FOLDER = "pilots"

# With a limit this short, a pilot would take about as long as the launch that it forecasts.
_SHORT_LIMIT_S = 5


class Forecast(msgspec.Struct, frozen=True):
    """Of one launch."""

    seconds: float
    wear_out_s: float = 0
    """In each repetition."""
    steps: float = 0


def forecast(stonewall: Stonewall, repetitions: int, pilot: Progress, launch_s: float) -> Forecast:
    """The pilot's final rate is taken to last. Its rate at the limit may be that of a cache."""
    # The time after the limit also holds the sync, which does not grow with the limit.
    stretch = max(min(pilot.imbalance, pilot.writing_s / pilot.seconds_to_limit), 1)
    scale = min(stonewall.seconds * stretch / pilot.writing_s, stonewall.most_steps / pilot.steps)
    timed_s = pilot.writing_s + pilot.later_s
    return Forecast(
        seconds=repetitions * (timed_s * scale + max(launch_s - timed_s, 0)),
        wear_out_s=max(pilot.writing_s * scale - stonewall.seconds, 0),
        steps=pilot.steps * scale,
    )


class _Arm(NamedTuple):
    configuration: Configuration
    stonewall: Stonewall
    point: Point
    launches: int

    @property
    def name(self) -> str:
        return f"{self.configuration.arm} at {self.point.label}".removesuffix(" at ")


@dataclass(frozen=True, kw_only=True)
class Pilots:
    worker: Worker
    programs: Programs
    settings: Settings
    scratch: Path
    folder: Path

    def check(self, rounds: list[Round], job_seconds: float) -> None:
        """Forecasts that have passed are stored, so that a follow-up job needs no pilots."""
        counts = Counter(each.point_index for each in rounds)
        arms = [
            _Arm(each, each.stonewall, point, counts[index])
            for index, point in {each.point_index: each.point for each in rounds}.items()
            for each in point.configurations
            if each.stonewall
        ]
        forecasts = []
        for arm in arms:
            forecasts.append((arm, expected := self._forecast(arm)))
            self._check_room([(arm, expected)])
            self._check_time(
                [each for each in forecasts if each[0].point is arm.point], job_seconds
            )
        if self.settings.keep:
            self._check_room(forecasts, kept=True)
        for arm, expected in forecasts:
            if expected.steps:
                publish(self._folder_of(arm) / "forecast.json", msgspec.json.encode(expected))

    def _folder_of(self, arm: _Arm) -> Path:
        asked = f"{self.scratch} {arm.configuration.prepare} {arm.configuration.command}"
        return self.folder / hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:12]

    def _forecast(self, arm: _Arm) -> Forecast:
        configuration, stonewall, folder = arm.configuration, arm.stonewall, self._folder_of(arm)
        at_least = Forecast(stonewall.seconds * configuration.repetitions)
        if stonewall.seconds <= _SHORT_LIMIT_S and not self.settings.keep:
            fitting = steps_that_fit(stonewall, self.scratch, USABLE_SHARE)
            if fitting == stonewall.most_steps and at_least.seconds * 10 < self.settings.timeout_s:
                return at_least
        try:
            return msgspec.json.decode((folder / "forecast.json").read_bytes(), type=Forecast)
        except (FileNotFoundError, msgspec.DecodeError):
            remove_tree(folder)
        launch = Launch(configuration, folder / "launch", None)
        outcome = self.worker.pilot(configuration, launch.folder)
        if outcome.state == "done":
            stdout = launch.stdout.read_text(errors="replace")
            output = LaunchOutput(configuration=configuration, stdout=stdout)
            if progress := program_of(configuration, self.programs).progress(output):
                return forecast(
                    stonewall, configuration.repetitions, progress, outcome.seconds or 0
                )
        reason = outcome.reason or "It did not say how far it had come."
        warn(f"the pilot of {arm.name} gave no forecast. {reason}")
        return at_least

    def _check_room(self, forecasts: list[tuple[_Arm, Forecast]], *, kept: bool = False) -> None:
        for files in (False, True):
            needed = sum(
                expected.steps
                * (arm.stonewall.step_files if files else arm.stonewall.step_bytes)
                * (arm.launches if kept else 1)
                for arm, expected in forecasts
            )
            room = room_in(self.scratch, files=files) if needed else None
            if room and needed > (usable := room.amount * USABLE_SHARE):
                shown = "{:,} inodes".format if files else format_size
                arm = forecasts[0][0]
                who = "with --keep, the launches" if kept else f"a launch of {arm.name}"
                self._refuse(
                    f"{who} would need about {shown(round(needed))} in {self.scratch}, where "
                    f"{room.said(shown(room.amount))}",
                    arm,
                    usable / needed,
                    "drop --keep" if kept else "give another --scratch",
                )

    def _check_time(self, point: list[tuple[_Arm, Forecast]], job_seconds: float) -> None:
        """For the arms of one point that have been forecast so far."""
        arm, expected = point[-1]
        wear_out = (
            f"{arm.configuration.repetitions} repetition(s), each with "
            f"{expected.wear_out_s:,.0f} s of wear-out"
        )
        if expected.seconds > (timeout := self.settings.timeout_s):
            self._refuse(
                f"a launch of {arm.name} would take about {expected.seconds:,.0f} s ({wear_out}), "
                f"and --timeout is {timeout:g} s",
                arm,
                timeout / expected.seconds,
                "raise --timeout",
            )
        if (seconds := sum(each.seconds for _, each in point)) > job_seconds:
            self._refuse(
                f"a round with {arm.name} would take {seconds:,.0f} s or more ({wear_out}), and "
                f"the job has {job_seconds:,.0f} s",
                arm,
                job_seconds / seconds,
                "ask for a longer job (--set time_limit=HH:MM:SS)",
            )

    def _refuse(self, problem: str, arm: _Arm, share: float, other_way: str) -> NoReturn:
        # Another pilot will give another figure, so the advice leaves a margin.
        seconds = int(arm.stonewall.seconds * share / 2)
        shorter = (
            f"Use --set {PARAMETER}={seconds}" if seconds else f"Lower {arm.stonewall.ceiling}"
        )
        raise InputError(f"by a short pilot, {problem}. {shorter}, or {other_way}.")
