# SPDX-License-Identifier: GPL-2.0
"""The alert rules that are shipped, under Prometheus's own promtool."""

import json
import re
from pathlib import Path

from harness.prometheus import RULES, promtool

FLAT, RISING = "0x30", "0+1x30"
BUCKET = 'popcorn_output_held_seconds_bucket{{le="{}"}}'
# For each alert, series with the values for which it is silent, and for which it fires.
CASES = {
    "Divergence": {"popcorn_divergences_total": ("3x30", RISING)},
    "NearContainLimit": {
        "popcorn_process_contained": ("79x30", "80x30"),
        "popcorn_process_contain_limit": ("100x30", "100x30"),
    },
    "Unprotected": {"popcorn_unprotected_processes": (FLAT, "2x30")},
    "UnitNotProtected": {"popcorn_unit_protected": ("1x30", FLAT)},
    "Failure": {
        'popcorn_events_raised_total{kind="peer-lost"}': (FLAT, RISING),
        'popcorn_events_raised_total{kind="link-up"}': (RISING, FLAT),
    },
    "NodeDown": {"popcorn_module_up": ("1x30", "1x30"), "popcorn_daemon_up": ("1x30", FLAT)},
    "PeerDown": {"popcorn_peer_up": ("1x30", FLAT)},
    "LinkUnsteady": {"popcorn_link_resumes_total": ("0 1x29", RISING)},
    "FollowerLags": {"popcorn_follower_lag_seconds": ("0.01x30", "2x30")},
    "OutputDelayed": {
        BUCKET.format("0.25"): (RISING, FLAT),
        BUCKET.format("1"): (RISING, RISING),
        BUCKET.format("+Inf"): (RISING, RISING),
    },
    "MetricsStale": {'node_textfile_mtime_seconds{file="/a/popcorn.prom"}': ("0+60x30", FLAT)},
}


def rule_test(alert: str, fires: bool) -> dict[str, object]:
    firing = [{"labels": f'{{alertname="Popcorn{alert}"}}', "value": 1}] if fires else []
    query = 'count by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [{"series": name, "values": v[fires]} for name, v in CASES[alert].items()],
        "promql_expr_test": [{"expr": query, "eval_time": "30m", "exp_samples": firing}],
    }


def test_each_alert_fires_only_when_it_should(tmp_path: Path) -> None:
    assert re.findall(r"alert: Popcorn(\w+)", RULES.read_text()) == list(CASES)
    promtool("check", "rules", RULES)
    tests = [rule_test(alert, fires) for alert in CASES for fires in (False, True)]
    (tmp_path / "tests.yml").write_text(json.dumps({"rule_files": [str(RULES)], "tests": tests}))
    promtool("test", "rules", tmp_path / "tests.yml")
