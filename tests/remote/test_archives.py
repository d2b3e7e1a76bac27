"""What may come home from the cluster, and what it may replace."""

import io
import tarfile

import pytest

from iorig.model.errors import InputError
from iorig.remote import archives

LAUNCH = "launches/point-0/round-1.1-arm-0"
WHOLE = {
    f"{LAUNCH}/outcome.json": b'{"state": "done", "output_bytes": {"stdout": 3}}',
    f"{LAUNCH}/stdout": b"abc",
}


def archive_of(files, *, mtime=100, links=()):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, str(target)
            tar.addfile(link)
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(content), mtime
            tar.addfile(member, io.BytesIO(content))
    return archive


def files_in(run):
    return {str(f.relative_to(run)): f.read_bytes() for f in run.rglob("*") if not f.is_dir()}


@pytest.mark.parametrize("name", ["../beside", "jobs/../../beside", "{folder}/beside"])
def test_a_path_that_leads_outside_is_refused(tmp_path, name):
    with pytest.raises(InputError, match="outside the run directory"):
        archive = archive_of(WHOLE | {name.format(folder=tmp_path): b"x"})
        archives.unpack(archive, tmp_path / "run", final=True)
    assert files_in(tmp_path) == {}


def test_no_link_is_made_and_nothing_that_a_resume_executes_is_taken(tmp_path):
    ours = ["manifest.json", "plan.json", "inputs/site/platform.xml", "owners/9/owner.json"]
    files = dict.fromkeys([*ours, "inputs/spack.lock", "jobs/beside"], b"x")
    archives.unpack(archive_of(files, links=[("jobs", tmp_path)]), tmp_path / "run", final=True)
    assert set(files_in(tmp_path)) == {"run/inputs/spack.lock", "run/jobs/beside"}


def test_an_archive_that_was_cut_short_changes_nothing(tmp_path):
    cut = io.BytesIO(archive_of(WHOLE).getvalue()[:1537])
    with pytest.raises(InputError, match="damaged"):
        archives.unpack(cut, tmp_path, final=True)
    assert files_in(tmp_path) == {}


def test_a_stale_copy_replaces_nothing(tmp_path):
    newer = WHOLE | {"jobs/1/7.log": b"new"}
    archives.unpack(archive_of(newer, mtime=200), tmp_path, final=False)
    archives.unpack(archive_of({"jobs/1/7.log": b"old"}), tmp_path, final=False)
    archives.unpack(archive_of({f"{LAUNCH}/stdout": b"a"}), tmp_path, final=True)
    assert files_in(tmp_path) == newer


def test_a_change_that_keeps_the_size_comes_home(tmp_path):
    for content in (b"one", b"two"):
        archives.unpack(archive_of({"allocations/a.json": content}), tmp_path, final=False)
    assert files_in(tmp_path) == {"allocations/a.json": b"two"}


def test_an_unfinished_launch_comes_home_once_no_job_is_at_work(tmp_path):
    begun = {f"{LAUNCH}/stdout": b"a"}
    for final, expected in [(False, {}), (True, begun)]:
        archives.unpack(archive_of(begun), tmp_path, final=final)
        assert files_in(tmp_path) == expected


def test_a_whole_launch_is_not_fetched_again_and_a_damaged_one_is(tmp_path):
    listing = [".", "./jobs", "./jobs/1", "./plan.json", "./launches", f"./{LAUNCH}", ""]
    archives.unpack(archive_of(WHOLE), tmp_path, final=False)
    assert archives.wanted(listing, tmp_path) == ["jobs"]

    (tmp_path / LAUNCH / "stdout").write_bytes(b"")
    assert archives.wanted(listing, tmp_path) == ["jobs", LAUNCH]
    archives.unpack(archive_of(WHOLE), tmp_path, final=False)
    assert files_in(tmp_path) == WHOLE
