# SPDX-License-Identifier: GPL-2.0
"""The pages of a mapping are charged to the mapper, on both nodes."""

import os
import re
import signal
import subprocess

import pytest

from harness import PROGRAMS, mvx

MAPPER = f"{PROGRAMS}/programs/mapper"
KILLED = 128 + signal.SIGKILL
PAGES_A_MIB = 256
NODE_MIB = 192

pytestmark = pytest.mark.one_leader


@pytest.fixture
def sparse(node):
    node.run("truncate -s 100G /tmp/sparse")
    yield "/tmp/sparse"
    node.run("rm /tmp/sparse")


def resident_kib(node, pid):
    return int(re.search(r"VmRSS:\s*(\d+)", node.read(f"/proc/{pid}/status"))[1])


def victims(node, since):
    return re.findall(r"Killed process \d+ \((.*?)\)", node.console()[since:])


def test_each_variant_holds_what_it_has_touched(node, sparse):
    def resident(pages):
        mapper = node.spawn(*mvx.protected(MAPPER, "read", sparse, pages), stdin=subprocess.PIPE)
        mapper.wait_for_output("touched")
        kibs = [resident_kib(each, max(mvx.variants(each))) for each in node.lab]
        mapper.stdin.close()
        assert mapper.wait() == 0
        return kibs

    for none, one, many in zip(resident(0), resident(1), resident(8 * PAGES_A_MIB), strict=True):
        assert none < 8 << 10 and one - none < 1 << 10 and 7 << 10 < many - none < 12 << 10


def test_a_cgroups_limit_holds(node, sparse):
    script = """
        cd /sys/fs/cgroup && echo +memory >cgroup.subtree_control && mkdir mapper || exit
        echo 24M >mapper/memory.max
        (echo 0 >mapper/cgroup.procs; exec "$@")
        echo $? $(grep -w oom_kill mapper/memory.events)
        until rmdir mapper; do sleep 0.1; done
    """
    command = [MAPPER, "write", sparse, 64 * PAGES_A_MIB]
    for prefix in ([], mvx.protected()):
        done = node.run("sh", "-c", script, "sh", *prefix, *command)
        assert done.stdout == f"{KILLED} oom_kill 1\n"


@pytest.mark.full
@pytest.mark.parametrize("touch", ["write", "read"])
def test_the_oom_killer_takes_the_mapper_and_never_popcornd(shared_lab, either_order, touch):
    """Linux can drop the pages that were only read. A variant does so too, or pays for them."""
    lab = shared_lab(either_order, options=[f"--memory={NODE_MIB}"])
    leader = lab[0]
    (lab.share / "sparse").touch()
    os.truncate(lab.share / "sparse", 1 << 30)
    command = [MAPPER, touch, "/share/sparse", NODE_MIB * PAGES_A_MIB]
    plain = leader.run(*command, check=False, timeout=600).returncode
    assert plain == (KILLED if touch == "write" else 0)

    daemons = [node.errand("pidof", "popcornd").stdout for node in lab]
    idler = mvx.protected("sh", "-c", "echo ready; read -r line; echo alive", timeout=60)
    bystander = leader.spawn(*idler, stdin=subprocess.PIPE)
    bystander.wait_for_output("ready")
    marks = [len(node.console()) for node in lab]
    status = leader.run(*mvx.protected(*command, timeout=60), check=False, timeout=600).returncode

    killed = {name for node, mark in zip(lab, marks, strict=True) for name in victims(node, mark)}
    if status or plain:
        # Either node may be the first to run out.
        assert status in (KILLED, mvx.DIVERGED, mvx.PEER_LOST) and killed == {"mapper"}
    assert killed <= {"mapper"}
    assert [node.errand("pidof", "popcornd").stdout for node in lab] == daemons
    bystander.stdin.close()
    assert (bystander.wait(), bystander.output) == (0, "ready\nalive\n")
