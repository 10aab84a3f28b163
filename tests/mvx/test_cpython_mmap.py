# SPDX-License-Identifier: GPL-2.0
"""CPython's own tests of its mmap module, from Debian's package."""

import errno
import json

import pytest

from harness import mvx

# These map a file shared and writable, which is refused.
WRITE_THROUGH = {
    "test_access_parameter",
    "test_basic",
    "test_entire_file",
    "test_find_end",
    "test_io_methods",
    "test_move",
    "test_offset",
    "test_repr",
    "test_rfind",
    "test_tougher_find",
}
RUNNER = """
import json, os, unittest
from test import test_mmap

os.chdir("/tmp")
result = unittest.TestResult()
unittest.defaultTestLoader.loadTestsFromModule(test_mmap).run(result)
name = lambda case: getattr(case, "test_case", case).id().split(".")[-1]
failed = [(name(case), text.splitlines()[-1]) for case, text in result.errors + result.failures]
print(json.dumps([result.testsRun, [name(case) for case, _ in result.skipped], failed]))
"""


@pytest.mark.full
def test_it_passes_apart_from_writable_shared_mappings(node):
    def results(*prefix):
        return json.loads(node.run(*prefix, "python3", "-c", RUNNER, timeout=900).stdout)

    node.lab.add("python3", "libpython3.11-testsuite")
    count, skipped, failed = results()
    assert count - len(skipped) > 30 and not failed

    *ran, failed = results(*mvx.protected(timeout=60))
    assert ran == [count, skipped]
    for name, error in failed:
        assert name in WRITE_THROUGH and f"[Errno {errno.ENODEV}]" in error, failed
