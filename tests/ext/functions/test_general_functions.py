"""The functions that need no INCLUDE, and time.conversion, against Python's own answers."""
import contextlib
import datetime
import math
import random
import re
import sqlite3
import statistics
import struct
import threading

import pytest

from support.database import EXTENSION, Database, shell
from support.perfabi import CLOCK_MONOTONIC, Flag
from support.perfdata import Recording
from support.perfevent import BASIC_FLAGS, Event
from support.perffile import file_bytes
from support.programs import run
from support.saved import TO_FORMAT_1, edited

CLOCK_REALTIME, CLOCK_BOOTTIME = 0, 7
WALL = int(datetime.datetime(2024, 3, 9, 17, 5, 2, tzinfo=datetime.timezone.utc).timestamp()) * 10**9
IN_TURN = "OVER (ORDER BY rowid ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)"
ALL_CLOCKS = "SELECT to_monotonic(625), to_realtime(625), abs_time_str(625)"


def fill(db, rows):
    db.fill("t", "a, b", rows)


@pytest.mark.parametrize("call, expected", [
    ("'abc' REGEXP 'b'", 1), ("regexp('^b', 'abc')", 0), ("regexp('', '')", 1), (r"regexp('^\d+$', 12)", 1),
    ("regexp('B', 'abc', 'i')", 1), ("regexp('B', 'abc', 'ic')", 0), ("regexp('B', 'abc', 'ci')", 1),
    ("regexp('B', 'abc', '')", 0), ("regexp('É', 'é', 'i')", 1), ("regexp('^.$', 'é')", 1), (r"regexp('\w', 'é')", 0),
    ("regexp('a$', 'a' || char(10))", 0), ("regexp('b', 'a' || char(0) || 'b')", 1),
    ("regexp(NULL, 'a')", None), ("regexp('a', NULL)", None), ("regexp('a', 'a', NULL)", None),
    (r"regexp_extract('worker-12', '-(\d+)')", "12"), (r"regexp_extract('worker-12', '-\d+')", "-12"),
    ("regexp_extract('ac', 'a(b*)c')", "ac"), ("regexp_extract('ac', 'a(b)?c')", "ac"),
    ("regexp_extract('<a><b>', '(?:<)(.+?)>')", "a"), ("regexp_extract('a', 'b')", None),
    ("regexp_extract('a', 'b*')", ""), ("regexp_extract(NULL, 'a')", None),
    ("regexp_extract(CAST(x'61ff62' AS TEXT), 'a(.)b')", "\ufffd"),
    ("regexp_replace_simple('aé', '', '-')", "-a-é-"), ("regexp_replace_simple('aaa', '^a', '')", "aa"),
    ("regexp_replace_simple('a', 'a', '')", ""), (r"regexp_replace_simple('ab', '(a)', '$1\1')", r"$1\1b"),
    ("regexp_replace_simple('a', 'a', NULL)", None),
    ("str_split(NULL, ',', 0)", None), ("str_split(12, '1', 0)", None),
    ("hash()", 0xcbf29ce484222325 - 2**64), ("hash('foo', 'bar')", 0x85944171f73967e8 - 2**64),
    ("demangle('_Znwm')", "operator new(unsigned long)"), ("demangle('_ZNK1a1bEPKc')", "a::b(char const*) const"),
    ("demangle('_RNvC5crate3run')", "crate::run"), ("demangle('_D3app3runFiZv')", "app.run"),
    ("demangle('main')", None), ("demangle('i')", None), ("demangle('_')", None), ("demangle('')", None),
    ("demangle('_Z3')", None), ("demangle(NULL)", None),
    ("to_timecode(3723004005006)", "01:02:03 004 005 006"), ("to_timecode(0)", "00:00:00 000 000 000"),
    ("to_timecode(100 * 3600000000000)", "100:00:00 000 000 000"), ("to_timecode(-1)", "-00:00:00 000 000 001"),
    ("to_timecode(-9223372036854775808)", "-2562047:47:16 854 775 808"),
    ("to_timecode(NULL)", None), ("to_monotonic(NULL)", None), ("to_realtime(NULL)", None),
    ("abs_time_str(NULL)", None), ("percentile(NULL, 50)", None), ("percentile(1, 50) WHERE 0", None),
    ("value_at_max_ts(1, 2) WHERE 0", None), ("value_at_max_ts(NULL, 2)", None),
    (f"internal_layout(NULL, 1) {IN_TURN} FROM t", None)])
def test_results(db, call, expected):
    fill(db, [(1, 1)])
    assert db.value(f"SELECT {call}") == expected


