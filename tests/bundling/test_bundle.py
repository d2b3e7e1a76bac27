"""Bundles, as a reviewer unpacks and uses them."""

import json
import os
import re
import shlex
import socket
import subprocess
import tarfile

import pytest
from markdown_it import MarkdownIt
from simulated_runs import Simulation
from support import CHECKOUT, exported, iorig, iorig_json

SITE = """<jube><!-- Written by Zelda Fitzgerald --><parameterset name="site">
<parameter name="account">climate4711</parameter>
<parameter name="prologue" separator="|||">export OMPI_ALLOW_RUN_AS_ROOT=1
export OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 LICENCE_TOKEN=tok-5f3a9c1d SPACK_ENV="{home}/stack"
</parameter>
<parameter name="launcher" separator="|||">mpirun -np $tasks</parameter>
<parameter name="node_launcher"/>
</parameterset></jube>"""
NAMES = ["zelda", "fitzgerald", "climate4711", "zephyrus", "monsoon", "thesis", "draft"]
SECRETS = ["tok-5f3a9c1d", "hush-81c2e7aa"]


def unpacked(run, folder, *options, **process):
    folder.mkdir(exist_ok=True)
    done = iorig("bundle", run, "--out", folder / "paper.tar.gz", *options, **process)
    subprocess.run(["tar", "xzf", "paper.tar.gz"], cwd=folder, check=True)
    (top,) = (each for each in folder.iterdir() if each.is_dir())
    subprocess.run(
        ["sha256sum", "--check", "--quiet", "--strict", "SHA256SUMS"], cwd=top, check=True
    )
    return top, done.stderr


def found_in(top, words):
    """With the files that hold them, in their names or their content."""
    files = [each for each in top.rglob("*") if each.is_file()]
    texts = {each: f"{each.relative_to(top)} {each.read_text(errors='replace')}" for each in files}
    for each in (each for each in files if each.suffix == ".pdf"):
        texts[each] = subprocess.getoutput(f"pdfinfo {each}; pdftotext {each} -")
    return [
        (w, each.name) for w in words for each, text in texts.items() if re.search(w, text, re.I)
    ]


def numbers(run):
    document = iorig_json("report", run)
    keys = ("access", "ratio", "low", "high", "verdict", "flags", "caveats")
    return document["launches"], [[each[key] for key in keys] for each in document["verdicts"]]


def repeat(top):
    """As its README says."""
    fences = [each.content for each in MarkdownIt().parse((top / "README.md").read_text())]
    iorig(
        *shlex.split(next(x for x in fences if x.startswith("iorig run")))[1:],
        "--no-report",
        cwd=top,
    )
    return exported(top.parent / "repeated")


@pytest.fixture(scope="module")
def shell():
    return os.environ | {"USER": "zelda", "OMPI_MCA_cloud_secret": SECRETS[1]}


@pytest.fixture(scope="module")
def run(tmp_path_factory, shell):
    home = tmp_path_factory.mktemp("bundle") / "zelda"
    for folder in ("zephyrus", "stack", "monsoon"):
        (home / folder).mkdir(parents=True)
    (home / "zephyrus/platform.xml").write_text(SITE.format(home=home))
    (home / "zephyrus/packages.yaml").write_text("# By Fitzgerald\npackages: {} # for the thesis\n")
    package = {"name": "hdf5", "version": "1.14.3", "external": {"path": f"{home}/monsoon"}}
    (home / "stack/spack.lock").write_text(json.dumps({"concrete_specs": {"abc": package}}))
    settings = ["taskspernode=1", "transferSize=64k", "bytesPerTask=1m"]
    iorig(
        *("run", "pdi-overhead", "--rounds", "2", "--no-report", "--site", home / "zephyrus"),
        *(word for each in settings for word in ("--set", each)),
        *("--scratch", home / "monsoon", "--out", out := home / "thesis draft é"),
        env=shell,
    )
    (out / "notes.txt").write_text("for my eyes only")
    (out / "launches/point-0/round-1.1-arm-0/core").write_bytes(b"\0zelda")
    (out / "inputs/link").symlink_to(out / "notes.txt")
    return out


