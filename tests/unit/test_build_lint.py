# SPDX-License-Identifier: GPL-2.0
"""A linter is spared only what it has passed, with the same inputs."""

from pathlib import Path

import pytest

from popcorn_build import files, lint


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Moves the linters to the checkout of that name. All share a cache, which starts empty."""
    monkeypatch.setenv("POPCORN_CACHE", str(tmp_path / "cache"))

    def enter(name):
        monkeypatch.setattr(lint, "TOP", tmp_path / name)
        return tmp_path / name

    return enter


def test_only_a_pass_is_remembered(checkout, tmp_path):
    log = tmp_path / "log"
    command = ["sh", "-c", f'cat "$0" >>{log}; grep good "$0"', Path("file")]
    for name, text in (("a", "bad"), ("a", "bad"), ("a", "good"), ("b", "good"), ("b", "bad")):
        files.write(checkout(name) / "file", f"{text}\n")
        assert bool(lint.new_failures([command])) == (text == "bad")
    assert log.read_text().split() == ["bad", "bad", "good", "bad"]


def test_a_file_that_is_edited_during_its_check_has_not_passed(checkout):
    top = checkout("a")
    command = ["sh", "-c", '[ -e edit ] && echo good >"$0"; grep good "$0"', Path("file")]
    files.write(top / "edit", "")
    files.write(top / "file", "bad\n")
    assert not lint.new_failures([command])
    (top / "edit").unlink()
    files.write(top / "file", "bad\n")
    assert lint.new_failures([command])


def test_clang_tidy_sees_a_header_that_changes_or_is_hidden(checkout):
    top = checkout("a")
    command = ["clang-tidy-19", "--quiet", Path("main.c"), "--", "-Ifirst", "-Ilast"]
    files.write(top / "main.c", "#include <word.h>\nint word = WORD;\n")
    steps = [("last", "1"), ("last", "unknown"), ("last", "1"), ("first", "unknown")]
    for folder, word in steps:
        files.write(top / folder / "word.h", f"#define WORD {word}\n")
        problems = "".join(lint.new_failures([command], reads=lint.included_files))
        assert ("undeclared identifier" in problems) == (word == "unknown")
