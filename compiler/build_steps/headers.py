# SPDX-License-Identifier: GPL-2.0
"""The headers that programs see: musl's, Linux's, clang's and our own."""

import re
import shutil
from pathlib import Path

from popcorn_build import debian, isa
from popcorn_clang import target

from . import musl
from .common import RUNTIME, cached

# The headers that belong to the compiler, and that musl does not have.
CLANG_HEADERS = ("stdatomic.h", "stdckdint.h")

# What programs for glibc count on. Each goes inside its header's guard, at the start.
AS_IN_GLIBC = {
    "features.h": """
#if defined(_GNU_SOURCE) && !defined(_LARGEFILE64_SOURCE)
#define _LARGEFILE64_SOURCE 1
#endif""",
    "libgen.h": "#define basename __xpg_basename",
    "string.h": """
#if defined(_GNU_SOURCE) && !defined(basename)
char *basename(const char *) __asm__("__gnu_basename");
#endif""",
}

# A pattern, and its replacement.
REWRITTEN = {
    # These macros would draw a warning where a program uses them.
    "math.h": (r"(#define is(inf|nan|normal|finite)\(x\)) \(", r"\1 __extension__ ("),
    "sys/socket.h": (r">= (__MHDR_END\(mhdr\) - \(unsigned char \*\)\(cmsg\))", r">= (size_t)(\1)"),
    # A second struct statx would clash with Linux's.
    "sys/stat.h": (r"(?s)#define STATX_TYPE .*?(?=int statx\()", "#include <linux/stat.h>\n"),
}


def packages() -> list[debian.Package]:
    return [debian.Archive(isa.ARM64).binary(name) for name in ("linux-libc-dev", "libc6-dev")]


def build() -> Path:
    """A folder to pass to -isystem."""
    libc = musl.build()
    linux, glibc = (package.tree() / "usr/include" for package in packages())

    def fill(into: Path) -> None:
        include = shutil.copytree(libc / "include", into / "include")
        shutil.copytree(RUNTIME / "include", include, dirs_exist_ok=True)
        for name in ("linux", "asm-generic", f"{isa.ARM64.triplet}/asm"):
            shutil.copytree(linux / name, include / Path(name).name)
        # It would tell a program which features of ARM64 it can use.
        (include / "asm/hwcap.h").unlink()
        for name in CLANG_HEADERS:
            shutil.copy(Path(target.LLVM_BIN).parent / "lib/clang/19/include" / name, include)
        # BSD's lists.
        shutil.copy(glibc / isa.ARM64.triplet / "sys/queue.h", include / "sys")
        for name, addition in AS_IN_GLIBC.items():
            test, guard, rest = (include / name).read_text().split("\n", 2)
            (include / name).write_text("\n".join([test, guard, addition, rest]))
        for name, (pattern, replacement) in REWRITTEN.items():
            (include / name).write_text(re.sub(pattern, replacement, (include / name).read_text()))

    ours = sorted((RUNTIME / "include").rglob("*.h"))
    inputs: list[str | Path] = [libc.name, str(linux), str(glibc), *ours, Path(__file__)]
    return cached("headers", inputs, fill) / "include"
