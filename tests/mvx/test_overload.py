# SPDX-License-Identifier: GPL-2.0
"""More data than a slow link can carry makes its readers slow, and stops nobody."""

import hashlib
import random
import subprocess

import pytest

from harness import mvx

FILE, GATE = "/tmp/overload", "/tmp/overload-gate"
DELAY_MS = 100
WAVE = 10
PATIENCE = 1500
# Each line of input starts so many readers. They first read the gate, which ends with the input.
CROWD = f"""
    rm -f {GATE}; mkfifo {GATE}; exec 3<>{GATE} 4<{GATE}
    while read -r more; do
        for i in $(seq $more); do
            (exec 3>&-; "$@" md5sum - {FILE} <&4 || echo "exit $?") &
        done
    done
    exec 3>&-; wait
"""

pytestmark = pytest.mark.one_leader


@pytest.fixture
def slow_down(node):
    yield lambda: node.lab.cli("link", "delay", DELAY_MS)
    node.lab.cli("link", "delay", 0)
    node.run("rm", "-f", FILE, GATE)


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

    script = ["sh", "-c", CROWD, "sh"]
    command = [*script, *mvx.protected()] if protection == "each" else mvx.protected(*script)
    crowd = node.spawn(*command, stdin=subprocess.PIPE, bufsize=0)
    for started in range(0, count, WAVE):
        goal = min(count, started + WAVE)
        crowd.stdin.write(b"%d\n" % (goal - started))
        crowd.wait_for(lambda goal=goal: readers(node.peer) == goal, "a wave", PATIENCE)
    slow_down()
    crowd.stdin.close()
    assert crowd.wait(PATIENCE) == 0

    digests = [line for line in crowd.output.splitlines() if not line.endswith(" -")]
    assert digests == [f"{hashlib.md5(data).hexdigest()}  {FILE}"] * count, crowd.errors
    bystander.stdin.close()
    assert (bystander.wait(), bystander.output) == (0, "ready\nalive\n")
    assert [each.all() for each in events] == [[], []]
