# SPDX-License-Identifier: GPL-2.0
"""gdb on either binary: natively, or through qemu-user's stub."""

import re
import signal
import subprocess

import pytest

from compiler.tools import HOST, PATIENCE, SUFFIXES, binary, build_text, environment, launcher, run
from harness import wait_until

TEXT = """#include <signal.h>
#include <stdlib.h>
volatile int sink;
struct { const char *name; int size; } shape = { "cube", 3 };
__attribute__((noinline)) void inner(int sig) {
    int numbers[3] = { 11, 22, sig };
    __asm__ volatile("" : : "r"(numbers), "r"(&shape) : "memory");
    sink = shape.size;
}
__attribute__((noinline)) int outer(const void *a, const void *b) {
    raise(SIGWINCH);
    return sink++;
}
int main(void) {
    char pair[2] = "ba";
    signal(SIGWINCH, inner);
    qsort(pair, 2, 1, outer);
    return sink < 0;
}"""


@pytest.fixture(scope="module", params=[pytest.param("-O0", marks=pytest.mark.full), "-O2"])
def program(request, tmp_path_factory):
    return build_text(tmp_path_factory.mktemp("gdb"), TEXT, request.param, "-g")


def debug(program, suffix, line, *commands, unwind=0):
    """Run to the line, and give the commands there."""

    def gdb(*first):
        options = [word for command in [*first, *commands] for word in ("-ex", command)]
        start = ["gdb-multiarch", "-nx", "-batch", *options, binary(program, suffix)]
        return run(*start, env=environment(unwind), cwd=program.parent).stdout

    if suffix == HOST:
        return gdb(f"break app.c:{line}", "run")
    emulator, half = launcher(program, suffix)
    stub = program.with_name(f"stub{line}")

    def listening():
        # The flag of a socket that accepts connections.
        with open("/proc/net/unix") as sockets:
            return any(" 00010000 " in row and row.endswith(f" {stub}\n") for row in sockets)

    # This gdb cannot read the signal frames of QEMU's default ARM64 CPU, which has SVE.
    cpu = ["-cpu", "cortex-a72"] if suffix == "aarch64" else []
    with subprocess.Popen([emulator, *cpu, "-g", stub, half], env=environment(unwind)) as debugged:
        try:
            wait_until(listening, "qemu-user to listen", PATIENCE)
            return gdb(f"target remote {stub}", f"break app.c:{line}", "continue")
        finally:
            debugged.kill()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_lines_variables_and_a_backtrace_through_libc_and_a_handler(program, suffix):
    output = debug(program, suffix, 8, "print numbers", "print shape", "backtrace")
    assert "sink = shape.size;" in output and f"{{11, 22, {signal.SIGWINCH:d}}}" in output
    assert re.search(r'name = .*"cube", size = 3', output), output
    frames = r"(?s)inner .*app.c:8.*signal handler called.*outer .*app.c:11.*main .*app.c:17"
    assert re.search(frames, output), output


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_resumed_frame_has_its_line(program, suffix):
    output = debug(program, suffix, 12, "backtrace", unwind=1)
    assert re.search(r"#0 .*outer.* at app.c:12\n(#.*\n)?#. .*__popcorn_run", output), output
