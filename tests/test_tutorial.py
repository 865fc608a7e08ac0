"""The tutorial's findings hold for new recordings too, and `make demo` shows the same findings."""
import json
import os
import subprocess

import pytest

from support import RECORDINGS, ROOT, manual, perftool
from support.database import leaky_host_environment
from support.programs import TIMEOUT, run

TUTORIAL = ROOT / "docs/tutorial.md"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    manual.make_root(tmp_path)
    monkeypatch.chdir(tmp_path)


def perfsql(*arguments):
    return subprocess.run(["bin/perfsql", *arguments], capture_output=True, text=True, env=leaky_host_environment(),
                          timeout=TIMEOUT)


def record(name, *flags):
    perftool.record_command("perf.data", ["true"])  # Skips the test where perf may not record.
    run("cc", "-g", "-pthread", *flags, "-o", name, "examples/shop.c")
    with perftool.turn_to_record():
        done = perfsql("record", "--off-cpu", "-o", f"{name}.data", "--", f"./{name}")
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_new_recordings_tell_the_same_story(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # perf keeps a copy of each binary there.
    (tmp_path / "before.csv").write_text(record("before"))
    record("after", "-DBUCKETS=32768")
    lines = json.loads(perfsql("source", "find_item", "-i", "before.data", "-json").stdout)
    assert "while (item" in max(lines, key=lambda line: line["self_pct"] or 0)["text"]
    gate = perfsql("diff", "after.data", "before.data", "--event", "cpu-clock", "--fail-above=5")
    assert gate.returncode == 1 and "find_item" in gate.stderr

    if "sched:sched_waking" not in perfsql("before.data", "SELECT name FROM perf_event").stdout:
        pytest.skip("the critical path needs the scheduler's tracepoints")
    path = next(example for example in manual.run_sql(TUTORIAL, tmp_path) if "perf_critical_path" in example.source)
    assert "loader" in path.printed


def demo(**variables):
    return run(ROOT / "tools/demo.sh", env={**leaky_host_environment(), **variables})


def test_the_demo_finds_the_bug():
    shown = " ".join(demo(PERF_DATA="").split())
    assert "while (item && item->id != id)" in shown and "loader Running" in shown
    assert os.path.getsize("build/flamegraph.svg")


@pytest.mark.parametrize("name, has_picture", [("switch-events.data", True), ("pipeline.stat", False)])
def test_the_demo_shows_a_users_file(name, has_picture):
    os.symlink(RECORDINGS / name, "it's mine")
    demo(PERF_DATA="it's mine")
    assert os.path.exists("build/flamegraph.svg") == has_picture
