"""Real outputs, published by the people who ran them."""

import csv

import iorig
from iorig.model.rundir import RunDirectory
from iorig.tools.importing.importer import import_results
from iorig.tools.runs import read_results


def test_every_file_gives_its_expected_values(corpus, tmp_path):
    with (corpus / "ior/expected.tsv").open() as file:
        table = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    assert table
    for expected in table:
        name = expected.pop("file")
        run = RunDirectory(tmp_path / name)
        import_results([corpus / "ior" / name], run)
        first = iorig.read_rows(run.path, summaries=True)[0]
        found = {
            "ior_version": run.manifest().versions.get("ior", ""),
            "api": first["api"] or "",
            "tasks": str(first["tasks"]),
            "xfer_bytes": str(first["transfer_bytes"]),
            "block_bytes": str(first["block_bytes"]),
            "note": expected["note"],
        }
        for access in ("write", "read"):
            rates = [
                row["bw_mib_s"]
                for row in iorig.read_rows(run.path)
                if row["access"] == access and row["engine"] != "mdtest"
            ]
            found[f"n_{access}_rows"] = str(len(rates))
            key = f"max_{access}_mib_s"
            found[key] = max(rates, default="")
            expected[key] = expected[key] and float(expected[key])
        assert found == expected, name


def test_reordering_is_told_from_a_cached_read(corpus, imported):
    rows, _ = imported(corpus / "ior/v3.4.0-dev-slurm-seven-runs.txt")
    cached = {row["bw_mib_s"]: "cached" in row["flags"] for row in rows if row["access"] == "read"}
    assert (cached[209321], cached[1823.41]) == (True, False)


def test_real_runs_are_flagged_for_what_went_wrong(corpus, imported):
    expected = {
        "v3.0.1-mpiio-write-only.txt": {"unsynced", "ignored-flag"},
        "v3.0.1-posix-read-cut-short.txt": set(),
        "v3.1.0-posix-write-read.txt": set(),
        "v3.3.0-mpiio-shared.txt": {"cached"},
        "v3.3.0-posix-shared.txt": {"cached", "unsynced", "short"},
        "v3.4.0-dev-no-summary.txt": set(),
    }
    rows, _ = imported(*(corpus / "ior" / name for name in expected))
    for name, flags in expected.items():
        found = ";".join(row["flags"] for row in rows if row["source"].endswith(name))
        assert set(found.split(";")) - {"noisy", "unpaired"} == flags, name


def test_the_published_table(corpus, imported, tmp_path):
    rows, warnings = imported(corpus / "published/cresco-posix-vs-pdi.csv")
    assert (len(rows), warnings) == (96, [])
    assert sum("short" in row["flags"] for row in rows) == 63
    assert "cached" in max(rows, key=lambda row: row["bw_mib_s"])["flags"]
    points = read_results(RunDirectory(tmp_path / "run")).plan.points
    assert [(point.baseline, len(point.configurations)) for point in points] == [("POSIX", 2)] * 24
