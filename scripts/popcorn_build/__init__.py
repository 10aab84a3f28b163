# SPDX-License-Identifier: GPL-2.0
"""Build logic for Popcorn Shield. The Makefile and popcorn-lab call it."""
