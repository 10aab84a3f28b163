# SPDX-License-Identifier: GPL-2.0
"""The files that a link writes: their layout, their note, and the pair inside the host's copy."""

import shutil
import struct

import pytest

from compiler.tools import HOME, HOST, LLVM, SUFFIXES, binary, build_text, cc, run, run_on, symbols
from popcorn_clang import elf, errors, verify

TEXT = """
    #include <stdio.h>
    int counter = 1, zeros[100];
    const char greeting[] = "hello";
    __attribute__((noinline)) int called(int n) { return printf("%s %d\\n", greeting, n); }
    int taken(int n) { return called(n + counter++) + zeros[n]++; }
    int (*volatile pointer)(int) = taken;
    int main(int argc, char **argv) { return !pointer(argc) + !called(argc); }"""
NAMED_BY_POINTERS = ("counter", "zeros", "greeting", "pointer", "taken", "main")
OUTPUT = "hello 2\nhello 1\n"


@pytest.fixture(scope="module")
def aligned(tmp_path_factory):
    return build_text(tmp_path_factory.mktemp("aligned"), TEXT, "-O2")


@pytest.fixture(scope="module")
def apart(tmp_path_factory):
    return build_text(tmp_path_factory.mktemp("apart"), TEXT, "-O2", "-fno-popcorn-align")


def note(path):
    """The version, flags, id and ranges, read as the manual says that a kernel can."""
    (notes,) = (part for kind, part in elf.segments(path.read_bytes()) if kind == elf.PT_NOTE)
    assert struct.unpack_from("<III8s", notes) == (8, 104, 0x50414952, b"Popcorn\0")
    version, flags, pair_id, *ends = struct.unpack_from("<II32s8Q", notes, 20)
    return version, flags, pair_id, list(zip(ends[::2], ends[1::2], strict=True))


def test_what_pointers_name_is_aligned_and_resume_code_is_not(aligned):
    arm, x86 = (symbols(binary(aligned, suffix)) for suffix in SUFFIXES)
    ranges = note(aligned)[3]
    for name in NAMED_BY_POINTERS:
        assert arm[name] == x86[name] == symbols(aligned)[name]
        assert any(start <= arm[name] < end for start, end in ranges)
    resumes = [name for name in arm if name.endswith(".resume")]
    assert resumes and sum(arm[name] == x86[name] for name in resumes) < len(resumes) / 4
    assert not any(start <= arm[name] < end for name in resumes for start, end in ranges)


def test_unaligned_pair_is_shuffled_apart_and_has_no_points(apart):
    arm, x86 = (symbols(binary(apart, suffix)) for suffix in SUFFIXES)
    assert len({x86[name] - arm[name] for name in NAMED_BY_POINTERS} - {0}) > 3
    assert all(arm[name] != x86[name] for name in NAMED_BY_POINTERS)
    assert not [name for name in arm if name.endswith(".resume")]
    for suffix in SUFFIXES:
        result = run_on(suffix, apart, unwind="1,report")
        assert (result.stdout, result.stderr) == (OUTPUT, "popcorn: unwinds: 0\n")


def test_pair_id(aligned, apart, tmp_path):
    changed = build_text(tmp_path, TEXT.replace("hello", "hullo"), "-O2")
    ids = set()
    for program, flags in ((aligned, 1), (apart, 0), (changed, 1)):
        assert note(program)[:2] == (1, flags)
        assert all(note(binary(program, suffix)) == note(program) for suffix in SUFFIXES)
        ids.add(note(program)[2])
    assert len(ids) == 3


@pytest.mark.parametrize("strip", ["true", "strip", LLVM / "llvm-strip"], ids=str)
def test_extract(aligned, strip, tmp_path):
    copy = shutil.copy(aligned, tmp_path / "renamed")
    run(strip, copy)
    assert run(copy).stdout == OUTPUT and note(copy) == note(aligned)
    cc("--extract", copy, tmp_path / "new/folder")
    for suffix in SUFFIXES:
        assert run_on(suffix, tmp_path / "new/folder/renamed").stdout == OUTPUT
        extracted = binary(tmp_path / "new/folder/renamed", suffix)
        assert extracted.read_bytes() == binary(aligned, suffix).read_bytes()


def test_link_with_strip(tmp_path):
    program = build_text(tmp_path, TEXT, "-O2", "-s")
    for suffix in SUFFIXES:
        assert not symbols(binary(program, suffix))
        assert run_on(suffix, program).stdout == OUTPUT


def test_extract_refuses_what_it_cannot_trust(aligned, tmp_path):
    data = aligned.read_bytes()
    at = data.index(b"POPCPAIR")
    for content, words in (
        (data[: at + 999] + b"\xa5" + data[at + 1000 :], "is damaged"),
        (data[: at + 999], "is damaged"),
        (data[: at + 8] + b"\2" + data[at + 9 :], "newer popcorn-clang"),
        (data[:100], "carries no pair"),
        (binary(aligned, HOST).read_bytes(), "without an ISA suffix"),
    ):
        (tmp_path / "app").write_bytes(content)
        result = cc("--extract", tmp_path / "app", tmp_path / "out", check=False)
        assert result.returncode == 1 and words in result.stderr
        assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{functions}", "*(.text.aligned.*)", "not aligned between the ISAs: "),
        ("*({constants})", "*(.rodata.*)", "between the "),
    ],
)
def test_link_fails_if_its_layout_is_wrong(old, new, words, tmp_path):
    broken = shutil.copytree(HOME, tmp_path / "broken", symlinks=True)
    layout = broken / "popcorn_clang/layout.py"
    layout.write_text(layout.read_text().replace(old, new))
    (tmp_path / "app.c").write_text(TEXT)
    result = run(broken / "popcorn-clang", "app.c", "-o", "app", cwd=tmp_path, check=False)
    assert result.returncode == 1 and words in result.stderr
    assert not list(tmp_path.glob("app_*")) and not (tmp_path / "app").exists()


def test_check_of_unaligned_pairs_can_fail(aligned):
    with pytest.raises(errors.Error, match="overlap"):
        verify.apart([elf.File(str(binary(aligned, suffix))) for suffix in SUFFIXES])
