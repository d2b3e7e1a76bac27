"""`iorig site init`, on machines made of small scripts."""

import json
import os
import shlex
import shutil
import sys
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import pytest
import yaml
from support import CHECKOUT, iorig, iorig_json

from iorig.tools.siteinit.fabrics import OFI, UCX, detect_fabric
from iorig.tools.siteinit.files import write_site
from iorig.tools.siteinit.survey import survey

PARTITIONS = (
    "debug|idle|2|8|8000|30:00\nbatch*|idle|60|128|256000|1-00:00:00\nbatch*|down|4|64|9|1-00:00:00"
)
LIBRARIES = {"pmix": "4.2.9", "hwloc": "2.9.0", "libevent": "2.1.12-stable", "ucx": "1.17.0"}
GCC = {
    "spec": "gcc@12.2.0 languages:='c,c++'",
    "prefix": "/usr",
    "extra_attributes": {"compilers": {"c": "/usr/bin/gcc"}},
}


class Machine:
    """A PATH that holds only what a test puts there."""

    def __init__(self, folder):
        self.prefix, self.site = folder / "a #prefix é", folder / "site"
        (self.prefix / "bin").mkdir(parents=True)
        self.variables = {"PATH": f"{self.prefix / 'bin'}:{Path(sys.executable).parent}"}

    def program(self, name, answers):
        """Prints the answer of the first pattern that matches its arguments, or else fails."""
        cases = "".join(f"{words}) echo {shlex.quote(text)};;\n" for words, text in answers.items())
        script = self.prefix / "bin" / name
        script.write_text(
            f'#!/bin/sh\ncase "$*" in\n{cases}*) echo no answer >&2; exit 1;;\nesac\n'
        )
        script.chmod(0o755)

    def slurm(self, partitions=PARTITIONS, types="none pmi2 pmix"):
        answers = {"--version": "slurm-wlm 23.11.4-2", "*--format*": partitions}
        self.program("sinfo", {words: text for words, text in answers.items() if text})
        listed = "".join(f"\n\t{each}" for each in types.split())
        self.program("srun", {"--mpi=list": f"MPI plugin types are...{listed}"})

    def spack(self, config, has_recipes=True):
        answers = {"*find*": "", "*--json*": json.dumps(config, ensure_ascii=False)}
        self.program("spack", answers | ({"*location*": "/recipes"} if has_recipes else {}))

    def libraries(self, versions):
        answers = {f"'--modversion {name}'": version for name, version in versions.items()}
        self.program("pkg-config", answers | {"--variable=prefix*": "/opt/site"})

    def init(self, *options, **expected):
        return iorig("site", "init", self.site, *options, env=self.variables, **expected)

    def survey(self, partition=None, fabric=None):
        """The same without the start-up of a process. Returns what is left to the user."""
        with mock.patch.dict(os.environ, self.variables, clear=True):
            found = survey(partition, None, fabric)
        write_site(self.site, found)
        return "\n".join(found.open_points)

    def read(self, name):
        (section,) = yaml.safe_load((self.site / name).read_text()).values()
        return section

    def setting(self, name):
        return ElementTree.parse(self.site / "platform.xml").findtext(f".//*[@name='{name}']")


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


@pytest.fixture
def cluster(machine):
    machine.slurm()
    machine.libraries(LIBRARIES)
    machine.program("lfs", {"--version": "lfs 2.15.5_ddn12"})
    return machine


def left_to_do(done):
    return done.stdout.partition("Left to you:")[2]


def test_a_cluster_gets_what_the_template_asks_for(cluster, tmp_path):
    done = cluster.init("--fabric", "UCX", "--scratch", tmp_path)

    packages = cluster.read("packages.yaml")
    template = yaml.safe_load((CHECKOUT / "sites/slurm/packages.yaml").read_text())["packages"]
    assert packages.keys() == template.keys()
    for name, entry in template.items():
        for key in ("buildable", "require"):
            assert packages[name].get(key) == entry.get(key), name
    shipped = yaml.safe_load((CHECKOUT / "sites/slurm/env_vars.yaml").read_text())
    assert cluster.read("env_vars.yaml") == shipped["env_vars"]

    own = str(cluster.prefix)
    assert packages["slurm"]["externals"] == [{"spec": "slurm@23.11.4", "prefix": own}]
    assert packages["lustre"]["externals"] == [{"spec": "lustre@2.15.5", "prefix": own}]
    assert packages["libevent"]["externals"] == [{"spec": "libevent@2.1.12", "prefix": "/opt/site"}]
    settings = ["scheduler", "partition", "max_nodes", "max_tasks_per_node", "scratch", "mpi"]
    assert [cluster.setting(name) for name in settings] == [
        *("slurm", "batch", "64", "128", str(tmp_path), "pmix")
    ]
    assert "lustreapi.h is missing" in left_to_do(done)
    assert "`spack` is not on the PATH" in left_to_do(done)
    assert done.stdout.endswith(f"export IORIG_SITE={cluster.site}\n")
    assert iorig_json("plan", "pdi-overhead", "--site", cluster.site)["launches"] > 0


