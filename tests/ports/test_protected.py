# SPDX-License-Identifier: GPL-2.0
"""The ports of OpenSSL, nginx, curl and memcached, on real nodes."""

import contextlib
import gzip
import http.client
import random
import signal
import socket
import ssl

import pytest

from apps.servers.web import certificate
from compiler import recipes
from compiler.tools import PATIENCE, SUFFIXES, build_text, run_on
from harness.mvx import DIVERGED, Events, protected
from switch import programs
from switch.servers import PAGES

pytestmark = pytest.mark.full

HOME, PORT = "/tmp/served", 4433
NGINX_CONFIG = f"""
daemon off; user root root; worker_processes 2; pid nginx.pid;
events {{}}
http {{
    access_log access.log; client_header_timeout 600; keepalive_timeout 600;
    server {{
        listen {PORT} ssl http2; root .; ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate ec.pem; ssl_certificate_key ec.pem;
        ssl_certificate rsa.pem; ssl_certificate_key rsa.pem;
        gzip on; gzip_types *;
        rewrite ^/pages/(\\w+)$ /$1;
    }}
}}
"""
# The version, the cipher for TLS 1.2, and the group.
HANDSHAKES = [
    ("TLSv1.3", None, None),
    ("TLSv1.3", None, "secp521r1"),
    ("TLSv1.2", "ECDHE-ECDSA-CHACHA20-POLY1305", None),
    ("TLSv1.2", "ECDHE-RSA-AES128-SHA256", None),
]
PROTECTIONS = {
    "mvx": protected(timeout=120),
    "switching": programs.switching(options=["--per-input", "50"]),
}
# It gives the generator an address, as many servers do, and shows a draw and the ciphers allowed.
DRAW = r"""
    #include <openssl/rand.h>
    #include <openssl/ssl.h>
    int main(int argc) {
        unsigned long number, address = (unsigned long)&number;
        SSL *ssl = SSL_new(SSL_CTX_new(TLS_method()));
        RAND_add(&address, sizeof(address), 0);
        if (RAND_bytes((void *)&number, sizeof(number)) != 1)
            return 1;
        printf("%lx %s\n", argc > 1 ? address : number, SSL_get_cipher_list(ssl, 0));
    }"""
SETTINGS = """
openssl_conf = mine
[mine]
ssl_conf = ssl
[ssl]
system_default = defaults
[defaults]
Ciphersuites = TLS_AES_128_CCM_SHA256
"""


@pytest.fixture(scope="module", params=[("arm64", "x86-64"), ("x86-64", "arm64")], ids="-".join)
def order(request):
    return request.param


@pytest.fixture
def node(shared_lab, order):
    return shared_lab(order, forward=(PORT,))[0]


@contextlib.contextmanager
def serving(node, protection, port, *options):
    """The port's server, which must raise no alarm, and stop cleanly. Yields its address."""
    program, events = programs.install(node.lab, recipes.program(port)), Events(node)
    server = node.spawn(*PROTECTIONS[protection], program, *options)
    server.wait_for(lambda: node.listens_on(PORT), "its port", PATIENCE)
    yield "127.0.0.1", node.lab.ports[PORT]
    if protection == "switching":
        counts = programs.totals(node)
        assert 0 < counts["remote_inputs"] < counts["inputs"]
    else:
        assert programs.processes(node.peer, "follower")
    server.send_signal(signal.SIGTERM)
    assert server.wait() == 0 and not events.all()


def browse(address, trusted, version, cipher, group):
    context = ssl.create_default_context(cafile=trusted)
    context.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
    if cipher:
        context.set_ciphers(cipher)
    if group:
        context.set_ecdh_curve(group)
    connection = http.client.HTTPSConnection(*address, timeout=PATIENCE, context=context)

    def get(path, headers):
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read()

    with contextlib.closing(connection):
        assert get("/big", {}) == (200, PAGES["big"])
        assert connection.sock.version() == version
        assert get("/pages/4k", {"Range": "bytes=99-"}) == (206, PAGES["4k"][99:])
        assert gzip.decompress(get("/4k", {"Accept-Encoding": "gzip"})[1]) == PAGES["4k"]
        assert get("/missing", {})[0] == 404


@pytest.mark.parametrize("protection", PROTECTIONS)
def test_nginx_with_tls(node, protection, tmp_path):
    keys = {f"{kind}.pem": certificate(tmp_path, kind, "127.0.0.1") for kind in ("ec", "rsa")}
    node.run("rm", "-rf", HOME)
    for name, data in {**PAGES, **keys, "nginx.conf": NGINX_CONFIG}.items():
        node.write(f"{HOME}/{name}", data)
    options, trusted = ("-p", HOME, "-c", "nginx.conf", "-e", "error.log"), tmp_path / "trusted.pem"
    with serving(node, protection, "nginx", *options) as address:
        for handshake in HANDSHAKES:
            browse(address, trusted, *handshake)
        for suffix in SUFFIXES:
            curl = suffix, recipes.program("curl"), "https://{}:{}/4k".format(*address)
            assert run_on(*curl, "--cacert", trusted, text=False).stdout == PAGES["4k"]
            assert "self-signed certificate" in run_on(*curl, check=False).stderr
    assert "exited on signal" not in node.read(f"{HOME}/error.log")


@pytest.mark.parametrize("protection", PROTECTIONS)
def test_memcached(node, protection):
    with (
        serving(node, protection, "memcached", "-u", "root", "-p", PORT) as address,
        socket.create_connection(address, PATIENCE) as connection,
        connection.makefile("rb") as stream,
    ):
        for size in range(1, 60000, 3000):
            value = random.Random(size).randbytes(size)
            connection.sendall(b"set key 0 0 %d\r\n%s\r\nget key\r\n" % (size, value))
            answer = b"STORED\r\nVALUE key 0 %d\r\n%s\r\nEND\r\n" % (size, value)
            assert stream.read(len(answer)) == answer


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    options = ["-w", "-O2", *recipes.folders("openssl"), "-lssl", "-lcrypto"]
    return build_text(tmp_path_factory.mktemp("draw"), DRAW, *options, name="draw")


def test_openssl_draws_alike_in_both_variants_and_keeps_its_settings(node, draw):
    program = programs.install(node.lab, draw)
    node.write("/tmp/openssl.cnf", SETTINGS)
    cleared = node.run(*protected("env", "-i", programs.half(node, program))).stdout.split()
    setting = "OPENSSL_CONF=/tmp/openssl.cnf"
    configured = node.run("env", setting, *protected(program)).stdout.split()
    assert cleared[0] != configured[0]
    assert (cleared[1], configured[1]) == ("TLS_AES_256_GCM_SHA384", "TLS_AES_128_CCM_SHA256")
    # The control: what it gave the generator does differ between the variants.
    assert node.run(*protected(program, "address"), check=False).returncode == DIVERGED
