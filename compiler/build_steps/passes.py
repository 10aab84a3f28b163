# SPDX-License-Identifier: GPL-2.0
"""The LLVM passes: a plugin for clang and opt, and popcorn-lower."""

import re
from pathlib import Path

from popcorn_build import steps
from popcorn_clang import target

from .common import RUNTIME, TOP, cached, in_parallel

SOURCES = TOP / "compiler/passes"
MAIN = SOURCES / "popcorn-lower.cpp"
LLVM = Path(target.LLVM_BIN).parent
CXX = f"{target.CLANG}++"
FLAGS = ["-std=c++17", "-fno-exceptions", "-fPIC", "-O1", "-DNDEBUG", "-Wall", "-Wextra", "-Werror"]
# libstdc++'s stable_partition uses a function that it has deprecated itself.
FLAGS += ["-Wno-deprecated-declarations"]
INCLUDES = [f"-isystem{LLVM}/include", f"-I{RUNTIME}"]


def _with_headers(path: Path) -> set[Path]:
    names = re.findall(r'^#include "([\w.]+)"', path.read_text(), re.MULTILINE)
    headers = [folder / name for name in names for folder in (SOURCES, RUNTIME)]
    return {path}.union(*(_with_headers(header) for header in headers if header.exists()))


def _compile(source: Path) -> Path:
    def fill(into: Path) -> None:
        with steps.step(f"Compiling {source.relative_to(TOP)}"):
            steps.run([CXX, *FLAGS, *INCLUDES, "-c", source, "-o", into / "object.o"])

    return cached(source.stem, [*FLAGS, *sorted(_with_headers(source))], fill) / "object.o"


def build() -> Path:
    """A folder with passes.so and popcorn-lower."""
    main, *objects = in_parallel(_compile, [MAIN, *sorted(set(SOURCES.glob("*.cpp")) - {MAIN})])

    def fill(into: Path) -> None:
        link = [CXX, f"--ld-path={target.LLD}", *map(str, objects), f"-L{LLVM}/lib", "-lLLVM-19"]
        steps.run([*link, "-shared", "-o", into / "passes.so"])
        steps.run([*link, main, "-o", into / "popcorn-lower"])

    return cached("passes", [main, *objects, Path(__file__)], fill)
