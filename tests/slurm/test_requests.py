"""What is asked of Slurm, and how long a job goes on."""

import pytest

from iorig.model.errors import InputError
from iorig.model.manifest import Site
from iorig.model.plan import Configuration, Point
from iorig.model.rundir import Round
from iorig.model.scheduler import JobSize
from iorig.running.nodecheck import Rank, describe_binding
from iorig.running.pacing import Pace
from iorig.running.submission import job_sizes
from iorig.schedulers.slurm.commands import Partition, parse_time
from iorig.schedulers.slurm.requests import explain_refusal, sbatch_options


def point(nodes=1, tasks=1, block_bytes=1024):
    sizes = {"nodes": nodes, "tasks": tasks, "block_bytes": block_bytes, "segments": 1}
    return Point(
        values={}, baseline="a", configurations=[Configuration(arm="a", command="true", **sizes)]
    )


def round_at(index, **sizes):
    return Round(index, point(**sizes), 1, [])


def test_one_job_per_node_count_widest_first_with_room_for_its_most_tasks():
    points = [point(1, 4), point(4, 4), point(4, 32), point(2, 3), point(1, 2)]
    assert job_sizes(points) == [JobSize(4, 8), JobSize(2, 2), JobSize(1, 4)]


def test_settings_of_the_site_become_options_but_cannot_undo_ours():
    extra = "--comment='two words' --job-name=mine --nodes=99"
    site = Site(name="x", account="a b", qos="q", time_limit="2:00:00", submit_arguments=extra)
    options = sbatch_options(site, JobSize(2, 8))
    assert "--exclusive" in options
    assert dict(option.split("=") for option in options if "=" in option) == {
        "--export": "ALL",
        "--account": "a b",
        "--qos": "q",
        "--time": "2:00:00",
        "--comment": "two words",
        "--nodes": "2",
        "--ntasks-per-node": "8",
        "--job-name": "iorig",
        "--dependency": "singleton",
    }


def test_an_open_quote_names_the_setting():
    with pytest.raises(InputError, match="submit_arguments of site x"):
        sbatch_options(Site(name="x", submit_arguments="--comment='oops"), JobSize(1, 1))


def test_a_refusal_is_explained_from_the_partition_that_was_asked_for():
    partitions = [
        Partition("debug", True, 2, 2, 8, 1, 60),
        Partition("wide", False, 9, 9, 8, 1, 60),
    ]
    site = Site(name="x")
    assert explain_refusal(site, JobSize(4, 8), partitions, "wide") == ""
    assert "partition debug has 2" in explain_refusal(site, JobSize(4, 8), partitions, "")
    assert "Did you mean 'wide'" in explain_refusal(site, JobSize(1, 1), partitions, "Wide")
    assert explain_refusal(site, JobSize(1, 1), [], "private") == ""


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0:07", 7), ("59:59", 3599), ("1:00:00", 3600), ("2-03:00:01", 183601), ("UNLIMITED", None)],
)
def test_times(text, seconds):
    assert parse_time(text) == seconds


def test_a_round_starts_only_with_time_to_spare_over_its_slowest_so_far():
    pace, again = Pace([]), round_at(0)
    for seconds in (10, 100, 20):
        pace.record(again, seconds)
    assert pace.fits(again, 130, fresh_job=False)
    assert not pace.fits(again, 110, fresh_job=False)
    assert pace.fits(again, 110, fresh_job=True)
    assert not pace.fits(again, 90, fresh_job=True)


def test_a_point_not_yet_run_is_judged_by_the_others_and_its_size():
    pace, larger = Pace([]), round_at(1, block_bytes=8192)
    pace.record(round_at(0), 10)
    assert pace.expected(larger) == 80
    assert pace.expected(round_at(2, block_bytes=8)) == 10
    assert not pace.fits(larger, 60, fresh_job=False)
    assert pace.fits(larger, 60, fresh_job=True)


def test_binding_lists_equal_nodes_together():
    bound = [("b", "10-11"), ("b", "2-3"), ("a", "2-3"), ("a", "10-11"), ("c", "0")]
    ranks = [Rank(node, node, "", cpus, 12, 1) for node, cpus in bound]
    assert describe_binding(ranks) == "a,b: 2-3 10-11; c: 0"
