"""perf_syscall, on written recordings and beside perf trace."""
import json
import re

import pytest

from support import WORKLOADS, perftool
from support.binaries import compile_binary
from support.database import shell
from support.perfdata import PID
from support.perffile import file_bytes
from support.programs import run
from support.syscalls import EXECVE, EXECVEAT, EXIT_GROUP, FSTAT, READ, SIGRETURN, Calls

TIMES = "SELECT ts, dur, name FROM perf_syscall"


@pytest.mark.parametrize("order", ["little", "big"])
def test_columns(load, either_source, order):
    calls = Calls(order=order)
    calls.recording.comm("app", time=1)
    calls.exit(10, EXECVE)
    calls.enter(20, READ, (7, 2**64 - 100, 0, 0, 0, 9))
    calls.recording.fork(tid=101, time=21)
    calls.call(22, FSTAT, tid=101)
    calls.exit(50, READ, -11, cpu=1)
    calls.enter(60, EXIT_GROUP)
    usual = "[1,2,3,4,5,6]"
    assert load(calls.recording).rows("SELECT * FROM perf_syscall") == [
        (0, 10, None, 1, PID, PID, "app", EXECVE, "execve", None, 0, None, None, 0),
        (1, 20, 30, 1, PID, PID, "app", READ, "read", "[7,-100,0,0,0,9]", -11, "EAGAIN", 1, 4),
        (2, 22, 5, 2, PID, 101, "app", FSTAT, "fstat", usual, 0, None, 2, 3),
        (3, 60, None, 1, PID, PID, "app", EXIT_GROUP, "exit_group", usual, None, None, 5, None)]


def test_is_empty_without_the_events(bundled):
    assert bundled("switch-events.data").rows(TIMES) == []


@pytest.mark.parametrize("arch, number, ret, expected", [
    ("aarch64", 63, -110, ("read", "ETIMEDOUT")), ("i686", 3, -2, ("read", "ENOENT")),
    ("armv7l", 4, -512, ("write", "ERESTARTSYS")), ("ppc64le", 5, -4095, ("open", "errno 4095")),
    ("s390x", 6, -4096, ("close", None)), ("riscv64", 64, 11, ("write", None)),
    ("mips64", 5000, -145, ("read", "ETIMEDOUT")), ("mips64", 4004, -89, ("write", "ENOSYS")),
    ("x86_64", 0x40000000 + 515, 0, ("readv", None)), ("x86_64", 9999, -38, (None, "ENOSYS")),
    ("x86_64", -101, 0, (None, None)), ("sparc64", 3, -2, (None, "ENOENT")), ("sparc64", 3, -60, (None, "errno 60"))])
def test_names_are_those_of_the_recorded_machine(load, arch, number, ret, expected):
    calls = Calls(arch)
    calls.call(10, number, ret)
    assert load(calls.recording).rows("SELECT name, error FROM perf_syscall") == [expected]


def test_exec_of_a_32_bit_program(load, either_source):
    calls = Calls()
    calls.recording.mmap("/bin/sh", 0x400000, 0x1000, time=1)
    calls.recording.mmap("[vdso]", 0x7ffff7000000, 0x1000, time=2)
    calls.call(10, 3)
    calls.enter(20, EXECVEAT)
    calls.recording.comm("old", exec=True, time=21)
    calls.recording.mmap("//anon", 0x7fffffffe000, 0x1000, time=22)
    calls.recording.mmap("[vdso]", 0xf7fcc000, 0x3000, time=23)
    calls.exit(30, 11)
    calls.call(40, 3, 2**32 - 9)
    assert load(calls.recording).rows("SELECT dur, name, error FROM perf_syscall") == [
        (5, "close", None), (10, "execveat", None), (5, "read", "EBADF")]


def test_without_libseccomp(tmp_path, monkeypatch):
    calls = Calls()
    calls.call(10, READ, -2)
    calls.enter(20, FSTAT)
    calls.enter_fstat(21)
    calls.exit(30, FSTAT)
    (tmp_path / "perf.data").write_bytes(file_bytes(calls.recording))
    monkeypatch.setenv("PERFSQL_SECCOMP", str(tmp_path / "absent.so"))
    output = shell("ATTACH 'file:perf.data?vfs=perf' AS p", "SELECT number, name, dur, error FROM perf_syscall",
                   "SELECT subject FROM perf_health WHERE topic = 'syscall names'", cwd=tmp_path)
    assert output.split() == ["0||5|ENOENT", "5|newfstat|10|", "libseccomp"]


def test_a_call_that_two_events_saw_counts_once(load):
    calls = Calls()
    for start in 10, 20:
        calls.enter(start, FSTAT)
        calls.enter_fstat(start + 1)
        calls.exit(start + 5, FSTAT)
        calls.exit_fstat(start + 6)
    calls.call(30, READ)
    calls.enter_fstat(40)
    calls.exit_fstat(47, -9)
    db = load(calls.recording)
    assert db.rows(TIMES) == [(10, 5, "fstat"), (20, 5, "fstat"), (30, 5, "read"), (40, 7, "fstat")]
    assert db.rows("SELECT args, error FROM perf_syscall WHERE ts = 40") == [("[3,4096]", "EBADF")]


