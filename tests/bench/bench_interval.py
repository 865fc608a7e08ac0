"""Intersecting two sets of a million intervals, beside a scan of both."""
import random

from harness import check, connect, print_row, time_query
from reference import Reference

COUNT = 1_000_000
SCAN = "SELECT sum(id), sum(ts), sum(dur) FROM a UNION ALL SELECT sum(id), sum(ts), sum(dur) FROM b"
INTERSECT = """SELECT count(*), sum(dur) FROM interval_intersect(
  (SELECT interval_set(id, ts, dur) FROM a), (SELECT interval_set(id, ts, dur) FROM b))"""


def run(reference: Reference) -> bool:
    rng = random.Random(1)
    ratios = []
    print_row("", "rows", "scan ms", "ms")
    for label in "in time order", "with one that spans all", "shuffled":
        with connect() as db:
            for table in "ab":
                rows = [(id, 1000 * id + rng.randrange(500), rng.randint(1, 500)) for id in range(COUNT)]
                if label == "shuffled":
                    rng.shuffle(rows)
                db.execute(f"CREATE TABLE {table}(id INTEGER, ts INTEGER, dur INTEGER)")
                db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", rows)
            if "spans" in label:
                db.execute("UPDATE a SET dur = 1000 * ? WHERE id = 0", [COUNT])
            scan, _ = time_query(db, SCAN)
            seconds, [(count, _)] = time_query(db, INTERSECT)
        print_row(label, f"{count:,}", f"{scan * 1e3:.0f}", f"{seconds * 1e3:.0f}")
        ratios.append(seconds / scan)
    return check("slowest / scan", max(ratios), 4)
