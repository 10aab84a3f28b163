# SPDX-License-Identifier: GPL-2.0
"""What a developer waits for: links with an empty cache, and builds after a change."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from compiler.recipes import ports
from compiler.tools import CC, LLVM

HELLO = '#include <stdio.h>\nint main(int n) { printf("hello %d\\n", n + ROUND); }\n'
# A message in a file of middling size, which each change makes longer.
REDIS_FILE, REDIS_TEXT = "src/t_string.c", "offset is out of range"


def cost(command, folder, **settings):
    """Wall and CPU seconds, and the memory of the largest process. FOLDER has the link cache."""
    environment = {"PATH": f"{CC.parent}:{os.defpath}", "POPCORN_CACHE": f"{folder}/cache"}
    start = time.monotonic()
    with tempfile.TemporaryFile() as log:
        arguments = {"cwd": folder, "env": environment | settings, "stdout": log, "stderr": log}
        with subprocess.Popen(command, **arguments) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        assert process.returncode == 0, (command, log.read()[-3000:])
    return {
        "wall_s": round(time.monotonic() - start, 1),
        "cpu_s": round(usage.ru_utime + usage.ru_stime, 1),
        "largest_process_mib": usage.ru_maxrss // 1024,
    }


def small_program(name, text, folder, *options):
    """The second time, the program has changed."""
    folder.mkdir()
    (folder / "app.c").write_text(text)
    for number, when in enumerate(("the first time", "the second time"), 1):
        command = [CC, "-w", "-O2", f"-DROUND={number}", "app.c", *options]
        yield f"{name}, {when}", cost(command, folder)


def redis(scratch):
    (recipe,) = ports.load("redis").steps

    def make(tree, compiler, flags=""):
        return cost(["sh", "-ec", f"{recipe} {flags}"], tree, CC=compiler)

    def after_a_change(tree, *how):
        text = (tree / REDIS_FILE).read_text()
        assert REDIS_TEXT in text
        (tree / REDIS_FILE).write_text(text.replace(REDIS_TEXT, REDIS_TEXT + "!"))
        return make(tree, *how)

    ours, stock = (ports.unpack(ports.source_tree("redis"), scratch / name) for name in "ab")
    # Everything but the link, which "true" stands in for.
    make(ours, CC.name, "-j2 REDIS_LD=true")
    yield "Redis's link, the first time", make(ours, CC.name)
    yield "Redis after a change to one file", after_a_change(ours, CC.name)

    # In LDFLAGS, Redis would compile everything again.
    host_only = CC.name, f"REDIS_LD='{CC.name} -fpopcorn-host-only'"
    yield "the same with -fpopcorn-host-only, the first time", after_a_change(ours, *host_only)
    yield "the same with -fpopcorn-host-only", after_a_change(ours, *host_only)

    make(stock, f"{LLVM}/clang", "-j2")
    yield "the same with clang", after_a_change(stock, f"{LLVM}/clang")


def costs():
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        return {
            **dict(small_program("hello world", HELLO, scratch / "hello")),
            **dict(redis(scratch)),
        }
