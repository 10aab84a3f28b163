# SPDX-License-Identifier: GPL-2.0
"""popcorn pair and popcorn wait, on nodes without systemd."""

import pytest


@pytest.fixture
def fresh(pair):
    for index, operator in enumerate(pair):
        operator.run(
            f"rm -r /etc/popcorn; ip address replace fd00::{index + 1}/64 dev link{1 - index} nodad"
            "; echo fd00::2 second.test >>/etc/hosts"
        )
    yield pair
    for operator in pair:
        operator.run("mkdir -p /etc/popcorn; (umask 077; : >/etc/popcorn/key)")


@pytest.mark.parametrize(
    ("arguments", "nodes", "state"),
    [
        ("'[fd00::1]:4000' Second.Test", "[fd00::1]:4000\nsecond.test\n", "online, encrypted"),
        pytest.param(
            "--trusted 10.0.0.2",
            "10.0.0.1 trusted\n10.0.0.2 trusted\n",
            "online, not encrypted",
            marks=pytest.mark.full,
        ),
    ],
    ids=["ipv6-and-name", "peer-alone"],
)
def test_the_printed_command_links_the_other_node(fresh, arguments, nodes, state):
    command = fresh[0].run(f"umask 077; popcorn pair {arguments} && popcornd --daemon").stdout
    assert command.count("\n") == 1
    early = fresh[0].run("popcorn wait --timeout 0", check=False)
    assert (early.returncode, "node 1 (" in early.stderr) == (1, True), early.stderr
    fresh[1].run(f"{command}popcornd --daemon")
    for operator in fresh:
        assert state in operator.run("popcorn wait && popcorn status").stdout
        listing = operator.run("cd /etc/popcorn; stat -c %a . key nodes; cat nodes").stdout
        assert listing == "755\n600\n644\n" + nodes
    assert fresh[0].run(f"popcorn pair {arguments}").stdout == command


def test_a_mistake_loses_nothing(fresh):
    operator = fresh[1]
    command = operator.run("popcorn pair 10.0.0.1 10.0.0.2").stdout
    before = operator.run("cat /etc/popcorn/*").stdout
    for line, status, cause in [
        ("popcorn pair", 2, "give the address of each node"),
        ("popcorn pair 10.0.0.2", 2, "10.0.0.2 is this node"),
        ("popcorn pair 10.0.0.1 10.0.0.300", 2, '"10.0.0.300" is not the address'),
        ("popcorn pair 10.0.0.2 '10.0.0.1\n10.0.0.3'", 2, "is not the address"),
        ("popcorn pair 10.0.0.1 10.0.0.3", 1, "this node is not listed"),
        ("popcorn pair 10.0.0.2 10.0.0.3", 1, "holds another list; add --force"),
        ("echo short | popcorn pair --join 10.0.0.1 10.0.0.2", 1, "holds no key"),
        (f"echo {'0' * 64} | popcorn pair --join 10.0.0.1 10.0.0.2", 1, "holds another key"),
    ]:
        done = operator.run(line, check=False)
        assert (done.returncode, done.stdout, cause in done.stderr) == (status, "", True), line
    assert operator.run("cat /etc/popcorn/*").stdout == before
    assert operator.run("popcorn pair --force 10.0.0.1 10.0.0.2").stdout[:69] != command[:69]
