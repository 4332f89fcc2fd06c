"""Hadoop's codecs read what Tusk's jobs write."""

import subprocess

from conftest import TIMEOUT, TUSK

CODECS = {"deflate": "deflate", "gzip": "gz", "bzip2": "bz2", "snappy": "snappy", "lz4": "lz4"}


def test_stock_shell_reads_compressed_job_output(tusk, stock):
    text = b"".join(b"%07d\n" % number for number in range(100_000))
    tusk("-put", "-", "/in", stdin=text)
    setting = "-Dmapreduce.output.fileoutputformat.compress"
    for codec in CODECS:
        job = ["example", "sort", f"{setting}=true", f"{setting}.codec={codec}", "/in", f"/{codec}"]
        subprocess.run([TUSK, *job], env=tusk.env, check=True, timeout=TIMEOUT)
    parts = [f"/{codec}/part-r-00000.{suffix}" for codec, suffix in CODECS.items()]
    for shell in (stock, tusk):
        assert shell.run("-text", *parts).stdout == text * len(parts)
