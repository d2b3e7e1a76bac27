"""Has JUBE expand a recipe into rows of parameters, without running any of them."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError
from iorig.model.plan import RECIPE_HOME_VARIABLE
from iorig.planning.catalogue import PLATFORM_FILE
from iorig.planning.constructs import check_constructs
from iorig.planning.definitions import definitions_by_name, references
from iorig.planning.exports import EXPORT_PREFIX
from iorig.planning.outline import outline
from iorig.planning.sizes import respell_sizes
from iorig.planning.sources import RECIPE_FOLDER, SITE_FOLDER, Sources
from iorig.planning.syncing import sync_alike

DEFAULT_TIME_LIMIT_S = 600
TIME_LIMIT_VARIABLE = "IORIG_EXPANSION_SECONDS"
# JUBE is not on PyPI, but its makers publish an archive that pip installs. It cannot be an extra
# of ours: uv refuses a whole package that names an address with no file extension.
ARCHIVE = (
    "https://apps.fz-juelich.de/jsc/jube/download.php?version=2.7.1"
    "#sha256=fe8b505a8bf224d785df665af134a1e69063d34d1a7214700d8c7325fef9ecfc"
)
HOW_TO_GET = shlex.join([sys.executable, "-m", "pip", "install", ARCHIVE])

_PLAIN_LIST = re.compile(r"[\w.-]+(,[\w.-]+)+")


def find() -> str | None:
    # pip installs it beside iorig, whose virtual environment need not be active.
    return shutil.which("jube") or shutil.which("jube", path=sysconfig.get_path("scripts"))


def executable() -> str:
    if found := find():
        return found
    raise InputError(
        f"JUBE expands recipes, and `jube` is not on the PATH. Install it with\n    {HOW_TO_GET}"
    )


def expand(sources: Sources, scale: str) -> tuple[list[dict[str, str]], str]:
    """One row per workpackage, and JUBE's version. The trees of `sources` are used up."""
    check_constructs(sources)
    respell_sizes(sources)
    _disarm(sources)
    constants = _take_constants(sources)
    # JUBE uses one core, and takes seconds over a published matrix.
    parts = _halves(sources) if scale == "full" else [{}]
    rows, version = _expand_parts(sources, scale, parts, constants)
    if sync_alike(sources, rows):
        rows, version = _expand_parts(sources, scale, parts, constants)
    return rows, version


def _expand_parts(
    sources: Sources, scale: str, parts: list[dict[Element, str]], constants: dict[str, str]
) -> tuple[list[dict[str, str]], str]:
    limit_s = _time_limit_s()
    rows: list[dict[str, str]] = []
    with ExitStack() as stack:
        temporary = stack.enter_context(tempfile.TemporaryDirectory(prefix="iorig-plan-"))
        running = {}
        for number, texts in enumerate(parts):
            for element, text in texts.items():
                element.text = text
            stage = Path(temporary, str(number)).resolve()
            _write(sources, stage)
            running[stage] = stack.enter_context(_started(stage, sources, scale))
        deadline = time.monotonic() + limit_s
        for stage, jube in running.items():
            try:
                complaint = jube.communicate(timeout=deadline - time.monotonic())[0]
            except subprocess.TimeoutExpired:
                raise InputError(
                    f"{sources.recipe}: JUBE did not expand it in {limit_s} s. Look for a scripted "
                    f"parameter that hangs, sweep less, or raise {TIME_LIMIT_VARIABLE}."
                ) from None
            workpackages = stage / "out" / "000000" / "workpackages.xml"
            if not workpackages.is_file():
                raise InputError(_explained(complaint, sources, stage))
            part = [constants | row for row in _rows(workpackages, stage / RECIPE_FOLDER)]
            # The halves are alike if the list that was cut is not the one in force.
            rows += part if part != rows else []
        configuration = ElementTree.parse(workpackages.with_name("configuration.xml"))
    return rows, configuration.getroot().get("version", "")


def _halves(sources: Sources) -> list[dict[Element, str]]:
    """Two texts for the recipe's first plain list, whose expansions together are the whole."""
    for _, element in sources.parameters(RECIPE_FOLDER):
        is_split_at_commas = not element.attrib.keys() & {"mode", "separator", "duplicate"}
        if is_split_at_commas and _PLAIN_LIST.fullmatch(element.text or ""):
            values = (element.text or "").split(",")
            middle = len(values) // 2
            return [{element: ",".join(half)} for half in (values[:middle], values[middle:])]
    return [{}]


