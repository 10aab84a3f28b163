# SPDX-License-Identifier: GPL-2.0
"""The folder that popcorn-clang runs from. It holds no path, and can be moved."""

import re
import shutil
from pathlib import Path

from popcorn_build import cache, debian, files, isa, steps
from popcorn_clang import target

from . import musl, passes, runtime
from .common import RUNTIME, TOP

# The headers that belong to the compiler, and that musl does not have.
CLANG_HEADERS = ("stdatomic.h", "stdckdint.h")


def _version() -> str:
    header = (TOP / "kernel/popcorn/include/uapi/linux/popcorn.h").read_text()
    (version,) = re.findall(r'#define POPCORN_VERSION\s+"(.*)"', header)
    return str(version)


def _parts() -> list[tuple[Path, str]]:
    """Each file or tree, and where it goes."""
    libc, tools = musl.build(), passes.build()
    ours = runtime.build(libc)
    arm64 = debian.Archive(isa.ARM64)
    linux = arm64.binary("linux-libc-dev").tree() / "usr/include"
    clang = Path(target.LLVM_BIN).parent / "lib/clang/19/include"
    parts = [
        *((linux / name, f"include/{name}") for name in ("linux", "asm-generic")),
        (linux / isa.ARM64.triplet / "asm", "include/asm"),
        (libc / "include", "include"),
        *((clang / name, f"include/{name}") for name in CLANG_HEADERS),
        # BSD's lists, which programs expect and musl lacks.
        (
            arm64.binary("libc6-dev").tree() / f"usr/include/{isa.ARM64.triplet}/sys/queue.h",
            "include/sys/queue.h",
        ),
        (RUNTIME / "include/migrate.h", "include/migrate.h"),
        (libc / "libc.a", "libc.a"),
        *((ours / name, name) for name in runtime.ARCHIVES.values()),
        *((path, path.name) for path in tools),
        (TOP / "compiler/popcorn-clang", "popcorn-clang"),
    ]
    for path in sorted((TOP / "compiler/popcorn_clang").glob("*.py")):
        parts.append((path, f"popcorn_clang/{path.name}"))
    for suffix, machine in target.ISAS.items():
        which = isa.named(machine)
        gcc = debian.Archive(which).binary("libgcc-12-dev").tree()
        parts.append((gcc / f"usr/lib/gcc/{which.triplet}/12/libgcc.a", f"{suffix}/libgcc.a"))
        parts.append((ours / f"{suffix}.o", f"{suffix}/native.o"))
    return parts


def assemble(home: Path) -> None:
    parts, version = _parts(), _version()
    stamp = cache.key(version, *(path if path.is_file() else str(path) for path, _ in parts))
    if (home / "stamp").exists() and (home / "stamp").read_text() == stamp:
        return
    shutil.rmtree(home, ignore_errors=True)
    for source, name in parts:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, home / name, dirs_exist_ok=True)
        else:
            shutil.copy(source, home / name)
    # It would tell a program which features of ARM64 it can use.
    (home / "include/asm/hwcap.h").unlink()
    compile_all = ["/usr/bin/python3", "-m", "compileall", "-q", "-s", str(home)]
    steps.run([*compile_all, "--invalidation-mode=checked-hash", home / "popcorn_clang"])
    files.write(home / "version", version + "\n")
    files.write(home / "stamp", stamp)