def test_halves_have_no_length(load):
    calls = Calls()
    calls.enter(10, READ)
    calls.call(20, READ)
    calls.exit(30, READ)
    calls.enter(40, FSTAT)
    calls.exit(50, READ)
    calls.exit(60, FSTAT)
    assert load(calls.recording).rows("SELECT ts, dur FROM perf_syscall") == [
        (10, None), (20, 5), (30, None), (40, None), (50, None), (60, None)]


def test_no_call_spans_lost_records(load, either_source):
    calls = Calls()
    calls.enter(10, READ)
    calls.recording.lost(2, time=20)
    calls.exit(30, READ)
    calls.call(40, READ)
    assert load(calls.recording).rows(TIMES) == [(10, None, "read"), (30, None, "read"), (40, 5, "read")]


def test_sampled_events_do_not_pair(load):
    calls = Calls()
    calls.call(10, READ, period=100)
    assert load(calls.recording).column("SELECT dur FROM perf_syscall") == [None, None]


def test_a_reused_tid_does_not_end_its_last_owners_call(load):
    calls = Calls()
    calls.enter(10, READ, tid=101)
    calls.recording.exit(tid=101, time=20)
    calls.recording.fork(tid=101, time=30)
    calls.exit(40, READ, tid=101)
    assert load(calls.recording).column("SELECT dur FROM perf_syscall") == [None, None]


def test_a_return_from_a_signal_handler_is_no_error(load):
    calls = Calls()
    calls.enter(10, SIGRETURN)
    calls.exit(13, -1, -4)
    calls.enter(20, READ)
    calls.exit(30, -1, -4)
    assert load(calls.recording).rows("SELECT dur, name, ret, error FROM perf_syscall") == [
        (3, "rt_sigreturn", -4, None), (None, "read", None, None), (None, None, -4, None)]


@pytest.mark.parametrize("threads, expected", [
    ([101], [(101, 39)]), ([101, 102], [(101, None), (102, None), (PID, None)])])
def test_exec_from_other_threads(load, threads, expected):
    calls = Calls()
    for tid in threads:
        calls.enter(tid - 90, EXECVE, tid=tid)
    calls.recording.exit(time=30)
    calls.recording.comm("next", exec=True, time=40)
    calls.exit(50, EXECVE)
    assert load(calls.recording).rows("SELECT tid, dur FROM perf_syscall") == expected


def test_short_payloads(load, either_source):
    calls = Calls()
    calls.call(10, READ, size=12)
    calls.call(20, READ, size=20)
    assert load(calls.recording).rows("SELECT dur, number, args, ret FROM perf_syscall") == [
        (None, None, None, None), (None, None, None, None), (5, READ, None, None)]


@pytest.mark.parametrize("saved", [(), (0,), (0, 1)])
def test_merged_runs(db, tmp_path, saved_copy, saved):
    paths = []
    for index, arch in enumerate(["x86_64", "aarch64"]):
        calls = Calls(arch)
        calls.recording.describe(hostname=arch)
        calls.exit(5 + index, 63)
        calls.call(10 + index, 63)
        calls.enter(20 - 17 * index, 63)
        paths.append(tmp_path / f"{arch}.data")
        paths[-1].write_bytes(file_bytes(calls.recording))
    db.attach("\n".join(str(saved_copy(path) if index in saved else path) for index, path in enumerate(paths)), merge=1)
    assert db.rows(TIMES) == [
        (3, 3, "read"), (5, None, "uname"), (10, 5, "uname"), (11, 5, "read"), (20, None, "uname")]


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    folder = tmp_path_factory.mktemp("syscalls")
    program = compile_binary(folder / "syscalls", WORKLOADS / "syscalls.c", "-O1", "-pthread").path

    def record_mode(mode, events="raw_syscalls:*"):
        perftool.record_command(folder / "trial", [])
        if "raw_syscalls:sys_enter" not in run("perf", "list", "raw_syscalls:*"):
            pytest.skip("perf cannot trace system calls here")
        return perftool.record(folder / f"{mode}.data", [program, mode], "-e", events)

    return record_mode


def test_agrees_with_perf_trace(record, serve, tmp_path):
    path = record("300")
    run("perf", "trace", "-i", path, "-s", "-o", tmp_path / "summary")
    theirs = {name: (int(count), int(errors), pytest.approx(float(total), abs=0.001)) for name, count, errors, total
              in re.findall(r"^ +(\w+) +(\d+) +(\d+) +([\d.]+) .*%$", (tmp_path / "summary").read_text(), re.M)}
    rows = serve(path).rows("SELECT name, count(*), count(error), total(dur) / 1e6 FROM perf_syscall "
                            "WHERE end_sample_id NOT NULL GROUP BY name")
    assert {name: tuple(figures) for name, *figures in rows} == theirs
    assert theirs["chdir"][:2] == (300, 300)


def test_both_kinds_of_event_from_the_kernel(record, serve):
    db = serve(record("20", "syscalls:sys_enter_read,syscalls:sys_exit_read,raw_syscalls:*"))
    rows = db.rows("SELECT args, dur FROM perf_syscall WHERE name = 'read' AND ret = 1")
    assert [(json.loads(args)[2], dur > 0) for args, dur in rows] == [(1, True)] * 20
    assert db.column("SELECT name FROM perf_syscall WHERE dur IS NULL") == ["execve", "exit_group"]


def test_a_real_exec_from_a_second_thread(record, serve):
    assert serve(record("exec")).rows("SELECT tid = pid, dur > 0, ret FROM perf_syscall WHERE name = 'execve'") == [
        (1, None, 0), (0, 1, 0)]
