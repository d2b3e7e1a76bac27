"""The recipes under real Spack. IOR, PDI and paraconf are built from stand-in source trees."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pytest
from support import CHECKOUT

pytestmark = pytest.mark.spack

STAND_INS = Path(__file__).with_name("stand-ins")
ADIOS2 = CHECKOUT / "build/tools/adios2"

# Each source is local, and all else is the machine's or, if never used, a mere name.
STAND_IN_ENVIRONMENT = """
spack:
  include: [../builtin/debian12.yaml, ../common/base.yaml]
  specs: [ior@=3.3.0 +pdi +hdf5 +ncmpi +adios2, pdi@0.5.1, paraconf@0.4.16 ~fortran]
  develop:
    paraconf: {spec: paraconf@=0.4.16, path: paraconf}
  packages:
    ior: {package_attributes: {url: "FOLDER/ior-3.3.0.tar.gz"}}
    pdi: {package_attributes: {git: "FOLDER/gone", second_git: "FOLDER/pdi"}}
    adios2: {buildable: false, externals: [{spec: adios2@2.9.2 +mpi +pic +shared, prefix: ADIOS2}]}
    mpi: {buildable: false}
    hdf5:
      externals:: [{spec: hdf5@1.10.8 +mpi, prefix: HDF5}]
    openmpi:
      require:: ["@4:"]
    zlib-api: {require: [zlib]}
    zlib: {buildable: false, externals: [{spec: zlib@1.2.13, prefix: /usr}]}
    spdlog: {buildable: false, externals: [{spec: spdlog@1.2.1, prefix: /usr}]}
    autoconf: {buildable: false, externals: [{spec: autoconf@2.71, prefix: /usr}]}
    automake: {buildable: false, externals: [{spec: automake@1.16.5, prefix: /usr}]}
    libtool: {buildable: false, externals: [{spec: libtool@2.4.7, prefix: /usr}]}
    m4: {buildable: false, externals: [{spec: m4@1.4.19, prefix: /usr}]}
  config:
    checksum: false
    # No stand-in may reach the user's own store or cache.
    install_tree: {root: $env/store}
    source_cache: $env/downloads
    build_stage:: [$env/stage]
  mirrors:: {}
  view: true
"""

COMPARE_PDI_RECIPES = """
import json, spack.repo, spack.spec
def describe(name):
    recipe = spack.repo.PATH.get_pkg_class(name)
    releases = {}
    for number, source in recipe.versions.items():
        if str(number).startswith("0"):
            continue
        release = spack.spec.Spec("pdi@=%s" % number)
        needs = {
            (str(each.spec), each.depflag, str(when.variants), str(when.dependencies()))
            for when, by_name in recipe.dependencies.items() if release.intersects(when)
            for each in by_name.values()
        }
        variants = {
            (variant.name, str(variant.default))
            for when, by_name in recipe.variants.items() if release.intersects(when)
            for variant in by_name.values()
        }
        releases[str(number)] = [source.get("sha256"), sorted(needs), sorted(variants)]
    return releases
