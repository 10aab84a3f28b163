# SPDX-License-Identifier: GPL-2.0
"""Both engines follow memory page by page, whatever the node does with huge pages."""

import pytest

from harness import PROGRAMS, mvx
from switch import programs

pytestmark = pytest.mark.one_leader

SETTING = "/sys/kernel/mm/transparent_hugepage/shmem_enabled"
FILE, SIZE = "/dev/shm/huge", 2 << 20


@pytest.fixture
def huge_file(node):
    for each in node.lab:
        each.errand(f"echo force >{SETTING}")
    node.write(FILE, b"\1" * SIZE)
    assert "ShmemHugePages: 0 kB" not in " ".join(node.read("/proc/meminfo").split())
    yield FILE
    for each in node.lab:
        each.errand(f"echo never >{SETTING}; rm -f {FILE}")


def test_every_store_to_a_mapping_reaches_its_file_under_mvx(node, huge_file):
    node.run(*mvx.protected(f"{PROGRAMS}/programs/huge_mapper", huge_file, timeout=60))
    assert node.read(huge_file, text=False).count(2) == SIZE


def test_two_pages_of_a_shared_huge_page_go_away_together(node, huge_file):
    cases = programs.install(node.lab, programs.build("cases", programs.CASES, "-g"))
    node.run(*programs.switching(cases, "store_across_pages", huge_file, options=["--rate", "0"]))
    assert node.read(huge_file, text=False)[4091:4101] == b"\1" + b"\xff" * 8 + b"\1"
