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
# More than a writer gets through before it is killed.
ROWS_A_RUN = 3000
# A stale page would lose a row, or an increment of the total.
SCHEMA = """
    create table entries(run, n, body, primary key(run, n));
    create index by_body on entries(body);
    create table total(n);
    insert into total values(0);
    create trigger counted after insert on entries begin update total set n = n + 1; end;
"""
OPENING = f".bail on\n.timeout 600000\npragma mmap_size={MMAP_SIZE};\n"
# It reads between its writes, since only a read goes through the mapping.
ROW = (
    "insert into entries values(@run, {n}, printf('%0*d', {size}, {n}));"
    "select 'committed', @run, {n}, count(*) = (select n from total) from entries;\n"
)
CHECK = f"""{OPENING}
    pragma integrity_check;
    select count(*) = (select n from total) from entries;
    select 'committed', run, n, cast(body as integer) = n from entries;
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
    node.run("rm", "-rf", HOME)
    rows = "".join(ROW.format(n=n, size=dice.randrange(10, 3000)) for n in range(ROWS_A_RUN))
    node.write(f"{HOME}/rows.sql", OPENING + rows)
    node.run("sqlite3", DATABASE, SCHEMA)
    events, runs = mvx.Events(node), []

    def start():
        sqlite = [*prefix, "sqlite3", "-cmd", f".parameter set @run {len(runs)}", DATABASE]
        runs.append(node.spawn("sh", "-c", f'exec "$@" <{HOME}/rows.sql', "sh", *sqlite))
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
