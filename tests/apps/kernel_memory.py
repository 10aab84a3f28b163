# SPDX-License-Identifier: GPL-2.0
"""How much memory a node's kernel holds."""

import re

from harness import wait_until

PAGE_KIB = 4
# It has the device open, and its own descriptor.
POPCORND_USERS = 2
# All else is the kernel's, whichever allocator it came from. Files in tmpfs count as Cached.
NOT_THE_KERNELS = ("MemFree", "AnonPages", "Cached", "Buffers", "SReclaimable")


def kibibytes(node):
    text = node.errand("cat", "/proc/meminfo", "/proc/zoneinfo").stdout
    sizes = {name: int(size) for name, size in re.findall(r"^(\w+): +(\d+) kB$", text, re.M)}
    # Free pages on a CPU's own list are missing from MemFree.
    spare = sum(map(int, re.findall(r"^ +count: +(\d+)$", text, re.M))) * PAGE_KIB
    return sizes["MemTotal"] - sum(sizes[name] for name in NOT_THE_KERNELS) - spare


def module_users(node):
    """Each protected task and each held socket pins the module."""
    return int(node.read("/sys/module/popcorn/refcnt"))


def idle_module_users(node):
    """The processes of the test before may still be on their way out."""
    wait_until(lambda: module_users(node) == POPCORND_USERS, "only popcornd to use the module")
    return POPCORND_USERS
