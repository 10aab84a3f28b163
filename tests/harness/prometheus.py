# SPDX-License-Identifier: GPL-2.0
"""Debian's promtool. Its package is only unpacked, since installing it would start a server."""

from pathlib import Path

from popcorn_build import debian, isa

from .lab import TOP, run

RULES = TOP / "userspace-tools/packaging/prometheus/alerts.yml"


def promtool(*arguments: str | Path, input: str = "") -> None:
    __tracebackhide__ = True
    tree = debian.Archive(isa.host()).binary("prometheus").tree()
    run([tree / "usr/bin/promtool", *arguments], input=input)
