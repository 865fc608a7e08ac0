"""Names for code made at run time, from perf-PID.map and jitdump files."""
from pathlib import Path

import pytest

from support import WORKLOADS, jit, perftool
from support.perfabi import CLOCK_MONOTONIC, Flag
from support.perfdata import PID, Recording
from support.perfevent import BASIC_FLAGS, Event
from support.perffile import file_bytes
from support.programs import require

CODE = 0x10000


def sampled(*offsets):
    recording = Recording()
    recording.mmap("//anon", CODE, 0x1000)
    for offset in offsets:
        recording.sample(user=[CODE + offset])
    return recording


@pytest.fixture
def with_map(load, tmp_path):
    def load_with_map(text, *offsets):
        (tmp_path / f"perf-{PID}.map").write_bytes(text.encode())
        return load(sampled(*offsets), symfs=tmp_path)

    return load_with_map


@pytest.mark.parametrize("text", [
    "10000 10 JS:*run app.js:3\n100a0 1f void a.B.c(int, long)\n",
    "0x0000000000010000 0x10 JS:*run app.js:3\r\n0X100A0 0x1F void a.B.c(int, long)\r\n",
    "\ufeff10000 10 JS:*run app.js:3\n\n100a0 1f void a.B.c(int, long)\n100c0 1"])
def test_map_formats(with_map, text):
    assert with_map(text, 0xf, 0x10, 0xa0, 0xc0).functions() == [
        "JS:*run app.js:3", "[unknown]", "void a.B.c(int, long)", "[unknown]"]


def test_later_entries_replace_what_they_overlap(with_map):
    db = with_map("10000 40 first\n10010 10 second\n1001c 8 third\n", 0x18, 0x1c, 0x23)
    assert db.functions() == ["second", "third", "third"]


def test_a_damaged_line_costs_only_its_name(with_map):
    db = with_map("10000 10 first\nzzz\n10020 10 last\n", 0, 0x20)
    assert db.functions() == ["first", "last"]
    assert db.health("symbols", "subject, advice LIKE '%cannot be read%'") == [(f"perf-{PID}.map", 1)]


def test_streams_match_wherever_the_code_was_put(connect, tmp_path):
    db = connect()
    for schema, offset in ("old", 0), ("new", 0x230):
        (tmp_path / f"perf-{PID}.map").write_text(f"{CODE + offset:x} 20 hot\n")
        (tmp_path / "perf.data").write_bytes(file_bytes(sampled(offset + 4)))
        db.attach(tmp_path / "perf.data", schema, symfs=tmp_path)
    assert db.rows("SELECT status, stream FROM perf_stream_diff('old', 'new')") == [("matched", f"hot perf-{PID}.map")]


def test_a_missing_map_is_reported(load):
    assert load(sampled(0)).health("symbols", "samples, advice LIKE '%--perf-basic-prof%'") == [(1, 1)]


@pytest.mark.parametrize("tail, faults", [(b"", 0), (bytes(7), 1), (bytes(64), 1)], ids=["whole", "cut", "damaged"])
def test_a_jitdump_names_code_by_time(load, tmp_path, tail, faults):
    dump = tmp_path / f"jit-{PID}.dump"
    dump.write_bytes(jit.dump(jit.load(2000, 1, CODE, "first"), jit.load(4000, 2, CODE, "second"),
                              jit.move(6000, 1, CODE, CODE + 64)) + tail)
    recording = Recording(Event(flags=BASIC_FLAGS | Flag.USE_CLOCKID, clockid=CLOCK_MONOTONIC))
    recording.mmap(dump, 0x9000, 0x1000, time=100)
    recording.mmap("//anon", CODE, 0x1000, time=200)
    for time, offset in (3000, 4), (5000, 4), (7000, 68):
        recording.sample(user=[CODE + offset], time=time)
    db = load(recording)
    assert db.functions() == ["first", "second", "first"]
    assert len(db.health("symbols")) == faults


@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(db, tmp_path, monkeypatch, flag):
    require("node")
    monkeypatch.chdir(tmp_path)
    db.attach(perftool.record(tmp_path / "perf.data", ["node", flag, WORKLOADS / "hot.js"], "-e", "cpu-clock", "-g",
                              "-k", "mono"))
    for pid in db.column("SELECT pid FROM process"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert "countPrimes" in db.value("SELECT function FROM perf_report LIMIT 1")
