# SPDX-License-Identifier: GPL-2.0
"""popcorn-clang -O2, with its migration points, against clang -O2 -flto and glibc on the host."""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
from pathlib import Path

from bench import compare, links
from compiler import recipes
from compiler.tools import CC, HOME, LLVM, TOP, run
from popcorn_build import cache

WORKLOADS = Path(__file__).parent / "compiler_workloads"
COMPILERS = {
    "clang": [LLVM / "clang", "-O2", "-flto", f"--ld-path={LLVM}/ld.lld"],
    "popcorn-clang": [CC, "-O2"],
}
# Rounds that take about half a second.
KERNELS = {
    "numeric_sort": 600,
    "string_sort": 3000,
    "bitfield": 150,
    "fp_emulation": 1200,
    "assignment": 2500,
    "idea": 6000,
    "huffman": 1500,
    "fourier": 600,
    "neural_net": 300,
    "lu_decomposition": 3000,
}
APPLICATIONS = ("bzip2", "lua", "sqlite")
BZIP2_FILES = "blocksort huffman crctable randtable compress decompress bzlib bzip2"


def sqlite_amalgamation():
    tree = recipes.source("sqlite3")

    def fill(into):
        work = shutil.copytree(tree, into / "work")
        run("./configure", "--disable-tcl", cwd=work)
        run("make", "sqlite3.c", "shell.c", cwd=work, env={"PATH": os.defpath})
        for name in ("sqlite3.c", "sqlite3.h", "shell.c"):
            shutil.copy(work / name, into)
        shutil.rmtree(work)

    return cache.entry(f"compiler/amalgamation/{tree.name}", fill)


def sources(program, scratch):
    """Both compilers get the same files and options, which the packages' Makefiles would not do."""
    if program == "bzip2":
        return [recipes.source("bzip2") / f"{name}.c" for name in BZIP2_FILES.split()]
    if program == "lua":
        (scratch / "lua5.4-deb-multiarch.h").write_text('#define DEB_HOST_MULTIARCH "none"\n')
        files = (recipes.source("lua5.4") / "src").glob("*.c")
        return ["-DLUA_USE_POSIX", f"-I{scratch}", *sorted(f for f in files if f.stem != "luac")]
    if program == "sqlite":
        return ["-DSQLITE_OMIT_LOAD_EXTENSION", *sorted(sqlite_amalgamation().glob("*.c"))]
    return sorted(WORKLOADS.glob("*.c"))


def build(program, compiler):
    def fill(into):
        print(f"building {program} with {compiler}", flush=True)
        run(*COMPILERS[compiler], "-w", *sources(program, into), "-lm", "-o", into / "program")

    inputs = [HOME / "stamp"] if compiler == "popcorn-clang" else [run(LLVM / "clang", "-v").stderr]
    inputs += sorted(WORKLOADS.glob("*.[ch]")) if program == "kernels" else []
    name = f"compiler/bench/{program}-{compiler}"
    folder = cache.entry(f"{name}/{cache.key(*map(str, COMPILERS[compiler][1:]), *inputs)}", fill)
    folder.touch()
    cache.prune(name, 2)
    return folder / "program"


def prose(size):
    generator = random.Random(1)
    words = ["".join(generator.choices("etaoinshrdlu", k=2 + n % 8)) for n in range(5000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return " ".join(generator.choices(words, weights, k=size // 5)).encode()[:size]


def job(name):
    """The program, and a shell command that runs it as $0 on the input that comes third."""
    if name == "bzip2":
        return name, '"$0" -9 | "$0" -d', prose(4 << 20)
    if name == "lua":
        return name, '"$0" - 40', (WORKLOADS / "work.lua").read_bytes()
    if name == "sqlite":
        return name, '"$0"', (WORKLOADS / "work.sql").read_bytes().replace(b"ROWS", b"100000")
    return "kernels", f'"$0" {name} {KERNELS[name]}', b""


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(name, rounds):
    program, command, data = job(name)
    binaries = {compiler: build(program, compiler) for compiler in COMPILERS}
    outputs = set()

    def once(compiler):
        before = children_seconds()
        outputs.add(run("sh", "-c", command, binaries[compiler], input=data, text=False).stdout)
        return {"cpu_ms": 1000 * (children_seconds() - before)}

    runs = compare.interleave(list(COMPILERS), rounds, once)
    assert len(outputs) == 1, f"{name}: the results differ"
    return compare.summarise(runs, "cpu_ms")["popcorn-clang"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*APPLICATIONS, *KERNELS, "builds"]
    parser.add_argument("--rounds", type=compare.positive, default=11)
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    options, _ = parser.parse_known_args()

    results = {name: measure(name, options.rounds) for name in options.only if name != "builds"}
    lines, targets = [__doc__], []
    if results:
        mean = statistics.geometric_mean(row["ratio"]["median"] for row in results.values())
        lines += [
            f"Native, on {os.uname().machine}. Ratios of CPU time: median (lowest to highest) "
            f"of {options.rounds} interleaved rounds.\n",
            compare.table(results),
        ]
        targets += [("the code's time over clang's, geometric mean", round(mean, 3), 1.06)]
    costs = {}
    if "builds" in options.only:
        costs = links.costs(min(options.rounds, compare.ENOUGH_ROUNDS))
        lines += links.describe(**costs)
        targets += links.targets(**costs)
    cores, load = len(os.sched_getaffinity(0)), os.getloadavg()[1]
    lines += [f"\nTargets, for 2 idle cores. This host has {cores}, and a load of {load:.1f}:"]
    for name, figure, most in targets:
        lines += [f"{name}: {figure:.4g}; at most {most}: {'met' if figure <= most else 'MISSED'}"]

    report = TOP / "build/bench/compiler.txt"
    report.parent.mkdir(exist_ok=True)
    report.write_text("\n".join([*lines, ""]))
    report.with_suffix(".json").write_text(json.dumps({"runs": results, "builds": costs}, indent=2))
    print(report.read_text())


if __name__ == "__main__":
    main()
