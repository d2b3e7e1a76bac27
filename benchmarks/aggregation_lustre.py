"""Does the aggregation library keep limited OSTs busy, with no more locks than stock MPI-IO?

It needs `iorig testbed up --nodes 4 --storage lustre --ost-bandwidth 4m`, on the release of Debian
that this machine runs. One rank on each node writes 256-byte regions to a file of four stripes, and
syncs. The arguments may name the node counts.
"""

import math
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from aggregation import BUILD, build, judge, ratio, verdict

from iorig.analysis.estimates import Estimate
from iorig.analysis.sequences import ConfidenceSequence
from iorig.tools.testbed import guest
from iorig.tools.testbed.cluster import Cluster

CLUSTER = Cluster(os.environ.get("IORIG_TESTBED", "testbed"))
# The programs stay off Lustre, where loading them would take locks.
PROGRAMS, DATA = "$HOME/aggregation-benchmark", "/scratch/aggregation-benchmark"
REGION, STRIPES, IDEAL_S, GOAL = 256, 4, 6, 0.85
OURS = "library"
ARMS = {
    OURS: "OMPI_MCA_io=ompio IORIG_AGGREGATION_SUMMARY=1 LD_PRELOAD=$PWD/libiorig_aggregation.so",
    "vulcan": "OMPI_MCA_io=ompio OMPI_MCA_fcoll=vulcan",
    "ROMIO": "OMPI_MCA_io=^ompio",
}


class Result(NamedTuple):
    share: Estimate
    """Of what the OSTs allow."""
    locks: float


def on_login_node(script: str, given: bytes = b"") -> str:
    command = [Path(sys.executable).with_name("iorig"), "testbed", "exec", "--name", CLUSTER.name]
    return subprocess.check_output([*command, "--", "bash", "-ec", script], input=given).decode()


def locks_so_far() -> int:
    machine = guest.running(CLUSTER.state_folder)
    counters = machine.shell.run("lctl", "get_param", "ost.OSS.ost.stats", purpose="counting locks")
    return sum(map(int, re.findall(r"ldlm_extent_enqueue +(\d+)", counters)))


def measure(arm: str, writes: int, nodes: int, spacing: int, rate: int) -> Result:
    regions = IDEAL_S * STRIPES * rate // (REGION + spacing) // nodes
    before = locks_so_far()
    start, shape = f"cd {PROGRAMS}; srun --nodes={nodes}", f"{REGION} {regions} {spacing}"
    printed = on_login_node(f"{start} env {ARMS[arm]} ./writes {DATA}/data {writes} {shape} 2>&1")
    locks = (locks_so_far() - before) / writes
    if arm == OURS:
        # The login node has none of the file in its cache.
        on_login_node(f"{PROGRAMS}/writes {DATA}/data.1 0 {REGION} {regions * nodes} {spacing}")
    on_login_node(f"rm {DATA}/*")
    if not locks:
        sys.exit("This Lustre counts no ldlm_extent_enqueue, so locks cannot be compared.")
    if arm == OURS and printed.count("took 1, passed on 0") != writes:
        sys.exit(f"The library did not take every call:\n{printed}")
    # The first write also connects the ranks.
    _, *seconds = map(float, re.findall(r"^[\d.]+$", printed, re.MULTILINE))
    shares = ConfidenceSequence(math.log(IDEAL_S / each) for each in seconds)
    return Result(shares.estimate().exp(), locks)


def report(nodes: int, spacing: int, rate: int) -> bool:
    # Locks are counted over as many writes in each arm. Only the library's speed needs an interval.
    results = {arm: measure(arm, 3, nodes, spacing, rate) for arm in ARMS}
    results[OURS] = results[OURS]._replace(share=measure(OURS, 7, nodes, spacing, rate).share)
    cells = (f"{arm} {ratio(share)}, {locks:.1f} locks" for arm, (share, locks) in results.items())
    print(f"{nodes} nodes, gaps of {spacing}: {'; '.join(cells)}")
    ours = results.pop(OURS)
    few = ours.locks <= min(each.locks for each in results.values())
    busy = judge(ours.share, GOAL)
    print(f"  {GOAL} of the limit: {busy}; no more locks: {verdict(few)}", flush=True)
    return ours.share.value >= GOAL and few


def main() -> int:
    rate = guest.running(CLUSTER.state_folder) and guest.ost_bandwidth(CLUSTER.state_folder)
    if not rate or (nodes_up := len(CLUSTER.status().nodes)) < 2:
        print("Nothing was measured. It takes a testbed of several nodes, with limited OSTs.")
        return 0
    build()
    programs = ["-C", BUILD, "writes", "-C", BUILD / "aggregation", "libiorig_aggregation.so"]
    on_login_node(
        f"rm -rf {DATA}; mkdir -p {DATA} {PROGRAMS}; tar -x -C {PROGRAMS}; "
        f"lfs setstripe -c {STRIPES} -S 1m {DATA}",
        subprocess.check_output(["tar", "-c", *programs]),
    )
    print("Share of the OSTs' limit with its 95% interval, and extent locks in each write.")
    print("The stock arms rewrite gaps, which is their quickest way, and the library does not.")
    counts = list(map(int, sys.argv[1:])) or range(2, min(nodes_up, STRIPES) + 1)
    met = [report(nodes, spacing, rate) for nodes in counts for spacing in (0, 128)]
    on_login_node(f"rm -r {DATA} {PROGRAMS}")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
