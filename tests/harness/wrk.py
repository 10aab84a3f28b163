# SPDX-License-Identifier: GPL-2.0
"""HTTP load from wrk."""

import re
from pathlib import Path

MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000, "m": 60_000}
COUNTER = Path(__file__).with_name("wrk_count.lua")
# This only turns a hang into a failure.
PATIENCE = 600


def parse(output):
    """wrk's figures. A run with any error has none worth having."""
    assert not re.search("Socket errors|Non-2xx", output), f"wrk saw errors:\n{output}"
    figures = {"requests_per_s": float(re.search(r"Requests/sec: *(\S+)", output)[1])}
    assert figures["requests_per_s"], f"wrk got no answer:\n{output}"
    for percent, value, unit in re.findall(r"^ *(50|99)% +([\d.]+)(\w+)", output, re.MULTILINE):
        figures[f"p{percent}_ms"] = float(value) * MILLISECONDS[unit]
    return figures


def _run(lab, seconds, connections, *arguments):
    """A slow answer is no error: how long one takes depends on what else the host is doing."""
    options = ["-t1", f"-c{connections}", f"-d{seconds}", f"--timeout={seconds + 30}", "--latency"]
    return lab.client("wrk", *options, *arguments, timeout=seconds + 60).stdout


def load(lab, url, seconds, connections=50):
    return parse(_run(lab, seconds, connections, url))


def ask(lab, url, count, connections=50, pages=1):
    """Go on until COUNT requests are answered. Returns how many were, which may be a few more."""
    output = _run(lab, PATIENCE, connections, f"--script={COUNTER}", url, count, pages)
    parse(output)
    answered = int(re.search(r"(\d+) requests in ", output)[1])
    assert answered >= count, f"wrk got too few answers:\n{output}"
    return answered
