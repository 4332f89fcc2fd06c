"""The real scheduler on 10,000 simulated nodes, under the capacity and the fair policy."""

import statistics
import subprocess
from pathlib import Path

from apache import write_site
from cluster import BUILD

TEAMS = [f"t{number}" for number in range(5)]
QUEUES = [f"q{number}" for number in range(4)]


def configure(folder: Path, scheduler: str) -> None:
    write_site(
        folder / "yarn-site.xml",
        {
            "yarn.resourcemanager.scheduler.class": scheduler,
            "yarn.scheduler.fair.preemption": "true",
            "yarn.scheduler.fair.locality.threshold.node": "0.004",  # 40 nodes, as for capacity.
        },
    )
    capacity = {"root.queues": ",".join(TEAMS), "minimum-user-limit-percent": "10"}
    for team in TEAMS:
        capacity |= {f"root.{team}.capacity": "20", f"root.{team}.queues": ",".join(QUEUES)}
        capacity |= {f"root.{team}.{queue}.capacity": "25" for queue in QUEUES}
    write_site(
        folder / "capacity-scheduler.xml",
        {f"yarn.scheduler.capacity.{name}": value for name, value in capacity.items()},
    )
    leaves = "".join(f'<queue name="{queue}"/>' for queue in QUEUES)
    teams = "".join(f'<queue name="{team}">{leaves}</queue>' for team in TEAMS)
    (folder / "fair-scheduler.xml").write_text(f"<allocations>{teams}</allocations>")


def run(folder: Path, _megabytes: int, rounds: int) -> None:
    print(f"\nAllocations a second of one core (median of {rounds})")
    for scheduler in ("capacity", "fair"):
        configure(folder, scheduler)
        for vcores, label in ((1, "tasks of 1 vcore"), (3, "tasks of 1 to 3 vcores")):
            command = [str(BUILD / "bench-bin/scheduler_driver"), str(folder), str(vcores)]
            runs = [subprocess.check_output(command).split() for _ in range(rounds)]
            rates = [int(rate) for rate, _ in runs]
            print(
                f"  {scheduler:<9} {label:<23} {statistics.median(rates):9,.0f}"
                f"  ({min(rates):,} to {max(rates):,})  with at least {int(runs[0][1]):,} running",
                flush=True,
            )
