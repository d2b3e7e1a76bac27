"""Pacing, follow-up jobs and sources of rounds, on a simulated cluster."""

from dataclasses import replace

import pytest
from simulated_cluster import Killed, SimulatedCluster

from iorig.model.errors import InputError
from iorig.model.outcome import Outcome
from iorig.model.rundir import RunDirectory, Status
from iorig.running import control, journal
from iorig.running.host import ThisHost
from iorig.running.rounds import History, counted_rounds
from iorig.running.worker import StopRun


@pytest.fixture
def cluster(tmp_path):
    return SimulatedCluster(RunDirectory(tmp_path / "run"))


def status(cluster):
    return Status.of(counted_rounds(History(cluster.run), cluster.source_for(cluster.run)))


def told_by_status(cluster):
    return "\n".join(control.describe_jobs(cluster.run, ThisHost(cluster.context)))


def raises(error):
    def action():
        raise error

    return action


@pytest.mark.parametrize("detach", [False, True])
def test_a_job_hands_over_before_a_round_that_would_not_fit(cluster, detach):
    # A round takes 20 s, and so needs 27 s left.
    cluster.time_limit_s = 66
    cluster.plan(rounds=7)
    cluster.start(detach=detach)
    cluster.drain()
    assert cluster.launches_by_job() == [4, 4, 4, 2]
    assert status(cluster) == Status(14, done=14)
    assert told_by_status(cluster) == ""


def test_one_job_for_each_node_count_the_widest_first(cluster):
    cluster.plan(rounds=2, nodes=(1, 4, 2, 4))
    cluster.start()
    assert [job.size for job in cluster.queue] == [4, 2, 1]
    assert cluster.launches_by_job() == [8, 4, 4]
    assert [each.left for each in cluster.reported] == list(range(15, -1, -1))


def test_a_round_that_the_time_limit_cuts_is_run_again_whole(cluster):
    cluster.during["round-2.1-arm-1"] = lambda: setattr(cluster.current, "ends_at", cluster.now)
    cluster.plan(rounds=3)
    cluster.start()
    assert [name.split("-")[2] for job, name in cluster.launches if job == "2"] == [
        *("2.2", "2.2", "3.1", "3.1")
    ]
    assert status(cluster) == Status(6, done=6)


def test_a_round_longer_than_the_time_limit_gets_no_endless_chain_of_jobs(cluster):
    cluster.time_limit_s = 15
    cluster.plan(rounds=2)
    cluster.start()
    assert len(cluster.queue) == 1
    assert "Raise the site's time_limit" in told_by_status(cluster)


def test_a_waiting_run_submits_the_follow_up_jobs_where_jobs_may_not(cluster):
    cluster.time_limit_s, cluster.jobs_may_submit = 45, False
    cluster.plan(rounds=3)
    cluster.start()
    assert cluster.launches_by_job() == [2, 2, 2]


def test_a_detached_run_queues_every_node_count_since_jobs_may_not_submit(cluster):
    cluster.jobs_may_submit = False
    cluster.plan(rounds=1, nodes=(1, 2, 4))
    cluster.start(detach=True)
    cluster.drain()
    assert status(cluster) == Status(6, done=6)


def test_a_queue_that_takes_one_job(cluster):
    cluster.most_jobs = 1
    cluster.plan(rounds=1, nodes=(1, 2, 4))
    cluster.start(detach=True)
    assert "takes no further job" in cluster.said[-1]
    cluster.drain()
    assert "could not submit the next job" in told_by_status(cluster)
    cluster.start()
    assert status(cluster) == Status(6, done=6)


def test_a_refused_node_count_does_not_hold_up_the_others(cluster):
    cluster.refused_sizes = (4,)
    cluster.plan(rounds=1, nodes=(1, 2, 4))
    cluster.start()
    assert status(cluster) == Status(6, done=4, pending=2)
    assert any("no job of 4 node(s) could be queued" in line for line in cluster.said)


def test_a_job_that_can_never_start_is_given_up(cluster):
    cluster.nodes_in_service = 2
    cluster.plan(rounds=1, nodes=(2, 4))
    cluster.start()
    assert status(cluster) == Status(4, done=2, pending=2)
    assert "job 1 on 4 node(s): given up, as too few nodes are up" in cluster.said


def test_a_failing_round_is_tried_once_by_each_run_however_many_jobs_it_takes(cluster):
    cluster.time_limit_s = 45
    cluster.during = {f"round-1.{attempt}-arm-1": lambda: "exited with 3" for attempt in (1, 2)}
    cluster.plan(rounds=2)
    for launches, failed in [(4, 1), (6, 1), (8, 0)]:
        cluster.start()
        assert (len(cluster.launches), status(cluster).failed) == (launches, failed)


def test_no_job_follows_one_that_was_cancelled(cluster):
    cluster.during["round-2.1-arm-0"] = lambda: cluster.cancel(["1"])
    cluster.plan(rounds=2, nodes=(1, 2))
    cluster.start()
    assert status(cluster) == Status(8, done=2, pending=6)
    assert "job 1 on 2 node(s): cancelled" in told_by_status(cluster)


def test_the_narrower_jobs_follow_one_that_was_killed(cluster):
    cluster.during["round-2.1-arm-0"] = raises(Killed)
    cluster.plan(rounds=2, nodes=(1, 2))
    cluster.start()
    assert status(cluster) == Status(8, done=6, pending=2)
    assert "job 1 on 2 node(s): ended; see jobs/1/1.log" in told_by_status(cluster)


