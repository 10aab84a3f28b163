# SPDX-License-Identifier: GPL-2.0
"""nginx and Redis, built by popcorn-clang, and clients that check every answer."""

import contextlib
import hashlib
import http.client
import random
import socket

from compiler import recipes
from harness.lab import TIMEOUT
from switch import programs

PAGES = {
    name: random.Random(size).randbytes(size) for name, size in (("4k", 4096), ("big", 300000))
}
NGINX_CONFIG = """
daemon off; user root root; worker_processes {workers}; pid nginx.pid;
events {{ worker_connections 256; }}
http {{
    access_log {log}; sendfile on; keepalive_requests 1000000; keepalive_timeout 600;
    server {{ listen {port}; root .; }}
}}
"""


class Nginx:
    """A master and its workers, which share a page that each accept() writes."""

    package, port, home = "nginx", 8080, "/tmp/nginx"
    question = b"GET /4k HTTP/1.0\r\n\r\n"

    def __init__(self, node, workers=2, log="access.log"):
        self.node = node
        self.processes = 1 + workers
        config = NGINX_CONFIG.format(workers=workers, log=log, port=self.port)
        node.errand("rm", "-rf", self.home)
        for name, data in {**PAGES, "nginx.conf": config}.items():
            node.write(f"{self.home}/{name}", data)
        program = programs.install(node.lab, recipes.build(self.package))
        self.argv = [program, "-p", self.home, "-c", "nginx.conf", "-e", "error.log"]

    def round(self, name):
        """Returns how many answers it checked."""
        connection = http.client.HTTPConnection(*self.address, timeout=TIMEOUT)

        def get(path, **headers):
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

        start = random.Random(name).randrange(4000)
        with contextlib.closing(connection):
            assert get("/4k") == (200, PAGES["4k"])
            assert get("/big") == (200, PAGES["big"])
            assert get("/4k", Range=f"bytes={start}-") == (206, PAGES["4k"][start:])
            assert get("/missing")[0] == 404
        return 4

    @property
    def address(self):
        return "127.0.0.1", self.node.lab.ports[self.port]


class Redis:
    package, port, home, processes = "redis", 6379, "/tmp/redis", 1
    question = b"PING\r\n"
    address = Nginx.address

    def __init__(self, node):
        self.node = node
        node.errand(f"rm -rf {self.home}; mkdir {self.home}")
        program = programs.install(node.lab, recipes.build(self.package))
        options = {"dir": self.home, "save": "", "protected-mode": "no", "port": self.port}
        self.argv = [program, *(w for key, value in options.items() for w in (f"--{key}", value))]

    @contextlib.contextmanager
    def connect(self):
        def reply():
            line = stream.readline()
            if not line.endswith(b"\n"):
                raise ConnectionAbortedError
            kind, rest = line[:1], line[1:-2]
            assert kind in (b"+", b":", b"$"), line
            if kind != b"$":
                return int(rest) if kind == b":" else rest
            if rest == b"-1":
                return None
            if len(data := stream.read(int(rest) + 2)) < int(rest) + 2:
                raise ConnectionAbortedError
            return data[:-2]

        def call(*words):
            parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
            body = b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
            connection.sendall(b"*%d\r\n%s" % (len(parts), body))
            return reply()

        connection = socket.create_connection(self.address, TIMEOUT)
        with connection, connection.makefile("rb") as stream:
            yield call

    def round(self, name):
        generator = random.Random(name)
        value, key = generator.randbytes(generator.choice((10, 3000, 90000))), f"key:{name}"
        with self.connect() as call:
            assert call("SET", key, value) == b"OK"
            assert call("APPEND", key, "!") == len(value) + 1
            digest = call("EVAL", "return redis.sha1hex(redis.call('GET', KEYS[1]))", 1, key)
            assert digest.decode() == hashlib.sha1(value + b"!").hexdigest()
            assert call("GETDEL", key) == value + b"!"
            # A large set is freed by another thread.
            assert call("SADD", key, *(f"m{n}" for n in range(200))) == 200
            assert call("UNLINK", key) == 1
            assert call("INCR", "rounds") > 0
        return 7
