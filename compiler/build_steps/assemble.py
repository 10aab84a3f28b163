# SPDX-License-Identifier: GPL-2.0
"""The folder that popcorn-clang runs from. It holds no path, and can be moved."""

import json
import re
import shutil
from pathlib import Path

from popcorn_build import cache, debian, files, isa, steps
from popcorn_clang import inputs, target, tools

from . import borrowed, headers, musl, passes, runtime
from .common import TOP


def _version() -> str:
    header = (TOP / "kernel/popcorn/include/uapi/linux/popcorn.h").read_text()
    (version,) = re.findall(r'#define POPCORN_VERSION\s+"(.*)"', header)
    return str(version)


def _parts() -> list[tuple[Path, str]]:
    """Each file or tree, and where it goes."""
    programs, libc, others = passes.build(), musl.build(), borrowed.build()
    ours = runtime.build(libc)
    parts = [
        (headers.build(), "include"),
        (others / "include", "include"),
        (libc / "libc.a", "libc.a"),
        (others / "libborrowed.a", "libborrowed.a"),
        *((ours / name, name) for name in runtime.ARCHIVES.values()),
        *((path, path.name) for path in programs),
        (TOP / "compiler/popcorn-clang", "popcorn-clang"),
    ]
    for pattern in ("popcorn_clang/*.py", "share/*.*"):
        for path in sorted((TOP / "compiler").glob(pattern)):
            parts.append((path, f"{path.parent.name}/{path.name}"))
    for suffix, machine in target.ISAS.items():
        which = isa.named(machine)
        gcc = debian.Archive(which).binary("libgcc-12-dev").tree()
        parts.append((gcc / f"usr/lib/gcc/{which.triplet}/12/libgcc.a", f"{suffix}/libgcc.a"))
        parts.append((ours / f"{suffix}.o", f"{suffix}/native.o"))
    return parts


def _add_tools(home: Path) -> None:
    for name in tools.OF_LLVM:
        files.symlink(home / "tools" / name, f"{target.LLVM_BIN}/llvm-{name}")
    for name in ("popcorn-clang", *tools.OURS):
        files.symlink(home / "tools" / name, "../popcorn-clang")
    # For build systems that look for a library's file.
    for name in inputs.PARTS_OF_LIBC:
        files.write(home / f"lib/lib{name}.a", inputs.ARCHIVE)


def assemble(home: Path) -> None:
    parts, version = _parts(), _version()
    contents = (path if path.is_file() else str(path) for path, _ in parts)
    stamp = cache.key(version, Path(__file__), *contents)
    if (home / "stamp").exists() and (home / "stamp").read_text() == stamp:
        return
    shutil.rmtree(home, ignore_errors=True)
    for source, name in parts:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, home / name, dirs_exist_ok=True)
        else:
            shutil.copy(source, home / name)
    _add_tools(home)
    compile_all = ["/usr/bin/python3", "-m", "compileall", "-q", "-s", str(home)]
    steps.run([*compile_all, "--invalidation-mode=checked-hash", home / "popcorn_clang"])
    # For the notices of a package.
    files.write(home / "sources.json", json.dumps([musl.package(), *borrowed.packages()]))
    files.write(home / "version", version + "\n")
    files.write(home / "stamp", stamp)
