import errno
import os
import re
import struct

import pytest

from iorig.system import lustre
from iorig.system.units import KIB, MIB


@pytest.fixture
def attribute(corpus):
    return lambda name: bytes.fromhex((corpus / "lustre" / f"lov-{name}.hex").read_text())


def stripes(layouts):
    return [(each.stripe_count, each.stripe_bytes, each.targets) for each in layouts]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("one", [(1, MIB, [5])]),
        ("four", [(4, 2 * MIB, [6, 7, 0, 1])]),
        ("list", [(3, 64 * KIB, [7, 0, 3])]),
        ("over", [(4, MIB, [1, 2, 1, 2])]),
        ("pfl", [(1, MIB, [2]), (2, MIB, [4, 1])]),
        ("dir", [(2, 512 * KIB, [])]),
    ],
)
def test_a_real_attribute_decodes_to_what_lfs_printed(corpus, attribute, name, expected):
    layouts = lustre.decode_layout(name, attribute(name))
    assert stripes(layouts) == expected
    printed = (corpus / "lustre" / f"getstripe-{name}.yaml").read_text()
    targets = [target for each in layouts for target in each.targets]
    assert targets == [int(index) for index in re.findall(r"l_ost_idx:\s*(\d+)", printed)]


def test_a_pool_name_is_not_taken_for_a_stripe(attribute):
    plain = attribute("four")
    pooled = struct.pack("<I", 0x0BD30BD0) + plain[4:32] + b"flash".ljust(16, b"\0") + plain[32:]
    assert stripes(lustre.decode_layout("f", pooled)) == [(4, 2 * MIB, [6, 7, 0, 1])]


def test_a_foreign_layout_has_no_stripes():
    assert lustre.decode_layout("f", struct.pack("<IIII", 0x0BD70BD0, 4, 0, 0) + b"daos") == []


def test_an_ordinary_or_missing_directory_is_not_lustre(tmp_path):
    (tmp_path / "data").write_text("x")
    for path in (tmp_path, tmp_path / "missing"):
        assert not lustre.is_lustre(path)
        assert lustre.read_layouts(path) == []
        assert lustre.quota_room(path) is None


@pytest.fixture
def files_asked(monkeypatch, attribute):
    """Mocks the kernel: a file's text names the captured attribute that it has."""
    asked = []

    def getxattr(file, name):
        assert name == "lustre.lov"
        asked.append(file)
        if not file.read_text():
            raise OSError(errno.ENODATA, "no layout")
        return attribute(file.read_text())

    monkeypatch.setattr(lustre, "is_lustre", lambda path: True)
    monkeypatch.setattr(os, "getxattr", getxattr)
    return asked


def test_layouts_come_from_every_depth_and_only_from_files_that_have_one(tmp_path, files_asked):
    (tmp_path / "out.bp").mkdir()
    (tmp_path / "out.bp" / "data.0").write_text("pfl")
    (tmp_path / "a file").write_text("one")
    (tmp_path / "never opened").touch()
    (tmp_path / "loop").symlink_to(tmp_path)
    assert [(each.file, each.targets) for each in lustre.read_layouts(tmp_path)] == [
        ("a file", [5]),
        ("out.bp/data.0", [2]),
        ("out.bp/data.0", [4, 1]),
    ]


def test_many_files_cost_a_bounded_number_of_requests(tmp_path, files_asked):
    for rank in range(lustre.MAX_LAYOUT_FILES + 50):
        (tmp_path / f"data.{rank:08}").write_text("one")
    assert len(lustre.read_layouts(tmp_path)) == len(files_asked) == lustre.MAX_LAYOUT_FILES
