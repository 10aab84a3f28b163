# SPDX-License-Identifier: GPL-2.0
"""Debian's lighttpd: plain, under strace, and under each MVX policy."""

import random
import sys
import tempfile

from harness import Lab, wait_until, wrk

from . import compare

PREFIXES = {
    "plain": [],
    "strace": ["strace", "-f", "-o", "/dev/null"],
    "strict": ["popcorn", "run", "--mvx", "--policy", "strict", "--"],
    "no-leak": ["popcorn", "run", "--mvx", "--policy", "no-leak", "--"],
}
PAGE = random.Random(0).randbytes(2048).hex()
CONFIG = """\
server.document-root = "/tmp/www"
server.port = 80
server.max-keep-alive-requests = 65535
# A slow lighttpd stays with one busy client for seconds, and would drop the others as idle.
server.max-keep-alive-idle = 120
mimetype.assign = (".html" => "text/html")
"""
# Lets QEMU translate the code that serves a request before the clock starts.
WARM_UP_SECONDS = 2


def measure(lab, variant, seconds):
    node, url = lab[0], f"http://{lab.address}/page.html"
    command = [*PREFIXES[variant], "lighttpd", "-D", "-f", "/tmp/lighttpd.conf"]
    with node.spawn(*command, port=80) as server:
        served = lab.client("curl", "-sS", "--noproxy", "*", url).stdout
        assert served == PAGE, f"{variant} served the wrong page"
        wrk.load(lab, url, WARM_UP_SECONDS)
        figures = wrk.load(lab, url, seconds)
        assert server.poll() is None, f"{variant} exited with {server.returncode}\n{server.errors}"
    wait_until(lambda: not node.listens_on(80), "lighttpd to stop")
    for each in lab:
        assert not (complaint := each.new_complaint()), complaint
    return figures


def main():
    args = compare.parser(__doc__, list(PREFIXES)).parse_args()
    variants = ["plain", *dict.fromkeys(args.variants)]
    link = any("popcorn" in PREFIXES[variant] for variant in variants)
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab(directory, link=link, tap=True, packages=["lighttpd"]) as lab,
    ):
        lab[0].write("/tmp/www/page.html", PAGE)
        lab[0].write("/tmp/lighttpd.conf", CONFIG)
        runs = compare.interleave(variants, args.rounds, lambda v: measure(lab, v, args.seconds))
    title = f"lighttpd, 4 KB page, keep-alive, wrk -c50 for {args.seconds} s"
    compare.report("lighttpd", f"{title}; ARM64 leads, one CPU a node", runs, "requests_per_s")


if __name__ == "__main__":
    try:
        main()
    except AssertionError as error:
        sys.exit(f"the benchmark failed: {error}")
