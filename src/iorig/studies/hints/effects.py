"""What `mpiio-vs-hdf5` sets side by side: libraries at equal calls, and hints against none."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from iorig.analysis.cells import Cell, Contrast
from iorig.analysis.estimates import Estimate
from iorig.analysis.levels import Judgement, judge_family
from iorig.analysis.pooling import Part, pooled
from iorig.analysis.stopping import Look, open_pools
from iorig.model.plan import point_label
from iorig.programs.ior.flags import INEFFECTIVE_HINT
from iorig.studies._ior import ACCESSES

REFERENCE_API = "MPIIO"
NO_HINT = "automatic"
OMPIO_VARIABLES = {"fcoll": "OMPI_MCA_fcoll"}
"""Recipe parameters that set a variable of OMPIO, which holds for writing and reading alike."""
_ROMIO_PARAMETERS = ("romio_ds", "romio_cb")
"""Those that set one hint for writing and one for reading."""


class Setup(Struct, frozen=True):
    """What an arm stands for."""

    api: str
    calls: str
    hints: tuple[tuple[str, str], ...]
    """The recipe parameters that differ from the library's defaults."""
    mpi_io: str

    @classmethod
    def of(cls, cell: Cell) -> "Setup":
        given = cell.configuration.parameters
        calls = "collective" if given.get("collective") == "1" else "independent"
        hints = (
            (name, given.get(name) or NO_HINT) for name in (*_ROMIO_PARAMETERS, *OMPIO_VARIABLES)
        )
        return cls(
            cell.sample.api,
            calls + " view" * (given.get("useFileView") == "1"),
            tuple((name, value) for name, value in hints if value != NO_HINT),
            given.get("ioComponent", ""),
        )


class Effect(Struct, frozen=True, kw_only=True):
    """One change, over all the points at which it was made. Its fields are keys of the JSON."""

    access: str
    api: str
    calls: str
    mpi_io: str
    hints: dict[str, str]
    ratio: Estimate
    """Time with the change, over time without."""
    verdict: Judgement

    @property
    def of_ompio(self) -> bool:
        return not self.hints.keys().isdisjoint(OMPIO_VARIABLES.values())


_Groups = dict[tuple[str, Setup], list[Part]]
"""The log-ratios behind each effect, by its access and what it changes."""


def library_effects(cells: Sequence[Cell], margin_percent: float) -> list[Effect]:
    """Each library against MPI-IO, with the most tasks, the same kind of call and no hints."""
    return _effects(_library_groups(cells), margin_percent)


def hint_effects(cells: Sequence[Cell], margin_percent: float) -> list[Effect]:
    """Each hinted arm against the same arm without hints."""
    return _effects(_grouped(_hint_contrasts(cells)), margin_percent)


def overall_hint_effects(cells: Sequence[Cell], margin_percent: float) -> list[Effect]:
    """Each choice of hints, over every API and kind of call that it was tried with."""
    return _effects(_overall_hint_groups(cells), margin_percent)


def needs(look: Look) -> Iterator[Cell]:
    """A verdict on each effect that the answer states."""
    cells = [cell for cell in look.cells if cell.figures]
    for groups in (_library_groups(cells), _overall_hint_groups(cells)):
        yield from open_pools(look, list(groups.values()))


def _library_groups(cells: Sequence[Cell]) -> _Groups:
    most_tasks = max((cell.sample.tasks or 1 for cell in cells), default=1)
    unhinted = [c for c in cells if c.sample.tasks == most_tasks and not Setup.of(c).hints]
    return _grouped(_contrasts(unhinted, lambda setup: replace(setup, api=REFERENCE_API)))


def _overall_hint_groups(cells: Sequence[Cell]) -> _Groups:
    return _grouped(_hint_contrasts(cells), lambda setup: replace(setup, api="", calls=""))


def best_hints(overall: Sequence[Effect]) -> list[Effect]:
    """For each access, the best of those shown to beat the defaults, as far as they go together.

    A setting of OMPIO cannot be had for one access alone. So it must not slow the other, and only
    one choice is advised.
    """
    harmful = [each.hints for each in overall if each.of_ompio and each.verdict == "slower"]
    best: dict[str, Effect] = {}
    for each in sorted(overall, key=lambda each: each.ratio.value):
        fits = all(_go_together(each, other) for other in best.values())
        if each.verdict == "faster" and each.hints not in harmful and fits:
            best.setdefault(each.access, each)
    return [best[access] for access in ACCESSES if access in best]


def _go_together(one: Effect, other: Effect) -> bool:
    return one.hints == other.hints or not (one.of_ompio or other.of_ompio)


def default_hints(access: str) -> dict[str, str]:
    return {f"{name}_{access}": NO_HINT for name in _ROMIO_PARAMETERS}


def hinted_in_vain(cell: Cell) -> bool:
    """Its times count, but say nothing of its hints."""
    return INEFFECTIVE_HINT.code in cell.flags and bool(Setup.of(cell).hints)


def _hint_contrasts(cells: Sequence[Cell]) -> list[Contrast]:
    effective = [cell for cell in cells if not hinted_in_vain(cell)]
    return _contrasts(effective, lambda setup: replace(setup, hints=()))


def _contrasts(cells: Sequence[Cell], unchanged: Callable[[Setup], Setup]) -> list[Contrast]:
    placed = {(point_label(cell.point), cell.access, Setup.of(cell)): cell for cell in cells}
    return [
        Contrast(cell, other)
        for (point, access, setup), cell in placed.items()
        if (other := placed.get((point, access, unchanged(setup)))) and other is not cell
    ]


def _grouped(
    contrasts: Iterable[Contrast], kind: Callable[[Setup], Setup] = lambda setup: setup
) -> _Groups:
    groups: _Groups = {}
    for each in contrasts:
        part = Part(each.arm, each.log_ratios)
        groups.setdefault((each.arm.access, kind(Setup.of(each.arm))), []).append(part)
    return groups


def _effects(groups: _Groups, margin_percent: float) -> list[Effect]:
    rulings = judge_family(list(map(pooled, groups.values())), margin_percent)
    return [
        Effect(
            access=access,
            api=setup.api,
            calls=setup.calls,
            mpi_io=setup.mpi_io,
            hints={
                OMPIO_VARIABLES.get(name, f"{name}_{access}"): value for name, value in setup.hints
            },
            ratio=ratio,
            verdict=ruling.verdict,
        )
        for (access, setup), ruling in zip(groups, rulings, strict=True)
        if (ratio := ruling.ratio)
    ]
