"""Runs that stop by themselves: the real loop, jobs and parser, with simulated launches."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace
from simulated_cluster import LAUNCH_S, Killed, SimulatedCluster
from simulated_runs import Arm, Simulation

from iorig.analysis.findings import analyse
from iorig.model.rundir import RunDirectory, Status
from iorig.results.load import LaunchReader
from iorig.system.units import parse_duration
from iorig.tools.rounds import rounds_beyond_the_budget, rounds_that_count, source_for
from iorig.tools.runs import read_results

TWO_POINTS = {"transferSize": ["1m", "4m"]}
TWICE = {"A": Arm(), "B": Arm(slowdown=2)}
ALIKE = {"A": Arm(), "B": Arm()}


class PrintingCluster(SimulatedCluster):
    """Its launches print IOR's output. `noise` is a number, or a function of the configuration."""

    def prepare(self, arms, noise=0.003, matrix=TWO_POINTS, answer="", **settings):
        self.source_for, self.failing = source_for, ()
        self.noise = noise if callable(noise) else lambda _: noise
        self.simulation = Simulation(
            arms=arms, matrix=matrix, repetitions=1, parameters={"answer": answer}
        )
        manifest = self.simulation.plan_into(self.run.path).manifest()
        self.run.save(replace(manifest, stack=replace(manifest.stack, scratch=str(self.run.path))))
        self.change(**{"rounds": 20, "until_decided": True} | settings)

    def change(self, **settings):
        manifest = self.run.manifest()
        self.run.save(replace(manifest, settings=replace(manifest.settings, **settings)))

    @property
    def context(self):
        context = super().context
        context.programs["ior"] = context.programs["simulated"]
        return context

    def rounds(self):
        done = Counter(each.point_index for each in self.run.rounds() if each.current)
        return [done[index] for index in range(len(self.run.plan().points))]

    def status(self):
        return Status.of(rounds_that_count(self.run))

    def verdicts(self):
        return {each.verdict for each in analyse(read_results(self.run)).arm_verdicts}

    def _launch(self, configuration, folder, limit_s):
        if configuration.arm in self.failing:
            self.during[folder.name] = lambda: "crashed"
        outcome = super()._launch(configuration, folder, limit_s)
        if outcome.state == "done":
            self.simulation.noise = self.noise(configuration)
            chance = random.Random(f"{folder.parent.name}/{folder.name}")
            (folder / "stdout").write_text(self.simulation._output(configuration, chance))
        return outcome


@pytest.fixture
def cluster(tmp_path):
    return PrintingCluster(RunDirectory(tmp_path / "run"))


def noisy_at_4m(configuration):
    return 0.5 if configuration.parameters["transferSize"] == "4m" else 0.001


@pytest.mark.parametrize("detach", [False, True])
def test_a_clear_difference_stops_at_the_first_interval(cluster, detach):
    cluster.prepare(TWICE)
    cluster.start(detach=detach)
    cluster.drain()
    assert (cluster.rounds(), len(cluster.queue)) == ([4, 4], 1)
    assert (cluster.status(), cluster.verdicts()) == (Status(16, done=16), {"slower"})


def test_each_point_stops_by_itself_and_a_higher_maximum_reopens_only_the_open(cluster):
    cluster.prepare(ALIKE, noisy_at_4m, rounds=7)
    cluster.start()
    assert cluster.rounds() == [5, 7]
    cluster.change(rounds=20)
    cluster.start()
    decided, given_up = cluster.rounds()
    assert decided == 5 and 10 <= given_up < 20
    assert cluster.verdicts() == {"equivalent", "inconclusive"}
    assert not cluster.status().pending


def test_the_control_keeps_no_point_running(cluster):
    cluster.prepare(TWICE | {"control": Arm()}, lambda each: 1 if each.arm == "control" else 0.003)
    cluster.start()
    assert cluster.rounds() == [4, 4]


