# SPDX-License-Identifier: GPL-2.0
"""Reruns a paper's experiments, and writes build/reproduce/PAPER.html.

Each finished experiment is kept, so an interrupted run goes on where it stopped.
"""

import argparse
import base64
import itertools
import json
import os
import sys
import time

from compiler.tools import HOME
from harness import BUILD
from popcorn_build import cache, files

from . import compare, measure, paper_page
from .papers import PAPERS

OUTPUT = BUILD / "reproduce"


def parse():
    parser = argparse.ArgumentParser(prog="make reproduce", description=__doc__)
    parser.add_argument("paper", metavar="PAPER", choices=PAPERS, help=", ".join(PAPERS))
    parser.add_argument("--rounds", type=compare.positive, default=compare.ENOUGH_ROUNDS)
    parser.add_argument("--seconds", type=compare.positive, default=2, help="of load in each run")
    parser.add_argument("--again", action="store_true", help="do not use what earlier runs kept")
    measure.add_node_options(parser)
    args = parser.parse_args()
    measure.check_node_options(parser, args)
    args.suffix = f"-{args.paper}"
    return args


class Results:
    """What is kept counts only for the same options and the same build."""

    def __init__(self, args):
        self.folder = OUTPUT / args.paper
        options = [args.rounds, args.seconds, args.address, args.shell, args.peer_shell]
        modules = sorted(BUILD.glob("*/module/popcorn.ko"))
        self.key = cache.key(repr(options), HOME / "stamp", *modules)
        kept = {} if args.again else {p.stem: p.read_text() for p in self.folder.glob("*.json")}
        every = {name: json.loads(text) for name, text in kept.items()}
        self.done = {name: result for name, result in every.items() if result["key"] == self.key}

    def keep(self, name, result):
        text = json.dumps({**result, "key": self.key}, indent=1)
        files.write(self.folder / f"{name}.json", text)
        self.done[name] = json.loads(text)


def describe(leader):
    nodes = ", ".join(node.machine for node in leader.nodes)
    if not leader.lab:
        return f"Real nodes ({nodes}); the first leads, at {leader.address}. No delay was added."
    host = f"{len(os.sched_getaffinity(0))} {os.uname().machine} CPUs"
    return f"EMULATED: QEMU nodes ({nodes}) and their clients share {host}; the first leads."


def run_on(leader, experiment, args):
    args.setting = describe(leader)
    cases = experiment.measure(measure.Measurer(leader, args))
    measure.tidy(leader)
    name = f"{args.paper}-{experiment.name}"
    title = "Emulated" if leader.lab else "Real nodes"
    compare.plot(name, title, cases, axis=experiment.axis, label="share of plain speed")
    picture = base64.b64encode((BUILD / f"bench/{name}.svg").read_bytes()).decode()
    plot = f"data:image/svg+xml;base64,{picture}"
    return {"ran_on": args.setting, "rounds": args.rounds, "figures": cases, "plot": plot}


def main():
    args = parse()
    paper, results, start = PAPERS[args.paper], Results(args), time.monotonic()

    def announce(experiment):
        number = f"{len(results.done) + 1} of {len(paper.experiments)}"
        minutes = (time.monotonic() - start) / 60
        print(f"==> {number}, after {minutes:.0f} min: {experiment.title}", file=sys.stderr)

    left = [each for each in paper.experiments if each.name not in results.done]
    for nodes, group in itertools.groupby(left, lambda each: each.nodes):
        experiments = list(group)
        if not nodes:
            for each in experiments:
                announce(each)
                ran_on = "Counted in the binaries; no node ran."
                results.keep(each.name, {"ran_on": ran_on, "figures": each.measure()})
            continue
        packages = sorted({package for each in experiments for package in each.packages})
        with measure.open_leader(args, nodes, packages) as leader:
            for each in experiments:
                announce(each)
                results.keep(each.name, run_on(leader, each, args))
    page = OUTPUT / f"{args.paper}.html"
    files.write(page, paper_page.render(paper, results.done))
    print(f"Wrote {page}")


if __name__ == "__main__":
    try:
        main()
    except AssertionError as error:
        sys.exit(f"an experiment failed: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted; the same command goes on from the last finished experiment")
