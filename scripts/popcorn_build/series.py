# SPDX-License-Identifier: GPL-2.0
"""Keeping a source tree patched, while rewriting only the files whose contents change."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import files
from .steps import Error, run


def read(directory: Path) -> list[Path]:
    """The patches that DIRECTORY/series names, in order."""
    lines = (directory / "series").read_text().splitlines()
    names = [line.partition("#")[0].strip() for line in lines]
    return [directory / name for name in names if name]


def touched(patches: Sequence[Path]) -> set[str]:
    header = re.compile(r"^(?:--- a|\+\+\+ b)/(\S+)", re.MULTILINE)
    return {name for patch in patches for name in header.findall(patch.read_text())}


def created(patches: Sequence[Path]) -> set[str]:
    header = re.compile(r"^--- /dev/null\n\+\+\+ b/(\S+)", re.MULTILINE)
    return {name for patch in patches for name in header.findall(patch.read_text())}


def apply(patches: Sequence[Path], tree: Path, saved: Path) -> None:
    """Make TREE its original self plus PATCHES, whatever was applied to it before.

    SAVED keeps the original of each file that was ever patched; an empty one stands for a
    file that was not there. If a patch does not apply, TREE is left as it was.
    """
    for name in touched(patches):
        if not (saved / name).exists():
            files.write(saved / name, (tree / name).read_bytes() if (tree / name).exists() else b"")
    originals = {path.relative_to(saved): path for path in saved.rglob("*") if path.is_file()}

    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        for relative, original in originals.items():
            if data := original.read_bytes():
                files.write(scratch / relative, data)
        for patch in patches:
            try:
                run(["patch", "-p1", "--force", "--fuzz=0", "-i", patch], cwd=scratch)
            except Error as error:
                raise Error(f"{error}\n{patch.name} does not fit {tree.name}; refresh it") from None
        for relative in originals:
            if (scratch / relative).exists():
                files.write(tree / relative, (scratch / relative).read_bytes())
            else:
                (tree / relative).unlink(missing_ok=True)
