"""What a host may do around perfsql: threads, interrupts, changing files, endless reuse and other people's schemas."""
import os
import shutil
import sqlite3
import threading

import pytest

from support import sweeps, world
from support.database import EXTENSION, PRELOAD, leaky_host_environment, statements
from support.programs import run

READERS = [name for name, (setup, _) in world.QUERIES.items() if setup == world.attach()
           and name not in ("save", "detach", "modules")]


@pytest.fixture
def own_world(small_world, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(small_world, tmp_path / "world"))
    return tmp_path / "world"


def results(db, readers=READERS):
    return [db.rows(statement) for name in readers for statement in statements(world.QUERIES[name][1])]


def test_eight_threads_under_tsan(tsan_extension, own_world, build_host):
    sql = world.attach() + ";".join(world.QUERIES[name][1] for name in [*READERS, "graphs", "intervals", "modules"])
    sql += f";{world.QUERIES['attach by URI'][0]}; SELECT * FROM p.thread_state, perf_diff('p', 'perf');"
    sql += "SELECT perf_save(hex(randomblob(8)), 'perf')"
    # Older versions of TSan cannot place their memory where addresses are very random.
    run("setarch", "-R", build_host("threads", "-fsanitize=thread"), tsan_extension, sql)


def test_a_second_thread_changes_no_result(own_world, connect):
    one, two = connect(), connect()
    one.execute(world.attach(options="threads=1"))
    two.execute(world.attach(options="threads=2"))
    assert "do_read" in one.column("SELECT function FROM perf_report") and results(one) == results(two)


@pytest.mark.skipif(bool(PRELOAD), reason="a sanitizer starts threads")
def test_threads_1_starts_none(own_world):
    def started(count):
        log = run("strace", "-f", "-e", "trace=clone,clone3", "-o", "/dev/stdout", "sqlite3", "-cmd",
                  f".load '{EXTENSION}'", ":memory:", world.attach(options=f"threads={count}"))
        return "CLONE_THREAD" in log

    assert (started(1), started(2)) == (False, True)


@pytest.mark.sweep
def test_a_thousand_cycles_leak_nothing(own_world, db, resources):
    def cycle(number):
        db.execute(world.attach() if number % 2 else f"ATTACH 'file:perf.data?vfs=perf&{world.OPTIONS}' AS perf")
        assert db.rows("SELECT line, stack FROM perf_script")
        db.execute("SELECT perf_detach()" if number % 3 else "DETACH perf")

    for number in range(6):
        cycle(number)
    before = resources()
    for number in range(sweeps.size(1002, quick=60)):
        cycle(number)
    after = resources()
    # What SQLite holds varies a little with its caches and the heap. A leak takes a block in each cycle.
    assert after["SQLite blocks"] - before["SQLite blocks"] < 8
    assert after["SQLite memory"] - before["SQLite memory"] < 4096
    assert after["descriptors"] == before["descriptors"]


def cut_in_half(path):
    os.truncate(path, path.stat().st_size // 2)


def replace(path):
    path.unlink()
    path.write_bytes(b"other" * 1000)


@pytest.mark.parametrize("change", [os.unlink, cut_in_half, replace])
@pytest.mark.parametrize("first", ["1", "* FROM perf_event LIMIT 0", "* FROM perf_sample", "* FROM perf_report"])
@pytest.mark.parametrize("name", ["perf.data", "symfs/app", "kallsyms.txt", "symfs/jit-100.dump"])
def test_files_may_change_at_any_stage(own_world, db, name, first, change):
    db.execute(f"ATTACH 'file:perf.data?vfs=perf&{world.OPTIONS}' AS perf")
    db.rows(f"SELECT {first}")
    change(own_world / name)
    # Once the program's file is gone, `main` has no name, so the queries that ask for it are left out.
    readers = [reader for reader in READERS if name != "symfs/app" or "('main'" not in world.QUERIES[reader][1]]
    try:
        assert results(db, readers) and db.value("SELECT sum(self_samples) FROM perf_report") == 18
    except sqlite3.Error as error:
        assert name in str(error)


@pytest.mark.parametrize("setup, sql", [
    ("", world.attach().rstrip(";")), *map(world.QUERIES.get, ["attach by URI", "stream diff", "graphs", "save"])])
def test_an_interrupted_query_can_run_again(own_world, db, connect, setup, sql):
    """The interrupt comes from a query that stays open, so it is pending when the work starts."""
    fresh = connect()
    for connection in db, fresh:
        connection.executescript(setup)
    db.create_function("interrupt", 0, db.interrupt)
    with pytest.raises(sqlite3.Error, match="interrupt"):
        db.rows(f"SELECT * FROM (SELECT interrupt() LIMIT 1) CROSS JOIN ({sql})")
    rows = db.rows(sql)
    (own_world / "saved.db").unlink(missing_ok=True)
    assert rows == fresh.rows(sql)


def test_an_interrupt_ends_the_wait_for_a_stream(db, tmp_path):
    os.mkfifo(tmp_path / "fifo")

    def interrupt_once_opened():
        with open(tmp_path / "fifo", "wb"):
            db.interrupt()
            ended.wait()

    ended, thread = threading.Event(), threading.Thread(target=interrupt_once_opened)
    thread.start()
    try:
        with pytest.raises(sqlite3.Error, match="interrupt"):
            db.attach(tmp_path / "fifo")
    finally:
        ended.set()
        thread.join()
    assert db.schemas() == []


@pytest.mark.parametrize("call", [
    "perf_save('planted.db')", "perf_attach('sched.data', 'planted')", "perf_detach()",
    "perfetto_exec('SELECT perf_save(''planted.db''); SELECT 1')", "perfetto_expand('SELECT 1')"])
@pytest.mark.parametrize("schema, use", [
    ("CREATE VIEW t AS SELECT {}", "SELECT * FROM t"),
    ("CREATE TABLE t(a); CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT {}; END", "INSERT INTO t VALUES (1)"),
    ("CREATE TABLE t(a CHECK ({} OR a))", "INSERT INTO t VALUES (1)"),
    ("CREATE TABLE t(a, b DEFAULT ({}))", "INSERT INTO t(a) VALUES (1)")], ids=["view", "trigger", "check", "default"])
def test_another_persons_schema_reaches_no_file(own_world, db, schema, use, call):
    theirs = sqlite3.connect("theirs.db")
    theirs.create_function(call.partition("(")[0], -1, lambda *_: 1)
    theirs.executescript(schema.format(call))
    theirs.close()
    db.execute(world.attach())
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        db.execute("ATTACH 'theirs.db' AS theirs")
        db.rows(use)
    assert not os.path.exists("planted.db") and db.schemas()[:1] == ["perf"] and "planted" not in db.schemas()


def test_another_persons_view_cannot_compare_profiles(own_world, db):
    db.execute(world.attach())
    db.execute("CREATE VIEW v AS SELECT * FROM perf_diff('perf', 'perf')")
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        db.rows("SELECT * FROM v")


def test_a_schema_that_was_read_before_the_load_reaches_no_file(own_world):
    db = sqlite3.connect("theirs.db")
    db.create_function("perf_attach", 1, len, deterministic=True)
    db.execute("CREATE TABLE t(a, b AS (perf_attach('sched.data')))")
    db.execute("INSERT INTO t VALUES (1)").connection.commit()
    db.close()
    with pytest.raises(AssertionError, match="unsafe use"):
        run("sqlite3", "theirs.db", "SELECT a FROM t", f".load '{EXTENSION}'", "SELECT b FROM t",
            env=leaky_host_environment())