def test_an_anonymous_bundle_names_nobody_gives_the_same_verdicts_and_repeats(run, shell, tmp_path):
    top, said = unpacked(run, tmp_path, "--anonymous", env=shell)
    host = rf"Linux {re.escape(socket.gethostname())}\b|\"{re.escape(socket.gethostname())}\""
    assert len(found_in(run, NAMES[:-1])) > 20
    assert found_in(top, [*NAMES, *SECRETS, host, str(CHECKOUT), "my eyes", "pytest-of"]) == []
    assert all(name in said for name in ("notes.txt", "core", "inputs/link"))
    with tarfile.open(tmp_path / "paper.tar.gz") as archive:
        assert {(m.uid, m.gid, m.uname, m.gname) for m in archive} == {(0, 0, "", "")}
    assert "1.14.3" in (top / "inputs/spack.lock").read_text()
    assert "spack env create iorig-repeat inputs/spack.lock" in (top / "README.md").read_text()
    assert list(top.glob("figures/*.pdf"))
    assert numbers(top) == numbers(run)
    again = repeat(top)
    assert [(x["point"], x["arm"]) for x in again] == [
        (x["point"], x["arm"]) for x in exported(run)
    ]


def test_a_plain_bundle_keeps_names_and_no_secret(run, tmp_path):
    top, said = unpacked(run, tmp_path)
    assert top.name == "paper" and "tokens" in said
    assert found_in(run, SECRETS) and found_in(top, SECRETS) == []
    stdout = "launches/point-0/round-1.1-arm-0/stdout"
    assert (top / stdout).read_bytes() == (run / stdout).read_bytes()


def test_the_command_in_a_report_repeats_the_run_on_its_site(run):
    command = iorig_json("report", run)["repeat"]
    iorig(*shlex.split(command)[1:], "--no-report")
    first, second = (
        json.loads((each / "manifest.json").read_text())
        for each in (run, run.with_name(f"{run.name}-repeated"))
    )
    assert second["settings"] == first["settings"]
    assert (second["site"]["name"], second["site"]["account"]) == ("zephyrus", "climate4711")


def test_short_names_leave_the_commands_of_versus_alone(tmp_path):
    user, host = "root", "n1"
    (home := tmp_path / "monsoon").mkdir()
    script = (
        f"echo user={user} on /home/{user}/x; echo Linux {host}; "
        f"echo '[{host}:4242] --allow-run-as-root'; echo read write io 4 MiB/s | "
        "awk '/write/ {print \"took\", $4}' | head -n1; env | grep ^MY_ || true"
    )
    environment = os.environ | {"USER": user, "MY_PASSWORD": SECRETS[1]}
    options = ["--metric", r"took (\d+)", "--rounds", "1", "--no-report", "--out", home / "run"]
    iorig("versus", script, "echo took 8", *options, cwd=home, env=environment)
    top, _ = unpacked(home / "run", tmp_path / "elsewhere", "--anonymous", env=environment)
    printed = (top / "launches/point-0/round-1.1-arm-0/stdout").read_text()
    assert re.fullmatch(
        r"user=(user\d) on /home/(\1|path\d+)/path\d+\nLinux (host\d)\n"
        r"\[\3:4242\] --allow-run-as-root\n"
        r"took 4\nMY_PASSWORD=REDACTED\n",
        printed,
    )
    assert found_in(top, ["monsoon"]) == []
    assert sorted(float(row["value"]) for row in repeat(top)) == [4, 8]


def test_a_tuning_keeps_its_winner_and_its_script_names_nobody(tmp_path):
    (home := tmp_path / "monsoon").mkdir()
    script = 'if [ "$SPOOL" ]; then echo took 1; else echo took 9; fi'
    options = ["--metric", r"took (\d+)", "--rounds", "1", "--no-report", "--out", home / "first"]
    iorig("versus", script, "echo took 5", *options)
    over = f"env.SPOOL=/lustre/fitzgerald/{'thesis-' * 20}draft"
    before = iorig_json(
        "tune", home / "first/inputs/recipe/versus.xml", "--over", over, "--out", home / "run"
    )
    top, _ = unpacked(home / "run", tmp_path / "elsewhere", "--anonymous")
    assert found_in(top, NAMES) == []
    after = iorig_json("report", top)
    assert (after["verdict"], after["ratio"]) == ("faster", before["ratio"])
    assert f"export SPOOL={after['best']['env.SPOOL']}\n" in (top / "settings.sh").read_text()


