# SPDX-License-Identifier: GPL-2.0
"""The questions that build systems ask a compiler. No answer names an ISA or a host's library."""

import os
import re
import subprocess
import sys

from . import frontend, target
from .errors import check

UNUSED_GCC = re.compile(r"(?m)^[\w ]*(GCC installation|multilib): .*\n")


def is_question(flag: str) -> bool:
    return flag == "--version" or flag.startswith(("-dump", "-print-", "--print-"))


def _first(paths: list[str], otherwise: str) -> str:
    return next(filter(os.path.exists, paths), otherwise)


def _own_answer(flag: str) -> str | None:
    question, _, name = flag.lstrip("-").partition("=")
    libraries = target.library_folders()
    match question:
        case "print-search-dirs":
            return f"programs: ={target.HOME}/tools\nlibraries: ={':'.join(libraries)}"
        case "print-file-name":
            return _first([f"{folder}/{name}" for folder in [*libraries, target.HOME]], name)
        case "print-libgcc-file-name":
            return f"{target.HOME}/lib/libgcc.a"
        case "print-prog-name":
            return target.LLD if name == "ld" else _first([f"{target.HOME}/tools/{name}"], name)
        case "print-multiarch":
            return ""
    return None


def answer(flags: list[str]) -> None:
    for flag in filter(is_question, flags):
        if (text := _own_answer(flag)) is not None:
            print(text)
            return
    result = subprocess.run(frontend.command(flags), capture_output=True, text=True, check=False)
    for stream, text in ((sys.stdout, result.stdout), (sys.stderr, result.stderr)):
        stream.write(UNUSED_GCC.sub("", text).replace(target.TRIPLE, target.PUBLIC_TRIPLE))
    check(target.CLANG, result.returncode)
    # Last, since Meson and others take the first number for clang's version.
    if "--version" in flags:
        print("popcorn-clang", target.version())
