# SPDX-License-Identifier: GPL-2.0
"""The link: merge the bitcode, lower it for both ISAs, lay out the pair, check it, write it."""

import hashlib
import os
import tempfile
from collections.abc import Iterator

from . import elf, frontend, inputs, layout, pair, target, verify
from .errors import Error, run
from .options import Options

LINKER_FLAGS = [
    *("-static", "-pie", "--no-dynamic-linker", "--eh-frame-hdr", "--hash-style=gnu"),
    *("--build-id=sha1", "-z", "text", "-z", f"max-page-size={layout.PAGE}"),
]
SHUFFLED = (".text.*", ".rodata.*", ".data.*", ".bss.*")


def _native_files(suffix: str) -> list[str]:
    return [f"{target.HOME}/{suffix}/{name}" for name in ("native.o", "libgcc.a")]


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


class Link:
    def __init__(self, options: Options, output: str, work: str) -> None:
        self._options = options
        self._output = output
        self._work = work

    def run(self) -> None:
        self._merge()
        objects = self._lower()
        plan = layout.Layout(objects, aligned=self._options.aligned)
        pair_id = self._identify(plan, objects)

        binaries = [self._link(suffix, plan, pair_id, []) for suffix in target.ISAS]
        for suffix, binary in zip(target.ISAS, binaries, strict=True):
            verify.relocations(suffix, binary)
        if plan.aligned:
            verify.aligned(objects, binaries)
        else:
            verify.apart(binaries)

        strip = self._options.strip
        if strip:
            binaries = [self._link(suffix, plan, pair_id, strip) for suffix in target.ISAS]
        with open(self._path(layout.PAYLOAD), "wb") as file:
            file.write(pair.payload([binary.data for binary in binaries]))
        carrier = self._link(_host(), plan, pair_id, strip, with_payload=True)
        verify.same_data(objects[0], [binaries[list(target.ISAS).index(_host())], carrier])

        # The name that make knows comes last, so that it stands for all three.
        if not pair.is_special(self._output):
            for suffix, binary in zip(target.ISAS, binaries, strict=True):
                pair.write_program(f"{self._output}_{suffix}", binary.data)
        pair.write_program(self._output, carrier.data)

    def _path(self, name: str) -> str:
        return os.path.join(self._work, name)

    def _inputs(self) -> Iterator[str]:
        for index, item in enumerate(self._options.inputs):
            if item.kind == "option":
                yield item.name
            elif item.kind == "source":
                compiled = self._path(f"{index}-{os.path.basename(item.name)[:64]}.o")
                frontend.compile_for_link(self._options, item, compiled, self._output)
                yield compiled
            elif item.kind == "file":
                inputs.require_neutral(item.name)
                yield item.name
            elif library := inputs.find_library(item.name, self._options.library_paths):
                inputs.require_neutral(library)
                yield library

    def _merge(self) -> None:
        """lld picks the members and resolves the symbols, but leaves the code as it is."""
        command = [target.LLD, "-static", "--lto=full", "--lto-O0", "--plugin-opt=emit-llvm"]
        command += [_native_files("aarch64")[0], *self._inputs(), "--no-whole-archive"]
        command += [f"{target.HOME}/libheap.a"] if self._options.follower_heap else []
        command += [f"{target.HOME}/libruntime.a", f"{target.HOME}/libc.a"]
        run([*command, "-o", self._path("program.bc")], verbose=self._options.verbose)

    def _lower(self) -> list[elf.File]:
        names = [f"{suffix}.o" for suffix in target.ISAS]
        command = [f"{target.HOME}/popcorn-lower", "program.bc", *names]
        command += [] if self._options.aligned else ["--unaligned"]
        run(command, verbose=self._options.verbose, cwd=self._work)
        return [elf.File(self._path(name)) for name in names]

    def _identify(self, plan: layout.Layout, objects: list[elf.File]) -> bytes:
        """A digest of all that goes into the two binaries."""
        parts = [plan.script("", "").encode(), *(file.data for file in objects)]
        parts += [_read(path) for suffix in target.ISAS for path in _native_files(suffix)]
        return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()

    def _link(
        self,
        suffix: str,
        plan: layout.Layout,
        pair_id: bytes,
        flags: list[str],
        *,
        with_payload: bool = False,
    ) -> elf.File:
        skip = 0
        if not plan.aligned:
            index = list(target.ISAS).index(suffix)
            # To lld, a seed of 0 asks for a random order.
            seed = int.from_bytes(pair_id[3 * index :][:3], "little") + 1
            flags = [*flags, *(f"--shuffle-sections={names}={seed}" for names in SHUFFLED)]
            skip = index * plan.size
        note = pair.note(pair_id, aligned=plan.aligned)
        script = plan.script(note, pair.switching(pair_id), skip=skip, with_payload=with_payload)
        with open(self._path("layout.ld"), "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(script)

        command = [target.LLD, *LINKER_FLAGS, *flags, "-T", "layout.ld", "-o", "binary"]
        command += [f"{suffix}.o", *_native_files(suffix)]
        command += ["--format=binary", layout.PAYLOAD] if with_payload else []
        run(command, verbose=self._options.verbose, cwd=self._work)
        return elf.File(self._path("binary"))


def _host() -> str:
    for suffix, machine in target.ISAS.items():
        if machine == os.uname().machine:
            return suffix
    raise Error("this host is neither ARM64 nor x86-64")


def link(options: Options) -> None:
    output = options.output if options.output is not None else "a.out"
    written = {os.path.realpath(output + end) for end in ["", *(f"_{s}" for s in target.ISAS)]}
    for item in options.inputs:
        if item.kind in ("source", "file") and os.path.realpath(item.name) in written:
            raise Error(f"the input {item.name} would be overwritten; choose another name for -o")
    with tempfile.TemporaryDirectory(prefix="popcorn-clang-") as work:
        Link(options, output, work).run()
