"""Graph scans on seeded random graphs, beside sums over all paths."""
import functools
import random
import sqlite3

import pytest

EXTREMES = [-2**63, 2**63 - 1, -1, 0, 2**32]
SCANS = ["_graph_scan", "_graph_aggregating_scan"]
COPY = "SELECT * FROM {}!(edge, init, (v), (SELECT * FROM $table))"


@pytest.fixture
def fill(db):
    db.executescript("CREATE TABLE edge(source_node_id, dest_node_id); CREATE TABLE init(id, v)")
    db.perfetto("INCLUDE PERFETTO MODULE graphs.scan")

    def replace_rows(edges, init):
        for table, rows in ("edge", edges), ("init", init):
            db.execute(f"DELETE FROM {table}")
            db.executemany(f"INSERT INTO {table} VALUES (?, ?)", rows)

    return replace_rows


def random_input(seed, has_cycles):
    rng = random.Random(seed)
    ids = (EXTREMES if seed % 2 else [-2, 0]) + list(range(1, 7))
    rng.shuffle(ids)
    pairs = [rng.choices(ids, k=2) if has_cycles else sorted(rng.sample(ids, 2), key=ids.index)
             for _ in range(rng.choice([0, 6, 25]))]
    return pairs, [(rng.choice(ids), rng.randint(1, 4)) for _ in range(rng.randint(0, 4))]


def test_rounds(db, fill):
    for seed in range(60):
        edges, rows = random_input(seed, has_cycles=True)
        fill(edges, rows)
        expected = []
        while rows:
            expected += rows
            rows = [(dest, v - 1) for id, v in rows for source, dest in edges if source == id and v]
        assert db.perfetto("SELECT * FROM _graph_scan!(edge, init, (v), (SELECT id, v - 1 FROM $table WHERE v))"
                           ) == expected, seed


def test_aggregating(db, fill):
    for seed in range(60):
        edges, init = random_input(seed, has_cycles=False)
        fill(edges, init)

        @functools.cache
        def height(node):
            return max((height(dest) + 1 for source, dest in edges if source == node), default=0)

        def ends_of_paths(node):
            return [end for source, dest in edges if source == node for end in [dest, *ends_of_paths(dest)]]

        arrivals = [(end, v) for id, v in init for end in ends_of_paths(id)]
        nodes = sorted({end for end, _ in arrivals}, key=lambda node: (-height(node), node))
        assert db.perfetto("SELECT * FROM _graph_aggregating_scan!(edge, init, (v), "
                           "(SELECT id, sum(v) FROM $table GROUP BY id ORDER BY id))"
                           ) == init + [(node, sum(v for end, v in arrivals if end == node)) for node in nodes], seed


@pytest.mark.parametrize("scan", SCANS)
def test_values_keep_their_types(db, fill, scan):
    values = [None, -2**63, 2.0, "", "it's é", "12", b"", b"\0\1"]
    fill([(1, 2)], [(1, value) for value in values])
    assert repr(db.perfetto(COPY.format(scan))) == repr([(id, value) for id in (1, 2) for value in values])


def test_a_step_has_strings_macros_joins_and_ctes(db, fill):
    fill([(1, 2), (2, 3)], [(1, "a")])
    assert db.perfetto("""
      CREATE PERFETTO MACRO marked(x Expr) RETURNS Expr AS $x || '''$table';
      CREATE PERFETTO MACRO walk(e TableOrSubquery) RETURNS TableOrSubquery AS _graph_scan!(
        $e, (SELECT *, 0 AS n FROM init), (v, n),
        (WITH m AS (SELECT * FROM $table) -- it's a comment
         SELECT m.id, marked!(m.v), $table.n + 1 FROM m JOIN $table USING (id)));
      WITH e AS (SELECT * FROM edge) SELECT n, v, id FROM walk!(e)"""
                       ) == [(0, "a", 1), (1, "a'$table", 2), (2, "a'$table'$table", 3)]


def test_a_step_may_scan(db, fill):
    fill([(1, 2), (2, 3)], [(1, 1)])
    assert db.perfetto("""SELECT * FROM _graph_scan!(edge, init, (v), (
      SELECT min(id), sum(v) FROM _graph_scan!(edge, $table, (v), (SELECT id, v * 10 FROM $table))))"""
                       ) == [(1, 1), (2, 11), (3, 11)]


@pytest.mark.parametrize("step, message", [
    ("SELECT id FROM $table", "gives 1 columns instead of 2"), ("SELECT NULL, v FROM $table", "gave NULL as an id"),
    ("SELECT id, $other FROM $table", r"\$"), ("SELECT id, w FROM $table", "no such column: w"),
    ("SELECT id, abs(v) FROM $table", "integer overflow"), (f"SELECT id{', v' * 17} FROM $table", "at most 16")])
def test_a_wrong_step(db, fill, step, message):
    fill([(1, 2)], [(1, -2**63)])
    with pytest.raises(sqlite3.Error, match=message):
        db.perfetto(f"SELECT * FROM _graph_scan!(edge, init, (v), ({step}))")
    with pytest.raises(sqlite3.Error, match="only the step of a scan"):
        db.rows("SELECT * FROM _graph_scan_batch")


def test_only_a_cycle_that_is_reached_is_refused(db, fill):
    fill([(1, 2), (3, 4), (4, 3)], [(1, 0)])
    assert db.perfetto(COPY.format(SCANS[1])) == [(1, 0), (2, 0)]
    db.execute("INSERT INTO edge VALUES (2, 3)")
    with pytest.raises(sqlite3.Error, match="the node 3 is on one"):
        db.perfetto(COPY.format(SCANS[1]))


def direct(step):
    return f"SELECT id FROM _graph_scan_run((SELECT graph_edges(1, 2)), (SELECT _graph_scan_rows(1)), '{step}', 0)"


def test_guards(db):
    db.execute(f"CREATE VIEW stored AS {direct('SELECT 2')}")
    db.execute(f"CREATE TEMP VIEW endless AS {direct('SELECT * FROM endless')}")
    db.execute("CREATE TABLE t(id)")
    for sql, message in [("SELECT * FROM stored", "unsafe use"), ("SELECT * FROM endless", "nest more than 16 deep"),
                         (direct("DELETE FROM t RETURNING id"), "must be a query"), (direct(""), "must be a query")]:
        with pytest.raises(sqlite3.Error, match=message):
            db.rows(sql)


def test_cut_rows_are_refused(db):
    rows = db.value("SELECT _graph_scan_rows(1, 'text', 2.5)")
    for size in set(range(len(rows))) - {8}:
        with pytest.raises(sqlite3.Error, match="argument 2 of _graph_scan_run"):
            db.rows("SELECT * FROM _graph_scan_run((SELECT graph_edges(1, 2)), ?, 'SELECT 2, 3, 4', 0)", rows[:size])


def test_an_endless_scan_can_be_interrupted(db, fill):
    fill([(1, 1)], [(1, 0)])
    db.create_function("stop", 0, lambda: db.interrupt())
    with pytest.raises(sqlite3.Error, match="interrupted"):
        db.perfetto("SELECT * FROM _graph_scan!(edge, init, (v), (SELECT id, iif(v < 100, v + 1, stop()) FROM $table))")


@pytest.mark.parametrize("scan", SCANS)
def test_depth_needs_no_stack(db, fill, scan):
    fill([(i, i + 1) for i in range(30000)], [(0, 0)])
    assert db.perfetto(f"SELECT sum(id = v) FROM {scan}!(edge, init, (v), (SELECT id, v + 1 FROM $table))"
                       ) == [(30001,)]
