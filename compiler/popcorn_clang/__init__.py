# SPDX-License-Identifier: GPL-2.0
"""popcorn-clang: the driver."""
