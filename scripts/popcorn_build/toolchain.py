# SPDX-License-Identifier: GPL-2.0
"""A C compiler for each ISA that sees Debian 12's headers and libraries, and not the host's."""

import shlex
from pathlib import Path

from . import cache, debian, files, lists
from .isa import Isa
from .steps import run

# Paths in the checkout count as relative, so that checkouts share objects. ccache goes by the
# preprocessor's output, as its direct mode would miss a new header that hides an old one.
SCRIPT = """\
#!/bin/sh
top=$(CDPATH= cd -P "${{0%/*}}/../.." && pwd)
export CCACHE_DIR={cache} CCACHE_MAXSIZE=500M CCACHE_BASEDIR="$top"
export CCACHE_NODIRECT=1 CCACHE_NODEPEND=1 CCACHE_SLOPPINESS=
exec ccache {gcc} -fdebug-prefix-map="$top"=. "$@"
"""


def sysroot(isa: Isa) -> Path:
    packages = debian.Archive(isa).closure(lists.gather("sysroot-packages.txt", isa))
    key = cache.key(*(package.stem for package in packages))
    return cache.entry(f"sysroots/{isa.name}-{key}", lambda into: debian.unpack(packages, into))


def install(isa: Isa, directory: Path) -> None:
    """Make DIRECTORY/sysroot, and the compiler DIRECTORY/cc."""
    root = sysroot(isa)
    gcc = f"{isa.triplet}-gcc"
    builtin = run([gcc, "-print-file-name=include"]).strip()
    libraries = f"{root}/usr/lib/{isa.triplet}"
    # Debian's cross compilers look in /usr/TRIPLET before the sysroot, unless told otherwise.
    command = [gcc, f"--sysroot={root}", "-nostdinc", f"-B{libraries}", f"-L{libraries}"]
    for headers in (builtin, f"{root}/usr/include/{isa.triplet}", f"{root}/usr/include"):
        command += ["-idirafter", headers]
    files.symlink(directory / "sysroot", root)
    objects = shlex.quote(str(cache.root() / "ccache"))
    files.write(directory / "cc", SCRIPT.format(cache=objects, gcc=shlex.join(command)), 0o755)
