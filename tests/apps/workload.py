# SPDX-License-Identifier: GPL-2.0
"""Run on a node by test_programs.py: threads, processes and extension modules."""

import asyncio
import concurrent.futures
import ctypes
import decimal
import hashlib
import json
import lzma
import os
import pathlib
import queue
import socket
import sqlite3
import ssl
import subprocess
import sys
import sysconfig
import tempfile
import threading

# Not compiled yet, so Python writes its byte code through a temporary file.
import words

data = sys.stdin.buffer.read()
print(words.count(data), hashlib.sha256(data).hexdigest(), hashlib.blake2b(data).hexdigest())
print(decimal.Decimal(1) / 7, ctypes.CDLL("libm.so.6").ilogb(ctypes.c_double(1024)))
print(sysconfig.get_config_var("VERSION"))
pathlib.Path("packed.xz").write_bytes(lzma.compress(data[:20_000], preset=0))

with concurrent.futures.ThreadPoolExecutor(4) as pool:
    print(list(pool.map(lambda at: hashlib.md5(data[at:]).hexdigest(), range(8))))

# A pool joins its threads in the order of a set, and so of their addresses.
for _ in range(3):
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        everyone = threading.Barrier(8)
        print(sorted(pool.map(threading.Barrier.wait, [everyone] * 8)))

print(subprocess.check_output(["sort", "-r"], input="a\nc\nb\n", text=True))
print(subprocess.run("exit 3", shell=True, check=False).returncode)

database = sqlite3.connect("words.db")
with database:
    database.execute("create table words(word)")
    database.executemany("insert into words values (?)", [(w,) for w in data.split()[:500]])
print(database.execute("select count(distinct word), max(word) from words").fetchone())
database.close()

with tempfile.NamedTemporaryFile("w", dir=".", delete=False) as file:
    json.dump({"size": len(data)}, file)
os.replace(file.name, "size.json")

near, far = socket.socketpair()
received = queue.Queue()


def serve():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("../key.pem")
    with context.wrap_socket(far, server_side=True) as connection:
        received.put(connection.recv(100))


server = threading.Thread(target=serve)
server.start()
client = ssl.create_default_context(cafile="../key.pem")
with client.wrap_socket(near, server_hostname="127.0.0.1") as connection:
    connection.sendall(b"over TLS")
    print(connection.version(), received.get())
    server.join()


async def gather():
    return await asyncio.gather(*(asyncio.sleep(0.01 * at, at) for at in range(3)))


print(asyncio.run(gather()))
