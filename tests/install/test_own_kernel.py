# SPDX-License-Identifier: GPL-2.0
"""KERNEL_SRC, on a git tree of the files of Debian's Linux that the series touches."""

import pytest

from harness.lab import run
from popcorn_build import cache, files, isa, kernel, own_kernel, series
from popcorn_build.steps import Error

PATCHES = series.read(kernel.PATCHES)


def git(tree, *arguments):
    return run(["git", "-C", tree, *arguments]).stdout


def commit(tree):
    git(tree, "add", "-Af")
    git(tree, "commit", "-m", "A change of the user's")


@pytest.fixture
def tree(tmp_path):
    source = kernel.source()
    with cache.lock("linux"):
        for name in {"Makefile", *series.touched(PATCHES)} - series.created(PATCHES):
            saved = source.parent / "originals" / name
            files.write(tmp_path / name, (saved if saved.exists() else source / name).read_bytes())
    git(tmp_path, "init")
    git(tmp_path, "config", "user.name", "Test")
    git(tmp_path, "config", "user.email", "test@example.org")
    commit(tmp_path)
    return tmp_path


def test_the_series_is_committed_once(tree):
    for _ in range(2):
        own_kernel.apply_series(tree)
        assert int(git(tree, "rev-list", "--count", "HEAD")) == 1 + len(PATCHES)
    assert "config POPCORN_HOOKS" in (tree / "security/Kconfig").read_text()

    git(tree, "reset", "--hard", "HEAD~1")
    with pytest.raises(Error, match="another version of the series"):
        own_kernel.apply_series(tree)


def test_a_conflict_leaves_the_tree_as_it_was(tree):
    (tree / "net/ipv4/tcp_output.c").write_text("rewritten\n")
    commit(tree)
    before = git(tree, "rev-parse", "HEAD")
    with pytest.raises(Error, match=r"(?s)tcp_output\.c.*is as it was"):
        own_kernel.apply_series(tree)
    assert (git(tree, "rev-parse", "HEAD"), git(tree, "status", "--porcelain")) == (before, "")
    assert not (tree / ".git/rebase-apply").exists()


def test_the_wrong_tree_or_configuration_is_named(tmp_path):
    with pytest.raises(Error, match="not the top of a Linux tree"):
        own_kernel.apply_series(tmp_path)
    (tmp_path / "Makefile").write_text("VERSION = 6\nPATCHLEVEL = 1\n")
    with pytest.raises(Error, match=r"is Linux 6\.1;"):
        own_kernel.apply_series(tmp_path)

    config = tmp_path / ".config"
    config.write_text("CONFIG_ARM64=y\nCONFIG_ARM64_64K_PAGES=y\n")
    with pytest.raises(Error, match="4 KB pages"):
        own_kernel.isa_of(config)
    names = ("X86_64", "TLS", "SIGNALFD", "MODULES", "EPOLL", "INOTIFY_USER", "CRYPTO_XXHASH")
    names += ("CRYPTO_ADIANTUM",)
    config.write_text("".join(f"CONFIG_{name}=y\n" for name in names))
    assert own_kernel.isa_of(config) == isa.X86_64
    assert own_kernel.lacking(config.read_text()) == {"CONFIG_POPCORN_HOOKS": "y"}
