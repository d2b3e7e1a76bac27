"""How fast and how evenly is a large machine placed, and what does the preload add to an open?

The machine is a model with the published numbers of clients and targets. No storage is touched,
and its loads are simulated; the times are measured.
"""

import ctypes
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from _engine import TMPFS, stay_on_one_core

from iorig.analysis.sequences import ConfidenceSequence

TOOL = Path(sys.executable).with_name("iorig-placement")
CLIENTS, NETWORKS, SERVERS_EACH, TARGETS_EACH, ROUTERS_EACH = 4096, 36, 4, 7, 12
SERVERS = NETWORKS * SERVERS_EACH
TARGETS = SERVERS * TARGETS_EACH
COUNTS = {
    "target": TARGETS,
    "server": SERVERS,
    "router": NETWORKS * ROUTERS_EACH,
    "network": NETWORKS,
}
WEIGHTS = {"default weights": "1,1,1e7,1e14", "equal weights": "0.25,0.25,0.25,0.25"}
OUR_SHARES = (1, 0.5, 0.1)
TRIALS, PAIRS = 21, 40
MOST_PLAN_S, MOST_ADDED_NS = 0.1, 1000


def zone_of(client: int) -> int:
    """Neighbours share a zone, which has one router into each network."""
    return client * ROUTERS_EACH // CLIENTS


def site_text() -> str:
    lines, per_network = [], SERVERS_EACH * TARGETS_EACH
    for net in range(NETWORKS):
        targets = f"{net * per_network}-{(net + 1) * per_network - 1}"
        lines.append(f"server oss{net}-[1-{SERVERS_EACH}] network=o2ib{net} targets={targets}")
        lines.append(f"router rtr{net}-[0-{ROUTERS_EACH - 1}] network=o2ib{net}")
    for zone in range(ROUTERS_EACH):
        first, *_, last = (client for client in range(CLIENTS) if zone_of(client) == zone)
        lines.append(f"clients n[{first}-{last}] routers=rtr[0-{NETWORKS - 1}]-{zone}")
    return "\n".join(lines)


def placed(library: ctypes.CDLL, site: Path, weights: str) -> tuple[list[int], float]:
    """Every client's target, and the seconds from reading the site file to the last of them."""
    settings = {"site": site, "survey": 0, "hosts": f"n[0-{CLIENTS - 1}]", "weights": weights}
    targets = (ctypes.c_int * CLIENTS)()
    start = time.perf_counter()
    handle = ctypes.c_void_p(library.iorig_placement_new(b"/model", 0, CLIENTS))
    for name, value in settings.items():
        library.iorig_placement_set(handle, name.encode(), str(value).encode())
    count = library.iorig_placement_plan(handle, 0, targets, CLIENTS)
    library.iorig_placement_free(handle)
    seconds = time.perf_counter() - start
    if count != CLIENTS:
        raise SystemExit("the model could not be planned")
    return list(targets), seconds


def round_robin(our_share: float, chance: random.Random) -> list[int]:
    """One cursor, which alternates between servers, serves all jobs in the order of arrival."""
    plan, cursor = [0] * CLIENTS, chance.randrange(TARGETS)
    for client in chance.sample(range(CLIENTS), CLIENTS):
        cursor += 1
        while chance.random() >= our_share:
            cursor += 1
        plan[client] = cursor % SERVERS * TARGETS_EACH + cursor // SERVERS % TARGETS_EACH
    return plan


def max_over_mean(plan: list[int]) -> list[float]:
    networks = [target // TARGETS_EACH // SERVERS_EACH for target in plan]
    uses: dict[str, list[object]] = {
        "target": [*plan],
        "server": [target // TARGETS_EACH for target in plan],
        "router": [(net, zone_of(client)) for client, net in enumerate(networks)],
        "network": [*networks],
    }
    return [max(Counter(uses[kind]).values()) * n / CLIENTS for kind, n in COUNTS.items()]


def print_loads(title: str, values: list[float]) -> None:
    print(f"{title:42}" + "".join(f"{value:9.2f}" for value in values))


def report_model(folder: Path) -> bool:
    library = ctypes.CDLL(subprocess.check_output([TOOL, "library"], text=True).strip())
    library.iorig_placement_new.restype = ctypes.c_void_p
    site, chance = folder / "site", random.Random(0)
    site.write_text(site_text())
    print(f"Simulated: max over mean files, {CLIENTS:,} clients on {TARGETS:,} targets")
    print(f"{'':42}" + "".join(f"{kind:>9}" for kind in COUNTS))
    print_loads("least possible", [-(-CLIENTS // n) * n / CLIENTS for n in COUNTS.values()])
    for title, weights in WEIGHTS.items():
        print_loads(f"placed, {title}", max_over_mean(placed(library, site, weights)[0]))
    for share in OUR_SHARES:
        trials = [max_over_mean(round_robin(share, chance)) for _ in range(TRIALS)]
        medians = [statistics.median(each) for each in zip(*trials, strict=True)]
        print_loads(f"round robin, {share:.0%} of new files ours", medians)
    default = WEIGHTS["default weights"]
    seconds = statistics.median(placed(library, site, default)[1] for _ in range(TRIALS))
    print(f"Placing them takes {seconds * 1e3:.1f} ms, {seconds / MOST_PLAN_S:.2f} of the limit")
    return seconds < MOST_PLAN_S


def report_opens(folder: Path) -> bool:
    program, source = folder / "opens", Path(__file__).with_name("placement_open.c")
    subprocess.run(["cc", "-O2", "-o", program, source, "-ldl"], check=True)
    times = defaultdict(list)
    with (
        tempfile.TemporaryDirectory(dir=TMPFS) as watched,
        tempfile.TemporaryDirectory(dir=TMPFS) as elsewhere,
    ):
        command = [str(TOOL), "run", watched, "--", str(program), watched, elsewhere, str(PAIRS)]
        for line in subprocess.check_output(command, text=True).splitlines():
            case, past, through = line.split("\t")
            times[case].append((float(past), float(through)))
    print(f"Added to an open that is left alone, with its 95% interval ({PAIRS} pairs, tmpfs)")
    worst = 0.0
    for case, pairs in times.items():
        added = ConfidenceSequence(through - past for past, through in pairs).estimate()
        plain = statistics.median(past for past, _ in pairs)
        print(
            f"{case:38}{added.value:5.0f} ns ({added.low:.0f} to {added.high:.0f}), "
            f"{added.value / plain:.2f} of a plain open and close"
        )
        worst = max(worst, added.value)
    print(f"The most is {worst / MOST_ADDED_NS:.2f} of the limit")
    return worst < MOST_ADDED_NS


def main() -> int:
    stay_on_one_core()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if all([report_model(Path(folder)), report_opens(Path(folder))]) else 1


if __name__ == "__main__":
    sys.exit(main())
