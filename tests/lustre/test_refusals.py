"""What the guest's code and scripts refuse, none of which needs an image that boots."""

import os
import subprocess

import psutil
import pytest

from iorig.model.errors import InputError
from iorig.tools.testbed import guest
from iorig.tools.testbed.guest import default_image
from iorig.tools.testbed.guest.shell import script_path


@pytest.fixture
def folder(tmp_path_factory):
    """Short enough to hold a socket, and with characters that QEMU and ssh would expand."""
    folder = tmp_path_factory.mktemp("g") / "a, %b"
    yield folder
    guest.stop(folder)


@pytest.mark.parametrize("osts", [3, 9])
def test_the_number_of_osts_is_limited(folder, osts):
    with pytest.raises(InputError, match=f"from 4 to 8, not {osts}"):
        guest.start(folder, 2, osts, None)


def test_a_missing_image_is_named(folder):
    with pytest.raises(InputError, match=r"typo\.qcow2 is not a file"):
        guest.start(folder, 2, 4, folder / "typo.qcow2")


def test_missing_programs_are_named_before_any_download(folder, monkeypatch):
    monkeypatch.setenv("PATH", str(folder))
    with pytest.raises(InputError, match="needs qemu-system-x86_64, qemu-img, ssh, ssh-keygen"):
        guest.start(folder, 2, 4, None)


def test_a_folder_too_deep_for_a_socket_is_refused(folder):
    with pytest.raises(InputError, match="too long a path"):
        guest.start(folder / ("x" * 100), 2, 4, None)


def test_emulation_is_announced_before_the_download(folder, monkeypatch, capsys):
    def refuse(*arguments):
        raise InputError(f"download after: {capsys.readouterr().err}")

    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    monkeypatch.setattr(guest, "has_kvm", lambda: False)
    monkeypatch.setattr(default_image, "fetch", refuse)
    with pytest.raises(InputError, match="download after: warning: KVM is not available"):
        guest.start(folder, 2, 4, None)


def test_an_image_that_cannot_boot_is_reported_and_leaves_nothing(folder, tmp_path):
    image = tmp_path / "blank, disk.img"
    image.write_bytes(bytes(4096))
    with pytest.raises(InputError, match=r"blank, disk\.img stopped while booting"):
        guest.start(folder, 2, 4, image)
    assert not list(folder.iterdir())
    assert guest.running(folder) is None
    commands = (" ".join(each.info["cmdline"] or []) for each in psutil.process_iter(["cmdline"]))
    assert not [command for command in commands if str(folder) in command]


def test_stop_spares_a_process_that_has_inherited_the_id(folder):
    (folder / "guest").mkdir(parents=True)
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        (folder / "guest" / "qemu.pid").write_text(f"{bystander.pid}\n")
        assert guest.running(folder) is None
        guest.stop(folder)
    assert bystander.returncode == 0


@pytest.mark.parametrize("arguments", ["", "up", "up 2 mdt", "up two mdt ost", "down now", "fail"])
def test_bring_up_shows_its_usage(arguments):
    done = subprocess.run(
        [script_path("bring-up.sh"), *arguments.split()], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr[:6]) == (2, "usage:")


def check_guest(folder, *, lacking="", security="name=seccomp"):
    """Runs check-guest.sh on a PATH that holds nothing but mocks."""
    programs = "modinfo systemctl mkfs.lustre mount.lustre lnetctl lctl lfs blkid ip ldd"
    for name in {*programs.split(), "docker", "dockerd", "apparmor_parser"} - {*lacking.split()}:
        (folder / name).write_text(f"#!/bin/sh\necho '[{security}]'\n")
        (folder / name).chmod(0o755)
    done = subprocess.run(
        [script_path("check-guest.sh")], env={"PATH": str(folder)}, capture_output=True, text=True
    )
    return done.returncode, done.stderr.splitlines()


def test_every_program_that_a_guest_lacks_is_named(tmp_path):
    assert check_guest(tmp_path, lacking="lfs docker apparmor_parser") == (
        2,
        ["it lacks the program lfs", "it lacks the program docker"],
    )


def test_a_docker_that_uses_apparmor_needs_its_parser(tmp_path):
    assert check_guest(tmp_path, lacking="apparmor_parser", security="name=apparmor") == (
        2,
        ["it lacks the program apparmor_parser, though its Docker uses AppArmor"],
    )


@pytest.mark.parametrize("mocks", [{"lacking": "apparmor_parser"}, {"security": "name=apparmor"}])
def test_a_guest_with_all_or_none_of_apparmor_is_accepted(tmp_path, mocks):
    assert check_guest(tmp_path, **mocks) == (0, [])


def test_exported_tools_run_after_a_move_and_through_a_link(tmp_path):
    """`echo` plays both tools: any dynamically linked program will do."""
    for tool in ("lfs", "lctl"):
        (tmp_path / tool).symlink_to("/bin/echo")
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    subprocess.run([script_path("export-lfs.sh"), tmp_path / "out"], env=environment, check=True)
    moved = (tmp_path / "out").rename(tmp_path / "moved here")
    (tmp_path / "link").symlink_to(moved / "bin" / "lfs")
    done = subprocess.run(
        [tmp_path / "link", "a  b"], env={"LD_DEBUG": "libs"}, capture_output=True, text=True
    )
    assert done.stdout == "a  b\n"
    assert f"calling init: {moved}/bin/../lib/libc.so" in done.stderr
