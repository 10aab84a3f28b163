# SPDX-License-Identifier: GPL-2.0
"""Patching and configuring the kernel."""

import os

import pytest

from popcorn_build import files, isa, kernel, series
from popcorn_build.steps import Error


def change(name, old, new):
    return f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{new}\n"


def create(name, text):
    return f"--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+{text}\n"


@pytest.fixture
def patched(tmp_path):
    """Applies a series; returns the tree's contents, and the files that were rewritten."""
    tree = tmp_path / "tree"
    for name in ("one", "two"):
        files.write(tree / name, "old\n")

    def apply(*diffs):
        for path in tree.iterdir():
            os.utime(path, (0, 0))
        for index, diff in enumerate(diffs):
            files.write(tmp_path / f"{index}.patch", diff)
        series.apply([tmp_path / f"{i}.patch" for i in range(len(diffs))], tree, tmp_path / "saved")
        contents = {path.name: path.read_text().strip() for path in tree.iterdir()}
        return contents, {path.name for path in tree.iterdir() if path.stat().st_mtime}

    return apply


def test_only_changed_files_are_rewritten(patched):
    patched(change("one", "old", "a"), change("two", "old", "b"))
    edited = patched(change("one", "old", "a"), change("two", "old", "b"), change("two", "b", "c"))
    assert edited == ({"one": "a", "two": "c"}, {"two"})


def test_a_dropped_patch_is_undone(patched):
    assert patched(change("one", "old", "a"), create("new", "n"))[0]["new"] == "n"
    assert patched() == ({"one": "old", "two": "old"}, {"one"})


def test_a_patch_that_does_not_fit_changes_nothing(patched):
    patched(change("one", "old", "a"))
    with pytest.raises(Error, match=r"1\.patch does not fit"):
        patched(change("one", "old", "b"), change("two", "other", "c"))
    assert patched(change("one", "old", "a")) == ({"one": "a", "two": "old"}, set())


def test_created_files_are_told_from_changed_ones(tmp_path):
    files.write(tmp_path / "patch", change("one", "old", "a") + create("new", "n"))
    assert series.touched([tmp_path / "patch"]) == {"one", "new"}
    assert series.created([tmp_path / "patch"]) == {"new"}


def test_a_setting_that_kconfig_dropped_is_an_error():
    wanted = kernel.settings(["CONFIG_A=y\nCONFIG_B=y\n", "# CONFIG_B is not set\n"])
    kernel.check_settings(wanted, "CONFIG_A=y\n")
    with pytest.raises(Error, match="CONFIG_A=y\nCONFIG_B=n"):
        kernel.check_settings(wanted, "CONFIG_B=y\n")


@pytest.mark.full
@pytest.mark.parametrize("target", isa.ALL, ids=lambda target: target.name)
def test_the_series_builds_with_nohooks(target):
    result = kernel.Kernel(target, "nohooks").build()
    assert "# CONFIG_POPCORN_HOOKS is not set" in (result / "config").read_text()
    assert "popcorn" not in (result / "build/Module.symvers").read_text()
