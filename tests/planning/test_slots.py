"""A recipe for any program fills slots, and a bare JUBE can run it too."""

import subprocess

from support import CHECKOUT

RECIPE = """<jube><benchmark name="own" outpath="out">
<parameterset name="study" init_with="common/command.xml:command">
<parameter name="arm">1.5,2.5</parameter><parameter name="baseline">1.5</parameter>
<parameter name="environment">SECONDS_TAKEN=$arm</parameter>
<parameter name="rankWrapper">nice</parameter>
<parameter name="programPath">printenv</parameter>
<parameter name="programFlags">SECONDS_TAKEN</parameter>
<parameter name="metric">took</parameter>
</parameterset>
<patternset name="metrics"><pattern name="took" type="float">$jube_pat_fp</pattern></patternset>
<include from="common/command.xml" path="*"/>
</benchmark></jube>"""


def test_jube_alone_shows_the_wall_time_and_the_metric(tmp_path):
    (tmp_path / "own.xml").write_text(RECIPE)
    includes = ["--include-path", CHECKOUT / "recipes", CHECKOUT / "sites/local"]
    subprocess.run(["jube", "run", "own.xml", "-e", *includes], cwd=tmp_path, check=True)
    table = subprocess.check_output(["jube", "result", "out", "-a"], cwd=tmp_path, text=True)
    rows = [line.split(",")[2:] for line in table.split()[1:]]
    assert [(arm, float(wall) > 0, value) for arm, wall, _, value in rows] == [
        ("1.5", True, "1.5"),
        ("2.5", True, "2.5"),
    ]
