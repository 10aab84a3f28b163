# SPDX-License-Identifier: GPL-2.0
"""The table against the kernel's own lists of calls, and against the manual."""

import re

from calls import page, table
from popcorn_build import kernel


def kernel_calls(isa):
    """{name: number}, from the lists that the kernel is built from."""
    source = kernel.source()
    if isa == "x86-64":
        path, abis = "arch/x86/entry/syscalls/syscall_64.tbl", {"common", "64"}
    else:
        makefile = (source / "arch/arm64/kernel/Makefile.syscalls").read_text()
        extra = re.search(r"^syscall_abis_64 \+= (.*)", makefile, re.MULTILINE)[1]
        path, abis = "arch/arm64/tools/syscall_64.tbl", {"common", "64", *extra.split()}
    lines = [line.split() for line in (source / path).read_text().splitlines()]
    return {w[2]: int(w[0]) for w in lines if w and w[0].isdigit() and w[1] in abis}


def test_every_call_of_the_kernel_has_a_row(node):
    ours = {row.call: row.number for row in table.read(node).values() if not row.command}
    assert ours == kernel_calls(node.isa)


def test_the_isas_agree_on_the_calls_that_both_have(lab):
    def facts(row):
        return row._replace(number=row.command and row.number, used=None)

    other = table.read(lab["x86-64"])
    for key, row in table.read(lab["arm64"]).items():
        assert facts(row) == facts(other[key])


def test_no_two_commands_share_a_key(node):
    keys = [(row.call, row.number) for row in table.read(node).values() if row.command]
    assert len(keys) == len(set(keys))


def test_every_refusal_has_an_error_and_a_reason(node):
    refusals = [row for row in table.read(node).values() if not row.supported]
    assert refusals
    assert [row.name for row in refusals if not (row.error and row.reason)] == []


def test_at_least_250_calls_are_supported_on_both_isas(lab):
    rows = table.read(lab["arm64"]).values()
    assert sum(row.supported for row in rows if not row.command) >= 250


def test_the_coverage_page_is_current(lab):
    assert page.PATH.read_text() == page.render(lab), "run 'make coverage-page'"
