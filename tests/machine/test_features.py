# SPDX-License-Identifier: GPL-2.0
"""Our hooks beside what Debian's configuration turns on. The lab's debug kernels do too."""

import errno
import re
from pathlib import Path

import pytest

from compiler.tools import cc
from harness import mvx, wait_until
from isolate.subjects import SUBJECT, Subject, assert_exposed, assert_isolated, neighbours, numbers
from parallel import program
from popcorn_build import isa
from popcorn_lab.qemu import EMULATED_CPU
from switch import programs

pytestmark = [pytest.mark.machine, pytest.mark.stress]

PATIENCE = 600
TWO_NUMA_NODES = [
    "--cpus=2",
    "--memory=2048",
    *("--qemu=-smp", "--qemu=sockets=2"),
    *(
        f"--qemu={word}"
        for node in range(2)
        for word in (
            *("-object", f"memory-backend-ram,id=ram{node},size=1G"),
            *("-numa", f"node,memdev=ram{node},cpus={node}"),
        )
    ),
]


@pytest.fixture
def lab(shared_lab):
    return shared_lab(options=TWO_NUMA_NODES)


def test_isolated_pages_stay_on_their_numa_node(node):
    subject, control = Subject(node), Subject(node, ())
    for each in (subject, control):
        each.do("kinds", "grow=4", "migrate=0")
    before = assert_isolated(node, subject.pid), neighbours(node, control.pid)
    for each in (subject, control):
        each.do("migrate=1", "verify")
    assert assert_isolated(node, subject.pid) == before[0]
    assert neighbours(node, control.pid)["digest"] != before[1]["digest"]


@pytest.mark.parametrize("mode", [("--mvx", "--timeout", "60"), ("--switch", "--rate", "5")])
def test_numa_balancing_changes_no_result(node, mode, tmp_path):
    if not list(node.lab.share.glob("parallel_*")):
        cc("--extract", program.build(tmp_path / "parallel", "-fpopcorn-parallel"), node.lab.share)
    events = mvx.Events(node)
    goal = numbers(node, "/proc/vmstat")["numa_hint_faults"] + 20
    process = node.spawn("popcorn", "run", *mode, "--", program.ON_NODE, "for_ever", "heap")

    def balanced():
        return numbers(node, "/proc/vmstat")["numa_hint_faults"] > goal

    process.wait_for(balanced, "the balancer's faults", PATIENCE)
    lines = process.output.count("\n")
    process.wait_for(lambda: process.output.count("\n") > lines + 1, "checked results", PATIENCE)
    assert not events.all()


def test_an_isolated_program_gets_no_huge_page(node):
    node.run("echo 4 >/proc/sys/vm/nr_hugepages")
    subject, control = Subject(node), Subject(node, ())
    assert (subject.ask("hugetlb=2"), control.ask("hugetlb=2")) == (errno.ENOMEM, 0)
    for each, huge in ((subject, False), (control, True)):
        each.do("grow=8")
        mappings = node.read(f"/proc/{each.pid}/smaps")
        assert bool(re.search(r"AnonHugePages: +[1-9]", mappings)) == huge
    assert_isolated(node, subject.pid)


def test_huge_pages_hold_their_contents_under_mvx(node):
    node.run("echo 4 >/proc/sys/vm/nr_hugepages")
    node.peer.run("echo 0 >/proc/sys/vm/nr_hugepages")
    commands = ["hugetlb=2", "huge=4", "rewrite", "verify"]
    assert node.run(*mvx.protected(SUBJECT, *commands, timeout=60)).stdout == "0\n" * len(commands)


def test_memory_goes_offline_around_an_isolated_program(start_lab):
    """ARM64 cannot take away the memory that it has booted with."""
    node = start_lab(["x86-64"], options=TWO_NUMA_NODES)[0]

    def turn(state):
        blocks = "/sys/devices/system/memory/memory*/state"
        node.run(f"for f in {blocks}; do echo {state} | timeout 20 tee $f; done; true", timeout=900)
        return node.run(f"cat {blocks}").stdout.split().count("offline")

    subject = Subject(node)
    subject.do("kinds", "grow=16")
    place = assert_isolated(node, subject.pid)
    assert turn("offline")
    assert assert_isolated(node, subject.pid) == place
    subject.do("grow=32", "verify")
    assert_isolated(node, subject.pid)
    assert not turn("online")
    subject.do("grow=32", "verify")
    assert_isolated(node, subject.pid)


def test_a_virtual_machine_is_isolated_and_is_no_way_round_mvx(start_lab):
    cpu = ["--qemu=-cpu", f"--qemu={EMULATED_CPU[isa.X86_64]},+svm,+npt"]
    node = start_lab(["x86-64", "x86-64"], options=cpu)[0]
    node.run("[ -e /dev/kvm ] || modprobe kvm-amd")
    subject, control = Subject(node), Subject(node, ())
    assert (subject.ask("guest"), control.ask("guest")) == (42, 42)
    assert_isolated(node, subject.pid)
    assert_exposed(node, control.pid)
    events = mvx.Events(node)
    assert int(node.run(*mvx.protected(SUBJECT, "guest", timeout=60)).stdout) < 0
    assert "ioctl" in events.one("unsupported")["message"]


def test_audit_sees_the_files_that_a_protected_program_opens(node):
    node.lab.add("auditd")
    node.write("/tmp/watched", "text")
    node.run("auditctl -e 1 && auditctl -w /tmp/watched -p r -k watched")
    assert node.run(*mvx.protected("cat", "/tmp/watched", timeout=60)).stdout == "text"
    record = r'success=yes .* comm="cat" .* key="watched"(?s:.*) name="/tmp/watched"'
    wait_until(lambda: re.search(record, node.run("dmesg").stdout), "the audit's records")


@pytest.mark.parametrize("mode", ["--mvx", "--switch"])
def test_a_rule_of_audit_on_the_other_node_keeps_nothing_from_starting(node, mode):
    cases = programs.build("cases", programs.CASES, "-g")
    node.lab.add("auditd")
    for each in node.lab:
        each.write("/tmp/cases", Path(programs.half(each, cases)).read_bytes(), 0o755)
    node.peer.run("auditctl -e 1 && auditctl -D && auditctl -w /etc/passwd -p w")
    command = ["env", "true"] if mode == "--mvx" else ["/tmp/cases", "heap_survives_churn"]
    events = mvx.Events(node)
    node.run("popcorn", "run", mode, "--", *command)
    assert not events.all()
