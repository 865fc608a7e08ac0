"""Attaching and detaching profiles beside a user's database."""
import shutil
import sqlite3

import pytest

from support import RECORDINGS
from support.database import shell

# Sample counts are those of recordings/expected/event-counts.tsv.
OLD, OLD_SAMPLES = RECORDINGS / "sched-pipeline.data", 2300
NEW, NEW_SAMPLES = RECORDINGS / "switch-events.data", 282
JOIN = """SELECT team, a.tid, b.tid FROM owner JOIN old.thread a ON a.name = owner.thread
          JOIN new.thread b ON b.name = owner.thread ORDER BY team"""
JOINED = [("api", 224, 339), ("disk", 225, 340)]


def by_statement(path, schema):
    return f"ATTACH 'file:{path}?vfs=perf' AS {schema}"


def by_function(path, schema):
    return f"SELECT perf_attach('{path}', '{schema}')"


either_way = pytest.mark.parametrize("attach", [by_statement, by_function])


@pytest.fixture
def user_file(tmp_path):
    """An ordinary database, which the test must leave exactly as it is, with nothing new beside it."""
    path = tmp_path / "user.db"
    shell("CREATE TABLE owner(thread, team); INSERT INTO owner VALUES ('worker', 'api'), ('storage', 'disk')",
          database=path)
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


@either_way
@pytest.mark.parametrize("mode", ["rw", "ro"])
def test_two_profiles_join_with_a_database_from_python(user_file, connect, attach, mode):
    db = connect(f"file:{user_file}?mode={mode}")
    db.rows(attach(OLD, "old"))
    db.rows(attach(NEW, "new"))
    assert db.rows(JOIN) == JOINED
    assert [db.value(f"SELECT sum(self_samples) FROM {table}")
            for table in ("old.perf_report", "new.perf_report", "perf_report")] == [
        OLD_SAMPLES, NEW_SAMPLES, OLD_SAMPLES]


@either_way
@pytest.mark.parametrize("flags", [[], ["-readonly"]], ids=["rw", "ro"])
def test_two_profiles_join_with_a_database_from_the_shell(user_file, attach, flags):
    output = shell(attach(OLD, "old"), attach(NEW, "new"), JOIN, database=user_file, flags=flags)
    assert output.split()[-2:] == ["|".join(map(str, row)) for row in JOINED]


@either_way
@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE", "BEGIN EXCLUSIVE"])
def test_profiles_outlive_a_rollback(user_file, connect, attach, begin):
    db = connect(user_file)
    db.rows(attach(OLD, "old"))
    db.execute(begin)
    db.execute("DELETE FROM owner")
    db.rows(attach(NEW, "new"))
    assert db.rows(JOIN) == []
    db.execute("ROLLBACK")
    assert db.rows(JOIN) == JOINED


@either_way
@pytest.mark.parametrize("statement", [
    "INSERT INTO {}(rowid) VALUES (1)", "DELETE FROM {}", "UPDATE {} SET rowid = 1"])
def test_writes_are_refused(db, attach, statement):
    db.rows(attach(NEW, "perf"))
    assert len(db.tables()) > 10
    for table in db.tables():
        with pytest.raises(sqlite3.Error, match="may not be modified|cannot modify|readonly|read-only"):
            db.execute(statement.format(f"perf.{table}"))
    assert db.value("SELECT count(*) FROM perf_sample") == NEW_SAMPLES


@pytest.mark.parametrize("name", [
    "with space", "it's \"quoted\"", "a?b=1&c#d", "100%25", "größe", "file:x", ":memory:"])