def test_a_lone_arm_runs_until_its_median_is_within_the_margin(cluster):
    cluster.prepare({"A": Arm()}, noisy_at_4m)
    cluster.start()
    assert cluster.rounds() == [7, 10]


@pytest.mark.parametrize(("answer", "more"), [("", False), ("overhead", True)])
def test_a_study_says_what_it_needs_beyond_the_verdicts(cluster, answer, more):
    arms = {"A": Arm(), "B": Arm(per_transfer_us=100)}
    cluster.prepare(arms, 0.06, {"transferSize": ["16k", "32k"]}, answer)
    cluster.start()
    assert cluster.verdicts() == {"slower"}
    assert (cluster.rounds()[0] > 4) == more


def test_the_leader_and_its_rivals_are_settled_across_node_counts(cluster):
    cluster.prepare(TWICE, matrix={"nodes": ["1", "2", "4"]}, answer="scaling")
    cluster.start()
    assert max(cluster.rounds()[:2]) < cluster.rounds()[2] == 7
    assert len(cluster.queue) == 3 and not cluster.status().pending


def test_a_kill_and_time_limits_change_no_decision(cluster):
    def die():
        raise Killed

    cluster.prepare(TWICE)
    cluster.time_limit_s, cluster.during["round-3.1-arm-1"] = 66, die
    cluster.start()
    assert cluster.status().pending
    cluster.start()
    assert len(cluster.queue) > 3
    assert (cluster.rounds(), cluster.status()) == ([4, 4], Status(16, done=16))


def test_an_arm_that_always_fails_is_reported_and_not_tried_twenty_times(cluster):
    cluster.prepare(TWICE | {"C": Arm(slowdown=3)})
    cluster.failing = ["C"]
    cluster.start()
    assert cluster.status() == Status(30, done=20, failed=10)
    cluster.failing = []
    cluster.start()
    assert (cluster.status(), cluster.verdicts()) == (Status(30, done=30), {"slower"})


def test_a_job_and_a_report_each_parse_a_round_once(cluster, monkeypatch):
    read, original = [], LaunchReader.of_attempt
    monkeypatch.setattr(LaunchReader, "of_attempt", lambda *each: read.append(1) or original(*each))
    cluster.prepare(ALIKE, 0.5)
    with cluster.users_job(1) as job:
        cluster.start(inside=job)
    assert len(read) == sum(cluster.rounds()) >= 20
    read_results(cluster.run, summaries=True)
    assert len(read) == 2 * sum(cluster.rounds())


def test_a_budget_is_shared_between_node_counts_and_can_be_raised(cluster):
    cluster.prepare(ALIKE, 0.5, {"nodes": ["1", "2", "4"]}, budget_s=12.5 * LAUNCH_S)
    cluster.start()
    assert cluster.rounds() == [2, 2, 2]
    assert cluster.status() == Status(12, done=12)
    assert rounds_beyond_the_budget(cluster.run)
    cluster.change(budget_s=30 * LAUNCH_S)
    cluster.start()
    assert cluster.rounds() == [5, 5, 5]


def test_what_one_job_leaves_of_the_budget_goes_to_another_that_had_ended(cluster):
    def noise(configuration):
        return 0.5 if configuration.nodes == 2 else 0.001

    cluster.prepare(ALIKE, noise, {"nodes": ["1", "2"]}, budget_s=28 * LAUNCH_S)
    cluster.start()
    assert [job.size for job in cluster.queue] == [2, 1, 2]
    assert (cluster.rounds(), cluster.status()) == ([5, 9], Status(28, done=28))


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *[(each, 5400) for each in ("90m", "1.5H", "1h30m", " 1 hour 30 min", "1:30:00", "5400s")],
        *[(each, 86400) for each in ("1d", "1-00:00:00")],
        *[(each, None) for each in ("90", "1:30", "", "-1h", "1h30", "2 months", "500ms", "infh")],
    ],
)
def test_a_time_needs_its_unit(text, seconds):
    assert parse_duration(text) == seconds
