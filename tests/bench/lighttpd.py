# SPDX-License-Identifier: GPL-2.0
"""Debian's lighttpd: plain, under strace, and under each MVX policy."""

import sys

from . import measure, mvx, servers

# For other benchmarks of the same server.
PAGE = servers.page(measure.PAGE)
CONFIG = servers.LIGHTTPD.format(home="/tmp/www", port=80)

if __name__ == "__main__":
    mvx.guarded(["lighttpd", *sys.argv[1:]])
