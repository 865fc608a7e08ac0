"""Dominators, partitions and ancestors on seeded random input, beside their definitions."""
import random
import sqlite3

import pytest

EXTREMES = [-2**63, 2**63 - 1, -1, 0, 2**32]
DOMINATORS = "SELECT * FROM graph_dominator_tree!(edge, {})"
PARTITION = "SELECT * FROM tree_structural_partition_by_group!(tree)"
CHAIN = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)"


@pytest.fixture
def fill(db):
    db.executescript("CREATE TABLE edge(source_node_id, dest_node_id); CREATE TABLE tree(id, parent_id, group_key)")
    db.perfetto("INCLUDE PERFETTO MODULE graphs.*")

    def replace_rows(table, rows):
        db.execute(f"DELETE FROM {table}")
        db.executemany(f"INSERT INTO {table} VALUES (?, ?{', ?' * (table == 'tree')})", rows)

    return replace_rows


def reach(edges, node, seen):
    """In preorder, without passing through the nodes in `seen`."""
    if node not in seen:
        seen.add(node)
        yield node
        for source, dest in edges:
            if source == node:
                yield from reach(edges, dest, seen)


def dominator_tree(edges, root):
    nodes = list(reach(edges, root, set()))
    cut_off = {node: set(nodes) - {node, *reach(edges, root, {node})} for node in nodes}
    return [(node, min((other for other in nodes if node in cut_off[other]),
                       key=lambda other: len(cut_off[other]), default=None)) for node in nodes]


def test_dominators(db, fill):
    for seed in range(300):
        rng = random.Random(seed)
        ids = (EXTREMES if seed % 2 else [-3, -2, 0]) + list(range(1, rng.randint(1, 30)))
        rng.shuffle(ids)
        edges = [(rng.choice(ids[max(0, i - 3):i]), ids[i]) for i in range(1, len(ids)) if i == 1 or rng.random() < .95]
        edges += [(rng.choice(ids), rng.choice(ids)) for _ in range(rng.choice([0, 3, 10, 40]))]
        rng.shuffle(edges)
        fill("edge", edges)
        assert db.perfetto(DOMINATORS.format(ids[0])) == dominator_tree(edges, ids[0]), seed


@pytest.mark.parametrize("root, message", [
    ("NULL", "is NULL, which is not an integer"), ("2", "root 2 .* reaches no other"),
    ("9", "root 9 .* reaches no other")])
def test_a_root_matters_only_if_there_are_edges(db, fill, root, message):
    assert db.perfetto(DOMINATORS.format(root)) == []
    fill("edge", [(1, 2), (2, 2)])
    with pytest.raises(sqlite3.Error, match=message):
        db.perfetto(DOMINATORS.format(root))


def ancestors(parents, node):
    while (node := parents[node]) is not None:
        yield node


def test_partitions_and_ancestors(db, fill):
    for seed in range(60):
        rng = random.Random(seed)
        ids = EXTREMES + list(range(1, rng.randint(1, 30)))
        rng.shuffle(ids)
        parents = {id: rng.choice(ids[max(0, i - 4):i] or [None]) for i, id in enumerate(ids)}
        groups = {id: rng.choice(EXTREMES[:3]) for id in ids}
        rows = [(id, parents[id], groups[id]) for id in ids] + [(100, 101, -1), (101, 100, -1), (102, 999, -1)]
        rng.shuffle(rows)
        fill("tree", rows)
        assert db.perfetto(PARTITION) == [
            (id, next((above for above in ancestors(parents, id) if groups[above] == groups[id]), None), groups[id])
            for id in reach([(parent, id) for id, parent, _ in rows], ids[0], set())], seed
        starts = [id for id in ids if 0 <= id < 4]
        assert sorted(db.perfetto("SELECT * FROM _tree_reachable_ancestors_or_self!(tree, "
                                  "(SELECT id FROM tree WHERE id BETWEEN 0 AND 3))")
                      ) == sorted({(id,) for start in starts for id in [start, *ancestors(parents, start)]}), seed


@pytest.mark.parametrize("rows, message", [
    ([(1, None, 0), (2, None, 0)], "two roots, 1 and 2"), ([(1, 1, 0)], "no root"),
    ([(1, None, 0), (1, 1, 0)], "id 1 twice"), ([(1, None, None)], "group_key of the node 1 is NULL")])
def test_a_partition_needs_a_tree(db, fill, rows, message):
    assert db.perfetto(PARTITION) == []
    fill("tree", rows)
    with pytest.raises(sqlite3.Error, match=message):
        db.perfetto(PARTITION)


def test_depth_needs_no_stack(db, fill):
    db.execute(f"{CHAIN} INSERT INTO edge SELECT i - 1, i FROM n UNION ALL SELECT 100000, i FROM n")
    db.execute(f"{CHAIN} INSERT INTO tree SELECT i, nullif(i - 1, 0), i % 2 FROM n")
    assert db.perfetto(f"SELECT sum(dominator_node_id = node_id - 1) FROM ({DOMINATORS.format(0)})") == [(100000,)]
    assert db.perfetto(f"SELECT sum(parent_id = id - 2) FROM ({PARTITION})") == [(99998,)]
