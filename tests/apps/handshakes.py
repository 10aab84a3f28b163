# SPDX-License-Identifier: GPL-2.0
"""Every client that a TLS server may meet. Prints what became of each, as JSON.

Usage: python3 -m apps.handshakes ADDRESS PORT DIRECTORY all|sample

Standard input has the names of clients to leave out, one a line.
DIRECTORY has the clients' keys. The server has plain HTTP at PORT, and TLS at PORT + 1.
"""

import contextlib
import json
import random
import re
import socket
import ssl
import struct
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

PATIENCE = 120
AT_ONCE = 4
REQUEST = b"GET /small HTTP/1.0\r\nHost: a\r\n\r\n"
ANY_CIPHER = "ALL:@SECLEVEL=0"
CURVES = ("P-224", "P-256", "P-384", "P-521", "secp256k1", "brainpoolP384r1")
GROUPS = (*CURVES, "X25519", "X448", "ffdhe2048", "ffdhe3072")
SIGNATURES = (
    *(
        f"{kind}+SHA{bits}"
        for kind in ("RSA", "RSA-PSS", "ECDSA")
        for bits in (1, 224, 256, 384, 512)
        if (kind, bits) not in (("RSA-PSS", 1), ("RSA-PSS", 224))
    ),
    "ed25519",
)
CLIENT_KEYS = ("rsa", "P-256", "P-521", "ed25519")
STITCHED = "-tls1_2 -no_etm -cipher ECDHE-RSA-AES128-SHA256"
SAMPLE = ("-tls1_3 -groups P-521", "-tls1_2 -groups P-521 -cert P-521.pem", STITCHED)
FIELDS = ("User-Agent", "Host", "Range", "Authorization", "If-None-Match", "Transfer-Encoding")
SUMMARY = re.compile(rb"^(?:New|Reused), .*|^Server Temp Key.*|HTTP/1\.. \d+", re.M)

# Returns what became of it, unless that may vary.
Client = Callable[[], str | None]


def ciphers() -> list[str]:
    command = ["openssl", "ciphers", "ALL:!PSK:!SRP:!DSS:!aNULL:@SECLEVEL=0"]
    return subprocess.check_output(command, text=True).strip().split(":")


def legal_options() -> Iterator[str]:
    for cipher in ciphers():
        if cipher.startswith("TLS_"):
            yield f"-tls1_3 -ciphersuites {cipher}"
            continue
        yield f"-tls1_2 -cipher {cipher}"
        if not re.search("GCM|CCM|POLY", cipher):
            yield f"-tls1_2 -no_etm -cipher {cipher}"
    for version in ("-tls1", "-tls1_1", "-tls1_2", "-tls1_3"):
        yield from (f"{version} -groups {group}" for group in GROUPS)
        yield from (f"{version} -groups P-521 -cert {key}.pem" for key in CLIENT_KEYS)
        for options in (f"{version} -groups P-521", f"{version} -no_etm -no_ticket"):
            yield f"{options} -sess_out session"
            yield f"{options} -sess_in session"
    for version in ("-tls1_2", "-tls1_3"):
        yield from (f"{version} -sigalgs {signature}" for signature in SIGNATURES)
    # The server has to ask for another share.
    yield "-tls1_3 -groups ffdhe8192:P-521"
    yield "-tls1_3 -sess_out session"
    yield "-tls1_3 -sess_in session -early_data request"
    yield "-tls1_2 -maxfraglen 512 -status -alpn http/1.1"


def shake(address: str, port: int, directory: Path, options: str) -> str:
    command = ["openssl", "s_client", "-connect", f"{address}:{port}", "-ign_eof"]
    words = re.sub(r"-cipher (\S+)", r"-cipher \1:@SECLEVEL=0", options).split()
    if "-cipher" not in words:
        words += ["-cipher", ANY_CIPHER]
    if "-sess_out" in words:
        (directory / "session").unlink(missing_ok=True)
    # Only these ciphers have a way of their own with long writes.
    name = "large" if "-no_etm" in words and "AES" in options else "small"
    done = subprocess.run(
        [*command, *words],
        input=REQUEST.replace(b"small", name.encode()),
        capture_output=True,
        cwd=directory,
        timeout=PATIENCE,
        check=False,
    )
    whole = (directory / name).read_bytes() in done.stdout
    return b"; ".join([*SUMMARY.findall(done.stdout), b"whole" if whole else b"none"]).decode()


