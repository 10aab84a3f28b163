# SPDX-License-Identifier: GPL-2.0
"""What the patches cost a program that is not protected, in instructions.

With -icount, a node's clock advances by one nanosecond for each instruction. So a process's CPU
time counts its instructions, in the kernel too, whatever else the host is doing.
"""

import argparse
import contextlib
import tempfile

from harness import PROGRAMS, Lab
from harness.lab import MODULE
from popcorn_build import isa, kernel

from . import compare, lighttpd

REQUESTS = 5000
COUNTING = ["-icount", "shift=0"]


@contextlib.contextmanager
def serving(target, flavour):
    """Yields a function that measures."""
    words = [*COUNTING, "-kernel", kernel.Kernel(target, flavour).build() / "image"]
    options = [f"--qemu={word}" for word in words]
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab(directory, [target.name], link=False, packages=["lighttpd"], options=options) as lab,
    ):
        node = lab[0]
        # Only the patched kernel can load it.
        assert (node.run("insmod", MODULE, check=False).returncode == 0) == (flavour == "default")
        node.write("/tmp/www/page.html", lighttpd.PAGE)
        node.write("/tmp/lighttpd.conf", lighttpd.CONFIG)
        node.spawn("lighttpd", "-D", "-f", "/tmp/lighttpd.conf", port=80)
        command = f"{PROGRAMS}/programs/request_cost $(pidof lighttpd) 80 /page.html {REQUESTS}"

        def measure():
            each = float(node.run(command, timeout=600).stdout)
            return {"requests_per_billion": 1e9 / each, "instructions_per_request": each}

        yield measure


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rounds", type=compare.positive, default=compare.ENOUGH_ROUNDS)
    parser.add_argument("--isa", choices=("arm64", "x86-64"), default="arm64")
    args, _ = parser.parse_known_args()
    target = isa.named(args.isa)
    with serving(target, "unpatched") as unpatched, serving(target, "default") as patched:
        kernels = {"unpatched": unpatched, "patched": patched}
        runs = compare.interleave(list(kernels), args.rounds, lambda name: kernels[name]())
    title = f"An unprotected lighttpd on {target.name}, 4 KB over loopback"
    compare.report("unprotected", title, runs, "requests_per_billion")


if __name__ == "__main__":
    main()
