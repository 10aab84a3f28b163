# SPDX-License-Identifier: GPL-2.0
"""Runs on a node: processes that each open an LMDB, and add to one count in it."""

import os
import signal
import sys

import lmdb

WRITERS, ROUNDS = 3, 30
path, writemap = sys.argv[1], sys.argv[2] == "writemap"


def add(index):
    with lmdb.open(path, map_size=1 << 26, writemap=writemap) as database:
        for number in range(ROUNDS):
            with database.begin(write=True) as change:
                change.put(b"count", b"%d" % (int(change.get(b"count", b"0")) + 1))
                change.put(b"row-%d-%d" % (index, number), b"%d" % number * 100)
                # The next writer finds the mutex abandoned.
                if index == WRITERS:
                    os.kill(os.getpid(), signal.SIGKILL)
            with database.begin() as view:
                assert view.get(b"row-%d-%d" % (index, number)) == b"%d" % number * 100


children = []
for index in range(WRITERS + 1):
    if not (child := os.fork()):
        add(index)
        os._exit(0)
    children.append(child)
print([os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) for child in children])