def _disarm(sources: Sources) -> None:
    """JUBE records every workpackage before it runs the first, so we make the first fail."""
    elements = sources.elements()
    uses_site = any(
        PLATFORM_FILE in text for part in outline(sources) for text in part.element.attrib.values()
    )
    for element in elements:
        element[:] = [child for child in element if not _is_for_bare_jube(child)]
        if element.tag == "do":
            element.text = "false"
        if element.tag == "step":
            ElementTree.SubElement(element, "do").text = "false"
            if not uses_site:
                ElementTree.SubElement(element, "use", {"from": PLATFORM_FILE}).text = "site"


def _is_for_bare_jube(element: Element) -> bool:
    is_allocate = element.tag == "parameter" and element.get("name") == "allocate"
    return is_allocate or element.tag in ("include-path", "copy", "link")


def _take_constants(sources: Sources) -> dict[str, str]:
    """Removes the plain texts that nothing refers to: JUBE's time is quadratic in parameters."""
    elements = sources.elements()
    mentioned = {
        name
        for element in elements
        for text in (element.text, *element.attrib.values())
        for name in references(text)
    }
    in_force = _always_in_force(elements)
    constants = {
        name: definitions[0]
        for name, definitions in definitions_by_name(sources).items()
        if name not in mentioned and len(definitions) == 1 and definitions[0] in in_force
        if _is_plain_text(definitions[0]) and "export" not in definitions[0].attrib
    }
    for parent in elements:
        parent[:] = [child for child in parent if child not in constants.values()]
    return {name: (element.text or "").strip() for name, element in constants.items()}


def _always_in_force(elements: list[Element]) -> set[Element]:
    """The parameters that a step uses whatever the tags. JUBE decides about all others."""
    tagged = {each for element in elements if element.get("tag") for each in element.iter()}
    untagged = [each for each in elements if each not in tagged]
    sets = [each for each in untagged if each.tag == "parameterset"]
    uses = (each.text or "" for each in untagged if each.tag == "use")
    used = {name.strip() for text in uses for name in text.split(",")}
    used |= {
        each.get("init_with", "").partition(":")[2] for each in sets if each.get("name") in used
    }
    return {parameter for each in sets if each.get("name") in used for parameter in each} - tagged


def _is_plain_text(parameter: Element) -> bool:
    text = parameter.text or ""
    is_list = parameter.get("separator", ",") in text
    return not (is_list or "$" in text or len(parameter) or parameter.get("mode", "text") != "text")


def _write(sources: Sources, stage: Path) -> None:
    for name, content in sources.files.items():
        document = sources.documents.get(name)
        (stage / name).parent.mkdir(parents=True, exist_ok=True)
        (stage / name).write_bytes(ElementTree.tostring(document.root) if document else content)


def _time_limit_s() -> int:
    limit = os.environ.get(TIME_LIMIT_VARIABLE, str(DEFAULT_TIME_LIMIT_S))
    if not limit.isdecimal():
        raise InputError(f"{TIME_LIMIT_VARIABLE} is {limit!r}, not a whole number of seconds")
    return int(limit)


@contextmanager
def _started(stage: Path, sources: Sources, scale: str) -> Iterator["subprocess.Popen[str]"]:
    command = [executable(), "--force", "run", sources.recipe_file, "-e", "--hide-animation"]
    command += ["--tag", scale, "--outpath", str(stage / "out")]
    command += ["--include-path", str(stage / SITE_FOLDER), str(stage / RECIPE_FOLDER)]
    with subprocess.Popen(
        command,
        cwd=stage,
        env=os.environ | {"PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as jube:
        try:
            yield jube
        finally:
            if jube.poll() is None:
                os.killpg(jube.pid, signal.SIGKILL)


def _explained(complaint: str, sources: Sources, stage: Path) -> str:
    """JUBE's message, with the user's files in place of our copies and a line where we can."""
    for name, document in sources.documents.items():
        complaint = complaint.replace(str(stage / name), str(document.origin))
    place = str(sources.recipe)
    if named := re.search(r'for parameter "(\w+)"', complaint):
        owners = (doc for doc, element in sources.parameters() if element.get("name") == named[1])
        place = next((document.place(f'name="{named[1]}"') for document in owners), place)
    cause = " ".join(complaint.split()) or "it has no benchmark with a step"
    return f"{place}: JUBE cannot expand this recipe: {cause}"


def _rows(workpackages: Path, home: Path) -> Iterator[dict[str, str]]:
    for workpackage in ElementTree.parse(workpackages).getroot():
        row = {}
        for parameter in workpackage.iter("parameter"):
            name = parameter.attrib["name"]
            value = parameter.findtext("selection", parameter.findtext("value", ""))
            value = value.replace(str(home), f"${RECIPE_HOME_VARIABLE}")
            row[name] = value.strip()
            if parameter.get("export") == "true":
                row[EXPORT_PREFIX + name] = value
        yield row
