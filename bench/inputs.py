"""Seeded input files."""

import shutil
from collections.abc import Callable
from pathlib import Path

import numpy as np

DISTINCT_WORDS = 1_000_000
WORDS_PER_LINE = 12
LINE_BYTES = 100


def write_words(path: Path, size: int) -> None:
    """Lines of words of 2 to 12 letters, whose frequencies follow Zipf's law."""
    random = np.random.default_rng(1)
    # Each row is a word, padded with zeros, and a last column for its separator.
    vocabulary = random.integers(ord("a"), ord("z") + 1, (DISTINCT_WORDS, 13), dtype=np.uint8)
    vocabulary[np.arange(13) >= random.integers(2, 13, (DISTINCT_WORDS, 1))] = 0
    shares = np.cumsum(1 / np.arange(1, DISTINCT_WORDS + 1))
    with path.open("wb") as file:
        while (left := size - file.tell()) > 0:
            lines = min(100_000, left // (8 * WORDS_PER_LINE) + 1)
            draws = random.random(lines * WORDS_PER_LINE) * shares[-1]
            words = vocabulary[np.searchsorted(shares, draws)]
            words[:, -1] = ord(" ")
            words[WORDS_PER_LINE - 1 :: WORDS_PER_LINE, -1] = ord("\n")
            file.write(words[words != 0].tobytes())


def write_random_lines(path: Path, size: int) -> None:
    """Lines of 100 bytes, of random printable characters."""
    random = np.random.default_rng(2)
    with path.open("wb") as file:
        while (left := size - file.tell()) > 0:
            shape = (min(100_000, -(-left // LINE_BYTES)), LINE_BYTES)
            lines = random.integers(ord("!"), ord("~") + 1, shape, dtype=np.uint8)
            lines[:, -1] = ord("\n")
            file.write(lines.tobytes())


def write_pieces(folder: Path, write: Callable[[Path, int], None], size: int, count: int) -> None:
    """Replaces the folder with `count` files that share the lines of one input evenly."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    whole = folder / "whole"
    write(whole, size)
    with whole.open("rb") as file:
        for number in range(count):
            piece = file.read(whole.stat().st_size // count) + file.readline()
            (folder / f"piece-{number}").write_bytes(piece)
    whole.unlink()


def label(size: int) -> str:
    return f"{size / 10**6:g} MB" if size >= 10**6 else f"{size / 1000:g} KB"
