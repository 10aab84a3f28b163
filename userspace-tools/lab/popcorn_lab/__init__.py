# SPDX-License-Identifier: GPL-2.0
"""popcorn-lab: ARM64 and x86-64 nodes in QEMU."""

# The same as POPCORN_VERSION in <linux/popcorn.h>.
VERSION = "0.1.0"
