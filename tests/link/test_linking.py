# SPDX-License-Identifier: GPL-2.0
"""Nodes find each other, and find each other again."""

import json

import pytest

from harness import wait_until

ENCRYPTED = "10.0.0.1\n10.0.0.2\n"


@pytest.mark.parametrize("first", [0, 1])
def test_nodes_start_in_either_order(pair, first):
    pair[first].start()
    pair[first].wait_for_peer("offline connection refused on port 30467")
    pair[1 - first].start()
    pair.wait_linked()

    assert [operator.node.read("/proc/popcorn_peers") for operator in pair] == [
        "* 0 10.0.0.1 self aarch64\n  1 10.0.0.2 online x86-64 trusted\n",
        "  0 10.0.0.1 online aarch64 trusted\n* 1 10.0.0.2 self x86-64\n",
    ]
    for operator in pair:
        assert [event["kind"] for event in operator.events()] == ["link-up"]


def test_a_link_is_encrypted_unless_both_nodes_trust_both_ends(pair):
    pair[0].start()
    pair[1].start("10.0.0.1 trusted\n10.0.0.2\n")
    assert pair[0].wait_for_peer("online ") == "online x86-64 encrypted"
    assert pair[1].wait_for_peer("online ") == "online aarch64 encrypted"
    assert json.loads(pair[0].run("popcorn status --json").stdout)["peers"][1]["encrypted"]


def test_ipv6_names_and_ports(pair):
    for index, operator in enumerate(pair):
        operator.run(
            f"ip address replace fd00::{index + 1}/64 dev link{1 - index} nodad;"
            "echo fd00::2 second.test >>/etc/hosts"
        )
    pair.link(nodes="\ufeff# the pair\r\n[fd00::1]:4000\r\n\r\n Second.Test:4001 \r\n")
    assert pair[0].node.read("/proc/popcorn_peers") == (
        "* 0 [fd00::1]:4000 self aarch64\n  1 second.test:4001 online x86-64 encrypted\n"
    )


def test_a_link_outlives_popcornd_but_not_its_key_or_its_list(pair):
    pair.link()
    pair[0].stop("KILL")
    pair[1].stop()
    assert pair[0].peer().startswith("online")
    pair.link()
    assert pair[0].causes() == pair[1].causes() == []

    pair[1].stop()
    pair[1].start(ENCRYPTED)
    pair[1].wait_for_peer("encrypted")
    pair[1].stop()
    pair[1].start(ENCRYPTED, key="another key " * 4)
    pair[1].wait_for_peer("wrong key")
    assert pair[1].causes() == ["the list of nodes changed", "the key changed"]


@pytest.mark.parametrize("reloaded", [pytest.param(0, marks=pytest.mark.full), 1])
def test_unloading_closes_the_link_and_the_nodes_relink(pair, reloaded):
    pair.link(nodes=ENCRYPTED)
    assert pair[reloaded].run("rmmod popcorn", check=False).returncode, "popcornd uses it"
    pair[reloaded].reset()
    pair[1 - reloaded].wait_for_peer("offline")
    pair[reloaded].start(ENCRYPTED)
    pair.wait_linked()

    kinds = [event["kind"] for event in pair[1 - reloaded].events()]
    assert kinds == ["link-up", "link-down", "link-up"]


@pytest.mark.full
def test_a_cut_link_is_noticed_and_comes_back(pair):
    pair.link(nodes=ENCRYPTED)
    lab = pair[0].node.lab
    lab.cli("link", "down")
    for operator in pair:
        assert "the peer was silent for" in wait_until(operator.causes, "the link to go down")[0]
    lab.cli("link", "up")
    pair.wait_linked()
    assert [event["kind"] for event in pair[0].events()] == ["link-up", "link-down", "link-up"]


def test_popcornd_in_the_foreground_with_other_files(pair):
    pair[0].start()
    pair[0].run("cp -p /etc/popcorn/* /share")
    pair[1].run("cp /share/key /share/nodes /tmp && : >/etc/popcorn/nodes")
    daemon = pair[1].spawn("popcornd", "--nodes", "/tmp/nodes", "--key=/tmp/key")
    daemon.wait_for_output("popcornd: linked with node 0 (10.0.0.1), unencrypted\n")

    second = pair[1].start(check=False)
    assert (second.returncode, "another popcornd is running" in second.stderr) == (1, True)
    daemon.terminate()
    assert daemon.wait() == 0


@pytest.mark.full
def test_a_node_that_stalls_in_the_handshake_links_when_it_goes_on(pair):
    pair[1].start(ENCRYPTED)
    pair[1].run("kill -STOP $(cat /run/popcornd.pid)")
    try:
        pair[0].start(ENCRYPTED)
        pair[0].wait_for_peer("says nothing")
    finally:
        pair[1].run("kill -CONT $(cat /run/popcornd.pid)")
    pair.wait_linked()
    assert pair[0].run("popcorn run --mvx echo linked").stdout == "linked\n"
