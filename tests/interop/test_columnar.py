"""`tusk fs -text` reads the Parquet and ORC files that pyarrow writes, and pyarrow reads jobs'."""

import json
import os
import subprocess
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from conftest import TUSK, TuskShell
from pyarrow import orc, parquet

pytestmark = pytest.mark.skipif(
    not TUSK.with_name("tusk-columnar").exists(), reason="run scripts/install-arrow first"
)


def write_parquet(table, path):
    parquet.write_table(table, path, row_group_size=6000)


def write_orc(table, path):
    orc.write_table(table, path, stripe_size=64 * 1024)


both_formats = pytest.mark.parametrize("write", [write_parquet, write_orc])


@pytest.fixture
def local():
    return TuskShell(dict(os.environ))


def rows_of(shell, path):
    return [json.loads(line) for line in shell("-text", path).splitlines()]


def nested_rows(count):
    return [
        {
            "tags": None if n % 7 == 0 else [f'"{n}"\\\n😖', None][: n % 3],
            "scores": {f"k{i}": [i / 4] for i in range(n % 4)},
            "point": None if n % 5 == 0 else {"x": n, "more": {"on": n % 2 == 0}},
            "id": n * n,
        }
        for n in range(count)
    ]


NESTED = pa.schema(
    {
        "tags": pa.list_(pa.string()),
        "scores": pa.map_(pa.string(), pa.list_(pa.float64())),
        "point": pa.struct({"x": pa.int32(), "more": pa.struct({"on": pa.bool_()})}),
        "id": pa.int64(),
    }
)


@both_formats
def test_nested_values_in_many_groups_on_hdfs(tusk, tmp_path, write):
    rows = nested_rows(20_000)
    path = tmp_path / "rows"
    write(pa.Table.from_pylist(rows, NESTED), path)
    if write is write_orc:
        assert orc.ORCFile(path).nstripes > 1
    else:
        assert parquet.ParquetFile(path).num_row_groups > 1
    tusk("-put", path, "/rows")
    assert rows_of(tusk, "/rows") == rows


@both_formats
def test_text_of_scalars(local, tmp_path, write):
    columns = {
        "tiny": pa.array([-128], pa.int8()),
        "float": pa.array([0.1], pa.float32()),
        "odd": pa.array([[float("nan"), float("-inf"), 1e300]]),
        "bytes": pa.array([b"a\0\xff"]),
        "price": pa.array([Decimal("-0.00000012")], pa.decimal128(20, 8)),
        "day": pa.array([date(2024, 2, 29)]),
        "local": pa.array([datetime(1969, 7, 20, 20, 17, 40)], pa.timestamp("ns")),
        "instant": pa.array([datetime(2024, 2, 29, 13, tzinfo=UTC)], pa.timestamp("ns", "UTC")),
        "by_number": pa.array([{7: "x"}], pa.map_(pa.int32(), pa.string())),
    }
    write(pa.table(columns), tmp_path / "f")
    assert local("-text", f"file://{tmp_path}/f").decode() == (
        '{"tiny":-128,"float":0.1,"odd":["NaN","-Infinity",1e+300],"bytes":"a\\u0000\\u00ff",'
        '"price":-0.00000012,"day":"2024-02-29","local":"1969-07-20 20:17:40.000000000",'
        '"instant":"2024-02-29 13:00:00.000000000Z","by_number":{"7":"x"}}\n'
    )


def test_types_that_only_parquet_has(local, tmp_path):
    columns = {
        "huge": pa.array([2**64 - 1], pa.uint64()),
        "category": pa.array(["red"]).dictionary_encode(),
        "pair": pa.array([[1, 2]], pa.list_(pa.int16(), 2)),
        "long": pa.array(["text"], pa.large_string()),
        "fixed": pa.array([b"ab"], pa.binary(2)),
        "nothing": pa.nulls(1),
        "time": pa.array([time(1, 2, 3)], pa.time32("ms")),
        "int96": pa.array([datetime(9999, 12, 31)], pa.timestamp("us")),
    }
    parquet.write_table(pa.table(columns), tmp_path / "f", use_deprecated_int96_timestamps=True)
    expected = [2**64 - 1, "red", [1, 2], "text", "ab", None, "01:02:03.000"]
    expected.append("9999-12-31 00:00:00.000000")
    assert rows_of(local, f"file://{tmp_path}/f") == [dict(zip(columns, expected, strict=True))]


@both_formats
def test_a_file_cut_short_fails_by_name(local, tmp_path, write):
    path = tmp_path / "cut"
    write(pa.Table.from_pylist(nested_rows(100), NESTED), path)
    os.truncate(path, path.stat().st_size // 2)
    done = local.run("-text", f"file://{path}")
    assert (done.returncode, done.stdout) == (1, b"")
    assert f"{path}: cannot read the footer" in done.stderr.decode()


@pytest.mark.parametrize("text", [b"PAR1 is a golf score\nPAR1", b"ORCHARD\t12\n"])
def test_text_that_starts_with_a_magic_is_text(local, tmp_path, text):
    (tmp_path / "f").write_bytes(text)
    assert local("-text", f"file://{tmp_path}/f") == text


@pytest.mark.parametrize(("kind", "library"), [("parquet", parquet), ("orc", orc)])
def test_pyarrow_reads_what_a_job_writes(tmp_path, kind, library):
    rows = [
        {"name": f"ü{n:05}", "number": -n * n, "score": None if n % 3 == 0 else n / 4}
        for n in range(30_000)
    ]
    lines = (f"{row['name']}\t{row['number']}\t{row['score'] or ''}\n" for row in rows)
    (tmp_path / "in").write_text("".join(lines))
    program = TUSK.parent.parent / "test-bin" / "user_jobs"
    command = [TUSK, "run", program, "convert", f"to-{kind}", tmp_path / "in", tmp_path / "out"]
    subprocess.run(command, check=True)
    assert library.read_table(tmp_path / "out" / f"part-r-00000.{kind}").to_pylist() == rows
