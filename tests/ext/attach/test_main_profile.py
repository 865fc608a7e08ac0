"""A connection whose main database is a profile gives its VFS to every file that it attaches."""
import contextlib
import shutil
import sqlite3

import pytest

from support import RECORDINGS
from support.database import Database, shell

RECORDING = RECORDINGS / "switch-events.data"


@pytest.fixture
def main(db):
    """This needs `db` only because loading the extension registers the VFS."""
    with contextlib.closing(Database(f"file:{RECORDING}?vfs=perf")) as connection:
        yield connection


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
@pytest.mark.parametrize("name", ["{}/mine.db", "file:{}/mine.db?mode=rw", "{}/link.db"])
def test_the_users_database_is_a_database(main, tmp_path, name, journal):
    shell(f"PRAGMA journal_mode = {journal}; CREATE TABLE request AS SELECT 7 AS id", database=tmp_path / "mine.db")
    (tmp_path / "link.db").symlink_to("mine.db")
    main.execute("ATTACH ? AS mine", [name.format(tmp_path)])
    main.executescript("BEGIN; INSERT INTO request SELECT count(*) FROM perf_sample")
    assert {path.name.partition("-")[0] for path in tmp_path.glob("*.db-*")} == {"mine.db"}
    main.execute("COMMIT")
    main.execute("DETACH mine")
    assert shell("SELECT id FROM request", database=tmp_path / "mine.db") == "7\n282\n"
    assert sorted(path.name for path in tmp_path.glob("*.db*")) == ["link.db", "mine.db"]


def test_a_new_database_and_a_saved_file(main, tmp_path):
    main.executescript(f"ATTACH '{tmp_path}/new.db' AS new; CREATE TABLE new.t AS SELECT count(*) FROM perf_sample")
    assert shell("SELECT * FROM t", database=tmp_path / "new.db") == "282\n"
    assert main.attach(main.save(tmp_path / "kept.db", "main"), "kept") == 282
    main.execute("CREATE TABLE kept.mine(a)")


def test_recordings_are_still_profiles(main, tmp_path):
    main.execute("ATTACH ? AS other", [str(shutil.copy(RECORDINGS / "sched-pipeline.data", tmp_path))])
    assert main.value("SELECT count(*) FROM other.perf_sample") == 2300
    main.execute(f"ATTACH 'file:{tmp_path}/absent.data?vfs=perf' AS absent")
    with pytest.raises(sqlite3.Error, match="No such file"):
        main.rows("SELECT * FROM absent.perf_sample")


def test_attaching_keeps_the_locks_of_another_connection(main, tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "mine.db", isolation_level=None)) as writer:
        writer.executescript("CREATE TABLE t(a); BEGIN IMMEDIATE")
        main.execute("ATTACH ? AS mine", [str(tmp_path / "mine.db")])
        with pytest.raises(AssertionError, match="locked"):
            shell("INSERT INTO t VALUES (1)", database=tmp_path / "mine.db")
