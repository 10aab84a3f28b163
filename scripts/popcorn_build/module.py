# SPDX-License-Identifier: GPL-2.0
"""Building popcorn.ko outside the source tree."""

import contextlib
import json
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import cache, files, kernel
from .isa import Isa
from .lists import TOP
from .steps import Error, run

SOURCE = TOP / "kernel/popcorn"
RESULTS_KEPT = 24
# What others read of a build. The last has the compiler's flags, for code that shares a header.
PRODUCTS = ("*.ko", "Module.symvers", ".main.o.cmd")
# Stands for the directory of the objects in a cached result, which is for any checkout.
OBJECTS = b"@OBJECTS@"
RECORD = "inputs.json"
CHANGED = f"{SOURCE} changed while it was being compiled; run 'make' again"


def lock(objects: Path) -> contextlib.AbstractContextManager[None]:
    return cache.lock(f"module-{cache.key(str(objects.resolve()))}")


def mirror(source: Path, into: Path) -> None:
    """Kbuild 6.12 writes objects beside their sources, so it is given links to them."""
    for path in into.rglob("*"):
        if path.is_symlink() and not path.exists():
            path.unlink()
    for path in source.rglob("*"):
        if path.is_file():
            files.symlink(into / path.relative_to(source), path)


def _versions(source: Path) -> dict[str, int]:
    """Unlike the time of a file's modification, that of its inode's change cannot be set back."""
    paths = sorted(path for path in source.rglob("*") if path.is_file())
    return {str(path.relative_to(source)): path.stat().st_ctime_ns for path in paths}


def _setting(isa: Isa, headers: Path, symbols: Sequence[str]) -> str:
    """All that a build depends on, but for the sources."""
    tools = (run([f"{isa.triplet}-{tool}", "--version"]) for tool in ("gcc", "ld"))
    scripts = Path(__file__), Path(kernel.__file__)
    return cache.key(str(headers.resolve()), *tools, *symbols, *scripts)


def drop_stale_objects(source: Path, objects: Path, setting: str) -> None:
    """Kbuild would miss a file that changed and yet looks old, as after "mv" or "cp -p"."""
    record, now = objects / RECORD, _versions(source)
    old_setting, before = json.loads(record.read_text()) if record.exists() else ("", {})
    built = list(objects.rglob("*.o"))
    newest = max((path.stat().st_mtime_ns for path in built), default=0)
    changed = (source / name for name in now if before.get(name) != now[name])
    if old_setting != setting or any(path.stat().st_mtime_ns <= newest for path in changed):
        for path in built:
            path.unlink()
    files.write(record, json.dumps([setting, now]))


def make_command(
    isa: Isa, headers: Path, source: Path, objects: Path, symbols: Sequence[str]
) -> list[str]:
    """SYMBOLS, as "CONFIG_X=y", become variables of Kbuild and macros of C."""
    mirror(source, objects)
    drop_stale_objects(source, objects, _setting(isa, headers, symbols))
    macros = [f"-D{symbol.removesuffix('=y')}=1" for symbol in symbols if symbol.endswith("=y")]
    command = kernel.make_command(isa, headers.resolve())
    command += [f"M={objects.resolve()}", f"KCFLAGS=-ffile-prefix-map={objects.resolve()}/="]
    return [*command, *symbols, f"KCPPFLAGS={' '.join(macros)}"]


def _compile(isa: Isa, headers: Path, objects: Path, symbols: Sequence[str]) -> None:
    command = [*make_command(isa, headers, SOURCE, objects, symbols), "modules"]
    if subprocess.run(command, env=kernel.make_environment(), check=False).returncode:
        raise Error(f"popcorn.ko does not build for {isa.name}")


def build(isa: Isa, headers: Path, objects: Path, symbols: Sequence[str]) -> None:
    """For any kernel's HEADERS."""
    with lock(objects):
        _compile(isa, headers, objects, symbols)


def key(isa: Isa, headers: Path, symbols: Sequence[str]) -> str:
    """Of all that a build depends on. HEADERS are a cached kernel's, so their path has its key."""
    sources = (part for name in _versions(SOURCE) for part in (name, SOURCE / name))
    return cache.key(_setting(isa, headers, symbols), *sources)


@contextlib.contextmanager
def steady_sources(objects: Path) -> Iterator[None]:
    """Fail if a source changes during the block, as nobody knows which version was compiled."""
    before = _versions(SOURCE)
    try:
        yield
    finally:
        if changed := _versions(SOURCE) != before:
            (objects / RECORD).unlink(missing_ok=True)
    if changed:
        raise Error(CHANGED)


def _products(directory: Path) -> list[Path]:
    return [path.relative_to(directory) for name in PRODUCTS for path in directory.rglob(name)]


def _copy_products(source: Path, into: Path, old: bytes, new: bytes) -> None:
    for name in _products(source):
        data = (source / name).read_bytes()
        files.write(into / name, data if name.suffix == ".ko" else data.replace(old, new))


def build_cached(isa: Isa, headers: Path, objects: Path, symbols: Sequence[str]) -> None:
    """As build(), but take the result from the cache if any checkout has built the same."""
    wanted, here = key(isa, headers, symbols), bytes(objects.resolve())
    shelf = f"modules/{isa.name}"

    def fill(into: Path) -> None:
        # They may be another result's, and newer than the objects.
        for name in _products(objects):
            (objects / name).unlink()
        with steady_sources(objects):
            if key(isa, headers, symbols) != wanted:
                raise Error(CHANGED)
            _compile(isa, headers, objects, symbols)
        _copy_products(objects, into, here, OBJECTS)

    with lock(objects):
        mirror(SOURCE, objects)
        result = cache.entry(f"{shelf}/{wanted}", fill)
        result.touch()
        for name in {*_products(objects)} - {*_products(result)}:
            (objects / name).unlink()
        _copy_products(result, objects, OBJECTS, here)
    cache.prune(shelf, RESULTS_KEPT)
