# SPDX-License-Identifier: GPL-2.0
"""popcorn trial and explain, the hints, and the options that turn rules on and off."""

import pytest

from harness import PROGRAMS
from harness.mvx import DIVERGED, NO_START, Events, protected

HARMLESS = f"{PROGRAMS}/programs/harmless"
BANNER = ["--tolerate", "banner"]

pytestmark = pytest.mark.one_leader


def run(node, *argv):
    return node.run("sh", "-c", 'cd /tmp && exec "$@"', "sh", *argv, check=False)


def trial(node, *argv):
    return run(node, "popcorn", "trial", *argv)


def test_a_trial_without_differences_exits_as_its_program(node):
    done = trial(node, "--", "sh", "-c", "echo hello; exit 7")
    assert (done.returncode, done.stdout) == (7, "hello\n")
    assert done.stderr.endswith("It needs no further option.\n")


def test_a_trial_finds_every_difference(node):
    done = trial(node, "--", HARMLESS, "several_differences")
    assert done.returncode == DIVERGED and done.stdout.endswith("done\n")
    for text in (
        "name of its own ISA",
        "each variant has an address there",
        "argument 2 (integer) of fchmod",
        "in fchmod() of /usr/lib/",
        "took different paths",
        "had 4 differences",
        "the rest was not compared",
        "No option would run it",
    ):
        assert text in done.stderr, done.stderr


def test_the_option_that_a_trial_prints_works(node):
    done = trial(node, "--", HARMLESS, "banner")
    assert done.returncode == DIVERGED
    options = done.stderr.splitlines()[-1].removeprefix("Run it with: ").split()
    done = run(node, *protected(HARMLESS, "banner", options=options))
    assert (done.returncode, done.stdout) == (0, run(node, HARMLESS, "banner").stdout)


def test_a_trial_waits_for_a_daemon_and_can_end_it(node):
    process = node.spawn("popcorn", "trial", "--", "sh", "-c", "(echo up; exec sleep 600) &")
    process.wait_for_output("up")
    assert process.poll() is None
    process.terminate()
    assert process.wait() == 0 and "no differences" in process.errors


def test_explain(node):
    events = Events(node)
    done = run(node, *protected(HARMLESS, "banner"))
    assert (done.returncode, done.stdout) == (DIVERGED, "")
    event = events.one("divergence")
    assert (event["likely_cause"], event["rule"]) == ("isa-name", "banner")
    text = node.run("popcorn", "explain").stdout
    assert event["hint"] in text and "--tolerate banner" in text
    # Debian 13's glibc makes the call from a function that has no symbol.
    place = {"12": "in write() of {file}", "13": "at {file_offset} in {file}"}[node.lab.release]
    assert place.format(**event["variants"][0]) in text
    assert node.run("popcorn", "explain", event["seq"]).stdout == text


@pytest.mark.parametrize(("case", "lines"), [("banner_after_input", 0), ("endless_banner", 32)])
def test_the_banner_has_bounds(node, case, lines):
    done = run(node, *protected(HARMLESS, case, options=BANNER))
    assert (done.returncode, done.stdout.count("\n")) == (DIVERGED, lines)


def test_own_files_are_those_of_a_user_alone_and_only_on_request(node):
    def outcome(case, options, user="nobody"):
        argv = protected(HARMLESS, case, options=options)
        done = node.run("sh", "-c", 'cd /tmp && exec "$@"', "sh", *argv, user=user, check=False)
        return done.returncode, len(node.read("/tmp/table", text=False))

    events, rule = Events(node), ["--tolerate", "own-files"]
    assert outcome("own_file", []) == (DIVERGED, 0)
    assert events.one("divergence")["rule"] == "own-files"
    assert outcome("own_file", rule) == (0, 256)
    assert outcome("public_file", rule) == (DIVERGED, 0)
    assert outcome("own_file", rule, user=None) == (DIVERGED, 0)
    node.errand("rm", "/tmp/table")


def test_a_rule_can_be_turned_off(node):
    node.run("cd /tmp && rm -f file.*")
    options = ["--no-tolerate", "draws,temp-names"]
    assert run(node, *protected(HARMLESS, "long_number", options=options)).returncode == DIVERGED
    options += ["--tolerate", "temp-names"]
    assert run(node, *protected(HARMLESS, "long_number", options=options)).returncode == 0


def test_mistakes(node):
    for argv, status, cause in (
        (["explain", "last"], 2, "not the number of one event"),
        (["explain", "99999999"], 1, "no such event"),
        (["trial"], NO_START, "no program was given"),
        (["trial", "--on-divergence", "report", "true"], NO_START, "always goes on"),
        (["trial", "missing"], 127, "missing"),
        (["run", "--mvx", "--tolerate", "queries,", "true"], NO_START, "choose from queries, "),
    ):
        done = run(node, "popcorn", *argv)
        assert (done.returncode, done.stdout) == (status, "") and cause in done.stderr, done.stderr
        assert "no differences" not in done.stderr
