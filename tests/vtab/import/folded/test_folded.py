"""Folded stacks: what a line means, which files are taken for them, and what bad lines give."""
import os
import random
import sqlite3
import threading
from fractions import Fraction

import pytest

from support.external import SAMPLES

ROWS = "SELECT stack, period FROM perf_script ORDER BY sample_id"
HEAD_SIZE = 4 << 20


@pytest.mark.parametrize("text", [
    b"main;a b 3\nmain 4\n", b"main;a b 3\nmain 4", b"\xef\xbb\xbfmain;a b 3\r\nmain 4\r\n",
    b"# rate: 99\n\n  main;a b   3  \n \t\n#main;gone 9\nmain\t4\n", b"main;a b; 3.0\nmain +0.4e1\n",
    pytest.param(b"# a comment 1\n" * 20000 + b"main;a b 3\nmain 4\n", id="long comments")])
def test_spellings(load, text, either_source):
    db = load(text)
    assert db.rows(ROWS) == [("main;a b", 3), ("main", 4)]
    assert db.rows("SELECT event, unit, type, config, total_period FROM perf_event") == [
        ("samples", "count", None, None, 7)]
    assert db.rows("SELECT DISTINCT ts, cpu, pid, tid, comm FROM perf_script") == [(None,) * 5]
    assert db.rows("SELECT * FROM perf_health") == []


def test_marks_and_missing_names(load, either_source):
    db = load(b"a;run_[j] 1\na;read 2\na;read;read_[k] 4\na;[unknown] 8\na;[unknown]_[k] 16\n 32\n")
    assert db.rows("SELECT function, module, stack FROM perf_script ORDER BY period") == [
        ("run", "[jit]", "a;run"), ("read", "[unknown]", "a;read"), ("read", "[kernel.kallsyms]", "a;read;read_[k]"),
        ("[unknown]", "[unknown]", "a;[unknown]"), ("[unknown]", "[unknown]", "a;[unknown]_[k]"), (None, None, None)]
    assert db.column("SELECT period FROM perf_script WHERE cpu_mode = 'kernel'") == [4, 16]


@pytest.mark.parametrize("name", ["sched-pipeline.data", "sched-stacks.data"])
def test_perfsqls_own_stacks_read_back(bundled, load, name):
    stacks = "SELECT stack, stack_hash, count(*) FROM perf_script WHERE stack NOT NULL GROUP BY 1"
    expected = bundled(name).rows(stacks)
    db = load("".join(f"{stack} {count}\n" for stack, _, count in expected).encode())
    assert db.rows(stacks.replace("count(*)", "sum(period)")) == expected


def test_a_blank_name_is_unknown(load):
    assert load(b"a;b;  1\na;;b 2\n").rows(ROWS) == [("a;b;[unknown]", 1), ("a;[unknown];b", 2)]


def test_two_weights(load):
    db = load(b"main;worker 2 30 40\nmain 0 5\n")
    assert db.rows("SELECT event, stack, period FROM perf_script") == [
        ("old", "main;worker 2", 30), ("new", "main;worker 2", 40), ("old", "main", 0), ("new", "main", 5)]


def test_names_may_end_in_numbers(load):
    db = load(b"main;worker 1 30\nmain;worker 2 40\nmain 5\n")
    assert db.rows(ROWS) == [("main;worker 1", 30), ("main;worker 2", 40), ("main", 5)]
    assert "line 3 has one" in db.value("SELECT advice FROM perf_health WHERE topic = 'weights'")


def test_fractions_keep_their_sum(load):
    weights = [f"{random.Random(seed).uniform(0, 3):.3f}" for seed in range(500)]
    db = load("".join(f"main;f{i} {weight}\n" for i, weight in enumerate(weights)).encode())
    periods = [period for _, period in db.rows(ROWS)]
    assert abs(sum(periods) - sum(map(Fraction, weights))) <= Fraction(1, 2)
    assert all(abs(period - Fraction(weight)) < 1 for period, weight in zip(periods, weights, strict=True))
    assert "smaller unit" in db.value("SELECT advice FROM perf_health")


def test_large_weights_are_exact(load):
    assert load(b"a;b 9223372036854775807\n").rows(ROWS) == [("a;b", 2**63 - 1)]


@pytest.mark.parametrize("line, cause", [
    (b"main;b", "does not end in a space and a weight"), (b"main;b 1,234", "does not end in a space and a weight"),
    (b"main;b nan", "does not end in"), (b"main;b -3", "negative; to compare two profiles"),
    (b"main;b 1e19", r"2\^63"), (b"main;\0 3", "NUL"), (b"main;b 1\rmain;c 2", "carriage return")])
