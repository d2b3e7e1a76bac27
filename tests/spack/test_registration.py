"""The edits that add our backends to IOR, tried on stand-in files."""

import runpy
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import CHECKOUT

RECIPE = CHECKOUT / "spack-repo/spack_repo/iorig/packages/ior"
edits = SimpleNamespace(**runpy.run_path(RECIPE / "registration.py"))

ANCHORS = {
    "aiori.h": "extern ior_aiori_t dummy_aiori;",
    "aiori.c": "#ifdef USE_RADOS_AIORI",
    "Makefile.am": "extraSOURCES = aiori.c aiori-DUMMY.c",
    "ior.c": '(strcasecmp(test->api, "MMAP") != 0)',
    "parse_options.c": "char apiStr[1024];",
}

LIST_BACKENDS = """
#include <stdio.h>
#include "aiori.c"
#include "ior.c"
ior_aiori_t dummy_aiori = {"DUMMY"};
int main(void) {
    for (ior_aiori_t **each = available_aiori; *each; each++)
        printf("%s:%s ", (*each)->name, drops_fsync(&(struct test){(*each)->name}) ? "-" : "-e");
}
"""


@pytest.fixture
def tree(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("stand-ins") / "ior", tmp_path / "ior"))


@pytest.fixture
def backends(tmp_path):
    folder = tmp_path / "backends"
    folder.mkdir()
    (folder / "shared.h").write_text('#include "aiori.h"\n')
    for name in ("PDI", "MASTER", "ADIOS2"):
        source = f'#include "shared.h"\nior_aiori_t {name.lower()}_aiori = {{"{name}"}};\n'
        (folder / f"aiori-{name}.c").write_text(source)
    return folder


def contents(tree):
    return {path: path.read_bytes() for path in tree.rglob("*") if path.is_file()}


def compile_and_run(folder, *sources):
    subprocess.run(["cc", "-Wall", "-Werror", "-o", "program", *sources], cwd=folder, check=True)
    return subprocess.check_output([folder / "program"], text=True).strip()


def test_backends_are_built_listed_after_the_default_and_keep_fsync(tree, backends):
    edits.register(tree, backends, ["MASTER", "PDI"])

    source = tree / "src"
    built = (source / "Makefile.am").read_text().splitlines()[0].split()[2:]
    assert built == ["aiori.c", "aiori-DUMMY.c", "aiori-MASTER.c", "aiori-PDI.c"]
    assert not (source / "aiori-ADIOS2.c").exists()
    (source / "main.c").write_text(LIST_BACKENDS)
    assert compile_and_run(source, "main.c", *built[2:]) == "DUMMY:- MASTER:-e PDI:-e"


def test_the_list_of_apis_outlives_the_function_that_writes_it(tree, backends):
    def usage():
        subprocess.run(["cc", "-w", "-O0", "parse_options.c"], cwd=tree / "src", check=True)
        return subprocess.check_output([tree / "src/a.out"])

    assert b"PDI" not in usage()
    edits.register(tree, backends, ["PDI"])
    assert usage() == b"API for I/O [POSIX|PDI]\n"


def test_the_very_files_of_the_checkout_are_compiled_in(tree):
    ours = CHECKOUT / "native/ior-backends"
    names = edits.backend_names(ours)
    assert {"MASTER", "PDI"} <= set(names)
    edits.register(tree, ours, names)
    for path in ours.iterdir():
        assert (tree / "src" / path.name).read_bytes() == path.read_bytes()
    for name in names:
        text = (ours / f"aiori-{name}.c").read_text()
        assert f"\nior_aiori_t {name.lower()}_aiori = " in text
        assert f'.name = "{name}"' in text


@pytest.mark.parametrize("matches", [0, 2])
@pytest.mark.parametrize("file", ANCHORS)
def test_an_anchor_that_is_not_there_once_stops_every_edit(tree, backends, file, matches):
    path = tree / "src" / file
    path.write_text(path.read_text().replace(ANCHORS[file], "\n".join([ANCHORS[file]] * matches)))
    before = contents(tree)
    with pytest.raises(edits.RegistrationError) as refusal:
        edits.register(tree, backends, ["PDI"])
    assert str(refusal.value) == f"src/{file} holds `{ANCHORS[file]}` {matches} times, not once"
    assert contents(tree) == before


@pytest.mark.parametrize("file", ANCHORS)
def test_a_missing_file_is_named(tree, backends, file):
    (tree / "src" / file).unlink()
    with pytest.raises(edits.RegistrationError, match=f"src/{file} is missing"):
        edits.register(tree, backends, ["PDI"])


def test_a_file_of_ior_is_never_overwritten(tree, backends):
    (backends / "aiori.h").write_text("")
    with pytest.raises(edits.RegistrationError, match=r"src/aiori\.h is there already"):
        edits.register(tree, backends, ["PDI"])


def test_bytes_outside_utf8_survive(tree, backends):
    path = tree / "src/ior.c"
    path.write_bytes(b"/* \xe9 */\r\n" + path.read_bytes())
    edits.register(tree, backends, ["PDI"])
    assert path.read_bytes().startswith(b"/* \xe9 */\r\n")


def test_the_pnetcdf_backend_compiles_and_passes_4_gib(tree):
    edits.repair_ncmpi(tree)
    assert compile_and_run(tree / "src", "aiori-NCMPI.c") == "record 6, start of file 0"
    repaired = contents(tree)
    edits.repair_ncmpi(tree)
    assert contents(tree) == repaired