@pytest.mark.parametrize("call, message", [
    ("regexp('(', 'a')", "wrong at byte 1: missing closing"), ("regexp('a', 'a', 'x')", "unknown flag"),
    (r"regexp('\C', 'é')", "is wrong"), ("regexp(CAST(x'ff28' AS TEXT), '')", "'\ufffd[(]' is wrong"),
    ("regexp(printf('%.*c', 100000, '('), '')", "too deeply nested"),
    ("regexp_extract('x', '(a)(b)')", "more than one group"),
    ("regexp('(a+)+$', printf('%.*c!', 100, 'a'))", "too costly"),
    (r"regexp('\w*[!?]', printf('%.*c', 1000000, 'a'))", "too costly"),
    ("regexp('^(a|b)*$', printf('%.*c', 5000000, 'a'))", "too costly"),
    ("str_split('a', '', 0)", "separator"), ("str_split('a', NULL, 0)", "separator"),
    ("str_split('a', 1, 0)", "separator"), ("str_split('a', ',', -1)", "from 0"),
    ("str_split('a', ',', 1.0)", "not an integer"), ("str_split('a', ',', NULL)", "not an integer"),
    ("hash(NULL)", "argument 1"), ("hash(1, 1.0)", "argument 2"), ("hash(x'00')", "neither"),
    ("demangle(1)", "not text"), ("to_timecode(1.0)", "not an integer"), ("to_realtime('1')", "not an integer"),
    ("to_monotonic(1)", "no profile"), ("value_at_max_ts(1, 'a')", "not a number"),
    ("value_at_max_ts(1)", "wrong number of arguments"), ("percentile(1, 101)", "(?i)percentile"),
    ("percentile('1', 50)", "percentile"), ("percentile(1e999, 50)", "percentile"),
    ("percentile(a, a) FROM t", "percentile"),
    (f"internal_layout(-a, 1) {IN_TURN} FROM t", "after a later one"),
    (f"internal_layout(a, -2) {IN_TURN} FROM t", "-1 for no end"), ("internal_layout(a, b) FROM t", "in turn"),
    *[(f"internal_layout(a, b) OVER ({window}) FROM t", "in turn") for window in [
        "", "ORDER BY b", "ORDER BY a ROWS 1 PRECEDING", "ORDER BY a ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING",
        "ORDER BY a ROWS BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING"]]])
def test_errors(db, call, message):
    fill(db, [(1, 1), (2, 1), (3, 1)])
    with pytest.raises(sqlite3.Error, match=message):
        db.rows(f"SELECT {call}")


def test_patterns_agree_with_python(db):
    rng = random.Random(1)
    atoms = ["a", "b", ".", "é", r"\d", r"\w", "[ab]", "(?:a|b1)"]
    for _ in range(300):
        pattern = "".join(rng.choice(atoms) + rng.choice(["", "", "+", "+?", "{2}"]) for _ in range(rng.randint(1, 3)))
        fill(db, [("".join(rng.choices("ab1é ", k=rng.randint(0, 12))), None) for _ in range(4)])
        for text, *results in db.rows("SELECT a, a REGEXP ?1, regexp_extract(a, ?1), "
                                      "regexp_replace_simple(a, ?1, '<>') FROM t", pattern):
            match = re.search(pattern, text, re.ASCII)
            assert results == [bool(match), match and match[0], re.sub(pattern, "<>", text, flags=re.ASCII)]


def test_patterns_and_flags_may_differ_by_row(db):
    fill(db, [("A", "i"), ("A", "c"), ("b", "i"), ("a", "c")])
    assert db.rows("SELECT regexp('A', 'a', b), regexp(a, 'a', b) FROM t") == [(1, 1), (0, 0), (1, 0), (0, 1)]


def test_a_long_text_is_no_burden(db):
    assert db.value("SELECT regexp_replace_simple(?, 'é', 'e')", "aé" * 300000) == "ae" * 300000


def test_a_replacement_keeps_to_the_length_limit(db):
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 10000)
    with pytest.raises(sqlite3.DataError, match="too big"):
        db.value("SELECT regexp_replace_simple(?1, '', ?1)", "a" * 9000)


def test_a_search_sees_an_interrupt(db):
    db.create_function("interrupt", 1, lambda text: db.interrupt() or text)
    with pytest.raises(sqlite3.Error, match="interrupted"):
        db.value("SELECT regexp('(a+)+$', interrupt(?))", "a" * 100 + "!")


