# SPDX-License-Identifier: GPL-2.0
"""Debian's programs, built by the ports' recipes, do real work on both ISAs."""

import bz2
import contextlib
import gzip
import hashlib
import http.client
import os
import random
import signal
import socket
import sqlite3
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from build_steps import ports
from compiler import recipes
from compiler.tools import PATIENCE, SUFFIXES, TOP, build_text, environment, launcher, run_on
from harness import free_port, wait_until

WORKLOADS = TOP / "tests/bench/compiler_workloads"
DATA = b" ".join(b"%d" % (n * n % 9973) for n in range(40000)) + random.Random(1).randbytes(9999)

pytestmark = [
    pytest.mark.parametrize(
        "unwind",
        [pytest.param(n, marks=() if n == 3 else pytest.mark.full) for n in (0, 1, 3)],
        ids=lambda period: f"unwind{period}",
    ),
    pytest.mark.parametrize("suffix", SUFFIXES),
]


@pytest.mark.parametrize(
    ("package", "module"),
    [("bzip2", bz2), pytest.param("gzip", gzip, marks=pytest.mark.full)],
    ids=["bzip2", "gzip"],
)
def test_compressor(package, module, suffix, unwind):
    def through(option, data):
        program = recipes.build(package)
        return run_on(suffix, program, option, input=data, text=False, unwind=unwind).stdout

    packed = through("-9", DATA)
    assert len(packed) < len(DATA) * 0.6 and module.decompress(packed) == DATA
    assert through("-d", module.compress(DATA)) == DATA


@pytest.fixture(scope="module")
def zlib_user(tmp_path_factory):
    prefix = ports.build("zlib")
    text = """
        #include <stdio.h>
        #include <zlib.h>
        int main(void) {
            static unsigned char in[1 << 20], out[1 << 20];
            uLongf size = sizeof(out);
            if (compress(out, &size, in, fread(in, 1, sizeof(in), stdin)) != Z_OK)
                return 1;
            return fwrite(out, 1, size, stdout) != size;
        }"""
    options = ["-O2", f"-I{prefix}/include", f"-L{prefix}/lib", "-lz"]
    return build_text(tmp_path_factory.mktemp("zlib"), text, *options)


@pytest.mark.full
def test_zlib_as_a_library(zlib_user, suffix, unwind):
    packed = run_on(suffix, zlib_user, input=DATA, text=False, unwind=unwind).stdout
    assert zlib.decompress(packed) == DATA


@pytest.mark.full
def test_lua(suffix, unwind):
    def lua(*options):
        return run_on(suffix, recipes.build("lua5.4"), *options, unwind=unwind).stdout

    # Fibonacci's number, tree nodes, primes, the orbit, distinct words, and the errors' sum.
    assert lua(WORKLOADS / "work.lua", "1") == f"{28657 + 8191 + 3245 + 40 + 1009 + 2001000}\n"
    assert lua("-e", "print(0/0, 1e30, math.tointeger(2^53))") == f"nan\t1e+30\t{2**53}\n"


@pytest.mark.full
def test_sqlite(suffix, unwind, tmp_path):
    script = (WORKLOADS / "work.sql").read_text().replace("ROWS", "3000")
    with contextlib.closing(sqlite3.connect(":memory:")) as stock:
        rows = [row for statement in script.split(";\n") for row in stock.execute(statement)]
    program = recipes.build("sqlite3")
    result = run_on(suffix, program, tmp_path / "db", input=script, unwind=unwind)
    assert result.stdout.splitlines() == ["|".join(map(str, row)) for row in rows]
    with contextlib.closing(sqlite3.connect(tmp_path / "db")) as stock:
        assert stock.execute("SELECT count(*) FROM item").fetchone() == (1500,)


