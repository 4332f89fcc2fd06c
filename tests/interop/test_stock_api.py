"""Hadoop's Java file API against Tusk: flushes, reopened files and pipelines that break."""

import random

import pytest
from conftest import Cluster, Shell, eventually

BLOCK = 1 << 20
DATA = random.Random(2).randbytes(2 * BLOCK + 777)


def test_flushed_bytes_are_seen_by_both_readers(api: Shell, stock: Shell, tusk: Shell):
    api("create", "/file")
    written = 0
    for end, flush in ((1, "hflush"), (700, "hsync"), (700, "hsync"), (BLOCK + 5, "hflush")):
        api("write", "/file", stdin=DATA[written:end])
        api(flush, "/file")
        written = end
        assert stock("-cat", "/file") == tusk("-cat", "/file") == DATA[:end]
    api("close", "/file")


def test_the_clients_take_turns_to_append_truncate_and_concat(
    api: Shell, stock: Shell, tusk: Shell
):
    tusk("-put", "-", "/file", stdin=DATA[:100])
    api("append", "/file")
    for start, end in ((100, 200), (200, 2000)):
        api("write", "/file", stdin=DATA[start:end])
        api("hflush", "/file")
    api("close", "/file")
    tusk("-appendToFile", "-", "/file", stdin=DATA[2000:])
    assert api("truncate", "/file", BLOCK + 300) == b"false"
    eventually(lambda: api("isFileClosed", "/file") == b"true")
    assert api("truncate", "/file", BLOCK) == b"true"
    tusk("-put", "-", "/second", stdin=DATA[BLOCK : BLOCK + 9])
    stock("-put", "-", "/third", stdin=DATA[BLOCK + 9 :])
    api("concat", "/file", "/second", "/third")
    assert stock("-cat", "/file") == tusk("-cat", "/*") == DATA
    for mode in ("MD5MD5CRC", "COMPOSITE_CRC"):
        args = ("-D", f"dfs.checksum.combine.mode={mode}", "-checksum", "/file")
        assert stock(*args) == tusk(*args)


def test_lease_recovery_keeps_flushed_bytes_and_shuts_the_writer_out(
    api: Shell, stock: Shell, tusk: Shell
):
    api("create", "/file")
    api("write", "/file", stdin=DATA[:1000])
    api("hflush", "/file")
    for shell in (stock, tusk):
        assert shell.run("-appendToFile", "-", "/file", stdin=b"refused").returncode == 1
    api("recoverLease", "/file")
    eventually(lambda: api("isFileClosed", "/file") == b"true")
    tusk("-appendToFile", "-", "/file", stdin=DATA[1000:2000])
    api.run("write", "/file", stdin=b"late")
    assert api.run("close", "/file").returncode == 1
    assert stock("-cat", "/file") == DATA[:2000]


@pytest.mark.parametrize("workers", [3, 4])
@pytest.mark.parametrize("place", range(3))
def test_killing_any_node_of_a_pipeline_loses_nothing(
    cluster: Cluster, api: Shell, tusk: Shell, workers: int, place: int
):
    api("create", "/file")
    api("write", "/file", stdin=DATA[:100_001])
    api("hflush", "/file")
    victim = "datanode-" + api("pipeline", "/file").decode().split()[place].rpartition(".")[2]
    api("write", "/file", stdin=DATA[100_001:300_000])
    cluster.kill(victim)
    for done in (api.run("write", "/file", stdin=DATA[300_000:]), api.run("close", "/file")):
        assert done.returncode == 0, done.stderr.decode()
    assert tusk("-cat", "/file") == DATA
    for survivor in {f"datanode-{i + 1}" for i in range(workers)} - {victim}:
        assert cluster.replicas_holding(survivor, DATA[:BLOCK])
