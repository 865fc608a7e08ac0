"""Perfetto's tables that need no INCLUDE, and extract_arg."""
import sqlite3

import pytest

from support.perffile import file_bytes
from support.saved import TO_FORMAT_1, edited
from support.tracepoints import HARD_IRQ, Power, Schedule, Tracepoint, traced


@pytest.fixture(params=["recording", "saved", "loaded"])
def opened(request, db, tmp_path):
    """Gives a connection to a recording, or to its saved file in either way of opening that."""
    def attach(recording):
        path = tmp_path / "perf.data"
        path.write_bytes(file_bytes(recording))
        db.attach(path)
        if request.param != "recording":
            db.save(tmp_path / "kept.db")
            db.value("SELECT perf_detach()")
            db.attach(tmp_path / "kept.db", readonly=int(request.param == "loaded"))
        return db
    return attach


def switches():
    events = Schedule()
    events.switch(1000, 0, 1, "S", 2)
    events.wake(1100, 3, 7, 1, flags=HARD_IRQ)
    events.switch(1300, 0, 2, "R+", 1)
    events.switch(1700, 0, 1, "D", 2)
    return events.recording


@pytest.fixture
def path(tmp_path):
    (tmp_path / "sched.data").write_bytes(file_bytes(switches()))
    return tmp_path / "sched.data"


def test_columns_are_perfettos(opened):
    db = opened(switches())
    for short, table, columns in [
        ("sched_slice", "perf_sched_slice", "id ts dur cpu utid end_state priority ucpu"),
        ("cpu", "perf_cpu", "id ucpu cpu cluster_id processor machine_id capacity arg_set_id"),
        ("ftrace_event", "perf_ftrace_event", "id ts name cpu utid arg_set_id common_flags ucpu"),
        ("args", "perf_args", "id arg_set_id flat_key key int_value string_value real_value value_type display_value"),
        ("counter_track", "perf_any_counter_track", "id name type unit"),
        ("cpu_counter_track", "perf_cpu_counter_track", "id name type unit cpu"),
    ]:
        assert db.column_names(short) == db.column_names(table) == columns.split()
        assert db.rows(f"SELECT * FROM {short}") == db.rows(f"SELECT * FROM perf.{table}") != []


def test_sched_slice(opened):
    db = opened(switches())
    assert db.rows("""SELECT ts, dur, tid, end_state FROM sched_slice JOIN thread USING (utid)
                      WHERE cpu = 0 AND ts >= 1000 AND dur > 0 ORDER BY ts DESC""") == [
        (1300, 400, 1, "D"), (1000, 300, 2, "R+")]


@pytest.mark.parametrize("condition", [
    "end_state = 'd' COLLATE NOCASE", "end_state IS NULL", "end_state > 'D'", "ts = '1300'", "dur IN (300, 400)",
    "ts IN (1000, 1700)", "ts = 1000 OR id = 1", "ts > 1000.5 AND ts <= 1700", "utid = NULL",
    "ts = (SELECT max(ts) FROM {table} b WHERE b.utid = a.utid)"])
def test_conditions_keep_the_rows_that_they_keep_of_a_copy(db, path, condition):
    db.attach(path)
    db.execute("CREATE TABLE copy AS SELECT * FROM sched")
    found, expected = (db.column(f"SELECT id FROM {table} a WHERE {condition.format(table=table)} ORDER BY id")
                       for table in ["sched_slice", "copy"])
    assert found == expected


def test_cpus_are_those_online_or_seen(opened):
    recording = switches()
    recording.topology(0, 1)
    recording.describe(cpudesc="Z80")
    assert opened(recording).rows("SELECT * FROM cpu") == [
        (cpu, cpu, cpu, cluster, "Z80", None, None, None) for cpu, cluster in [(0, 0), (1, 1), (3, 0)]]


def test_ftrace_events(opened):
    assert opened(switches()).rows("""
        SELECT ts, e.name, cpu, tid, common_flags, extract_arg(arg_set_id, 'next_comm'), extract_arg(arg_set_id, 'pid')
        FROM ftrace_event e JOIN thread USING (utid) ORDER BY e.id""") == [
        (1000, "sched_switch", 0, 1, 0, "t2", None), (1100, "sched_waking", 3, 7, HARD_IRQ, None, 1),
        (1300, "sched_switch", 0, 2, 0, "t1", None), (1700, "sched_switch", 0, 1, 0, "t2", None)]


