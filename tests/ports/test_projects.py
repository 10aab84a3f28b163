# SPDX-License-Identifier: GPL-2.0
"""Debian's sources build unedited by their usual commands, and pass their tests on both ISAs."""

import os
import shlex

import pytest

from build_steps import ports
from compiler.tools import HOST, SUFFIXES, env, launcher
from popcorn_clang import pair

pytestmark = pytest.mark.full

# How to configure, build and test.
SYSTEMS = {
    "autotools": ("[ -e configure ] || autoreconf -i; ./configure", "make", "make check"),
    "cmake": ("cmake -B out", "cmake --build out", "ctest --test-dir out --output-on-failure"),
    "meson": ("meson setup out", "meson compile -C out", "meson test -C out -t 0"),
}
# Each source package, and the options of its own that it gets.
PROJECTS = {
    "autotools": {"libyaml": "", "popt": "", "jansson": "", "libconfuse": ""},
    # json-c's -Werror stops any clang since 15.
    "cmake": {"cjson": "", "json-c": "-DDISABLE_WERROR=ON", "brotli": "", "lzfse": ""},
    "meson": {"tllist": "", "serd": "", "fribidi": "", "cglm": "-Dbuild_tests=true"},
}
(FOREIGN,) = set(SUFFIXES) - {HOST}


def shell(command, tree):
    """The ports that happen to be built stay out of sight."""
    settings = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    # For json-c, as in Debian's own build: its valgrind cannot read what clang 19 writes for -g.
    settings["USE_VALGRIND"] = "0"
    words = f"POPCORN_PREFIXES={tree}/none", "sh", "-ec", f"exec 2>&1; {command}"
    result = env(*words, cwd=tree, env=settings, check=False, errors="replace", timeout=None)
    assert result.returncode == 0, f"{command}\n{result.stdout[-6000:]}"


def make_foreign(tree, log):
    """Replace each program by a script that notes the run, and emulates the other ISA's binary."""
    for path in tree.rglob("*"):
        if path.is_symlink() or not path.is_file() or not pair.is_carrier(path.read_bytes()):
            continue
        emulator, binary = map(shlex.quote, map(str, launcher(path, FOREIGN)))
        before = path.stat()
        path.write_text(f'#!/bin/sh\necho "$0" >>{log}\nexec {emulator} -0 "$0" {binary} "$@"\n')
        # It must not look out of date, or newer than what it generated.
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    ("system", "package"), [(system, name) for system in PROJECTS for name in PROJECTS[system]]
)
def test_project(system, package, tmp_path):
    tree = ports.unpack(ports.source_tree(package), tmp_path / package)
    configure, build, test = SYSTEMS[system]
    for command in (f"{configure} {PROJECTS[system][package]}", build, test):
        shell(command, tree)
    make_foreign(tree, log := tmp_path / "runs")
    shell(test, tree)
    assert log.read_text()
