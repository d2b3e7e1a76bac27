"""What the user typed becomes an experiment: a manifest, a plan and the files behind them."""

import random
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from iorig.model.errors import InputError, unknown_name
from iorig.model.files import timestamp
from iorig.model.manifest import DEFAULT_MAX_ROUNDS, Manifest, Settings
from iorig.model.plan import Pattern, Plan
from iorig.model.program import Programs
from iorig.model.rundir import RunDirectory
from iorig.planning import jube
from iorig.planning.catalogue import PLATFORM_FILE, SCALES, find_recipe, find_site, shipped_recipes
from iorig.planning.definitions import check_definitions, definitions_by_name, is_shell_text
from iorig.planning.overrides import (
    MAX_CONFIGURATIONS,
    apply_overrides,
    split_assignments,
    too_many_configurations,
)
from iorig.planning.patterns import read_patterns
from iorig.planning.planner import Parameters, make_plan, make_site
from iorig.planning.slots import fill_image_slot
from iorig.planning.sources import RECIPE_FOLDER, SITE_FOLDER, Sources
from iorig.planning.sweeps import combinations, swept
from iorig.system.apptainer.commands import with_image
from iorig.system.version import VERSION


@dataclass(frozen=True)
class ExperimentSpec:
    recipe: str
    """A shipped name, a file, or a run directory whose experiment is to be repeated."""
    site: str = "local"
    assignments: list[str] = field(default_factory=list)
    settings: dict[str, object] = field(default_factory=dict)
    """The fields of Settings that the user gave."""
    resumes: bool = False
    """The recipe is the directory of the very run that is to go on. With no site, its own holds."""


@dataclass(frozen=True)
class Experiment:
    manifest: Manifest
    plan: Plan
    inputs: dict[str, bytes]


@dataclass(frozen=True)
class Expanded:
    """A recipe as JUBE's rows, with all else that a plan is made from."""

    recipe: Path
    manifest: Manifest
    inputs: dict[str, bytes]
    rows: list[Parameters]
    patterns: list[Pattern]
    hidden: set[str]
    """The parameters that are shell text or the site's."""

    def experiment(self, programs: Programs) -> Experiment:
        settings = self.manifest.settings
        try:
            plan = make_plan(
                self.rows,
                self.manifest.site,
                programs,
                patterns=self.patterns,
                hidden=self.hidden,
                swept=settings.overrides,
                control=settings.control,
            )
        except InputError as error:
            raise InputError(f"{self.recipe}: {error}") from error
        return Experiment(self.manifest, plan, self.inputs)


def plan_experiment(
    request: ExperimentSpec, programs: Programs, resumed: Settings | None = None
) -> Experiment:
    return expand_experiment(request, programs, resumed).experiment(programs)


def sources_of(request: ExperimentSpec) -> Sources:
    return Sources(_starting_point(request)[0], _site_of(request)[1])


def expand_experiment(
    request: ExperimentSpec, programs: Programs, resumed: Settings | None = None
) -> Expanded:
    """What a request leaves unsaid comes from the run it resumes or repeats, or is the default."""
    recipe, settings = _starting_point(request)
    if resumed:
        settings = msgspec.structs.replace(
            settings,
            rounds=resumed.rounds,
            until_decided=resumed.until_decided,
            budget_s=resumed.budget_s,
            targets=resumed.targets,
            seed=resumed.seed,
            margin_percent=resumed.margin_percent,
        )
    settings = msgspec.structs.replace(settings, **request.settings)
    if settings.scale not in SCALES:
        raise unknown_name("scale", settings.scale, SCALES)

    site_name, site_folder = _site_of(request)
    sources = Sources(recipe, site_folder)
    assignments = [*settings.overrides.items(), *split_assignments(request.assignments)]
    overrides = apply_overrides(sources, assignments)
    sources.attach_named_files()
    check_definitions(sources)
    site_names = definitions_by_name(sources, SITE_FOLDER).keys()
    shell_texts = {
        name for name, each in definitions_by_name(sources).items() if is_shell_text(each)
    }

    in_slot = bool(settings.image) and fill_image_slot(sources)
    expansion = jube.expand(sources, settings.scale, programs)
    rows, sweep = expansion.rows, combinations(overrides)
    if not rows:
        raise InputError(f"{recipe}: every combination is skipped, so there is nothing to run")
    if len(rows) * len(sweep) > MAX_CONFIGURATIONS:
        raise too_many_configurations(len(rows) * len(sweep))
    try:
        site = make_site(site_name, rows, site_names)
    except InputError as error:
        raise InputError(f"{sources.site / PLATFORM_FILE}: {error}") from error
    try:
        rows = swept(with_image(rows, given=bool(settings.image), in_slot=in_slot), sweep)
        patterns = list(read_patterns(expansion.configuration))
    except InputError as error:
        raise InputError(f"{recipe}: {error}") from error

    manifest = Manifest(
        iorig_version=VERSION,
        created=timestamp(),
        recipe=recipe.stem,
        question=sources.question,
        site=site,
        settings=msgspec.structs.replace(settings, overrides=overrides),
        versions={"jube": expansion.jube_version},
    )
    return Expanded(recipe, manifest, sources.files, rows, patterns, shell_texts | site_names)


def earlier_run(recipe: str) -> RunDirectory | None:
    """The run directory that is given in place of a recipe."""
    earlier = RunDirectory(Path(recipe))
    return earlier if recipe not in shipped_recipes() and earlier.exists() else None


def _starting_point(request: ExperimentSpec) -> tuple[Path, Settings]:
    earlier = earlier_run(request.recipe)
    if not earlier:
        seed = random.SystemRandom().randrange(10**6)
        settings = Settings(seed=seed, rounds=DEFAULT_MAX_ROUNDS, until_decided=True)
        return find_recipe(request.recipe), settings
    manifest = earlier.manifest()
    if manifest.imported_from:
        raise InputError(
            f"{request.recipe} holds imported results, which come with no recipe to run"
        )
    settings = manifest.settings
    # Paths and the site's settings belong to the machine on which it ran.
    if not request.resumes:
        settings = msgspec.structs.replace(settings, scratch="", image="", keep=False)
    if not request.resumes or _site_of(request)[0] != manifest.site.name:
        settings = msgspec.structs.replace(settings, overrides=manifest.recipe_overrides)
    return find_recipe(str(earlier.inputs / RECIPE_FOLDER / f"{manifest.recipe}.xml")), settings


def _site_of(request: ExperimentSpec) -> tuple[str, Path]:
    """A run's copy of a site keeps the site's name."""
    if request.resumes and not request.site:
        run = RunDirectory(Path(request.recipe))
        return run.manifest().site.name, find_site(str(run.inputs / SITE_FOLDER))
    folder = find_site(request.site)
    run = RunDirectory(folder.parent.parent)
    is_a_copy = folder == run.inputs / SITE_FOLDER and run.exists()
    return run.manifest().site.name if is_a_copy else folder.name, folder