def test_without_the_library(db, monkeypatch):
    monkeypatch.setenv("PERFSQL_PCRE2", "libz.so.1")
    with pytest.raises(sqlite3.Error, match="install libpcre2-8-0"):
        db.value("SELECT regexp('a', 'a')")


def test_deep_names_and_patterns_on_a_small_stack():
    results = []

    def work():
        with contextlib.closing(Database()) as db:
            results.extend(db.execute("SELECT demangle(?), regexp(?, 'a'), regexp(?, 'a')", [
                "_Z1f" + "P" * 900 + "i", *["(" * depth + "a" + ")" * depth for depth in (49, 240)]]))

    usual = threading.stack_size(128 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    assert results == [("f(int" + "*" * 900 + ")", 1, 1)]


def test_demangle_agrees_with_binutils(db):
    names = ["_ZN3art6Thread14CreateCallbackEPv", "_ZNSt6vectorIiSaIiEE9push_backERKi", "_Z3maxIiET_S0_S0_",
             "_ZTV4Base", "_Z3fooi.cold"]
    assert [db.value("SELECT demangle(?)", name) for name in names] == run("c++filt", *names).splitlines()


def test_str_split(db):
    rng = random.Random(2)
    for _ in range(500):
        text, separator = ("".join(rng.choices("a,é", k=rng.randint(*sizes))) for sizes in [(0, 9), (1, 2)])
        fields = [*text.split(separator), None, None]
        assert [db.value("SELECT str_split(?, ?, ?)", text, separator, n) for n in range(len(fields))] == fields


def test_hash(db):
    expected = 0xcbf29ce484222325
    for byte in struct.pack("<q", -2) + "é\0x".encode() + struct.pack("<q", 1 << 40):
        expected = (expected ^ byte) * 0x100000001b3 % 2**64
    assert db.value("SELECT hash(-2, ?, 1 << 40)", "é\0x") % 2**64 == expected


@pytest.mark.parametrize("count", [2, 7, 1000])
def test_percentile(db, count):
    rng = random.Random(count)
    values = [rng.choice([rng.randint(-50, 50), rng.uniform(-1e6, 1e6)]) for _ in range(count)]
    fill(db, [(value, None) for value in [None, *values]])
    expected = [min(values), *statistics.quantiles(values, n=40, method="inclusive"), max(values)]
    assert [db.value("SELECT percentile(a, ?) FROM t", step * 2.5) for step in range(41)] == pytest.approx(expected)
    assert db.value("SELECT typeof(percentile(1, 50))") == "real"


def test_last_non_null(db):
    values = random.Random(3).choices([None, None, None, None, 1, 2.5, "a", "", b"b"], k=100)
    fill(db, [(value, None) for value in values])
    for before, after in (1000, 0), (0, 0), (2, 0), (1, 3), (4, -2), (-1, 2):
        frame = (f"{abs(before)} {'PRECEDING' if before >= 0 else 'FOLLOWING'} AND "
                 f"{abs(after)} {'FOLLOWING' if after >= 0 else 'PRECEDING'}")
        frames = [values[max(row - before, 0):max(row + after + 1, 0)] for row in range(100)]
        assert db.column(f"SELECT last_non_null(a) OVER (ORDER BY rowid ROWS BETWEEN {frame}) FROM t") == [
            next((value for value in reversed(rows) if value is not None), None) for rows in frames]


def test_value_at_max_ts(db):
    fill(db, [(-5, 1.5), (2**62 + 1, 7), (2**62 + 1, 2**62 + 1), (2**62, 9), (None, 3)])
    assert db.rows("SELECT value_at_max_ts(a, b), value_at_max_ts(-a, b) FROM t") == [(2**62 + 1, 1.5)]


def test_internal_layout(db):
    rng = random.Random(4)
    spans = [(ts, rng.choice([-1, 0, 0, *range(40)])) for ts in sorted(rng.choices(range(-100, 200), k=600))]
    ends, lanes = {}, []
    for ts, dur in spans:
        lanes.append(next(lane for lane in range(600) if ends.get(lane, ts) <= ts))
        ends[lanes[-1]] = math.inf if dur == -1 else ts + dur
    fill(db, spans)
    assert db.column(f"SELECT internal_layout(a, b) {IN_TURN} FROM t") == lanes


def write_recording(path, clock, wall=None):
    recording = Recording(Event() if clock is None else Event(flags=BASIC_FLAGS | Flag.USE_CLOCKID, clockid=clock))
    if wall:
        recording.clock_data(wall, 500, clock)
    recording.describe(hostname=path.name)
    recording.sample([0x1000])
    path.write_bytes(file_bytes(recording))
    return path


@pytest.mark.parametrize("clock, wall, expected", [
    (CLOCK_MONOTONIC, WALL, (625, WALL + 125, "2024-03-09T17:05:02.000000125")),
    (CLOCK_BOOTTIME, WALL, (None, WALL + 125, "2024-03-09T17:05:02.000000125")),
    (CLOCK_MONOTONIC, None, (625, None, None)), (None, None, (None, None, None)),
    (CLOCK_REALTIME, None, (None, 625, "1970-01-01T00:00:00.000000625"))])
def test_clocks(connect, tmp_path, clock, wall, expected):
    db, plain, served, old = (connect() for _ in range(4))
    db.attach(write_recording(tmp_path / "perf.data", clock, wall))
    saved = db.save(tmp_path / "saved.db")
    plain.attach(saved)
    served.attach(saved, readonly=1)
    old.attach(edited(saved, tmp_path / "old.db", TO_FORMAT_1))
    assert db.rows(ALL_CLOCKS) == plain.rows(ALL_CLOCKS) == served.rows(ALL_CLOCKS) == [expected]
    assert old.rows(ALL_CLOCKS) == [(expected[0], None, None) if wall else expected]


def test_clocks_of_two_profiles(db, connect, tmp_path):
    for schema, wall in ("a", WALL), ("b", 499):
        db.attach(write_recording(tmp_path / f"{schema}.data", CLOCK_MONOTONIC, wall), schema)
    assert db.rows("SELECT to_realtime(500, 'a'), to_realtime(500, 'b'), abs_time_str(0, 'b')") == [
        (WALL, 499, "1969-12-31T23:59:59.999999999")]
    for call, message in ("to_realtime(0)", "several profiles"), ("to_realtime(0x7fffffffffffffff, 'a')", "64 bits"):
        with pytest.raises(sqlite3.Error, match=message):
            db.value(f"SELECT {call}")

    merged, plain = connect(), connect()
    merged.attach(tmp_path / "?.data", merge=1)
    plain.attach(merged.save(tmp_path / "merged.db"))
    for database in merged, plain:
        with pytest.raises(sqlite3.Error, match="unrelated runs"):
            database.value("SELECT to_realtime(0)")


@pytest.mark.parametrize("name, count", [("regexp", 2), ("regexp", 3), ("hash", 1), ("percentile", 2), ("demangle", 1),
                                         ("last_non_null", 1), ("value_at_max_ts", 2), ("to_realtime", 1)])
def test_a_users_own_function_wins(db, name, count):
    query = f'SELECT "{name}"({", ".join("1" * count)})'
    with contextlib.closing(sqlite3.connect(":memory:")) as own:
        is_built_in = own.execute("SELECT 1 FROM pragma_function_list WHERE name = ?", [name]).fetchall()
        own.create_function(name, count, lambda *arguments: "mine")
        own.enable_load_extension(True)
        own.load_extension(str(EXTENSION))
        assert own.execute(query).fetchall() == [("mine",)]
        assert own.execute("SELECT hash('a', 'b') = hash('ab', '')").fetchall() == [(1,)]
    if not is_built_in:
        parameters = ", ".join(f"x{index} LONG" for index in range(count))
        assert db.perfetto(f"CREATE PERFETTO FUNCTION {name}({parameters}) RETURNS LONG AS SELECT $x0 + 41;"
                           + query) == [(42,)]


def test_the_shell_keeps_its_regexp():
    assert shell("SELECT 'a' REGEXP 'a', regexp('A', 'a', 'i')").split() == ["1|1"]
    with pytest.raises(AssertionError, match="unmatched"):
        shell("SELECT 'a' REGEXP '(a'")


@pytest.mark.parametrize("unit, name", [("us", "microseconds"), ("ms", "milliseconds"), ("s", "seconds"),
                                        ("min", "minutes"), ("hours", "hours"), ("days", "days"), ("ns", None)])
def test_time_conversion(db, unit, name):
    size = datetime.timedelta(**{name: 1}) // datetime.timedelta(microseconds=1) * 1000 if name else 1
    assert db.perfetto(f"""INCLUDE PERFETTO MODULE time.conversion;
        SELECT time_from_{unit}(3), time_to_{unit}({4 * size - 1}), time_to_{unit}({1 - 4 * size}),
          time_from_{unit}(NULL), time_to_{unit}(NULL)""") == [(3 * size, 3, -3, None, None)]
