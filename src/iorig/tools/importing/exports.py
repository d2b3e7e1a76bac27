"""An export of ours, which says more of each row than its figures show."""

import math

from msgspec.structs import replace

from iorig.model.measurement import EXPORTED_FACTS, Measurement
from iorig.model.metric import WALL_TIME, Metric
from iorig.programs.ior.parsing.records import Phase
from iorig.programs.ior.reading import METRICS, TOTAL_TIME, caveats_of
from iorig.results.export import PREFIX
from iorig.results.flags import NOISY, UNPAIRED
from iorig.results.measuring import Measurer
from iorig.tools.importing.titles import FIGURE, LABEL, Column

_SIGNS = frozenset(("arm", "access", "bw_mib_s", "flags"))
_LABELS = frozenset(("recipe", "point", "arm", "source", *EXPORTED_FACTS))
_AS_IN_ANY_TABLE = frozenset(
    """round repetition access api nodes tasks transfer_bytes block_bytes segments bw_mib_s open_s
    xfer_s close_s total_s""".split()  # noqa: SIM905
)
_ORIGIN = ("run_id", "site", "started")
_LATER = (*_ORIGIN, "ops_per_s", "metric", "value", "unit", "better")


class ExportedPhase(Phase, kw_only=True):
    """Its bandwidth is NaN if its program measured none."""

    figures: dict[str, float]
    texts: dict[str, str]
    """Its flags, its origin and its metric, none of which tell points apart."""

    @property
    def is_iors(self) -> bool:
        return self.access in ("write", "read") and not math.isnan(self.bw_mib_s)


def is_export(columns: list[Column]) -> bool:
    return _SIGNS.issubset(column.key for column in columns)


def export_columns(columns: list[Column]) -> list[Column]:
    keys = [column.key for column in columns]
    later = {PREFIX + name if PREFIX + name in keys else name: name for name in _LATER}
    if not {"run_id", "metric"} <= {name for key, name in later.items() if key in keys}:
        later = {}  # An earlier release wrote it, so a column of such a name is the recipe's.
    places = {name: keys.index(key) for key, name in later.items() if key in keys}
    metrics = range(places.get("ops_per_s", len(keys)), places.get("metric", 0))

    def column_at(place: int, column: Column) -> Column:
        title, key = column.title, column.key
        if not title or key in _AS_IN_ANY_TABLE:
            return column
        if key in _LABELS:
            return Column(key, LABEL)
        if name := "flags" if key == "flags" else later.get(key):
            return Column(title, FIGURE + name if name in ("ops_per_s", "value") else name)
        return Column(title, FIGURE + title.removeprefix(PREFIX) if place in metrics else LABEL)

    return [column_at(place, column) for place, column in enumerate(columns)]


def as_exported(
    measurement: Measurement, phase: ExportedPhase, facts: dict[str, str], measurer: Measurer
) -> Measurement:
    """With what the export states of it, above all that it is invalid."""
    texts, figures = phase.texts, dict(phase.figures)
    codes = [*texts["flags"].split(";"), UNPAIRED.code]
    if phase.is_iors:
        codes += [code for code in measurement.flags if measurer.flags[code].excludes]
    known = {metric.name: metric for metric in METRICS} if phase.is_iors else {}
    name = texts.get("metric", "")
    metric = known.get(name.lower() or TOTAL_TIME.name) or Metric(
        name,
        texts.get("unit", ""),
        "higher" if texts.get("better", "").lower() == "higher" else "lower",
    )
    if "value" in figures:
        figures.setdefault(metric.name, figures.pop("value"))
    values = measurement.values
    if phase.is_iors and "ops_per_s" in figures:
        values = values | {"iops": figures.pop("ops_per_s")}
    if measurement.time_limited and metric == TOTAL_TIME.rate:
        metric = TOTAL_TIME
    seen = measurement.facts | {name: facts[name] for name in EXPORTED_FACTS}
    return replace(
        measurement,
        values=figures | values,
        metric=measurer.choose([WALL_TIME, *known.values(), metric], metric.name),
        facts=seen,
        notes={name: texts[name] for name in _ORIGIN if name in texts},
        flags=measurer.ordered(tuple(code for code in codes if code != NOISY.code)),
        caveats=caveats_of(measurement.api, seen),
    )
