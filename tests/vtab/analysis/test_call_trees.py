"""perf_callees and perf_callers equal a count of every sample's path, perf_report and perf report -g."""
import json
import random
import re
import sqlite3
from collections import Counter, defaultdict

import pytest

from support import RECORDINGS, steps
from support.binaries import functions, library
from support.perfdata import Recording
from support.perfevent import Event
from support.programs import require, run

TREES = ["perf_callees", "perf_callers"]
# A selection, the samples in it, and their weights.
SELECTIONS = [("", "1", "period"), (", (SELECT perf_selection(7))", "sample_id = 7", "period"),
              (", (SELECT perf_selection(id, id / 4.0) FROM perf_sample WHERE id % 3)", "sample_id % 3",
               "sample_id / 4.0")]


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return steps.build(tmp_path_factory.mktemp("steps"))


def by_brute_force(db, table, function, where, weight):
    """{(event, path): [samples, period, self samples, self period]}, and each event's period."""
    stacks, nodes, whole = defaultdict(list), defaultdict(lambda: [0, 0, 0, 0]), Counter()
    for callsite, *step in db.rows("SELECT callsite_id, coalesce(function, '[unknown]'), module FROM perf_frame "
                                   "WHERE callsite_id IN (SELECT callsite_id FROM perf_sample) ORDER BY depth"):
        stacks[callsite].append(tuple(step))
    for event, callsite, period in db.rows(f"SELECT event_id, callsite_id, {weight} FROM perf_script WHERE {where}"):
        whole[event] += period
        path = (stacks[callsite] or [("[unknown]", "[unknown]")])[::1 if table == "perf_callees" else -1]
        while function and path and path[0][0] != function:
            path = path[1:]
        for size in range(1, len(path) + 1):
            node, is_end = nodes[event, tuple(path[:size])], size == len(path)
            node[:] = node[0] + 1, node[1] + period, node[2] + is_end, node[3] + is_end * period
    return nodes, whole


def check(db, table, function, selection=SELECTIONS[0]):
    expected, whole = by_brute_force(db, table, function, *selection[1:])
    found, open_nodes, last_period = {}, [], {}
    for number, (event, node, parent, depth, name, module, tree, pct, *figures) in enumerate(db.rows(
            "SELECT event_id, id, parent_id, depth, function, module, tree, pct, samples, period, self_samples, "
            f"self_period FROM {table}(?{selection[0]})", function)):
        open_nodes[depth:] = [(node, (name, module))]
        assert (node, parent) == (number, open_nodes[-2][0] if depth else None)
        assert tree == ("  " * depth if depth <= 64 else f"{'  ' * 64}[{depth}] ") + name
        assert figures[1] <= last_period.get((event, parent), figures[1])
        assert pct == pytest.approx(100 * figures[1] / whole[event])
        last_period[event, parent] = figures[1]
        assert found.setdefault((event, tuple(step for _, step in open_nodes)), figures) is figures
    assert found == expected


@pytest.mark.parametrize("table", TREES)
def test_random_recursive_stacks(load, binary, table, either_source):
    rng, events = random.Random(16), [Event("cycles"), Event("instructions", config=1)]
    recording = steps.start(binary, *events)
    for _ in range(300):
        steps.add_stack(recording, binary, rng.choices("abcd", k=rng.randint(1, 7)), period=rng.randint(1, 99),
                        event=rng.choice(events))
    recording.sample(user=[16, binary["step_a"] + 1], period=5)
    db = load(recording)
    for function in None, "step_a", "step_c":
        for selection in SELECTIONS:
            check(db, table, function, selection)


@pytest.mark.parametrize("table", TREES)
@pytest.mark.parametrize("inlines", [0, 1])
def test_a_real_recording(bundled, table, inlines, either_source):
    db = bundled("sched-pipeline.data", inlines=inlines)
    for function in None, "worker_main":
        check(db, table, function)


@pytest.mark.parametrize("name", ["sched-pipeline.data", "switch-counters.data"])
def test_the_figures_are_those_of_perf_report(bundled, name):
    db = bundled(name)
    leaves = sorted(db.rows("SELECT event_id, function, module, self_samples, self_period "
                            "FROM perf_report_by('function,module') WHERE self_samples"))
    assert sorted(db.rows("SELECT event_id, function, module, samples, period FROM perf_callers "
                          "WHERE depth = 0")) == leaves
    assert db.rows("SELECT event_id, function, module, sum(self_samples), sum(self_period) FROM perf_callees "
                   "WHERE self_samples GROUP BY 1, 2, 3") == leaves
    for table in TREES:
        pairs = db.rows(f"SELECT total_samples, total_period, samples, period FROM (SELECT * FROM perf_report "
                        f"WHERE symbol NOT NULL LIMIT 20) r LEFT JOIN {table}(r.symbol) t "
                        "ON t.event_id = r.event_id AND depth = 0")
        assert pairs and all(row[:2] == row[2:] for row in pairs)


