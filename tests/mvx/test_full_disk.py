# SPDX-License-Identifier: GPL-2.0
"""A script that fills the disk fails as it does plain, however soon it exits afterwards."""

import pytest

from harness import mvx

ROOM = 100 << 10
# The disk lasts for one run. Prints the exit status and what the disk holds.
ON_A_SMALL_DISK = f"""
    mount -t tmpfs -o size={ROOM} small /mnt && cd /mnt || exit
    "$@"
    echo $? $(cat * | wc -c) $(cat * | md5sum)
"""
SCRIPTS = {
    "seq": "seq 25000 >>out",
    "last-line": f"set -e; exec >>out; printf %{ROOM - 5}s; echo fits; echo lost",
    "pipeline": "seq 25000 | sed s/1/one/ | tee -a out >/dev/null",
    "two-logs": "set -e; exec 3>>a 4>>b; for i in $(seq 60); do printf %999s >&$((3+i%2)); done\n"
    "seq 20000 >&3",
    "dd": "dd if=/dev/zero of=out bs=3000 count=40 oflag=append conv=notrunc status=none",
}
SAMPLE = ("seq", "last-line")

pytestmark = pytest.mark.one_leader


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name in SAMPLE else pytest.mark.full) for name in SCRIPTS],
)
def test_a_script_fails_as_it_does_plain(node, name):
    def outcome(*prefix):
        stage = ["unshare", "-m", "sh", "-c", ON_A_SMALL_DISK, "sh"]
        done = node.run(*stage, *prefix, "sh", "-c", SCRIPTS[name])
        return done.stdout.split(), done.stderr

    events = mvx.Events(node)
    plain = outcome()
    status, size, *_ = plain[0]
    assert status != "0" and ROOM - 4096 < int(size) <= ROOM
    assert outcome(*mvx.protected()) == plain
    assert not events.all()
