# SPDX-License-Identifier: GPL-2.0
"""The servers that are measured under MVX, and the load on each."""

import csv
import json
import random
import sys
from pathlib import Path

from harness import wrk

from .leader import HOME

LIGHTTPD = """\
server.document-root = "{home}"
server.port = {port}
server.max-keep-alive-requests = 65535
# A slow lighttpd stays with one busy client for seconds, and would drop the others as idle.
server.max-keep-alive-idle = 120
mimetype.assign = (".html" => "text/html")
"""
NGINX = """\
daemon off;
worker_processes {workers};
pid {home}/nginx-{port}.pid;
error_log stderr;
events {{ worker_connections 1024; }}
http {{
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000;
    access_log {home}/access-{port}.log;
    client_body_temp_path {home}/temp;
    proxy_temp_path {home}/temp;
    fastcgi_temp_path {home}/temp;
    uwsgi_temp_path {home}/temp;
    scgi_temp_path {home}/temp;
    server {{ listen {port} reuseport; root {home}; }}
}}
"""


def page(size):
    return random.Random(0).randbytes(size // 2).hex()


class Web:
    def check(self, leader, port, size):
        leader.write(f"{size}.html", page(size))
        served = leader.client("curl", "-sS", "--noproxy", "*", self.url(leader, port, size)).stdout
        assert served == page(size), "the wrong page was served"

    def url(self, leader, port, size):
        return f"http://{leader.address}:{port}/{size}.html"

    def load(self, leader, port, seconds, connections, size):
        return wrk.load(leader, self.url(leader, port, size), seconds, connections)


class Lighttpd(Web):
    def argv(self, leader, port):
        leader.write(f"{port}.conf", LIGHTTPD.format(home=HOME, port=port))
        return ["lighttpd", "-D", "-f", f"{HOME}/{port}.conf"]


class Nginx(Web):
    def __init__(self, workers):
        self.workers = workers

    def argv(self, leader, port):
        leader.write(f"{port}.conf", NGINX.format(home=HOME, port=port, workers=self.workers))
        return ["nginx", "-e", "stderr", "-c", f"{HOME}/{port}.conf"]


class ClosedLoop:
    """The client checks each answer."""

    def check(self, leader, port, size):
        pass

    def load(self, leader, port, seconds, connections, size):
        client = [sys.executable, Path(__file__).with_name("closed_loop.py"), self.package]
        return json.loads(leader.client(*client, leader.address, port, connections, seconds).stdout)


class Memcached(ClosedLoop):
    package = "memcached"

    def __init__(self, threads):
        self.threads = threads

    def argv(self, leader, port):
        return ["memcached", "--user=nobody", f"--threads={self.threads}", f"--port={port}"]


class Beanstalkd(ClosedLoop):
    package = "beanstalkd"

    def argv(self, leader, port):
        return ["beanstalkd", "-u", "nobody", "-l", "0.0.0.0", "-p", port]


class Redis:
    """Built with popcorn-clang: stock Redis forks a check on ARM64 alone."""

    # It takes a number of requests, not a time.
    REQUESTS_PER_SECOND = 2000

    def __init__(self, program):
        self.program = program

    def argv(self, leader, port):
        return [self.program, "--port", port, "--protected-mode", "no", "--save", "", "--dir", HOME]

    def check(self, leader, port, size):
        assert (
            leader.client("redis-cli", "-h", leader.address, "-p", port, "PING").stdout == "PONG\n"
        )

    def load(self, leader, port, seconds, connections, size):
        count = seconds * self.REQUESTS_PER_SECOND
        options = [
            "-h",
            leader.address,
            "-p",
            port,
            "-c",
            connections,
            "-n",
            count,
            "-t",
            "set,get",
        ]
        output = leader.client("redis-benchmark", *options, "--csv", timeout=600).stdout
        rows = list(csv.DictReader(output.splitlines()))
        return {
            "requests_per_s": len(rows) / sum(1 / float(row["rps"]) for row in rows),
            "p50_ms": max(float(row["p50_latency_ms"]) for row in rows),
            "p99_ms": max(float(row["p99_latency_ms"]) for row in rows),
        }
