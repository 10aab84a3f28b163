# SPDX-License-Identifier: GPL-2.0
"""Reading recipes, and what "make ports" gives."""

import shutil

import pytest

from build_steps import ports
from compiler.tools import HOME, SUFFIXES, run, run_on
from popcorn_build.steps import Error

# Each library's name to pkg-config, its header, and a condition that needs its code.
LIBRARIES = {
    "zlib": ("zlib", "zlib.h", 'crc32(0, (void *)"123456789", 9) == 0xcbf43926'),
    "zstd": (
        "libzstd",
        "zstd.h",
        'ZSTD_decompress(out, 9, out + 9, ZSTD_compress(out + 9, 99, "abc", 4, 3)) == 4'
        ' && !strcmp(out, "abc")',
    ),
    "xz": (
        "liblzma",
        "lzma.h",
        '!lzma_easy_buffer_encode(1, LZMA_CHECK_CRC64, 0, (void *)"abc", 3, out, &(size_t){0}, 256)'
        ' && !strcmp(out + 1, "7zXZ") && lzma_crc64("123456789", 9, 0) == 0x995dc9bbdf1939fa',
    ),
    "pcre2": (
        "libpcre2-8",
        "pcre2.h",
        'pcre2_match(pcre2_compile("(a+)(b)", 7, 0, out, out + 8, 0), "caab", 4, 0, 0,'
        " pcre2_match_data_create(3, 0), 0) == 3",
    ),
    "sqlite": (
        "sqlite3",
        "sqlite3.h",
        '!sqlite3_open(":memory:", out) && !sqlite3_exec(*(void **)out, "SELECT 1", 0, 0, 0)',
    ),
}
USER = """
    #define PCRE2_CODE_UNIT_WIDTH 8
    #include <stdlib.h>
    #include <string.h>
    #include <{}>
    int main(void) {{ void *out = malloc(256); return !({}); }}"""


def test_each_recipe_comes_after_what_it_needs():
    order = ports.with_needs(ports.names())
    assert sorted(order) == ports.names() and set(LIBRARIES) < set(order)
    for index, name in enumerate(order):
        assert set(ports.load(name).needs) <= set(order[:index])


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ('needs = ["other"]', "there is no port 'other'; there are: one"),
        ('needs = ["one"]', "need each other: one one"),
        ("stesp = []", "unexpected keyword argument 'stesp'"),
        ("needs = [", "one.toml: "),
    ],
)
def test_bad_recipe(recipe, words, tmp_path, monkeypatch):
    (tmp_path / "one.toml").write_text(f"steps = []\ninstall = {{}}\n{recipe}\n")
    monkeypatch.setattr(ports, "RECIPES", tmp_path)
    with pytest.raises(Error, match=words):
        ports.with_needs(["one"])


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=() if name == "zlib" else pytest.mark.full) for name in LIBRARIES],
)
def test_a_library_is_found(name, tmp_path):
    module, *parts = LIBRARIES[name]
    home = shutil.copytree(HOME, tmp_path / "lib/popcorn-clang", symlinks=True)
    ports.gather(tmp_path / "lib/popcorn-ports", [name])
    (tmp_path / "app.c").write_text(USER.format(*parts))
    build = f"$CC -O2 app.c $(pkg-config --cflags --libs {module}) -o app"
    run(home / "tools/popcorn-env", "sh", "-ec", build, cwd=tmp_path, timeout=None)
    for suffix in SUFFIXES:
        run_on(suffix, tmp_path / "app")
