# SPDX-License-Identifier: GPL-2.0
"""One HTML page with a paper's experiments: our figures, and beside them the published ones."""

from html import escape

from . import compare

STYLE = """
body { font: 16px/1.4 sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em; }
.pair { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 1fr); gap: 2em; }
.published, .caution { background: #f2f0e8; padding: 0.1em 1em; align-self: start; }
.source { color: #555; font-size: 0.85em; }
.rows { overflow-x: auto; }
img { max-width: 100%; }
table { border-collapse: collapse; font-size: 0.85em; }
th, td { border-bottom: 1px solid #ccc; padding: 0.2em 0.7em; text-align: left; }
@media (max-width: 50em) { .pair { grid-template-columns: minmax(0, 1fr); } }
"""
CAUTION = (
    "The two columns are not like for like. They come from different systems, programs and "
    "machines. Emulation also changes what a system call, a page fault and the link cost against "
    "each other. Compare trends, not numbers."
)
AWAY = {"inputs_away_percent": "Inputs away, %", "time_away_percent": "Time away, %"}


def in_words(ratio):
    if ratio["min"] <= 1 <= ratio["max"]:
        return "within the spread"
    if ratio["median"] > 1:
        return f"{ratio['median'] - 1:.0%} faster"
    time = 1 / ratio["median"]
    if time >= 2:
        return f"{time:.{int(time < 10)}f} times the time"
    return f"{1 - ratio['median']:.0%} slower; {time:.2f} times the time"


def rows_of(cases, axis):
    each = [
        (f"{case} {axis}" if axis else case, variant, row)
        for case, summary in cases.items()
        for variant, row in list(summary.items())[1:]
    ]
    away = [key for key in AWAY if key in each[0][2]]
    rows = [["Case", "Variant", "Share of plain speed", "That is", *map(AWAY.get, away)]]
    for case, variant, row in each:
        ratio = "{median:.3f} ({min:.3f} to {max:.3f})".format(**row["ratio"])
        shares = (f"{row[key]['median']:.0f}" for key in away)
        rows.append([case, variant, ratio, in_words(row["ratio"]), *shares])
    return rows


def table(rows):
    def line(tag, cells):
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    lines = "".join([line("th", rows[0]), *(line("td", row) for row in rows[1:])])
    return f'<div class="rows"><table>{lines}</table></div>'


def section(paper, experiment, result):
    source = result["ran_on"]
    if experiment.nodes:
        source += f" Median and range of {result['rounds']} interleaved rounds."
        source += " Too few rounds to quote." * (result["rounds"] < compare.ENOUGH_ROUNDS)
        ours = f'<img src="{escape(result["plot"])}" alt="The table below, as a plot">'
        ours += table(rows_of(result["figures"], experiment.axis))
    else:
        ours = table(result["figures"])
    theirs = experiment.published or "We have no figure of the paper's for this."
    return f"""
<h2>{escape(experiment.title)}</h2>
<div class="pair">
<div><h3>Popcorn Shield</h3><p class="source">{escape(source)}</p>{ours}</div>
<div class="published"><h3>Published</h3>
<p class="source">On {escape(paper.ran_on)}.</p><p>{escape(theirs)}</p></div>
</div>"""


def render(paper, results):
    sections = "".join(section(paper, each, results[each.name]) for each in paper.experiments)
    title = escape(f"The experiments of {paper.title}, on Popcorn Shield")
    return f"""<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><title>{title}</title>
<meta name="viewport" content="width=device-width"><style>{STYLE}</style>
<h1>{title}</h1><div class="caution"><p>{CAUTION}</p></div>{sections}
</html>
"""
