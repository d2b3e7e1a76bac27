"""With the image built, is a two-node MPI job done 30 s after `up`, and does a four-node cluster
idle in under 500 MiB?
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from iorig.system.units import MIB, parse_size
from iorig.tools.testbed.base_image import find_base
from iorig.tools.testbed.cluster import Cluster
from iorig.tools.testbed.image import node_image

LIMIT_S, LIMIT_MIB = 30, 500
CLUSTER = Cluster(f"benchmark-{os.getpid()}")
JOB = "srun --nodes=2 iorig-bench -a MPIIO -w -r -R -C -t 1m -b 1m -o /scratch/file"


def testbed(command: str, *arguments: str) -> None:
    program = Path(sys.executable).with_name("iorig")
    subprocess.run(
        [program, "testbed", command, "--name", CLUSTER.name, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        check=True,
    )


def memory_mib() -> float:
    """As `docker stats` has it, which prints sizes such as `13.4MiB / 23.5GiB`."""
    ids = [each.id for each in CLUSTER.containers().values()]
    lines = CLUSTER.docker.run("stats", "--no-stream", "--format", "{{.MemUsage}}", *ids)
    total = 0.0
    for used in (line.split()[0] for line in lines.splitlines()):
        number = used.rstrip("KMGiB")
        total += float(number) * parse_size(f"1{used.removeprefix(number)}")
    return total / MIB


def main() -> None:
    node_image(find_base(os.environ.get("IORIG_BASE_IMAGE", "")))
    try:
        started = time.perf_counter()
        testbed("up", "--nodes", "4")
        up = time.perf_counter() - started
        testbed("exec", "--", "sbatch", "--wait", "--nodes=2", f"--wrap={JOB}")
        seconds = time.perf_counter() - started
        mib = memory_mib()
    finally:
        testbed("down", "--discard")
    print(
        f"up to a finished two-node MPI job: {seconds:.1f} s ({up:.1f} s of it up), "
        f"{seconds / LIMIT_S:.2f} of the limit"
    )
    print(f"idle four-node cluster: {mib:.0f} MiB, {mib / LIMIT_MIB:.2f} of the limit")


if __name__ == "__main__":
    main()
