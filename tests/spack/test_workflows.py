"""GitHub's workflows cannot run here, so they are at least linted."""

import shutil
import subprocess

import pytest
from support import CHECKOUT

CONDA_TOOL = CHECKOUT / "scripts/conda-tool.sh"


@pytest.fixture(scope="module")
def actionlint(conda):
    return subprocess.check_output([CONDA_TOOL, "actionlint"], text=True).strip()


def test_every_workflow_passes_actionlint(actionlint):
    workflows = sorted((CHECKOUT / ".github/workflows").iterdir())
    assert CHECKOUT / ".github/workflows/spack.yml" in workflows
    done = subprocess.run([actionlint, *workflows], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("package", "message"),
    [("apptainer", "neither micromamba nor conda is on the PATH"), ("../x", "not of the form")],
)
def test_conda_tool_says_what_is_wrong(tmp_path, package, message):
    (tmp_path / "scripts").mkdir()
    script = shutil.copy(CONDA_TOOL, tmp_path / "scripts")
    shutil.copy(CONDA_TOOL.with_name("conda-create.sh"), tmp_path / "scripts")
    for program in ("dirname", "rm", "sh", "tr"):
        (tmp_path / "scripts" / program).symlink_to(shutil.which(program))
    done = subprocess.run(
        [script, package],
        env={"PATH": tmp_path / "scripts"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
