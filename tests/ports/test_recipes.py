# SPDX-License-Identifier: GPL-2.0
"""Reading recipes, and what "make ports" gives."""

import os
import shutil

import pytest

from build_steps import ports
from compiler.tools import HOME, SUFFIXES, TOP, run, run_on, status
from popcorn_build import cache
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
    "libevent": (
        "libevent",
        "event2/event.h",
        '!strcmp(event_base_get_method(out = event_base_new()), "epoll")'
        " && !event_base_loopexit(out, &(struct timeval){0, 1}) && !event_base_dispatch(out)",
    ),
    "openssl": ("openssl", "openssl/sha.h", r'!memcmp(SHA256("abc", 3, out), "\xba\x78\x16", 3)'),
    "curl": ("libcurl", "curl/curl.h", 'strstr(curl_version(), "OpenSSL/3")'),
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


@pytest.mark.full
def test_make_install_carries_the_ports(tmp_path):
    settings = {"PATH": os.defpath, "POPCORN_CACHE": str(cache.root())}
    make = ["make", "-C", TOP, "ports", "ONLY=nginx", "install-compiler", "install-ports"]
    run(*make, f"DESTDIR={tmp_path}", "PREFIX=/staged", env=settings, timeout=None)
    prefix = (tmp_path / "staged").rename(tmp_path / "moved")
    for suffix in SUFFIXES:
        assert "OpenSSL 3" in run_on(suffix, prefix / "lib/popcorn-ports/bin/nginx", "-V").stderr

    (tmp_path / "app.c").write_text(USER.format(*LIBRARIES["openssl"][1:]))
    (tmp_path / "CMakeLists.txt").write_text(
        "project(app C)\nfind_package(OpenSSL REQUIRED)\nadd_executable(app app.c)\n"
        "target_link_libraries(app OpenSSL::Crypto)\n"
    )
    build = [prefix / "bin/popcorn-env", "sh", "-ec", "cmake -B out; cmake --build out"]
    shown = run(*build, cwd=tmp_path, env=settings, timeout=None).stdout
    assert f"{prefix}/lib/popcorn-ports/lib/libcrypto.a" in shown
    assert status(tmp_path / "out/app") == 0
