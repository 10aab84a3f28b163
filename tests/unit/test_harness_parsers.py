# SPDX-License-Identifier: GPL-2.0
"""What the harness reads: consoles, TAP, captures, wrk's report, and benchmark runs."""

import struct

import pytest

from bench import compare
from harness import console, kselftest, pcap, wrk


@pytest.mark.parametrize(
    "line",
    [
        "WARNING: CPU: 0 PID: 1 at net/core/sock.c:1 f+0x0/0x4",
        "WARNING: possible circular locking dependency detected",
        "BUG: KASAN: slab-use-after-free in f+0x0/0x4",
        "BUG: sleeping function called from invalid context at mm/slub.c:1",
        "Internal error: Oops: 0000000096000004 [#1] SMP",
        "Oops: general protection fault, probably for non-canonical address",
        "INFO: task cat:71 blocked for more than 60 seconds.",
        "rcu: INFO: rcu_sched self-detected stall on CPU",
        "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!",
    ],
)
def test_complaints(line):
    assert console.complaint(f"[    1.000000] fine\n[   12.345678] {line}\nmore") == (
        f"[   12.345678] {line}\nmore"
    )
    # A program may have left the console in the middle of a line.
    assert console.complaint(f"popcornd: [   12.345678] {line}\n")


def test_ordinary_lines_are_no_complaint():
    assert not console.complaint("[    1.0] popcorn: DEBUG: on\npopcornd: WARNING: a peer left\n")


def test_selftest_listing():
    row = "{:20} {:25} {}\n".format
    long = "a_fixture_with_a_very_long_name"
    text = row("# FIXTURE", "VARIANT", "TEST") + row("global", "", "a") + row("", "", "b")
    text += "-" * 80 + "\n" + row(long, "v" * 30, "c") + row("", "w", "")
    assert kselftest.parse_listing(text) == [
        "global.a",
        "global.b",
        f"{long}.{'v' * 30}.c",
        f"{long}.w.c",
    ]


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("ok 1 f.a", "pass"),
        ("not ok 1 f.a", "fail"),
        ("ok 1 f.a # SKIP no module", "skip"),
        ("ok 1 f.a # XFAIL known", "xfail"),
        ("ok 1 f.a # XPASS unknown", "fail"),
        ("ok 1 f.ab", "fail"),
        ("ok 1 f.a\nnot ok 1 f.a", "fail"),
        ("", "fail"),
    ],
)
def test_tap(output, verdict):
    assert kselftest.verdict(output, "f.a")[0] == verdict


def test_capture_is_reassembled():
    def segment(source, sequence, payload=b"", flags=0x10):
        tcp = struct.pack("!HHIIBB6x", source, 999, sequence % 2**32, 0, 5 << 4, flags) + payload
        ip = struct.pack("!BxH5xB10x", 0x45, 20 + len(tcp), 6)
        frame = bytes(12) + b"\x08\x00" + ip + tcp + b"pad"
        return pcap.RECORD.pack(0, 0, len(frame), len(frame)) + frame

    start = 2**32 - 3
    data = bytes(24) + segment(80, start, flags=0x12) + segment(80, start + 4, b"def")
    data += (
        segment(81, 0, b"other") + segment(80, start + 1, b"abc") + segment(80, start + 2, b"bcd")
    )
    assert pcap.tcp_streams(data + segment(80, start + 7, b"cut short")[:-5], 80) == [b"abcdef"]


def test_wrk_report():
    report = "     50%  900.00us\n     99%    1.50s\nRequests/sec:   3000.50\n"
    assert wrk.parse(report) == {"requests_per_s": 3000.5, "p50_ms": 0.9, "p99_ms": 1500}
    with pytest.raises(AssertionError, match="errors"):
        wrk.parse(report + "  Socket errors: connect 0, read 1, write 0, timeout 0\n")


def test_ratios_pair_runs_of_one_round():
    order, speeds = [], iter([100, 50, 800, 1000, 10, 6])
    runs = compare.interleave(["a", "b"], 3, lambda v: order.append(v) or {"speed": next(speeds)})
    assert order == ["a", "b", "b", "a", "a", "b"]
    assert compare.summarise(runs, "speed")["b"]["ratio"] == {"median": 0.6, "min": 0.5, "max": 0.8}
