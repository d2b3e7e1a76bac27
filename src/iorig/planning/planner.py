"""Turns JUBE's rows into a plan. Pure: rows in, records out."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import msgspec

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.plan import (
    CONTROL_ARM,
    RECIPE_HOME_VARIABLE,
    Configuration,
    Pattern,
    Plan,
    Point,
    point_label,
)
from iorig.model.program import Programs, check_metric, program_of
from iorig.planning.exports import exported_into_commands, prologue_with_exports
from iorig.system.units import parse_size
from iorig.system.warning import warn

Parameters = dict[str, str]

DOLLAR_STAND_IN = "\N{FULLWIDTH DOLLAR SIGN}"
"""Is read as $ in a label or a folder, since JUBE cannot keep every $ as it is."""

_LABELS = ("arm", "baseline", "directory")
_REQUIRED = ("command", "arm", "baseline", "point")
_INSTRUCTIONS = {"command", "prepare", "baseline", "point", "skip", "refuse"}
_INSTRUCTIONS |= {"programKind", "directory", "executables"}
_FIXED_COLUMNS = {"arm", "api", "nodes", "tasks", "transferSize", "blockSize", "segmentCount"}
_FIXED_COLUMNS |= {"metric", "better"}
_UNREAD = (
    "iorig reads patterns only in a recipe whose parameters start with "
    'init_with="common/command.xml:command" (docs/how-to/own-program.md).'
)
_FOR_THE_REPORT = ("answer", "published")


def make_site(name: str, rows: list[Parameters], site_names: Collection[str]) -> Site:
    constant = {
        key: value
        for key, value in rows[0].items()
        if key in site_names and all(row.get(key) == value for row in rows)
    }
    settings = Site.__struct_fields__
    for key in sorted((rows[0].keys() & site_names & set(settings)) - constant.keys()):
        raise InputError(f"{key} must be the same for every configuration")
    given = {key: value for key, value in constant.items() if value and key in settings}
    given["prologue"] = prologue_with_exports(rows, constant)
    try:
        return msgspec.convert(given | {"name": name, "parameters": constant}, Site, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`")) from error


def make_plan(
    rows: list[Parameters],
    site: Site,
    programs: Programs,
    *,
    patterns: Sequence[Pattern] = (),
    hidden: Collection[str] = (),
    swept: Collection[str] = (),
    control: bool = False,
) -> Plan:
    """`hidden` names are left out of the records; `swept` ones may have to tell points apart."""
    for name in swept:
        if not any(name in row for row in rows):
            raise InputError(
                f"--set {name} would change nothing: iorig does not use that parameter "
                "in this recipe at this scale"
            )
    rows = [exported_into_commands(_with_dollars(row)) for row in _wanted(rows)]
    names = _point_names(rows, swept)
    groups: dict[tuple[str, ...], list[Parameters]] = defaultdict(list)
    for row in rows:
        groups[tuple(_shown(row[name]) for name in names)].append(row)
    unlisted = _INSTRUCTIONS | set(hidden)
    configure = partial(
        _configuration, unlisted=unlisted, programs=programs, patterns=list(patterns)
    )
    points = [
        _point(dict(zip(names, values, strict=True)), group, site, configure, unlisted, control)
        for values, group in groups.items()
    ]
    _warn_of_unjudged(patterns, points[0].configurations[0], rows[0])
    own = rows[0].keys() - unlisted - _FIXED_COLUMNS
    columns = (name for name in own if not name.startswith(_FOR_THE_REPORT))
    return Plan(points=sorted(points, key=lambda point: point.nodes), columns=sorted(columns))


def plan_arm(
    row: Parameters,
    site: Site,
    programs: Programs,
    *,
    patterns: Sequence[Pattern] = (),
    hidden: Collection[str] = (),
) -> Configuration:
    """One row by itself. It is refused if the recipe or the site's limits rule it out."""
    row = exported_into_commands(_with_dollars(*_wanted([row])))
    configuration = _configuration(row, _INSTRUCTIONS | set(hidden), programs, list(patterns))
    alone = Point(values={}, baseline="", configurations=[configuration])
    if limit := _limit_exceeded(alone, site):
        raise InputError(f"the site's {limit}")
    return configuration


def is_row_of(row: Parameters, point: Point, arm: str) -> bool:
    shown = (_shown(row[name]) == value for name, value in point.values.items())
    return _with_dollars(row)["arm"] == arm and all(shown)


def is_skipped(row: Parameters) -> bool:
    return row.get("skip", "").lower() in ("true", "1")


def _wanted(rows: list[Parameters]) -> list[Parameters]:
    rows = [row for row in rows if not is_skipped(row)]
    if not rows:
        raise InputError("every combination is skipped, so there is nothing to run")
    for row in rows:
        if row.get("refuse"):
            raise InputError(row["refuse"])
        for name in _REQUIRED:
            if name not in row or (name != "point" and not row[name]):
                raise InputError(
                    f"the parameter {name!r} is missing or empty (docs/reference/recipes.md)"
                )
    return rows


