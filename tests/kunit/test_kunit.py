# SPDX-License-Identifier: GPL-2.0
"""The KUnit suites in kernel/popcorn/kunit, on each ISA."""

import re

import pytest

from harness import BUILD, TOP

MODULE = "/tmp/popcorn_kunit.ko"
CASE = re.compile(r"^\s*KUNIT_CASE\w*\((\w+)", re.MULTILINE)
# A case's result is indented once. A skipped case has a "#" after its name.
PASSED = re.compile(r"^(?:\[[^]]*\] )? {4}ok \d+ (\w+)$", re.MULTILINE)


@pytest.mark.lab_kernel
def test_every_case_passes(node, request):
    sources = (TOP / "kernel/popcorn/kunit").glob("*.c")
    cases = [name for source in sources for name in CASE.findall(source.read_text())]
    folder = "module-debug" if request.config.getoption("--lab-debug") else "module"
    node.write(MODULE, (BUILD / node.isa / folder / "popcorn_kunit.ko").read_bytes())

    log = node.run(f"dmesg -c >/dev/null; insmod {MODULE} && rmmod popcorn_kunit && dmesg").stdout
    assert cases and "not ok" not in log, log
    assert sorted(PASSED.findall(log)) == sorted(cases), log
