"""The race of programs/other_writers.c, between the nodes of a cluster."""

import re
import subprocess
from pathlib import Path

from support import CHECKOUT, iorig

SOURCE = Path(__file__).parent / "programs/other_writers.c"


def bytes_lost_between_nodes(cluster, tmp_path, nodes, prepare=":"):
    """What each way of filling gaps loses: by default, and under a false promise."""
    library = Path(subprocess.check_output(["iorig-hpio", "--library"], text=True).strip())
    flags = [f"-I{CHECKOUT}/native/aggregation/include", "-D_GNU_SOURCE", f"-L{library.parent}"]
    program = tmp_path / "other-writers"
    subprocess.run(["mpicc", *flags, SOURCE, "-liorig_aggregation", "-o", program], check=True)
    folder = cluster.shell("mktemp -d /scratch/writers.XXXXXX").strip()
    copy = f"cat >{folder}/race && chmod +x {folder}/race"
    with program.open("rb") as built:
        iorig("testbed", "exec", "--name", cluster.name, "--", "sh", "-c", copy, stdin=built)
    printed = cluster.shell(f"""
        cd {folder}; {prepare}
        export LD_LIBRARY_PATH=$(dirname "$(iorig-hpio --library)") OMPI_MCA_io=ompio
        export IORIG_AGGREGATION_AGGREGATORS=4
        for promise in 0 1; do
            IORIG_AGGREGATION_SOLE_WRITER=$promise srun --nodes={nodes} --ntasks=4 ./race data
        done
        rm -r {folder}
    """)
    assert "no write was left pending" not in printed
    lost = list(map(int, re.findall(r"(\d+) bytes lost", printed)))
    return lost[:2], lost[2:]
