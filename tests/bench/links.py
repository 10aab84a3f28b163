# SPDX-License-Identifier: GPL-2.0
"""What a developer waits for: links with an empty cache, and builds after a change."""

import itertools
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from bench import compare
from compiler import recipes
from compiler.recipes import ports
from compiler.tools import CC, HOME, LLVM
from popcorn_build import cache

TLS_CLIENT = """
    #include <openssl/ssl.h>
    int main(int argc, char **argv) {
        BIO *bio = BIO_new_ssl_connect(SSL_CTX_new(TLS_client_method()));
        BIO_set_conn_hostname(bio, argv[1]);
        return BIO_do_handshake(bio) == 1 ? 0 : CHANGE;
    }"""
# A message in a file of middling size, which each change makes longer.
REDIS_FILE, REDIS_TEXT = "src/t_string.c", "offset is out of range"
CLANG = f"{LLVM}/clang"


def cost(command, folder, **settings):
    """Wall and CPU seconds, and the memory of the largest process. FOLDER has the link cache."""
    environment = {"PATH": f"{CC.parent}:{os.defpath}", "POPCORN_CACHE": f"{folder}/cache"}
    start = time.monotonic()
    with tempfile.TemporaryFile() as log:
        arguments = {"cwd": folder, "env": environment | settings, "stdout": log, "stderr": log}
        with subprocess.Popen(command, **arguments) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        assert process.returncode == 0, (command, log.read()[-3000:])
    return {
        "wall_s": time.monotonic() - start,
        "cpu_s": usage.ru_utime + usage.ru_stime,
        "largest_process_mib": usage.ru_maxrss // 1024,
    }


def openssl_user(folder):
    """Returns a function that builds the program, changed each time."""
    folder.mkdir()
    (folder / "app.c").write_text(TLS_CLIENT)
    command = [CC, "-O2", "app.c", *recipes.folders("openssl"), "-lssl", "-lcrypto"]
    changes = itertools.count(1)
    return lambda: cost([*command, f"-DCHANGE={next(changes)}"], folder)


def make_redis(tree, compiler, flags):
    (recipe,) = ports.load("redis").steps
    return cost(["sh", "-ec", f"{recipe} {flags}"], tree, CC=compiler)


def compiled_redis(compiler):
    """Everything but the link, which "true" stands in for."""
    source, name = ports.source_tree("redis"), f"compiler/bench/redis-{Path(compiler).name}"

    def fill(into):
        make_redis(ports.unpack(source, into / "tree"), compiler, "-j2 REDIS_LD=true")

    version = Path(CLANG) if compiler == CLANG else HOME / "stamp"
    folder = cache.entry(f"{name}/{cache.key(source.name, version)}", fill)
    folder.touch()
    cache.prune(name, 2)
    return folder / "tree"


def redis(folder, compiler, flags=""):
    """Returns a function that changes one file, and runs make."""
    shutil.copytree(compiled_redis(compiler), folder, symlinks=True)

    def after_a_change():
        text = (folder / REDIS_FILE).read_text()
        assert REDIS_TEXT in text
        (folder / REDIS_FILE).write_text(text.replace(REDIS_TEXT, REDIS_TEXT + "!"))
        return make_redis(folder, compiler, flags)

    return after_a_change


def costs(rounds):
    """Each kind of build's first time, with an empty cache, and a summary of its later ones."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        # In LDFLAGS, Redis would compile everything again.
        host_only = f"REDIS_LD='{CC.name} -fpopcorn-host-only'"
        builds = {
            "Redis, clang": redis(scratch / "clang", CLANG),
            "Redis, host only": redis(scratch / "host", CC.name, host_only),
            "Redis": redis(scratch / "pair", CC.name),
            "OpenSSL's user": openssl_user(scratch / "openssl"),
        }
        first = {kind: build() for kind, build in builds.items()}
        later = compare.interleave(list(builds), rounds, lambda kind: builds[kind]())
    return {"first": first, "later": compare.summarise(later, "wall_s")}


def targets(first, later):
    """Each one's name, what was measured, and the most that it may be."""
    runs = [*first.values(), *(run for kind in later.values() for run in kind["runs"])]
    largest = max(run["largest_process_mib"] for run in runs)
    rows = [("MiB of a link's largest process", largest, 1024)]
    # Other work on the host stretches the wall time. The CPU time is what one idle core would take.
    for metric, clock in (("wall_s", "wall"), ("cpu_s", "CPU")):
        summary = compare.summarise({kind: later[kind]["runs"] for kind in later}, metric)
        seconds = {kind: figures[metric]["median"] for kind, figures in summary.items()}
        ratio = summary["Redis, host only"]["ratio"]["median"]
        rows += [
            (f"{clock} seconds to link OpenSSL's user again", seconds["OpenSSL's user"], 15),
            (f"{clock} seconds for Redis after a change", seconds["Redis"], 20),
            (f"{clock} time for the same, host only, over clang's", ratio, 5),
        ]
    return rows


def describe(first, later):
    lines = ["\nAfter a change to one file. Ratios are of wall time.\n", compare.table(later)]
    lines += ["\nThe first time, with an empty cache:"]
    shown = "{wall_s:.1f} s, {cpu_s:.1f} s of CPU, {largest_process_mib} MiB"
    return [*lines, *(f"{kind}: {shown.format(**figures)}" for kind, figures in first.items())]
