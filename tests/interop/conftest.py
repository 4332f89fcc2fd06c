"""A real Tusk cluster, and the two shells that talk to it."""

import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

TUSK = Path(__file__).resolve().parents[2] / "build/bin/tusk"
TIMEOUT = 120


@dataclass
class Shell:
    argv: list[str]
    env: dict[str, str]

    def run(self, *args: object, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        argv = [*self.argv, *map(str, args)]
        return subprocess.run(argv, input=stdin, env=self.env, capture_output=True, timeout=TIMEOUT)

    def __call__(self, *args: object, stdin: bytes = b"") -> bytes:
        """The output of a command that must succeed without a warning."""
        done = self.run(*args, stdin=stdin)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return done.stdout


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def control(self, verb: str, *args: str) -> bytes:
        argv = [TUSK, "cluster", verb, "--dir", self.folder, *args]
        return subprocess.check_output(argv, timeout=TIMEOUT)

    def status(self) -> dict:
        return json.loads(self.control("status", "--json"))

    def env(self) -> dict[str, str]:
        return {**os.environ, **self.status()["env"], "TZ": "UTC", "LC_ALL": "C.UTF-8"}

    def daemon(self, name: str) -> dict:
        return next(daemon for daemon in self.status()["daemons"] if daemon["name"] == name)

    def kill(self, name: str) -> None:
        with os.fdopen(os.pidfd_open(self.daemon(name)["pid"])) as process:
            signal.pidfd_send_signal(process.fileno(), signal.SIGKILL)
            assert select.select([process], [], [], TIMEOUT)[0]

    def replicas_holding(self, name: str, data: bytes) -> list[Path]:
        folders = map(Path, self.daemon(name)["data_dirs"])
        files = [file for folder in folders for file in folder.rglob("blk_*") if not file.suffix]
        return [file for file in files if file.read_bytes() == data]


@pytest.fixture
def cluster(tmp_path: Path) -> Iterator[Cluster]:
    cluster = Cluster(tmp_path / "cluster")
    try:
        cluster.control("start", "--workers", "3", "--free-ports", "-D", "dfs.blocksize=1m")
        yield cluster
    finally:
        cluster.control("stop")


@pytest.fixture
def tusk(cluster: Cluster) -> Shell:
    return Shell([str(TUSK), "fs"], cluster.env())


@pytest.fixture
def stock(cluster: Cluster) -> Shell:
    env = cluster.env()
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        "-Dorg.slf4j.simpleLogger.log.org.apache.hadoop.util.NativeCodeLoader=off",
        "-cp",
        f"{env['HADOOP_CONF_DIR']}:{env['HADOOP_CLIENT_CLASSPATH']}",
    ]
    return Shell([*java, "org.apache.hadoop.fs.FsShell"], env)
