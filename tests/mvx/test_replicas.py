# SPDX-License-Identifier: GPL-2.0
"""A follower reads its own copy of a file only for as long as it is the leader's."""

import hashlib
import random
import subprocess

import pytest

from harness import PROGRAMS, mvx, wait_until

PATH = "/tmp/replica"
DATA = random.Random(0).randbytes(1 << 20)
OTHER = DATA[:-100_000] + b"changed" + DATA[-99_993:]

pytestmark = [pytest.mark.fast_paths, pytest.mark.one_leader]


def digest_twice(node, between):
    """Returns how many bytes of each reading the follower took from its own copy."""
    node.write(PATH, DATA)
    # Under strict, each answer to an offer is in before the next read.
    command = mvx.protected("md5sum", PATH, "-", PATH, "/proc/self/fd/9", policy="strict")
    script = 'rm -f /tmp/end; mkfifo /tmp/end; exec "$@" 9<>/tmp/end'
    reader = node.spawn("sh", "-c", script, "sh", *command, stdin=subprocess.PIPE)
    [pid] = wait_until(lambda: mvx.variants(node), "the leader")

    def local_bytes_after(lines):
        reader.wait_for(lambda: reader.output.count("\n") == lines, "a digest")
        return mvx.status(node, pid)["local_bytes"]

    first = local_bytes_after(1)
    between()
    reader.stdin.close()
    both = local_bytes_after(3)
    assert reader.output.count(hashlib.md5(DATA).hexdigest()) == 2
    for each in node.lab:
        each.run("rm", "-f", PATH, "/tmp/end")
    return first, both - first


def test_an_identical_copy_is_used(node):
    node.peer.write(PATH, DATA)
    first, second = digest_twice(node, lambda: None)
    assert first > len(DATA) * 0.8 and second == len(DATA)


def test_a_copy_of_one_page_is_used_for_pread(node):
    for each in node.lab:
        each.write(PATH, DATA[:4096])
    command = mvx.protected(f"{PROGRAMS}/programs/call_loop", "pread", 10**9, PATH)
    with node.spawn(*command):
        [pid] = wait_until(lambda: mvx.variants(node), "the leader")
        wait_until(lambda: mvx.status(node, pid)["local_bytes"] >= 100 * 4096, "reads of the copy")
    for each in node.lab:
        each.run("rm", PATH)


def test_a_copy_that_changes_is_dropped(lab):
    lab[1].write(PATH, DATA)
    first, second = digest_twice(lab[0], lambda: lab[1].write(PATH, OTHER))
    assert first > len(DATA) * 0.8 and len(DATA) * 0.8 < second < len(DATA)


@pytest.mark.parametrize(
    ("data", "mode"), [(DATA[::-1], 0o644), (DATA, 0o600)], ids=["other", "private"]
)
def test_no_other_file_is_used(lab, data, mode):
    lab[0].write(PATH, data, mode)
    assert digest_twice(lab[1], lambda: None) == (0, 0)
