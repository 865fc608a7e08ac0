"""A saved file that is loaded as a profile answers as its recording does."""
import lzma
import os
import re
import shutil
import sqlite3

import pytest

from support import RECORDINGS, sweeps, world
from support.perfabi import Field, Read
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event, Reading
from support.saved import NEW_IN_FORMAT_2, TO_FORMAT_1, VIEWS_NEW_IN_FORMAT_2, edited

SOME = "(SELECT perf_selection(id, id % 5) FROM perf_sample WHERE id % 3)"
MOMENTS = """SELECT tid, ts + step AS ts FROM (SELECT -1 AS step UNION SELECT 0), (
  SELECT tid, start_ts AS ts FROM thread UNION SELECT tid, end_ts FROM thread
  UNION SELECT tid, trace_start() FROM thread UNION SELECT tid, trace_end() FROM thread
  UNION SELECT tid, ts FROM perf_sample JOIN thread USING (utid))"""
QUESTIONS = [
    *(f"SELECT * FROM {table}({SOME})" for table in ["perf_report", "perf_call", "perf_stream"]),
    "SELECT p.* FROM (SELECT utid FROM thread LIMIT 12) t, perf_critical_path(t.utid, trace_start(), trace_dur()) p",
    f"SELECT tid, ts, perf_utid(tid, ts) FROM ({MOMENTS})",
    "SELECT linux_perf_counter_for_sample(s.id, e.name) FROM perf_sample s, perf_event e WHERE s.id < 200",
    "SELECT perf_file_id(id), perf_sample_field(id, 'period'), perf_sample_field(id, 'cgroup_id') FROM perf_sample"]
WALL_TIME = "SELECT perf_wall_time(trace_start()), perf_wall_time(trace_end())"


def answer(db, sql):
    """A question that the recording cannot answer must fail on the copy too, and in the same words."""
    try:
        cursor = db.execute(sql)
        return cursor.description, cursor.fetchall()
    except sqlite3.OperationalError as error:
        assert "record" in str(error).partition(";")[2], sql
        return re.sub("'.*?'", "FILE", str(error).partition(";")[0])


def check_same(copy, recording, more=(), lacking=()):
    assert copy.tables() == recording.tables()
    tables = [f"{table} ORDER BY id" if table == "perf_cgroup" else table for table in recording.plain_tables()]
    for sql in [*(f"SELECT * FROM {table}" for table in tables if table not in lacking), *QUESTIONS, *more]:
        assert answer(copy, sql) == answer(recording, sql), sql


@pytest.fixture
def check_copies(serve, connect, tmp_path):
    """Compares a profile with its copy, with that copy's copy through the VFS, and with a copy in format 1."""
    def check(recording):
        first = serve(recording.save(tmp_path / "first.db"), readonly=1)
        check_same(first, recording, [WALL_TIME])
        second = connect()
        second.execute(f"ATTACH 'file:{first.save(tmp_path / 'second.db')}?vfs=perf' AS perf")
        check_same(second, recording, [WALL_TIME])
        check_same(serve(edited(tmp_path / "first.db", tmp_path / "old.db", TO_FORMAT_1), readonly=1), recording,
                   lacking=["perf_memory", "perf_cpu"])
        return second

    return check


@pytest.mark.sweep
@pytest.mark.parametrize("name, inlines", sweeps.size(
    [(path.stem, inlines) for path in sorted(RECORDINGS.glob("*.data")) for inlines in (0, 1)],
    quick=[("sched-stacks", 1), ("two-groups-cgroups", 0)]))
def test_real_recordings(bundled, check_copies, name, inlines):
    assert check_copies(bundled(f"{name}.data", inlines=inlines)).value("SELECT count(*) FROM perf_script") > 100


@pytest.mark.parametrize("name, inlines", [("perf.data", 0), ("packed.data", 1)])
def test_branches_unwind_errors_and_jit_code(small_world, serve, check_copies, name, inlines):
    copy = check_copies(serve(small_world / name, symfs=small_world / "symfs", kallsyms=small_world / "kallsyms.txt",
                              inlines=inlines))
    assert copy.value("SELECT count(unwind_error) FROM perf_sample") == 3
    assert copy.value("SELECT count(*) FROM perf_branch") == 6
    assert copy.value("SELECT perf_wall_time(2e9)") == 10**9 + 2


def test_tracepoints(load, check_copies):
    copy = check_copies(load(world.schedule()))
    assert copy.column("SELECT fields ->> 'next_pid' FROM perf_script") == [2, None, 1] * 2


