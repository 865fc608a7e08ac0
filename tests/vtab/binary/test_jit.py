"""Names for code made at run time, from perf-PID.map and jitdump files."""
import struct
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


@pytest.fixture
def with_dump(load, tmp_path):
    """Takes samples as pairs of a time and an offset from CODE."""
    def load_with_dump(content, *samples, recording=None, folder=""):
        dump = tmp_path / folder / f"jit-{PID}.dump"
        dump.parent.mkdir(exist_ok=True)
        dump.write_bytes(content)
        recording = recording or Recording(Event(flags=BASIC_FLAGS | Flag.USE_CLOCKID, clockid=CLOCK_MONOTONIC))
        recording.mmap(dump, 0x9000, 0x1000, time=100)
        recording.mmap("//anon", CODE, 0x1000, time=200)
        for time, offset in samples:
            recording.sample(user=[CODE + offset], time=time)
        return load(recording)

    return load_with_dump


def advice(db):
    return [text for text, in db.health("symbols", "advice")]


@pytest.mark.parametrize("tail, fault", [(b"", None), (bytes(7), "is cut short"), (bytes(64), "cannot be read")])
def test_a_jitdump_names_code_by_time(with_dump, tail, fault):
    db = with_dump(jit.dump(jit.load(2000, 1, CODE, "first"), jit.load(4000, 2, CODE, "second"),
                            jit.move(6000, 1, CODE, CODE + 64)) + tail, (3000, 4), (5000, 4), (7000, 68))
    assert db.functions() == ["first", "second", "first"]
    assert [fault in text for text in advice(db)] == [True] * bool(fault)


@pytest.mark.parametrize("missing", [1, 20, 60, 5000])
def test_a_jitdump_that_ends_within_a_record_is_reported(with_dump, missing):
    kind, time, body = jit.load(3000, 2, CODE + 16, "last")
    content = jit.dump(jit.load(2000, 1, CODE, "first"), (kind, time, body + bytes(5000)))
    db = with_dump(content[:-missing], (4000, 0))
    assert db.functions() == ["first"]
    assert ["is cut short" in text for text in advice(db)] == [True]


@pytest.mark.parametrize("unflushed, children", [(100, 1), (30, 3)])
def test_a_buffer_that_children_flushed_again_is_passed_over(with_dump, unflushed, children):
    entries = [jit.load(1000, number, CODE + 16 * number, f"code {number}") for number in range(4)]
    at_fork, whole = jit.dump(*entries[:3]), jit.dump(*entries)
    db = with_dump(at_fork + at_fork[-unflushed:] * children + whole[len(at_fork):], (2000, 32), (2000, 48))
    assert (db.functions(), advice(db)) == (["code 2", "code 3"], [])


def test_code_that_a_jitdump_lacks_is_blamed_on_it(with_dump):
    text, = advice(with_dump(jit.dump(jit.load(2000, 1, CODE, "late")), (1000, 0)))
    assert "jitdump had no code" in text


# Both make cycle 2**40 + n the time 1000 + 3 n / 4.
@pytest.mark.parametrize("start, conversion", [
    (2**40, struct.pack("<3Q", 2, 3, (1000 - 3 * 2**38) % 2**64)),
    (0, struct.pack("<5Q2B6x", 2, 3, (1000 - 3 * 2**38) % 2**64, 2**40, 2**32 - 1, 1, 1))], ids=["wide", "narrow"])
def test_cycles_in_a_jitdump_are_converted(with_dump, start, conversion):
    recording = Recording()
    recording.add(79, conversion)
    content = jit.dump(jit.load(start, 1, CODE, "first"), jit.load(start + 4000, 2, CODE, "second"), counts_cycles=True)
    db = with_dump(content, (3999, 0), (4001, 0), recording=recording)
    assert (db.functions(), advice(db)) == (["first", "second"], [])


@pytest.mark.parametrize("counts_cycles", [False, True])
def test_a_jitdump_on_another_clock_gets_its_own_remedy(with_dump, counts_cycles):
    content = jit.dump(jit.load(10**12, 1, CODE, "hot"), counts_cycles=counts_cycles)
    db = with_dump(content, (1000, 0), recording=Recording())
    text, = advice(db)
    assert (db.functions(), "-k mono" in text, "TSC" in text) == (["hot"], not counts_cycles, counts_cycles)


def places(db):
    return db.rows("SELECT function, source_file, line FROM perf_script ORDER BY sample_id")


@pytest.mark.parametrize("padding, bias", [(0, 0), (jit.V8_PADDING, 64)], ids=["plain", "V8"])
def test_a_jitdump_gives_lines(with_dump, either_source, padding, bias):
    rows = [(2, b"a.js", 10), (12, b"\xff", 0), (8, b"b.js", 30), (4, b"\xff", 20)]
    content = jit.dump(
        jit.lines(CODE, *((offset + bias, file, line) for offset, file, line in rows)),
        jit.load(1000, 1, CODE + 32, "of another thread"), jit.load(1000, 2, CODE, "run"),
        jit.move(3000, 2, CODE, CODE + 64), jit.load(3000, 3, CODE, "run"), padding=padding)
    db = with_dump(content, *((2000, offset) for offset in (1, 2, 3, 4, 11, 12, 36)), (4000, 66), (4000, 2))
    assert places(db) == [
        ("run", None, None), ("run", "a.js", 10), ("run", "a.js", 10), ("run", "b.js", 20), ("run", "b.js", 30),
        ("run", None, None), ("of another thread", None, None), ("run", "a.js", 10), ("run", None, None)]
    assert db.rows("SELECT function, self_samples FROM perf_report") == [("run", 8), ("of another thread", 1)]


def test_the_java_agent_gives_the_ends_of_lines(with_dump):
    content = jit.dump(jit.lines(CODE, (5, b"A.java", 10), (12, b"A.java", 20)), jit.load(1000, 1, CODE, "run"))
    db = with_dump(content, *((2000, offset) for offset in (0, 4, 5, 11, 12)), folder="java-jit-20240101.XXabcdef")
    assert [line for _, _, line in places(db)] == [10, 10, 20, 20, None]


@pytest.mark.parametrize("file", [b"\xb5W", b"a\x03", b"a\0" + b"b" * 12], ids=["not UTF-8", "control", "NUL"])
def test_garbled_lines_are_not_shown(with_dump, file):
    db = with_dump(jit.dump(jit.lines(CODE, (0, file, 1)), jit.load(1000, 1, CODE, "run")), (2000, 0))
    assert places(db) == [("run", None, None)]
    assert ["garbled line records" in text for text in advice(db)] == [True]


@pytest.mark.parametrize("flags", ["--perf-basic-prof --use-largepages=silent", "--perf-prof"])
def test_node(db, tmp_path, monkeypatch, flags):
    require("node")
    monkeypatch.chdir(tmp_path)
    db.attach(perftool.record(tmp_path / "perf.data", ["node", *flags.split(), WORKLOADS / "hot.js"], "-e", "cpu-clock",
                              "-g", "-k", "mono"))
    for pid in db.column("SELECT pid FROM process"):
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert "countPrimes" in db.value("SELECT function FROM perf_report LIMIT 1")
    assert db.value("SELECT avg(function = '[unknown]' AND module LIKE 'perf-%') FROM perf_script") < 0.02
