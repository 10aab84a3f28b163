# SPDX-License-Identifier: GPL-2.0
"""Each difference that real programs need let through is, and its nearest neighbour is not."""

import pytest

from harness import PROGRAMS
from harness.mvx import DIVERGED, Events, protected

HOME = "/tmp/harmless"
TRIPLETS = {"arm64": "aarch64-linux-gnu", "x86-64": "x86_64-linux-gnu"}

pytestmark = pytest.mark.one_leader


@pytest.fixture
def run(node):
    def start(*argv, policy="no-leak"):
        prepare = f"""
            mkdir -p {HOME} && cd {HOME} && echo 1 >one && echo 2 >two && echo 3 >three
            exec "$@"
        """
        return node.run("sh", "-c", prepare, "sh", *protected(*argv, policy=policy), check=False)

    yield start
    node.run("rm", "-rf", HOME)


def case(name):
    return f"{PROGRAMS}/programs/harmless", name


@pytest.mark.parametrize(
    ("name", "policy", "output"),
    [
        ("ids", "strict", "0 0 0 0\n1 2 3 4\n"),
        ("unused_mode", "strict", ""),
        ("long_number", "strict", ""),
        ("coarse_clock", "strict", ""),
        ("netlink_port", "strict", ""),
        ("swapped_queries", "no-leak", "123\n"),
        ("swapped_queries", "strict", "123\n"),
        ("extra_query", "no-leak", ""),
        ("many_swapped_queries", "strict", ""),
    ],
)
def test_let_through(run, name, policy, output):
    done = run(*case(name), policy=policy)
    assert (done.returncode, done.stdout) == (0, f"{output}done\n"), done.stderr


@pytest.mark.parametrize(
    ("name", "policy", "call"),
    [
        ("used_mode", "no-leak", "openat"),
        ("short_number", "no-leak", "openat"),
        ("number_of_old_file", "no-leak", "openat"),
        ("netlink_groups", "no-leak", "bind"),
        ("extra_query", "strict", "openat"),
    ],
)
def test_caught(node, run, name, policy, call):
    events = Events(node)
    done = run(*case(name), policy=policy)
    assert (done.returncode, done.stdout) == (DIVERGED, ""), done.stderr
    assert events.one("divergence")["syscall"] == call
    assert node.run("ls", HOME).stdout.split() == ["one", "three", "two"]


def test_strict_takes_queries_of_private_files_in_order(node, run):
    node.run(f"mkdir -p {HOME} && cd {HOME} && touch one two three && chmod 600 *")
    assert run(*case("swapped_queries"), policy="strict").returncode == DIVERGED
    assert run(*case("swapped_queries")).returncode == 0


def test_plugins_are_renamed_only_for_those_who_seek_them(node, run):
    names = [f"p{number}-{TRIPLETS[node.isa]}.so" for number in range(1000)]
    script = f'mkdir -p {HOME}/plugins && cd {HOME}/plugins && touch "$@"'
    node.run("sh", "-c", script, "sh", *names)
    assert run(*case("plugins")).stdout == "1000\ndone\n"
    assert run("ls", "plugins").stdout.split() == sorted(names)
