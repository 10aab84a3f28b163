# SPDX-License-Identifier: GPL-2.0
# Alerts on the metrics of "popcorn status --prometheus". List this file under rule_files.

groups:
  - name: popcorn
    rules:
      - alert: PopcornDivergence
        expr: increase(popcorn_divergences_total[10m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A program on {{ $labels.instance }} was attacked, or raised a false alarm.
          description: See "journalctl POPCORN_KIND=divergence".

      - alert: PopcornNearContainLimit
        expr: max by (instance, unit) (popcorn_process_contained / popcorn_process_contain_limit) >= 0.8
        labels: {severity: warning}
        annotations:
          summary: A program on {{ $labels.instance }} will be stopped after a few more divergences.
          description: Restart it when that suits you.

      - alert: PopcornUnprotected
        expr: popcorn_unprotected_processes > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A program on {{ $labels.instance }} is running unprotected.
          description: See "popcorn status", and restart it once it has a peer.

      - alert: PopcornUnitNotProtected
        expr: popcorn_unit_protected == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.unit }} on {{ $labels.instance }} has no protected process.'
          description: It waits for a peer, or has not been restarted under protection.

      - alert: PopcornFailure
        expr: increase(popcorn_events_raised_total{kind=~"peer-lost|follower-dropped|start-failed|write-failed"}[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has raised a {{ $labels.kind }} event.'
          description: See "journalctl -t popcorn".

      - alert: PopcornNodeDown
        expr: popcorn_module_up == 0 or popcorn_daemon_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The module or popcornd is not running on {{ $labels.instance }}.
          description: Run "popcorn check" there.

      - alert: PopcornPeerDown
        expr: popcorn_peer_up == 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has no link to {{ $labels.address }}.'
          description: '"popcorn status" says why.'

      - alert: PopcornLinkUnsteady
        expr: increase(popcorn_link_resumes_total[1h]) > 5
        labels: {severity: warning}
        annotations:
          summary: The link from {{ $labels.instance }} to {{ $labels.address }} keeps breaking.
          description: Programs wait during each break. Check the network.

      - alert: PopcornFollowerLags
        expr: popcorn_follower_lag_seconds > 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Programs on {{ $labels.instance }} are waiting for {{ $labels.address }}.
          description: Check that node's load, and the link's.

      - alert: PopcornOutputDelayed
        expr: histogram_quantile(0.99, rate(popcorn_output_held_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over 1% of the output on {{ $labels.instance }} is held for more than 250 ms.
          description: Check the follower's load, and the link's.

      - alert: PopcornMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*popcorn.prom"} > 120
        labels: {severity: warning}
        annotations:
          summary: The metrics of {{ $labels.instance }} are out of date.
          description: See "systemctl status popcorn-metrics.timer".
