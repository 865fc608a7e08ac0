"""The library's stack macros, against walks in Python."""
from collections import Counter

import pytest

SOME = "(SELECT p.callsite_id, p.period AS value FROM perf_sample p JOIN thread t USING (utid) WHERE t.name = 'worker')"


@pytest.fixture
def library(pipeline):
    pipeline.perfetto("INCLUDE PERFETTO MODULE linux.perf.samples")
    return pipeline


def paths(nodes):
    """From rows of id, parent, name and a figure: the sum of the figures for each path of names."""
    by_id = {row[0]: row for row in nodes}
    assert len(by_id) == len(nodes)

    def path(node):
        return () if node is None else (*path(by_id[node][1]), by_id[node][2])

    sums = Counter()
    for node, _, _, figure in nodes:
        sums[path(node)] += figure
    return sums


def expected_paths(db, samples, figure, unknown):
    sums = Counter()
    for callsite, value in db.rows(f"SELECT callsite_id, {figure} FROM {samples}"):
        names = db.column("SELECT function FROM perf_frame WHERE callsite_id = ? ORDER BY depth", callsite)
        sums[tuple(unknown if name == "[unknown]" else name for name in names)] += value
    return sums


def test_exactly_the_callsites_reached(library):
    parents = dict(library.rows("SELECT id, parent_id FROM stack_profile_callsite"))
    counts, reached = Counter(library.column(f"SELECT callsite_id FROM {SOME}")), set()
    for callsite in counts:
        while callsite is not None:
            reached.add(callsite)
            callsite = parents[callsite]
    rows = library.perfetto(f"SELECT id, parentId, name, self_count FROM _perf_callsites_for_samples!({SOME})")
    assert sorted((i, parent, n) for i, parent, _, n in rows) == sorted((i, parents[i], counts[i]) for i in reached)
    assert paths(rows) == expected_paths(library, SOME, 1, "[unknown]")


@pytest.mark.parametrize("samples", ["(SELECT NULL AS callsite_id)", "(SELECT 1 AS callsite_id WHERE 0)"])
def test_no_samples_reach_nothing(library, samples):
    assert library.perfetto(f"SELECT * FROM _perf_callsites_for_samples!({samples})") == []


@pytest.mark.parametrize("macro, column, figure", [("_callstacks_for_callsites", "self_count", "1"),
                                                   ("_callstacks_for_callsites_weighted", "self_value", "value")])
def test_forest(library, bundled, macro, column, figure):
    rows = library.perfetto(f"WITH c AS {SOME} SELECT id, parent_id, name, {column} FROM {macro}!(c)")
    assert paths(rows) == expected_paths(bundled("sched-pipeline.data", inlines=1), SOME, figure, "unknown")


def test_summary_tree(library):
    rows = library.rows("SELECT id, parent_id, self_count, cumulative_count FROM linux_perf_samples_summary_tree")
    below = Counter()
    for _, parent, _, cumulative in rows:
        below[parent] += cumulative
    assert rows == sorted(rows)
    assert all(cumulative == own + below[node] for node, _, own, cumulative in rows)
    assert below[None] == library.value("SELECT count(*) FROM perf_sample")


def test_own_tables_with_an_inlined_function(db):
    db.executescript("""
        CREATE TABLE stack_profile_callsite(id, parent_id, frame_id);
        CREATE TABLE stack_profile_frame(id, name, deobfuscated_name, mapping, symbol_set_id);
        CREATE TABLE stack_profile_mapping(id, name);
        CREATE TABLE stack_profile_symbol(id, symbol_set_id, name, source_file, line_number, inlined);
        INSERT INTO stack_profile_callsite VALUES (0, NULL, 0), (1, 0, 1);
        INSERT INTO stack_profile_frame VALUES (0, 'main', NULL, 0, 5), (1, 'a', 'clear', 0, NULL);
        INSERT INTO stack_profile_symbol VALUES (5, 5, 'helper', 'h.h', 3, 1), (6, 5, 'main', 'm.c', 9, 0);""")
    rows = db.perfetto("INCLUDE PERFETTO MODULE linux.perf.samples; WITH s(callsite_id) AS (VALUES (0), (1), (1))"
                       "SELECT id, parent_id, name, self_count FROM _callstacks_for_callsites!(s)")
    assert dict(paths(rows)) == {("main",): 0, ("main", "helper"): 1, ("main", "helper", "clear"): 2}