def rekey(address: str, port: int, version: str, letter: bytes, sign: bytes) -> str:
    """New keys in the middle of a connection. The client prints SIGN once it has taken LETTER."""
    command = ["timeout", str(PATIENCE), "openssl", "s_client", "-connect", f"{address}:{port}"]
    with subprocess.Popen(
        [*command, version, "-groups", "P-521"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as client:
        assert client.stdin and client.stdout
        client.stdin.write(letter + b"\n")
        assert any(sign in line for line in client.stdout)
        with contextlib.suppress(BrokenPipeError):
            client.stdin.write(REQUEST)
        return b"; ".join(re.findall(rb"HTTP/1\.. \d+", client.stdout.read())).decode()


def fetch(address: str, port: int, directory: Path, options: str) -> str:
    command = ["curl", "-sk", "-m", str(PATIENCE), "-w", "%{stderr}%{http_version} %{http_code}"]
    command += [*options.split(), f"https://{address}:{port}/large"]
    done = subprocess.run(command, capture_output=True, check=False)
    whole = done.stdout == (directory / "large").read_bytes()
    return f"{done.stderr.decode()}; {'whole' if whole else 'none'}"


def mangle(data: bytes, rng: random.Random) -> bytes:
    at = rng.randrange(len(data))
    return rng.choice(
        [
            data[:at],
            data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1 :],
            data[:at] + rng.randbytes(rng.randrange(1, 40)) + data[at:],
            data + data,
        ]
    )


def send_and_drain(connection: socket.socket, data: bytes) -> bytes:
    answer = b""
    with contextlib.suppress(ConnectionError):
        with contextlib.suppress(OSError):
            connection.sendall(data)
            connection.shutdown(socket.SHUT_WR)
        while piece := connection.recv(65536):
            answer += piece
    return answer


def trusting_context() -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def break_handshake(address: str, port: int, rng: random.Random) -> None:
    """A real client, one of whose flights is damaged on its way."""
    context = trusting_context()
    context.maximum_version = rng.choice([ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3])
    context.set_ciphers(rng.choice(["ECDHE-RSA-AES128-SHA256", "AES256-SHA", "ECDHE+AESGCM"]))
    context.set_ecdh_curve(rng.choice(["secp521r1", "prime256v1"]))
    # SSL_OP_NO_ENCRYPT_THEN_MAC
    context.options |= 1 << 19
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    client = context.wrap_bio(incoming, outgoing)
    good_flights = rng.randrange(3)
    with socket.create_connection((address, port), PATIENCE) as connection:
        while True:
            with contextlib.suppress(ssl.SSLWantReadError):
                client.do_handshake()
                client.write(REQUEST)
                good_flights = 0
            if flight := outgoing.read():
                if not good_flights:
                    send_and_drain(connection, mangle(flight, rng))
                    return
                good_flights -= 1
                connection.sendall(flight)
            piece = connection.recv(65536)
            assert piece, "the server hung up on a good handshake"
            incoming.write(piece)


def high_bytes(rng: random.Random) -> str:
    return "".join(chr(rng.randrange(128, 256)) for _ in range(rng.randrange(1, 9)))


def random_request(rng: random.Random) -> bytes:
    method = rng.choice(["GET", "GET", "HEAD", "POST", "PUT", "OPTIONS", "TRACE", "CONNECT"])
    parts = ["large", "small", "..", ".", "%2e", "%00", "%ff", "?a=b", "x" * 300, ""]
    parts.append(high_bytes(rng))
    path = "/" + "/".join(rng.choices(parts, k=rng.randrange(3)))
    headers = [
        f"Range: bytes={rng.randrange(9000)}-{rng.randrange(9000)},-{rng.randrange(99)}",
        f"Content-Length: {rng.choice([0, 5, -1, 10**20])}",
        "Transfer-Encoding: chunked",
        "Accept-Encoding: gzip",
        "Expect: 100-continue",
        "If-Modified-Since: Sun, 06 Nov 2094 08:49:37 GMT",
        "Connection: upgrade\r\nUpgrade: h2c",
        f"Cookie: {'c' * rng.randrange(20000)}",
        # A char is signed on one ISA alone.
        f"{rng.choice(FIELDS)}: {high_bytes(rng)}",
        f"{high_bytes(rng)}: a",
    ]
    lines = [f"{method} {path} HTTP/1.{rng.randrange(2)}", "Host: a"]
    lines += rng.sample(headers, rng.randrange(4))
    request = "\r\n".join([*lines, "", "5\r\nhello\r\n0\r\n\r\n"]).encode("latin-1")
    return mangle(request, rng) if rng.randrange(2) else request


def frame(kind: int, flags: int, stream: int, body: bytes) -> bytes:
    return len(body).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + body


def random_frames(rng: random.Random) -> bytes:
    """Requests in HTTP/2, with other frames between them."""
    headers, settings, end_stream, end_headers = 1, 4, 1, 4
    # GET, https, and literal values for the path and the authority.
    request = b"\x82\x87\x44\x06/large\x41\x01a"
    frames = frame(settings, 0, 0, b"")
    for stream in range(1, 2 * rng.randrange(1, 5), 2):
        block = mangle(request, rng) if rng.randrange(4) == 0 else request
        frames += frame(headers, end_stream | end_headers, stream, block)
        if rng.randrange(2):
            body = rng.randbytes(rng.choice([0, 4, 5, 6, 8]))
            frames += frame(rng.randrange(10), rng.choice([0, 1]), rng.choice([0, stream]), body)
    return b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + frames


def speak_http2(address: str, port: int, rng: random.Random) -> None:
    context = trusting_context()
    context.set_alpn_protocols(["h2"])
    with context.wrap_socket(socket.create_connection((address, port), PATIENCE)) as connection:
        assert connection.selected_alpn_protocol() == "h2"
        send_and_drain(connection, random_frames(rng))


def ask(address: str, port: int, rng: random.Random) -> str:
    with socket.create_connection((address, port), PATIENCE) as connection:
        return repr(send_and_drain(connection, random_request(rng))[: len("HTTP/1.1 200")])


def clients(address: str, port: int, directory: Path, everything: bool) -> dict[str, Client]:
    found: dict[str, Client] = {
        options: partial(shake, address, port + 1, directory, options)
        for options in (legal_options() if everything else SAMPLE)
    }
    for name, client, to, few, many in (
        ("damaged", break_handshake, port + 1, 5, 100),
        ("request", ask, port, 20, 300),
        ("frames", speak_http2, port + 1, 1, 30),
    ):
        for seed in range(many if everything else few):
            found[f"{name} {seed}"] = partial(client, address, to, random.Random(seed))
    if everything:
        found["key update"] = partial(rekey, address, port + 1, "-tls1_3", b"K", b"KEYUPDATE")
        found["renegotiation"] = partial(rekey, address, port + 1, "-tls1_2", b"R", b"RENEGOTIAT")
        for options in ("--http2", "--http2 --compressed", "--http1.1 --compressed"):
            found[f"curl {options}"] = partial(fetch, address, port + 1, directory, options)
    return found


def main(address: str, port: int, directory: Path, everything: bool) -> None:
    left_out = sys.stdin.read().splitlines()
    chosen = clients(address, port, directory, everything)
    # Those share a file, and each needs the one before.
    outcomes = {name: client() for name, client in chosen.items() if "-sess_" in name}
    names = [name for name in chosen if name not in outcomes and name not in left_out]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        outcomes.update(zip(names, pool.map(lambda name: chosen[name](), names), strict=True))
    outcomes["-tls1_3"] = shake(address, port + 1, directory, "-tls1_3")
    json.dump(outcomes, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4] == "all")
