"""A prologue may use `module` and `spack`, whichever shell the user has."""

import pytest

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.system.environment import site_environment


def after(prologue):
    return site_environment(Site(name="x", prologue=prologue))


@pytest.mark.parametrize(
    ("function", "variable", "file"),
    [
        ("module", "MODULESHOME", "init/bash"),
        ("ml", "MODULESHOME", "init/bash"),
        ("spack", "SPACK_ROOT", "share/spack/setup-env.sh"),
    ],
)
def test_functions_that_zsh_does_not_export_are_set_up(
    tmp_path, monkeypatch, function, variable, file
):
    script = tmp_path / "a folder" / file
    script.parent.mkdir(parents=True)
    script.write_text(
        f'false\n{function}() {{ [ "$2" != none ] && export GOT="$GOT$2"; }}\nfalse\n'
    )
    monkeypatch.setenv(variable, str(tmp_path / "a folder"))
    for name in ("BASH_ENV", "BASH_FUNC_module%%", "BASH_FUNC_ml%%", "BASH_FUNC_spack%%"):
        monkeypatch.delenv(name, raising=False)

    assert after(f"{function} load 'a b'\n{function} load c")["GOT"] == "a bc"
    with pytest.raises(InputError, match="prologue of site x failed"):
        after(f"{function} load none\ntrue")


def test_a_function_that_bash_exports_is_the_one_used(monkeypatch):
    monkeypatch.setenv("BASH_FUNC_module%%", "() { export GOT=$2; }")
    assert after("module load ior")["GOT"] == "ior"


def test_a_failure_names_the_line_of_the_prologue():
    with pytest.raises(InputError, match="line 2: no-such-command"):
        after("true\nno-such-command")
