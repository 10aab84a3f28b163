# SPDX-License-Identifier: GPL-2.0
"""popcorn-env and its tools, and what build systems find out through them."""

import os
import re

import pytest

from compiler.tools import SUFFIXES, binary, build_text, cc, env, run, status
from popcorn_clang import pair

ISA = re.compile("x86|amd64|aarch64|arm", re.IGNORECASE)

# Each project asks for a shared library, and looks for libelf, which the host has, and for
# libmine, which is in a prefix. The program's status says what it was told.
MAIN = """
    #include <mine.h>
    #include <string.h>
    int shared(void);
    int main(void) { return strcmp(CPU, "le64") ? 1 : FOUND_HOSTS ? 2 : shared() + mine(); }"""
CMAKE = """
    cmake_minimum_required(VERSION 3.13)
    project(app)
    find_package(PkgConfig REQUIRED)
    pkg_check_modules(MINE REQUIRED IMPORTED_TARGET mine)
    pkg_check_modules(ELF libelf)
    find_library(ELF_LIBRARY elf)
    find_path(ELF_HEADER libelf.h)
    add_library(shared SHARED shared.c)
    set_target_properties(shared PROPERTIES VERSION 1.2 SOVERSION 1)
    add_executable(app main.c)
    target_link_libraries(app shared PkgConfig::MINE)
    target_compile_definitions(app PRIVATE CPU="${CMAKE_SYSTEM_PROCESSOR}"
        FOUND_HOSTS=$<OR:$<BOOL:${ELF_FOUND}>,$<BOOL:${ELF_LIBRARY}>,$<BOOL:${ELF_HEADER}>>)
    install(TARGETS app shared)"""
MESON = """
    project('app', 'c', default_options: ['c_std=c17', 'werror=true'])
    found = dependency('libelf', required: false).found()
    found = found or meson.get_compiler('c').find_library('elf', required: false).found()
    executable('app', 'main.c', install: true, dependencies: dependency('mine'),
        link_with: shared_library('shared', 'shared.c', version: '1.2', install: true),
        c_args: ['-DCPU="@0@"'.format(host_machine.cpu_family()),
                 '-DFOUND_HOSTS=@0@'.format(found.to_int())])"""
