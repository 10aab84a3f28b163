# SPDX-License-Identifier: GPL-2.0
"""How much nginx's and Redis's two binaries have in common, for each kind of build."""

import argparse
import itertools
import json
import os
import random
import re
import shutil

from bench import gadgets
from compiler import recipes
from compiler.tools import MACHINES, SUFFIXES, TOP, binary, run
from popcorn_build import cache, debian, isa

# Debian's package with the program, and its path there.
STOCK = {"nginx": ("nginx", "usr/sbin/nginx"), "redis": ("redis-tools", "usr/bin/redis-check-rdb")}
BUILDS = {"stock": None, "aligned": "", "unaligned": "-fno-popcorn-align"}
SAMPLE = 200

# Debian's binaries have no types in them, so gcc compiles the same source again, with $CROSS.
TYPES = {
    "nginx": "./configure --without-pcre --without-http_rewrite_module --without-http_gzip_module"
    ' && make -f objs/Makefile binary CC="$CROSS" CFLAGS=-g LINK=true',
    "redis": 'make -C src redis-server CC="$CROSS" OPTIMIZATION=-O0 MALLOC=libc USE_SYSTEMD=no'
    " REDIS_LD=true AR='ar rcu'",
}


def binaries(package, build):
    if build != "stock":
        return [binary(recipes.build(package, BUILDS[build]), suffix) for suffix in SUFFIXES]
    name, path = STOCK[package]
    archives = (debian.Archive(isa.named(MACHINES[suffix])) for suffix in SUFFIXES)
    return [archive.binary(name).tree() / path for archive in archives]


def stock_types(package, suffix):
    tree = recipes.source(package)
    compiler = TOP / "build" / isa.named(MACHINES[suffix]).name / "cc"

    def fill(into):
        work = shutil.copytree(tree, into / "work", symlinks=True)
        script = TYPES[package]
        run("sh", "-ec", script, cwd=work, env={"PATH": os.defpath, "CROSS": str(compiler)})
        (into / "types").write_text(pahole(*sorted(work.rglob("*.o"))))
        shutil.rmtree(work)

    key = cache.key(tree.name, TYPES[package], compiler)
    return (cache.entry(f"compiler/types/{package}-{key}", fill) / "types").read_text()


def pahole(*paths):
    return "".join(run("pahole", "--anon_include", path).stdout for path in paths)


def layouts(text):
    """Each struct's size, and the offset and size of each member."""
    text = re.sub(r" ?__attribute__\(\(.*\)\)", "", text)
    structs = re.findall(r"^(?:typedef )?struct (\w*) ?\{$(.*?)^\}(.*?);$", text, re.M | re.S)
    return {
        tag or rest.split()[0]: re.findall(r"/\*\s+(\d+(?::\s*\d+)?\s+\d+|size: \d+)", body)
        for tag, body, rest in structs
        if tag or rest
    }


def measure(package, build):
    paths = binaries(package, build)
    (arm, arm_pointers), (x86, x86_pointers) = map(gadgets.load, paths, SUFFIXES)
    names = sorted(arm_pointers.keys() & x86_pointers.keys())
    every = sorted({(arm_pointers[name], x86_pointers[name]) for name in names})
    pointers = random.Random(1).sample(every, min(SAMPLE, len(every)))
    row = {}
    for change in gadgets.CHANGES:
        row[f"{change}, ARM64's gadgets"] = gadgets.survival(arm, x86, pointers, change)
        turned = [pair[::-1] for pair in pointers]
        row[f"{change}, x86-64's gadgets"] = gadgets.survival(x86, arm, turned, change)
    same = [b[0] - a[0] == b[1] - a[1] for a, b in itertools.pairwise(every)]
    row["next function at the same offset"] = sum(same), len(same)

    texts = [stock_types(package, s) for s in SUFFIXES] if build == "stock" else map(pahole, paths)
    first, second = map(layouts, texts)
    shared = first.keys() & second.keys()
    different = sorted(name for name in shared if first[name] != second[name])
    row["struct layouts that differ"] = len(different), len(shared)
    return row, different


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=STOCK, default=STOCK)
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=BUILDS)
    options, _ = parser.parse_known_args()

    lines, results = [__doc__], {}
    for package, build in itertools.product(options.programs, options.builds):
        row, different = measure(package, build)
        results[f"{package}, {build}"] = {**row, "structs": different}
        lines.append(f"\n{package}, {build}")
        lines += [f"  {name:34}{n / of:7.1%}  ({n} of {of})" for name, (n, of) in row.items()]

    report = TOP / "build/bench/diversity.txt"
    report.parent.mkdir(exist_ok=True)
    report.write_text("\n".join([*lines, ""]))
    report.with_suffix(".json").write_text(json.dumps(results, indent=2))
    print(report.read_text())


if __name__ == "__main__":
    main()
