"""SequenceFiles beside Hadoop's Java classes, and each codec beside a bare call of its library."""

import contextlib
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import apache
import inputs
from cluster import BUILD
from harness import Contender, race

TEXT_MEGABYTES = 32
# The megabytes of text that each codec takes, and the times over that it compresses and
# decompresses them. Each turn then lasts about a fifth of a second.
CODECS = {
    "deflate": (4, 1, 30),
    "gzip": (4, 1, 30),
    "bzip2": (3, 1, 2),
    "zstandard": (32, 1, 4),
    "snappy": (32, 2, 5),
    "lz4": (32, 2, 15),
    "lzo": (32, 2, 3),
    "lzop": (32, 2, 3),
}


@dataclass
class Driver:
    """A program that stays running, so that a JVM is warm."""

    name: str
    process: subprocess.Popen[str]

    def do(self, *words: object) -> str:
        assert self.process.stdin and self.process.stdout
        print(*words, file=self.process.stdin, flush=True)
        return self.process.stdout.readline() or sys.exit(f"{self.name}: {words} failed")


@contextlib.contextmanager
def start_driver(name: str, *command: object) -> Iterator[Driver]:
    pipe = subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, text=True) as process:
        yield Driver(name, process)


def race_sequence_files(
    tusk: Driver, hadoop: Driver, folder: Path, shape: tuple[str, int, int], rounds: int
) -> None:
    """`shape` is the codec, the count of records and the size of a value."""
    file = folder / "file"

    def writing(driver: Driver, checker: Driver) -> Contender:
        def take_digest() -> str:
            digest = checker.do("digest", file, *shape)
            shutil.rmtree(folder)
            return digest

        return Contender(driver.name, lambda: driver.do("write", file, *shape), take_digest)

    def reading(driver: Driver) -> Contender:
        sums: list[str] = []
        return Contender(
            driver.name, lambda: sums.append(driver.do("read", file, *shape)), sums.pop
        )

    title = "a SequenceFile, codec {}: {} values of {} bytes".format(*shape)
    race(f"Write {title}", [writing(tusk, hadoop), writing(hadoop, tusk)], rounds)
    hadoop.do("write", file, *shape)
    race(f"Read {title}", [reading(tusk), reading(hadoop)], rounds)
    shutil.rmtree(folder)


def race_codec(driver: Driver, codec: str, rounds: int) -> None:
    megabytes, compressions, decompressions = CODECS[codec]

    def contender(name: str, side: str, verb: str, times: int) -> Contender:
        what = (side, codec, megabytes * 10**6)

        def take_digest() -> str:
            if verb == "compress":
                driver.do("decompress", *what, 1)
            return driver.do("digest", *what, 1)

        return Contender(name, lambda: driver.do(verb, *what, times), take_digest)

    sides = {"Tusk": "tusk", "The library alone": "bare"}
    for verb, times in (("compress", compressions), ("decompress", decompressions)):
        contenders = [contender(name, side, verb, times) for name, side in sides.items()]
        race(f"{codec}: {verb} {megabytes * times} MB", contenders, rounds)


def run(folder: Path, megabytes: int, rounds: int) -> None:
    text = folder / "words"
    inputs.write_words(text, TEXT_MEGABYTES * 10**6)
    java = apache.java(folder, apache.BENCH / "driver/SequenceDriver.java", text)
    with (
        start_driver("Tusk", BUILD / "bench-bin/sequence_driver", text) as tusk,
        start_driver("Hadoop", *java) as hadoop,
    ):
        for codec in ("none", "lz4"):
            for records, value_bytes in ((3000 * megabytes, 20), (20 * megabytes, 10_000)):
                shape = (codec, records, value_bytes)
                race_sequence_files(tusk, hadoop, folder / "sequence", shape, rounds)

    has_lzo = "TUSK_WITH_LZO:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
    with start_driver("Tusk", BUILD / "bench-bin/codec_driver", text) as driver:
        for codec in CODECS:
            if has_lzo or not codec.startswith("lzo"):
                race_codec(driver, codec, rounds)
