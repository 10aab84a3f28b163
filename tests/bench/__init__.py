# SPDX-License-Identifier: GPL-2.0
"""Benchmarks. Each compares ways of running one load, through compare.py."""
