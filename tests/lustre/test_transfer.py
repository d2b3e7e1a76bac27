"""Which layers of an image are sent, against mocks of Docker and of the guest."""

import io
import json
import os
import tarfile

import pytest

from iorig.model.errors import InputError
from iorig.tools.testbed.docker import Docker
from iorig.tools.testbed.guest.machine import PARCEL, Machine, device_of
from iorig.tools.testbed.guest.transfer import copy_image

LAYERS = ["base", "engine", "sources"]

MOCK_DOCKER = """#!/bin/sh
cd {folder}
case "$*" in
image*) cat here.json ;;
save*) cp image.tar "$3" ;;
"--host there images"*) echo older ;;
"--host there image"*) cat there.json ;;
load*)
    cat >loaded.tar
    tar -tf loaded.tar | grep -v manifest.json | xargs >>received
    tail -n 1 received | grep -q '{needs}' || {{ echo "no such layer" >&2; exit 1; }}
    echo "Loaded image: image" ;;
esac
"""
# Runs the command here, with the parcel's file in place of its disk.
MOCK_SSH = """#!/bin/sh
exec bash -c "$(printf %s "$4" | sed 's|{disk}|parcel.raw|; s|iflag=direct||')"
"""


@pytest.fixture
def sent(tmp_path, monkeypatch):
    def copy(held, needs="", layer=b"x"):
        with tarfile.open(tmp_path / "image.tar", "w") as archive:
            manifest = json.dumps([{"Layers": LAYERS}]).encode()
            for name, content in (
                dict.fromkeys(LAYERS, layer) | {"manifest.json": manifest}
            ).items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        for engine, layers in (("here", LAYERS), ("there", held)):
            (tmp_path / f"{engine}.json").write_text(json.dumps([{"RootFS": {"Layers": layers}}]))
        for name, script in (("docker", MOCK_DOCKER), ("ssh", MOCK_SSH)):
            text = script.format(folder=tmp_path, needs=needs, disk=device_of(PARCEL))
            (tmp_path / name).write_text(text)
            (tmp_path / name).chmod(0o755)
        machine = Machine(tmp_path)
        machine.empty_parcel()
        copy_image("image", machine, Docker("there"))
        assert machine.parcel.stat().st_blocks == 0
        return (tmp_path / "received").read_text().splitlines()

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    return copy


@pytest.mark.parametrize(
    ("held", "expected"),
    [
        (["base", "engine", "older sources"], "sources"),
        (["base", "older engine", "sources"], "engine sources"),
        (["another base", "engine", "sources"], "base engine sources"),
    ],
)
def test_layers_are_sent_from_the_first_that_differs(sent, held, expected):
    assert sent(held) == [expected]


def test_progress_is_shown_and_the_pieces_add_up_to_the_archive(sent, tmp_path, capfd):
    layer = bytes(range(251)) * 17_000
    assert sent([], layer=layer) == ["base engine sources"]
    with tarfile.open(tmp_path / "loaded.tar") as loaded:
        assert all(loaded.extractfile(name).read() == layer for name in LAYERS)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert [line.strip() for line in printed.err.splitlines() if "still" not in line] == [
        "saving 3 layers, of which the guest has 0",
        *(f"read {done} of 13 MiB" for done in (2, 4, 6, 8, 10, 12, 13)),
        "unpacking the layers",
    ]


def test_an_engine_that_insists_gets_every_layer(sent):
    assert sent(["base"], needs="base") == ["engine sources", "base engine sources"]


def test_the_engines_complaint_is_shown(sent):
    with pytest.raises(InputError, match="in the guest:\nno such layer"):
        sent([], needs="more")
