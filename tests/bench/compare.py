# SPDX-License-Identifier: GPL-2.0
"""Paired, interleaved runs, reported as ratios with their spread.

A host's speed drifts, under emulation most of all. So each round runs every variant once,
starting one further along each time, and a ratio compares runs of the same round.
"""

import argparse
import json
import os
import statistics
import sys

from harness import BUILD

ENOUGH_ROUNDS = 5


def positive(text):
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number above 0")
    return int(text)


def parser(description, variants):
    result = argparse.ArgumentParser(description=description)
    result.add_argument("--rounds", type=positive, default=ENOUGH_ROUNDS)
    result.add_argument("--seconds", type=positive, default=10, help="of load in each run")
    result.add_argument(
        "--variants",
        nargs="+",
        choices=variants[1:],
        default=variants[1:],
        help=f"to compare with {variants[0]}",
    )
    return result


def interleave(variants, rounds, measure):
    """measure(variant) returns a dict of figures. Returns each variant's, round by round."""
    runs = {variant: [] for variant in variants}
    for index in range(rounds):
        first = index % len(variants)
        for variant in variants[first:] + variants[:first]:
            runs[variant].append(figures := measure(variant))
            shown = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
            print(f"round {index + 1} of {rounds}, {variant}: {shown}", file=sys.stderr)
    return runs


def spread(values):
    return {"median": statistics.median(values), "min": min(values), "max": max(values)}


def summarise(runs, metric):
    """The first variant is the baseline, and METRIC the figure that the ratios are of."""
    baseline = next(iter(runs.values()))
    return {
        variant: {
            "ratio": spread([a[metric] / b[metric] for a, b in zip(own, baseline, strict=True)]),
            **{name: spread([run[name] for run in own]) for name in own[0]},
            "runs": own,
        }
        for variant, own in runs.items()
    }


def table(summary):
    def cell(name, figure):
        digits = 2 if name == "ratio" else 0 if figure["median"] >= 100 else 1
        return "{median:.{0}f} ({min:.{0}f} to {max:.{0}f})".format(digits, **figure)

    names = [name for name in next(iter(summary.values())) if name != "runs"]
    rows = [["", *names]]
    rows += [[variant, *(cell(n, row[n]) for n in names)] for variant, row in summary.items()]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def report(name, title, runs, metric, *, emulated=True):
    """Print the table, and write it with the raw figures to build/bench."""
    summary = summarise(runs, metric)
    rounds = len(next(iter(runs.values())))
    host = {"machine": os.uname().machine, "cpus": len(os.sched_getaffinity(0))}
    notes = [
        f"{'EMULATED' if emulated else 'Native'}, on {host['cpus']} {host['machine']} CPUs.",
        f"Median (lowest to highest) of {rounds} interleaved rounds; ratios are of {metric}.",
        *(["Too few rounds to quote."] if rounds < ENOUGH_ROUNDS else []),
    ]
    text = "\n".join([title, *notes, "", table(summary), ""])
    record = {"name": name, "title": title, "emulated": emulated, "host": host}
    record |= {"rounds": rounds, "metric": metric, "variants": summary}
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    (BUILD / f"bench/{name}.txt").write_text(text)
    (BUILD / f"bench/{name}.json").write_text(json.dumps(record, indent=2) + "\n")
    print(text)
