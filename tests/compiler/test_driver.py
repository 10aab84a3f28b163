# SPDX-License-Identifier: GPL-2.0
"""popcorn-clang as build systems use it."""

import os
import re
import shutil

import pytest

from compiler.tools import CC, HOME, SUFFIXES, cc, run, status


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "a folder"
    folder.mkdir()
    (folder / "answer.h").write_text("int answer(void);\n")
    (folder / "answer.c").write_text('#include "answer.h"\nint answer(void) { return ANSWER; }\n')
    (folder / "unused.c").write_text("int missing(void);\nint unused(void) { return missing(); }\n")
    (folder / "main.c").write_text('#include "answer.h"\nint main(void) { return answer(); }\n')
    return folder


def test_make_with_an_archive_and_the_usual_flags(project):
    (project / "Makefile").write_text(
        "CFLAGS = -O2 -g -fPIC -pthread -flto -m64 -MMD -Wall -Werror -DANSWER=42\n"
        "LDFLAGS = -L. -rdynamic -static -Wl,-z,relro,-E -Wl,-rpath -Wl,/lib -Xlinker --as-needed\n"
        "LDLIBS = -lanswer -lm -ldl -lpthread -lrt\n"
        "main: main.o | libanswer.a\n"
        "libanswer.a: answer.o unused.o\n\tar rcs $@ $^\n"
    )
    result = run("make", f"CC={CC}", cwd=project, env={"PATH": os.defpath})
    assert "popcorn-clang" not in result.stderr and "clang: " not in result.stderr
    assert status(project / "main") == 42
    assert (project / "main.d").read_text() == "main.o: main.c answer.h\n"


def test_sources_standard_input_and_response_files_in_one_command(project):
    (project / "flags").write_bytes(b'\xef\xbb\xbf"-DANSWER=(3 + 4)"\r\nmain.c\r\n')
    cc("@flags", "-xc", "-", cwd=project, input="int answer(void) { return ANSWER; }")
    assert status(project / "a.out") == 7


def test_whole_archive(project):
    (project / "early.c").write_text(
        "#include <unistd.h>\n__attribute__((constructor)) static void early(void) { _exit(9); }"
    )
    cc("-c", "-DANSWER=1", "early.c", "answer.c", "main.c", cwd=project)
    run("ar", "rcs", "libboth.a", "early.o", "answer.o", cwd=project)
    cc("main.o", "libboth.a", "-o", "lazy", cwd=project)
    cc("main.o", "-Wl,--whole-archive", "libboth.a", "-o", "whole", cwd=project)
    assert (status(project / "lazy"), status(project / "whole")) == (1, 9)


def test_preprocessing_and_dependencies(project):
    assert "return 5;" in cc("-E", "-DANSWER=5", "answer.c", cwd=project).stdout
    assert cc("-MM", "main.c", cwd=project).stdout == "main.o: main.c answer.h\n"
    cc("-MMD", "-DANSWER=0", "answer.c", "main.c", "-o", "app", cwd=project)
    assert (project / "app.d").read_text() == "app: main.c answer.h\n"


def test_no_macro_names_an_isa():
    macros = cc("-O2", "-ffast-math", "-dM", "-E", "-", input="").stdout
    assert "#define __popcorn__ 1\n" in macros
    assert not re.findall(r"(?im)^#define (\w*(?:aarch|_arm|x86|amd64|sse|fast_fma)\w*)", macros)


def test_link_to_dev_null_leaves_nothing(project):
    before = set(project.iterdir())
    # A link, so that a failure of this test cannot replace the device itself.
    (project / "null").symlink_to(os.devnull)
    cc("-DANSWER=0", "answer.c", "main.c", "-o", "null", cwd=project)
    assert set(project.iterdir()) == {*before, project / "null"} and (project / "null").is_symlink()


def test_program_may_define_what_libc_does(project):
    (project / "own.c").write_text(
        """
        #include <stddef.h>
        static int calls;
        void *memset(void *to, int value, size_t size) {
            for (calls++; size--; )
                ((volatile char *)to)[size] = value;
            return to;
        }
        int main(int argc, char **argv) {
            char buffer[64];
            int before = calls;
            __builtin_memset(buffer, 5, 60 + argc);
            return buffer[60] + calls - before;
        }"""
    )
    cc("own.c", "-o", "own", cwd=project)
    assert status(project / "own") == 6


def test_help_and_version():
    assert "--extract" in cc("--help").stdout
    lines = cc("--version").stdout.splitlines()
    assert re.match(r"\D*clang version 19", lines[0])
    assert re.fullmatch(r"popcorn-clang \d+\.\d+\.\d+", lines[-1])


def test_output_is_the_same_from_any_folder_and_installation(project, tmp_path):
    other = shutil.copytree(project, tmp_path / "other")
    moved = shutil.copytree(HOME, tmp_path / "moved home", symlinks=True) / "popcorn-clang"
    for kind in (["-g", "-fdebug-compilation-dir=."], ["-fno-popcorn-align"]):
        options = [*kind, "-O2", "-DANSWER=1", "main.c", "answer.c", "-o", "app"]
        cc(*options, cwd=project)
        run(moved, "-fno-popcorn-cache", *options, cwd=other)
        for name in ("app", *(f"app_{suffix}" for suffix in SUFFIXES)):
            assert (project / name).read_bytes() == (other / name).read_bytes()
