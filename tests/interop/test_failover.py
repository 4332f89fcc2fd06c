"""Hadoop's own client on a cluster with standbys and two namespaces."""

import pytest


@pytest.fixture
def shape():
    return ["--ha", "--nameservices=2"]


def test_the_stock_client_follows_a_failover(cluster, stock, tusk):
    stock("-put", "-", "/before", stdin=b"one")
    for _ in range(2):
        pair = [cluster.daemon(name) for name in ("namenode-1", "namenode-2")]
        active = next(daemon["name"] for daemon in pair if daemon["ha_state"] == "active")
        cluster.kill(active)
        assert stock.run("-appendToFile", "-", "/before", stdin=b", more").returncode == 0
        cluster.control("start")
    assert tusk("-cat", "/before") == b"one, more, more"


def test_the_stock_client_reads_the_generated_mount_table(stock, tusk):
    tusk("-put", "-", "viewfs://cluster/ns2/f", stdin=b"two")
    assert stock.run("-cp", "viewfs://cluster/ns2/f", "viewfs://cluster/ns1/g").returncode == 0
    assert tusk("-cat", "hdfs://ns1/g") == b"two"
