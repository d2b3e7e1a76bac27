"""What Spack makes of each environment, on a plain site and on one with Slurm and Lustre."""

import functools
import json
import shutil

import pytest
from support import CHECKOUT

pytestmark = pytest.mark.spack

SITES = ["local", "slurm"]
PINS = {
    "eocoe2": {"pdi": "0.5.1", "paraconf": "0.4.16", "openmpi": "4.1.8", "hdf5": "1.10.11"},
    "current": {"pdi": "1.10.1", "paraconf": "1.0.4", "openmpi": "5.0.10", "hdf5": "1.14.6"},
    "hdf5-1.10": {"pdi": "1.10.1", "openmpi": "5.0.10", "hdf5": "1.10.11"},
    "hdf5-1.12": {"pdi": "1.10.1", "openmpi": "5.0.10", "hdf5": "1.12.3"},
    "hdf5-1.14": {"pdi": "1.10.1", "openmpi": "5.0.10", "hdf5": "1.14.6"},
}
SHARED_PINS = {"ior": "3.3.0", "jube": "2.7.1", "parallel-netcdf": "1.14.1"}

OWN_MPI = """
packages:
  mpi:
    require:: [mpich]
  mpich:
    buildable: false
    externals: [{spec: mpich@4.2.3, prefix: /opt/mpich}]
"""

PRINT_UNVERIFIED_SOURCES = """
import json, sys, spack.repo, spack.version
unverified = []
for node in json.load(open(sys.argv[1])):
    recipe = spack.repo.PATH.get_pkg_class(node["name"])
    source = recipe.versions.get(spack.version.Version(node["version"]), {})
    if recipe.has_code and "external" not in node and not {"sha256", "commit"} & set(source):
        unverified.append(node["name"])
print(json.dumps(unverified))
"""

each_site = pytest.mark.parametrize("site", SITES)
each_stack = pytest.mark.parametrize("environment", PINS)


@pytest.fixture(scope="module")
def solved(checkout):
    return functools.cache(lambda name, site: checkout.concretize(name, IORIG_SITE=site))


def mpi_libraries(lock):
    return {
        each["hash"]
        for node in lock.nodes
        for each in node.get("dependencies", [])
        if "mpi" in each["parameters"]["virtuals"]
    }


def test_no_environment_is_left_out(checkout):
    found = {path.parent.name for path in checkout.root.glob("environments/*/spack.yaml")}
    assert found == {*PINS, "builtin"}


@each_site
@each_stack
def test_pins_and_variants_hold_with_one_mpi_and_one_hdf5(solved, environment, site):
    lock = solved(environment, site)
    pins = SHARED_PINS | PINS[environment]
    assert {name: lock[name]["version"] for name in pins} == pins
    assert mpi_libraries(lock) == {lock["openmpi"]["hash"]}
    assert not {"rust", "llvm"} & set(lock.names)

    ior, native = lock["ior"], lock["iorig-native"]
    assert [ior[name] for name in ("namespace", "pdi", "hdf5", "ncmpi")] == ["iorig", *[True] * 3]
    for library in ("hdf5", "pdi", "parallel-netcdf"):
        assert ior["dependencies"][library] == native["dependencies"][library]
    assert lock["hdf5"]["mpi"]
    assert lock["hdf5"].get("subfiling", False) == (environment == "hdf5-1.14")
    assert lock["openmpi"]["romio"]
    assert lock["iorig"]["report"]
    assert ("pdiplugin-user-code" in ior["dependencies"]) == (environment != "eocoe2")
    assert ("darshan-runtime" in lock.names) == (environment == "current")
    assert (
        ior["adios2"] == native["adios2"] == ("adios2" in lock.names) == (environment == "current")
    )


@each_stack
def test_both_engines_get_the_hdf5_plugin_on_their_own_hdf5(solved, environment):
    lock = solved(environment, "local")
    plugin = lock["pdi" if environment == "eocoe2" else "pdiplugin-decl-hdf5"]
    assert plugin["mpi"]
    for engine in ("ior", "iorig-native"):
        needs = lock[engine]["dependencies"]
        assert needs[plugin["name"]] == plugin["hash"]
        assert needs["hdf5"] == plugin["dependencies"]["hdf5"]
        assert ("pdiplugin-mpi" in needs) == (environment != "eocoe2")


@each_site
def test_both_engines_of_current_share_one_plain_adios2(solved, site):
    lock = solved("current", site)
    adios2 = lock["adios2"]
    assert (adios2["version"], adios2["mpi"], adios2["shared"]) == ("2.11.0", True, True)
    for engine in ("ior", "iorig-native"):
        assert lock[engine]["dependencies"]["adios2"] == adios2["hash"]
    assert not {"libfabric", "mgard", "xrootd", "libcatalyst"} & set(lock.names)