def test_counters_beyond_53_bits(load, check_copies):
    events = [Event(name, config=config, fields=BASIC_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
              for config, name in enumerate(["cycles", "instructions"])]
    recording = Recording(*events)
    recording.groups(events)
    for values in (2**62 + 1, 2**53 + 1), (2**62 + 2, 2**53 + 4), (2**62 + 5, 2**53 + 4), (2**62 + 6, 7):
        recording.sample([0x1000], readings=[Reading(value, event.ids[0]) for value, event in zip(values, events)])
    assert check_copies(load(recording)).rows("SELECT cycles, instructions FROM perf_sample_counters")[1:] == [
        (1, 3), (3, 0), (1, None)]


def test_reused_tids(load, check_copies):
    recording = Recording()
    for time in 1000, 2000:
        recording.fork(tid=7, time=time)
        recording.sample([0x1000], tid=7, time=time + 100)
        recording.exit(tid=7, time=time + 200)
    recording.sample([0x1000], pid=300, tid=7, time=3000)  # no fork tells of this one
    copy = check_copies(load(recording))
    owners = copy.column("SELECT perf_utid(7, ts) FROM perf_sample")
    assert owners == copy.column("SELECT utid FROM perf_sample") and len(set(owners)) == 3


def test_an_empty_recording(load, check_copies):
    assert check_copies(load(Recording())).rows("SELECT * FROM perf_sample") == []


def test_a_file_that_the_first_release_saved(serve, tmp_path):
    (tmp_path / "old.db").write_bytes(lzma.decompress((RECORDINGS / "saved-version-1.db.xz").read_bytes()))
    plain, served = serve(tmp_path / "old.db"), serve(tmp_path / "old.db", readonly=1)
    for table in set(served.plain_tables()) - {*NEW_IN_FORMAT_2, *VIEWS_NEW_IN_FORMAT_2}:
        sql = f"SELECT * FROM {table}"
        assert sorted(map(repr, served.rows(sql))) == sorted(map(repr, plain.rows(sql))), table
    recording = serve(RECORDINGS / "switch-events.data", symfs=RECORDINGS / "symfs")
    for sql in QUESTIONS:
        assert answer(served, sql) == answer(recording, sql), sql
    with pytest.raises(sqlite3.Error, match="save it again"):
        served.rows(WALL_TIME)
    check_same(serve(served.save(tmp_path / "new.db"), readonly=1), served)


def test_a_file_of_format_2(serve, tmp_path):
    (tmp_path / "old.db").write_bytes(lzma.decompress((RECORDINGS / "saved-version-2.db.xz").read_bytes()))
    plain, served = serve(tmp_path / "old.db"), serve(tmp_path / "old.db", readonly=1)
    assert plain.value("PRAGMA perf.user_version") == 2
    added_since = {"perf_stat", "perf_thread_report", "perf_memory", "perf_cache_line", "perf_syscall", "perf_cpu",
                   "perf_any_counter_track", "perf_cpu_counter_track", *VIEWS_NEW_IN_FORMAT_2}
    for table in set(served.plain_tables()) - added_since:
        sql = f"SELECT * FROM {table}"
        assert sorted(map(repr, served.rows(sql))) == sorted(map(repr, plain.rows(sql))), table
    recording = serve(RECORDINGS / "switch-events.data", symfs=RECORDINGS / "symfs")
    for sql in *QUESTIONS, WALL_TIME:
        assert answer(served, sql) == answer(recording, sql), sql


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("attach", ["SELECT perf_attach('{}', 'perf', 'readonly=1')",
                                    "SELECT perf_attach('{}', 'perf', 'merge=1')", "ATTACH 'file:{}?vfs=perf' AS perf"])
def test_the_file_is_never_written(small_world, db, tmp_path, attach, journal):
    path = edited(small_world / "kept.db", tmp_path / "kept.db", f"PRAGMA journal_mode = {journal}")
    before = path.read_bytes(), path.stat().st_mtime_ns
    db.rows(attach.format(path))
    assert db.value("SELECT count(*) FROM perf_sample") == 15
    for write in "DELETE FROM perf.thread", "CREATE TABLE perf.mine(a)", "DROP TABLE perf.thread":
        with pytest.raises(sqlite3.Error, match="may not be|readonly|read-only"):
            db.execute(write)
    db.execute("DETACH perf")
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert journal == "WAL" or os.listdir(tmp_path) == ["kept.db"]  # any reader of a WAL file makes its side files


@pytest.mark.parametrize("attach", ["SELECT perf_attach('{}')", "ATTACH '{}' AS perf"])
def test_without_the_option_the_file_stays_writable(small_world, db, serve, tmp_path, attach):
    path = shutil.copy(small_world / "kept.db", tmp_path)
    db.rows(attach.format(path))
    db.executescript("CREATE TABLE perf.mine AS SELECT 7 AS a; CREATE INDEX perf.by_cpu ON perf_sample(cpu);"
                     "UPDATE perf.thread SET name = 'renamed' WHERE tid = 100")
    assert serve(path).value("SELECT a FROM mine") == 7
    assert serve(path, readonly=1).value("SELECT name FROM thread WHERE tid = 100") == "renamed"
