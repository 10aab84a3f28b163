# SPDX-License-Identifier: GPL-2.0
"""CPython's own tests of its mmap module, from Debian's package."""

import json

import pytest

from harness import mvx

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
def test_it_passes(node):
    def results(*prefix):
        return json.loads(node.run(*prefix, "python3", "-c", RUNNER, timeout=900).stdout)

    node.lab.add("python3", "libpython3.11-testsuite")
    count, skipped, failed = results()
    assert count - len(skipped) > 30 and not failed

    assert results(*mvx.protected(timeout=60)) == [count, skipped, []]
