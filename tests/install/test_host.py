# SPDX-License-Identifier: GPL-2.0
"""What "make install" gives a host, and the tutorial."""

import os

import pytest

from harness import BUILD, TOP, free_port
from harness.lab import FETCH_TIMEOUT, run
from install import guide
from popcorn_build import cache

pytestmark = pytest.mark.full

WITHOUT_CHECKOUT = """
    mount -t tmpfs tmpfs "$1"
    mount -t tmpfs tmpfs "$2"
    echo 'int puts(const char *); int main(void) { return puts("built") < 0; }' >app.c
    popcorn-clang app.c -o app
    ./app
    popcorn-lab up --share . --owner $$
    trap 'popcorn-lab down' EXIT
    popcorn-lab exec arm64 -- popcorn run --mvx /share/app
"""


def test_the_installed_commands_work_without_the_checkout_and_the_cache(tmp_path):
    prefix, work = tmp_path / "a prefix", tmp_path / "work"
    work.mkdir(mode=0o755)
    run(["make", "-C", TOP, "install", f"PREFIX={prefix}"], timeout=FETCH_TIMEOUT)
    env = {**os.environ, "PATH": f"{prefix}/bin:/usr/bin:/bin", "POPCORN_LAB": f"{tmp_path}/lab"}
    hidden = ["unshare", "-rm", "sh", "-ec", WITHOUT_CHECKOUT, "sh", TOP, cache.root()]
    assert run(hidden, cwd=work, env=env, timeout=FETCH_TIMEOUT).stdout == "built\nbuilt\n"
    for name in ("popcorn-clang", "popcorn-lab"):
        assert (prefix / f"share/man/man1/{name}.1").is_file()


def test_the_tutorial_prints_what_it_says(tmp_path):
    env = {**os.environ, "PATH": f"{BUILD}/bin:{os.environ['PATH']}", "no_proxy": "*"}
    env["POPCORN_LAB"], port = f"{tmp_path}/lab", str(free_port())
    try:
        for command in guide.commands("tutorial"):
            shell = ["sh", "-c", command.text.replace("8080", port)]
            printed = run(shell, env=env, timeout=FETCH_TIMEOUT).stdout.splitlines()
            assert [line for line in printed if line in command.output] == command.output
    finally:
        run(["popcorn-lab", "down"], env=env)
