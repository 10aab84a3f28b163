# SPDX-License-Identifier: GPL-2.0
"""What is taken from the cache is what a build would have made."""

import os

import pytest

from harness import BUILD
from harness.lab import run
from popcorn_build import files, isa, module
from popcorn_build.steps import Error

HOST = BUILD / isa.host().name
MAIN = """\
#include "word.h"
static const char info[] __attribute__((used, section(".modinfo"))) =
	"license=GPL\\0description=is " WORD;
"""


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A module of one word, in place of popcorn.ko, and an empty cache."""
    folder = tmp_path / "source"
    files.write(folder / "Kbuild", "obj-m := popcorn.o\npopcorn-y := main.o\n")
    files.write(folder / "main.c", MAIN)
    files.write(folder / "word.h", '#define WORD "one"\n')
    monkeypatch.setattr(module, "SOURCE", folder)
    monkeypatch.setenv("POPCORN_CACHE", str(tmp_path / "cache"))
    return folder


def build(objects):
    module.build_cached(isa.host(), HOST / "kernel/build", objects, [])
    return (objects / "popcorn.ko").read_bytes()


def test_checkouts_share_a_module_until_a_source_changes(source, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    first = build(ours)
    assert b"is one" in first and bytes(ours) not in first
    assert build(theirs) == first and not (theirs / "main.o").exists()
    assert str(theirs) in (theirs / ".main.o.cmd").read_text()

    # As "mv" or "cp -p" would leave it: older than the objects.
    files.write(source / "word.h", '#define WORD "two"\n')
    os.utime(source / "word.h", (0, 0))
    assert b"is two" in build(ours)
    files.write(source / "word.h", '#define WORD "one"\n')
    assert build(ours) == first


def test_a_modules_key_has_its_kernel_and_its_options(source, tmp_path):
    settings = [(tmp_path / "a", []), (tmp_path / "b", []), (tmp_path / "a", ["CONFIG_X=y"])]
    assert len({module.key(isa.host(), *setting) for setting in settings}) == len(settings)


def test_nothing_is_kept_of_a_build_whose_source_changed_and_changed_back(
    source, tmp_path, monkeypatch
):
    def edit(*_, **__):
        for word in ("two", "one"):
            files.write(source / "word.h", f'#define WORD "{word}"\n')

    monkeypatch.setattr(module, "_compile", edit)
    with pytest.raises(Error, match="changed while"):
        build(tmp_path / "objects")
    assert not list((tmp_path / "cache/modules").glob("*/*"))


def test_the_compiler_sees_a_new_header_that_hides_an_old_one(tmp_path):
    files.write(tmp_path / "main.c", "#include <word.h>\nconst char word[] = WORD;\n")
    for folder in ("last", "first"):
        files.write(tmp_path / folder / "word.h", f'#define WORD "from {folder}"\n')
        # ccache's direct mode, which this is about, leaves out files that are very new.
        for path in tmp_path.rglob("*.[ch]"):
            os.utime(path, (0, 0))
        run([HOST / "cc", "-Ifirst", "-Ilast", "-c", "main.c"], cwd=tmp_path)
        assert f"from {folder}".encode() in (tmp_path / "main.o").read_bytes()