def test_callers_equal_perf_report(load, binary, tmp_path):
    require("perf")
    rng, recording = random.Random(2), steps.start(binary)
    for _ in range(200):
        steps.add_stack(recording, binary, rng.choices("abc", k=rng.randint(2, 5)), period=10)
    db = load(recording)
    text = run("perf", "report", "-i", tmp_path / "perf0.data", "--stdio", "--no-children", "--sort", "sym",
               "-g", "folded,0,callee,function,count")
    assert {path: int(count) for count, path in re.findall(r"^(\d+) (step_\S+)$", text, re.M)} == dict(db.rows("""
        WITH paths AS (SELECT id, function AS path, self_samples FROM perf_callers WHERE depth = 0 UNION ALL
          SELECT c.id, path || ';' || function, c.self_samples FROM paths p JOIN perf_callers c ON parent_id = p.id)
        SELECT path, self_samples FROM paths WHERE self_samples"""))


def test_a_stack_8000_deep(load, binary):
    recording = steps.start(binary)
    steps.add_stack(recording, binary, "a" + "b" * 7998 + "c", 3)
    db = load(recording)
    for tree, nodes, last in [("perf_callees", 8000, "c"), ("perf_callers", 8000, "a"),
                              ("perf_callees('step_b')", 7999, "c"), ("perf_callers('step_b')", 7999, "a")]:
        assert db.rows(f"SELECT count(*), min(samples), max(samples) FROM {tree}") == [(nodes, 3, 3)]
        assert db.column(f"SELECT tree FROM {tree} WHERE self_samples") == [f"{' ' * 128}[{nodes - 1}] step_{last}"]


def test_what_a_name_matches(load, tmp_path, either_source):
    names = ["f", "f.part.0", "f.isra.0.cold", "f.llvm.123", "f.part", "f.1", "fold", "_Z3addi", "_Z3addi.cold",
             "_Z3addd", "_ZN3app3run17h0123456789abcdefE.llvm.42", "g(int) [clone .cold]"]
    binary, recording = library(tmp_path / "app", functions(*names)), Recording()
    binary.map(recording)
    for index, name in enumerate(names):
        recording.sample(user=[binary[name]], period=1 << index)
    db = load(recording)
    for argument, root, bits in [("f", "f", 0b1111), ("f.part.0", "f.part.0", 0b10), ("add", "add", 0b111 << 7),
                                 ("_Z3addi", "add", 0b11 << 7), ("app::run", "app::run", 1 << 10),
                                 ("_ZN3app3run17h0123456789abcdefE", "app::run", 1 << 10),
                                 ("g(int)", names[11], 1 << 11)]:
        for table in TREES:
            assert db.rows(f"SELECT function, module, period FROM {table}(?)", argument) == [(root, "app", bits)]
    assert db.rows("SELECT * FROM perf_callees('[unknown]')") == []
    assert db.rows("SELECT * FROM perf_callers('add', (SELECT perf_selection(0)))") == []
    for argument, message in [("flod", "no function 'flod' in the profile; perf_report"), ("", "no function ''"),
                              ("foldd", "closest names are 'fold'"), ("Run", "closest names are 'app::run'"),
                              (b"x", "is not text")]:
        with pytest.raises(sqlite3.Error, match=message):
            db.rows("SELECT * FROM perf_callees(?)", argument)


def test_the_innermost_frame_in_my_module_while_threads_wait_for_a_lock(pipeline):
    """The cookbook's query and the tree both agree with a walk of each sleep's stack."""
    cookbook = (RECORDINGS.parents[1] / "docs/cookbook.md").read_text()
    expected = Counter()
    mine = set(re.findall(r"^\w[^(\n]*?(\w+)\(", (RECORDINGS / "pipeline.c").read_text(), re.M))
    for stack, dur in pipeline.rows("SELECT stack, dur FROM thread_state JOIN perf_script USING (sample_id) "
                                    "WHERE state = 'S' AND dur > 0"):
        if "futex_wait" in (names := stack.replace("_[k]", "").split(";")):
            expected[[None, *(name for name in names if name in mine)][-1]] += dur
    assert set(expected) - {None}
    assert dict(pipeline.rows(re.search(r"WITH waits AS [^;]*", cookbook)[0])) == pytest.approx(
        {name: dur / 1e6 for name, dur in expected.items()}, abs=0.051)
    assert dict(pipeline.rows("""
        WITH t AS (SELECT * FROM perf_callers('futex_wait', (SELECT perf_selection(sample_id, dur) FROM thread_state
                   WHERE state = 'S' AND dur > 0 AND sample_id NOT NULL))),
        mine AS (SELECT value FROM json_each(?)),
        up AS (SELECT * FROM t WHERE depth = 0 UNION ALL
               SELECT t.* FROM up JOIN t ON t.parent_id = up.id WHERE up.function NOT IN mine)
        SELECT function, sum(period) FROM up WHERE function IN mine GROUP BY 1""", json.dumps([*mine]))) == {
            name: dur for name, dur in expected.items() if name}