def test_a_machine_with_nothing_is_a_local_site_that_says_so(machine):
    done = machine.init()
    assert machine.setting("scheduler") == "local"
    assert machine.read("packages.yaml")["openmpi"]["require"] == [
        "schedulers=none",
        "fabrics=none",
    ]
    assert machine.read("system/packages.yaml") == {}
    for missing in ("No Slurm", "No Lustre", "Set `scratch`", "were not looked for"):
        assert missing in left_to_do(done)


def test_a_short_partition_shortens_the_jobs(cluster):
    cluster.survey("debug", "tcp")
    assert (cluster.setting("max_nodes"), cluster.setting("time_limit")) == ("2", "0:30:00")
    assert cluster.read("packages.yaml")["openmpi"]["require"][1] == "fabrics:=cma"
    assert "tcp" in cluster.read("env_vars.yaml")["set"]["OMPI_MCA_btl"]


def test_tcp_is_never_chosen_in_silence(cluster):
    left = cluster.survey()
    uses_tcp = "tcp" in cluster.read("env_vars.yaml")["set"]["OMPI_MCA_btl"]
    assert uses_tcp == ("MPI WILL USE TCP" in left) == (detect_fabric() is None)


def test_a_fabric_library_that_is_missing_is_not_built_instead(cluster):
    left = cluster.survey(fabric="ofi")
    assert cluster.read("packages.yaml")["libfabric"] == {"buildable": False, "externals": []}
    assert "does not know libfabric" in left


@pytest.mark.parametrize(
    ("devices", "expected"),
    [
        (["infiniband/mlx5_0", "net/eth0"], (UCX, "mlx5_0")),
        (["infiniband/bnxt_re0", "infiniband/hfi1_0"], (OFI, "hfi1_0")),
        (["cxi/cxi0"], (OFI, "cxi0")),
        (["net/eth0"], None),
    ],
)
def test_devices_point_to_a_fabric(tmp_path, devices, expected):
    for device in devices:
        (tmp_path / device).mkdir(parents=True)
    assert detect_fabric(tmp_path) == expected


def test_without_pmix_mpirun_launches(cluster):
    cluster.slurm(types="none pmi2")
    left = cluster.survey()
    assert cluster.setting("launcher").startswith("mpirun ")
    assert "pmix" not in cluster.read("packages.yaml")
    assert "srun has no PMIx" in left


@pytest.mark.parametrize(
    ("default", "variables", "expected"),
    [
        ("cray_shasta", {}, "cray_shasta"),
        ("(null)", {"CRAY_MPICH_DIR": "/opt/cray/pe/mpich"}, "cray_shasta"),
        ("pmi2", {}, "pmix"),
    ],
)
def test_cray_shasta_is_chosen_on_a_cray_alone(cluster, default, variables, expected):
    cluster.slurm(types="none cray_shasta pmi2 pmix")
    cluster.program("scontrol", {"'show config'": f"MpiDefault              = {default}"})
    cluster.variables |= variables
    cluster.survey()
    assert cluster.setting("mpi") == expected


def test_sbatch_partition_is_the_default_one(cluster):
    cluster.variables["SBATCH_PARTITION"] = "debug"
    cluster.survey()
    assert (cluster.setting("partition"), cluster.setting("max_nodes")) == ("debug", "2")


def test_a_partition_is_taken_on_trust_where_sinfo_shows_none(cluster):
    cluster.slurm(" ")
    assert "Set `max_nodes`" in cluster.survey("private")
    assert cluster.setting("partition") == "private"


def test_a_pmix_too_old_for_open_mpi_5_is_offered_and_not_imposed(cluster):
    cluster.libraries(LIBRARIES | {"pmix": "4.2.2rc2"})
    assert "pmix@4.2.2 is too old" in cluster.survey()
    assert "buildable" not in cluster.read("packages.yaml")["pmix"]


def test_pmix_is_not_taken_without_its_hwloc(cluster):
    cluster.libraries({"pmix": "5.0.3", "libevent": "2.1.12"})
    assert "does not know hwloc" in cluster.survey()
    assert not {"pmix", "libevent"} & cluster.read("packages.yaml").keys()


