# SPDX-License-Identifier: GPL-2.0
"""What makes links quick: the cache, dropping dead code, and the host's binary alone."""

import contextlib
import os
import pty
import subprocess
import time

import pytest

from compiler.tools import HOME, LLVM, SUFFIXES, binary, cc, run, status, symbols
from popcorn_clang import target

# How long a link shows nothing.
QUIET_SECONDS = 2
MAIN = "int answer(void);\nint main(void) { return answer(); }\n"


@pytest.fixture
def link(tmp_path):
    """Links main.c and an answer() with a cache of its own. Returns the bytes of the program."""
    (tmp_path / "main.c").write_text(MAIN)

    def link(answer, *options):
        (tmp_path / "answer.c").write_text(f"int answer(void) {{ return {answer}; }}\n")
        environment = {**os.environ, "POPCORN_CACHE": str(tmp_path / "cache")}
        cc("-O2", *options, "main.c", "answer.c", "-o", "app", cwd=tmp_path, env=environment)
        assert run(tmp_path / "app", check=False).returncode == answer
        return (tmp_path / "app").read_bytes()

    return link


def entries(folder):
    """An entry that is written again is a new file."""
    return {(path, path.stat().st_ino) for path in folder.glob("cache/links/llvmcache-*")}


def test_the_cache_spares_work_and_never_changes_the_result(link, tmp_path):
    first, filled = link(1), entries(tmp_path)
    assert link(1) == first and entries(tmp_path) == filled

    # main() has answer() inlined, so it must not come from the cache.
    changed = link(2)
    assert 0 < len(entries(tmp_path) - filled) < len(filled) / 4
    assert link(2, "-fno-popcorn-cache", "-flto-jobs=3") == changed

    for path, _ in entries(tmp_path):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 1
        path.write_bytes(data)
    assert link(1) == first


def test_a_cache_that_others_can_write_is_not_used(link, tmp_path):
    (tmp_path / "cache/links").mkdir(parents=True)
    (tmp_path / "cache/links").chmod(0o777)
    link(3, "-fpopcorn-host-only")
    assert not entries(tmp_path)


def test_host_only_leaves_no_stale_pair(tmp_path):
    (tmp_path / "app.c").write_text("int main(void) { return ANSWER; }\n")
    cc("-DANSWER=1", "app.c", "-o", "app", cwd=tmp_path)
    cc("-DANSWER=2", "-fpopcorn-host-only", "app.c", "-o", "app", cwd=tmp_path)
    assert run(tmp_path / "app", check=False).returncode == 2
    assert {path.name for path in tmp_path.iterdir()} == {"app", "app.c"}
    refused = cc("--extract", "app", "out", cwd=tmp_path, check=False)
    assert refused.returncode == 1 and "-fpopcorn-host-only" in refused.stderr


def test_what_is_unreachable_is_dropped_with_its_needs(tmp_path):
    text = "int missing(void);\nint unused(void) { return missing(); }\nint main(void) { }\n"
    (tmp_path / "app.c").write_text(text)
    cc("app.c", "-o", "app", cwd=tmp_path)
    for suffix in SUFFIXES:
        assert "unused" not in symbols(binary(tmp_path / "app", suffix))


def test_what_only_the_whole_program_knows_reaches_each_file(tmp_path):
    """A thread-local's place, a function's one address, a variadic's type, a weak definition."""
    (tmp_path / "a.c").write_text(
        """
        #include <stdarg.h>
        _Thread_local int zero, five = 5;
        __attribute__((weak)) int chosen(void) { return 100; }
        int pick(int n, ...) { va_list v; va_start(v, n); return va_arg(v, int) + chosen(); }
        void *address(void) { return pick; }"""
    )
    (tmp_path / "b.c").write_text(
        """
        extern _Thread_local int zero, five;
        _Thread_local int seven = 7;
        int pick(), absent(void) __attribute__((weak));
        void *address(void);
        int chosen(void) { return 20; }
        int main(void) { return address() != pick || absent ? 1 : pick(0, zero + five + seven); }"""
    )
    cc("-w", "a.c", "b.c", "-o", "app", cwd=tmp_path)
    assert status(tmp_path / "app") == 32


def test_objects_of_release_0_1_still_link(tmp_path):
    (tmp_path / "main.c").write_text(MAIN)
    (tmp_path / "old.c").write_text(
        "volatile double x = 17;\nint answer(void) { return __builtin_fmod(x, 10); }\n"
    )
    old = [*target.DEFAULT_FLAGS, *target.FORCED_FLAGS, "-flto=full", "-funified-lto", "-w"]
    run(LLVM / "clang", *old, "-O2", "-fno-math-errno", "-c", "old.c", cwd=tmp_path)
    cc("-O2", "main.c", "old.o", "-o", "app", cwd=tmp_path)
    assert status(tmp_path / "app") == 7


@pytest.mark.parametrize("on_terminal", [True, pytest.param(False, marks=pytest.mark.full)])
def test_a_long_link_shows_progress_on_a_terminal_alone(on_terminal, tmp_path):
    """The link takes long because it has to wait for its input."""
    (tmp_path / "app.c").write_text("int main(void) { }\n")
    cc("-c", "app.c", cwd=tmp_path)
    os.mkfifo(tmp_path / "slow.o")
    command = [HOME / "popcorn-lower", "--output=.", "--isa=aarch64", "--quick", "whole:slow.o"]
    command += [f"needed:{HOME}/lib{name}.a" for name in ("runtime", "c")]
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    with subprocess.Popen(command, cwd=tmp_path, stderr=writer, env={"TERM": "xterm"}) as link:
        os.close(writer)
        with open(tmp_path / "slow.o", "wb") as slow:
            time.sleep(QUIET_SECONDS)
            slow.write((tmp_path / "app.o").read_bytes())
        shown = b""
        # A terminal ends with an error, and a pipe with no bytes.
        with contextlib.suppress(OSError), open(reader, "rb", buffering=0) as output:
            while part := output.read(4096):
                shown += part
    assert link.returncode == 0
    if on_terminal:
        assert b"\rpopcorn-clang: generating code 1/" in shown and shown.endswith(b"\r\x1b[K")
    else:
        assert not shown
