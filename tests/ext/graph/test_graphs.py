"""Graph searches on seeded random graphs, beside recursive CTEs and searches written from the definitions."""
import random
import sqlite3
from collections import deque

import pytest

SEEDS = range(40)
EXTREMES = [-2**63, 2**63 - 1, -1, 0, 2**32, 2**32 - 1]
PLAIN = "graph_reachable_{}((SELECT graph_edges(a, b) FROM edge), (SELECT graph_nodes(id) FROM start))"
EDGES = "(SELECT a AS source_node_id, b AS dest_node_id, w AS edge_weight FROM edge)"


def random_graph(db, seed, ids=None):
    rng = random.Random(seed)
    ids = ids or EXTREMES + [rng.randint(-2**63, 2**63 - 1) for _ in range(rng.randint(0, 20))]
    edges = [(rng.choice(ids), rng.choice(ids + [None]), rng.randint(0, 4)) for _ in range(rng.choice([0, 5, 30, 80]))]
    starts = [(rng.choice(ids), rng.randint(0, 9)) for _ in range(rng.randint(0, 4))]
    db.executescript("CREATE TABLE edge(a, b, w); CREATE TABLE start(id, target)")
    db.executemany("INSERT INTO edge VALUES (?, ?, ?)", edges)
    db.executemany("INSERT INTO start VALUES (?, ?)", starts)
    db.perfetto("INCLUDE PERFETTO MODULE graphs.*")
    return edges, starts


def preorder(edges, node, seen, parent=None, weight=0):
    if node is not None and node not in seen:
        seen.add(node)
        yield node, parent, weight
        for source, dest, next_weight in edges:
            if source == node:
                yield from preorder(edges, dest, seen, node, next_weight)


def dfs(edges, starts):
    seen = set()
    return [(node, parent) for start, _ in reversed(starts) for node, parent, _ in preorder(edges, start, seen)]


def bfs(edges, starts):
    parents = {start: None for start, _ in starts}
    queue = deque(parents)
    while queue:
        node = queue.popleft()
        for source, dest, _ in edges:
            if source == node and dest is not None and dest not in parents:
                parents[dest] = node
                queue.append(dest)
    return list(parents.items())


def bounded(edges, roots, is_floor):
    for root, target in roots:
        total = 0
        for node, parent, weight in preorder(edges, root, set()):
            total += weight
            if total <= target or is_floor:
                yield root, node, parent
            if total > target:
                break


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("search", [dfs, bfs])
def test_search(db, search, seed):
    expected = search(*random_graph(db, seed))
    plain = PLAIN.format(search.__name__)
    macro = f"graph_reachable_{search.__name__}!({EDGES}, (SELECT id AS node_id FROM start))"
    assert db.rows(f"SELECT * FROM {plain}") == db.perfetto(f"SELECT * FROM {macro}") == expected

    db.rows("""CREATE TABLE reached AS WITH RECURSIVE r(node_id) AS (
      SELECT id FROM start UNION SELECT b FROM r JOIN edge ON a = node_id WHERE b IS NOT NULL) SELECT * FROM r""")
    for join in "edge CROSS JOIN {} g", "{} g CROSS JOIN edge", "edge LEFT JOIN {} g", "{} g LEFT JOIN edge":
        query = f"SELECT a, b, node_id FROM {join} ON node_id = b ORDER BY 1, 2, 3"
        assert db.rows(query.format(plain)) == db.perfetto(query.format(macro)) == db.rows(query.format("reached"))


@pytest.mark.parametrize("seed", SEEDS)
def test_bounded_search(db, seed):
    edges, roots = random_graph(db, seed)
    for is_floor in True, False:
        assert db.perfetto(f"""SELECT * FROM graph_reachable_weight_bounded_dfs!({EDGES},
          (SELECT id AS root_node_id, target AS root_target_weight FROM start), {is_floor})"""
                           ) == list(bounded(edges, roots, is_floor))


@pytest.mark.parametrize("seed", SEEDS)
def test_critical_path(db, seed):
    edges, roots = random_graph(db, seed, ids=list(range(15)))
    near = [edge for edge in edges
            if roots and min(id - room for id, room in roots) <= edge[0] <= max(id + room for id, room in roots)]
    path = {(root, parent, node) for root, node, parent in bounded(near, roots, True)}
    arguments = f"{EDGES}, (SELECT id AS root_node_id, target AS capacity FROM start)"
    rows = db.perfetto(f"SELECT * FROM _critical_path!({arguments})")
    assert (set(rows), len(rows)) == (path, len(path))

    rng = random.Random(seed)
    nodes = {id: (10 * id, rng.randint(1, 9), rng.choice([None, 5, 50])) for id in range(15) if id % 7}
    db.rows("CREATE TABLE node(id, ts, dur, idle_dur)")
    db.executemany("INSERT INTO node VALUES (?, ?, ?, ?)", [(id, *node) for id, node in nodes.items()])
    pieces = [(root, root, *nodes[root][:2]) for root, _ in roots if root in nodes]
    for root in {root for root, _ in roots if root in nodes and nodes[root][2]}:
        ids = sorted(node for start, _, node in path if start == root and node in nodes)
        for id, following in zip(ids, ids[1:]):
            start, end = max(nodes[id][0], nodes[root][0] - nodes[root][2]), min(nodes[following][0], nodes[root][0])
            pieces += [(root, id, start, end - start)] * (end > start)
    assert sorted(db.perfetto(f"SELECT * FROM _critical_path_intervals!({arguments}, node)")) == sorted(pieces)


def test_a_deep_chain_needs_no_stack(db):
    assert db.rows("""WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 500000)
      SELECT count(*), max(node_id) FROM graph_reachable_dfs(
        (SELECT graph_edges(i, i + 1) FROM n), (SELECT graph_nodes(0)))""") == [(500002, 500001)]


def test_a_cut_set_is_refused(db):
    edges = db.value("SELECT graph_edges(1, 2)")
    for size in set(range(len(edges))) - {8}:
        with pytest.raises(sqlite3.Error, match=r"argument 1 of graph_reachable_bfs .* graph_edges\("):
            db.rows("SELECT * FROM graph_reachable_bfs(?, (SELECT graph_nodes(1)))", edges[:size])
