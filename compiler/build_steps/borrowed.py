# SPDX-License-Identifier: GPL-2.0
"""What glibc has and musl lacks, where Debian has a portable source: argp, obstack and fts."""

import re
from pathlib import Path

from popcorn_build import debian, steps
from popcorn_clang import target

from . import headers, musl
from .common import RUNTIME, archive, cached, in_parallel, source_package

GNULIB_FILES = """
    argp-ba argp-eexst argp-fmtstream argp-fs-xinl argp-help argp-parse argp-pv argp-pvh argp-xinl
    basename-lgpl exitfail getopt getopt1 obstack
"""
# What gnulib's headers expect of a config.h, which a program's will not have.
GNULIB_MACROS = {
    r"#ifndef _GL_INLINE_HEADER_BEGIN\n.*\n#endif\n|_GL_INLINE_HEADER_(BEGIN|END)": "",
    r"_GL_INLINE\b": "extern __inline __attribute__ ((__gnu_inline__))",
    r"_GL_ATTRIBUTE_FORMAT \(\(\w+(.*)\)\)": r"__attribute__ ((__format__ (__printf__\1)))",
    r"_GL_ATTRIBUTE_PURE": "__attribute__ ((__pure__))",
}
FTS_NEEDS = "#include <sys/cdefs.h>\n#include <sys/stat.h>\n#include <sys/types.h>\n"


def packages() -> list[debian.Package]:
    return [source_package("gnulib"), source_package("libnbcompat", newer=True)]


def _without_nbcompat(path: Path) -> str:
    return re.sub(r"#include <nbcompat/.*\n", "", path.read_text())


def build() -> Path:
    """A folder with libborrowed.a and include/."""
    gnulib, netbsd = (package.tree() for package in packages())
    ours = headers.build()

    def fill(into: Path) -> None:
        include, work = into / "include", into / "work"
        include.mkdir()
        work.mkdir()
        for name in ("argp.h", "obstack.h"):
            text = (gnulib / "lib" / name).read_text()
            for pattern, replacement in GNULIB_MACROS.items():
                text = re.sub(pattern, replacement, text)
            (include / name).write_text(text)
        (include / "fts.h").write_text(FTS_NEEDS + _without_nbcompat(netbsd / "nbcompat/fts.h"))
        (work / "fts.c").write_text(_without_nbcompat(netbsd / "__fts13.c"))

        # These call back into programs, as qsort() does, and like it have no points of their own.
        flags = [*musl.flags(), "-std=gnu11", "-w", "-DHAVE_CONFIG_H", f"-I{RUNTIME}/borrowed"]
        flags += [f"-isystem{folder}" for folder in (include, ours)]

        def compile_one(source: Path) -> Path:
            output = work / f"{source.stem}.o"
            command = [target.CLANG, *flags, "-idirafter.", "-c", source.name, "-o", str(output)]
            steps.run(command, cwd=source.parent)
            return output

        sources = [work / "fts.c", *(gnulib / f"lib/{name}.c" for name in GNULIB_FILES.split())]
        with steps.step("Building argp, obstack and fts"):
            archive(into / "libborrowed.a", in_parallel(compile_one, sources))

    settings = sorted((RUNTIME / "borrowed").iterdir())
    names = [gnulib.name, netbsd.name, ours.parent.name]
    return cached("borrowed", [*names, *settings, Path(__file__)], fill)
