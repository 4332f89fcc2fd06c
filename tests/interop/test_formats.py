"""Hadoop's and Avro's Java classes read the files that Tusk's library writes, and the reverse."""

import bisect
import json
import random
import struct
from collections.abc import Iterable, Sequence

import pytest
from conftest import TUSK, Shell, StockClient, TuskShell

IO = "org.apache.hadoop.io."
LONG, BYTES, NULL = (f"{IO}{name}Writable" for name in ("Long", "Bytes", "Null"))
# Those that Hadoop has without its native library.
SUFFIXES = {"Default": "deflate", "Gzip": "gz", "BZip2": "bz2", "Snappy": "snappy", "Lz4": "lz4"}
INTEGERS = [f"{name}Writable" for name in ("Byte", "Short", "Int", "VInt", "Long", "VLong")]
ORDERED = [
    IO + name
    for name in ["NullWritable", "BooleanWritable", *INTEGERS, "FloatWritable", "DoubleWritable"]
    + ["Text", "UTF8", "BytesWritable", "MD5Hash"]
]
# Which of a value's bytes (0), hash (1) and text (2) Java defines. For the rest it uses an address.
DEFINED = {
    **dict.fromkeys([*ORDERED, f"{IO}MapWritable", f"{IO}SortedMapWritable"], (0, 1, 2)),
    **dict.fromkeys([f"{IO}ObjectWritable", f"{IO}EnumSetWritable"], (0, 2)),
    **dict.fromkeys(["Samples$Texts", "Samples$Either"], (0, 2)),
    **dict.fromkeys([f"{IO}ArrayPrimitiveWritable", "Samples$Grid"], (0,)),
}

Row = list[bytes]


