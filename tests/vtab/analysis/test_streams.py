"""perf_branch, perf_stream and perf_stream_diff, on written recordings with real addresses."""
import re
import sqlite3

import pytest

from support import steps
from support.perfabi import Branch, Field
from support.perfevent import BASIC_FIELDS, BranchEntry, Event
from support.programs import run
from support.steps import add_history, add_stack, branch_event, text


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return steps.build(tmp_path_factory.mktemp("steps"))


def histories(binary, counts, cycles=10):
    recording = steps.start(binary, branch_event())
    for history, count in counts.items():
        add_history(recording, binary, history, count, cycles)
    return recording


@pytest.mark.parametrize("order", ["little", "big"])
def test_branch_columns(load, binary, order):
    recording = steps.start(binary, branch_event(), order=order)
    a, b, c = (binary[f"step_{letter}"] for letter in "abc")
    recording.sample(ip=a)
    recording.sample(ip=a, branches=[BranchEntry(b, a, 700, True, 4), BranchEntry(16, c)])
    assert load(recording).rows("SELECT * FROM perf_branch") == [
        (1, 0, b, a, "step_b", "step_a", "steps.c:3", "steps.c:2", 700, 1, "CALL"),
        (1, 1, 16, c, "[unknown]", "step_c", None, "steps.c:4", None, 0, None)]


def test_open_calls_are_a_stack(load, binary):
    event = Event(fields=BASIC_FIELDS | Field.BRANCH_STACK, branch_type=Branch.CALL_STACK | Branch.USER)
    recording = steps.start(binary, event)
    a, b, c = (binary[f"step_{letter}"] for letter in "abc")
    recording.sample(user=[c + 2], branches=[BranchEntry(b, c), BranchEntry(a, b)])
    db = load(recording)
    assert db.value("SELECT stack FROM perf_script") == "step_a;step_b;step_c"
    assert db.rows("SELECT kind, stream, cycles FROM perf_stream") == [("stack", text("abc"), None)]


def test_streams_are_ranked_by_period(load, binary):
    recording = steps.start(binary, branch_event())
    add_history(recording, binary, "ab cd", 3, cycles=10, period=10)
    add_history(recording, binary, "ab cd", 1, cycles=15, period=10)
    add_history(recording, binary, "ef", 1, period=60)
    db = load(recording)
    assert db.rows("SELECT * FROM perf_stream") == [("cycles", 0, 1, "branches", text("ef"), 1, 60, 60.0, None),
                                                    ("cycles", 0, 2, "branches", text("abcd"), 4, 40, 40.0, 22.5)]
    assert db.rows("SELECT hits, hits_pct, cycles FROM perf_stream((SELECT perf_selection(3)))") == [(1, 100.0, 30.0)]


@pytest.mark.parametrize("sources, folded", [("ababc", "abc"), ("abababc", "ababc"), ("aba", "ab"), ("a" * 8, "aaa"),
                                             ("abcd", "abcd"), ("abac", "abac")])
def test_loops_fold_as_in_perf(load, binary, sources, folded):
    def history(newest_first):
        return " ".join(source + "h" for source in reversed(newest_first))

    db = load(histories(binary, {history(sources): 1}))
    assert db.value("SELECT stream FROM perf_stream") == text(history(folded))


def test_a_step_without_a_line_has_its_module_and_offset(load, tmp_path):
    binary = steps.build(tmp_path, flags=())
    recording = steps.start(binary)
    add_stack(recording, binary, "ab")
    a, b = (binary[name] - binary.base - binary.vaddr + binary.offset for name in ("step_a", "step_b"))
    assert load(recording).value("SELECT stream FROM perf_stream") == f"step_a steps+{a:#x};step_b steps+{b + 1:#x}"


