# SPDX-License-Identifier: GPL-2.0
"""The links between nodes, and node 0's ways to its clients."""

import itertools
import re
import socket
import time

import pytest

from harness import free_port, wait_until

BODY = "0123456789abcdef" * 4096


def round_trip_ms(node, peer, wait=20):
    """The quickest of three, or None. A delay is a floor, so a busy host cannot hide it."""
    done = node.run("ping", "-A", "-c3", f"-W{wait}", peer.address, check=False)
    found = re.search(r"min/avg/max = ([\d.]+)", done.stdout)
    return found and float(found[1])


def serve(lab):
    lab[0].write("/tmp/www/page", BODY)
    lab[0].spawn("httpd", "-f", "-p", "80", "-h", "/tmp/www", port=80)


def test_link_down_up_and_delay(lab):
    lab.cli("link", "delay", "300")
    assert round_trip_ms(lab[0], lab[1]) >= 300
    lab.cli("link", "down")
    assert round_trip_ms(lab[1], lab[0], wait=1) is None
    assert "link down, delay 300 ms" in lab.cli("status").stdout
    lab.cli("link", "up")
    assert round_trip_ms(lab[1], lab[0]) >= 300
    lab.cli("link", "delay", "0")
    assert round_trip_ms(lab[0], lab[1])
    assert all("netem" not in node.run("tc qdisc").stdout for node in lab)


def test_client_delay_needs_clients(lab):
    done = lab.cli("client", "delay", "5", check=False)
    assert done.returncode == 1
    assert "--forward or --tap" in done.stderr


@pytest.mark.full
def test_four_nodes_need_no_hub(start_lab):
    lab = start_lab(("x86-64", "arm64", "arm64", "x86-64"), link=False, options=["--encrypt"])
    assert lab[3].read("/etc/popcorn/nodes") == "10.0.0.1\n10.0.0.2\n10.0.0.3\n10.0.0.4\n"
    assert all(round_trip_ms(lab[0], peer) for peer in lab.nodes[1:])
    lab[0].power_off()
    assert all(round_trip_ms(*pair) for pair in itertools.combinations(lab.nodes[1:], 2))


@pytest.mark.parametrize("isa", ["arm64", pytest.param("x86-64", marks=pytest.mark.full)])
@pytest.mark.parametrize("way", [{"tap": True}, {"forward": [80]}], ids=["tap", "forward"])
def test_clients_reach_node_0(start_lab, isa, way):
    lab = start_lab([isa], link=False, capture=True, **way)
    serve(lab)
    curl = ["curl", "-sS", "--noproxy", "*", f"http://{lab.address}:{lab.ports.get(80, 80)}/page"]
    assert lab.client(*curl).stdout == BODY
    [sent] = lab.sent_from(80)
    assert sent.startswith(b"HTTP/1.1 200 OK")
    assert sent.endswith(b"\r\n\r\n" + BODY.encode())

    lab.cli("client", "delay", "300")
    start = time.monotonic()
    assert lab.client(*curl).stdout == BODY
    assert time.monotonic() - start >= 0.6


def test_forward_listens_on_loopback_alone(start_lab):
    lab = start_lab(["arm64"], link=False, forward=[80])
    with open("/proc/net/tcp") as table:
        rows = [line.split() for line in table]
    listeners = [r[1] for r in rows if r[3] == "0A" and r[1].endswith(f":{lab.ports[80]:04X}")]
    assert listeners == [f"{socket.htonl(socket.INADDR_LOOPBACK):08X}:{lab.ports[80]:04X}"]


def test_forward_carries_udp(start_lab):
    port = free_port()
    lab = start_lab(["arm64"], link=False, options=[f"--forward={port}:53/udp"])

    def arrived():
        """Nothing listens, so the node counts each datagram under NoPorts."""
        return int(lab[0].run("awk '/^Udp: [0-9]/ { print $3 }' /proc/net/snmp").stdout)

    assert arrived() == 0
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.sendto(b"hello", ("127.0.0.1", port))
    assert wait_until(arrived, "the datagram") == 1


def test_a_lone_node_starts_with_its_daemon(start_lab):
    (node,) = start_lab(["arm64"], link=True)
    assert "this node" in node.run("popcorn status").stdout