def test_any_path(db, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(NEW, name)
    assert db.value("SELECT perf_attach(?)", name) == NEW_SAMPLES
    assert db.value("SELECT count(*) FROM perf.perf_sample") == NEW_SAMPLES


def test_a_uri_is_decoded_and_carries_options(db, tmp_path):
    shutil.copy(NEW, tmp_path / "a b?.data")
    db.execute(f"ATTACH 'file:{tmp_path}/a%20b%3f.data?vfs=perf&symfs={RECORDINGS}/symfs&salvage=0' AS p")
    assert "parse_request" in db.functions()


def test_any_schema_name(db):
    assert db.attach(NEW, 'my "odd" name') == NEW_SAMPLES
    assert db.value('SELECT count(*) FROM "my ""odd"" name".perf_sample') == NEW_SAMPLES
    db.value("SELECT perf_detach(?)", 'my "odd" name')
    assert db.schemas() == []


@pytest.mark.parametrize("schema", ["perf", "PERF", "main"])
def test_a_schema_in_use_is_left_alone(db, schema):
    db.execute("CREATE TABLE mine AS SELECT 1")
    db.attach(OLD)
    with pytest.raises(sqlite3.Error, match="in use"):
        db.attach(NEW, schema)
    assert db.value("SELECT count(*) FROM perf_sample, mine") == OLD_SAMPLES


@either_way
@pytest.mark.parametrize("detach", ["SELECT perf_detach('p')", "DETACH p"])
def test_a_schema_name_serves_again_after_a_detach(db, attach, detach):
    for path, samples in (OLD, OLD_SAMPLES), (NEW, NEW_SAMPLES):
        db.rows(attach(path, "p"))
        assert db.value("SELECT perf_utid(0, 0)") == 0
        assert db.value("SELECT count(*) FROM perf_sample") == samples
        db.rows(detach)
        assert db.schemas() == []


def test_a_new_attach_reads_the_file_anew(db, tmp_path):
    for schema, path, samples in ("a", OLD, OLD_SAMPLES), ("b", NEW, NEW_SAMPLES):
        shutil.copy(path, tmp_path / "perf.data")
        assert db.attach(tmp_path / "perf.data", schema) == samples
    assert db.value("SELECT count(*) FROM a.perf_sample") == OLD_SAMPLES


def test_a_profile_in_use_is_not_detached(db):
    db.attach(NEW)
    cursor = db.execute("SELECT ts FROM perf_script")
    with pytest.raises(sqlite3.Error, match="locked|in use"):
        db.value("SELECT perf_detach('perf')")
    assert len(cursor.fetchall()) == NEW_SAMPLES


def test_functions_need_a_schema_where_there_are_two_profiles(db):
    with pytest.raises(sqlite3.Error, match="profile"):
        db.value("SELECT perf_utid(1, 1)")
    db.attach(OLD, "old")
    db.rows(by_statement(NEW, "new"))
    with pytest.raises(sqlite3.Error, match="schema"):
        db.value("SELECT perf_utid(1, 1)")
    assert db.value("SELECT perf_utid(339, (SELECT end_ts - 100000000 FROM new.trace_bounds), 'new')") == (
        db.value("SELECT utid FROM new.thread WHERE tid = 339"))


@pytest.mark.parametrize("options, message", [
    ("colour=red", "unknown option.*colour"), ("salvage=1&symf=x", "unknown option.*symf"), ("salvage=2", "salvage"),
    ("salvage=yes", "salvage"), ("threads=many", "threads")])
def test_bad_options(db, options, message):
    with pytest.raises(sqlite3.Error, match=message):
        db.value("SELECT perf_attach(?, 'p', ?)", str(NEW), options)
    db.execute(f"ATTACH 'file:{NEW}?vfs=perf&{options}' AS p")
    with pytest.raises(sqlite3.Error, match=message):
        db.rows("SELECT * FROM perf_sample")


def test_a_stored_view_cannot_open_files(db):
    db.execute(f"CREATE VIEW trap AS SELECT perf_attach('{NEW}')")
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        db.rows("SELECT * FROM trap")


@either_way
def test_tables_work_where_the_schema_is_not_trusted(db, attach):
    db.execute("PRAGMA trusted_schema = OFF")
    db.rows(attach(NEW, "p"))
    db.execute("CREATE TEMP VIEW hot AS SELECT * FROM perf_report")
    assert db.value("SELECT sum(self_samples) FROM hot") == NEW_SAMPLES
