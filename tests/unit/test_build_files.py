# SPDX-License-Identifier: GPL-2.0
"""The cache, merged trees, and the host's packages."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from popcorn_build import cache, files, host, isa, lists
from popcorn_build.steps import Error


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("POPCORN_CACHE", str(tmp_path / "cache"))


def test_an_entry_is_made_once():
    calls = []

    def fill(into):
        calls.append(into)
        time.sleep(0.1)
        (into / "file").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        texts = pool.map(lambda _: (cache.entry("a/b", fill) / "file").read_text(), range(4))
    assert (list(texts), len(calls)) == (["whole"] * 4, 1)


def test_an_interrupted_entry_is_absent():
    def fill(into):
        (into / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.entry("a/b", fill)
    assert list(cache.entry("a/b", lambda _: None).iterdir()) == []


def test_keys_keep_inputs_apart():
    assert cache.key("ab", "c") != cache.key("a", "bc")


def test_prune_keeps_the_last_used():
    for name, used in (("x", 3), ("y", 1), ("z", 2)):
        os.utime(cache.entry(f"a/{name}", lambda _: None), (used, used))
    cache.prune("a", 2)
    assert sorted(os.listdir(cache.root() / "a")) == ["x", "z"]


def test_merge_keeps_links_inside_the_root(tmp_path):
    package, root = tmp_path / "package", tmp_path / "root"
    files.write(package / "lib/real", "data")
    files.symlink(package / "usr/lib/real", "/lib/real")
    files.symlink(package / "etc/link", "/lib/real")
    (root / "usr/lib").mkdir(parents=True)
    files.symlink(root / "lib", "usr/lib")
    files.merge(package, root)
    assert (root / "etc/link").resolve() == root / "usr/lib/real"
    assert (root / "etc/link").read_text() == "data"


def test_merge_never_writes_outside_the_root(tmp_path):
    files.write(tmp_path / "package/out/file", "data")
    files.symlink(tmp_path / "root/out", "..")
    with pytest.raises(Error, match="outside"):
        files.merge(tmp_path / "package", tmp_path / "root")
    assert not (tmp_path / "file").exists()


def test_package_lists():
    text = "# comment\nboth  # why\n\nintel [amd64]\r\narm [arm64]\n"
    assert lists.parse(text, isa.ARM64) == ["both", "arm"]
    assert lists.parse(text, isa.X86_64) == ["both", "intel"]


@pytest.mark.parametrize("status", [0, 1])
def test_a_user_installs_what_is_missing_with_sudo(tmp_path, monkeypatch, status):
    files.write(tmp_path / "sudo", f'#!/bin/sh\necho "$@" >>{tmp_path}/log\nexit {status}\n', 0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    host.install(["dpkg"])
    assert not (tmp_path / "log").exists()
    if status:
        with pytest.raises(Error, match=r"as root, run: apt-get install popcorn-absent$"):
            host.install(["dpkg", "popcorn-absent"])
    else:
        host.install(["dpkg", "popcorn-absent"])
    assert (tmp_path / "log").read_text().endswith("--no-install-recommends popcorn-absent\n")
