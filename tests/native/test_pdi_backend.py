import re

import pytest
from ior_pattern import pattern
from support import CHECKOUT

PUBLISHED = (CHECKOUT / "recipes" / "pdi-spec.yml").read_text()
SMALL = "-a PDI -t 8 -b 32 -w -r -R"


def with_specification(engine, content, flags="", **options):
    (engine.folder / "spec.yml").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return engine(f"{SMALL} --pdi.config spec.yml {flags}", **options)


@pytest.mark.parametrize(
    "content",
    [
        PUBLISHED,
        "\ufeff" + PUBLISHED.replace("\n", "\r\n\r\n"),
        PUBLISHED.encode("utf-16"),
        PUBLISHED.replace("on_data:\n      buffer:", "on_event:\n      transfer:"),
    ],
    ids=["published", "windows", "utf-16", "on-event"],
)
def test_another_specification_moves_the_same_bytes(engine, tmp_path, content):
    with_specification(engine, content, "-t 16 -l o -G 9 -k")
    assert (tmp_path / "data").read_bytes() == pattern([0], 9, 16, 32, 1)


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        (PUBLISHED.split("plugins:")[0], 2, "must call xfer_pdi, or have a plugin write"),
        (
            PUBLISHED.replace("      buffer:", "      other:"),
            1,
            '"spec.yml" called xfer_pdi 0 times',
        ),
        (PUBLISHED + "    on_event: {transfer: {xfer_pdi: {value: $buffer}}}", 1, "2 times"),
        (PUBLISHED.replace("value:", "other:"), 1, "`value' is not shared"),
        (PUBLISHED.replace("$ts", "$size"), 1, "`size' is not shared"),
        (PUBLISHED.replace("xfer_pdi:", "xfer:"), 2, "no function `xfer'"),
        (PUBLISHED + "  trace: {}", 2, "`trace' needs the real PDI"),
        (PUBLISHED.replace("  ts", "\tts"), 2, 'specification "spec.yml": line 5, column 1'),
        ("# é\n".encode("latin-1") + PUBLISHED.encode(), 2, "save the file as UTF-8"),
        ("# nothing\n", 2, "it is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_specification_is_an_error_and_no_result(engine, content, status, message):
    done = with_specification(engine, content, status=status)
    assert message in done.stderr
    assert "\nwrite " not in done.stdout


def test_a_specification_missing_on_one_rank_is_reported_once(engine, tmp_path):
    (tmp_path / "spec.0").write_text(PUBLISHED)
    own_file = ["sh", "-c", 'exec "$@" --pdi.config=spec.$OMPI_COMM_WORLD_RANK', "sh"]
    errors = engine(SMALL, tasks=3, status=2, under=own_file).stderr
    assert errors.count("ior ERROR") == 1
    assert "rank 1: cannot load the PDI specification" in errors
    assert "No such file or directory" in errors


def test_the_specification_is_read_once_before_any_open(engine, tmp_path):
    (tmp_path / "spec.yml").write_text(PUBLISHED)
    engine.trace(f"{SMALL} -i 2 --pdi.config=spec.yml")
    opened = re.findall(r'openat\(.*"(spec.yml|data)"', "\n".join(engine.traced_lines()))
    assert opened == ["spec.yml", *["data"] * 4]


def test_only_initialisation_allocates_and_once_spares_it(engine, preload):
    probe, between_phases = preload("allocations"), {}
    for mode in ("open", "once"):
        errors = engine(f"-a PDI -t 8 -b 400 -i 2 --pdi.init={mode}", under=probe).stderr
        counts = [int(count) for count in re.findall(r"allocations (\d+)", errors)][-100:]
        write, read = counts[:50], counts[50:]
        assert len(set(write)) == len(set(read)) == 1
        between_phases[mode] = read[0] - write[-1]
    assert between_phases["open"] > between_phases["once"] + 10