class Library:
    """Takes the requests that formats_client.cc lists."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell

    def __call__(self, *args: object, rows: Iterable[Sequence[bytes]] = ()) -> list[Row]:
        stdin = "".join("\t".join(field.hex() for field in row) + "\n" for row in rows)
        lines = self.shell(*args, stdin=stdin.encode()).decode().splitlines()
        return [[bytes.fromhex(field) for field in line.split("\t")] for line in lines]


@pytest.fixture
def java(jvm) -> Library:
    return Library(StockClient(jvm, "formats"))


@pytest.fixture
def ours() -> Library:
    shell = TuskShell({})
    shell.argv = [str(TUSK.parents[1] / "test-bin/formats_client")]
    return Library(shell)


@pytest.fixture(params=["tusk-writes", "java-writes"])
def sides(request, ours, java) -> tuple[Library, Library]:
    """The writer and the reader."""
    return (ours, java) if request.param == "tusk-writes" else (java, ours)


def codec_class(codec: str | None) -> str:
    return f"{IO}compress.{codec}Codec" if codec else "-"


def long_writable(number: int) -> bytes:
    return struct.pack(">q", number)


def bytes_writable(data: bytes) -> bytes:
    return struct.pack(">i", len(data)) + data


def compressible(rng: random.Random, size: int) -> bytes:
    return rng.randbytes(size // 2 + 1).hex().encode()[:size]


@pytest.mark.parametrize("suffix", SUFFIXES.values())
@pytest.mark.parametrize("sizes", [[], [1, 300_000, 70, 700_000]], ids=["empty", "blocks"])
def test_compressed_stream(sides, tmp_path, suffix, sizes):
    writer, reader = sides
    rng = random.Random(1)
    pieces = [compressible(rng, size) for size in sizes]
    writer("write-stream", tmp_path / f"file.{suffix}", rows=[[piece] for piece in pieces])
    read = reader("read-stream", tmp_path / f"file.{suffix}")
    assert b"".join(piece for (piece,) in read) == b"".join(pieces)


@pytest.mark.parametrize(
    ("kind", "codec"),
    [("NONE", None), *((kind, codec) for kind in ("RECORD", "BLOCK") for codec in SUFFIXES)],
)
def test_sequence_file(sides, tmp_path, kind, codec):
    writer, reader = sides
    rng = random.Random(2)
    # The large values outgrow a codec's buffer, and together a block.
    sizes = [0, *rng.choices(range(300), k=20), 400_000] * 3 + [5]
    records = [
        [long_writable(number), bytes_writable(compressible(rng, size))]
        for number, size in enumerate(sizes)
    ]
    header = [LONG, BYTES, kind, codec_class(codec), "empty", "", "größe", "象"]
    file = tmp_path / "file"
    for rows in ([], records):
        writer("write-sequence", file, *header, rows=rows)
        assert reader("read-sequence", file) == [[field.encode() for field in header], *rows]

    offsets = [[b"%d" % (file.stat().st_size * part // 4)] for part in range(5)]
    found = reader("sync", file, rows=offsets)
    assert found == writer("sync", file, rows=offsets)
    assert len({key for _, key in found}) > 2


def test_overwriting_the_other_sides_file_renews_its_checksums(sides, tmp_path):
    file = tmp_path / "file"
    for number, (writer, reader) in enumerate([sides, sides[::-1]]):
        rows = [[long_writable(number), b""]] * 1000
        writer("write-sequence", file, LONG, NULL, "NONE", "-", rows=rows)
        assert reader("read-sequence", file)[1:] == rows

    file.write_bytes(file.read_bytes()[:-1] + b"\xff")
    refused = sides[0].shell.run("read-sequence", file)
    assert refused.returncode == 1
    assert "Checksum error" in refused.stderr.decode()
    assert str(file) in refused.stderr.decode()


@pytest.mark.parametrize("name", DEFINED)
def test_writable_has_javas_bytes_hash_and_text(ours, java, name):
    values = java("samples", name, 200)
    described = [side("describe", name, rows=values) for side in (ours, java)]
    for value, mine, theirs in zip(values, *described, strict=True):
        assert [mine[0]] == value
        assert [mine[i] for i in DEFINED[name]] == [theirs[i] for i in DEFINED[name]]


@pytest.mark.parametrize("name", ORDERED)
def test_writable_has_javas_order(ours, java, name):
    values = [value for (value,) in java("samples", name, 50)]
    pairs = [(left, right) for left in values for right in values]
    assert ours("compare", name, rows=pairs) == java("compare", name, rows=pairs)


def answer(result: bytes | None) -> Row:
    return [b"absent", b""] if result is None else [b"found", result]


@pytest.mark.parametrize("compression", ["NONE", "RECORD", "BLOCK"])
@pytest.mark.parametrize("kind", ["MapFile", "SetFile", "ArrayFile", "BloomMapFile"])
def test_map_file(sides, tmp_path, kind, compression):
    writer, reader = sides
    rng = random.Random(3)
    numbers = range(1200) if kind == "ArrayFile" else sorted(rng.sample(range(-1200, 1200), 1200))
    values = {
        number: b"" if kind == "SetFile" else bytes_writable(compressible(rng, 30))
        for number in numbers
    }
    header = [LONG, NULL if kind == "SetFile" else BYTES, compression, codec_class("Default")]
    rows = [[long_writable(number), value] for number, value in values.items()]
    writer("write-map", tmp_path / "map", *header, kind, rows=rows)

    def key_at(index: int) -> bytes | None:
        return long_writable(numbers[index]) if 0 <= index < len(numbers) else None

    def look_up(side: Library, method: bytes, probes: Iterable[int]) -> list[Row]:
        requests = [[method, long_writable(probe)] for probe in probes]
        return side("look-up", tmp_path / "map", kind, rows=requests)

    ends = [numbers[0] - 1, numbers[0], numbers[-1], numbers[-1] + 1]
    probes = ends + rng.sample(range(-1300, 1300), 60)
    assert look_up(reader, b"get", probes) == [answer(values.get(probe)) for probe in probes]
    after = [answer(key_at(bisect.bisect_left(numbers, probe))) for probe in probes]
    assert look_up(reader, b"after", probes) == after
    if compression != "BLOCK":  # Where Hadoop's getClosest throws, even on its own files.
        before = [answer(key_at(bisect.bisect_right(numbers, probe) - 1)) for probe in probes]
        assert look_up(reader, b"before", probes) == before
    if kind == "BloomMapFile":
        claims = look_up(reader, b"probably", range(-1300, 1300))
        assert claims == look_up(writer, b"probably", range(-1300, 1300))
        assert len(numbers) < claims.count(answer(b"")) < 1.3 * len(numbers)


def avro_long(number: int) -> bytes:
    bits, out = (number << 1) ^ (number >> 63), b""
    while bits > 0x7F:
        bits, out = bits >> 7, out + bytes([bits & 0x7F | 0x80])
    return out + bytes([bits])


def avro_bytes(data: bytes) -> bytes:
    return avro_long(len(data)) + data


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "zstandard"])
def test_avro_file(sides, tmp_path, codec):
    writer, reader = sides
    rng = random.Random(4)
    one, end = avro_long(1), avro_long(0)
    fields = [
        ("long", lambda: avro_long(rng.randint(-(2**63), 2**63 - 1) >> rng.randrange(64))),
        ("boolean", lambda: bytes([rng.randrange(2)])),
        ("double", lambda: struct.pack("<d", rng.random())),
        ("bytes", lambda: avro_bytes(rng.randbytes(rng.randrange(50)))),
        (["null", "string"], lambda: rng.choice([end, one + avro_bytes(compressible(rng, 200))])),
        ({"type": "array", "items": "int"}, lambda: rng.choice([end, one + avro_long(-7) + end])),
        ({"type": "map", "values": "null"}, lambda: one + avro_bytes("象".encode()) + end),
        ({"type": "enum", "name": "E", "symbols": ["A", "B"]}, lambda: rng.choice([end, one])),
        ({"type": "fixed", "name": "F", "size": 3}, lambda: rng.randbytes(3)),
    ]
    named = [{"name": f"f{number}", "type": kind} for number, (kind, _) in enumerate(fields)]
    schema = json.dumps({"type": "record", "name": "Row", "fields": named})
    for count in (0, 1500):  # The latter fill several blocks.
        rows = [[b"".join(make() for _, make in fields)] for _ in range(count)]
        writer("write-avro", tmp_path / f"{count}.avro", codec, schema, rows=rows)
        assert reader("read-avro", tmp_path / f"{count}.avro") == [[codec.encode()], *rows]
