#!/usr/bin/env python3
"""Counts words through Streaming. Run it as `word_count.py map` and `word_count.py reduce`."""

import sys
from itertools import groupby


def map_lines() -> None:
    empty = 0
    for line in sys.stdin:
        words = line.split()
        empty += not words
        sys.stdout.write("".join(f"{word}\t1\n" for word in words))
    print(f"reporter:counter:Words,Empty lines,{empty}", file=sys.stderr)


def reduce_lines() -> None:
    """A word's lines come together, since they are sorted. This can be the combiner too."""
    rows = (line.rpartition("\t") for line in sys.stdin)
    for word, group in groupby(rows, key=lambda row: row[0]):
        sys.stdout.write(f"{word}\t{sum(int(row[2]) for row in group)}\n")


if __name__ == "__main__":
    {"map": map_lines, "reduce": reduce_lines}[sys.argv[1]]()
