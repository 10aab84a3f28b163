# SPDX-License-Identifier: GPL-2.0
"""What a protected program must not leave behind."""

from apps import kernel_memory
from harness import wait_until

KMEMLEAK = "/sys/kernel/debug/kmemleak"
SURVIVORS = "grep -sxE 'role: (leader|follower|home|shadow)' /proc/[0-9]*/popcorn/status; true"


def users(nodes):
    return [kernel_memory.module_users(node) for node in nodes]


def wait_clean(nodes, before):
    """No variant or shadow is left, and no task or socket that pins the module."""
    for node, count in zip(nodes, before, strict=False):
        wait_until(lambda n=node: not n.errand(SURVIVORS).stdout, f"the processes on {node} to end")
        wait_until(
            lambda n=node, c=count: kernel_memory.module_users(n) <= c,
            f"the module on {node} to be let go",
            timeout=120,
        )


def assert_no_lost_memory(nodes):
    """Only the debug kernels have kmemleak. It reports what two scans in a row cannot reach."""
    script = "[ ! -d /sys/module/kmemleak ] || { echo scan >$0 && echo scan >$0 && cat $0; }"
    for scan in [node.spawn("sh", "-c", script, KMEMLEAK) for node in nodes]:
        assert scan.wait(900) == 0, scan.errors
        assert not scan.output, scan.output
