import json
from datetime import datetime, timedelta

import pytest
from results.samples import ior_json, ior_text
from results.test_tables import IOR

from iorig.programs.ior.parsing import parse_output
from iorig.programs.ior.parsing.records import Notice

TEXT = ior_text(flags="-F -e -O lustreStripeCount=4") + ior_text(api="MPIIO", flags="-D 5")
# The minute, the day, the month and the year all change during the output.
START = datetime(2024, 12, 31, 23, 59, 35)
PREFIXES = {
    "mpirun --timestamp-output": "{t:%a %b} {t.day:2} {t:%T %Y}<stdout>:",
    "and --tag-output": "{t:%a %b} {t.day:2} {t:%T %Y}[1,0]<stdout>:",
    "Open MPI 5": "[{t:%a %b %d %T %Y}][prterun-node1-77@1,0]<stdout>: ",
    "Avocado": "{t:%F %T},120 process          L0400 DEBUG| [stdout] ",
    "ts": "{t:%b %d %T} ",
    "ts -s": "00:00:{n:02} ",
    "epoch": "17356896{n:02}.25 ",
    "syslog": "{t:%b} {t.day:2} {t:%T} node01 ior[4242]: ",
    "glog": "I{t:%m%d %T}.123456    77 run.py:12] ",
    "logging": "INFO:root:",
    "logging as warnings": "{t:%F %T} - bench - WARNING - ",
    "Compose": "client-1  | ",
    "pdsh": "node01.example.org: ",
    "kubectl": "[pod/ior-5f7d9/main] {t:%FT%T}.123456789Z ",
    "GitHub": "bench\tRun IOR\t{t:%FT%T}.1234567Z ",
    "Jenkins": "{t:%I:%M:%S %p}  ",
    "dmesg": "[{n:5}.123456] cloud-init[99]: ",
    "cat -n": "{n:6}\t",
    "grep -n": "logs/slurm-7.out:{n}:",
    "trace id": "{t:%T} span={id:016x} ",
    "comment": "# ",
    "diff": "+",
}


def prefixed(text, form):
    lines = enumerate(text.splitlines(keepends=True))
    return "".join(
        form.format(t=START + timedelta(seconds=n), n=n, id=n * 7**21) + line for n, line in lines
    )


@pytest.mark.parametrize("text", [TEXT, ior_json(), IOR], ids=["text", "json", "csv"])
@pytest.mark.parametrize("name", PREFIXES)
def test_a_prefix_changes_nothing(name, text):
    assert parse_output(prefixed(text, PREFIXES[name])) == parse_output(text)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda n, line: json.dumps({"log": f"{line}\n", "stream": "stdout", "time": f"10:{n}"}),
        lambda n, line: f'time="10:00:{n}" level=info msg="{line}" rank=0',
        lambda n, line: f'    "{line}",',
    ],
    ids=["docker", "logfmt", "ansible"],
)
def test_a_structured_log(wrap):
    text = "\n".join(wrap(n, line) for n, line in enumerate(TEXT.splitlines()))
    assert parse_output(text) == parse_output(TEXT)


def test_a_tag_in_mid_line():
    tag = "[1,0]<stdout>:"
    assert parse_output(prefixed(TEXT, tag).replace("256.", f"25{tag}6.")) == parse_output(TEXT)


def test_a_row_is_found_behind_a_prefix_that_has_changed():
    text = prefixed(TEXT, "at 59s ").replace("59s read", "1m2s read")
    runs = parse_output(text).runs
    assert [run.phases for run in runs] == [run.phases for run in parse_output(TEXT).runs]


def test_a_loggers_level_may_change_from_line_to_line():
    lines = prefixed(TEXT, "{t:%T} - bench - INFO - ").splitlines(keepends=True)
    for number, line in enumerate(lines):
        text = "".join([*lines[:number], line.replace("INFO", "DEBUG"), *lines[number + 1 :]])
        assert parse_output(text) == parse_output(TEXT)


def test_a_warning_is_heard_under_another_prefix():
    warning = "E 10:00:01 | WARNING: Incorrect data on read (1 errors found)\n"
    (run,) = parse_output(prefixed(ior_text(), "I {t:%T} | ") + warning).runs
    assert Notice.DATA_ERRORS in run.notices


def test_a_bare_warning_stays_with_the_run_before_it():
    text = ior_text() + prefixed(ior_text(), "node1: ") + "WARNING: Incorrect data on read\n"
    assert [run.notices for run in parse_output(text).runs] == [Notice.NONE, Notice.DATA_ERRORS]


def test_runs_that_print_at_once_are_told_apart_by_their_prefixes():
    texts = ior_text(), ior_text([("write", 8.0), ("read", 1.0)], api="MPIIO")
    first = prefixed(texts[0], "{t:%T} node1: ").splitlines(keepends=True)
    second = prefixed(texts[1], "{t:%T} node2: ").splitlines(keepends=True)
    mixed = "".join(one + other for one, other in zip(first, second, strict=True))
    assert parse_output(mixed) == parse_output("".join(texts))
