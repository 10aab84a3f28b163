# SPDX-License-Identifier: GPL-2.0
"""More data than a slow link can carry makes its readers slow, and stops nobody."""

import hashlib
import random
import subprocess

import pytest

from harness import mvx

FILE, LINE, GATE = "/tmp/overload", "/tmp/overload-line", "/tmp/overload-gate"
DELAY_MS = 100
PATIENCE = 1500
# All readers wait at a line, and start in one instant. Then they read a gate, which the input ends.
CROWD = f"""
    rm -f {GATE} {LINE}; mkfifo {GATE} {LINE}; exec 3<>{GATE} 4<{GATE} 5<>{LINE} 6<{LINE}
    for i in $(seq $0); do
        (exec 3>&- 5>&-; read -r go <&6; "$@" md5sum - {FILE} <&4 || echo "exit $?") &
    done
    exec 5>&-; read -r end
    exec 3>&-; wait
"""

pytestmark = pytest.mark.one_leader


@pytest.fixture
def slow_down(node):
    yield lambda: node.lab.cli("link", "delay", DELAY_MS)
    node.lab.cli("link", "delay", 0)
    node.run("rm", "-f", FILE, LINE, GATE)


def readers(node):
    """How many have reached the gate, or are on their way to it."""
    return node.errand("cat /proc/[0-9]*/comm; true").stdout.split().count("md5sum")


@pytest.mark.parametrize(
    ("count", "megabytes", "protection"),
    [
        (8, 3, "each"),
        pytest.param(100, 6, "each", marks=pytest.mark.full),
        pytest.param(100, 6, "together", marks=pytest.mark.full),
    ],
)
def test_all_readers_finish_and_a_bystander_lives(node, slow_down, count, megabytes, protection):
    data = random.Random(0).randbytes(megabytes * 1_000_000)
    node.write(FILE, data)
    events = [mvx.Events(each) for each in node.lab]
    idler = mvx.protected("sh", "-c", "echo ready; read -r line; echo alive")
    bystander = node.spawn(*idler, stdin=subprocess.PIPE)
    bystander.wait_for_output("ready")

    script = ["sh", "-c", CROWD, count]
    command = [*script, *mvx.protected()] if protection == "each" else mvx.protected(*script)
    crowd = node.spawn(*command, stdin=subprocess.PIPE, bufsize=0)
    crowd.wait_for(lambda: crowd.output or readers(node.peer) == count, "the readers", PATIENCE)
    assert not crowd.output, crowd.errors
    slow_down()
    crowd.stdin.close()
    assert crowd.wait(PATIENCE) == 0

    digests = [line for line in crowd.output.splitlines() if not line.endswith(" -")]
    assert digests == [f"{hashlib.md5(data).hexdigest()}  {FILE}"] * count, crowd.errors
    bystander.stdin.close()
    assert (bystander.wait(), bystander.output) == (0, "ready\nalive\n")
    assert [each.all() for each in events] == [[], []]
