"""The page that a reviewer opens first."""

from collections.abc import Iterator
from dataclasses import replace

from iorig.model.manifest import Manifest
from iorig.model.rundir import RunDirectory
from iorig.report.blocks import Block, Listing, Page, Section
from iorig.report.formats import Format, Report
from iorig.report.wording import count
from iorig.running.machines import SPACK_LOCK
from iorig.tools.bundling.archive import CHECKSUMS
from iorig.tools.bundling.contents import LeftOut
from iorig.tools.bundling.secrets import REDACTED
from iorig.tools.repeating import IMAGE_FILE, on_the_testbed, repeat_command

IMAGE_DIGEST = "image.sha256"
_MOST_FILES_NAMED = 10
_ANONYMOUS = (
    "Names of users, hosts, accounts and the site are replaced by user1, host1 and so on, and the "
    "parts of paths by path1 and so on. Each has the same replacement throughout. No measurement "
    "has changed. A command or variable that names such a path needs your own in its place."
)


def readme(
    run: RunDirectory, page: Page, left_out: LeftOut, *, redacted: bool, had_directory: bool
) -> str:
    manifest = run.manifest()
    checking = Listing(
        f"sha256sum --check --quiet {CHECKSUMS}\niorig report .",
        "This folder is a run directory. These commands check its files, and compute the verdicts "
        f"anew from the raw output. It was measured with iorig {manifest.iorig_version}.",
    )
    contents = (
        "report.html is the whole report, report.md and report.tex hold its tables, and rows.csv "
        "every measurement. figures/ has each figure that could be drawn, with its data."
    )
    changes = [_ANONYMOUS] * manifest.anonymous
    changes += [f"Passwords, tokens and keys read {REDACTED}."] * redacted
    sections = [
        Section("Check the results", [contents, checking]),
        Section("Rebuild the stack", list(_rebuilding(run, manifest))),
        Section("Repeat the run", list(_repeating(run, manifest, had_directory))),
        Section("What was changed", [*changes, *omissions(left_out, named=not manifest.anonymous)]),
    ]
    return Format.markdown.render(Report(replace(page, sections=sections), [], {}))


def omissions(left_out: LeftOut, *, named: bool) -> Iterator[str]:
    for reason, files in left_out.items():
        names = ", ".join(files[:_MOST_FILES_NAMED]) + ", ..." * (len(files) > _MOST_FILES_NAMED)
        yield f"Left out as {reason}: {names if named else count(len(files), 'file')}."


def _rebuilding(run: RunDirectory, manifest: Manifest) -> Iterator[Block]:
    if not (stack := manifest.stack):
        yield "The stack was not recorded."
        return
    lock = f"{run.inputs.name}/{SPACK_LOCK}"
    has_lock = (run.path / lock).is_file()
    yield "CHECKOUT stands for iorig's sources."
    if image := stack.image:
        yield Listing(
            f"sha256sum --check {IMAGE_DIGEST}",
            f"The image is not in this bundle. Its SHA-256 is {image.sha256}. If you were given "
            f"it, put it here as {IMAGE_FILE}.",
        )
        name = "ENVIRONMENT" if has_lock else "builtin"
        pinning = f"cp {lock} CHECKOUT/containers/site/ENVIRONMENT.lock\n" * has_lock
        yield Listing(
            f"{pinning}iorig image build {name} --out {IMAGE_FILE}",
            "An image that iorig built can be built again, though with another digest."
            + " ENVIRONMENT is the one in CHECKOUT/environments that has the lock's roots."
            * has_lock,
        )
    elif has_lock:
        yield Listing(
            "spack repo add CHECKOUT/spack-repo/spack_repo/iorig\n"
            f"spack env create iorig-repeat {lock}\n"
            "spack env activate iorig-repeat\nspack install\niorig doctor --selftest",
            "The lock pins every package. It also names the processor and the packages that the "
            "first machine provided: where yours differ, run spack concretize --force before "
            "installing.",
        )
    else:
        yield Listing(
            "make -C CHECKOUT setup\n. CHECKOUT/.venv/bin/activate\niorig doctor --selftest",
            "No Spack environment was active, so the stack is not pinned. The report lists its "
            "versions and digests. These commands build iorig on your machine's libraries:",
        )


def _repeating(run: RunDirectory, manifest: Manifest, had_directory: bool) -> Iterator[Block]:
    if manifest.imported_from:
        yield (
            "These results were imported, and have no recipe. The files in inputs/ are the "
            "output as it was printed, with the command lines that it shows."
        )
        return
    nodes = max((point.nodes for point in run.plan().points if not point.skipped), default=1)
    starting = f"iorig testbed up --nodes {nodes}\n" * on_the_testbed(run)
    yield Listing(
        starting + repeat_command(run, inside=True, anywhere=True),
        "This repeats the experiment with the same matrix, settings and seed. --site names your "
        "cluster, and --scratch the file system to measure. Without --site it runs on this "
        "machine, and skips points of more than one node.",
    )
    if had_directory:
        yield "The commands ran in a folder of their own. Name yours with --set directory=PATH."
    if not manifest.anonymous:
        yield Listing(repeat_command(run, inside=True), "On the first machine:")
    yield Listing("iorig compare . ../repeated", "Then set the two side by side:")
