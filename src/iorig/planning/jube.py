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
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from iorig.model.errors import InputError
from iorig.model.plan import RECIPE_HOME_VARIABLE
from iorig.model.program import Programs
from iorig.planning.catalogue import PLATFORM_FILE
from iorig.planning.constructs import check_constructs
from iorig.planning.exports import EXPORT_PREFIX
from iorig.planning.outline import FOR_JUBE_RESULT, outline
from iorig.planning.sizes import respell_sizes
from iorig.planning.slots import join_lines
from iorig.planning.sources import RECIPE_FOLDER, SITE_FOLDER, Sources

DEFAULT_TIME_LIMIT_S = 600
TIME_LIMIT_VARIABLE = "IORIG_EXPANSION_SECONDS"
# JUBE is not on PyPI, but its makers publish an archive that pip installs. It cannot be an extra
# of ours: uv refuses a whole package that names an address with no file extension.
ARCHIVE = (
    "https://apps.fz-juelich.de/jsc/jube/download.php?version=2.7.1"
    "#sha256=fe8b505a8bf224d785df665af134a1e69063d34d1a7214700d8c7325fef9ecfc"
)
HOW_TO_GET = shlex.join([sys.executable, "-m", "pip", "install", ARCHIVE])

_ALLOCATING = ("allocate", "allocate_options")


class Expansion(NamedTuple):
    rows: list[dict[str, str]]
    """One for each workpackage."""
    configuration: Element
    """The recipe as JUBE read it, with tags and includes resolved."""

    @property
    def jube_version(self) -> str:
        return self.configuration.get("version", "")


def find() -> str | None:
    # pip installs it beside iorig, whose virtual environment need not be active.
    return shutil.which("jube") or shutil.which("jube", path=sysconfig.get_path("scripts"))


def executable() -> str:
    if found := find():
        return found
    raise InputError(
        f"JUBE expands recipes, and `jube` is not on the PATH. Install it with\n    {HOW_TO_GET}"
    )


def expand(sources: Sources, scale: str, programs: Programs) -> Expansion:
    """The trees of `sources` are used up."""
    check_constructs(sources)
    respell_sizes(sources)
    join_lines(sources)
    _disarm(sources)
    expansion = _run_jube(sources, scale)
    revised = [each.revise(sources.elements(), expansion.rows) for each in programs.values()]
    return _run_jube(sources, scale) if any(revised) else expansion


def _run_jube(sources: Sources, scale: str) -> Expansion:
    limit_s = _time_limit_s()
    with tempfile.TemporaryDirectory(prefix="iorig-plan-") as temporary:
        stage = Path(temporary).resolve()
        _write(sources, stage)
        with _started(stage, sources, scale) as jube:
            try:
                complaint = jube.communicate(timeout=limit_s)[0]
            except subprocess.TimeoutExpired:
                raise InputError(
                    f"{sources.recipe}: JUBE did not expand it in {limit_s} s. Look for a scripted "
                    f"parameter that hangs, sweep less, or raise {TIME_LIMIT_VARIABLE}."
                ) from None
        workpackages = stage / "out" / "000000" / "workpackages.xml"
        if not workpackages.is_file():
            raise InputError(_explained(complaint, sources, stage))
        configuration = ElementTree.parse(workpackages.with_name("configuration.xml")).getroot()
        return Expansion(list(_rows(workpackages, stage / RECIPE_FOLDER)), configuration)


def _disarm(sources: Sources) -> None:
    """JUBE records every workpackage before it runs the first, so we make the first fail."""
    elements = sources.elements()
    uses_site = any(
        PLATFORM_FILE in text for part in outline(sources) for text in part.element.attrib.values()
    )
    # The patterns that are left are then the recipe's own.
    if shared := sources.documents.get(f"{RECIPE_FOLDER}/common/command.xml"):
        shared.root[:] = [each for each in shared.root if each.tag not in FOR_JUBE_RESULT]
    for element in elements:
        element[:] = [child for child in element if not _is_for_bare_jube(child)]
        if element.tag == "do":
            element.text = "false"
        if element.tag == "step":
            ElementTree.SubElement(element, "do").text = "false"
            if not uses_site:
                ElementTree.SubElement(element, "use", {"from": PLATFORM_FILE}).text = "site"


def _is_for_bare_jube(element: Element) -> bool:
    allocates = element.tag == "parameter" and element.get("name") in _ALLOCATING
    return allocates or element.tag in ("include-path", "copy", "link", "iofile", "sub")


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
