"""Searches and the dominator tree of a million random edges, beside a scan of them and a recursive CTE."""
import random

from harness import check, connect, print_row, time_query
from reference import Reference

EDGES, NODES = 1_000_000, 250_000
SEARCH = "SELECT count(*) FROM graph_reachable_{}((SELECT graph_edges(a, b) FROM edge), (SELECT graph_nodes(0)))"
DOMINATORS = "SELECT count(dominator_node_id) + 1 FROM _graph_dominators((SELECT graph_edges(a, b) FROM edge), 0)"
CTE = "WITH RECURSIVE r(id) AS (SELECT 0 UNION SELECT b FROM r JOIN edge ON a = id) SELECT count(*) FROM r"


def run(reference: Reference) -> bool:
    rng = random.Random(1)
    with connect() as db:
        db.execute("CREATE TABLE edge(a INTEGER, b INTEGER)")
        db.executemany("INSERT INTO edge VALUES (?, ?)",
                       ((rng.randrange(NODES), rng.randrange(NODES)) for _ in range(EDGES)))
        scan, _ = time_query(db, "SELECT sum(a), sum(b) FROM edge")
        dfs, reached = time_query(db, SEARCH.format("dfs"))
        bfs, same = time_query(db, SEARCH.format("bfs"))
        dominators, dominated = time_query(db, DOMINATORS)
        db.execute("CREATE INDEX by_source ON edge(a, b)")
        cte, also_same = time_query(db, CTE, repeats=3)
        db.execute("DROP INDEX by_source")
        db.execute("UPDATE edge SET a = rowid - 1, b = rowid")
        chain, length = time_query(db, DOMINATORS)
    assert length == [(EDGES + 1,)]
    assert reached == same == also_same == dominated
    for label, seconds in [("scan", scan), ("depth first", dfs), ("breadth first", bfs), ("recursive CTE", cte),
                           ("dominator tree", dominators), ("dominator tree of a chain", chain)]:
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return all([check("search / scan", max(dfs, bfs) / scan, 4), check("search / CTE", max(dfs, bfs) / cte, 0.2),
                check("dominator tree / scan", max(dominators, chain) / scan, 8)])
