"""perfsql record, with the real perf and with a stand-in that refuses chosen events."""
import json
import os
import shlex
import shutil

import pytest

from support import perftool
from support.command import perfsql


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(tmp_path, *words):
    perftool.record_command("unused", [])
    with perftool.turn_to_record():  # perf keeps its cache of binaries in the home folder.
        return perfsql("record", *words, environment={"HOME": str(tmp_path)})


def test_the_program_keeps_its_output_and_status(tmp_path):
    status, output, errors = record(tmp_path, "-o", "my run", "--", "sh", "-c", "echo \"it's $$\"; exit 3")
    assert status == 3 and errors.startswith("perf record ") and "perfsql report -i 'my run'" in errors
    assert shlex.split(errors.splitlines()[0])[-3:] == ["sh", "-c", "echo \"it's $$\"; exit 3"]
    assert perfsql("my run", f"SELECT count(*) > 0 FROM thread WHERE tid = {output.split()[1]}")[1] == "1\n"


def test_off_cpu_sees_a_sleep(tmp_path):
    status, _, errors = record(tmp_path, "--off-cpu", "sleep", "0.2")
    slept = "SELECT sample_id NOT NULL FROM thread_state WHERE state = 'S' AND ts_end - ts > 1e8"
    assert status == 0 and perfsql(slept)[1] == ("0\n" if "but not where" in errors else "1\n")


@pytest.mark.parametrize("flags", [[], ["--dwarf"]])
def test_syscalls(tmp_path, flags):
    status, _, errors = record(tmp_path, "--syscalls", *flags, "--", "mkdir", ".")
    if "needs the kernel's tracepoints" in errors:
        pytest.skip("perf may not use tracepoints here")
    assert (status, perfsql("SELECT count(*) FROM perf_syscall WHERE error = 'EEXIST'")[1]) == (1, "1\n")
    stack = perfsql("SELECT stack FROM perf_syscall JOIN perf_script USING (sample_id) WHERE error = 'EEXIST'")[1]
    assert [frame for frame in stack.strip().split(";") if "mkdir" in frame and not frame.endswith("_[k]")]


def test_a_missing_program(tmp_path):
    status, _, errors = record(tmp_path, "--", "./gone")
    assert status == 2 and "Next" not in errors


def with_stand_in(tmp_path, refused, *words):
    """Without `refused`, a pattern of events, there is no perf at all."""
    for tool in "dirname", "realpath":
        os.symlink(shutil.which(tool), tool)
    if refused:
        (tmp_path / "perf").write_text(f'#!/bin/sh\ncase $1:$3 in stat:{refused}) exit 1;;\n'
                                       'record:*) echo "$@" >perf.data;; esac')
        (tmp_path / "perf").chmod(0o755)
    return perfsql("record", *words, environment={"PATH": str(tmp_path)})


@pytest.mark.parametrize("refused, words, message", [
    (None, ["true"], "linux-perf"), ("*", ["true"], "perf_event_paranoid"),
    ("raw*", ["--syscalls", "true"], "run as root"), ("none", [], "needs a program"),
    ("none", ["--switch-output=1s", "true"], "one file"), ("none", ["--off-cpu", "-c9", "true"], "thin out"),
    ("none", ["-m", "--", "true"], "needs a value"), ("none", ["-p"], "needs a value")])
def test_refusals(tmp_path, refused, words, message):
    status, _, errors = with_stand_in(tmp_path, refused, *words)
    assert status == 2 and message in errors and not os.path.exists("perf.data")


@pytest.mark.parametrize("refused, event, message", [
    ("none", "sched:sched_waking", "perfsql threads"), ("sched*", "context-switches/", "which thread woke which"),
    ("sched*|stat:*:k", "--user-callchains", "but not where")])
def test_off_cpu_takes_the_best_that_is_allowed(tmp_path, refused, event, message):
    status, _, errors = with_stand_in(tmp_path, refused, "--off-cpu", "-p", "12")
    flags = (tmp_path / "perf.data").read_text()
    assert status == 0 and message in errors and all(flag in flags for flag in (event, "--switch-events", "-p 12"))


@pytest.mark.parametrize("flags", [
    "--call-graph dwarf", "--call-graph dwarf,65528", "-m 16 -c 100000 -d --sample-cpu",
    "--proc-map-timeout 5000 -R -T"])
@pytest.mark.parametrize("separator", [[], ["--"]])
def test_other_flags_reach_perf(tmp_path, flags, separator):
    assert with_stand_in(tmp_path, "none", *flags.split(), *separator, "true", "-d")[0] == 0
    given = (tmp_path / "perf.data").read_text()
    assert f" {flags} " in given and given.endswith(" -- true -d\n")


def test_perf_judges_the_other_flags(tmp_path):
    status, _, errors = record(tmp_path, "--frob", "true")
    assert status == 2 and "unknown option" in errors
    assert record(tmp_path, "-e", "page-faults", "-c", "1", "-d", "--call-graph=fp", "true")[0] == 0
    assert perfsql("SELECT count(*) > 0 FROM perf_memory")[1] == "1\n"


def test_a_new_process_is_one_system_call(tmp_path):
    _, _, errors = record(tmp_path, "--syscalls", "--", "sh", "-c", "true & true & wait")
    if "needs the kernel's tracepoints" in errors:
        pytest.skip("perf may not use tracepoints here")
    calls = json.loads(perfsql("syscalls", "-json")[1])
    assert sum(row["calls"] for row in calls if row["syscall"] in ("clone", "clone3", "fork", "vfork")) == 2
