"""A real Tusk cluster, with default settings."""

import contextlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

TUSK = Path(__file__).resolve().parent.parent / "build/bin/tusk"


@dataclass
class Cluster:
    environment: dict[str, str]

    def run(self, *arguments: object) -> bytes:
        command = [str(TUSK), *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | self.environment, capture_output=True)
        if done.returncode != 0:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
        return done.stdout


@contextlib.contextmanager
def running_cluster(folder: Path, workers: int) -> Iterator[Cluster]:
    control = Cluster({})
    control.run("cluster", "start", "--dir", folder, "--workers", workers, "--free-ports")
    try:
        yield Cluster(
            json.loads(control.run("cluster", "status", "--dir", folder, "--json"))["env"]
        )
    finally:
        control.run("cluster", "stop", "--dir", folder)
