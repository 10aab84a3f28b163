# SPDX-License-Identifier: GPL-2.0
"""Programs with and without physical isolation, on one ARM64 node."""

import argparse
import json
import re
import statistics
import sys
import tempfile

from harness import BUILD, Lab, mvx, wait_until, wrk
from harness.lab import MODULE, run
from isolate.subjects import SUBJECT, Subject, overhead

from . import compare, compiler, lighttpd

# Both variants start the same way, so that neither pays for loading popcorn.
SETTING = {"plain": 0, "isolated": 1}
ASK = 'echo "$0" >/proc/$$/popcorn/isolate && '
# From before the exec until after the exit. The shell itself stays unisolated.
TIMED = ASK + 'start=$EPOCHREALTIME && "$@" && echo "$start $EPOCHREALTIME" >&2'
REDIS_PORT = 6379
# A fraction of the rounds that take half a second on the host.
KERNEL_SHARE = 25
GROUPS = ("lighttpd", "redis", "gzip", "nbench")
# The worst cases, which are no part of the mean.
EXTRAS = {
    "exec": ["sh", "-c", "for i in $(seq 20); do /bin/true; done"],
    "faults": [SUBJECT, "grow=128"],
}


def server(lab, variant, port, command, load):
    node = lab[0]
    script = f'{ASK}echo $$ && exec "$@"'
    with node.spawn("sh", "-c", script, SETTING[variant], *command, port=port) as process:
        rate = load()
        isolated = mvx.status(node, process.output.split()[0])["isolated"]
        assert isolated == ("yes" if SETTING[variant] else "no")
    wait_until(lambda: not node.listens_on(port), f"{command[0]} to stop")
    return {"per_s": rate}


def web(lab, variant, seconds):
    def load():
        url = f"http://{lab.address}/page.html"
        assert lab.client("curl", "-sS", "--noproxy", "*", url).stdout == lighttpd.PAGE
        wrk.load(lab, url, 1)
        return wrk.load(lab, url, seconds)["requests_per_s"]

    return server(lab, variant, 80, ["lighttpd", "-D", "-f", "/tmp/lighttpd.conf"], load)


def redis(lab, variant, seconds):
    """SETs of new keys, so that the server takes new pages all the time."""

    def load():
        client = ["redis-benchmark", "-h", lab.address, "-t", "set", "-r", "10000000", "-d", "256"]
        lab.client(*client, "-n", "1000")
        output = lab.client(*client, "-n", str(5000 * seconds), "--csv").stdout
        return float(re.search(r'^"SET","([\d.]+)"', output, re.MULTILINE)[1])

    options = ["--save", "", "--protected-mode", "no", "--ignore-warnings", "ARM64-COW-BUG"]
    return server(lab, variant, REDIS_PORT, ["redis-server", *options], load)


def batch(lab, command):
    outputs = set()

    def measure(variant):
        done = lab[0].run("bash", "-c", TIMED, SETTING[variant], *command, text=False)
        outputs.add(done.stdout)
        assert len(outputs) == 1, f"the output of {command} differs"
        start, end = map(float, done.stderr.split())
        return {"per_s": 1 / (end - start)}

    measure("plain")
    return measure


def prepare(lab):
    node = lab[0]
    node.run("insmod", MODULE)
    node.write("/tmp/www/page.html", lighttpd.PAGE)
    node.write("/tmp/lighttpd.conf", lighttpd.CONFIG)
    node.write("/tmp/prose", compiler.prose(1 << 20))
    sources = sorted(compiler.WORKLOADS.glob("*.c"))
    run([BUILD / node.isa / "cc", "-O2", *sources, "-lm", "-o", lab.share / "kernels"])
    node.run("cp /share/kernels /tmp")


def workloads(lab, name, seconds):
    """Each workload of a group, and the function that measures a variant of it."""
    if name == "nbench":
        for kernel, rounds in compiler.KERNELS.items():
            yield kernel, batch(lab, ["/tmp/kernels", kernel, max(rounds // KERNEL_SHARE, 1)])
    elif name in ("lighttpd", "redis"):
        yield name, lambda variant: (web if name == "lighttpd" else redis)(lab, variant, seconds)
    else:
        yield name, batch(lab, EXTRAS.get(name, ["gzip", "-c", "/tmp/prose"]))


def geometric_mean(series):
    """Of several lists of ratios, round by round."""
    return [statistics.geometric_mean(ratios) for ratios in zip(*series, strict=True)]


def measure_speed(lab, options):
    ratios = {}
    for group in options.only:
        own = {}
        for name, measure in workloads(lab, group, options.seconds):
            runs = compare.interleave(list(SETTING), options.rounds, measure)
            pairs = zip(runs["isolated"], runs["plain"], strict=True)
            own[name] = [isolated["per_s"] / plain["per_s"] for isolated, plain in pairs]
        ratios |= {**own, group: geometric_mean(own.values())}
    if ratios.keys() >= set(GROUPS):
        ratios["geometric mean"] = geometric_mean(ratios[group] for group in GROUPS)
    return {name: {"ratio": compare.spread(own), "runs": own} for name, own in ratios.items()}


def measure_memory(lab):
    """Guards and slack in percent, by the MiB that a process has written to."""
    percent = {}
    for mib in (1, 16, 256, 512):
        subject = Subject(lab[0])
        subject.do(f"grow={mib}")
        percent[mib] = 100 * overhead(subject.status())
        subject.finish()
    return percent


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=compare.positive, default=11)
    parser.add_argument("--seconds", type=compare.positive, default=2, help="of load on a server")
    everything = [*GROUPS, *EXTRAS]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    options, _ = parser.parse_known_args()

    packages = ["lighttpd", "redis-server"]
    with (
        tempfile.TemporaryDirectory() as directory,
        Lab(directory, ["arm64"], link=False, tap=True, packages=packages) as lab,
    ):
        prepare(lab)
        speed, memory = measure_speed(lab, options), measure_memory(lab)
        assert not (complaint := lab[0].new_complaint()), complaint

    lines = [
        __doc__,
        f"EMULATED. Isolated speed as a share of plain: median (lowest to highest) of "
        f"{options.rounds} interleaved rounds. The mean is of {', '.join(GROUPS)}.\n",
        compare.table(speed),
        "",
        *(f"Guards and slack at {mib} MiB: {percent:.1f}%" for mib, percent in memory.items()),
    ]
    record = {"emulated": True, "rounds": options.rounds, "speed": speed, "memory": memory}
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    (BUILD / "bench/isolation.txt").write_text("\n".join(lines) + "\n")
    (BUILD / "bench/isolation.json").write_text(json.dumps(record, indent=2) + "\n")
    print("\n".join(lines))


if __name__ == "__main__":
    try:
        main()
    except AssertionError as error:
        sys.exit(f"the benchmark failed: {error}")
