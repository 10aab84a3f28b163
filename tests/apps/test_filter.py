# SPDX-License-Identifier: GPL-2.0
"""Protection switched on through /proc, for a program that reads and writes streams."""

import gzip
import random

import pytest

from harness import mvx

THROUGH_PROC = "echo mvx > /proc/$$/popcorn/mode; exec "
WORDS = [b"arm", b"x86", b"leader", b"follower", b"\n", b"\0"]

pytestmark = pytest.mark.one_leader


def test_gzip(node):
    data = b" ".join(random.Random(0).choices(WORDS, k=300_000))
    events = mvx.Events(node)
    plain = node.run("gzip", input=data, text=False).stdout
    packed = node.run(THROUGH_PROC + "gzip", input=data, text=False).stdout
    assert packed == plain
    assert gzip.decompress(packed) == data
    assert node.run(THROUGH_PROC + "gzip -d", input=packed, text=False).stdout == data
    assert events.all() == []


def test_cat_is_really_protected(node):
    assert node.run("exec cat /proc/self/popcorn/mode").stdout == "off\n"
    assert node.run(THROUGH_PROC + "cat /proc/self/popcorn/mode").stdout == "mvx\n"


def test_streams_and_status_are_the_programs(node):
    done = node.run(*mvx.protected("cat", "-", "/missing"), input="in\n", check=False)
    assert (done.returncode, done.stdout) == (1, "in\n")
    assert done.stderr == "cat: /missing: No such file or directory\n"
