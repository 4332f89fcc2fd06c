"""The NameNode's memory and restart time, with simulated DataNodes."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

from cluster import BUILD, Cluster

FILES_PER_MEGABYTE = 2000  # So the default size gives two million.


def run(folder: Path, megabytes: int, _rounds: int) -> None:
    files = megabytes * FILES_PER_MEGABYTE
    control = Cluster({})

    def start() -> None:
        control.run("cluster", "start", "--dir", folder, "--free-ports", "--only", "namenode")

    def resident_bytes() -> int:
        daemons = json.loads(control.run("cluster", "status", "--dir", folder, "--json"))["daemons"]
        pid = next(daemon["pid"] for daemon in daemons if daemon["role"] == "namenode")
        return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0])

    start()
    try:
        empty = resident_bytes()
        with subprocess.Popen(
            [BUILD / "bench-bin/namenode_filler", str(files // 1000)],
            env=os.environ | {"TUSK_CONF_DIR": str(folder / "conf")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as filler:
            assert filler.stdin and filler.stdout
            if not filler.stdout.readline():
                sys.exit("could not fill the NameNode")
            control.run("cluster", "stop", "--dir", folder)
            before = time.perf_counter()
            start()
            print(file=filler.stdin, flush=True)
            if not filler.stdout.readline():
                sys.exit("could not report to the restarted NameNode")
            seconds = time.perf_counter() - before
            full = resident_bytes()
    finally:
        control.run("cluster", "stop", "--dir", folder)

    print(f"\nNameNode with {files} one-block files and three replicas of each (one run)")
    print(f"  Restart, until out of safe mode  {seconds:.2f} s")
    print(f"  Memory, empty                    {empty / 2**20:.0f} MB")
    print(f"  Memory for each file             {(full - empty) / files:.0f} B")
