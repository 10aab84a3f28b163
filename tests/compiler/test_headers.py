# SPDX-License-Identifier: GPL-2.0
"""The headers that portable projects expect. programs/extensions.c runs what is behind them."""

import pytest

from compiler.tools import cc

ISO = """
    assert ctype errno float limits locale math setjmp signal stdarg stddef stdio stdlib string time
"""
OTHERS = """
    argp dirent dlfcn endian err error execinfo fcntl fts getopt libgen netdb obstack poll pthread
    regex stdint unistd arpa/inet netinet/in sys/cdefs sys/epoll sys/mman sys/param sys/queue
    sys/socket sys/stat sys/types sys/wait
"""
YEARS = ("89", "99", "11", "17", "2x")
USES = """
    int classify(double x) { return isinf(x) + isnan(x) + isfinite(x) + isnormal(x) + signbit(x); }
    void *next(struct msghdr *message, struct cmsghdr *part) { return CMSG_NXTHDR(message, part); }
"""


def check(text, *options):
    cc(*options, "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-xc", "-", input=text)


@pytest.mark.parametrize("standard", [f"{kind}{year}" for kind in ("c", "gnu") for year in YEARS])
def test_every_standard_with_werror(standard):
    text = "".join(f"#include <{name}.h>\n" for name in (ISO + OTHERS).split())
    check(text + USES, f"-std={standard}", "-pedantic", "-D_POSIX_C_SOURCE=200809L")


@pytest.mark.parametrize("names", ["sys/stat", "sys/stat linux/stat", "linux/stat sys/stat"])
def test_there_is_one_statx(names):
    text = "".join(f"#include <{name}.h>\n" for name in names.split())
    text += 'int ask(struct statx *s) { return statx(0, "", 0, STATX_MNT_ID, s) + S_IFDIR; }\n'
    check(text, "-D_GNU_SOURCE")


@pytest.mark.parametrize("name", ["argp", "error", "execinfo", "fts", "obstack", "sys/cdefs"])
def test_a_header_stands_alone(name):
    check(f"#include <{name}.h>\n#include <{name}.h>\nint unit;\n")
