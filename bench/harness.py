"""Runs contenders in turns, compares their outputs and prints the ratios."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Contender:
    name: str
    run: Callable[[], object]  # The only part that is timed.
    take_digest: Callable[[], str]  # Digests the output, and removes it.
    servers: list[int] = field(default_factory=list)  # Processes whose CPU is shown apart.
    warms_up: bool = True  # False for a command whose every run starts a cold JVM.
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    server_seconds: list[float] = field(default_factory=list)


def machine_cpu_seconds() -> float:
    """Busy time of the whole machine, so that daemons and the kernel are counted too."""
    user, nice, system, _idle, _iowait, irq, softirq = map(
        int, Path("/proc/stat").read_text().split()[1:8]
    )
    return (user + nice + system + irq + softirq) / os.sysconf("SC_CLK_TCK")


def process_cpu_seconds(pids: list[int]) -> float:
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in pids]
    return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")


def take_turn(contender: Contender) -> str:
    os.sync()  # So that nobody pays for another's writes.
    servers_before = process_cpu_seconds(contender.servers)
    cpu_before, before = machine_cpu_seconds(), time.perf_counter()
    contender.run()
    contender.seconds.append(time.perf_counter() - before)
    contender.cpu_seconds.append(machine_cpu_seconds() - cpu_before)
    contender.server_seconds.append(process_cpu_seconds(contender.servers) - servers_before)
    return contender.take_digest()


def race(title: str, contenders: list[Contender], rounds: int) -> None:
    """The first contender is Tusk. One more round is run first, as a warm-up, and not counted."""
    for number in range(rounds + 1):
        playing = [contender for contender in contenders if number > 0 or contender.warms_up]
        digests = {contender.name: take_turn(contender) for contender in playing}
        if len(set(digests.values())) != 1:
            sys.exit(f"{title}: the outputs differ: {digests}")

    print(f"\n{title} (outputs equal; median of {rounds})")
    ours = statistics.median(contenders[0].seconds[-rounds:])
    for contender in contenders:
        seconds = contender.seconds[-rounds:]
        median = statistics.median(seconds)
        ratio = "" if contender is contenders[0] else f"  Tusk is {median / ours:.2f}x as fast"
        servers = f" (servers {statistics.median(contender.server_seconds[-rounds:]):.2f} s)"
        print(
            f"  {contender.name:<18} {median:8.3f} s  ({min(seconds):.3f} to {max(seconds):.3f})"
            f"  CPU {statistics.median(contender.cpu_seconds[-rounds:]):6.2f} s"
            f"{servers if contender.servers else ''}{ratio}",
            flush=True,
        )
