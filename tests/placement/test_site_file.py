import random

import pytest
from support import CHECKOUT

EXAMPLE = CHECKOUT / "docs/examples/placement.site"
CLEAN = """server oss1 network=o2ib1 targets=0,1
server oss2 network=o2ib2 targets=2,3
inactive 3
router r1 networks=o2ib1
router r2 networks=o2ib1,o2ib2
clients n08,n09,n10 routers=r1,r2
clients * networks=o2ib2
"""


def survey(stage, content, **options):
    site = stage.folder / "site"
    site.write_bytes(content.encode() if isinstance(content, str) else content)
    return stage.tool("survey", "--site", site, "--survey=0", **options)


def start_program(stage, content, **options):
    site = stage.folder / "site"
    site.write_text(content)
    return stage.preloaded("echo", "started", settings=["--site", site], **options)


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(" ", "\t").replace("\n", "  # note\n\n"),
        CLEAN.replace("=", " = ").replace(",", ", ").strip(),
        CLEAN.replace(",", " "),
        CLEAN.replace(",", ";"),
        CLEAN.replace(" targets", ", targets").replace("\n", ",\n"),
        CLEAN.replace("server", "SERVERS").replace("targets", "Target").replace("=r1", "=R1"),
        CLEAN.replace("n08,n09,n10", "n[08-10]").replace("0,1", "[0-1]").replace("2,3", "2 - 3"),
        "".join(CLEAN.splitlines(keepends=True)[i] for i in (5, 6, 2, 3, 4, 0, 1)),
    ],
)
def test_a_site_file_means_the_same_however_it_is_typed(stage, typed):
    assert survey(stage, typed).stdout == CLEAN


def test_one_line_shares_targets_among_several_servers(stage):
    assert survey(stage, "server c[0-1]s[1] targets=4-7").stdout == (
        "server c0s1 network=default targets=4,5\nserver c1s1 network=default targets=6,7\n"
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Our cluster", "line 8: 'Our' is none of"),
        ("server oss3", "needs targets"),
        ("server targets=9", "a name or list must follow"),
        ("server oss3 targets=1", "target 1 is listed twice"),
        ("server oss1 targets=9", "oss1 is on network o2ib1 already"),
        ("server oss[3-4] targets=4-6", "3 targets cannot be shared equally among 2"),
        ("server oss3 targets=9-4", "rising ranges"),
        ("server oss3 targets=OST0004", "decimal numbers"),
        ("server oss3 targets=x[4]", "decimal index"),
        ("server oss3 targets=65535", "past the highest index"),
        ("server oss3 targets=4 routers=r1", "takes no 'routers='"),
        ("router r3 networks=tcp", "no server is on network tcp"),
        ("router r1 networks=o2ib2", "r1 is listed twice"),
        ("clients m1 routers=r9", "no line describes router r9"),
        ("clients m1", "need routers or networks"),
        ("clients N09 routers=r1", "N09 is listed twice"),
        ("clients m[1-2 routers=r1", "brackets"),
        ("clients m[0-999999999] routers=r1", "1000000 names at most"),
        (f"clients {'m' * 300} routers=r1", "bytes long at most"),
        ("full 7", "no server has target 7"),
    ],
)
def test_a_mistake_is_named_with_its_line(stage, line, cause):
    stderr = survey(stage, CLEAN + line, status=2).stderr
    assert "site, line 8: " in stderr
    assert cause in stderr
    assert start_program(stage, CLEAN + line, status=2).stderr == stderr


def test_a_typo_stops_a_program_whose_servers_are_left_to_be_discovered(stage):
    refused = start_program(stage, "inactive 3\nclients n1 ruoters=r1", status=2)
    assert "site, line 2: a line of clients takes no 'ruoters='" in refused.stderr
    assert not refused.stdout


@pytest.mark.parametrize("content", [CLEAN, "router r1 networks=o2ib7\ninactive 900"])
def test_a_program_starts_unless_the_site_file_is_surely_wrong(stage, content):
    assert start_program(stage, content).stdout == "started\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (CLEAN.encode("utf-16"), "save it as UTF-8"), (17 << 20, "16 MiB at most")],
)
def test_what_is_no_site_file_is_refused(stage, content, cause):
    content = b"#" * content if isinstance(content, int) else content
    assert cause in survey(stage, content, status=2).stderr


def test_damaged_files_are_read_or_refused(stage):
    chance, endings = random.Random(9), set()
    for _ in range(40):
        text = bytearray(CLEAN.replace("n08,n09,n10", "n[08-10,3]x[1-2]").encode())
        for _ in range(chance.randint(1, 2)):
            place = chance.randrange(len(text))
            text[place : place + chance.randint(0, 2)] = chance.sample(b"[]=,- \n#*9\xff", 1)
        endings.add(survey(stage, bytes(text), status=None).returncode)
    assert endings == {0, 2}


def test_the_manuals_example_plans(stage):
    printed = stage.tool("plan", "--site", EXAMPLE, "--survey=0", "--ranks=32", "--hosts=n[01-32]")
    targets = [int(line.split()[1]) for line in printed.stdout.splitlines()[1:]]
    assert len(targets) == 32
    assert set(targets) == set(range(16)) - {5}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--weights=1,2,3"], "four numbers"),
        (["--weights=0,25,0,25,0,25,0,25"], "four numbers"),
        (["--weights=1,1,1,-1"], "four numbers"),
        (["--weights=1,1,1,nan"], "four numbers"),
        (["--weights=0,0,0,0"], "every weight 0"),
        (["--stripe-size=100k"], "multiple of 64k"),
        (["--stripe-count=0"], "from 1 to 2000"),
        (["--min-free=120%"], "a share of the target"),
        (["--scope=rack"], "job or node"),
        (["--wieghts=1"], "no setting 'wieghts'; there are: under"),
        (["--site=absent"], "cannot read the site file"),
        (["--rank=3", "--ranks=2", "--survey=0", f"--site={EXAMPLE}"], "rank 3 is not one of 2"),
        ([], "is not on Lustre"),
    ],
)
def test_a_bad_setting_is_named(stage, words, cause):
    assert cause in stage.tool("plan", *words, status=2).stderr
