# SPDX-License-Identifier: GPL-2.0
"""A protected web server answers every client that it answers plain, and none raises an alarm."""

import json
import sys

import pytest

from apps import handshakes, protection
from apps.protection import matrix
from apps.servers.server import pattern
from harness import TOP, mvx
from harness.lab import run

HOME, PORT = "/tmp/handshakes", 8440
GROUPS = ":".join(handshakes.GROUPS)
KEYS = {"rsa": ["rsa:2048"], "ed25519": ["ed25519"]} | {
    curve: ["ec", "-pkeyopt", f"ec_paramgen_curve:{curve}"] for curve in ("P-256", "P-521")
}
SERVER_KEYS = ("rsa", "P-521", "ed25519")


def for_each(names, line):
    return "\n".join(map(line.format, names))


NGINX = f"""
daemon off;
user www-data;
pid {HOME}/pid;
error_log {HOME}/error.log info;
events {{}}
http {{
    gzip on;
    gzip_types text/plain;
    autoindex on;
    access_log {HOME}/access.log;
    client_body_temp_path {HOME}/body;
    server {{
        root {HOME};
        listen {PORT};
        listen {PORT + 1} ssl http2;
        ssl_early_data on;
        ssl_protocols TLSv1 TLSv1.1 TLSv1.2 TLSv1.3;
        ssl_ciphers {handshakes.ANY_CIPHER};
        ssl_ecdh_curve {GROUPS};
        ssl_dhparam {HOME}/dh.pem;
        ssl_session_cache shared:sessions:1m;
        ssl_buffer_size 128k;
        ssl_verify_client optional;
        ssl_client_certificate {HOME}/trusted.pem;
        {for_each(SERVER_KEYS, "ssl_certificate {0}.pem; ssl_certificate_key {0}.pem;")}
    }}
}}
"""

HAPROXY_TLS = "ca-file trusted.pem verify optional alpn h2,http/1.1 allow-0rtt"
HAPROXY = f"""
global
    nbthread 2
    tune.bufsize 262144
    ssl-dh-param-file {HOME}/dh.pem
    ssl-default-bind-ciphers {handshakes.ANY_CIPHER}
    ssl-default-bind-curves {GROUPS}
    ssl-default-bind-options ssl-min-ver TLSv1.0
defaults
    mode http
    log stdout format raw daemon
    option httplog
    timeout client 2m
    timeout server 2m
    timeout connect 2m
listen front
    bind :{PORT}
    bind :{PORT + 1} ssl crt rsa.pem crt P-521.pem {HAPROXY_TLS}
    compression algo gzip
    server back 127.0.0.1:{PORT + 2} ssl verify required ca-file trusted.pem
listen back
    bind 127.0.0.1:{PORT + 2} ssl crt P-521.pem curves P-521
    http-request return status 200 content-type text/plain file large if {{ path /large }}
    http-request return status 200 content-type text/plain file small
"""

MODULES = ("mpm_event", "authz_core", "socache_shmcb", "ssl", "http2", "deflate", "autoindex")
APACHE = f"""
{for_each(MODULES, "LoadModule {0}_module /usr/lib/apache2/modules/mod_{0}.so")}
ServerName a
User www-data
Group www-data
PidFile pid
ErrorLog error.log
LogLevel info
CustomLog access.log "%h %t %r %>s %D %{{User-Agent}}i"
SetOutputFilter DEFLATE
Protocols h2 h2c http/1.1
H2MaxWorkers 4
DefaultRuntimeDir .
DocumentRoot {HOME}
StartServers 1
ThreadsPerChild 4
MinSpareThreads 1
SSLSessionCache shmcb:sessions(512000)
Listen {PORT}
Listen {PORT + 1}
<VirtualHost *:{PORT + 1}>
    SSLEngine on
    SSLProtocol all
    SSLCipherSuite {handshakes.ANY_CIPHER}
    SSLOpenSSLConfCmd Curves {GROUPS}
    SSLVerifyClient optional
    SSLCACertificateFile trusted.pem
    {for_each(SERVER_KEYS, "SSLCertificateFile {0}.pem")}
</VirtualHost>
"""

