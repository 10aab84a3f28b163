# SPDX-License-Identifier: GPL-2.0
"""Fixtures for labs, the check of their consoles, and the last line of "make test"."""

import contextlib
import signal
import zlib

import pytest

from harness import Lab
from harness.sharing import SharedLabs

ISAS = ("arm64", "x86-64")
CONSOLE_LINES = 40
FAILED = pytest.StashKey[bool]()


def pytest_addoption(parser):
    parser.addoption("--no-link", action="store_true", help="start labs without the module")
    parser.addoption("--lab-debug", action="store_true", help="start labs on the debug kernels")
    parser.addoption("--lab-packaged", action="store_true", help="or on the packaged kernels")
    parser.addoption("--lab-release", default="12", help="the labs' release of Debian")
    parser.addoption("--no-fast-paths", action="store_true", help="turn MVX's fast paths off")


def pytest_configure(config):
    if config.getoption("--lab-debug"):
        # A look at such a node costs it half a second.
        Lab.poll_seconds = 2
    # Started by nohup or with "&", we would pass deafness to these on to what we test.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Which ISA leads follows from a test's name, and alternates with its other parameters."""
    seen = {}
    for item in items:
        values = getattr(item, "callspec", None) and item.callspec.params
        if not (values and item.get_closest_marker("one_leader")):
            continue
        if leader := values.get("node") or values.get("either_order", [None])[0]:
            key = item.path, item.originalname, leader
            seen[key] = seen.get(key, zlib.crc32(item.originalname.encode())) + 1
            if leader != ISAS[seen[key] % len(ISAS)]:
                item.add_marker(pytest.mark.full)


def pytest_runtest_setup(item):
    if item.config.getoption("--no-fast-paths") and item.get_closest_marker("fast_paths"):
        pytest.skip("it tests a fast path")
    if item.get_closest_marker("packaged") and not item.config.getoption("--lab-packaged"):
        pytest.skip("only the packaged kernels have what it needs")


@pytest.fixture(scope="session")
def new_lab(request, tmp_path_factory):
    """Makes a Lab that is not up yet; "with" brings it up. For fixtures of a wider scope."""

    def make(nodes=ISAS, *, options=(), **arguments):
        arguments.setdefault("link", not request.config.getoption("--no-link"))
        kinds = ("debug", "packaged")
        kernels = [f"--{kind}" for kind in kinds if request.config.getoption(f"--lab-{kind}")]
        arguments.setdefault("release", request.config.getoption("--lab-release"))
        arguments.setdefault("fast_paths", not request.config.getoption("--no-fast-paths"))
        return Lab(tmp_path_factory.mktemp("lab"), nodes, options=[*options, *kernels], **arguments)

    return make


def as_marked(test, arguments):
    """The arguments of Lab, with what the test's marks ask for."""
    if not test.get_closest_marker("two_cpus"):
        return arguments
    return arguments | {"options": ["--cpus=2", *arguments.get("options", ())]}


@pytest.fixture
def start_lab(request, new_lab):
    """Starts a lab for this test alone. Takes the arguments of Lab, but for the directory."""

    def start(*nodes, **arguments):
        return stack.enter_context(new_lab(*nodes, **as_marked(request.node, arguments)))

    with contextlib.ExitStack() as stack:
        yield start


@pytest.fixture(scope="session")
def shared_labs(new_lab):
    with contextlib.closing(SharedLabs(new_lab)) as labs:
        yield labs


@pytest.fixture(scope="module", autouse=True)
def directory_of_tests(request, shared_labs):
    shared_labs.enter(request.path.parent)


@pytest.fixture
def shared_lab(request, shared_labs):
    """As start_lab, but tests that ask for the same lab share it, until one of them fails."""
    used = set()

    def get(nodes=ISAS, **arguments):
        used.add(lab := shared_labs.get(nodes, **as_marked(request.node, arguments)))
        return lab

    yield get
    for lab in used:
        lab.end_processes()
        if request.node.stash.get(FAILED, False):
            shared_labs.drop(lab)


@pytest.fixture
def lab(shared_lab):
    """The shared, linked pair. Leave it as you found it, or use start_lab."""
    return shared_lab()


@pytest.fixture(params=ISAS)
def node(request, lab):
    """Each node of the shared pair in turn; node.peer is the other."""
    return lab[request.param]


@pytest.fixture(params=[ISAS, ISAS[::-1]], ids=lambda nodes: f"{nodes[0]}-leads")
def either_order(request):
    """The nodes for a lab, with each ISA as node 0 in turn."""
    return request.param


@pytest.fixture
def tap_lab(shared_lab, either_order):
    """A shared, linked pair whose node 0 is at tap_lab.address for tap_lab.client()."""
    return shared_lab(either_order, tap=True)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    """Fail the phase of a test in which a kernel complained."""
    report = (yield).get_result()
    nodes = [node for lab in Lab.watched for node in lab]
    complaints = [f"{node}:\n{text}" for node in nodes if (text := node.new_complaint())]
    if complaints:
        if report.failed:
            report.sections.append(("A kernel complained", "\n".join(complaints)))
        else:
            report.outcome = "failed"
            report.longrepr = "A kernel complained on " + "\n".join(complaints)
            vars(report).pop("wasxfail", None)
    for node in nodes:
        if (lines := node.new_console().splitlines()) and report.failed and not complaints:
            report.sections.append((f"Console of {node}", "\n".join(lines[-CONSOLE_LINES:])))
    if report.failed:
        item.stash[FAILED] = True
    if call.when == "teardown":
        Lab.watched[:] = [lab for lab in Lab.watched if lab.is_up]


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or config.option.help or config.option.collectonly:
        return

    def tests(*outcomes):
        return {report.nodeid for name in outcomes for report in reporter.stats.get(name, [])}

    failed = tests("failed", "error")
    if not tests("passed", "failed", "error", "skipped", "xfailed"):
        reporter.write_line("No test ran: this set is empty, or nothing in it matches ONLY.")
    reporter.write_line(f"{len(tests('passed') - failed)} passed, {len(failed)} failed")