def test_a_launch_can_stop_the_whole_run(cluster):
    failed = Outcome(state="failed", reason="no match")
    cluster.plan(rounds=2, nodes=(1, 2), arms="a")
    cluster.during["round-1.1-arm-0"] = raises(StopRun("Correct the pattern.", failed))
    cluster.start(detach=True)
    cluster.drain()
    assert [job.state for job in cluster.queue] == ["ended", "cancelled"]
    assert status(cluster) == Status(4, failed=1, pending=3)
    assert "Correct the pattern." in told_by_status(cluster)

    cluster.during["round-1.2-arm-0"] = raises(StopRun("Correct the pattern.", failed))
    with pytest.raises(InputError, match=r"job 3 .*: Correct the pattern"):
        cluster.start()


def test_nodes_that_fail_the_check_stop_the_run_before_any_round(cluster):
    cluster.plan(rounds=1, nodes=(1, 2), launcher="env")
    with pytest.raises(InputError, match="`env` started 1 of 2 tasks"):
        cluster.start()
    assert (len(cluster.queue), cluster.launches) == (1, [])


def test_one_failure_of_the_check_does_not_end_the_run(cluster, tmp_path):
    cluster.plan(rounds=1, launcher=f"! mkdir {tmp_path}/once && env")
    cluster.start()
    assert status(cluster) == Status(2, done=2)


def test_nodes_are_checked_again_after_a_failure(cluster, tmp_path):
    (tmp_path / "up").touch()
    cluster.during["round-2.1-arm-0"] = lambda: (tmp_path / "up").unlink() or "a node died"
    cluster.plan(rounds=5, launcher=f"test -e {tmp_path}/up && env")
    cluster.start()
    assert status(cluster) == Status(10, done=3, failed=1, pending=6)
    assert "started 0 of 1 tasks" in told_by_status(cluster)


@pytest.mark.parametrize(("silence_s", "done"), [(250, 4), (400, 2)])
def test_five_minutes_of_silence_are_put_up_with(cluster, silence_s, done):
    def fall_silent():
        cluster.silent_until = cluster.now + silence_s

    cluster.during["round-1.1-arm-0"] = fall_silent
    cluster.plan(rounds=2)
    cluster.start()
    assert status(cluster).done == done


def test_a_suspension_is_recorded_and_does_not_slow_the_pace(cluster):
    def suspend():
        cluster.current.suspensions += 1
        cluster.now += 500

    cluster.time_limit_s, cluster.during["round-1.1-arm-1"] = 600, suspend
    cluster.plan(rounds=3)
    cluster.start()
    assert cluster.launches_by_job() == [6]
    launches = [each for round_ in cluster.run.rounds() for each in round_.current.launches]
    assert [each.folder.name for each in launches if each.outcome.suspended] == ["round-1.1-arm-1"]


def test_the_users_allocation_takes_what_fits_its_nodes_and_its_time(cluster):
    cluster.time_limit_s = 70
    cluster.plan(rounds=2, nodes=(1, 2, 4))
    with cluster.users_job(2) as job:
        cluster.start(inside=job)
    assert (cluster.queue, status(cluster)) == ([], Status(12, done=6, pending=6))
    assert cluster.said == [
        "2 round(s) need more than the 2 node(s) of job 99, and stay pending.",
        "Job 99 has no time left for 1 round(s).",
    ]


def test_the_scheduler_is_asked_a_dozen_times_in_the_first_minute_and_later_once_a_minute(cluster):
    cluster._start_next = lambda: cluster.now > 3600 and cluster.cancel(["1"])
    cluster.plan(rounds=1)
    cluster.start()
    assert sum(time < 60 for time in cluster.queries) <= 13
    assert sum(180 < time < 3600 for time in cluster.queries) <= 57


class Knockout:
    """Each round has one arm fewer than the last, however many rounds the settings ask for."""

    def __init__(self, _run):
        pass

    def next_rounds(self, history):
        wanted = []
        for index, point in enumerate(history.points):
            number, arms = 1, len(point.configurations)
            while (round_ := history.round(index, number)).finished:
                number, arms = number + 1, len(round_.current.launches) - 1
            if arms:
                wanted.append(replace(round_, arms=tuple(range(arms))))
        return wanted


@pytest.mark.parametrize("planned", [1, 20])
def test_a_source_decides_each_round_from_the_last_across_jobs_and_a_kill(cluster, planned):
    cluster.source_for, cluster.time_limit_s = Knockout, 75
    cluster.during["round-2.1-arm-1"] = raises(Killed)
    cluster.plan(rounds=planned, nodes=(1, 2), arms="abcd")
    cluster.start(detach=True)
    cluster.drain()
    assert status(cluster) == Status(14, done=8, pending=6)

    cluster.start()
    finished = [each for each in cluster.run.rounds() if each.finished]
    assert [len(each.current.launches) for each in finished] == [4, 3, 2, 1] * 2
    assert (status(cluster), told_by_status(cluster)) == (Status(20, done=20), "")


def test_the_journal_is_read_on_from_where_it_was_left(tmp_path):
    line = b'{"point":0,"round":%d,"arm":0,"folder":"f","outcome":{"state":"done"}}\n'
    file = tmp_path / "progress.jsonl"
    assert journal.read(tmp_path, 0) == journal.News([], False, 0)

    file.write_bytes(line % 1 + (line % 2)[:20])
    first = journal.read(tmp_path, 0)
    assert ([each.round for each in first.launches], first.job_ended) == ([1], False)

    file.write_bytes(line % 1 + line % 2 + b'{"poi\0\xff\n' + line % 3)
    journal.add_end(tmp_path)
    second = journal.read(tmp_path, first.offset)
    assert ([each.round for each in second.launches], second.job_ended) == ([2, 3], True)
    assert second.offset == file.stat().st_size
