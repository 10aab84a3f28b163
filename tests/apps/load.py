# SPDX-License-Identifier: GPL-2.0
"""A server's clients, as a program to run where the server can be reached.

    python3 -m apps.load SERVER ADDRESS DIRECTORY PAUSE

Each client makes rounds of requests and checks every answer. It prints a line after each round,
and then rests for PAUSE seconds. They stop when the input ends, or at the first wrong answer.
"""

import itertools
import os
import random
import sys
import threading
import traceback
from pathlib import Path

from apps.servers import SERVERS


def run_client(client, pause, stop):
    try:
        for number in itertools.count():
            client.round(number)
            os.write(sys.stdout.fileno(), b"round\n")
            if stop.wait(pause):
                return
    except Exception:
        traceback.print_exc()
        os._exit(1)


def main(name, address, directory, pause):
    kind = SERVERS[name]
    stop = threading.Event()
    for index in range(kind.clients):
        client = kind.Client(address, Path(directory), index, random.Random(index))
        threading.Thread(target=run_client, args=(client, float(pause), stop)).start()
    sys.stdin.read()
    stop.set()


if __name__ == "__main__":
    main(*sys.argv[1:])
