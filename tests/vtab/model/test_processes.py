"""Threads, processes and their mappings over time."""
import random
import sqlite3

import pytest

from support.perfabi import Record
from support.perfdata import PID, Recording

CODE = 0x10000
INSIDE = [CODE + 0x10]


@pytest.fixture
def recording():
    """Process PID, called `parent`, with the file `first` mapped at CODE."""
    recording = Recording()
    recording.comm("parent")
    recording.mmap("/missing/first", CODE, 0x1000)
    return recording


def modules(db):
    return db.column("SELECT module FROM perf_script")


def test_fork_copies_the_mappings_and_the_name(load, recording):
    recording.fork(pid=200)
    recording.mmap("/missing/second", CODE, 0x1000)
    recording.mmap("/missing/child", 2 * CODE, 0x1000, pid=200)
    for pid in PID, 200:
        recording.sample(INSIDE, pid=pid)
        recording.sample([2 * CODE], pid=pid)
    db = load(recording)
    assert modules(db) == ["second", "[unknown]", "first", "child"]
    assert db.column("SELECT DISTINCT comm FROM perf_script") == ["parent"]
    assert db.rows("SELECT c.pid, p.pid FROM process c JOIN process p ON p.upid = c.parent_upid "
                   "WHERE c.pid = 200") == [(200, PID)]


def test_a_fork_made_up_by_perf_copies_no_mappings(load, recording):
    recording.fork(pid=200, synthesized=True)
    recording.sample(INSIDE, pid=200)
    assert modules(load(recording)) == ["[unknown]"]


def test_threads_share_mappings(load, recording):
    recording.fork(tid=101)
    recording.mmap("/missing/second", CODE, 0x1000, tid=101)
    recording.sample(INSIDE)
    recording.sample(INSIDE, tid=101)
    db = load(recording)
    assert modules(db) == ["second", "second"]
    assert db.rows("SELECT tid, is_main_thread, pid FROM thread JOIN process USING (upid) WHERE utid > 0 "
                   "ORDER BY tid") == [(PID, 1, PID), (101, 0, PID)]


def test_exec_clears_the_mappings_and_a_rename_does_not(load, recording):
    recording.comm("renamed")
    recording.sample(INSIDE)
    recording.comm("other", exec=True)
    recording.sample(INSIDE)
    recording.mmap("/missing/other", CODE, 0x1000)
    recording.sample(INSIDE)
    assert load(recording).rows("SELECT comm, module FROM perf_script") == [
        ("renamed", "first"), ("other", "[unknown]"), ("other", "other")]


@pytest.mark.parametrize("kind", [Record.MMAP, Record.MMAP2], ids=lambda kind: kind.name)
def test_one_chain_means_another_stack_once_its_address_is_reused(load, recording, kind):
    for name in "second", "first":
        recording.sample(INSIDE * 2)
        recording.mmap(f"/missing/{name}", CODE, 0x1000, kind=kind)
    recording.sample(INSIDE * 2)
    assert load(recording).column("SELECT stack FROM perf_script") == [
        "[first];[first]", "[second];[second]", "[first];[first]"]


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_mappings_equal_a_table_of_pages(load, seed):
    chance, recording, expected = random.Random(seed), Recording(), []
    spaces = {PID: {}}  # pid -> page -> (path, page of the file)
    for step in range(1500):
        pid, page, action = chance.choice(list(spaces)), chance.randrange(1, 40), chance.random()
        if action < 0.02:
            recording.fork(pid=1000 + step, ppid=pid)
            spaces[1000 + step] = dict(spaces[pid])
        elif action < 0.03:
            recording.comm("new", exec=True, pid=pid)
            spaces[pid] = {}
        elif action < 0.25:
            path, pages, offset = f"/missing/{chance.randrange(9)}", chance.randrange(1, 12), chance.randrange(5)
            recording.mmap(path, page << 12, pages << 12, offset << 12, pid=pid)
            spaces[pid].update({page + n: (path, offset + n) for n in range(pages)})
        elif page in spaces[pid]:
            within = chance.choice([0, 0xfff])
            recording.sample([(page << 12) + within], pid=pid)
            path, file_page = spaces[pid][page]
            expected.append((path, (file_page << 12) + within))
    assert load(recording).rows("""
        SELECT m.name, rel_pc FROM perf_sample s JOIN stack_profile_callsite c ON c.id = callsite_id
        JOIN stack_profile_frame f ON f.id = frame_id JOIN stack_profile_mapping m ON m.id = mapping
        ORDER BY s.id""") == expected


