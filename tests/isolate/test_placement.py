# SPDX-License-Identifier: GPL-2.0
"""Where an isolated process's pages are, and what that costs."""

import errno

import pytest

from isolate.subjects import (
    ISOLATE,
    MADV_COLLAPSE,
    MADV_FREE,
    PARAMETERS,
    Subject,
    assert_exposed,
    assert_isolated,
    audit_of,
    neighbours,
    overhead,
    parameter,
)

EVERY_KIND = ("kinds", "sparse=200", "threads=2", "locked=1", "huge=8")

pytestmark = pytest.mark.one_leader


def huge_kib(subject):
    text = subject.node.run("grep", "AnonHugePages", f"/proc/{subject.pid}/smaps_rollup").stdout
    return int(text.split()[1])


def test_every_kind_of_private_page_is_guarded(node, pytestconfig):
    subject, control = Subject(node), Subject(node, ())
    for each in (subject, control):
        each.do(*EVERY_KIND, "verify")

    found = assert_isolated(node, subject.pid)
    assert_exposed(node, control.pid)
    assert neighbours(node, control.pid, guard=1 << 20)["tables"]

    # The audit has seen all that Linux counts, and the arenas have lent nothing else.
    audit, status = audit_of(node, subject.pid), subject.status()
    assert audit["data_pages"] == found["pages"] == status["isolated_data_kib"] // 4
    linux = node.run("grep", "VmPTE", f"/proc/{subject.pid}/status").stdout.split()[1]
    # Debian builds x86-64 with page table isolation, which doubles the pgd.
    pgd = 8 if node.isa == "x86-64" and pytestconfig.getoption("--lab-packaged") else 4
    assert status["isolated_tables_kib"] == int(linux) + pgd, "Linux leaves out the pgd"
    assert 200 < audit["table_pages"] <= status["isolated_tables_kib"] // 4

    assert huge_kib(control) and not huge_kib(subject)
    assert subject.ask(f"advise={MADV_COLLAPSE}") == errno.EINVAL
    assert (subject.ask("userfaultfd"), control.ask("userfaultfd")) == (errno.EPERM, 0)
    subject.do(f"advise={MADV_FREE}", "rewrite", "verify")


def test_a_fork_shares_the_chunks_and_an_exec_has_its_own(node):
    subject = Subject(node)
    subject.do("kinds", "grow=4")
    before = subject.status()["isolated_data_kib"]
    child = subject.ask("fork")
    assert subject.status()["isolated_data_kib"] >= before + 4096
    assert_isolated(node, subject.pid, child)

    # With the child gone, a write reuses the page and does not copy it.
    subject.do("verify", "reap")
    place = neighbours(node, subject.pid)
    subject.do("rewrite", "verify")
    assert neighbours(node, subject.pid) == place

    # The shell stays, so this would find its pages if the two had shared chunks.
    under_shell = Subject(node, (*ISOLATE, "sh", "-c", '"$@"; exit', "sh"))
    assert_isolated(node, under_shell.pid)


def test_guards_and_slack_of_a_large_process(node):
    """Two grow at once, so that neither has the node's memory to itself."""
    pair = [Subject(node), Subject(node)]
    for subject in pair:
        subject.send("grow=256")
    for subject in pair:
        assert subject.answers() == [0]
        status = subject.status()
        assert status["isolated_data_kib"] >= 256 * 1024
        assert overhead(status) <= 0.07, status
    assert_isolated(node, pair[0].pid)


def test_memory_goes_back_while_the_process_runs(node):
    subject = Subject(node)
    subject.do("grow=64", "drop", "fresh=8")
    status = subject.status()
    assert status["isolated_guards_kib"] + status["isolated_slack_kib"] < 8 * 1024, status
    assert_isolated(node, subject.pid)


def test_the_guard_is_a_parameter(node):
    narrow = Subject(node)
    with parameter(node, "guard_kib", 4000):
        wide = Subject(node)
        for bad in (0, 16385, "wide"):
            assert node.run(f"echo {bad} >{PARAMETERS}/isolate_guard_kib", check=False).returncode
    wide.do("grow=16")
    assert (narrow.status()["guard_width_kib"], wide.status()["guard_width_kib"]) == (512, 4096)
    assert_isolated(node, wide.pid, guard=4096)
    assert_isolated(node, narrow.pid)
    beyond = neighbours(node, narrow.pid, guard=8192)
    assert beyond["foreign"] + beyond["tables"] + beyond["free"]
