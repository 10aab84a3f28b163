# SPDX-License-Identifier: GPL-2.0
"""SQLite, reading through a mapping, keeps what two writers commit while they are being killed."""

import random
import re
import time

import pytest

from harness import mvx

HOME = "/tmp/sqlite-mmap"
DATABASE = f"{HOME}/db"
MMAP_SIZE = 1 << 28
# A writer goes round a script of so many rows until it is killed.
ROWS = 50
# A stale page would lose a row, or an increment of the total.
SCHEMA = """
    create table entries(n integer primary key, run, body);
    create index by_body on entries(body);
    create table total(n);
    insert into total values(0);
    create trigger counted after insert on entries begin update total set n = n + 1; end;
"""
OPENING = f".bail on\n.timeout 600000\npragma mmap_size={MMAP_SIZE};\n"
# It reads between its writes, since only a read goes through the mapping.
ROW = """
    insert into entries(run, body) values({run}, printf('%0*d', {size}, {run}));
    select 'committed', {run}, last_insert_rowid(), count(*) = (select n from total) from entries;
"""
FEED = """a=$1 b=$2; shift 2; { printf %s "$a"; while printf %s "$b"; do :; done; } | "$@" """
CHECK = f"""{OPENING}
    pragma integrity_check;
    select count(*) = (select n from total) from entries;
    select 'committed', run, n, cast(body as integer) = run from entries;
"""

pytestmark = pytest.mark.one_leader


def committed(text):
    """Each row comes with a check of the database, which must have held."""
    rows = re.findall(r"^committed\|(\d+)\|(\d+)\|(\d)\n", text, re.MULTILINE)
    assert all(held == "1" for *_, held in rows), text
    return {(run, n) for run, n, _ in rows}


@pytest.mark.parametrize(
    ("policy", "kills"),
    [
        ("no-leak", 3),
        pytest.param(None, 30, marks=pytest.mark.full, id="plain"),
        pytest.param("no-leak", 30, marks=pytest.mark.full),
        pytest.param("strict", 10, marks=pytest.mark.full),
    ],
)
def test_every_committed_row_is_kept(node, policy, kills):
    dice = random.Random(kills)
    prefix = mvx.protected(policy=policy, timeout=60) if policy else []
    node.lab.add("sqlite3")
    node.errand(f"rm -rf {HOME} && mkdir {HOME}")
    node.run("sqlite3", DATABASE, SCHEMA)
    events, runs = mvx.Events(node), []

    def start():
        rows = "".join(ROW.format(run=len(runs), size=dice.randrange(9, 3000)) for _ in range(ROWS))
        command = ["sh", "-c", FEED, "sh", OPENING, rows, *prefix, "sqlite3", DATABASE]
        runs.append(node.spawn(*command))
        runs[-1].wait_for_output(f"{MMAP_SIZE}\n")
        return runs[-1]

    def told():
        return committed("\n".join(run.output for run in runs))

    writers = [start(), start()]
    for _ in range(kills):
        goal, victim = len(told()) + dice.randrange(4, 20), dice.randrange(2)
        writers[victim].wait_for(lambda goal=goal: len(told()) >= goal, "commits", 300)
        time.sleep(dice.uniform(0, 0.1))
        assert [writer.poll() for writer in writers] == [None, None], [w.errors for w in writers]
        writers[victim].kill()
        writers[victim].wait()
        writers[victim] = start()
    node.lab.end_processes()

    for reader in (prefix, []):
        found = node.run(*reader, "sqlite3", DATABASE, input=CHECK).stdout
        assert found.startswith(f"{MMAP_SIZE}\nok\n1\n")
        assert told() <= committed(found)
    # A killed writer's last line may have had nowhere to go.
    assert not [event for event in events.all() if event["kind"] != "write-failed"]
    node.run("rm", "-r", HOME)
