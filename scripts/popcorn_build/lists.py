# SPDX-License-Identifier: GPL-2.0
"""The checkout, and the lists of packages that its parts keep."""

from pathlib import Path

from .isa import Isa

TOP = Path(__file__).resolve().parents[2]


def parse(text: str, isa: Isa) -> list[str]:
    """One name a line. "NAME [amd64]" holds for that architecture alone; "#" starts a comment."""
    rows = [line.partition("#")[0].split() for line in text.splitlines()]
    return [row[0] for row in rows if row and row[1:] in ([], [f"[{isa.debian}]"])]


def gather(name: str, isa: Isa) -> list[str]:
    """The packages in every file called NAME, one or two directories down."""
    paths = [*TOP.glob(f"*/{name}"), *TOP.glob(f"*/*/{name}")]
    return sorted({package for path in paths for package in parse(path.read_text(), isa)})
