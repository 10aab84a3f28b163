# SPDX-License-Identifier: GPL-2.0
"""The check of the module's layout passes a tidy tree, and finds a breach of each rule."""

import pytest

from popcorn_build import layout


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


TIDY = {
    "main.c": including("control/files.h", "mvx/mvx.h"),
    "include/uapi/linux/popcorn.h": "",
    "link/link.h": "",
    "core/task.h": including("link/link.h"),
    "core/task.c": including("core/task.h"),
    "core/event.h": including("core/task.h"),
    "syscall/table.h": including("core/task.h") + "__NR_read " * 100,
    "mvx/mvx.h": including("syscall/table.h", "mvx/leader/plan.h", "mvx/follower/inbox.h"),
    "mvx/leader/plan.h": "",
    "mvx/follower/inbox.h": "",
    "mvx/calls/clone.c": "__NR_clone " * 30,
    "switch/home/home.h": "",
    "switch/shadow/shadow.h": "",
    "isolate/pool.h": "",
    "control/files.h": including("mvx/mvx.h", "switch/home/home.h", "isolate/pool.h"),
    "kunit/task.c": including("core/task.c", "control/files.h") + "__NR_read",
    **{f"syscall/rows/{number}.c": "" for number in range(30)},
}

BREACHES = [
    ("syscall/rows/Makefile", "", "syscall/rows/: 31 files"),
    ("extra/file.c", "", "extra: not one of the module's parts"),
    ("core/event.c", including("event.h"), "no path from the module's root"),
    ("core/task.c", including("core/event.h"), "a cycle of includes"),
    ("link/send.c", including("core/task.h"), "link may not depend on core"),
    ("core/peers.c", including("syscall/table.h"), "core may not depend on syscall"),
    ("syscall/call.c", including("mvx/mvx.h"), "syscall may not depend on mvx"),
    ("mvx/exec.c", including("switch/home/home.h"), "mvx may not depend on switch"),
    ("switch/page.c", including("isolate/pool.h"), "switch may not depend on isolate"),
    ("isolate/files.c", including("control/files.h"), "isolate may not depend on control"),
    ("control/device.c", including("main.c"), "control may not depend on main.c"),
    ("main.c", including("kunit/task.c"), "main.c may not depend on kunit"),
    ("mvx/leader/turn.c", including("mvx/follower/inbox.h"), "the other role's"),
    ("mvx/follower/exec.c", including("mvx/leader/plan.h"), "the other role's"),
    ("switch/home/proxy.c", including("switch/shadow/shadow.h"), "the other role's"),
    ("switch/shadow/away.c", including("switch/home/home.h"), "the other role's"),
    ("switch/home/proxy.c", "__NR_prctl", "switch/home/proxy.c: names a call's number"),
    ("mvx/calls/select.c", "__NR_pselect6", "mvx/calls/: 31 call numbers"),
]


def problems(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return layout.problems(root)


def test_a_tidy_tree_passes(tmp_path):
    assert problems(tmp_path, TIDY) == []


@pytest.mark.parametrize(("name", "text", "complaint"), BREACHES, ids=[b[0] for b in BREACHES])
def test_a_breach_is_found(tmp_path, name, text, complaint):
    [problem] = problems(tmp_path, {**TIDY, name: text})
    assert complaint in problem
