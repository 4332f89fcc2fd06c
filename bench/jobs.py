"""Word count and sort: Tusk on a one-worker cluster, DuckDB and GNU sort on local files."""

import hashlib
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

import duckdb
import inputs
from cluster import Cluster, running_cluster
from harness import Contender, race

Digest = Callable[[bytes], str]

CORES = len(os.sched_getaffinity(0))
LINES = """read_csv($input, columns={'line': 'VARCHAR'}, delim='\t', quote='', escape='',
                    header=false, auto_detect=false)"""
WORD_COUNT = f"""SELECT word, count(*) FROM (SELECT unnest(string_split(line, ' ')) AS word
                 FROM {LINES}) GROUP BY word ORDER BY word"""
SORT = f"SELECT line FROM {LINES} ORDER BY line"


def digest_in_order(output: bytes) -> str:
    return hashlib.sha256(output).hexdigest()


def digest_in_any_order(output: bytes) -> str:
    return digest_in_order(b"\n".join(sorted(output.split(b"\n"))))


def tusk(cluster: Cluster, example: str, source: Path, digest: Digest) -> Contender:
    cluster.run("fs", "-put", "-f", source, "/input")

    def take_digest() -> str:
        output = cluster.run("fs", "-cat", "/output/part-*")
        cluster.run("fs", "-rm", "-r", "-skipTrash", "/output")
        return digest(output)

    return Contender(
        "Tusk", lambda: cluster.run("example", example, "/input", "/output"), take_digest
    )


def local_peer(
    name: str, write: Callable[[Path], object], source: Path, digest: Digest
) -> Contender:
    """Its output is synced, as Tusk's is."""
    output = source.with_suffix(".out")

    def run() -> None:
        write(output)
        with output.open("rb") as file:
            os.fsync(file.fileno())

    def take_digest() -> str:
        contents = output.read_bytes()
        output.unlink()
        return digest(contents)

    return Contender(name, run, take_digest)


def duck(query: str, source: Path, digest: Digest) -> Contender:
    """It runs in this process, already connected, so its start-up is not counted."""
    connection = duckdb.connect(config={"threads": CORES})
    connection.execute("SET enable_progress_bar = false")
    copy = f"COPY ({query}) TO $output (FORMAT csv, DELIMITER '\t', QUOTE '', HEADER false)"

    def write(output: Path) -> None:
        connection.execute(copy, {"input": str(source), "output": str(output)})

    return local_peer("DuckDB", write, source, digest)


def gnu_sort(source: Path) -> Contender:
    def write(output: Path) -> None:
        command = ["sort", "-S", "25%", f"--parallel={CORES}", "-o", str(output), str(source)]
        subprocess.run(command, env=os.environ | {"LC_ALL": "C"}, check=True)

    return local_peer("GNU sort", write, source, digest_in_order)


def run(folder: Path, megabytes: int, rounds: int) -> None:
    source = folder / "input.txt"
    with running_cluster(folder / "jobs", workers=1) as cluster:
        for label, size in (("1 KB", 1000), (f"{megabytes} MB", megabytes * 10**6)):
            inputs.write_words(source, size)
            contenders = [
                tusk(cluster, "wordcount", source, digest_in_any_order),
                duck(WORD_COUNT, source, digest_in_any_order),
            ]
            race(f"Word count, {label}", contenders, rounds)

        inputs.write_random_lines(source, megabytes * 10**6)
        contenders = [
            tusk(cluster, "sort", source, digest_in_order),
            duck(SORT, source, digest_in_order),
            gnu_sort(source),
        ]
        race(f"Sort, {megabytes} MB", contenders, rounds)
