"""Fresh recordings of workloads/shop.c, compared with what perf makes of them."""
import contextlib
import os
import signal
import sqlite3
import struct
import subprocess
import time

import pytest

from support import WORKLOADS, perftool
from support.binaries import compile_binary
from support.database import shell
from support.perfabi import Record
from support.perffile import DATA_SECTION_AT
from support.programs import TIMEOUT

# The kernel gives cpu-clock a fixed period even under -F; that of page-faults varies.
OPTIONS = ["-g", "-F", "2000", "-e", "cpu-clock,page-faults"]
MODULES = ("shop", "libdigest.so")
ROUNDS = 150


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    flags = ["-O0", "-fno-omit-frame-pointer"]
    compile_binary(folder / "libdigest.so", WORKLOADS / "digest.c", "-shared", "-fPIC", *flags)
    return compile_binary(folder / "shop", WORKLOADS / "shop.c", "-pthread", f"-L{folder}", "-ldigest",
                          f"-Wl,-rpath,{folder}", *flags).path


@contextlib.contextmanager
def started(command, **options):
    """A process group that records, and does not outlast the block."""
    with perftool.turn_to_record(), subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def assert_samples_equal_perf_script(db, path):
    expected = sorted(sample[:-1] for sample in perftool.script(path, "--hide-call-graph"))
    assert len({pid for pid, *_ in expected}) == 3
    assert sorted(db.rows("SELECT pid, tid, ts, period, name FROM perf_script "
                          "JOIN perf_event ON id = event_id")) == expected


def count_whole_samples(content):
    at, = struct.unpack_from("Q", content, DATA_SECTION_AT)
    count = 0
    while at + 8 <= len(content):
        kind, _, size = struct.unpack_from("IHH", content, at)
        at += size or len(content)
        count += kind == Record.SAMPLE and at <= len(content)
    return count


def test_self_and_total_equal_perf_report(db, shop, tmp_path):
    path = perftool.record(tmp_path / "perf.data", [shop, ROUNDS], *OPTIONS)
    db.attach(path)
    assert_samples_equal_perf_script(db, path)
    assert db.value("SELECT count(DISTINCT period) FROM perf_sample") > 2

    # Other modules are left out, because there perf has its own ways to name return addresses and gaps between symbols.
    # The program's _init is such a gap: the symbol has no size, and perf stretches it over the PLT.
    expected = {key: (pytest.approx(row.total_pct, abs=0.0051), row.self_samples, row.self_period)
                for key, row in perftool.report(path).items()
                if key[1] in MODULES and key[2].isidentifier() and key[2] != "_init"}
    assert {"price_order", "digest_block", "digest_tree", "digest_touch"} <= {function for *_, function in expected}
    rows = db.rows("SELECT name, module, function, total_pct, self_samples, self_period, r.total_period "
                   "FROM perf_report r JOIN perf_event ON id = event_id WHERE module IN (?, ?)", *MODULES)
    assert {row[:3]: row[3:6] for row in rows if row[:3] in expected} == expected

    # perf report rounds a total to a percentage, so the exact period is taken from perf script's stacks.
    stacks = [(sample.period, {(sample.event, os.path.basename(module), name) for name, module in sample.frames})
              for sample in perftool.script(path)]
    assert {row[:3]: row[6] for row in rows if row[:3] in expected} == {
        key: sum(period for period, keys in stacks if key in keys) for key in expected}


@pytest.mark.parametrize("options", ["-z", "--threads", "--threads -z", "--buildid-mmap", "--call-graph dwarf,512"])
def test_ways_to_record(db, shop, tmp_path, options):
    path = perftool.record(tmp_path / "perf.data", [shop, ROUNDS // 3], *OPTIONS, *options.split())
    db.attach(path)
    assert_samples_equal_perf_script(db, path)
    assert "digest_block" in db.functions()


def test_sockets_and_namespaces_equal_perf_report(db, shop, tmp_path):
    command = perftool.record_command(tmp_path / "perf.data", [shop, ROUNDS // 3], "-e", "cpu-clock", "--sample-cpu",
                                      "--namespaces")
    with started(command) as process:
        if process.wait(TIMEOUT):
            pytest.skip("perf may not record namespaces here")
    db.attach(tmp_path / "perf.data")
    rows = db.rows("SELECT socket, cpu, cgroup_namespace, self_samples, self_period "
                   "FROM perf_report_by('socket,cpu,cgroup_namespace')")
    assert {row[:3]: row[3:] for row in rows} == perftool.report_by(tmp_path / "perf.data", "socket,cpu,cgroup_id")
    assert {row[2].split("/")[1] for row in rows} == {hex(os.stat("/proc/self/ns/cgroup").st_ino)}


def test_a_stream_through_a_fifo(db, shop, tmp_path):
    command = perftool.record_command("-", [shop, ROUNDS // 3], *OPTIONS)
    os.mkfifo(tmp_path / "fifo")
    with started(["sh", "-c", '"$@" | tee copy.data >fifo', "sh", *command], cwd=tmp_path) as process:
        db.attach(tmp_path / "fifo")
        process.wait(TIMEOUT)
    assert_samples_equal_perf_script(db, tmp_path / "copy.data")


def test_a_stream_through_standard_input(shop):
    with started(perftool.record_command("-", [shop, ROUNDS // 3], *OPTIONS), stdout=subprocess.PIPE) as process:
        output = shell("SELECT perf_attach('/dev/stdin') > 0",
                       "SELECT count(DISTINCT pid) FROM perf_script WHERE function = 'digest_block'",
                       stdin=process.stdout)
    assert output.split() == ["1", "3"]


def test_a_killed_recording(db, shop, tmp_path):
    path, deadline = tmp_path / "perf.data", time.monotonic() + TIMEOUT
    with started(perftool.record_command(path, [shop, 10**5], *OPTIONS, "-m", "8")) as process:
        while not path.exists() or path.stat().st_size < 100_000:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.02)
    with pytest.raises(sqlite3.Error, match="did not finish.*salvage=1"):
        db.attach(path)
    assert db.attach(path, salvage=1) == count_whole_samples(path.read_bytes())
    assert "digest_block" in db.functions()
    assert len(db.health("truncated")) == 1