@each_stack
def test_a_plain_site_needs_nothing_of_a_cluster(solved, environment):
    lock = solved(environment, "local")
    assert not {"slurm", "lustre", "ucx"} & set(lock.names)
    assert lock["openmpi"]["schedulers"] == lock["openmpi"]["fabrics"] == ["none"]
    assert not lock["ior"]["lustre"]


@each_stack
def test_a_cluster_lends_slurm_pmix_lustre_and_its_fabric(solved, environment):
    lock = solved(environment, "slurm")
    for name in ("slurm", "pmix", "lustre", "ucx", "hwloc", "libevent"):
        assert lock[name]["external"]["path"] == f"/EDIT/{name}"
    mpi = lock["openmpi"]
    assert (mpi["schedulers"], sorted(mpi["fabrics"])) == (["slurm"], ["cma", "ucx"])
    assert mpi["lustre"]
    assert sorted(mpi["romio-filesystem"]) == ["lustre", "nfs", "ufs"]
    assert mpi["version"].startswith("5") or mpi["legacylaunchers"]
    assert not lock["ior"]["lustre"]


@each_stack
def test_every_source_but_pdi_0_5_has_a_checksum(checkout, solved, environment, tmp_path):
    nodes, script = tmp_path / "nodes.json", tmp_path / "script.py"
    nodes.write_text(json.dumps(solved(environment, "local").nodes))
    script.write_text(PRINT_UNVERIFIED_SOURCES)
    unverified = json.loads(checkout.spack(environment, "python", script, nodes).splitlines()[-1])
    assert set(unverified) <= ({"pdi"} if environment == "eocoe2" else set())


def test_the_testbed_gets_an_mpi_that_spans_nodes_and_no_second_slurm(checkout):
    lock = checkout.concretize("eocoe2", IORIG_SITE="testbed")
    assert lock["openmpi"]["schedulers"] == ["slurm"]
    assert "external" in lock["slurm"]


def test_pdi_0_5_gets_the_libraries_of_its_time(solved):
    lock = solved("eocoe2", "local")
    assert lock["spdlog"]["version"] == "1.2.1"
    assert lock["cmake"]["version"].startswith("3.")
    assert "openmpi" in lock["pdi"]["dependencies"]


@each_site
def test_the_hdf5_environments_differ_in_hdf5_alone(solved, site):
    locks = [solved(f"hdf5-{series}", site) for series in ("1.10", "1.12", "1.14")]
    shared = set.intersection(*({node["hash"] for node in lock.nodes} for lock in locks))
    for lock in locks:
        differing = {node["name"] for node in lock.nodes if node["hash"] not in shared}
        assert differing == {"hdf5", "pdiplugin-decl-hdf5", "ior", "iorig", "iorig-native"}


@each_site
def test_builtin_builds_no_library_of_the_machine(solved, site):
    lock = solved("builtin", site)
    assert len(mpi_libraries(lock)) == 1
    built = {node["name"] for node in lock.nodes if "external" not in node}
    spacks_own = {"compiler-wrapper", "gcc-runtime", "python-venv"}
    ours = {name for name in built - spacks_own if not name.startswith("py-")}
    assert ours == {"iorig", "iorig-native", "jube"}
    assert "external" in lock["hdf5"]
    assert not lock["iorig-native"]["pdi"]


def test_a_site_may_bring_its_own_mpi(checkout, tmp_path):
    (tmp_path / "packages.yaml").write_text(OWN_MPI)
    lock = checkout.concretize("eocoe2", IORIG_SITE=tmp_path)
    assert mpi_libraries(lock) == {lock["mpich"]["hash"]}
    assert "openmpi" not in lock.names


def test_a_site_that_does_not_exist_is_refused(checkout):
    assert "sites/slrum" in checkout.spack("eocoe2", "find", IORIG_SITE="slrum", fails=True)


@pytest.mark.parametrize(
    ("site", "setting"), [("local", "OMPI_MCA_btl=self,vader"), ("slurm", "OMPI_MCA_pml=ucx")]
)
def test_activation_rules_tcp_out(checkout, site, setting):
    activate = ["spack", "env", "activate", "--sh", checkout.environment("current")]
    assert f"export {setting};" in checkout.run(*activate, IORIG_SITE=site)


def test_spack_edits_no_file_of_the_checkout(checkout, solved):
    solved("eocoe2", "local")
    for pattern in ("environments/*/*.yaml", "sites/*/*.yaml"):
        for path in checkout.root.glob(pattern):
            assert path.read_bytes() == (CHECKOUT / path.relative_to(checkout.root)).read_bytes()


def test_a_saved_lock_is_used_as_it_is_in_another_checkout(checkout, new_checkout):
    checkout.concretize("builtin")
    saved = (checkout.environment("builtin") / "spack.lock").read_bytes()
    other = new_checkout()
    shutil.copy(checkout.environment("builtin") / "spack.lock", other.environment("builtin"))
    assert "No new specs" in other.spack("builtin", "concretize")
    assert (other.environment("builtin") / "spack.lock").read_bytes() == saved