@contextlib.contextmanager
def serving(package, suffix, unwind, port, *options):
    """The server must also stop cleanly when it is asked to."""

    def listening():
        assert server.poll() is None, f"{package} exited with {server.returncode}"
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", port))

    command = [*launcher(recipes.build(package), suffix), *options]
    with subprocess.Popen(command, env=environment(unwind), start_new_session=True) as server:
        try:
            wait_until(listening, f"{package} to listen", PATIENCE)
            yield
            server.send_signal(signal.SIGINT)
            assert server.wait(PATIENCE) == 0
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def browse(port):
    """Four clients at once, with keep-alive."""

    def client(number):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)

        def get(path, **headers):
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

        with contextlib.closing(connection):
            for start in range(number, 100, 10):
                assert get("/data") == (200, DATA)
                assert get("/data", Range=f"bytes={start}-199") == (206, DATA[start:200])
                assert get("/missing")[0] == 404

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(client, range(4)))


@pytest.mark.full
def test_nginx(suffix, unwind, tmp_path):
    port = free_port()
    (tmp_path / "data").write_bytes(DATA)
    (tmp_path / "nginx.conf").write_text(
        f"""
        daemon off; worker_processes 2; pid pid; {"" if os.geteuid() else "user root root;"}
        events {{}}
        http {{ access_log access; sendfile on; server {{ listen 127.0.0.1:{port}; root .; }} }}
        """
    )
    with serving("nginx", suffix, unwind, port, "-p", tmp_path, "-c", "nginx.conf", "-e", "errors"):
        browse(port)
    assert (tmp_path / "access").read_text().count('" 206 ') == 40
    assert "exited on signal" not in (tmp_path / "errors").read_text()


@pytest.mark.full
def test_lighttpd(suffix, unwind, tmp_path):
    port = free_port()
    (tmp_path / "data").write_bytes(DATA)
    (tmp_path / "conf").write_text(
        f'server.document-root = "{tmp_path}"\nserver.bind = "127.0.0.1"\nserver.port = {port}\n'
    )
    with serving("lighttpd", suffix, unwind, port, "-D", "-f", tmp_path / "conf"):
        browse(port)


@contextlib.contextmanager
def redis_client(port):
    def reply():
        line = stream.readline()
        kind, rest = line[:1], line[1:-2]
        assert kind in (b"+", b":", b"$", b"*"), line
        if kind == b"*":
            return [reply() for _ in range(int(rest))]
        if kind == b"$":
            return stream.read(int(rest) + 2)[:-2]
        return int(rest) if kind == b":" else rest

    def call(*words):
        parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
        body = b"".join(b"$%d\r\n%s\r\n" % (len(part), part) for part in parts)
        connection.sendall(b"*%d\r\n%s" % (len(parts), body))
        return reply()

    connection = socket.create_connection(("127.0.0.1", port), PATIENCE)
    with connection, connection.makefile("rb") as stream:
        yield call


@pytest.mark.full
def test_redis(suffix, unwind, tmp_path):
    """One ISA saves in the background, and the other loads what it saved."""
    port = free_port()
    options = ["--bind", "127.0.0.1", "--port", str(port), "--dir", tmp_path, "--save", ""]
    with serving("redis", suffix, unwind, port, *options), redis_client(port) as call:
        assert call("SET", "data", DATA) == b"OK"
        for number in range(200):
            assert call("ZADD", "ranks", -number / 4, number) == 1
        assert call("INCRBYFLOAT", "real", "0.1") == b"0.1"
        digest = call("EVAL", "return redis.sha1hex(redis.call('GET', KEYS[1]))", 1, "data")
        assert digest.decode() == hashlib.sha1(DATA).hexdigest()
        script = "return {tostring(0/0), 1e30, select(2, pcall(error, 7, 0))}"
        assert call("EVAL", script, 0) == [b"nan", 2**63 - 1, 7]
        # A large set is freed by another thread.
        assert call("SADD", "large", *(f"m{n}" for n in range(1000))) == 1000
        assert call("UNLINK", "large") == 1
        wait_until(lambda: b"lazyfreed_objects:1" in call("INFO"), "the other thread", PATIENCE)
        call("BGSAVE")
        wait_until(lambda: b"rdb_bgsave_in_progress:0" in call("INFO"), "the save", PATIENCE)

    (other,) = set(SUFFIXES) - {suffix}
    with serving("redis", other, unwind, port, *options), redis_client(port) as call:
        assert call("GET", "data") == DATA
        assert call("ZRANGE", "ranks", 0, 0, "WITHSCORES") == [b"199", b"-49.75"]
