# SPDX-License-Identifier: GPL-2.0
"""Running commands, and telling the user what is going on."""

import contextlib
import shlex
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

PROGRESS_SECONDS = 15


class Error(Exception):
    """A failure that the user can act on; it is shown without a traceback."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextlib.contextmanager
def step(title: str, detail: Callable[[], str] = str) -> Iterator[None]:
    """Announce a step, and keep showing that it is alive."""
    done = threading.Event()
    start = time.monotonic()

    def tick() -> None:
        while not done.wait(PROGRESS_SECONDS):
            say(f"    {title}: {time.monotonic() - start:.0f} s {detail()}".rstrip())

    say(f"==> {title}")
    ticker = threading.Thread(target=tick, daemon=True)
    ticker.start()
    try:
        yield
    finally:
        done.set()
        ticker.join()


def run(
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    show_warnings: bool = False,
) -> str:
    """Return the command's output, or raise an Error that quotes its complaints."""
    words = [str(word) for word in command]
    try:
        result = subprocess.run(
            words,
            cwd=cwd,
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError as error:
        raise Error(f"{error.filename} is missing; run 'make setup'") from None
    if result.returncode:
        lines = (result.stdout + result.stderr).splitlines()[-40:]
        raise Error("\n".join([f"'{shlex.join(words)}' failed:", *lines]))
    if show_warnings and result.stderr:
        say(result.stderr.rstrip())
    return result.stdout