CONFIGURE = """
AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign])
LT_INIT([disable-static])
PKG_CHECK_MODULES([MINE], [mine])
found=0
PKG_CHECK_EXISTS([libelf], [found=1])
AC_CHECK_LIB([elf], [elf_version], [found=1])
AC_DEFINE_UNQUOTED([FOUND_HOSTS], [$found])
AC_DEFINE_UNQUOTED([CPU], ["$host_cpu"])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
"""
AUTOMAKE = """
lib_LTLIBRARIES = libshared.la
libshared_la_SOURCES = shared.c
bin_PROGRAMS = app
app_SOURCES = main.c
app_CFLAGS = $(MINE_CFLAGS)
app_LDADD = libshared.la $(MINE_LIBS)
"""
SYSTEMS = {
    "cmake": (
        {"CMakeLists.txt": CMAKE},
        ["cmake -B b -DCMAKE_INSTALL_PREFIX={}", "cmake --build b", "cmake --install b --strip"],
    ),
    "meson": (
        {"meson.build": MESON},
        ["meson setup b --prefix={} --strip", "meson compile -C b", "meson install -C b"],
    ),
    "autotools": (
        {"configure.ac": CONFIGURE, "Makefile.am": AUTOMAKE},
        ["autoreconf -i", "./configure --prefix={}", "make", "make install-strip"],
    ),
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    (folder / "lib/pkgconfig").mkdir(parents=True)
    (folder / "include").mkdir()
    (folder / "include/mine.h").write_text("int mine(void);\n")
    (folder / "lib/pkgconfig/mine.pc").write_text(
        f"Name: mine\nDescription: mine\nVersion: 1\nLibs: -L{folder}/lib -lmine\n"
    )
    cc("-c", "-xc", "-", "-o", "mine.o", input="int mine(void) { return 2; }", cwd=folder)
    assert not env("ar", "rcs", "lib/libmine.a", "mine.o", cwd=folder).stderr
    assert " T mine" in env("nm", "lib/libmine.a", cwd=folder).stdout
    return folder


@pytest.mark.parametrize(
    "system", ["cmake", "meson", pytest.param("autotools", marks=pytest.mark.full)]
)
def test_build_and_install(system, prefix, tmp_path):
    run("pkg-config", "--exists", "libelf")
    files, commands = SYSTEMS[system]
    files = {**files, "main.c": MAIN, "shared.c": "int shared(void) { return 40; }\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    settings = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    for command in commands:
        words = command.format(tmp_path / "installed").split()
        env(f"POPCORN_PREFIXES={prefix}", *words, cwd=tmp_path, env=settings)

    cc("--extract", "app", ".", cwd=tmp_path / "installed/bin")
    assert status(tmp_path / "installed/bin/app") == 42
    assert b".symtab" not in (tmp_path / "installed/bin/app").read_bytes()


CMAKE_START = "cmake_minimum_required(VERSION 3.13)\nproject(app C CXX ASM)\n"
NOT_C = {
    "cmake-c++": CMAKE_START + "add_library(a a.cc)\ntarget_compile_features(a PUBLIC cxx_std_11)",
    "cmake-assembly": CMAKE_START + "add_library(app a.S)",
    "meson-c++": "project('app', 'c', 'cpp')",
    "meson-assembly": "project('app', 'c')\nlibrary('app', 'a.S')",
    "autotools-c++": "lib_LIBRARIES = liba.a\nliba_a_SOURCES = a.cc",
    "autotools-assembly": "lib_LIBRARIES = liba.a\nliba_a_SOURCES = a.S",
}


@pytest.mark.full
@pytest.mark.parametrize("case", NOT_C)
def test_a_project_that_is_not_all_c_is_told_so(case, tmp_path):
    system, _, language = case.partition("-")
    checks = "AC_PROG_CC\nAC_PROG_CXX\nAM_PROG_AS\nAC_PROG_RANLIB\n"
    configure = re.sub(r"(?s)LT_INIT.*(?=AC_CONFIG_FILES)", checks, CONFIGURE)
    files, commands = SYSTEMS[system]
    texts = {**dict.fromkeys(files, NOT_C[case]), "configure.ac": configure, "a.cc": "", "a.S": ""}
    for name, text in texts.items():
        (tmp_path / name).write_text(text + "\n")
    script = ";".join(["exec 2>&1", *commands]).format(tmp_path / "installed")
    result = env("sh", "-ec", script, cwd=tmp_path, check=False)
    words = "only C is supported" if language == "c++" else "a.S: assembly cannot be the same"
    assert result.returncode and words in result.stdout, result.stdout


def test_no_answer_names_an_isa_or_the_hosts_libraries():
    assert cc("-dumpmachine").stdout == "le64-popcorn-linux-musl\n"
    assert cc("-dumpversion").stdout.startswith("19.")
    assert cc("-print-file-name=libelf.so").stdout == "libelf.so\n"
    for question in ("--version", "-v", "-print-search-dirs", "-print-multiarch"):
        answer = cc(question)
        assert not ISA.search(answer.stdout + answer.stderr), answer
    assert "LLD 19" in cc("-Wl,--version").stdout


def test_strip_keeps_a_pair_together(tmp_path):
    program = build_text(tmp_path, "int main(void) { return 6; }", "-g")
    assert b".debug_info" in program.read_bytes()
    env("strip", program)
    data = program.read_bytes()
    assert b".debug_info" not in data and status(program) == 6
    assert pair.unpack("app", data) == [binary(program, each).read_bytes() for each in SUFFIXES]


def test_dlopen_is_named_at_the_link_and_when_it_fails(tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <dlfcn.h>\n#include <stdio.h>\n"
        'int main(void) { if (!dlopen("plugin.so", RTLD_NOW)) puts(dlerror()); }'
    )
    assert "dlopen(), which always fails" in cc("app.c", cwd=tmp_path).stderr
    assert "cannot load plugin.so: a program that popcorn-clang" in run(tmp_path / "a.out").stdout


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("", "no command"),
        ("--nonsense", "'--nonsense' is no option or command"),
        ("no-such-command", "cannot run no-such-command"),
        ("popcorn-clang++ -c a.cc", "only C is supported"),
        ("strip -o out a b", "exactly one file"),
    ],
)
def test_refusal(command, words):
    result = env(*command.split(), check=False)
    assert result.returncode == 1 and words in result.stderr and "Traceback" not in result.stderr


def test_the_commands_status_and_the_users_settings_are_kept():
    result = env("CC=mine", "sh", "-c", 'echo "$CC $STRIP"; exit 7', check=False)
    assert (result.returncode, result.stdout) == (7, "mine popcorn-strip\n")
