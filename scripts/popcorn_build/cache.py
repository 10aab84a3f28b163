# SPDX-License-Identifier: GPL-2.0
"""$POPCORN_CACHE: downloads and build results, shared by every checkout and lab."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .steps import say


def root() -> Path:
    path = Path(os.environ.get("POPCORN_CACHE") or "~/.cache/popcorn-shield").expanduser()
    path.mkdir(parents=True, exist_ok=True)
    return path.resolve()


def key(*inputs: str | bytes | Path) -> str:
    """A short digest of the inputs. A Path stands for the file's contents."""
    digest = hashlib.sha256()
    for item in inputs:
        data = item.read_bytes() if isinstance(item, Path) else os.fsencode(item)
        digest.update(b"%d:%s" % (len(data), data))
    return digest.hexdigest()[:16]


@contextlib.contextmanager
def lock(name: str) -> Iterator[None]:
    """Exclude other processes and threads. Not re-entrant."""
    path = root() / "locks" / name.replace("/", "-")
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"==> Waiting for another build to finish with {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def entry(name: str, fill: Callable[[Path], object]) -> Path:
    """The directory NAME in the cache, made by fill() if it is not there.

    fill() works in a directory that is renamed when it returns, so an entry is whole or
    absent, and must not hold its own path. NAME should end in a key() of the inputs.
    """
    path = root() / name
    if path.is_dir():
        return path
    with lock(name):
        if not path.is_dir():
            partial = path.with_name(path.name + ".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            try:
                fill(partial)
                partial.rename(path)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return path


def prune(name: str, keep: int) -> None:
    """Remove all but the KEEP most recently touched entries in the directory NAME."""
    entries = [path for path in (root() / name).iterdir() if path.suffix != ".partial"]
    for path in sorted(entries, key=lambda path: path.stat().st_mtime)[:-keep]:
        shutil.rmtree(path.rename(path.with_name(path.name + ".partial")))