def test_args_have_a_row_for_each_field_and_item(opened):
    event = Tracepoint("disk:seek", 5, [("char name[8]", "8s"), ("int by", "i"), ("u16 to[2]", "2H")])
    recording = traced(event)
    for name in b"[1]", b"12":
        recording.sample(event=event, raw=event.payload(recording.out, name, -4, 10, 20))
    db = opened(recording)
    assert [row[1:] for row in db.rows("SELECT * FROM args WHERE arg_set_id = 0 ORDER BY id")] == [
        (0, "name", "name", None, "[1]", None, "string", "[1]"), (0, "by", "by", -4, None, None, "int", "-4"),
        (0, "to", "to[0]", 10, None, None, "int", "10"), (0, "to", "to[1]", 20, None, None, "int", "20")]
    assert db.value("SELECT count(DISTINCT id) FROM args") == 8
    assert db.column("SELECT extract_arg(1, column1, 'perf') FROM (VALUES ('name'), ('to[1]'), ('to'), ('x'))") == [
        "12", 20, None, None]
    assert db.rows("SELECT extract_arg(NULL, 'by'), extract_arg(99, 'by')") == [(None, None)]
    for call, complaint in ("'0', 'by'", "not an integer"), ("0, 1", "not text"):
        with pytest.raises(sqlite3.OperationalError, match=complaint):
            db.rows(f"SELECT extract_arg({call})")


@pytest.mark.parametrize("order", ["little", "big"])
def test_frequencies_and_idle_states_are_counters(opened, order):
    power = Power(order=order)
    for time, (name, cpu, state) in enumerate([
            ("frequency", 2, 800000), ("idle", 2, 1), ("frequency_limits", 2, 5), ("frequency", 1, 900000),
            ("idle", 2, Power.AWAKE), ("frequency", 2, 3000000), ("idle", 2**32 - 1, 0)], 1):
        power.set(name, time, cpu, state)
    db = opened(power.recording)
    assert db.rows("""SELECT ts, name, type, unit, cpu, value FROM counter c JOIN cpu_counter_track t ON t.id = track_id
                      WHERE name GLOB 'cpu*' ORDER BY c.id""") == [
        (1, "cpufreq", "cpu_frequency", "kHz", 2, 800000), (2, "cpuidle", "cpu_idle", None, 2, 1),
        (4, "cpufreq", "cpu_frequency", "kHz", 1, 900000), (5, "cpuidle", "cpu_idle", None, 2, Power.AWAKE),
        (6, "cpufreq", "cpu_frequency", "kHz", 2, 3000000)]
    assert db.column("SELECT value FROM counter c JOIN perf_counter_track t ON t.id = track_id ORDER BY c.id") == [
        1, 1, 1, 2, 2, 3, 3]
    assert db.column("SELECT id FROM counter_track") == list(range(6))
    assert db.perfetto("""INCLUDE PERFETTO MODULE linux.perf.counters;
                          SELECT count(*) FROM linux_perf_sample_with_counters""") == [(7,)]


def test_a_users_table_comes_first_even_if_it_is_attached_later(db, path):
    db.attach(path)
    assert db.value("SELECT count(*) FROM cpu") == 2
    db.executescript("ATTACH ':memory:' AS mine; CREATE TABLE mine.cpu AS SELECT 'mine' AS cpu")
    assert db.column("SELECT cpu FROM cpu") == ["mine"]
    assert db.perfetto("""CREATE PERFETTO TABLE args AS SELECT 1 AS a;
        CREATE PERFETTO FUNCTION extract_arg(a LONG, b LONG) RETURNS LONG AS SELECT $a + $b;
        CREATE PERFETTO FUNCTION counter_track(a LONG) RETURNS TABLE(b LONG) AS SELECT $a AS b;
        SELECT extract_arg(a, b) FROM args, counter_track(2)""") == [(3,)]


def test_a_short_name_follows_the_only_profile(db, path, tmp_path):
    with pytest.raises(sqlite3.OperationalError, match="no profile is attached"):
        db.rows("SELECT * FROM cpu")
    db.attach(path, "old")
    assert db.column("SELECT cpu FROM cpu") == [0, 3]
    power = Power()
    power.set("idle", 1, 0, 0)
    (tmp_path / "power.data").write_bytes(file_bytes(power.recording))
    db.attach(tmp_path / "power.data", "new")
    with pytest.raises(sqlite3.OperationalError, match="several are attached; write SCHEMA.perf_cpu"):
        db.rows("SELECT cpu FROM cpu")
    db.value("SELECT perf_detach('old')")
    assert db.column("SELECT cpu FROM cpu") == [0]


def test_an_older_saved_file_must_be_loaded(db, path, tmp_path):
    db.attach(path)
    old = edited(db.save(tmp_path / "kept.db"), tmp_path / "old.db", TO_FORMAT_1)
    db.value("SELECT perf_detach()")
    db.attach(old)
    with pytest.raises(sqlite3.OperationalError, match="saved without perf_args.*readonly=1"):
        db.rows("SELECT * FROM args")
    db.value("SELECT perf_detach()")
    db.attach(old, readonly=1)
    assert db.column("SELECT int_value FROM args WHERE key = 'next_pid'") == [2, 1, 2]
