# SPDX-License-Identifier: GPL-2.0
"""HTTP load from wrk."""

import re

MILLISECONDS = {"us": 0.001, "ms": 1, "s": 1000, "m": 60_000}


def parse(output):
    """wrk's figures. A run with any error has none worth having."""
    assert not re.search("Socket errors|Non-2xx", output), f"wrk saw errors:\n{output}"
    figures = {"requests_per_s": float(re.search(r"Requests/sec: *(\S+)", output)[1])}
    assert figures["requests_per_s"], f"wrk got no answer:\n{output}"
    for percent, value, unit in re.findall(r"^ *(50|99)% +([\d.]+)(\w+)", output, re.MULTILINE):
        figures[f"p{percent}_ms"] = float(value) * MILLISECONDS[unit]
    return figures


def load(lab, url, seconds, connections=50):
    """A slow answer is no error: how long one takes depends on what else the host is doing."""
    options = ["-t1", f"-c{connections}", f"-d{seconds}", f"--timeout={seconds + 30}", "--latency"]
    return parse(lab.client("wrk", *options, url, timeout=seconds + 60).stdout)