print(json.dumps([describe("iorig.pdi"), describe("builtin.pdi")]))
"""

PRINT_PDI_SOURCE = """
import spack.fetch_strategy, spack.repo, spack.spec
package = spack.repo.PATH.get_pkg_class("pdi")(spack.spec.Spec("pdi"))
fetcher = spack.fetch_strategy.for_package_version(package, "0.5.1")
print(fetcher.url, getattr(fetcher, "tag", None) or fetcher.digest)
"""


def python(checkout, script, **options):
    (checkout.root / "script.py").write_text(script)
    return checkout.spack("eocoe2", "python", "script.py", **options).splitlines()[-1]


def replace_once(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def lay_out_stand_ins(checkout):
    """IOR is the built-in engine without our backends, and PDI is the PDI stand-in."""
    native, folder = checkout.root / "native", checkout.environment("stand-ins")
    for name, target in {"pdi": "pdi", "paraconf": "paraconf/paraconf"}.items():
        shutil.copytree(native / "pdi-standin", folder / target)
        shutil.copy(STAND_INS / name / "CMakeLists.txt", folder / target)

    source = Path(shutil.copytree(STAND_INS / "ior", folder / "ior")) / "src"
    shutil.copytree(native / "bench", source, dirs_exist_ok=True)
    shutil.copytree(native / "common", source.with_name("common"))
    with (source / "aiori.h").open("a") as header:
        header.write("extern ior_aiori_t dummy_aiori;\n")
    table = (source / "backends.c").read_text()
    ours = next(line for line in table.splitlines() if "&pdi_aiori" in line)
    (source / "aiori.c").write_text(replace_once(table, ours, "#ifdef USE_RADOS_AIORI\n#endif"))
    left_out = ("backends.c", "hdf5.c", "ncmpi.c")
    engine = sorted(file.name for file in native.glob("bench/*.c") if file.name not in left_out)
    makefile = replace_once((source / "Makefile.am").read_text(), "engine.c", " ".join(engine))
    (source / "Makefile.am").write_text(makefile + "ior_CPPFLAGS += -DIORIG_VERSION='\"0\"'\n")
    shutil.make_archive(folder / "ior-3.3.0", "gztar", folder, "ior")
    git = ["git", "-C", folder / "pdi", "-c", "user.name=test", "-c", "user.email=test@invalid"]
    for step in ("init", "add .", "commit -m stand-in", "tag 0.5.1"):
        checkout.run(*git, *step.split())
    hdf5 = next(Path("/usr/lib").glob("*/hdf5/openmpi"))
    manifest = STAND_IN_ENVIRONMENT.replace("ADIOS2", str(ADIOS2)).replace("HDF5", str(hdf5))
    (folder / "spack.yaml").write_text(manifest.replace("FOLDER", folder.as_uri()))
    return folder


def test_the_audit_is_clean(checkout):
    packages = checkout.root.glob("spack-repo/spack_repo/iorig/packages/*/package.py")
    names = [path.parent.name.replace("_", "-") for path in packages]
    for audit in (["packages", *names], ["configs"]):
        report = checkout.spack("eocoe2", "audit", *audit, IORIG_SITE="slurm")
        assert {line.split(": ")[-1] for line in report.splitlines()} == {"passed"}, report


def test_pdi_1_is_what_the_builtin_recipe_makes_it(checkout):
    ours, builtin = json.loads(python(checkout, COMPARE_PDI_RECIPES))
    assert "1.10.1" in builtin
    assert ours == builtin


def test_pdi_0_5_is_a_tag_until_its_checksum_is_recorded(new_checkout, tmp_path):
    checkout = new_checkout()
    record = checkout.root / "spack-repo/spack_repo/iorig/packages/pdi/pdi-0.5.1.sha256"
    record.unlink(missing_ok=True)
    assert python(checkout, PRINT_PDI_SOURCE).endswith("/pdi.git 0.5.1")

    gone, archive = tmp_path / "gone/pdi-0.5.1.tar.bz2", tmp_path / "0.5.1.tar.gz"
    refusal = checkout.run("scripts/pin-pdi.sh", gone.as_uri(), fails=True)
    assert "nothing was recorded" in refusal
    assert not record.exists()

    with tarfile.open(archive, "w:gz") as file:
        file.add(STAND_INS / "pdi", "pdi-0.5.1")
    checksum = hashlib.sha256(archive.read_bytes()).hexdigest()
    checkout.run("scripts/pin-pdi.sh", gone.as_uri(), archive.as_uri())
    assert python(checkout, PRINT_PDI_SOURCE) == f"{archive.as_uri()} {checksum}"

    # A site's own copy is not written into the recipe.
    record.unlink()
    attributes = {"pdi": {"package_attributes": {"url": archive.as_uri()}}}
    (tmp_path / "packages.yaml").write_text(json.dumps({"packages": attributes}))
    checkout.run("scripts/pin-pdi.sh", IORIG_SITE=tmp_path)
    assert python(checkout, PRINT_PDI_SOURCE).endswith(f"/pdi-0.5.1.tar.bz2 {checksum}")


def test_ior_and_pdi_install_from_stand_in_sources_and_follow_the_backends(new_checkout):
    if not ADIOS2.is_dir():
        pytest.skip("there is no ADIOS2 from conda-forge: run `make adios2` on Debian 12")
    checkout = new_checkout()
    folder = lay_out_stand_ins(checkout)
    first = checkout.concretize("stand-ins")
    tagged = checkout.run("git", "-C", folder / "pdi", "rev-parse", "0.5.1").strip()
    assert first["pdi"]["commit"] == tagged
    checkout.spack("stand-ins", "mirror", "create", "--directory", folder / "mirror", "pdi")
    assert list(folder.glob(f"mirror/**/{tagged}.tar.gz"))

    backend = checkout.root / "native/ior-backends/aiori-PDI.c"
    backend.write_text(backend.read_text().replace("use instead of", "use in place of"))
    refusal = checkout.spack("stand-ins", "install", "-j2", fails=True)
    assert "have changed since it was concretized" in refusal
    second = checkout.concretize("stand-ins")
    assert second["ior"]["hash"] != first["ior"]["hash"]
    assert second["pdi"]["hash"] == first["pdi"]["hash"]

    output = checkout.spack("stand-ins", "install", "-j2", "--verbose", "--test=root", "ior")
    assert "PASS: testlib" in output
    assert "apiVersion          : ADIOS2 2.9.2" in output
    assert "apiVersion          : PDI stand-in" in output
    assert "apiVersion          : HDF5 1.10.8" in output
    view = folder / ".spack-env/view"
    usage = checkout.run(view / "bin/ior", "-h")
    assert "ADIOS2|H5REOPEN|MASTER|PDI" in usage
    assert "use in place of" in usage

    activation = checkout.run("spack", "env", "activate", "--sh", folder)
    assert f"export LD_LIBRARY_PATH={view}/lib/pdi-plugins" in activation
    for plugin in ("user_code", "decl_hdf5", "mpi"):
        assert (view / f"lib/pdi-plugins/libpdi_{plugin}_plugin.so").is_file()
