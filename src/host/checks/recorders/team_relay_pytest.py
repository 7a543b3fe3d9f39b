"""A pytest plugin that records each test's result beside this file. See `recording.ts` for what a recorder must do."""

import json
import os
import sys
import time

import pytest

FOLDER = os.path.dirname(os.path.abspath(__file__))


def pytest_load_initial_conftests(args):
    # That report is only for a pytest that does not find this plugin, and would replace the project's own.
    args[:] = [each for each in args if each != "--junitxml=" + os.path.join(FOLDER, "results", "pytest.xml")]


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config):
    if os.environ.get("TEAM_RELAY_IN_RUNNER"):
        yield
        return
    os.environ["TEAM_RELAY_IN_RUNNER"] = "1"
    config.option.maxfail = 0
    recorder = Recorder(str(getattr(config, "rootpath", None) or config.rootdir))
    config.pluginmanager.register(recorder)
    say("\x1b]team-relay;begin;%d\x07" % os.getpid())

    outcome = yield

    del os.environ["TEAM_RELAY_IN_RUNNER"]
    tests = list(recorder.tests.values())
    with open(os.path.join(FOLDER, "results", "%d-%d.json" % (time.time() * 1e6, os.getpid())), "w") as file:
        json.dump(tests, file)
    if outcome.excinfo:
        return
    code = outcome.get_result()
    if code and not (code == 1 and any(test["status"] == "failed" for test in tests)):
        return
    if code and not os.environ.get("TURBO_HASH"):
        say("Some tests failed. Team Relay lets the rest of the check run.\n")
        outcome.force_result(0)
    say("\x1b]team-relay;end;%d\x07" % os.getpid())


def say(text):
    sys.stdout.flush()
    sys.stderr.write(text)
    sys.stderr.flush()


class Recorder:
    def __init__(self, root):
        self.root = root
        self.tests = {}
        self.only = os.environ.get("TEAM_RELAY_ONLY_FILES", "").splitlines()

    def pytest_collection_modifyitems(self, items):
        if self.only:
            items[:] = [item for item in items if self.file_of(item) in self.only]

    def file_of(self, item):
        return os.path.realpath(os.path.join(self.root, item.nodeid.split("::")[0]))

    def pytest_collectreport(self, report):
        if report.failed:
            self.record(report, "failed")

    def pytest_runtest_logreport(self, report):
        # pytest-rerunfailures gives an attempt that it repeats the outcome "rerun".
        if report.outcome in ("failed", "skipped") or (report.passed and report.when == "call"):
            self.record(report, report.outcome)

    def record(self, report, status):
        # A test reports its setup, its subtests, its call and its teardown. Any of them can fail it.
        earlier = self.tests.get(report.nodeid, {})
        is_case = status == "failed" and hasattr(report, "context")
        if earlier.get("status") == "failed" and not is_case:
            return
        path, bracket, parameters = report.nodeid.partition("[")
        file, *titles = path.split("::")
        if titles:
            titles[-1] += bracket + parameters
        crash = getattr(report.longrepr, "reprcrash", None)
        message = "%s\n%s:%s" % (crash.message, crash.path, crash.lineno) if crash else report.longreprtext
        if is_case:
            message = "%s\n%s: %s" % (earlier.get("message", ""), report.head_line, message)
        self.tests[report.nodeid] = {
            "file": os.path.join(self.root, file),
            "titles": titles,
            "status": status,
            "message": message if status == "failed" else "",
            "failedCases": earlier.get("failedCases", 0) + is_case,
        }
