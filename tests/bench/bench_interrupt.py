"""How long an interrupt waits, at several moments of a long load, unwinding and search."""
import sqlite3
import threading
import time

import bench_dwarf
from harness import check, connect, print_row
from reference import Reference
from synthetic import Shape, recording

MOMENTS = 8
GRAPH = """CREATE TABLE graph AS WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 5e6)
           SELECT graph_edges(i * 7919 % 5000011, (i + 1) * 7919 % 5000011) AS edges FROM n"""


def longest_wait(setup: str, query: str) -> float:
    def seconds(delay: float) -> float:
        with connect() as db:
            db.execute(setup)
            timer, start = threading.Timer(delay, db.interrupt), time.perf_counter()
            timer.start()
            try:
                db.execute(query).fetchall()
            except sqlite3.OperationalError as error:
                assert "interrupt" in str(error)
            elapsed = time.perf_counter() - start
            timer.cancel()
            timer.join()
            assert db.execute("SELECT 1").fetchall() == [(1,)]
            return elapsed

    whole = seconds(600)
    return max(seconds(delay) - delay for delay in (whole * step / MOMENTS for step in range(1, MOMENTS)))


def run(reference: Reference) -> bool:
    report = "SELECT * FROM perf_report LIMIT 1"
    with recording(reference.recording.parent, Shape().times_ten("samples", "stacks")) as large:
        waits = {"load of ten million samples": longest_wait(f"ATTACH '{large.as_uri()}?vfs=perf' AS p", report)}
    waits["unwinding with inlines"] = longest_wait(
        f"ATTACH '{bench_dwarf.recording(reference).as_uri()}?vfs=perf&inlines=1' AS p", report)
    waits["search of five million edges"] = longest_wait(
        GRAPH, "SELECT count(*) FROM graph, graph_reachable_dfs(edges, (SELECT graph_nodes(0)))")
    for label, seconds in waits.items():
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return check("longest wait, s", max(waits.values()), 1)
