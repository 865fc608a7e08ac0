"""perf_trace_json. check_readers.py opens its traces in a real viewer."""
import json
import random
import sqlite3
from collections import Counter, defaultdict
from decimal import Decimal

import pytest


def trace_of(db, rows):
    db.fill("t", "track, name, ts, dur, args", rows)
    return json.loads(db.value("SELECT perf_trace_json(track, name, ts, dur, args) FROM t"), parse_float=Decimal)


def slices(trace):
    """Each is (lane's name, name, ts, dur, args), as a viewer that reads doubles finds them."""
    lanes = {event["tid"]: event["args"]["name"] for event in trace["traceEvents"] if event["name"] == "thread_name"}
    origin = int(trace["otherData"]["origin_ns"])
    found, stacks, clocks = [], defaultdict(list), Counter()
    for event in (event for event in trace["traceEvents"] if event["ph"] != "M"):
        tid, ts = event["tid"], round(float(event["ts"]) * 1000)
        assert ts == event["ts"] * 1000 >= clocks[tid]
        clocks[tid] = ts
        if event["ph"] == "E":
            begun = stacks[tid].pop()
            assert begun[1] == event["name"]
            begun[3] = ts + origin - begun[2]
        else:
            found.append([lanes[tid], event["name"], ts + origin, {"i": None, "B": -1}[event["ph"]], event.get("args")])
            stacks[tid] += found[-1:] * (event["ph"] == "B")
    return list(map(tuple, found))


@pytest.mark.parametrize("seed", range(10))
def test_every_interval_is_kept(db, seed):
    pick = random.Random(seed)
    rows = [(pick.choice("abc"), str(index), pick.randrange(200), pick.choice([None, -1, 0, *range(40)]), None)
            for index in range(150)]
    found = slices(trace_of(db, rows))
    assert Counter((lane[0], *rest) for lane, *rest in found) == Counter(
        (track, name, ts, dur or None, args) for track, name, ts, dur, args in rows)


def test_lanes_are_added_only_for_overlaps_and_are_reused(db):
    times = [(0, 10), (0, 4), (4, 6), (5, 10), (10, 10), (15, 10), (16, 20)]
    found = slices(trace_of(db, [("t", "n", ts, dur, None) for ts, dur in reversed(times)]))
    assert [(lane, ts) for lane, _, ts, *_ in found] == [
        ("t", 0), ("t", 0), ("t", 4), ("t", 10), ("t (2)", 5), ("t (2)", 15), ("t (3)", 16)]


@pytest.mark.parametrize("start", [0, 2 ** 51 - 5000, 1_790_000_000_123_456_789, -10 ** 18])
def test_a_reader_of_doubles_gets_each_nanosecond(db, start):
    rows = [("t", "n", start + step, step, None) for step in range(1, 2000, 7)]
    assert sorted(row[2:] for row in slices(trace_of(db, rows))) == [row[2:] for row in rows]


@pytest.mark.parametrize("given, kept", [
    ('{"a": [1, "é"]}', {"a": [1, "é"]}), ("[1]", {"value": [1]}), (7, {"value": 7}), (None, None), ("", None),
    *((text, {"value": text}) for text in ['{}},{"ph":"X"', "{a:1}", "{}\0}", "plain", '{"a":"\n"}'])])
def test_args_are_json_or_are_quoted(db, given, kept):
    assert slices(trace_of(db, [("t", "n", 1, 2, given)])) == [("t", "n", 1, 2, kept)]


def test_text_stays_text(db):
    text = '"},\\\n\0%s é'
    assert slices(trace_of(db, [(text, text, 1, 2, None), (None, None, 3, 4, None), (5, "", 6, 7, None)])) == [
        (text, text, 1, 2, None), ("[unknown]", "[unknown]", 3, 4, None), ("5", "", 6, 7, None)]
    trace = json.loads(db.value("SELECT perf_trace_json('', CAST(x'61ff' AS TEXT), 0, 1)"), parse_float=Decimal)
    assert slices(trace) == [("", "a\ufffd", 0, 1, None)]


def test_no_rows_give_an_empty_trace(db):
    assert slices(trace_of(db, [])) == []


@pytest.mark.parametrize("rows, message", [
    ([("t", "n", None, 1, None)], "got the ts NULL"), ([("t", "n", 1.5, 1, None)], "got the ts 1.5"),
    ([("t", "n", 1, -2, None)], "got the dur -2"), ([("t", "n", 1, "long", None)], "got the dur long"),
    ([("t", "n", 2 ** 62, 2 ** 62, None)], "end within 64 bits"),
    ([("t", b"n", 1, 1, None)], "argument 2 .* is a blob"),
    ([("t", "n", ts, 1, None) for ts in (-2 ** 62, 2 ** 62)], "span more than 63 bits")])
def test_bad_rows(db, rows, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        trace_of(db, rows)


@pytest.mark.parametrize("count", [100, 10000])
def test_the_length_limit_is_named(db, count):
    db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 5000)
    with pytest.raises(sqlite3.OperationalError, match="larger than 5000 bytes.*select fewer"):
        trace_of(db, [("t", "n", ts, 1, None) for ts in range(count)])


def test_bad_json_does_not_end_the_callers_transaction(db):
    db.execute("BEGIN")
    db.execute("CREATE TABLE kept AS SELECT perf_trace_json('t', 'n', 1, 2, '{') AS trace")
    assert db.in_transaction
    assert slices(json.loads(db.value("SELECT trace FROM kept"), parse_float=Decimal)) == [
        ("t", "n", 1, 2, {"value": "{"})]