def test_a_bad_line(load, line, cause):
    text = b"# first\nmain;a 1\n" + line + b"\nmain;c 2\n"
    with pytest.raises(sqlite3.OperationalError, match=f"line 3 of .*{cause}.*salvage=1"):
        load(text)
    db = load(text, salvage=1)
    assert db.rows(ROWS) == [("main;a", 1), ("main;c", 2)]
    assert "line 3" in db.value("SELECT advice FROM perf_health WHERE topic = 'truncated'")


@pytest.mark.parametrize("text", [b"main 5\nwork 6\n", b"f(int, int) 5\nmain (app.py:3) 6\n", b"a;b 11"])
def test_short_stacks_are_recognized(load, text):
    assert load(text).value("SELECT total_period FROM perf_event") == 11


@pytest.mark.parametrize("text", [
    b"The answer is 42\n", b"name,count\nmain,5\n", b"main, 5\nwork, 6\n", b"name;count\nmain;5\n", b"a; b; 5\n",
    b"main\t5\nwork\t6\n", b"1 2\n3 4\n", b"port: 80\nworkers: 4\n", b"x = 3\n", b"# only a comment 1\n",
    b"2024-01-01 12:00:01 served 200\n", b'{"a": "b;c", "d": 1}\n', b"SELECT 1;\nSELECT 2;SELECT 3\nFROM t;\n",
    b"Title\n\nChapter 1\nIt was late; all slept.\n", b"a;b\x01\x02 3\n"])
def test_other_text_is_refused(load, text):
    with pytest.raises(sqlite3.OperationalError, match="not a perf.data file.*perf script, folded stacks, a pprof"):
        load(text)


def test_utf16_is_named(load):
    with pytest.raises(sqlite3.OperationalError, match="UTF-16"):
        load("main;work 12\n".encode("utf-16"))


def test_a_first_line_longer_than_the_head_on_a_stream(db, tmp_path):
    stack = ";".join(["f" * 1000] * (HEAD_SIZE // 1000 + 9))
    os.mkfifo(tmp_path / "fifo")
    writer = threading.Thread(target=(tmp_path / "fifo").write_text, args=[f"{stack} 3\nmain 4\n"])
    writer.start()
    assert db.attach(tmp_path / "fifo") == 2
    writer.join()
    assert db.rows(ROWS) == [(stack, 3), ("main", 4)]


def test_a_diff_has_no_measure_of_noise(db, tmp_path):
    for schema, text in ("old", "main;a 10\nmain;b 30\n"), ("new", "main;a 25\nmain;b 30\n"):
        (tmp_path / schema).write_text(text)
        db.attach(tmp_path / schema, schema)
    db.execute("ATTACH ? AS kept", [str(db.save(tmp_path / "kept.db", "new"))])
    db.attach(f"{tmp_path / 'kept.db'}\n{tmp_path / 'old'}", "merged", merge=1)
    for new, changes in ("new", [15, 0, 0]), ("kept", [15, 0, 0]), ("merged", [25, 30, 0]):
        assert db.rows("SELECT delta_period, z_period, z_pct FROM perf_diff('old', ?) ORDER BY function", new) == [
            (change, None, None) for change in changes]


@pytest.mark.parametrize("text", [
    lambda size: "".join(f"main;f{i % 7};g{i} {i}\n" for i in range(size)),
    lambda size: "".join(f"main;f{i} 1 2\n" for i in range(size)),
    lambda size: ";".join(f"f{i}" for i in range(size)) + " 1\n"], ids=["wide", "two weights", "deep"])
def test_work_grows_with_the_file(meter, tmp_path, text):
    assert meter.excess_of_attaching(tmp_path, text(2000).encode(), text(20000).encode()) == []


@SAMPLES.each_of_kind("folded")
def test_files_of_other_tools(serve, entry):
    db, expected = serve(SAMPLES.path(entry["file"])), entry["expected"]
    *before, (event, total) = db.rows("SELECT event, total_period FROM perf_event")
    assert (total, dict(before).get("old")) == (expected["total"], expected.get("total_before"))
    assert db.rows("SELECT count(*), count(DISTINCT callsite_id), max(depth) + 1 FROM perf_script s JOIN "
                   "stack_profile_callsite c ON c.id = callsite_id WHERE event = ?", event) == [
        (expected["lines"], expected["stacks"], expected["max_depth"])]
    marks = {"[kernel.kallsyms]": "_[k]", "[jit]": "_[j]", "[unknown]": ""}
    found = {function + marks[module]: period for function, module, period in db.rows(
        "SELECT function, module, self_period FROM perf_report WHERE event = ?", event)}
    assert [[name, found[name]] for name, _ in expected["top_self"]] == expected["top_self"]
