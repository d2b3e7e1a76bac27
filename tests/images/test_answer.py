"""The answer of container-overhead, on made-up times."""

import pytest
from simulated_runs import Arm, Simulation

from iorig.analysis.findings import analyse
from iorig.model.outcome import Outcome
from iorig.studies.container import answer
from iorig.tools.runs import read_results


def answer_for(tmp_path, slowdown, **options):
    arms = {"native": Arm(), "image": Arm(slowdown=slowdown)}
    run = Simulation(arms=arms, **options).run_into(tmp_path / "run")
    for output in run.path.glob("launches/*/*/stdout"):
        rows = [line.split() for line in output.read_text().splitlines()]
        measured = sum(float(row[-2]) for row in rows if row[:1] in (["write"], ["read"]))
        starting = 0.75 if output.parent.name.endswith("arm-1") else 0.5
        outcome = Outcome(state="done", allocation="only", seconds=measured + starting)
        run.save_outcome(output.parent, outcome)
    return answer(analyse(read_results(run)))


@pytest.mark.parametrize(
    ("slowdown", "options", "aim", "words"),
    [
        (1.0, {"noise": 0.005}, "met", "within the aim of 2%"),
        (1.25, {}, "missed", "outside the aim of 2%"),
        (1.0, {"noise": 0.2}, "undecided", "does not settle"),
        (1.0, {"rounds": 3}, "undecided", "no interval under 4 rounds"),
    ],
)
def test_bandwidth_and_start_up_are_told_apart(tmp_path, slowdown, options, aim, words):
    found = answer_for(tmp_path, slowdown, **options)
    assert found.data["aim"] == aim
    assert words in found.sentence
    ratio = found.data["bandwidth_ratio"]["overall"]
    assert ratio.value == pytest.approx(1 / slowdown, abs=options.get("noise", 0.02))
    assert found.data["start_up_s"].value == pytest.approx(0.25, abs=0.001)
    assert "start-up takes 0.25 s more" in found.sentence
