"""Hadoop's Java shell against Tusk's NameNode and DataNodes."""

import random
import re
import subprocess
from pathlib import Path

import pytest
from conftest import Cluster, Shell, TuskShell, eventually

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


QUERIES = """
-ls -R /
-ls -h -S tree missing hdfs:///user
-ls -d tree/{*e*,ü/*}
-lsr tree/ü
-mkdir tree tree/empty no/parent
-mv tree/empty tree/100% tree/chunk+1
-rm tree z*
-du -v tree
-dus -h tree
-count -q -v tree tree/empty
-count -u -h tree
-count -e -v tree/empty
-stat %n:%o:%r:%X:%x:%A tree/*
-test -r tree
-test -e -d tree
-find tree -iname {E*,DEEP}
-find tree -size 1
-text tree/100%
-tail tree/ü/deep
-checksum tree/* tree/ü/deep
-checksum -v tree/ü/deep
-D dfs.checksum.combine.mode=COMPOSITE_CRC -checksum tree/* tree/ü/deep
-setrep 0 tree
-setrep x tree
-chown a:b:c tree
-chgrp a:b tree
-touch -t never tree/empty
-truncate 1 tree/missing
-concat tree/empty tree/100%
-concat tree/empty tree/100% tree/missing
-appendToFile - tree
-moveToLocal tree /nowhere
"""

CHANGES = """
-mkdir {root}
-put {tree} {root}/a
-mkdir {root}/a/b
-appendToFile {tree}/chunk+1 {tree}/ü/deep {root}/a/chunk+1
-appendToFile {tree}/chunk+1 {root}/a/b/new
-truncate -w 1048576 {root}/a/chunk+1
-setrep 2 {root}/a/b
-chmod -R go-r,u+X {root}/a
-chmod +t {root}/a/b
-chown -R ada:staff {root}/a/b
-chgrp wheel {root}/a/empty
-touch -c {root}/a/absent
-touch -t 20110304:050607 {root}/a/dated
-cp -p {root}/a/b {root}/kept
-cp -pp {root}/a/empty {root}/mode
-cp {root}/a/100% {root}/a/again
-concat {root}/a/100% {root}/a/chunk+1 {root}/a/again
-rmr -skipTrash {root}/a/b
-stat %y,%x {root}/a/dated
-checksum {root}/a/100% {root}/kept/new
-ls -R {root}
-count {root}
"""


def outcome(shell: Shell, command: str) -> tuple[int, bytes, bytes]:
    """What a command gives, less the usage text, which names the program."""
    done = shell.run(*command.split())
    return done.returncode, done.stdout, done.stderr.partition(b"Usage: ")[0]


def test_the_shells_print_the_same(stock: Shell, tusk: Shell, tree: Path):
    tusk("-mkdir", "-p", ".")
    tusk("-put", tree)
    commands = QUERIES.strip().splitlines()
    theirs = {command: outcome(stock, command) for command in commands}
    assert {command: outcome(tusk, command) for command in commands} == theirs


def test_the_shells_make_the_same_changes(stock: Shell, tusk: Shell, tree: Path):
    def replay(shell: Shell) -> dict[str, tuple[int, bytes, bytes]]:
        results = {}
        for line in CHANGES.strip().splitlines():
            code, out, err = outcome(shell, line.format(root="/root", tree=tree))
            results[line] = code, re.sub(rb"[-\d]{10} \d\d:\d\d ", b"", out), err
        tusk("-rm", "-r", "-skipTrash", "/root")
        return results

    theirs = replay(stock)
    assert not [(line, err) for line, (code, _, err) in theirs.items() if code != 0]
    assert replay(tusk) == theirs


def test_df_has_the_same_columns(stock: Shell, tusk: Shell):
    theirs, ours = (shell("-df").split() for shell in (stock, tusk))
    assert (ours[:7], len(ours)) == (theirs[:7], len(theirs))


@pytest.mark.parametrize(("writer", "reader"), [("stock", "tusk"), ("tusk", "stock")])
def test_each_shell_verifies_the_crc_files_of_the_other(
    request: pytest.FixtureRequest, writer: str, reader: str, tmp_path: Path
):
    write, read = request.getfixturevalue(writer), request.getfixturevalue(reader)
    local = tmp_path / "local"
    write("-D", "file.bytes-per-checksum=100", "-put", "-", local.as_uri(), stdin=DATA)
    assert read("-cat", local.as_uri()) == DATA
    local.write_bytes(DATA[::-1])
    assert b"Checksum error" in read.run("-cat", local.as_uri()).stderr


@pytest.mark.parametrize(("first", "second"), [("stock", "tusk"), ("tusk", "stock")])
def test_each_shell_expires_the_checkpoints_of_the_other(
    request: pytest.FixtureRequest, first: str, second: str, tusk: Shell
):
    one, other = request.getfixturevalue(first), request.getfixturevalue(second)
    tusk("-mkdir", "-p", ".Trash/Current/recent", ".Trash/200101000000/old")
    for shell in (one, other):
        # Hadoop's -expunge goes by the client's interval alone, which by default is zero.
        shell("-D", "fs.trash.interval=1440", "-expunge")
    assert re.fullmatch(rb"\.Trash/\d{12}/recent\n", tusk("-ls", "-C", ".Trash/*"))
    tusk("-mkdir", "-p", ".Trash/Current/new")
    other("-expunge", "-immediate")
    assert tusk("-ls", ".Trash") == b""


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


def test_stock_reader_sees_the_acknowledged_part_of_an_open_file(stock: Shell, tusk: TuskShell):
    sent = DATA[: BLOCK + BLOCK // 2]
    argv = [*tusk.argv, "-put", "-d", "-", "/open"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, env=tusk.env) as writer:
        writer.stdin.write(sent)
        writer.stdin.flush()
        eventually(lambda: tusk.run("-cat", "/open").stdout == sent)
        assert stock("-cat", "/open") == sent
    assert writer.returncode == 0