def test_a_sample_has_the_name_of_its_moment(load, recording):
    recording.fork(tid=101)
    recording.sample(INSIDE, tid=101)
    recording.comm("worker", tid=101)
    recording.sample(INSIDE, tid=101)
    recording.fork(tid=102, ptid=101)
    recording.sample(INSIDE, tid=102)
    db = load(recording)
    assert db.rows("SELECT comm, process FROM perf_script") == [
        ("parent", "parent"), ("worker", "parent"), ("worker", "parent")]
    assert db.value("SELECT name FROM thread WHERE tid = 101") == "worker"


def test_a_reused_pid_is_another_process(load, recording):
    for start, name in (10_000, "early"), (20_000, "late"):
        recording.fork(pid=200, time=start)
        recording.sample(INSIDE, pid=200)
        recording.comm(name, exec=True, pid=200)
        recording.mmap(f"/missing/{name}", CODE, 0x1000, pid=200)
        recording.exit(pid=200, time=start + 5000)
    db = load(recording)
    assert modules(db) == ["first", "first"]
    for table, key in ("thread", "tid"), ("process", "pid"):
        assert db.rows(f"SELECT name, start_ts, end_ts FROM {table} WHERE {key} = 200 ORDER BY id") == [
            ("early", 10_000, 15_000), ("late", 20_000, 25_000)]
    early, late = db.column("SELECT utid FROM perf_sample")
    assert early != late
    assert [db.value("SELECT perf_utid(200, ?)", ts) for ts in (10_000, 14_999, 20_000, 24_000)] == [
        early, early, late, late]
    assert db.rows("SELECT perf_utid(999, 10000), perf_utid(NULL, 10000)") == [(None, None)]


def test_samples_may_follow_an_exit(load, recording):
    recording.fork(tid=101)
    recording.exit()
    recording.sample(INSIDE)
    recording.sample(INSIDE, tid=101)
    db = load(recording)
    assert db.rows("SELECT tid, comm, module FROM perf_script") == [(PID, "parent", "first"), (101, "parent", "first")]
    assert db.value("SELECT count(*) FROM thread WHERE tid = ?", PID) == 1


def test_the_idle_task_is_always_number_0(load, recording):
    recording.sample(INSIDE)
    assert load(recording).rows("SELECT tid, pid, upid, is_idle FROM thread JOIN process USING (upid) "
                                "WHERE utid = 0") == [(0, 0, 0, 1)]
    recording.sample(INSIDE, pid=0)
    assert load(recording).rows("SELECT utid = 0, is_idle FROM perf_script") == [(0, 0), (1, 1)]


def test_a_thread_known_only_from_its_samples(load, recording):
    recording.sample(INSIDE, pid=300, tid=301)
    assert load(recording).rows("SELECT pid, s.tid, comm, name, start_ts, end_ts FROM perf_script s "
                                "JOIN thread USING (utid)") == [(300, 301, None, None, None, None)]


def test_names_become_valid_utf8(load, recording):
    recording.comm("café".encode()[:-1])
    recording.mmap(b"/missing/a\xffb", CODE, 0x1000)
    recording.sample(INSIDE)
    assert load(recording).rows("SELECT comm, module FROM perf_script") == [("caf\ufffd", "a\ufffdb")]


def test_wall_time(load, recording):
    with pytest.raises(sqlite3.Error, match="-k mono"):
        load(recording).value("SELECT perf_wall_time(0)")
    recording.clock_data(wall_ns=1_700_000_000 * 10**9, clock_ns=5 * 10**9)
    assert load(recording).rows("SELECT perf_wall_time(7500000000), perf_wall_time(0), perf_wall_time(NULL)") == [
        (1_700_000_002.5, 1_699_999_995, None)]
