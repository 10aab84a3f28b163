# SPDX-License-Identifier: GPL-2.0
"""What the web servers' configurations and clients share."""

import http.client

from harness.lab import run

from .server import PATIENCE, pattern

PAGES = {"small": pattern(4096), "large": pattern(300_000), "text.txt": b"popcorn\n" * 2000}
DOCUMENTS = {f"www/{name}": page for name, page in PAGES.items()}
KEY_OPTIONS = {"rsa": ["rsa:2048"], "ec": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"]}


def certificate(directory, kind, address):
    """A key and its certificate in one text. DIRECTORY/trusted.pem gains the certificate."""
    subject = ["-subj", f"/CN={kind}", "-addext", f"subjectAltName=IP:{address}"]
    command = ["openssl", "req", "-x509", "-nodes", "-keyout", "-", "-newkey", *KEY_OPTIONS[kind]]
    text = run([*command, *subject]).stdout
    with open(directory / "trusted.pem", "a") as trusted:
        trusted.write(text[text.index("-----BEGIN CERTIFICATE") :])
    return text


def fetch(address, port, path, *, body=None, headers=None, tls=None, status=200):
    """One request, on a connection of its own. Returns the answer's headers and body."""
    if tls:
        connection = http.client.HTTPSConnection(address, port, timeout=PATIENCE, context=tls)
    else:
        connection = http.client.HTTPConnection(address, port, timeout=PATIENCE)
    headers = {"Connection": "close", **(headers or {})}
    connection.request("GET" if body is None else "POST", path, body, headers)
    with connection.getresponse() as answer:
        assert answer.status == status, f"{path}: {answer.status}"
        return answer.headers, answer.read()
