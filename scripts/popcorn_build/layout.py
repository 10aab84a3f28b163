# SPDX-License-Identifier: GPL-2.0
"""The rules that the module's folders and includes keep to.

A unit is x.c and x.h together. Includes name a file from the module's root.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path, PurePosixPath

MAX_FILES = 30
# A part includes only itself and parts of a lower rank.
RANKS = {
    "link": 0,
    "core": 1,
    "syscall": 2,
    "mvx": 3,
    "switch": 3,
    "isolate": 3,
    "control": 4,
    "main.c": 5,
    "kunit": 6,
}
# The headers for user space, which are included as <uapi/...>.
UAPI = "include"
OPPOSITE_ROLES = ({"mvx/leader", "mvx/follower"}, {"switch/home", "switch/shadow"})
KNOW_CALL_NUMBERS = ("syscall", "kunit")
HANDLERS = "mvx/calls"
MAX_CALL_NUMBERS = 30

INCLUDE = re.compile(r'^\s*#\s*include\s*"([^"]+)"', re.MULTILINE)

Sources = Mapping[PurePosixPath, str]


def includes(sources: Sources) -> Iterator[tuple[PurePosixPath, PurePosixPath]]:
    for path, text in sources.items():
        yield from ((path, PurePosixPath(name)) for name in INCLUDE.findall(text))


def crowded_folders(paths: list[PurePosixPath]) -> Iterator[str]:
    for folder, count in Counter(path.parent for path in paths).items():
        if count > MAX_FILES:
            yield f"{folder}/: {count} files, and a folder may have {MAX_FILES}"


def unknown_parts(sources: Sources) -> Iterator[str]:
    for part in sorted({path.parts[0] for path in sources} - {*RANKS, UAPI}):
        yield f"{part}: not one of the module's parts"


def wrong_includes(sources: Sources) -> Iterator[str]:
    for path, included in includes(sources):
        ours, theirs = path.parts[0], included.parts[0]
        if included not in sources:
            yield f"{path}: includes {included}, which is no path from the module's root"
        elif ours != theirs and RANKS.get(ours, -1) <= RANKS.get(theirs, -1):
            yield f"{path}: includes {included}, but {ours} may not depend on {theirs}"
        elif {"/".join(p.parts[:2]) for p in (path, included)} in OPPOSITE_ROLES:
            yield f"{path}: includes {included}, which is the other role's"


def cycles(sources: Sources) -> Iterator[str]:
    graph: dict[str, set[str]] = {}
    for path, included in includes(sources):
        unit, needed = str(path.with_suffix("")), str(included.with_suffix(""))
        if unit != needed:
            graph.setdefault(unit, set()).add(needed)
    try:
        TopologicalSorter({unit: sorted(needs) for unit, needs in graph.items()}).prepare()
    except CycleError as error:
        yield "a cycle of includes: " + " -> ".join(reversed(error.args[1]))


def call_numbers(sources: Sources) -> Iterator[str]:
    in_handlers = 0
    for path, text in sources.items():
        count = text.count("__NR_")
        if path.is_relative_to(HANDLERS):
            in_handlers += count
        elif count and path.parts[0] not in KNOW_CALL_NUMBERS:
            yield f"{path}: names a call's number; put what the call is in its row"
    if in_handlers > MAX_CALL_NUMBERS:
        yield f"{HANDLERS}/: {in_handlers} call numbers, and it may have {MAX_CALL_NUMBERS}"


def problems(root: Path) -> list[str]:
    paths = sorted(PurePosixPath(p.relative_to(root)) for p in root.rglob("*") if p.is_file())
    sources = {path: (root / path).read_text() for path in paths if path.suffix in (".c", ".h")}
    return [
        *crowded_folders(paths),
        *unknown_parts(sources),
        *wrong_includes(sources),
        *cycles(sources),
        *call_numbers(sources),
    ]