SERVERS = {
    "nginx": (NGINX, f"nginx -e {HOME}/error.log -c {HOME}/conf"),
    "haproxy": (HAPROXY, "haproxy -f conf"),
    "apache2": (APACHE, f"apache2 -DFOREGROUND -d {HOME} -f conf"),
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    directory = tmp_path_factory.mktemp("handshakes")
    trusted = ""
    for name, kind in KEYS.items():
        command = ["openssl", "req", "-x509", "-nodes", "-keyout", "-", "-newkey", *kind]
        text = run([*command, "-subj", f"/CN={name}"]).stdout
        (directory / f"{name}.pem").write_text(text)
        trusted += text[text.index("-----BEGIN CERTIFICATE") :]
    (directory / "trusted.pem").write_text(trusted)
    group = ["-genparam", "-algorithm", "DH", "-pkeyopt", "group:ffdhe2048"]
    run(["openssl", "genpkey", *group, "-out", directory / "dh.pem"])
    # Long enough for x86-64's ciphers that make several records at once.
    (directory / "large").write_bytes(pattern(70_000))
    (directory / "small").write_bytes(pattern(3000))
    (directory / "request").write_bytes(handshakes.REQUEST)
    return directory


def start(node, files, name, protect):
    configuration, command = SERVERS[name]
    node.lab.add(name)
    node.run("rm", "-rf", HOME)
    for path in files.iterdir():
        node.write(f"{HOME}/{path.name}", path.read_bytes())
    node.write(f"{HOME}/conf", configuration)
    argv = ["sh", "-c", f'cd {HOME} && exec "$@" >log', "sh", *protect(*command.split())]
    server = node.spawn(*argv)
    server.wait_for(lambda: node.listens_on(PORT + 1), f"{name} to listen", 300)
    return server


def meet_clients(node, files, which, left_out=(), check=True):
    argv = [sys.executable, "-m", "apps.handshakes", node.lab.address, PORT, files, which]
    names = "\n".join(left_out)
    return node.lab.client(*argv, input=names, cwd=TOP / "tests", timeout=1800, check=check).stdout


def outcomes(node, files, name, which, protect, left_out=()):
    server = start(node, files, name, protect)
    found = json.loads(meet_clients(node, files, which, left_out))
    assert server.poll() is None, server.errors
    protected = bool(mvx.variants(node))
    server.terminate()
    server.wait()
    return found, protected


def served(found):
    return [name for name, outcome in found.items() if str(outcome).endswith("200; whole")]


@matrix(sample=0)
def test_the_hard_clients(leading, policy, files):
    found, protected = outcomes(
        leading, files, "nginx", "sample", lambda *argv: protection.protected(policy, *argv)
    )
    assert protected and served(found) == [*handshakes.SAMPLE, "-tls1_3"], found


@matrix(sample=None)
def test_control_without_the_rule_for_draws(leading, policy, files):
    if leading.lab.release == "13":
        pytest.skip("with its OpenSSL, these clients make no variant draw alone")

    def protect(*argv):
        return mvx.protected(*argv, policy=policy, options=["--no-tolerate", "draws"])

    server = start(leading, files, "nginx", protect)
    meet_clients(leading, files, "sample", check=False)
    assert server.wait() == mvx.DIVERGED
    assert [event["kind"] for event in leading.events.take()] == ["divergence"]


@pytest.mark.full
@pytest.mark.parametrize("name", SERVERS)
@pytest.mark.parametrize("leader", ["x86-64", "arm64"])
def test_every_client(leading, files, name):
    found, protected = outcomes(
        leading, files, name, "all", lambda *argv: protection.protected("no-leak", *argv)
    )
    # Whoever did not get the page must fare the same with a plain server.
    settled = [*served(found), *(client for client in found if found[client] is None)]
    plain, _ = outcomes(leading, files, name, "all", lambda *argv: argv, settled)
    assert protected and plain == {client: found[client] for client in plain}

    shaken = [client for client in found if client.startswith("-")]
    print(f"{len(served(found))} clients got the page, of {len(shaken)} handshakes and 3 curls")
    assert len(served(found)) > len(shaken) / 2 and "curl --http2 --compressed" in served(found)
    assert any("Reused" in found[client] for client in served(found))
    assert found["key update"].endswith("200")
