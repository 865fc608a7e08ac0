"""perf_save: the file holds what the profile did, for a SQLite without the extension and for perfsql again."""
import contextlib
import lzma
import os
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess

import pytest

from support import RECORDINGS, steps
from support.database import EXTENSION, leaky_host_environment
from support.perfabi import Field
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event

FORMAT = RECORDINGS.parents[1] / "ext/save/format.sql"
TREE = """INCLUDE PERFETTO MODULE linux.perf.samples;
          SELECT * FROM _perf_callsites_for_samples!(_profile!(perf_sample))
          UNION ALL SELECT id, parent_id, name, cumulative_count FROM linux_perf_samples_summary_tree
          ORDER BY 1, 2, 3, 4"""
DIFFS = ["perf_diff({})", "perf_stream_diff({}, 50)", "perf_stream_diff({}, 50, 'function')",
         "perf_diff({}, (SELECT perf_selection(0)), (SELECT perf_selection(0, 2.5)))"]


def check_copy(db, path):
    assert db.value("SELECT perf_save(?)", str(path)) == db.value("SELECT count(*) FROM perf_sample")
    with contextlib.closing(sqlite3.connect(path)) as plain:
        assert plain.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        for table in db.plain_tables():
            live, saved = (connection.execute(f"SELECT * FROM {table}") for connection in (db, plain))
            assert saved.description == live.description
            assert sorted(map(repr, saved)) == sorted(map(repr, live)), table
    if db.value("SELECT count(*) FROM perf_sample"):
        db.execute("ATTACH ? AS saved", [str(path)])
        for diff in DIFFS:
            expected, *others = (db.rows("SELECT * FROM " + diff.format(sides))
                                 for sides in ["'perf', 'perf'", "'saved', 'perf'", "'saved', 'saved'"])
            assert others == [expected, expected]


@pytest.mark.parametrize("name, inlines", [("sched-pipeline", 0), ("sched-pipeline", 1), ("two-groups-cgroups", 0),
                                           ("switch-counters", 0), ("per-cgroup-events", 1), ("perf-sched-record", 0)])
def test_every_table_is_the_same(bundled, tmp_path, name, inlines):
    check_copy(bundled(f"{name}.data", inlines=inlines), tmp_path / "it's a?b#c.db")


def test_branches(load, tmp_path):
    binary = steps.build(tmp_path)
    recording = steps.start(binary, steps.branch_event())
    for count, history in enumerate(["ab cd", "ab ab ab ef", "gh"], start=1):
        steps.add_history(recording, binary, history, count, cycles=count)
    check_copy(load(recording), tmp_path / "saved.db")


