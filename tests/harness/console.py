# SPDX-License-Identifier: GPL-2.0
"""Finding the kernel's complaints in a console log."""

import re

COMPLAINT = re.compile(
    r"\[ *\d+\.\d+\] (?:\[ *[TC]\d+\] )?(?:"
    r"-+\[ cut here \]-+|WARNING: |BUG[: ]|kernel BUG |Oops|Internal error: |Kernel panic"
    r"|Unable to handle kernel |general protection fault|UBSAN: |unreferenced object "
    r"|watchdog: BUG|(?:rcu: )?INFO: (?:task .* blocked|rcu_\w+ .*stall|trying to register)"
    r"|unregister_netdevice: waiting|refcount_t: |list_\w+ corruption"
    r")"
)
REPORT_LINES = 70


def complaint(text):
    """The first warning, oops or BUG in TEXT with the lines that follow it, or None."""
    found = COMPLAINT.search(text)
    return found and "\n".join(text[found.start() :].splitlines()[:REPORT_LINES])