def test_an_acceptance_keeps_the_verdicts_of_its_targets(tmp_path):
    (home := tmp_path / "monsoon").mkdir()
    (contract := home / "thesis.csv").write_text("workload,operation,at_least\nfiles,create,1/s\n")
    settings = ["--set=workload=files", "--set=taskspernode=1", "--set=maxFilesPerTask=50"]
    options = ["--targets", contract, "--rounds", "1", "--out", home / "run"]
    before = iorig_json("run", "acceptance", *settings, *options, status=1)
    top, _ = unpacked(home / "run", tmp_path / "elsewhere", "--anonymous")
    assert found_in(top, NAMES) == []
    after = iorig_json("report", top, status=1)
    assert after["targets"] == before["targets"] != []
    assert "A target is set against" in after["method"] and "PDI" not in after["method"]


def test_imported_results_lose_their_hosts_and_paths(tmp_path):
    (folder := tmp_path / "monsoon").mkdir()
    text = (CHECKOUT / "tests/importing/cases/stripe-sweep.log").read_text()
    text = re.sub(r"(Machine +: Linux) \S+", r"\1 zeph0042.hpc.uni-thesis.example", text)
    text += (
        "\nsrun: warning: zeph[0042-0045], zeph0099, 10.1.2.3 and /p/project/climate4711/zelda\n"
    )
    (folder / "zephyrus.log").write_text(f"fitzgerald@draft09:~> ior\n{text}")
    iorig("import", "monsoon/zephyrus.log", "--out", "run", cwd=tmp_path)
    top, _ = unpacked(tmp_path / "run", tmp_path / "elsewhere", "--anonymous")
    assert found_in(top, [*NAMES, "zeph", r"10\.1\.2\.3"]) == []
    figures = [[row["value"] for row in exported(each)] for each in (top, tmp_path / "run")]
    assert figures[0] == figures[1] != []


def test_the_image_is_named_by_its_digest(tmp_path):
    run = Simulation(matrix={"nodes": ["1"]}, rounds=1).run_into(tmp_path / "run")
    manifest = json.loads(run.manifest_file.read_text())
    manifest["stack"]["image"] = {"path": "/images/mine.sif", "sha256": "ab" * 32}
    run.manifest_file.write_text(json.dumps(manifest))
    top, _ = unpacked(run.path, tmp_path / "elsewhere", "--anonymous")
    assert (top / "image.sha256").read_text() == f"{'ab' * 32}  image.sif\n"


def test_a_replacement_that_would_change_a_result_is_refused(tmp_path):
    run = Simulation(matrix={"nodes": ["1"]}, rounds=1).run_into(tmp_path / "run")
    environment = os.environ | {"DB_PASSWORD": "0.000010"}
    done = iorig("bundle", run.path, "--out", tmp_path / "a.tar.gz", status=2, env=environment)
    assert "would change the results" in done.stderr
    assert list(tmp_path.iterdir()) == [run.path]


def test_only_an_earlier_bundle_is_replaced(tmp_path):
    run = Simulation(matrix={"nodes": ["1"]}, rounds=1).plan_into(tmp_path / "run")
    out = tmp_path / "a.tar.gz"
    subprocess.run(["tar", "czf", out, "-C", tmp_path, "run"], check=True)
    assert "no earlier bundle" in iorig("bundle", run.path, "--out", out, status=2).stderr
    assert ".tar.gz" in iorig("bundle", run.path, "--out", tmp_path / "a.zip", status=2).stderr
    out.unlink()
    iorig("bundle", run.path, "--out", out)
    first = out.read_bytes()
    iorig("bundle", run.path, "--out", out)
    assert out.read_bytes() == first
