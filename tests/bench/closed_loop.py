# SPDX-License-Identifier: GPL-2.0
"""closed_loop.py PROTOCOL ADDRESS PORT CONNECTIONS SECONDS FEWEST: load on a server.

Each connection sends a request once its last has been answered, for SECONDS and until there
have been FEWEST answers. Prints the figures as JSON.
"""

import json
import selectors
import socket
import statistics
import struct
import sys
import time

VALUE = b"v" * 100
PATIENCE = 60
SERVFAIL, REFUSED = 2, 5


def memcached(index):
    """Yields each request with the end of its answer, and is sent that answer."""
    while True:
        yield b"set key%d 0 0 %d\r\n%s\r\n" % (index, len(VALUE), VALUE), b"STORED\r\n"
        yield b"get key%d\r\n" % index, VALUE + b"\r\nEND\r\n"


def beanstalkd(_):
    while True:
        yield b"put 0 0 60 %d\r\n%s\r\n" % (len(VALUE), VALUE), b"\r\n"
        job = yield b"reserve\r\n", VALUE + b"\r\n"
        yield b"delete %s\r\n" % job.split()[1], b"DELETED\r\n"


def bind(index):
    question = b"\3www\7popcorn\4test\0\0\1\0\1"
    while True:
        yield struct.pack(">6H", index, 0, 1, 0, 0, 0) + question, socket.inet_aton("192.0.2.1")


class Connection:
    def __init__(self, address, script):
        self.datagrams = script.__name__ == "bind"
        if self.datagrams:
            self.socket = socket.socket(type=socket.SOCK_DGRAM)
            self.socket.connect(address)
        else:
            self.socket = socket.create_connection(address, PATIENCE)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.script, self.answer = script, None

    def ask(self):
        request, self.ending = self.script.send(self.answer)
        self.answer, self.asked_at = b"", time.monotonic()
        self.socket.sendall(request)

    def is_answered(self):
        data = self.socket.recv(4096)
        assert data, "the server closed a connection"
        self.answer += data
        if self.datagrams and not data.endswith(self.ending):
            # It listens before it has loaded its zone, and says so.
            assert data[3] & 15 in (SERVFAIL, REFUSED), f"a wrong answer: {data}"
            self.ask()
        return self.answer.endswith(self.ending)


def main(protocol, address, port, connections, seconds, fewest):
    script = {"memcached": memcached, "beanstalkd": beanstalkd, "bind": bind}[protocol]
    selector, latencies = selectors.DefaultSelector(), []
    clients = [Connection((address, int(port)), script(at)) for at in range(int(connections))]
    start = time.monotonic()
    for client in clients:
        selector.register(client.socket, selectors.EVENT_READ, client)
        client.ask()
    while (elapsed := time.monotonic() - start) < float(seconds) or len(latencies) < int(fewest):
        ready = selector.select(PATIENCE)
        assert ready, "the server does not answer"
        for key, _ in ready:
            if key.data.is_answered():
                latencies.append(1000 * (time.monotonic() - key.data.asked_at))
                key.data.ask()
    cuts = statistics.quantiles(latencies, n=100)
    figures = {"requests_per_s": len(latencies) / elapsed, "p50_ms": cuts[49], "p99_ms": cuts[98]}
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
