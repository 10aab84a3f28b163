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
ENDS = ("min", "max")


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
    """Print the table, and write it with the raw figures to build/bench. Returns the summary."""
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
    return summary


def plot(name, title, cases, *, axis=None, label="share of the baseline"):
    """Draw ratios with their spread as build/bench/NAME.svg.

    CASES maps a label to what summarise() or report() returned. They are drawn as groups of
    bars; or with AXIS, which says what the labels are, as a line for each variant.
    """
    from matplotlib import figure, rc_context

    variants = list(dict.fromkeys(v for summary in cases.values() for v in list(summary)[1:]))
    picture = figure.Figure(figsize=(7, 3.6 if axis else 1.4 + 0.22 * len(variants) * len(cases)))
    axes = picture.add_subplot()
    for index, variant in enumerate(variants):
        found = [(at, s[variant]["ratio"]) for at, s in enumerate(cases.values()) if variant in s]
        medians = [ratio["median"] for _, ratio in found]
        errors = [[abs(ratio[end] - ratio["median"]) for _, ratio in found] for end in ENDS]
        if axis:
            places = [at for at, _ in found]
            axes.errorbar(places, medians, errors, marker="o", capsize=3, label=variant)
        else:
            height = 0.8 / len(variants)
            places = [at - 0.4 + height * (index + 0.5) for at, _ in found]
            axes.barh(places, medians, height, xerr=errors, capsize=2, label=variant)

    names = [str(case).replace("$", r"\$") for case in cases]
    if axis:
        axes.set(xlabel=axis, ylabel=label, ylim=(0, None))
        axes.set_xticks(range(len(cases)), names)
        axes.axhline(1, color="grey", linewidth=0.8)
    else:
        axes.set(xlabel=label)
        axes.set_yticks(range(len(cases)), names)
        axes.invert_yaxis()
        axes.axvline(1, color="grey", linewidth=0.8)
    axes.set_title(title, fontsize="medium")
    axes.legend(fontsize="small", loc="upper left", bbox_to_anchor=(1, 1))
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    # The same figures give the same file, and a small one.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        picture.savefig(BUILD / f"bench/{name}.svg", bbox_inches="tight", metadata={"Date": None})
