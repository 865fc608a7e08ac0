"""A profile's schema refuses new objects, but not the statements that take in every schema."""
import shutil
import sqlite3

import pytest

from support import RECORDINGS

CREATIONS = ["CREATE TABLE perf.mine(a)", "CREATE TABLE perf.mine AS SELECT * FROM perf_sample",
             "CREATE VIEW perf.mine AS SELECT 1"]


@pytest.fixture(params=["perf_attach", "ATTACH"])
def user(connect, tmp_path, request):
    db = connect(tmp_path / "user.db")
    db.executescript("PRAGMA synchronous = OFF; CREATE TABLE work(a); CREATE INDEX work_by_a ON work(a)")
    path = shutil.copy(RECORDINGS / "switch-events.data", tmp_path / "perf.data")
    if request.param == "ATTACH":
        db.execute("ATTACH ? AS perf", [f"file:{path}?vfs=perf"])
    else:
        db.attach(path)
    return db


def check_unharmed(db):
    assert db.rows("SELECT * FROM perf.sqlite_schema WHERE name = 'mine'") == []
    assert db.value("SELECT count(*) FROM perf_sample") == 282
    assert db.rows("PRAGMA integrity_check") == [("ok",)]


@pytest.mark.parametrize("statement", CREATIONS)
def test_a_creation_is_refused_at_once(user, statement):
    for _ in range(2):
        with pytest.raises(sqlite3.Error, match="readonly"):
            user.execute(statement)
        assert not user.in_transaction
        check_unharmed(user)


def test_an_index_is_refused(user):
    with pytest.raises(sqlite3.Error, match="may not be indexed"):
        user.execute("CREATE INDEX perf.mine ON perf_sample(ts)")
    check_unharmed(user)


@pytest.mark.parametrize("before", ["SELECT 1", "PRAGMA integrity_check", "ANALYZE"])
@pytest.mark.parametrize("begin", ["BEGIN", "BEGIN IMMEDIATE"])
@pytest.mark.parametrize("statement", CREATIONS[:2])
def test_a_refused_table_keeps_the_transaction(user, statement, begin, before):
    user.execute(begin)
    user.rows(before)
    user.execute("INSERT INTO work VALUES (1)")
    with pytest.raises(sqlite3.Error, match="readonly"):
        user.execute(statement)
    assert user.in_transaction
    user.execute("COMMIT")
    assert user.column("SELECT a FROM work") == [1]
    check_unharmed(user)


@pytest.mark.parametrize("script", ["{}; ANALYZE; ANALYZE; ANALYZE perf", "BEGIN IMMEDIATE; {}; ANALYZE; COMMIT",
                                    "BEGIN EXCLUSIVE; ANALYZE; ROLLBACK; {}; ANALYZE; PRAGMA optimize; VACUUM"])
def test_statements_over_every_schema_work(user, script):
    user.executescript(script.format("INSERT INTO work VALUES (1), (2)"))
    assert user.rows("SELECT idx, stat FROM main.sqlite_stat1") == [("work_by_a", "2 1")]
    check_unharmed(user)


@pytest.mark.parametrize("mode", ["MEMORY", "DELETE", "TRUNCATE", "PERSIST", "WAL"])
def test_no_file_is_made_beside_the_recording(user, tmp_path, mode):
    user.rows(f"PRAGMA journal_mode = {mode}")
    for statement in "BEGIN IMMEDIATE", "ANALYZE", "COMMIT", "ANALYZE":
        user.execute(statement)
        assert [path.name for path in tmp_path.glob("perf.data*")] == ["perf.data"]
    assert (tmp_path / "perf.data").read_bytes() == (RECORDINGS / "switch-events.data").read_bytes()
    check_unharmed(user)


@pytest.mark.parametrize("suffix", ["journal", "wal"])
def test_a_journal_beside_the_file_is_left_alone(user, tmp_path, suffix):
    other = tmp_path / f"perf.data-{suffix}"
    other.write_text("someone else's")
    user.executescript("PRAGMA journal_mode = DELETE; ANALYZE")
    check_unharmed(user)
    assert other.read_text() == "someone else's"
