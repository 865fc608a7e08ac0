"""A saved file that was edited or damaged gives an error that names it, or else a profile that can be read."""
import contextlib
import random
import shutil
import sqlite3

import pytest

from support import sweeps
from support.saved import TO_FORMAT_1, edited

ODD_VALUES = ["NULL", "-1", "0", "1", "65535", "4294967295", "9223372036854775807", "-9223372036854775808", "1e300",
              "''", "CAST(x'ff22' AS TEXT)"]
USES = ["SELECT * FROM perf_critical_path(1, 0, -1)", "SELECT * FROM perf_diff('perf', 'perf')",
        "SELECT * FROM perf_stream_diff('perf', 'perf')", "SELECT perf_utid(tid, 1500) FROM thread",
        "SELECT linux_perf_counter_for_sample(id, 'cycles') FROM perf_sample"]


def read_or_refuse(db, path):
    """Whether the file was read. Python fails on any text that is not UTF-8."""
    try:
        db.attach(path, readonly=1)
    except sqlite3.DatabaseError as error:
        assert path.name in str(error) and db.schemas() == []
        return False
    for sql in [*(f"SELECT * FROM {table}" for table in db.plain_tables()), *USES]:
        try:
            db.rows(sql)
        except sqlite3.OperationalError as error:
            assert sql in USES and str(error).startswith("perfsql: "), sql
    db.execute("DETACH perf")
    return True


@pytest.mark.parametrize("name, edit", [
    *(("kept.db", edit) for edit in [
        "DELETE FROM perf_sample WHERE id = 3", "UPDATE perf_sample SET ts = -ts", "UPDATE perf_sample SET utid = 99",
        "UPDATE perf_sample SET event_id = 5", "UPDATE perf_sample SET callsite_id = 1e6", "DELETE FROM _sample",
        "UPDATE stack_profile_callsite SET parent_id = id", "UPDATE stack_profile_frame SET mapping = -2",
        "UPDATE stack_profile_symbol SET inlined = 1", "DELETE FROM _step WHERE frame_id = 1", "DELETE FROM _function",
        "UPDATE _branch SET to_frame_id = NULL", "UPDATE counter SET track_id = 99", "UPDATE thread SET upid = 99",
        "DELETE FROM process WHERE id = 0", "UPDATE _file SET run = 1", "UPDATE _file SET run = NULL",
        "UPDATE _loss SET file_id = 1", "UPDATE _loss SET until = since - 1", "UPDATE _exec SET upid = 99",
        "DELETE FROM perf_event", "DROP TABLE _thread", "ALTER TABLE perf_sample RENAME cpu TO c",
        "DROP TABLE _mapping; CREATE VIEW _mapping AS WITH RECURSIVE r(id, protection, device, inode) AS ("
        "  SELECT 0, 0, 0, 0 UNION ALL SELECT * FROM r) SELECT * FROM r"]),
    *(("kept-sched.db", edit) for edit in [
        "UPDATE thread_state SET waker_id = id", "UPDATE thread_state SET ts_end = 0", "UPDATE sched SET utid = NULL",
        "UPDATE thread_state SET sample_id = 6", "DELETE FROM sched WHERE id = 0"])])
def test_an_edit_that_cannot_be_right_is_refused(small_world, db, tmp_path, name, edit):
    path = edited(small_world / name, tmp_path / "edited.db", edit)
    with pytest.raises(sqlite3.Error, match="edited.db' is damaged or was edited.*save it again"):
        db.attach(path, readonly=1)
    assert db.schemas() == []


@pytest.mark.parametrize("edit, message", [("PRAGMA user_version = 99", "upgrade perfsql"),
                                           ("DELETE FROM perf_sample WHERE id = 3", "damaged or was edited")])
def test_the_vfs_names_the_file_too(small_world, db, tmp_path, edit, message):
    db.execute(f"ATTACH 'file:{edited(small_world / 'kept.db', tmp_path / 'edited.db', edit)}?vfs=perf' AS perf")
    for _ in range(2):
        with pytest.raises(sqlite3.Error, match=f"edited.db'.*{message}"):
            db.rows("SELECT * FROM perf_script")


def test_a_file_that_is_being_written(small_world, db, connect, tmp_path):
    writer = connect(shutil.copy(small_world / "kept.db", tmp_path))
    writer.execute("BEGIN EXCLUSIVE")
    with pytest.raises(sqlite3.Error, match="kept.db' is being written to"):
        db.attach(tmp_path / "kept.db", readonly=1)
    writer.execute("COMMIT")
    assert db.attach(tmp_path / "kept.db", readonly=1) == 15


def edits_of(path):
    """Edits that empty each table, and that put each odd value in each column, in all rows and in some."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        for table, in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"):
            rows = db.execute(f"SELECT * FROM {table}")
            columns, first = [f'"{column[0]}"' for column in rows.description], rows.fetchone()
            rows.close()
            for where in ["", f"WHERE {columns[0]} IS (SELECT max({columns[0]}) FROM {table})"] if first else []:
                yield f"DELETE FROM {table} {where};"
                yield from (f"UPDATE OR IGNORE {table} SET {column} = {value} {where};"
                            for column in columns if column != '"id"' for value in ODD_VALUES)


@pytest.mark.sweep
@pytest.mark.parametrize("ending", ["", TO_FORMAT_1], ids=["format 2", "format 1"])
@pytest.mark.parametrize("name", ["kept.db", "kept-sched.db"])
def test_any_value_anywhere(small_world, db, tmp_path, name, ending):
    """All the edits take minutes, so only PERFSQL_EXHAUSTIVE=1 tries them."""
    edits = list(edits_of(small_world / name))
    if not sweeps.EXHAUSTIVE:
        edits = random.Random(1).sample(edits, sweeps.size(100, quick=8))
    outcomes = set()
    for edit in edits:
        print(edit)
        outcomes.add(read_or_refuse(db, edited(small_world / name, tmp_path / "edited.db", edit + ending)))
    assert True in outcomes


@pytest.mark.sweep
def test_any_page_may_be_damaged_or_cut_off(small_world, db, tmp_path):
    whole, page, path = (small_world / "kept.db").read_bytes(), 4096, tmp_path / "damaged.db"
    outcomes = []
    for at in sweeps.some(range(page, len(whole), page), 6):
        for content in whole[:at], whole[:at] + random.Random(at).randbytes(page) + whole[at + page:]:
            path.write_bytes(content)
            outcomes.append(read_or_refuse(db, path))
    assert not any(outcomes[::2]) and not all(outcomes[1::2])