def test_top_streams_agree_with_perf_diff(compare, binary, tmp_path):
    """Each stream ends at another address: perf prints only what a stream does not share with its neighbours."""
    db = compare(histories(binary, {"ab cd": 50, "gh ef": 30, "bc": 20}, 7),
                 histories(binary, {"ab cd": 25, "gh ef": 60, "ha": 15}, 9))
    report = run("perf", "diff", "--stream", tmp_path / "old.data", tmp_path / "new.data")
    theirs = {}
    for status, section in zip(["matched", "old_only", "new_only"], re.split(r"^\[ .*", report, flags=re.M)[1:]):
        for block in re.split(r"hot chain (?:pair )?\d+:", section)[1:]:
            lines = re.findall(r"^\s*(\w+ steps.c:\d+)", block, re.M)
            figures = re.findall(r"cycles: (\d+), hits: ([\d.]+)%", block)
            theirs[";".join(reversed(lines))] = status, [(float(cycles), float(hits)) for cycles, hits in figures]
    assert len(theirs) == 4
    ours = db.rows("SELECT stream, status, old_cycles, old_hits_pct, new_cycles, new_hits_pct "
                   "FROM perf_stream_diff('old', 'new')")
    assert {row[0]: (row[1], [side for side in (row[2:4], row[4:]) if side[1]]) for row in ours} == theirs


def test_a_cooler_stream_shows_both_figures(compare, binary):
    db = compare(histories(binary, {"ab": 6, "cd": 3, "ef": 1}), histories(binary, {"gh": 7, "ab": 1, "cd": 2}))
    assert db.rows("SELECT status, stream, old_hits_pct, new_hits_pct, old_cycles, new_cycles "
                   "FROM perf_stream_diff('old', 'new', 1)") == [
        ("matched", text("ab"), 60.0, 10.0, 10.0, 10.0), ("new_only", text("gh"), 0.0, 70.0, None, 10.0)]


def test_matching_by_function_survives_shifted_lines(compare, binary, tmp_path):
    edited = steps.build(tmp_path / "edited", "steps-v2", shift=20)
    edited.base += 1 << 30
    db = compare(histories(binary, {"ab cd": 1}), histories(edited, {"ab cd": 1}))
    assert db.column("SELECT status FROM perf_stream_diff('old', 'new')") == ["old_only", "new_only"]
    assert db.rows("SELECT status, stream FROM perf_stream_diff('old', 'new', 5, 'function')") == [
        ("matched", "step_a;step_b;step_c;step_d")]


def test_streams_match_whatever_the_address_name_and_event_order(compare, tmp_path):
    recordings = []
    for name, order in ("first", 1), ("second", -1):
        binary = steps.build(tmp_path / name, name, flags=())
        binary.base += order << 30
        events = [branch_event(), branch_event("instructions", config=1)]
        recordings.append(steps.start(binary, *events[::order]))
        add_history(recordings[-1], binary, "ab", event=events[0])
        add_history(recordings[-1], binary, "cd", event=events[1])
    assert compare(*recordings).rows(
        "SELECT event, status, old_event_id, new_event_id FROM perf_stream_diff('old', 'new')") == [
        ("cycles", "matched", 0, 1), ("instructions", "matched", 1, 0)]


def test_stacks_are_streams_without_branches(pipeline):
    assert pipeline.rows("SELECT event_id, sum(hits), sum(period) FROM perf_stream GROUP BY 1") == pipeline.rows(
        "SELECT id, samples, total_period FROM perf_event WHERE samples")
    assert pipeline.rows("SELECT DISTINCT kind, cycles FROM perf_stream") == [("stack", None)]
    assert pipeline.rows("SELECT 1 FROM perf_stream GROUP BY event_id, stream HAVING count(*) > 1") == []
    assert set(pipeline.column("SELECT status FROM perf_stream_diff('perf', 'perf', 1000)")) == {"matched"}


@pytest.mark.parametrize("arguments, message", [
    ("'perf'", "lacks its argument 'new'"), ("'perf', 'other'", "no profile is attached as 'other'"),
    ("'perf', NULL", "not the name of a schema"), ("'perf', 'perf', 0", "whole number from 1"),
    ("'perf', 'perf', 5, 'address'", "'line' or 'function'")])
def test_bad_arguments(pipeline, arguments, message):
    with pytest.raises(sqlite3.Error, match=message):
        pipeline.rows(f"SELECT * FROM perf_stream_diff({arguments})")
