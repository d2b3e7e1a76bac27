"""Makes measurements of a program's readings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from msgspec.structs import replace

from iorig.model.doubts import Flag
from iorig.model.errors import unknown_name
from iorig.model.extras import ExtraReader
from iorig.model.measurement import Failure, Measurement, Results
from iorig.model.metric import WALL_TIME, Metric
from iorig.model.plan import Plan, point_label
from iorig.model.program import LaunchOutput, Programs, Reading
from iorig.model.rundir import RunDirectory, Status
from iorig.results import flags
from iorig.results.noise import flag_noise
from iorig.results.striping import Striping


class Measurer:
    """For one run. `metric` takes the place of the recipe's wherever a program has it."""

    def __init__(
        self, programs: Programs, readers: Sequence[ExtraReader] = (), *, metric: str = ""
    ) -> None:
        self.programs = programs
        self.readers = readers
        self.metric = metric
        own = chain(*(each.flags for each in programs.values()), *(each.flags for each in readers))
        every = sorted((*flags.GENERAL_FLAGS, *own), key=lambda flag: flag.order)
        self.flags = {flag.code: flag for flag in every}
        self._offered: dict[str, None] = {}
        self._ordered: dict[tuple[str, ...], tuple[str, ...]] = {}

    def choose(self, metrics: Sequence[Metric], asked: str) -> Metric:
        """A stored recipe may mean something else by `metric`, so planning checks that name."""
        by_name = {metric.name: metric for metric in metrics}
        self._offered |= dict.fromkeys(by_name)
        return by_name.get(self.metric) or by_name.get(asked) or metrics[0]

    def ordered(self, codes: tuple[str, ...]) -> tuple[str, ...]:
        if codes not in self._ordered:
            self._ordered[codes] = tuple(code for code in self.flags if code in codes)
        return self._ordered[codes]

    def measurements(
        self,
        launch: LaunchOutput,
        readings: Iterable[Reading],
        *,
        metric: Metric,
        point: dict[str, str],
        round_number: int,
        parameters: dict[str, str],
        paired: bool,
    ) -> Iterator[Measurement]:
        """Repetitions count from 1 for each operation."""
        asked, outcome = launch.configuration, launch.outcome
        wall = {WALL_TIME.name: outcome.seconds} if outcome and outcome.seconds else {}
        facts = {"filesystem": launch.filesystem, "striping": str(Striping.of(launch))}
        notes = {"started": outcome.started if outcome else ""}
        codes = [flag.code for flag in flags.of_launch(launch, paired=paired)]
        for extras in (reader.read(launch) for reader in self.readers):
            notes |= extras.notes
            codes += extras.flags
        repetitions: Counter[str] = Counter()
        known: dict[str, str] = {}
        last = None
        for reading in readings:
            repetitions[reading.operation] += 1
            # A large run has room for one copy of the facts that its readings share.
            if reading.facts is not last:
                known, last = facts | reading.facts, reading.facts
            general = [flag.code for flag in flags.of_reading(reading, launch)]
            yield Measurement(
                point=point,
                arm=asked.arm,
                round=round_number,
                repetition=repetitions[reading.operation],
                operation=reading.operation,
                values=wall | reading.values,
                metric=metric,
                time_limited=reading.time_limited,
                api=reading.api or asked.api,
                nodes=reading.nodes or asked.nodes,
                tasks=reading.tasks or asked.tasks,
                transfer_bytes=reading.transfer_bytes or asked.transfer_bytes,
                block_bytes=reading.block_bytes or asked.block_bytes,
                segments=asked.segments if reading.segments is None else reading.segments,
                facts=known,
                notes=notes,
                flags=self.ordered((*codes, *general, *reading.flags)),
                caveats=reading.caveats,
                parameters=parameters,
            )

    def results(
        self,
        run: RunDirectory,
        plan: Plan,
        status: Status,
        measurements: list[Measurement],
        failures: list[Failure],
    ) -> Results:
        if self.metric and self._offered and self.metric not in self._offered:
            raise unknown_name("metric", self.metric, self._offered)
        caveats = chain.from_iterable(each.caveats for each in self.programs.values())
        results = Results(
            manifest=run.manifest(),
            plan=plan,
            status=status,
            allocations=list(run.allocations().values()),
            measurements=measurements,
            failures=failures,
            flags=self._in_the_words_of(plan, measurements),
            caveats={caveat.name: caveat.meaning for caveat in caveats},
        )
        return flag_noise(results)

    def _in_the_words_of(self, plan: Plan, measurements: list[Measurement]) -> dict[str, Flag]:
        """Programs may share a code, and each say what it means for them."""
        used = {each.program for each in plan.configurations()}
        raisers = _raisers(plan, measurements) if len(used) > 1 else {}
        worded: dict[str, Flag] = {}
        for flag in (
            flag
            for name, program in self.programs.items()
            for flag in program.flags
            if name in raisers.get(flag.code, used)
        ):
            known = worded.setdefault(flag.code, flag)
            worded[flag.code] = replace(
                known,
                meaning=_joined(known.meaning, flag.meaning),
                advice=_joined(known.advice, flag.advice),
            )
        return self.flags | worded


def _raisers(plan: Plan, measurements: list[Measurement]) -> dict[str, set[str]]:
    """By the code of a flag, the programs whose rows carry it."""
    programs = {
        (point.label, each.arm): each.program
        for point in plan.points
        for each in point.configurations
    }
    raisers: dict[str, set[str]] = {}
    for each in measurements:
        for code in each.flags:
            raisers.setdefault(code, set()).add(
                programs.get((point_label(each.point), each.arm), "")
            )
    return raisers


def _joined(text: str, more: str) -> str:
    return text if more in text else f"{text} {more}"
