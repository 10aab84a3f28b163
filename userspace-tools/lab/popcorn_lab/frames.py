# SPDX-License-Identifier: GPL-2.0
"""The host's half of node/frame.h, which explains each frame."""

import enum
import struct

WINDOW = 512 * 1024
MAX_PAYLOAD = 1024 * 1024
HEADER = struct.Struct("<IIII")


class Type(enum.IntEnum):
    READY = 0
    RUN = 1
    RUN_TTY = 2
    STDIN = 3
    STDOUT = 4
    STDERR = 5
    ACK = 6
    SIGNAL = 7
    RESIZE = 8
    EXIT = 9
    HANGUP = 10


def pack(kind: int, value: int = 0, payload: bytes = b"", channel: int = 0) -> bytes:
    return HEADER.pack(channel, kind, value, len(payload)) + payload
