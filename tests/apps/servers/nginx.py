# SPDX-License-Identifier: GPL-2.0
"""nginx: a master and two workers, with sendfile, an access log, TLS and a reverse proxy."""

import gzip
import ssl

from . import server
from .web import DOCUMENTS, PAGES, certificate, fetch

PORT, TLS_PORT, BACKEND_PORT = 8180, 8143, 8181

CONFIG = """
user www-data;
worker_processes 2;
pid {home}/run/pid;
error_log {home}/run/error.log notice;
events {{ worker_connections 256; }}
http {{
    include /etc/nginx/mime.types;
    sendfile on;
    tcp_nopush on;
    gzip on;
    gzip_types text/plain;
    log_format timed '$request_uri $status $body_bytes_sent $pid $msec $request_time';
    access_log {home}/run/access.log timed;
    client_body_temp_path {home}/run/body;
    proxy_temp_path {home}/run/proxy;
    root {home}/www;
    server {{
        listen {port};
        listen {tls_port} ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_session_cache shared:sessions:1m;
        ssl_certificate {home}/rsa.pem;
        ssl_certificate_key {home}/rsa.pem;
        ssl_certificate {home}/ec.pem;
        ssl_certificate_key {home}/ec.pem;
        location = /generation {{ return 200 "{generation}"; }}
        location /proxy/ {{ proxy_pass http://127.0.0.1:{backend_port}/; }}
    }}
    server {{
        listen 127.0.0.1:{backend_port};
        access_log off;
        add_header X-Backend yes;
        location = /length {{ return 200 $content_length; }}
    }}
}}
"""


class Client(server.Client):
    # Each is one line of the access log.
    REQUESTS = 8

    def tls(self, number):
        """TLS 1.3, and TLS 1.2 with each kind of key, in turn."""
        context = ssl.create_default_context(cafile=self.directory / "trusted.pem")
        if ciphers := (None, "ECDHE+aRSA+AESGCM", "ECDHE+aECDSA+CHACHA20")[number % 3]:
            context.maximum_version = ssl.TLSVersion.TLSv1_2
            context.set_ciphers(ciphers)
        return context

    def round(self, number):
        def get(path, port=PORT, **options):
            return fetch(self.address, port, path, **options)

        assert get("/small")[1] == PAGES["small"]
        assert get("/large")[1] == PAGES["large"]
        _, part = get("/large", headers={"Range": "bytes=1000-1999"}, status=206)
        assert part == PAGES["large"][1000:2000]
        _, packed = get("/text.txt", headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed) == PAGES["text.txt"]
        get("/missing", status=404)
        assert get("/large", TLS_PORT, tls=self.tls(number + self.index))[1] == PAGES["large"]
        headers, body = get("/proxy/large")
        assert (headers["X-Backend"], body) == ("yes", PAGES["large"])
        # Large enough to go through a temporary file.
        assert get("/proxy/length", body=bytes(40_000))[1] == b"40000"


class Nginx(server.Server):
    name = command = "nginx"
    packages = ("nginx",)
    port = PORT
    clients = 3
    Client = Client

    def config(self, generation):
        ports = {"port": PORT, "tls_port": TLS_PORT, "backend_port": BACKEND_PORT}
        return CONFIG.format(home=self.home, generation=generation, **ports)

    def files(self):
        keys = {
            f"{kind}.pem": certificate(self.directory, kind, self.lab.address)
            for kind in ("rsa", "ec")
        }
        return {"nginx.conf": self.config(0), **keys, **DOCUMENTS}

    def argv(self):
        return ["nginx", "-e", f"{self.home}/run/error.log", "-c", f"{self.home}/nginx.conf"]

    def is_ready(self):
        return len(self.calls()) == 3