@pytest.mark.parametrize(
    ("partitions", "message"),
    [("", "`sinfo` failed: no answer"), (PARTITIONS.replace("*", ""), "among debug, batch")],
    ids=["no answer", "no default"],
)
def test_a_partition_that_cannot_be_told_is_left_open(cluster, partitions, message):
    cluster.slurm(partitions)
    assert message in cluster.survey()
    assert cluster.setting("partition") == cluster.setting("max_nodes") == ""


def test_what_spack_finds_goes_to_builtin_alone_but_for_compilers(machine):
    hdf5 = {"spec": "hdf5@1.10.8~mpi", "prefix": "/usr"}
    mpich = {"spec": "mpich@4.2.0+romio", "modules": ["mpich/4.2"]}
    known = {
        "all": {},
        "gcc": [GCC],
        "hdf5": [hdf5],
        "mpich": [mpich],
        "zlib": [{"spec": "zlib@1"}],
    }
    config = {"packages": {name: {"externals": each} for name, each in known.items()}}
    machine.spack(config)
    done = machine.init()
    assert machine.read("packages.yaml")["gcc"] == {"externals": [GCC]}
    assert machine.read("system/packages.yaml") == {
        "hdf5": {"externals": [hdf5]},
        "mpich": {"externals": [mpich]},
    }
    assert "MPI: mpich@4.2.0\n" in done.stdout
    assert "found no parallel HDF5" in left_to_do(done)


def test_a_spack_without_recipes_is_the_cause_given_and_what_it_knew_is_kept(machine):
    machine.spack({"packages": {"gcc": {"externals": [GCC]}}}, has_recipes=False)
    left = machine.survey()
    assert "set IORIG_MIRROR" in left
    assert "Load its module" not in left
    assert machine.read("packages.yaml")["gcc"] == {"externals": [GCC]}


def test_a_python_without_headers_is_left_out_and_two_mpis_are_pointed_out(machine):
    (machine.prefix / "include/python3.12").mkdir(parents=True)
    (machine.prefix / "include/python3.12/Python.h").touch()
    real = {"spec": "python@3.12.1", "prefix": str(machine.prefix)}
    shim = {"spec": "python@3.13.0", "prefix": str(machine.prefix / "shims")}
    known = {name: {"externals": [{"spec": f"{name}@4"}]} for name in ("openmpi", "mpich")}
    config = {"packages": known | {"python": {"externals": [shim, real]}}}
    machine.spack(config)
    assert "keep only the MPI" in machine.survey()
    assert machine.read("system/packages.yaml")["python"] == {"externals": [real]}


def test_the_scratch_variable_stays_a_variable_and_text_stays_text(machine, tmp_path):
    machine.variables["SCRATCH"] = str(tmp_path)
    machine.init("--scratch", "$SCRATCH/<a&b>, c")
    assert machine.setting("scratch") == "$$SCRATCH/<a&b>, c"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--partition", "bacth"], "Did you mean 'batch'?"),
        (["--scratch", "/no/such/folder"], "is not a folder"),
        (["--scratch", "/tmp/a\x01"], "XML cannot store"),
    ],
)
def test_bad_options_write_nothing(cluster, options, message):
    assert message in cluster.init(*options, status=2).stderr
    assert not cluster.site.exists()


def test_cluster_options_need_a_cluster(machine):
    assert "login node" in machine.init("--fabric", "ucx", status=2).stderr


def test_an_existing_site_is_left_alone(machine):
    machine.site.mkdir()
    (machine.site / "platform.xml").write_text("mine")
    assert "not an empty folder" in machine.init(status=2).stderr
    assert [path.read_text() for path in machine.site.iterdir()] == ["mine"]


@pytest.mark.spack
def test_real_spack_solves_for_the_site_that_was_written(cluster, checkout):
    real = shutil.which("pkg-config")
    script = cluster.prefix / "bin/pkg-config"
    script.write_text(
        script.read_text().replace("*) echo no answer >&2; exit 1", f'*) {real} "$@"')
    )
    cluster.variables = os.environ | {"PATH": f"{cluster.prefix / 'bin'}:{os.environ['PATH']}"}
    done = cluster.init("--fabric", "ucx")
    assert "Spack found no" not in done.stdout
    assert "could not get its recipes" not in done.stdout

    pinned = checkout.concretize("eocoe2", IORIG_SITE=cluster.site)
    assert pinned["slurm"]["version"] == "23.11.4"
    assert pinned["openmpi"]["lustre"]
    assert not pinned["ior"]["lustre"]
    assert not any("external" in pinned[name] for name in ("openmpi", "hdf5", "python"))
    builtin = checkout.concretize("builtin", IORIG_SITE=cluster.site)
    assert all("external" in builtin[name] for name in ("hdf5", "python", "cmake", "libyaml"))
