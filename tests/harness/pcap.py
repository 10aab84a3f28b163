# SPDX-License-Identifier: GPL-2.0
"""Reading the captures that "popcorn-lab up --capture" writes."""

import struct
from collections import defaultdict

FILE_HEADER_SIZE = 24
RECORD = struct.Struct("=IIII")


def frames(data):
    """Each Ethernet frame. QEMU may be in the middle of writing the last."""
    at = FILE_HEADER_SIZE
    while at + RECORD.size <= len(data):
        _, _, size, _ = RECORD.unpack_from(data, at)
        at += RECORD.size + size
        if at <= len(data):
            yield data[at - size : at]


def tcp_streams(data, port):
    """All that was sent from PORT over IPv4: one string of bytes for each connection.

    Segments are put in order, and a byte that was sent again counts once.
    """
    segments = defaultdict(list)
    first = {}
    for frame in frames(data):
        if frame[12:14] != b"\x08\x00" or frame[23] != 6:
            continue
        packet = frame[14 : 14 + int.from_bytes(frame[16:18], "big")]
        tcp = packet[(packet[0] & 15) * 4 :]
        source, client, sequence, _, words, flags = struct.unpack_from("!HHIIBB", tcp)
        if source != port:
            continue
        if flags & 2 or client not in first:
            first[client] = sequence + bool(flags & 2)
        offset = (sequence - first[client]) % 2**32
        payload = tcp[(words >> 4) * 4 :]
        segments[client, first[client]] += [(offset, payload)] if payload else []

    streams = []
    for parts in segments.values():
        stream, end = bytearray(), 0
        for offset, payload in sorted(parts):
            stream += payload[max(end - offset, 0) :]
            end = max(end, offset + len(payload))
        streams.append(bytes(stream))
    return streams