def _with_dollars(row: Parameters) -> Parameters:
    return row | {name: row[name].replace(DOLLAR_STAND_IN, "$") for name in _LABELS if name in row}


def _point_names(rows: list[Parameters], swept: Collection[str]) -> list[str]:
    """The recipe's own names, and every other one that a sweep makes vary within an arm."""
    names = list(dict.fromkeys(name for row in rows for name in row["point"].split()))
    for name in names:
        if not all(name in row for row in rows):
            raise InputError(f"`point` names {name!r}, which is no parameter")
    for candidate in sorted(swept):
        seen = defaultdict(set)
        for row in rows:
            seen[tuple(row[name] for name in ("arm", *names))].add(row.get(candidate))
        if any(len(values) > 1 for values in seen.values()):
            names.append(candidate)
    return names


def _point(
    values: Parameters,
    rows: list[Parameters],
    site: Site,
    configure: Callable[[Parameters], Configuration],
    unlisted: set[str],
    control: bool,
) -> Point:
    by_arm = {row["arm"]: configure(row) for row in rows}
    if len(by_arm) < len(rows):
        varying = sorted(key for key in rows[0] if len({row.get(key) for row in rows}) > 1)
        raise InputError(
            f"an arm occurs twice at the point {point_label(values)!r}. Add the swept one of "
            f"these to `point`: {', '.join(name for name in varying if name not in unlisted)}. "
            "Its names are separated by blanks."
        )
    baseline = _arm_meant(rows[0]["baseline"], by_arm)
    if control:
        if baseline not in by_arm or CONTROL_ARM in by_arm:
            raise InputError(
                f"--control repeats the baseline {baseline!r} as the arm {CONTROL_ARM!r}, "
                f"which the arms {', '.join(by_arm)} do not allow"
            )
        by_arm[CONTROL_ARM] = msgspec.structs.replace(by_arm[baseline], arm=CONTROL_ARM)
    point = Point(values=values, baseline=baseline, configurations=list(by_arm.values()))
    return msgspec.structs.replace(point, skipped=_limit_exceeded(point, site))


def _arm_meant(name: str, arms: Collection[str]) -> str:
    """Where the arms are sizes, the baseline may be spelt in another way."""
    if name in arms or (size := parse_size(name)) is None:
        return name
    return next((arm for arm in arms if parse_size(arm) == size), name)


def _limit_exceeded(point: Point, site: Site) -> str:
    if site.max_nodes is not None and point.nodes > site.max_nodes:
        return f"max_nodes is {site.max_nodes}"
    if site.max_tasks_per_node is not None and point.tasks > site.max_tasks_per_node * point.nodes:
        return f"max_tasks_per_node is {site.max_tasks_per_node}"
    return ""


def _configuration(
    row: Parameters, unlisted: set[str], programs: Programs, patterns: list[Pattern]
) -> Configuration:
    nodes, per_node = whole_number(row, "nodes"), whole_number(row, "taskspernode")
    stated = Configuration(
        arm=row["arm"],
        command=row["command"],
        prepare=row.get("prepare", ""),
        launcher=row.get("launcher", ""),
        node_launcher=row.get("node_launcher", ""),
        nodes=nodes,
        tasks=whole_number(row, "tasks") or (per_node and per_node * (nodes or 1)),
        repetitions=whole_number(row, "repetitions") or 1,
        parameters={name: _shown(value) for name, value in row.items() if name not in unlisted},
    )
    stated = msgspec.structs.replace(stated, program=row.get("programKind") or stated.program)
    program = program_of(stated, programs)
    configuration = program.configure(stated, row, patterns)
    if not configuration.patterns and configuration.metric in {each.name for each in patterns}:
        raise InputError(f"`metric` names the pattern {configuration.metric!r}, but {_UNREAD}")
    check_metric(configuration, program)
    return configuration


def _warn_of_unjudged(patterns: Sequence[Pattern], first: Configuration, row: Parameters) -> None:
    if first.patterns and not first.metric:
        warn(
            "wall time is judged, and the patterns are only exported. To judge one, name it in "
            f"the parameter `metric`, as with --set metric={first.patterns[0].name}."
        )
    # Beside a program that iorig reads, those of an analyser are there for a bare `jube result`.
    names_a_program = "programKind" in row or first.api
    unread = [each.name for each in patterns if not (each.files and names_a_program)]
    if unread and not first.patterns:
        warn(f"the pattern {unread[0]!r} is ignored: {_UNREAD}")


def whole_number(row: Mapping[str, str], name: str) -> int | None:
    if not row.get(name):
        return None
    if number := parse_size(row[name]):
        return number
    raise InputError(f"{name} is {row[name]!r}, which is not a positive whole number or size")


def _shown(value: str) -> str:
    return value.removeprefix(f"${RECIPE_HOME_VARIABLE}/")