@pytest.mark.parametrize("fields", [BASIC_FIELDS, BASIC_FIELDS & ~(Field.TIME | Field.IP | Field.CALLCHAIN)])
def test_indexes_of_many_pages_stay_right_when_rows_change(load, tmp_path, fields):
    """Only the last sample has another period and CPU, and without those fields two indexed columns are NULL."""
    recording, choose = Recording(Event("cycles", fields=fields)), random.Random(1)
    for _ in range(3000):
        recording.sample([0x1000 + choose.randrange(9) for _ in range(5)], tid=choose.randrange(1, 99), period=7, cpu=0)
    recording.sample([0x1000], period=8, cpu=1)
    check_copy(load(recording), tmp_path / "saved.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "saved.db")) as plain:
        definitions = {f"{sql};" for sql, in plain.execute("SELECT sql FROM sqlite_schema WHERE type = 'index'")}
        assert definitions == set(re.findall(r"CREATE (?:UNIQUE )?INDEX .*;", FORMAT.read_text()))
        plain.executescript("UPDATE perf_sample SET ts = NULL, utid = NULL, callsite_id = -id WHERE id % 3;"
                            "DELETE FROM _run WHERE run % 2; DELETE FROM _callsite WHERE id % 2")
        assert plain.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_an_empty_recording(load, tmp_path):
    check_copy(load(Recording()), tmp_path / "saved.db")


def test_the_library_reads_a_saved_file(pipeline, db, tmp_path):
    pipeline.value("SELECT perf_save(?)", str(tmp_path / "saved.db"))
    assert db.attach(tmp_path / "saved.db", "saved") == 2300
    assert db.perfetto(TREE) == pipeline.perfetto(TREE)
    with pytest.raises(sqlite3.Error, match="needs the recording"):
        db.value("SELECT perf_utid(1, 1)")
    db.value("SELECT perf_detach()")
    assert db.rows("SELECT name FROM temp.sqlite_master WHERE type = 'view'") == []


@pytest.fixture
def version_1(db, tmp_path):
    (tmp_path / "old.db").write_bytes(lzma.decompress((RECORDINGS / "saved-version-1.db.xz").read_bytes()))
    db.execute("ATTACH ? AS old", [str(tmp_path / "old.db")])
    return db


def test_a_file_of_version_1_still_opens(version_1):
    db = version_1
    assert (db.value("PRAGMA old.application_id"), db.value("PRAGMA old.user_version")) == (0x70657266, 1)
    db.attach(RECORDINGS / "switch-events.data", "new", symfs=RECORDINGS / "symfs")
    script = "SELECT ts, tid, event, period, stack, stack_hash, line FROM {}.perf_script ORDER BY sample_id"
    assert db.rows(script.format("old")) == db.rows(script.format("new"))
    assert db.rows("SELECT sum(old_samples), max(abs(delta_period)) FROM perf_diff('old', 'new')") == [(282, 0)]
    assert set(db.column("SELECT status FROM perf_stream_diff('old', 'new')")) == {"matched"}
    assert db.perfetto(TREE, "old") == db.perfetto(TREE, "new")


@pytest.mark.parametrize("edit, message", [
    ("PRAGMA old.user_version = 3", "upgrade perfsql"), ("UPDATE _step SET function_id = 1e6", "edited"),
    ("UPDATE stack_profile_callsite SET parent_id = id", "edited"), ("DELETE FROM perf_sample WHERE id = 3", "edited"),
    ("UPDATE _shown SET event_id = -1", "edited"), ("UPDATE _function SET module = NULL", "edited"),
    ("INSERT INTO _branch VALUES (0, 0, 0, 1e6, 0, 0, '')", "edited"), ("DROP TABLE _event", "no such table")])
def test_an_edited_file_is_refused(version_1, edit, message):
    version_1.execute(edit)
    with pytest.raises(sqlite3.Error, match=message):
        version_1.rows("SELECT * FROM perf_diff('old', 'old')")


def test_sides_must_agree_on_inlines(version_1):
    version_1.attach(RECORDINGS / "switch-events.data", "new", inlines=1)
    with pytest.raises(sqlite3.Error, match="only one side.*inlines=1"):
        version_1.rows("SELECT * FROM perf_diff('old', 'new')")


def test_a_private_recording_stays_private(db, tmp_path):
    os.chmod(shutil.copy(RECORDINGS / "switch-events.data", tmp_path), 0o400)
    db.attach(tmp_path / "switch-events.data")
    db.value("SELECT perf_save(?)", str(tmp_path / "saved.db"))
    assert (tmp_path / "saved.db").stat().st_mode & 0o777 == 0o600


def test_nothing_is_overwritten(pipeline, tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "link").symlink_to("nowhere")
    for name, message in ("mine", "never overwrites"), ("link", "never overwrites"), ("no/folder", "No such file"):
        with pytest.raises(sqlite3.Error, match=f"{name}.*{message}"):
            pipeline.value("SELECT perf_save(?)", str(tmp_path / name))
    assert sorted(os.listdir(tmp_path)) == ["link", "mine"] and (tmp_path / "mine").read_text() == "mine"


def test_a_full_disk_leaves_nothing(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = subprocess.run([shutil.which("sqlite3"), "-cmd", f".load '{EXTENSION}'", ":memory:",
                           f"SELECT perf_attach('{RECORDINGS}/sched-pipeline.data')", "SELECT perf_save('saved.db')"],
                          cwd=tmp_path, preexec_fn=limit_file_size, capture_output=True, text=True,
                          env=leaky_host_environment())
    assert "cannot save" in done.stderr and os.listdir(tmp_path) == []


def test_an_interrupt_leaves_nothing(pipeline, tmp_path):
    pipeline.rows("SELECT * FROM perf_health, counter LIMIT 1")
    pipeline.create_function("interrupt_then", 1, lambda path: pipeline.interrupt() or path)
    with pytest.raises(sqlite3.Error, match="interrupt"):
        pipeline.value("SELECT perf_save(interrupt_then(?))", str(tmp_path / "saved.db"))
    assert os.listdir(tmp_path) == []
    pipeline.value("SELECT perf_save(?)", str(tmp_path / "saved.db"))
