"""Hadoop's Java shell against Tusk's NameNode and DataNodes."""

import random
import subprocess
import time
from pathlib import Path

import pytest
from conftest import TIMEOUT, Cluster, Shell

BLOCK = 1 << 20
DATA = random.Random(1).randbytes(3 * BLOCK + 1234)
FILES = {
    "empty": b"",
    "one byte": b"x",
    "chunk+1": DATA[:513],
    "100%": DATA[:BLOCK],
    "ü/deep": DATA,
}


@pytest.fixture
def tree(tmp_path: Path) -> Path:
    for name, data in FILES.items():
        path = tmp_path / "tree" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    return tmp_path / "tree"


def contents(folder: Path) -> dict[str, bytes]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.mark.parametrize(("writer", "reader"), [("stock", "tusk"), ("tusk", "stock")])
def test_each_client_reads_what_the_other_wrote(
    request: pytest.FixtureRequest, writer: str, reader: str, tree: Path, tmp_path: Path
):
    write, read = request.getfixturevalue(writer), request.getfixturevalue(reader)
    write("-mkdir", "-p", "/a/b")
    write("-put", tree, "/a/b")
    read("-get", "/a/b/tree", tmp_path / "got")
    assert contents(tmp_path / "got") == FILES
    assert write("-cat", "/a/*/tree/ü/deep") == DATA


@pytest.mark.parametrize(
    "args",
    [
        ["-ls", "-R", "/"],
        ["-ls", "-h", "-S", "tree", "missing", "hdfs:///user"],
        ["-ls", "-d", "tree/{*e*,ü/*}"],
        ["-mkdir", "tree", "tree/empty", "no/parent"],
        ["-mv", "tree/empty", "tree/100%", "tree/chunk+1"],
        ["-rm", "tree", "z*"],
    ],
    ids=" ".join,
)
def test_the_shells_print_the_same(stock: Shell, tusk: Shell, tree: Path, args: list[str]):
    tusk("-mkdir", "-p", ".")
    tusk("-put", tree)
    theirs, ours = stock.run(*args), tusk.run(*args)
    assert ours.stdout.decode() == theirs.stdout.decode()
    assert ours.stderr.decode() == theirs.stderr.decode()
    assert ours.returncode == theirs.returncode


def test_both_shells_share_one_trash(stock: Shell, tusk: Shell):
    for shell, name in ((stock, "/a/theirs"), (tusk, "/a/ours")):
        tusk("-mkdir", "-p", name)
        assert shell.run("-rm", "-r", name).returncode == 0
    assert tusk("-ls", "-C", "/a", ".Trash/Current/a").split() == [
        b".Trash/Current/a/ours",
        b".Trash/Current/a/theirs",
    ]


@pytest.mark.parametrize(
    "setting", ["dfs.checksum.type=CRC32", "dfs.checksum.type=NULL", "dfs.bytes-per-checksum=4096"]
)
def test_the_writer_chooses_the_checksum(stock: Shell, tusk: Shell, setting: str):
    stock("-D", setting, "-put", "-", "/file", stdin=DATA)
    assert tusk("-cat", "/file") == DATA
    assert stock("-tail", "/file") == DATA[-1024:]


def test_stock_reader_notices_a_damaged_replica(cluster: Cluster, stock: Shell, tusk: Shell):
    data = DATA[:100_000]
    tusk("-put", "-", "/file", stdin=data)
    (nearest,) = cluster.replicas_holding("datanode-1", data)
    nearest.write_bytes(data[:70_000] + bytes([data[70_000] ^ 1]) + data[70_001:])
    done = stock.run("-cat", "/file")
    assert b"Checksum error" in done.stderr
    assert (done.returncode, done.stdout) == (0, data)


def test_stock_writer_leaves_out_a_dead_node(cluster: Cluster, stock: Shell, tusk: Shell):
    cluster.kill("datanode-2")
    assert stock.run("-put", "-", "/file", stdin=DATA).returncode == 0
    assert tusk("-cat", "/file") == DATA
    for survivor in ("datanode-1", "datanode-3"):
        assert cluster.replicas_holding(survivor, DATA[:BLOCK])


def test_stock_reader_sees_the_acknowledged_part_of_an_open_file(stock: Shell, tusk: Shell):
    sent = DATA[: BLOCK + BLOCK // 2]
    argv = [*tusk.argv, "-put", "-d", "-", "/open"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, env=tusk.env) as writer:
        writer.stdin.write(sent)
        writer.stdin.flush()
        deadline = time.monotonic() + TIMEOUT
        while tusk.run("-cat", "/open").stdout != sent:
            assert time.monotonic() < deadline
        assert stock("-cat", "/open") == sent
    assert writer.returncode == 0
