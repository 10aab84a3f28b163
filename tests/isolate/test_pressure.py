# SPDX-License-Identifier: GPL-2.0
"""Isolation on a small node with no peer, while Linux swaps, compacts, merges and collapses."""

import os
import re

import pytest

from harness import wait_until
from harness.lab import MODULE
from isolate.subjects import (
    ISOLATE,
    KILLED,
    MADV_MERGEABLE,
    MADV_PAGEOUT,
    SUBJECT,
    Subject,
    assert_exposed,
    assert_isolated,
    check,
    neighbours,
    numbers,
    overhead,
)

SET_UP = f"""
    set -e
    insmod {MODULE}
    [ -e /sys/block/zram0 ] || modprobe zram
    echo 256M >/sys/block/zram0/disksize
    mkswap /dev/zram0
    swapon /dev/zram0
    cd /sys/kernel/mm
    echo always >transparent_hugepage/enabled
    echo always >transparent_hugepage/hugepages-64kB/enabled
    echo 500 >transparent_hugepage/khugepaged/scan_sleep_millisecs
    echo 1 >ksm/run
"""


@pytest.fixture(params=["arm64", "x86-64"])
def small(request, start_lab):
    cpus = 2 if request.node.get_closest_marker("full") else 1
    lab = start_lab([request.param], link=False, options=["--memory=256", f"--cpus={cpus}"])
    return lab[0]


def churn(node, mib, rounds):
    other = f"{SUBJECT} huge={mib} grow=2 advise={MADV_MERGEABLE} sparse=50 fork verify reap"
    # Debian's multi-gen LRU would take the files that the boot read, and swap nothing.
    loop = f"""
        echo 3 >/proc/sys/vm/drop_caches
        for i in $(seq {rounds}); do
            {other} >/dev/null & {other} >/dev/null &
            echo 32M 2>/dev/null >/sys/fs/cgroup/memory.reclaim
            echo 1 >/proc/sys/vm/compact_memory
            wait
        done
    """
    return node.spawn(loop)


# With 40 MiB each and their children, the others need more than the node has.
@pytest.mark.parametrize(("mib", "rounds"), [(4, 1), pytest.param(40, 3, marks=pytest.mark.full)])
def test_pages_stay_guarded_under_pressure(small, mib, rounds):
    small.run(SET_UP)
    subject, control = Subject(small), Subject(small, ())
    for each in (subject, control):
        each.do("kinds", "huge=4", "grow=1", f"advise={MADV_MERGEABLE}")
    wait_until(lambda: int(small.read(f"/proc/{control.pid}/ksm_merging_pages")), "KSM to merge")
    for each in (subject, control):
        each.do("grow=1", f"advise={MADV_PAGEOUT}")
    place, control_place = assert_isolated(small, subject.pid), neighbours(small, control.pid)
    assert control_place["swapped"]

    # One subject keeps still. Another has to find its chunks in the thick of it.
    before = numbers(small, "/proc/vmstat")
    others, late = churn(small, mib, rounds), Subject(small)
    while True:
        late.send(f"grow={mib // 2}", "fork", "reap", "verify", "drop")
        for pid in (subject.pid, late.pid):
            assert (done := check(small, pid)).returncode == 0, done.stdout
        assert late.answers(3) == [0, 0, 0]
        if others.poll() is not None:
            break
    assert (others.returncode, others.errors) == (0, "")

    after = numbers(small, "/proc/vmstat")
    for counter in ("pswpout", "pgmigrate_success", "compact_isolated", "thp_fault_alloc"):
        assert after[counter] > before[counter], counter
    assert after["oom_kill"] == 0
    assert assert_isolated(small, subject.pid) == place
    assert_isolated(small, late.pid)
    assert int(small.read(f"/proc/{subject.pid}/ksm_merging_pages")) == 0
    assert neighbours(small, control.pid)["digest"] != control_place["digest"]
    for each in (subject, control):
        each.do("verify")
    assert_exposed(small, control.pid)


@pytest.mark.full
def test_a_node_whose_memory_is_all_in_use(start_lab, either_order):
    """Every frame has to be taken from a file that is being swapped out."""
    node = start_lab(either_order[:1], link=False, options=["--memory=512"])[0]
    node.run(SET_UP.replace("256M", "1G"))
    node.run("mount -o remount,size=1G /tmp && head -c 520M /dev/zero >/tmp/filler", timeout=600)
    subject = Subject(node)
    subject.do("grow=256", "verify")
    assert_isolated(node, subject.pid)
    assert overhead(subject.status()) <= 0.07, subject.status()


@pytest.mark.full
def test_root_can_run_the_node_out_of_memory_and_only_the_hog_dies(small):
    small.run("insmod", MODULE)
    bystander = Subject(small)
    bystander.do("grow=16")
    assert small.run(*ISOLATE, SUBJECT, "threads=60", "grow=100", check=False).returncode == KILLED
    bystander.do("verify", "grow=64")
    assert_isolated(small, bystander.pid)
    bystander.finish()

    # A CPU keeps the last address space that it ran until it runs another.
    unload = "taskset 1 true; taskset 2 true; rmmod popcorn"
    wait_until(lambda: not small.run(unload, check=False).returncode, "the module to unload")


def count_in_ram(node, pattern):
    """Searches the node's memory, which is the only mapping of its size in its QEMU."""
    pid = node.lab.status()["nodes"][node.index]["pid"]
    try:
        os.close(os.open(f"/proc/{pid}/mem", os.O_RDONLY))
    except PermissionError:
        pytest.skip("this user may not read QEMU's memory")
    with open(f"/proc/{pid}/maps") as maps, open(f"/proc/{pid}/mem", "rb", 0) as memory:
        spans = [[int(n, 16) for n in re.split("[- ]", line)[:2]] for line in maps]
        (start,) = (start for start, end in spans if end - start == 256 << 20)
        return os.pread(memory.fileno(), 256 << 20, start).count(pattern)


@pytest.mark.full
def test_pages_go_back_cleared(small):
    def pattern(seed):
        return (seed * 0x9E3779B97F4A7C15 % 2**64).to_bytes(8, "little") * 8

    small.run("insmod", MODULE)
    subject = Subject(small)
    subject.do("secret=11", "grow=16")
    assert count_in_ram(small, pattern(11)) >= 4096
    subject.finish()
    assert count_in_ram(small, pattern(11)) == 0

    small.run(SUBJECT, "secret=12", "grow=16")
    assert count_in_ram(small, pattern(12)) > 2048
