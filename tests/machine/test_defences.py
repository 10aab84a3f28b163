# SPDX-License-Identifier: GPL-2.0
"""Protected programs under the security modules and tracers that only Debian's kernel has."""

import re

import pytest

from harness import mvx
from harness.lab import run
from popcorn_build import isa

pytestmark = pytest.mark.packaged

CONVERT = ("iconv", "-f", "ISO-8859-2", "-t", "UTF-8")
PROFILE = """
profile convert /usr/bin/iconv flags=(attach_disconnected) {
  file,
  deny /usr/lib/*/gconv/*.so mr,
}
"""
TRACING = "/sys/kernel/debug/tracing"


@pytest.mark.parametrize("on_both", [False, True], ids=["on-the-leader", "on-both"])
def test_a_library_that_apparmor_denies_is_denied_to_both(node, on_both):
    def outcome(*command):
        done = node.run(*command, input="text", check=False)
        return done.returncode, done.stdout, done.stderr

    confined = node.lab.nodes if on_both else [node]
    node.lab.add("apparmor")
    events = mvx.Events(node)
    assert outcome(*mvx.protected(*CONVERT)) == (0, "text", "")
    for each in confined:
        each.run("mount -t securityfs none /sys/kernel/security; apparmor_parser -a", input=PROFILE)
    denied = outcome(*CONVERT), outcome(*mvx.protected(*CONVERT))
    for each in confined:
        each.run("apparmor_parser -R", input=PROFILE)
    assert denied[0][0] == 1 and denied[1] == denied[0]
    assert not events.all()


def test_a_return_probe_on_either_variant_changes_nothing(node, tmp_path):
    library = f"/usr/lib/{isa.named(node.isa).triplet}/libc.so.6"
    (tmp_path / "libc").write_bytes(node.read(library, text=False))
    symbols = run(["readelf", "-W", "--dyn-syms", tmp_path / "libc"]).stdout
    offset = re.search(r": (\w+) .* malloc@", symbols)[1]
    node.errand(f"cd {TRACING}; echo r:allocated {library}:0x{offset} >uprobe_events")
    node.errand(f"echo 1 >{TRACING}/events/uprobes/enable")
    sort = mvx.protected("sort")
    sorted_ = [each.run(*sort, input="b\na\n", check=False).stdout for each in node.lab]
    hits = node.errand(f"cd {TRACING}; echo 0 >events/uprobes/enable; cat trace; : >uprobe_events")
    assert sorted_ == ["a\nb\n"] * 2
    assert len({*re.findall(r"sort-(\d+)", hits.stdout)}) == 2


def test_the_security_modules_are_asked_about_a_deferred_shutdown(node):
    program = ("perl", "-e", "socketpair(A, B, 1, 1, 0); shutdown(A, 1) or die")
    node.lab.add("perl-base")
    node.errand(f"cd {TRACING}; echo p:asked security_socket_shutdown >kprobe_events; : >trace")
    node.errand(f"echo 1 >{TRACING}/events/kprobes/enable")
    node.run(*program)
    node.run(*mvx.protected(*program))
    hits = node.errand(f"cd {TRACING}; echo 0 >events/kprobes/enable; cat trace; : >kprobe_events")
    assert len(re.findall(r"perl-\d+", hits.stdout)) == 2
