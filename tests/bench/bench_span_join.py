"""A span join of two tables of a million rows, beside a scan of both."""
import random

from harness import check, connect, print_row, time_query
from reference import Reference

COUNT = 1_000_000
CPUS = 16
SCAN = " UNION ALL ".join(f"SELECT sum(ts), sum(dur), sum(cpu), sum({table}_id) FROM {table}" for table in "ab")
JOIN = "SELECT count(*), sum(dur), sum(a_id), sum(b_id) FROM joined"
CASES = [("in time order", 1), (f"{CPUS} partitions", CPUS), (f"{CPUS} partitions, shuffled", CPUS)]


def run(reference: Reference) -> bool:
    rng = random.Random(1)
    ratios = []
    print_row("", "rows", "scan ms", "ms")
    for label, cpus in CASES:
        with connect() as db:
            for table in "ab":
                rows = [(id, 1000 * (id // cpus) + rng.randrange(500), rng.randint(1, 500), id % cpus)
                        for id in range(COUNT)]
                if "shuffled" in label:
                    rng.shuffle(rows)
                db.execute(f"CREATE TABLE {table}({table}_id INTEGER, ts INTEGER, dur INTEGER, cpu INTEGER)")
                db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
            db.execute("CREATE VIRTUAL TABLE joined USING SPAN_JOIN(a PARTITIONED cpu, b PARTITIONED cpu)")
            scan, _ = time_query(db, SCAN)
            seconds, [(count, *_)] = time_query(db, JOIN)
        print_row(label, f"{count:,}", f"{scan * 1e3:.0f}", f"{seconds * 1e3:.0f}")
        ratios.append(seconds / scan)
    return check("slowest / scan", max(ratios), 4)
