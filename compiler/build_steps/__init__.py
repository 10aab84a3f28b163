# SPDX-License-Identifier: GPL-2.0
"""Building popcorn-clang itself. Every product is cached by its inputs."""
