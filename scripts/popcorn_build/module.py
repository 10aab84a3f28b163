# SPDX-License-Identifier: GPL-2.0
"""Building popcorn.ko outside the source tree."""

import subprocess
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from . import cache, files, kernel
from .isa import Isa
from .lists import TOP
from .steps import Error

SOURCE = TOP / "kernel/popcorn"


def lock(objects: Path) -> AbstractContextManager[None]:
    return cache.lock(f"module-{cache.key(str(objects.resolve()))}")


def mirror(source: Path, into: Path) -> None:
    """Kbuild 6.12 writes objects beside their sources, so it is given links to them."""
    for path in into.rglob("*"):
        if path.is_symlink() and not path.exists():
            path.unlink()
    for path in source.rglob("*"):
        if path.is_file():
            files.symlink(into / path.relative_to(source), path)


def make_command(
    isa: Isa, headers: Path, source: Path, objects: Path, symbols: Sequence[str]
) -> list[str]:
    """SYMBOLS, as "CONFIG_X=y", become variables of Kbuild and macros of C."""
    mirror(source, objects)
    macros = [f"-D{symbol.removesuffix('=y')}=1" for symbol in symbols if symbol.endswith("=y")]
    command = kernel.make_command(isa, headers.resolve())
    return [*command, f"M={objects.resolve()}", *symbols, f"KCPPFLAGS={' '.join(macros)}"]


def build(isa: Isa, headers: Path, objects: Path, symbols: Sequence[str]) -> None:
    with lock(objects):
        command = [*make_command(isa, headers, SOURCE, objects, symbols), "modules"]
        if subprocess.run(command, env=kernel.make_environment(), check=False).returncode:
            raise Error(f"popcorn.ko does not build for {isa.name}")
